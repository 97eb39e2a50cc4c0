"""Visitors without a browser. They speak Streamlit's websocket protocol, and keep cookies, as browsers do."""

import html
import itertools
import random
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

import httpx2
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection, connect

import transformer_viz as tv
from tests.browser.driver import Server
from transformer_viz.app.plain_view import MAX_SENTENCES
from transformer_viz.app.view import MAX_ALPHA, MAX_APP_BEAM
from transformer_viz.core.limits import MAX_APP_TOKENS

WHO = ["The old man", "A young woman", "My brother", "The teacher", "A little boy", "Our neighbour", "She"]
DOES = ["buys", "sees", "paints", "is looking for", "has found", "wants", "sold"]
WHAT = ["a red car", "the blue house", "two horses", "an old book", "a new bicycle", "some flowers"]
WHERE = ["in the city", "every morning", "near the river", "at the market", "today"]
FROZEN_SECONDS = 900
SHORT_WORDS = ["a", "the", "dog", "man", "red", "is", "in", "on", "has", "boy", "and", "big"]


@dataclass
class Reply:
    seconds: float = 0.0  # from the request to the page's last element
    seconds_to_translation: float = 0.0
    translation: str = ""
    errors: list[str] = field(default_factory=list)


class Session:
    def __init__(self, http: httpx2.Client, socket: ClientConnection) -> None:
        self.http, self.socket = http, socket
        self._id = self._uploader = ""

    def open(self, page: str, **parameters: object) -> Reply:
        message = BackMsg()
        message.rerun_script.page_name, message.rerun_script.query_string = page, urlencode(parameters)
        return self._run(message)

    def upload(self, page: str, name: str, content: bytes) -> Reply:
        """Open the page, and give its uploader this file."""
        self.open(page)
        asking = BackMsg(file_urls_request={"request_id": name, "session_id": self._id, "file_names": [name]})
        self.socket.send(asking.SerializeToString())
        while not (answer := ForwardMsg.FromString(self.socket.recv())).HasField("file_urls_response"):
            pass
        (urls,) = answer.file_urls_response.file_urls
        token = {"X-Xsrftoken": self.http.cookies["_streamlit_xsrf"]}
        self.http.put(urls.upload_url, files={"file": (name, content)}, headers=token).raise_for_status()
        message = BackMsg(rerun_script={"page_name": page})
        chosen = message.rerun_script.widget_states.widgets.add(id=self._uploader).file_uploader_state_value
        chosen.uploaded_file_info.add(name=name, size=len(content), file_id=urls.file_id, file_urls=urls)
        return self._run(message)

    def _run(self, message: BackMsg) -> Reply:
        reply, start = Reply(), time.perf_counter()
        self.socket.send(message.SerializeToString())
        while True:
            answer = ForwardMsg.FromString(self.socket.recv(FROZEN_SECONDS))
            reply.seconds, element = time.perf_counter() - start, answer.delta.new_element
            if (
                answer.HasField("script_finished")
                and answer.script_finished != answer.FINISHED_EARLY_FOR_RERUN
            ):
                return reply
            self._id = answer.new_session.initialize.session_id or self._id
            self._uploader = element.file_uploader.id or self._uploader
            if element.HasField("exception") or element.alert.format == Alert.ERROR:
                reply.errors.append(element.exception.message or element.alert.body)
            if element.html.body.startswith('<p class="translation">'):
                reply.translation = html.unescape(re.sub("<[^>]+>", "", element.html.body))
                reply.seconds_to_translation = reply.seconds


@contextmanager
def session(server: Server) -> Iterator[Session]:
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=120) as http:
        http.get("/_stcore/health").raise_for_status()
        cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in http.cookies.items())}
        address = server.url.replace("http", "ws") + "/_stcore/stream"
        options = {"proxy": None, "max_size": None, "ping_interval": None, "open_timeout": 120}
        with connect(address, additional_headers=cookies, **options) as socket:
            yield Session(http, socket)


@contextmanager
def meanwhile(server: Server, request: str, *arguments: object, **keywords: object) -> Iterator[list[Reply]]:
    """Another visitor makes this request of a `Session`, and leaves at the end. Gives any reply."""
    replies: list[Reply] = []

    def ask() -> None:
        with suppress(ConnectionClosed):
            replies.append(getattr(other, request)(*arguments, **keywords))

    with session(server) as other:
        threading.Thread(target=ask, daemon=True).start()
        yield replies


def new_sentences() -> Iterator[str]:
    """No two alike, so that no cache helps."""
    sentences = [" ".join(parts) + "." for parts in itertools.product(WHO, DOES, WHAT, WHERE)]
    return iter(random.Random(0).sample(sentences, len(sentences)))


def long_sentence(model: tv.Translator, chance: random.Random, tokens: int = MAX_APP_TOKENS) -> str:
    words = chance.choices(SHORT_WORDS, k=tokens)
    while len(model.source_ids(sentence := f"The {' '.join(words)} dog.")) > tokens:
        words.pop()
    return sentence


def heaviest_link(model: tv.Translator, seed: int) -> dict[str, object]:
    """Every limit reached. With all scores zeroed and long outputs favoured, no search ends early."""
    chance = random.Random(seed)
    text = " ".join(long_sentence(model, chance) for _ in range(MAX_SENTENCES))
    return {"text": text, "beam": MAX_APP_BEAM, "alpha": MAX_ALPHA, "edits": "x0"}
