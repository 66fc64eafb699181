"""From a note to its spots, the words that are mentions, and from those to their links."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..index.view import Hidden, View
from ..matching.spotting.contenders import Pieces, Winner
from ..matching.spotting.extents import end_of_order, with_bracket
from ..matching.spotting.literal import longest_names
from ..matching.spotting.passages import in_steps
from ..matching.spotting.types import clinical_type
from ..mentions import Place
from ..terminology import Terminology
from ..text import Text
from ..text.edited import Offsets
from .linker import Linker
from .result import Link

_LISTED_RIVALS, _LOWEST_RIVAL = 4, 0.01
_USUAL_NAME = 0.8


class Spot(NamedTuple):
    """Words that are taken for a mention. Which concept they mean is for the linker to say.

    start, end: The offsets of its span. A piece may lie before them, as a label does.
    words: What to link: the words as they are written if they spell a name, or else the name.
    score: The probability that they are a mention of that name.
    rivals: The concept, the name and the probability of other readings of these words.
    type: The clinical type that they are taken for, if the terminology has those.
    """

    start: int
    end: int
    pieces: Pieces
    words: str
    score: float
    rivals: Sequence[tuple[int, str, float]] = ()
    type: str = ""

    @property
    def place(self) -> Place:
        return Place([(self.start, self.end)], self.type, self.words, is_found=True)


def find_spots(
    linker: Linker,
    notes: Sequence[Text],
    taken: Sequence[Sequence[Offsets]],
    types: frozenset[str] | None,
    bar: float | None,
    hidden: Sequence[Hidden] = (),
    searched: Sequence[np.ndarray] = (),
) -> list[list[Spot]]:
    """Each note's spots.

    taken: The offsets of each note's earlier entities, which hold no spot.
    bar: The lowest score. With None no model is asked, and the longest literal names are taken.
    hidden: For training, what each note must not see of the dictionary.
    searched: A mask of each note's words to search. By default all are.
    """
    spots: list[list[Spot]] = [[] for _ in notes]
    with linker.lock:
        finder, dictionary = linker.finder, linker.dictionary
        for passages in in_steps(notes, taken, searched):
            views = [View(dictionary, None, hidden[own.number]) for own in passages if hidden]
            if (evidence := finder.propose(passages, dictionary, types, views)) is None:
                continue
            chosen = finder.choose(evidence, bar) if bar else longest_names(evidence)
            for choice in chosen:
                passage = passages[choice.contender.passage]
                spots[passage.number].append(_spot(linker, choice, passage.note))
    return [sorted(s for s in own if not dictionary.is_no_mention(s.words)) for own in spots]


def _spot(linker: Linker, choice: Winner, note: Text) -> Spot:
    _, name, pieces, label, is_literal, core = choice.contender
    text, start = note.plain, pieces[core][0]
    named = with_bracket(text, start, pieces[-1][1])
    end = end_of_order(text, named, name, linker.dictionary)
    rivals = [
        (rival.name.answer[0], rival.name.text, round(score, 4))
        for rival, score in sorted(choice.rivals, key=lambda pair: -pair[1])[:_LISTED_RIVALS]
        if len(rival.name.answer) == 1 and score >= _LOWEST_RIVAL
    ]
    return Spot(
        start,
        end,
        (*label, *pieces[:-1], (pieces[-1][0], end)),
        text[start:end] if is_literal else name.text + text[named:end],
        round(choice.score, 4),
        rivals,
        clinical_type(linker.dictionary, name.answer[0]),
    )


def finders_share(spot: Spot, link: Link) -> float:
    """What a link's scores are multiplied by, to cover the doubt that the spot is a mention."""
    # The finder has weighed the chance that a name means none of its concepts.
    # Several concepts that are one answer add up to more than 1.
    total = sum(candidate["score"] for candidate in link.candidates)
    return spot.score / min(1.0, max(_USUAL_NAME, total))


def weighed(spot: Spot, link: Link, scale: float, note: Text, terminology: Terminology) -> Link:
    """A spot's link with its scores scaled, its rivals among the candidates, and its pieces."""
    score = round(float(scale * link.score), 4)
    # The other candidates share no more than the doubt that is left.
    others = min(float(scale), (1 - score) / max(1e-4, 1 - link.score)) if link.cuis else scale
    candidates = [
        own | {"score": score if own["cui"] in link.cuis else round(others * own["score"], 4)}
        for own in link.candidates
    ]
    candidates += [
        {
            "cui": terminology.ids[concept],
            "name": terminology.preferred_name(concept),
            "score": min(chance, round(1 - spot.score, 4)),
            "matched": name,
            "source": "finder",
        }
        for concept, name, chance in spot.rivals
    ]
    pieces = [list(note.to_written(*piece)) for piece in spot.pieces]
    findings = [{"cui": cui, "score": score, "pieces": pieces} for cui in link.cuis]
    return replace(link, score=score, candidates=candidates, findings=findings)


def joined(links: Sequence[Link], limit: float) -> Link:
    """The link of a span that covers these findings. Those that score under `limit` are dropped."""
    kept: dict[str, dict[str, Any]] = {}
    for finding in (own for link in links for own in link.findings or () if own["score"] >= limit):
        kept.setdefault(finding["cui"], finding)
    candidates = [candidate for link in links for candidate in link.candidates]
    candidates.sort(key=lambda c: (c["cui"] not in kept, c["cui"] not in kept and -c["score"]))
    firsts: dict[str, dict[str, Any]] = {}
    listed = [own for own in candidates if firsts.setdefault(own["cui"], own) is own]
    if kept:
        score = min(finding["score"] for finding in kept.values())
    else:
        score = round(max(0.0, 1 - sum(candidate["score"] for candidate in listed)), 4)
    return Link(list(kept), score, listed, links[0].source, list(kept.values()))
