"""Gold Docs: making, writing and reading them."""

import zlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span
from spacy.util import filter_spans
from spacy.vocab import Vocab

from ..errors import ConnormError
from ..io.files import encodable
from ..mentions.gold import NIL, OVERLAPS_KEY, list_concepts
from ..mentions.gold_facts import GoldFacts, add_gold_facts
from ..util.replacing import replacing
from .records import AnnotatedText, GoldSpan, Offsets


def to_docs(
    nlp: Language, texts: Iterable[AnnotatedText], tally: Counter[str], spans_key: str | None = None
) -> list[Doc]:
    """Put the mentions in a span group, or else in `doc.ents`.

    Entities cannot overlap. If any mentions do, every document has them all in "sc" as well.
    """
    annotated = [_with_spans(nlp, text, tally) for text in texts]
    left_out = 0
    for doc, spans in annotated:
        if spans_key is None:
            doc.ents = _entities(spans)
            left_out += len(spans) - len(doc.ents)
        tally["documents"] += 1
        tally["mentions"] += len(spans)
        tally.update("CUI-less mentions" for span in spans if span.kb_id_ == NIL)
        tally.update("mentions with several IDs" for span in spans if "|" in span.kb_id_)
        tally.update("mentions without an ID" for span in spans if not span.kb_id_)
        tally.update("discontinuous mentions" for span in spans if span.id_)
    if left_out:
        tally[f'overlapping mentions (only in the span group "{OVERLAPS_KEY}")'] += left_out
    for doc, spans in annotated if spans_key or left_out else ():
        doc.spans[spans_key or OVERLAPS_KEY] = spans
    return [doc for doc, _ in annotated]


def _entities(spans: list[Span]) -> list[Span]:
    """The longest of those that overlap, but a span without an ID displaces none with one."""
    annotated = filter_spans(span for span in spans if span.kb_id_)
    taken = {token.i for span in annotated for token in span}
    others = (span for span in spans if taken.isdisjoint(range(span.start, span.end)))
    return annotated + filter_spans(others)


def _with_spans(
    nlp: Language, annotated: AnnotatedText, tally: Counter[str]
) -> tuple[Doc, list[Span]]:
    """Tokens are split at the mentions' edges, so that each keeps its exact text."""
    text = encodable(annotated.text)
    if len(text) > nlp.max_length:
        raise ConnormError(
            f"Document {annotated.id} is over {nlp.max_length:,} characters. Split it."
        )
    mentions = []
    for gold in annotated.spans:
        if pieces := sorted(_trimmed(text, *p) for p in gold.pieces if text[p[0] : p[1]].strip()):
            mentions.append((pieces, gold))
        else:
            tally["blank mentions (dropped)"] += 1
    marked = (
        piece for pieces, gold in mentions for piece in (*pieces, *_attributes(text, gold).values())
    )
    edges = sorted({edge for piece in marked for edge in piece})
    doc = _split_tokens(nlp.make_doc(text), edges)
    if annotated.concepts is not None:
        list_concepts(doc, annotated.concepts)
        tally["concepts listed for a whole document"] += len(annotated.concepts)
    starts = [token.idx for token in doc]
    spans = []
    for number, (pieces, gold) in enumerate(sorted(mentions, key=lambda mention: mention[0])):
        runs = [(bisect_left(starts, start), bisect_left(starts, end)) for start, end in pieces]
        group = f"pieces-{number}" if len(runs) > 1 else ""
        if group:
            doc.spans[group] = [doc[start:end] for start, end in runs]
        kb_id = "" if gold.ids is None else "|".join(gold.ids) or NIL
        start, end = runs[0][0], max(end for _, end in runs)
        spans.append(Span(doc, start, end, gold.label or "CONCEPT", kb_id=kb_id, span_id=group))
        add_gold_facts(
            spans[-1], GoldFacts(gold.status, gold.is_historical, _attributes(text, gold))
        )
        tally["mentions with a status"] += gold.status is not None
        tally["attributes"] += len(gold.attributes)
    return doc, spans


def _attributes(text: str, gold: GoldSpan) -> dict[str, Offsets]:
    return {key: _trimmed(text, *offsets) for key, offsets in gold.attributes.items()}


def _trimmed(text: str, start: int, end: int) -> Offsets:
    written = text[start:end]
    start = end - len(written.lstrip())
    return start, start + len(written.strip())


def _split_tokens(doc: Doc, edges: list[int]) -> Doc:
    text = doc.text
    words, spaces = [], []
    for token in doc:
        start, end = token.idx, token.idx + len(token)
        inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
        words += [text[left:right] for left, right in pairwise([start, *inside, end])]
        spaces += [False] * len(inside) + [bool(token.whitespace_)]
    return Doc(doc.vocab, words=words, spaces=spaces)


def write_docs(docs: Iterable[Doc], path: Path) -> None:
    with replacing(path) as draft:
        DocBin(docs=docs).to_disk(draft)


def read_docs(path: Path, vocab: Vocab) -> list[Doc]:
    """Read a .spacy file, or every one below a folder."""
    paths = sorted(path.rglob("*.spacy")) if path.is_dir() else [path]
    if not paths or not paths[0].is_file():
        raise ConnormError(f"There is no .spacy file at {path}. Check the path.")
    docs: list[Doc] = []
    for file in paths:
        try:
            docs += DocBin().from_disk(file).get_docs(vocab)
        except (ValueError, KeyError, zlib.error):
            raise ConnormError(
                f"{file} is not a .spacy file. `connorm convert` makes one from annotations."
            ) from None
    return docs
