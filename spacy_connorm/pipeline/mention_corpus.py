"""A corpus with a document for each mention, since spaCy shuffles and batches whole documents."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from spacy import registry
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Corpus, Example

from ..mentions.spans import piece_spans
from .loading import find_normalizer

_CONTEXT_TOKENS = 10


@registry.readers("spacy_connorm.MentionCorpus.v1")
def make_mention_corpus(path: Path | None) -> Callable[[Language], Iterator[Example]]:
    """Each mention with ten tokens on each side. It does not suit the spotter or abbreviations.

    path (Path): A .spacy file, or a folder of them.
    """
    return partial(_examples, registry.readers.get("spacy.Corpus.v1")(path, False))


def _examples(corpus: Corpus, nlp: Language) -> Iterator[Example]:
    normalizer = find_normalizer(nlp)
    for whole in corpus(nlp):
        for span in normalizer.spans(whole.reference):
            reference = _with_context(span, normalizer.spans_key)
            yield Example(nlp.make_doc(reference.text), reference)


def _with_context(span: Span, spans_key: str | None) -> Doc:
    around = span.doc[max(0, span.start - _CONTEXT_TOKENS) : span.end + _CONTEXT_TOKENS]
    doc = Doc(span.vocab, [t.text for t in around], [bool(t.whitespace_) for t in around])

    def moved(old: Span) -> Span:
        start, end = old.start - around.start, old.end - around.start
        return Span(doc, start, end, old.label, kb_id=old.kb_id, span_id=old.id)

    if len(pieces := piece_spans(span)) > 1:
        doc.spans[span.id_] = list(map(moved, pieces))
    if spans_key is None:
        doc.set_ents([moved(span)])
    else:
        doc.spans[spans_key] = [moved(span)]
    return doc
