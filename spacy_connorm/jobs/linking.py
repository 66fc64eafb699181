"""Notes in, and plain records of their links out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext

from spacy.language import Language
from spacy.tokens import Doc

from ..errors import ConnormError
from ..io.files import encodable
from ..pipeline import ConceptAssertion, ConceptNormalizer
from ..pipeline.loading import find_normalizer
from ..pipeline.shared import cycle_collector_paused
from ..pipeline.tokenizer import has_long_run, in_pieces
from .note import TOO_LONG, Note
from .records import Record, check_attrs, edition

Describe = Callable[[Doc, ConceptNormalizer], list[Record]]

_NOTES_PER_BATCH = 64
_CHARACTERS_PER_BATCH = 200_000


def prepare(
    nlp: Language, attrs: Sequence[str] = (), needs_mentions: bool = True, is_brief: bool = False
) -> None:
    """Meet the faults of the set-up now, so that they are not taken for faults of the notes.

    is_brief: The job is a few typed words, so a model is loaded only if they need it.
    """
    normalizer = find_normalizer(nlp)
    if needs_mentions and not finds_mentions(nlp):
        raise ConnormError(
            "The pipeline has no spotter or NER to find mentions. It can link a table's column of "
            "terms."
        )
    check_attrs(attrs)
    if not is_brief:
        normalizer.warm_up()
    nlp("A first note.")


def finds_mentions(nlp: Language) -> bool:
    return any(not isinstance(c, ConceptNormalizer | ConceptAssertion) for _, c in nlp.pipeline)


def batches(notes: Iterable[Note]) -> Iterator[list[Note]]:
    batch, size = [], 0
    for note in notes:
        batch.append(note)
        size += len(note.text)
        if len(batch) == _NOTES_PER_BATCH or size >= _CHARACTERS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def link_batch(nlp: Language, notes: Sequence[Note], describe: Describe) -> list[Record]:
    """A note that fails gets an `error`."""
    try:
        return _link(nlp, notes, describe)
    except Exception as error:
        if len(notes) > 1:
            return [record for note in notes for record in link_batch(nlp, [note], describe)]
        # Another library's message may quote the note.
        cause = str(error) if isinstance(error, ConnormError) else f"{type(error).__name__}."
        return [_record(notes[0], [], cause, nlp)]


def _link(nlp: Language, notes: Sequence[Note], describe: Describe) -> list[Record]:
    if any(len(note.text) > nlp.max_length for note in notes):
        raise ConnormError(TOO_LONG.format(nlp.max_length))
    texts = [encodable(note.text) for note in notes]
    # Without a zone, spaCy keeps every distinct word that it has ever read. 3.7 has none.
    with getattr(nlp, "memory_zone", nullcontext)(), cycle_collector_paused():
        # The pipeline may have spaCy's own tokenizer.
        docs = (in_pieces(nlp.make_doc, text) if has_long_run(text) else text for text in texts)
        found = [describe(doc, find_normalizer(nlp)) for doc in nlp.pipe(docs)]
    pairs = zip(notes, found, strict=True)
    return [_record(note, mentions, note.error, nlp) for note, mentions in pairs]


def _record(note: Note, mentions: list[Record], error: str | None, nlp: Language) -> Record:
    known = {key: getattr(note, key) for key in ("patient", "date", "source")}
    known = {key: value for key, value in known.items() if value is not None}
    known["terminology"] = edition(find_normalizer(nlp).terminology)
    return {"id": note.id, "mentions": mentions, "error": error, **known}
