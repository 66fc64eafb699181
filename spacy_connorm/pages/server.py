"""The web service of `connorm serve`."""

import json
from collections import Counter
from contextlib import nullcontext
from importlib.metadata import version
from threading import Lock
from types import GenericAlias
from typing import Annotated, Any, get_type_hints
from urllib.parse import parse_qs

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field, create_model
from spacy.language import Language
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from ..io.files import encodable
from ..jobs.note import Note
from ..jobs.note_files import unwrapped
from ..jobs.records import Record, edition, mention_records, term_record
from ..jobs.term_status import term_status
from ..jobs.workers import link_notes
from ..linking.finding import LINK, Finding, schema_of
from ..pipeline.loading import find_normalizer, has_assertion
from .links import links_page

_AT_ONCE = Field(max_length=1000)
_NOT_STORED = {"Cache-Control": "no-store"}


class GivenNote(BaseModel):
    text: str
    id: int | str | None = None


class GivenNotes(BaseModel):
    notes: Annotated[list[GivenNote], _AT_ONCE]


class GivenTerms(BaseModel):
    terms: Annotated[list[str], _AT_ONCE]


def _model(name: str, /, **kinds: Any) -> Any:
    """For OpenAPI alone. Answers are not checked against it."""
    fields: dict[str, Any] = {key: (kind, None) for key, kind in kinds.items()}
    return create_model(name, **fields)


def _list_of(name: str, /, **kinds: Any) -> Any:
    return GenericAlias(list, _model(name, **kinds))


_FIELDS = {key: kind for key, kind in get_type_hints(Finding).items() if key != "sentence_offsets"}
_NOTE = {"id": int | str, "mentions": _list_of("Mention", **_FIELDS), "error": str | None}
_TERM = {key: _FIELDS[key] for key in ("text", *schema_of(LINK), "umls", "status")}
_NOTES = _model("LinkedNotes", notes=_list_of("Note", **_NOTE, terminology=str))
_TERMS = _model("LinkedTerms", terms=_list_of("Term", **_TERM))


def make_app(nlp: Language, max_bytes: int, hosts: list[str]) -> FastAPI:
    """`hosts` are the names to answer to. Under any other, a web page could read the answers."""
    # FastAPI's pages of documentation would load scripts from the internet.
    app = FastAPI(
        title="spacy-connorm", version=version("spacy-connorm"), docs_url=None, redoc_url=None
    )
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_bytes)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    normalizer = find_normalizer(nlp)
    # A memory zone is the whole pipeline's, so requests take turns.
    turn = Lock()

    def linked(given: list[Note]) -> tuple[list[Note], list[Record]]:
        notes = [own for note in given for own in unwrapped(note, Counter())]
        with turn:
            return notes, list(link_notes(nlp, notes, mention_records))

    def page(texts: list[str]) -> HTMLResponse:
        pieces = links_page(
            *linked([Note(1, text) for text in texts]), normalizer.terminology, True
        )
        return HTMLResponse(encodable("".join(pieces)), headers=_NOT_STORED)

    @app.post("/notes", response_model=_NOTES)
    def notes(body: GivenNotes) -> Response:
        """Find the mentions of notes. A note that fails has an `error`."""
        given = [
            Note(at if own.id is None else own.id, own.text) for at, own in enumerate(body.notes)
        ]
        return _json({"notes": linked(given)[1]})

    @app.post("/terms", response_model=_TERMS)
    def terms(body: GivenTerms) -> Response:
        """Link each string as one mention."""
        texts, found = list(map(encodable, body.terms)), []
        with turn, getattr(nlp, "memory_zone", nullcontext)():
            for text, link in zip(texts, normalizer.normalize(texts), strict=True):
                status = term_status(nlp, text, link) if has_assertion(nlp) else None
                record = term_record(link, normalizer.terminology)
                found.append({"text": text, **record, "status": status or None})
        return _json({"terms": found})

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "terminology": edition(normalizer.terminology)}

    @app.api_route("/", methods=["GET", "POST"], include_in_schema=False)
    async def form(request: Request) -> HTMLResponse:
        fields = parse_qs((await request.body()).decode("ascii", "replace"))
        return await run_in_threadpool(page, fields.get("text", [])[:1])

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> Response:
        """The usual answer quotes the request, and clients log errors."""
        details = [{key: own[key] for key in ("loc", "msg", "type")} for own in error.errors()]
        return _json({"detail": details}, 422)

    return app


def _json(content: Record, status: int = 200) -> Response:
    return Response(json.dumps(content), status, _NOT_STORED, "application/json")
