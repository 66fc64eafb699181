"""What the components of one pipeline share, so that a Doc is analysed once."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from ..context.tables import ContextTables, shipped_tables
from ..lang import language_rules
from ..text import Text
from ..text.abbreviations import from_scispacy
from ..text.shorthand import Shorthand

_TEXTS: WeakKeyDictionary[Doc, Text] = WeakKeyDictionary()


def components(nlp: Language, factory: str) -> list[Any]:
    """Those of one kind, disabled ones included."""
    return [own for name, own in nlp.components if nlp.get_pipe_meta(name).factory == factory]


def tables_of(nlp: Language) -> ContextTables:
    """The assertion component's, which may have the user's cues, or else the shipped ones."""
    assertions = components(nlp, "concept_assertion")
    return assertions[0].tables if assertions else shipped_tables(language_rules(nlp.lang or "xx"))


def text_of(doc: Doc, tables: ContextTables, shorthand: Shorthand) -> Text:
    """The Doc's Text. It is made by the first component that asks with these settings."""
    text = _TEXTS.get(doc)
    if text is None or text.layout is not tables.layout or text.shorthand is not shorthand:
        known = dict(from_scispacy(doc, ()))
        text = _TEXTS[doc] = Text(doc.text, tables.layout, shorthand, known)
    return text


def release_text(doc: Doc) -> None:
    """The last component calls this, since users may keep many Docs."""
    _TEXTS.pop(doc, None)


def in_batches(
    component: Any, process: Callable[[list[Doc]], None], stream: Iterable[Doc], size: int
) -> Iterator[Doc]:
    """`Pipe.pipe`, for a component that works on a whole batch at once."""
    for docs in minibatch(stream, size):
        try:
            with cycle_collector_paused():
                process(docs)
        except Exception as error:
            component.get_error_handler()(component.name, component, docs, error)
        else:
            yield from docs


@contextmanager
def cycle_collector_paused() -> Iterator[None]:
    """A batch makes many objects and few cycles. Searching them took an eighth of its time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
