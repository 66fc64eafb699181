"""From a text to its findings, by the finder or by the plain spotter."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ..matching.mentions import Mention
from ..matching.spotting.contenders import Pieces
from ..matching.spotting.extents import end_of_order, with_bracket
from ..matching.spotting.passages import Passage, in_steps
from ..matching.spotting.plain import spot_names
from ..matching.spotting.types import clinical_type, name_in_context
from ..terminology import Terminology
from .coding import coded_phrases, coding_conventions, is_codable
from .finder import Found
from .linker import Linker
from .passes import sure_answers
from .result import Link

_LOWEST_BAR = 0.05
_LISTED_RIVALS, _LOWEST_RIVAL = 4, 0.01
_USUAL_NAME = 0.8
# Hand-set.
_OF_A_CODED_PHRASE = 0.9


class Finding(NamedTuple):
    """What the spotter hands to the normalizer. It holds only what a Doc can save.

    start, end: The offsets of its span. A piece may lie before them, as a label does.
    cui: The concept whose name was matched. The normalizer has the last word on that.
    text: What to link: the words as they are written if they spell the name, or else the name.
    score: The probability that these words are a mention of that name.
    rivals: The ID, the name and the probability of other concepts for these words.
    type: The concept's clinical type, if the terminology has those.
    """

    start: int
    end: int
    pieces: Pieces
    cui: str
    text: str
    score: float
    rivals: Sequence[tuple[str, str, float]]
    type: str = ""


def find(
    linker: Linker,
    passages: Sequence[Passage],
    types: frozenset[str] | None,
    threshold: float | None,
) -> list[list[Finding]]:
    """Each passage's findings. A threshold under the finder's own bar lets more through."""
    findings: list[list[Finding]] = [[] for _ in passages]
    with linker.lock:
        finder, dictionary = linker.finder, linker.dictionary
        bar = min(finder.model.bar, max(_LOWEST_BAR, threshold or 1))
        for parts in in_steps(passages):
            texts = [part.passage for part in parts]
            for found in finder.find(
                texts, dictionary, linker.shorthand, types, linker.ranker, bar
            ):
                number, shift, passage = parts[found.contender.passage]
                findings[number].append(_finding(linker, found, passage.text, shift, types))
        if coding_conventions(linker):
            findings = [
                _with_coded_phrases(linker, *pair, types)
                for pair in zip(passages, findings, strict=True)
            ]
    return [sorted(f for f in own if not dictionary.is_no_mention(f.text)) for own in findings]


def _finding(
    linker: Linker, found: Found, text: str, shift: int, types: frozenset[str] | None
) -> Finding:
    _, name, pieces, label, is_literal, core = found.contender
    start = pieces[core][0]
    named = with_bracket(text, start, pieces[-1][1])
    name = name_in_context(name, text, start, named, linker.dictionary, types)
    end = end_of_order(text, named, name, linker.dictionary)
    pieces = (*label, *pieces[:-1], (pieces[-1][0], end))
    ids = linker.dictionary.terminology.ids
    rivals = [
        (ids[rival.name.answer[0]], rival.name.text, round(score, 4))
        for rival, score in sorted(found.rivals, key=lambda pair: -pair[1])[:_LISTED_RIVALS]
        if len(rival.name.answer) == 1 and score >= _LOWEST_RIVAL
    ]
    return Finding(
        start + shift,
        end + shift,
        tuple((first + shift, last + shift) for first, last in pieces),
        ids[name.answer[0]],
        text[start:end] if is_literal else name.text + text[named:end],
        round(found.score, 4),
        rivals,
        clinical_type(linker.dictionary, name.answer[0]),
    )


def _with_coded_phrases(
    linker: Linker, passage: Passage, findings: Sequence[Finding], types: frozenset[str] | None
) -> list[Finding]:
    """A code rests on the words as they are written, never on a name that is only like them."""
    text = passage.text
    found = [
        Finding(start, end, ((start, end),), cui, text[start:end], _OF_A_CODED_PHRASE, [])
        for start, end, cui in coded_phrases(linker, passage, types)
    ]
    written = (f._replace(text=" ".join(text[a:b] for a, b in f.pieces)) for f in findings)
    found += [f._replace(rivals=[]) for f in written if is_codable(linker, f.text)]
    kept, taken = [], set[int]()
    for finding in sorted(found, key=lambda f: (f.text != text[f.start : f.end], f.start - f.end)):
        if taken.isdisjoint(extent := range(finding.start, finding.end)):
            kept.append(finding)
            taken.update(extent)
    return kept


def spot_plainly(
    linker: Linker,
    docs: Sequence[Doc],
    texts: Sequence[str],
    types: frozenset[str] | None,
    taken: Sequence[Sequence[Span]],
) -> list[list[Span]]:
    """In each text, the longest spots that overlap neither each other nor what is `taken`."""
    ask = partial(sure_answers, linker)
    with linker.lock:
        spots = spot_names(docs, texts, linker.dictionary, linker.shorthand, types, ask)
    return [filter_spans(clear_of(*pair)) for pair in zip(spots, taken, strict=True)]


def clear_of(spans: Iterable[Span], others: Iterable[Span]) -> list[Span]:
    taken = {i for span in others for i in range(span.start, span.end)}
    return [span for span in spans if taken.isdisjoint(range(span.start, span.end))]


def mentions_of(span: Mention, findings: Sequence[Finding]) -> list[Mention]:
    """What to link for a span: itself, or the text of each finding in it."""
    mentions = []
    for finding in findings:
        text = " ".join(finding.text.split())
        own = span if text == span.written else replace(span, written=text, text=text)
        mentions.append(replace(own, types=frozenset([finding.type])) if finding.type else own)
    return mentions or [span]


def link_of(
    findings: Sequence[Finding], links: Sequence[Link], limit: float, terminology: Terminology
) -> Link:
    """A found span's link, from those of its findings' texts. Its scores cover both doubts."""
    kept: dict[str, dict[str, Any]] = {}
    candidates: list[dict[str, Any]] = []
    for finding, link in zip(findings, links, strict=True):
        # The finder has weighed the chance that a name means none of its concepts.
        # Several concepts that are one answer add up to more than 1.
        total = sum(candidate["score"] for candidate in link.candidates)
        scale = finding.score / min(1.0, max(_USUAL_NAME, total))
        candidates += [c | {"score": round(scale * c["score"], 4)} for c in link.candidates]
        candidates += [
            {
                "cui": cui,
                "name": terminology.preferred_name(row),
                "score": min(score, round(1 - finding.score, 4)),
                "matched": name,
                "source": "finder",
            }
            for cui, name, score in finding.rivals
            if (row := terminology.row(cui)) is not None
        ]
        cuis, own = link.cuis, link.score
        # Only a threshold refuses a likelier answer than all others, and it is for the whole score.
        if limit and not cuis and (likely := [c for c in link.candidates if c["score"] > 0.5]):
            cuis, own = [c["cui"] for c in likely], likely[0]["score"]
        score, pieces = round(scale * own, 4), list(map(list, finding.pieces))
        for cui in cuis if score >= limit else ():
            kept.setdefault(cui, {"cui": cui, "score": score, "pieces": pieces})
    candidates.sort(key=lambda c: (c["cui"] not in kept, c["cui"] not in kept and -c["score"]))
    firsts: dict[str, dict[str, Any]] = {}
    listed = [c for c in candidates if firsts.setdefault(c["cui"], c) is c]
    if kept:
        score = min(finding["score"] for finding in kept.values())
    else:
        score = round(max(0.0, 1 - sum(candidate["score"] for candidate in listed)), 4)
    return Link(list(kept), score, listed, links[0].source, list(kept.values()))
