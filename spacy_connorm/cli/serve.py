import ipaddress
from contextlib import suppress
from typing import Annotated

import typer

from ..jobs.linking import prepare
from ..util.extras import require
from .options import Assertion, ChosenPipeline

# Further clients get the status 503, so that waiting requests cannot fill the memory.
_CLIENTS = 100


def serve(
    chosen: ChosenPipeline,
    host: Annotated[
        str, typer.Option(help="The address to listen on. There is no login.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    max_bytes: Annotated[int, typer.Option(min=1, help="The largest request.")] = 1_000_000,
    assertion: Assertion = None,
) -> None:
    """Link notes and terms over HTTP, with a page on which to paste a note."""
    uvicorn = require("uvicorn", "serve", "connorm serve")
    require("fastapi", "serve", "connorm serve")
    from ..pages.server import make_app

    nlp = chosen.load(assertion)
    prepare(nlp)
    is_local = host == "localhost"
    with suppress(ValueError):
        is_local = ipaddress.IPv4Address(host).is_loopback
    app = make_app(nlp, max_bytes, [host, "localhost", "127.0.0.1"] if is_local else ["*"])
    # An address that a client asks for may hold note text.
    uvicorn.run(app, host=host, port=port, access_log=False, limit_concurrency=_CLIENTS)
