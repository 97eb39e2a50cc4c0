"""A class of thirty on one server: latency against a lone visitor's, memory, and whose result each sees.

    python -m benchmarks.classroom [--short]

Visitors speak Streamlit's websocket protocol, as browsers do. Each has its own head switched off and sends
sentences that nobody else sends, so no cache helps. Times run from the request to the page's last element.
"""

import argparse
import asyncio
import html
import itertools
import random
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlencode

import numpy as np
import psutil
import torch
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

import transformer_viz as tv
from tests.browser.driver import Server, serve
from transformer_viz.app.edits import spell_edits

WHO = ["The old man", "A young woman", "My brother", "The teacher", "A little boy", "Our neighbour", "She"]
DOES = ["buys", "sees", "paints", "is looking for", "has found", "wants", "sold"]
WHAT = ["a red car", "the blue house", "two horses", "an old book", "a new bicycle", "some flowers"]
WHERE = ["in the city", "every morning", "near the river", "at the market", "today"]


@dataclass
class Visit:
    text: str
    edit: tv.AblateHead
    seconds: float = 0.0
    shown: str = ""
    errors: list[str] = field(default_factory=list)


def distinct_sentences(count: int) -> list[str]:
    sentences = [" ".join(parts) + "." for parts in itertools.product(WHO, DOES, WHAT, WHERE)]
    return random.Random(0).sample(sentences, count)


async def request(socket: ClientConnection, visit: Visit) -> None:
    message = BackMsg()
    message.rerun_script.page_name = "translate"
    message.rerun_script.query_string = urlencode({"text": visit.text, "edits": spell_edits([visit.edit])})
    start = time.perf_counter()
    await socket.send(message.SerializeToString())
    while not (reply := ForwardMsg.FromString(await socket.recv())).HasField("script_finished"):
        element = reply.delta.new_element
        if element.HasField("exception") or element.alert.format == Alert.ERROR:
            visit.errors.append(element.exception.message or element.alert.body)
        if element.html.body.startswith('<p class="translation">'):
            visit.shown = html.unescape(re.sub("<[^>]+>", "", element.html.body))
    visit.seconds = time.perf_counter() - start


async def attend(server: Server, sentences: list[str], visitors: int, pause: float = 0.0) -> list[Visit]:
    """Share the sentences among the visitors, who each wait `pause` seconds on average before asking."""

    async def visitor(number: int) -> list[Visit]:
        edit, chance = tv.AblateHead("cross", *divmod(number, 8)), random.Random(number)
        visits = [Visit(text, edit) for text in sentences[number::visitors]]
        address = server.url.replace("http", "ws") + "/_stcore/stream"
        async with connect(address, proxy=None, max_size=None, ping_interval=None, open_timeout=60) as socket:
            for visit in visits:
                await asyncio.sleep(chance.uniform(0, 2 * pause))
                await request(socket, visit)
        return visits

    return list(itertools.chain(*await asyncio.gather(*map(visitor, range(visitors)))))


async def measure(
    server: Server, count: int, visitors: int
) -> tuple[dict[str, list[Visit]], dict[int, float]]:
    """Visits by situation, and the server's megabytes by the number of sentences so far."""
    sentences, process = iter(distinct_sentences(count + 2 * visitors + 24)), psutil.Process(server.pid)

    def take(number: int) -> list[str]:
        return list(itertools.islice(sentences, number))

    await attend(server, take(4), 1)  # imports, and the model
    alone: list[Visit] = []
    together: list[Visit] = []
    memory = {0: process.memory_info().rss / 1e6}
    for _ in range(4):
        alone += await attend(server, take(5), 1)
        together += await attend(server, take(count // 4), visitors)
        memory[len(together)] = process.memory_info().rss / 1e6
    paced = await attend(server, take(2 * visitors), visitors, pause=10)
    situations = {
        "One visitor": alone,
        f"{visitors} visitors, a sentence every 10 s each": paced,
        f"{visitors} visitors, without a pause": together,
    }
    return situations, memory


def wrong_results(visits: list[Visit]) -> int:
    """How many were shown anything but the library's translation of their own sentence and edit."""
    model, wrong = tv.load(), 0
    for edit in {visit.edit for visit in visits}:
        own = [visit for visit in visits if visit.edit == edit]
        batched = model.translate_many([visit.text for visit in own], edits=[edit])
        # A batch can break a near tie the other way, so a difference is checked once more, alone.
        differing = [visit for visit, right in zip(own, batched, strict=True) if visit.shown != right.text]
        wrong += sum(visit.shown != model.translate(visit.text, edits=[edit]).text for visit in differing)
    return wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--short", action="store_true", help="120 sentences instead of 1,000")
    count = 120 if parser.parse_args().short else 1000
    torch.set_num_threads(1)
    with serve() as server:
        situations, memory = asyncio.run(measure(server, count, visitors=30))

    lone = np.median([visit.seconds for visit in situations["One visitor"]])
    print("| Situation | Requests | Median | 95th percentile | Median, to a lone visitor's |")
    print("|---|---|---|---|---|")
    for name, visits in situations.items():
        median, slow = np.percentile([visit.seconds for visit in visits], [50, 95])
        print(f"| {name} | {len(visits):,} | {median:.2f} s | {slow:.2f} s | {median / lone:.1f}× |")
    print("\n| Distinct sentences | Server memory |\n|---|---|")
    for sentences, megabytes in memory.items():
        print(f"| {sentences:,} | {megabytes:,.0f} MB |")

    visits = list(itertools.chain(*situations.values()))
    errors, wrong = [error for visit in visits for error in visit.errors], wrong_results(visits)
    print(f"\nOf {len(visits):,} requests, {len(errors)} showed an error and {wrong} a wrong result.")
    if errors or wrong:
        raise SystemExit(errors[0] if errors else 1)


if __name__ == "__main__":
    main()
