"""Why a model could not be fetched, and what to do about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError

import httpx2
from huggingface_hub import get_session
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    LocalEntryNotFoundError,
)
from socksio import SOCKSError

from transformer_viz.core.errors import InputError
from transformer_viz.core.language import marked, tr

XET_ADVICE = marked("Behind a mirror or a proxy, set HF_HUB_DISABLE_XET=1 and start transformer-viz again.")
_MIRROR_ADVICE = marked(
    "Where Hugging Face is blocked, set HF_ENDPOINT to a mirror's address or ALL_PROXY to a proxy's, "
    "and start transformer-viz again. If either is set, check it."
)
_PROXY_FAULT = marked(
    "The proxy in ALL_PROXY, HTTPS_PROXY or the system's settings does not work. Its address must start "
    "with http://, https://, socks5:// or socks5h://, as in socks5h://127.0.0.1:1080. Check NO_PROXY too."
)
_NETWORK_FAULTS = (httpx2.TransportError, ConnectionError, FileNotFoundError)


@contextmanager
def plain_errors(model_id: str, begun: bool = False) -> Iterator[None]:
    """`begun` says that the hub has answered before, so that a fault of the network is an interruption."""
    try:
        get_session()  # it reads the proxies
    except (ValueError, httpx2.InvalidURL) as error:
        raise InputError(tr(_PROXY_FAULT)) from error
    try:
        yield
    except InputError:
        raise
    except (
        *_NETWORK_FAULTS,
        HfHubHTTPError,
        HFValidationError,
        JSONDecodeError,
        SOCKSError,
        OSError,
        RuntimeError,  # from Xet, which carries large files
    ) as error:
        # The client reports any refusal of a file as a file that is not in the cache.
        cause = (error.__cause__ if isinstance(error, LocalEntryNotFoundError) else None) or error
        raise InputError(" ".join(_explain(cause, model_id, begun))) from error


def _explain(error: BaseException, model: str, begun: bool) -> Iterator[str]:
    if isinstance(error, HFValidationError):
        yield tr(
            "{model!r} is neither a folder nor a Hugging Face id such as google-t5/t5-small.", model=model
        )
    elif isinstance(error, GatedRepoError):
        yield tr(
            "{model} is gated. Accept its terms on its page at Hugging Face, "
            "and log in on this machine with: hf auth login",
            model=model,
        )
    elif isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        yield tr("Hugging Face did not give out {model} (HTTP {status}).", model=model, status=status)
        if status in (401, 403, 404):
            yield tr("Check the id. For a private model, log in on this machine with: hf auth login")
        else:
            yield tr("Try again later.")
    elif isinstance(error, httpx2.ProxyError | SOCKSError):
        yield tr(_PROXY_FAULT)
    elif isinstance(error, _NETWORK_FAULTS):
        if begun:
            yield tr(
                "The download of {model} broke off. Try again: the files that are whole are kept.",
                model=model,
            )
        else:
            yield tr(
                "{model} is not downloaded yet, and Hugging Face cannot be reached. "
                "Connect to the internet once, or choose a shipped model.",
                model=model,
            )
        yield tr(_MIRROR_ADVICE)
    elif isinstance(error, JSONDecodeError):
        yield tr("A web page answered in place of Hugging Face. Sign in to the network, then try again.")
    else:
        yield tr("Downloading {model} failed: {error}", model=model, error=f"{str(error).rstrip('.')}.")
        if not getattr(error, "errno", None):  # not the disk's fault
            yield tr(XET_ADVICE)
