"""What the Translate page adds to its model calls, for a sentence that no cache has seen.

    python -m benchmarks.translate_page

Each sentence is asked of a server over Streamlit's websocket, and then translated and traced in this process.
"""

import asyncio
import time
from urllib.parse import urlencode

import psutil
import torch
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

import transformer_viz as tv
from benchmarks.classroom import distinct_sentences
from tests.browser.driver import Server, serve

WARM_UP, SENTENCES = 3, 30


async def ask(socket: ClientConnection, text: str) -> None:
    message = BackMsg()
    message.rerun_script.page_name = "translate"
    message.rerun_script.query_string = urlencode({"text": text})
    await socket.send(message.SerializeToString())
    drawn = False
    while not (reply := ForwardMsg.FromString(await socket.recv(decode=False))).HasField("script_finished"):
        drawn |= reply.delta.new_element.HasField("plotly_chart")
    assert drawn, text


def clocks(process: psutil.Process) -> torch.Tensor:
    """Seconds on the wall, and on the processor."""
    return torch.tensor([time.perf_counter(), sum(process.cpu_times()[:2])], dtype=torch.float64)


async def measure(server: Server) -> tuple[torch.Tensor, torch.Tensor]:
    """The page's and the model's mean milliseconds, by both clocks."""
    model, theirs, own = tv.load("en-de"), psutil.Process(server.pid), psutil.Process()
    page, calls = [], []
    address = server.url.replace("http", "ws") + "/_stcore/stream"
    async with connect(address, proxy=None, max_size=None, ping_interval=None, open_timeout=60) as socket:
        for text in distinct_sentences(WARM_UP + SENTENCES):
            start = clocks(theirs)
            await ask(socket, text)
            page.append(clocks(theirs) - start)
            start = clocks(own)
            model.trace(text, model.translate(text))
            calls.append(clocks(own) - start)
    return 1000 * torch.stack(page[WARM_UP:]).mean(0), 1000 * torch.stack(calls[WARM_UP:]).mean(0)


def main() -> None:
    torch.set_num_threads(1)  # as the app does
    with serve() as server:
        page, calls = asyncio.run(measure(server))
    print("| Clock | Page, ms | Model calls, ms | Ratio |\n|---|---|---|---|")
    for clock, whole, model in zip(("wall", "CPU"), page, calls, strict=True):
        print(f"| {clock} | {whole:.0f} | {model:.0f} | {whole / model:.2f} |")


if __name__ == "__main__":
    main()
