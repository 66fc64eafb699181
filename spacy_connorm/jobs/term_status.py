"""The status of a term that stands alone, as in "no diabetes"."""

from spacy.language import Language
from spacy.tokens import Span

from ..linking.finding import read
from ..linking.result import Link
from ..pipeline import ConceptAssertion
from ..pipeline.handover import write_links
from ..pipeline.loading import find_normalizer
from ..text.flags import PRESENT

# A longer cell is no term.
_LONGEST = 1000


def term_status(nlp: Language, term: str, link: Link) -> str:
    """The words of the concept's name are the mention, and the others may be cues."""
    normalizer = find_normalizer(nlp)
    rules, doc = normalizer.linker.rules, nlp.make_doc(term[:_LONGEST])
    words = {token.i: set(rules.content_stems(rules.fold(token.text))) for token in doc}
    words = {at: stems for at, stems in words.items() if stems}
    if not words:
        return ""
    named: set[int] = set()
    for cui in link.cuis:
        names = (set(rules.stems(rules.fold(n))) for n in normalizer.terminology.own_names(cui))
        shared = [([at for at, stems in words.items() if stems <= name], name) for name in names]
        # The name with the most of these words, and the fewest others.
        named.update(max(shared, key=lambda pair: 2 * len(pair[0]) - len(pair[1]))[0])
    if len(named) == len(words):
        return PRESENT
    for short in () if named else normalizer.linker.shorthand.find(doc.text):
        if short.end - short.start > 1 and not doc.text[short.start : short.end].islower():
            named.update(t.i for t in doc if short.start <= t.idx < short.end)
    named = named or {max(words)}
    span = Span(doc, min(named), max(named) + 1, "CONCEPT")
    if normalizer.spans_key:
        doc.spans[normalizer.spans_key] = [span]
    else:
        doc.set_ents([span])
    write_links(doc, [span], [link], normalizer.spans_key)
    for _, component in nlp.pipeline:
        if isinstance(component, ConceptAssertion):
            component(doc)
    return read(span, "status") or ""
