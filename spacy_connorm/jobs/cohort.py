"""The notes or patients that have some concepts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import ConnormError
from ..pipeline import ConceptNormalizer
from ..terminology import Terminology
from .records import Record

# A mistyped ID must not be linked as if it were a name.
_LOOKS_LIKE_AN_ID = re.compile(r"\w+:\S+|[A-Z]?\d{4,}|[A-Z]\d\d\.\w+")
_SENTENCES_IN_A_CELL = 10


@dataclass(frozen=True)
class Criterion:
    """What the user asked for, the concepts that it was taken for, and all that count as them."""

    asked: str
    cuis: list[str]
    score: float | None
    counted: frozenset[str]

    @classmethod
    def of(cls, asked: str, normalizer: ConceptNormalizer) -> "Criterion":
        terminology, asked = normalizer.terminology, asked.strip()
        if cui := terminology.resolve(asked) or terminology.resolve(asked.upper()):
            cuis, score = [cui], None
        else:
            [link] = normalizer.normalize([asked])
            if not link.cuis or (_LOOKS_LIKE_AN_ID.fullmatch(asked) and link.score < 0.9):
                nearest = "; ".join(f"{c['cui']} {c['name']}" for c in link.candidates[:3])
                raise ConnormError(
                    f"{terminology.name} has no concept {asked!r}. Give another name, or an ID."
                    + (f" The nearest: {nearest}." if nearest else "")
                )
            cuis = list(dict.fromkeys(_family(cui, asked, normalizer) for cui in link.cuis))
            score = link.score
        below = (other for cui in cuis for other in terminology.descendants(cui))
        return cls(asked, cuis, score, frozenset([*cuis, *below]))

    def describe(self, terminology: Terminology) -> str:
        concepts = " or ".join(f"{cui} {terminology[cui].name}" for cui in self.cuis)
        below = len(self.counted) - len(self.cuis)
        taken = "" if self.score is None else f'"{self.asked}" is taken for '
        score = "" if self.score is None else f" (score {self.score:.2f})"
        # A lone code is often narrower than what a name meant, so the next wider one is shown.
        parents = terminology[self.cuis[0]].parents[:1] if taken and not below else []
        wider = "".join(f". It stands under {cui} {terminology[cui].name}" for cui in parents)
        return f"{taken}{concepts}{score}, with {below:,} descendant{'s' * (below != 1)}{wider}"


def _family(cui: str, asked: str, normalizer: ConceptNormalizer) -> str:
    """The concept, or an ancestor whose own name links to it and is as like what was asked.

    In a code set "heart failure" is coded I50.9, but a cohort wants every code of I50.
    """
    terminology, rules = normalizer.terminology, normalizer.linker.dictionary.rules
    above = terminology.ancestors(cui)
    links = normalizer.normalize([terminology[other].name for other in above])
    family = [other for other, link in zip(above, links, strict=True) if link.cuis == [cui]]
    words = set(rules.content_stems(rules.fold(asked)))

    def likeness(other: str) -> float:
        own = set(rules.content_stems(rules.fold(terminology[other].name)))
        return len(words & own) / max(1, len(words | own))

    return max([*family, cui], key=likeness)


@dataclass
class _Member:
    evidence: list[Record] = field(default_factory=list)
    is_excluded: bool = False


@dataclass
class Cohort:
    """Records that share a patient, or else an ID, are one member.

    needs_all: Whether a member must have every wanted concept, and not just one.
    is_current: Whether to pass over historical mentions.
    """

    terminology: Terminology
    wanted: Sequence[Criterion]
    unwanted: Sequence[Criterion] = ()
    needs_all: bool = False
    is_current: bool = False
    has_patients: bool = field(default=False, init=False)
    _seen: dict[str, _Member | None] = field(default_factory=dict)
    _known: set[str] = field(default_factory=set)

    def add(self, records: Iterable[Record]) -> None:
        wanted, unwanted = (
            frozenset[str]().union(*(criterion.counted for criterion in criteria))
            for criteria in (self.wanted, self.unwanted)
        )
        for record in records:
            key = str(record.get("patient", record["id"]))
            self.has_patients |= "patient" in record or key in self._seen
            self._seen.setdefault(key, None)
            for mention, cui in self._present(record):
                if cui in wanted or cui in unwanted:
                    member = self._seen[key] = self._seen[key] or _Member()
                    member.is_excluded |= cui in unwanted
                    if cui in wanted:
                        member.evidence.append(self._evidence(record, mention, cui))

    def _present(self, record: Record) -> Iterator[tuple[Record, str]]:
        for mention in record["mentions"]:
            for given in mention["cuis"]:
                cui = given if given in self._known else self.terminology.resolve(given)
                if cui is None:
                    raise ConnormError(
                        f"The links have the ID {given}, which {self.terminology.name} lacks. "
                        "Name the --pipeline or --terminology that they were made with."
                    )
                self._known.add(cui)
                if mention.get("is_present") and not (self.is_current and mention["is_historical"]):
                    yield mention, cui

    def _evidence(self, record: Record, mention: Record, cui: str) -> Record:
        name = self.terminology.preferred_name(self.terminology.require(cui))
        kept = {key: mention[key] for key in ("text", "start", "end", "is_historical", "sentence")}
        return {"note": record["id"], "cui": cui, "name": name, **kept}

    def _matching(self) -> Iterator[tuple[str, _Member]]:
        for key, member in self._seen.items():
            cuis = {item["cui"] for item in member.evidence} if member else set()
            has = (not criterion.counted.isdisjoint(cuis) for criterion in self.wanted)
            if member and (all(has) if self.needs_all else any(has)):
                yield key, member

    def members(self) -> list[Record]:
        """In the order of the input."""
        return [{"id": k, "evidence": m.evidence} for k, m in self._matching() if not m.is_excluded]

    @property
    def excluded(self) -> int:
        return sum(member.is_excluded for _, member in self._matching())

    @property
    def size_of_input(self) -> int:
        return len(self._seen)


def member_rows(members: Iterable[Record]) -> Iterator[list[Any]]:
    """The header, and a row for each member."""
    yield ["id", "concept_ids", "concept_names", "mentions", "notes", "evidence"]
    for member in members:
        cuis, names, notes, sentences = (
            list(dict.fromkeys(str(item[key]) for item in member["evidence"]))
            for key in ("cui", "name", "note", "sentence")
        )
        yield [
            member["id"],
            "|".join(cuis),
            "|".join(names),
            len(member["evidence"]),
            len(notes),
            " | ".join(sentences[:_SENTENCES_IN_A_CELL]),
        ]
