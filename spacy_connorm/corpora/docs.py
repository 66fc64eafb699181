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
from ..files import replacing
from ..mentions import NIL
from .records import AnnotatedText


def to_doc(
    nlp: Language, annotated: AnnotatedText, tally: Counter[str], spans_key: str | None = None
) -> Doc:
    """Put the mentions in `doc.ents` or a span group, splitting tokens at their edges."""
    text = annotated.text
    trimmed = []
    for gold in annotated.spans:
        written = text[gold.start : gold.end]
        if not written.strip():
            tally["blank mentions (dropped)"] += 1
            continue
        start = gold.end - len(written.lstrip())
        trimmed.append(gold._replace(start=start, end=start + len(written.strip())))
    doc = _split_tokens(nlp.make_doc(text), sorted({i for g in trimmed for i in (g.start, g.end)}))
    spans: list[Span] = []
    for gold in trimmed:
        kb_id = "" if gold.ids is None else "|".join(gold.ids) or NIL
        span = doc.char_span(gold.start, gold.end, gold.label or "CONCEPT", kb_id)
        assert span is not None
        spans.append(span)
    if spans_key is None:
        kept = filter_spans(spans)
        if len(kept) < len(spans):
            reason = "overlapping mentions (dropped: a span group would keep them)"
            tally[reason] += len(spans) - len(kept)
        doc.ents = spans = kept
    else:
        doc.spans[spans_key] = spans
    tally["documents"] += 1
    tally["mentions"] += len(spans)
    tally.update("CUI-less mentions" for span in spans if span.kb_id_ == NIL)
    tally.update("mentions without an ID" for span in spans if not span.kb_id_)
    return doc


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
