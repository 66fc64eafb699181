"""What the rest of a document says about a mention whose names leave it in doubt."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

from ...matching.candidates import Answer
from ...mentions import Mention
from ...terminology import Terminology
from ...text.abbreviations import Abbreviations, spells, undefined_short_forms
from ..softmax import Features, Table
from ..verdict import Verdict

_SURE = 0.5
_OPTIONS = 8
_LOWEST_PROBABILITY = 1e-9
# An answer that only the document suggests starts from here.
_UNLISTED_PROBABILITY = 0.01


class DocumentEvidence(NamedTuple):
    """A mention's options, each with what the document's other mentions say for it."""

    verdict: Verdict
    rows: list[Features]


class DocumentLinks:
    """The concepts that a document's mentions link to, each taken alone."""

    def __init__(self, verdicts: Mapping[Mention, Verdict], terminology: Terminology) -> None:
        self._above = terminology.just_above
        # For a concept, the keys that link to it, and those that link to a child or grandchild.
        self._linked: dict[int, dict[str, float]] = defaultdict(dict)
        self._below: dict[int, dict[str, float]] = defaultdict(dict)
        self._long_forms: dict[str, dict[str, None]] = defaultdict(dict)
        for mention, verdict in verdicts.items():
            answer, probability = verdict.answer(_SURE)
            for concept in answer:
                self._linked[concept][mention.key] = probability
                for ancestor in self._above(concept):
                    self._below[ancestor][mention.key] = probability
                if len(answer) == 1 and not undefined_short_forms(mention.text):
                    for text in (mention.text, terminology.preferred_name(concept)):
                        self._long_forms[text[0].lower()][text] = None
        self._spelled: dict[str, str | None] = {}

    def spelled_out(self, mention: Mention, is_known: Callable[[str], bool]) -> Mention | None:
        """The mention with its unknown short forms spelled out by what the document links.

        A known one has its senses already: "hypotension" spells "HTN" too.
        """
        shorts = filterfalse(is_known, undefined_short_forms(mention.text))
        long_forms = {short: long for short in shorts if (long := self._spell(short))}
        text = Abbreviations(long_forms).expand(mention.text)
        return None if text == mention.text else replace(mention, text=text)

    def _spell(self, short: str) -> str | None:
        if short not in self._spelled:
            fitting = [text for text in self._long_forms[short[0].lower()] if spells(short, text)]
            self._spelled[short] = min(fitting, key=len, default=None)
        return self._spelled[short]

    def evidence(
        self, mention: Mention, verdict: Verdict, spelled_out: Verdict | None
    ) -> DocumentEvidence:
        options = list(verdict.options)
        suggested, probability = spelled_out.answer(_SURE) if spelled_out else ((), 0.0)
        if spelled_out and suggested:
            new = spelled_out.options[0]._replace(probability=0.0, source="document")
            best = next((option for option in options if option.answer == new.answer), new)
            lifted = best._replace(probability=best.probability + _UNLISTED_PROBABILITY)
            options = [lifted, *(option for option in options if option is not best)]
        rows = [self._features(mention.key, option.answer) for option in options[:_OPTIONS]]
        if suggested:
            is_brief = all(len(short) == 2 for short in undefined_short_forms(mention.text))
            rows[0]["spelled_by_two_letters" if is_brief else "spelled"] = probability
        return DocumentEvidence(verdict._replace(options=options), rows)

    def _features(self, key: str, answer: Answer) -> Features:
        if len(answer) != 1:
            return {}

        def elsewhere(links: Mapping[int, dict[str, float]], concept: int) -> float:
            return next((p for other, p in links.get(concept, {}).items() if other != key), 0.0)

        [concept] = answer
        features = {
            "linked_elsewhere": elsewhere(self._linked, concept),
            "child_linked": elsewhere(self._below, concept),
            "parent_linked": max(
                (elsewhere(self._linked, parent) for parent in self._above(concept)), default=0.0
            ),
        }
        return {name: value for name, value in features.items() if value}


def document_rows(evidence: DocumentEvidence) -> Table:
    """Softmax rows for the options and "none of these", with the log-probability as `alone`."""
    options = evidence.verdict.options
    probabilities = [*(option.probability for option in options), evidence.verdict.unlisted]
    rows = [*evidence.rows, *[{}] * (len(probabilities) - len(evidence.rows))]
    alone = [math.log(max(probability, _LOWEST_PROBABILITY)) for probability in probabilities]
    return Table.of([{"alone": score, **row} for score, row in zip(alone, rows, strict=True)])
