"""The notes or patients that meet some conditions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import ConnormError
from ..terminology import Terminology
from ..text.flags import PRESENT, STATUSES
from .code_families import is_history_code, is_icd10cm
from .criteria import Criterion
from .dates import leading_date
from .records import Record, attribute_words, by_concept

_SENTENCES_IN_A_CELL = 10
_EVIDENCE = ("text", "start", "end", "status", "is_historical", "sentence")

# A patient's ID alone, or a note's ID with its file.
_Key = tuple[str, ...]


@dataclass(frozen=True)
class Question:
    """What a member must have, and must not.

    needs_all: Whether a member must meet every wanted condition, and not just one.
    is_current: Whether to pass over the past history, but for what lasts.
    statuses: Those in which a wanted concept counts. An unwanted one counts as present.
    since, until: The first and the last year, month or day of the notes that count.
    """

    wanted: Sequence[Criterion]
    unwanted: Sequence[Criterion] = ()
    needs_all: bool = False
    is_current: bool = False
    statuses: Sequence[str] = (PRESENT,)
    since: str = ""
    until: str = ""

    def __post_init__(self) -> None:
        if unknown := set(self.statuses) - set(STATUSES):
            raise ConnormError(f"--status takes {', '.join(STATUSES)}, and not {min(unknown)!r}.")
        for bound in filter(None, [self.since, self.until]):
            first_day = leading_date(f"{bound}-01-01"[:10])
            if not (re.fullmatch(r"\d{4}(-\d\d){0,2}", bound) and first_day):
                raise ConnormError(
                    f"--since and --until take 2024, 2024-03 or 2024-03-05, and not {bound!r}."
                )
        if self.until and self.since[: len(self.until)] > self.until:
            raise ConnormError("--since is later than --until.")

    def describe(self, terminology: Terminology) -> Iterator[str]:
        for verb, criteria in (("Concept", self.wanted), ("Excluding", self.unwanted)):
            for criterion in criteria:
                first, *rest = criterion.describe(terminology)
                yield from [f"{verb}: {first}", *(f"- {line}" for line in rest)]
        needed = "Each concept is needed. " if self.needs_all else "Any one concept will do. "
        period = f" from {self.since}" if self.since else ""
        period += f" through {self.until}" if self.until else ""
        yield (
            needed * (len(self.wanted) > 1)
            + f"A mention counts if it is {' or '.join(self.statuses)}"
            + " and current" * self.is_current
            + (f", in a note{period}." if period else ".")
        )

    def covers(self, date: str) -> bool:
        return date >= self.since and date[: len(self.until)] <= self.until


@dataclass
class _Member:
    evidence: list[Record] = field(default_factory=list)
    met: set[int] = field(default_factory=set)
    is_excluded: bool = False


class Cohort:
    """Records that share a patient, or else a file and an ID, are one member."""

    def __init__(self, question: Question, terminology: Terminology) -> None:
        self.question, self.terminology = question, terminology
        self.left_out: Counter[str] = Counter()
        self._seen: dict[_Key, _Member | None] = {}
        self._resolved: dict[str, str] = {}
        self._failed: set[_Key] = set()
        self._notes = self._undated = 0

    def add(self, records: Iterable[Record]) -> None:
        has_period = self.question.since or self.question.until
        for record in records:
            self._check_terminology(record.get("terminology"))
            key: _Key = str(record["id"]), record.get("source", "")
            key = (str(record["patient"]),) if "patient" in record else key
            if record["error"]:
                self._failed.add(key)
                continue
            self._seen.setdefault(key, None)
            self._notes += 1
            if has_period and "date" not in record:
                self._undated += 1
            elif self.question.covers(record.get("date", "")):
                self._read(key, record)
        if self._undated == self._notes > 0:
            raise ConnormError("--since and --until need the notes' dates. Give --date-column.")
        self.left_out["notes without a date"] = self._undated
        self._check_failures()

    def _check_terminology(self, edition: str | None) -> None:
        if edition and not f"{edition} ".startswith(f"{self.terminology.name} "):
            raise self._other_terminology(f"are to {edition}, and not to {self.terminology.name}")

    def _other_terminology(self, sign: str) -> ConnormError:
        return ConnormError(
            f"The links {sign}. Name the --pipeline or --terminology that they were made with."
        )

    def _check_failures(self) -> None:
        """A failed note may be a member's, unless it is known to be another patient's."""
        members = {key for key, member in self._matching() if not member.is_excluded}
        doubtful = [key for key in self._failed if len(key) > 1 or key in members]
        if self.question.unwanted and members and doubtful:
            raise ConnormError(
                "No cohort is written, since a note that failed might exclude a member. Mend or "
                "remove the notes that failed."
            )

    def _read(self, key: _Key, record: Record) -> None:
        pairs = (pair for mention in record["mentions"] for pair in by_concept(mention))
        facts = [(self._current_id(cui), own) for cui, own in pairs if cui]
        if self.question.is_current:
            facts = [(cui, own) for cui, own in facts if self._is_current(cui, own)]
        wanted = [self._meeting(own, facts, self.question.statuses) for own in self.question.wanted]
        is_excluded = any(self._meeting(own, facts, [PRESENT]) for own in self.question.unwanted)
        if is_excluded or any(wanted):
            member = self._seen[key] = self._seen[key] or _Member()
            member.is_excluded |= is_excluded
            member.met.update(number for number, found in enumerate(wanted) if found)
            member.evidence += [
                self._evidence(record, *facts[at]) for at in sorted(set().union(*wanted))
            ]

    def _is_current(self, cui: str, mention: Record) -> bool:
        if is_icd10cm(self.terminology):
            return not is_history_code(cui)
        return not mention.get("is_historical") or self.terminology.is_chronic(cui)

    def _current_id(self, given: str) -> str:
        if given not in self._resolved:
            if (cui := self.terminology.resolve(given)) is None:
                raise self._other_terminology(f"have an ID that {self.terminology.name} lacks")
            self._resolved[given] = cui
        return self._resolved[given]

    def _meeting(
        self, criterion: Criterion, facts: list[tuple[str, Record]], statuses: Sequence[str]
    ) -> list[int]:
        """The positions of a note's facts that meet a condition."""
        parts = [
            [
                at
                for at, (cui, own) in enumerate(facts)
                if cui in part and self._counts(criterion, own, statuses)
            ]
            for part in criterion.parts
        ]
        return [at for part in parts for at in part] if all(parts) else []

    def _counts(self, criterion: Criterion, mention: Record, statuses: Sequence[str]) -> bool:
        status = mention.get("status")
        if status not in statuses or (status == PRESENT and not mention["is_present"]):
            return False
        verdict = criterion.comparison.holds(mention) if criterion.comparison else True
        if isinstance(verdict, str):
            self.left_out[f'values for "{criterion.asked}" {verdict}'] += 1
        return verdict is True

    def _evidence(self, record: Record, cui: str, mention: Record) -> Record:
        name = self.terminology.preferred_name(self.terminology.require(cui))
        found = {"note": record["id"], "date": record.get("date"), "cui": cui, "name": name}
        found |= {key: mention[key] for key in _EVIDENCE}
        return found | {"attributes": attribute_words(mention)}

    def _matching(self) -> Iterator[tuple[_Key, _Member]]:
        needed = len(self.question.wanted) if self.question.needs_all else 1
        return ((key, own) for key, own in self._seen.items() if own and len(own.met) >= needed)

    def members(self) -> Iterator[Record]:
        """In the order of the input. An ID that several files have is followed by the file."""
        uses = Counter(key[0] for key in self._seen)
        for (name, *source), member in self._matching():
            if not member.is_excluded:
                name += f" ({source[0]})" if source and uses[name] > 1 else ""
                yield {"id": name, "evidence": member.evidence}

    def summary(self) -> str:
        excluded = [member.is_excluded for _, member in self._matching()]
        patients = sum(len(key) == 1 for key in self._seen)
        others = len(self._seen) - patients
        total = f"{others:,} {'notes' if others == self._notes else 'patients'}"
        if patients:
            total = f"{len(self._seen):,} patients"
            total += f", counting each note that names none ({others:,}) as one" * bool(others)
        summary = f"In the cohort: {excluded.count(False):,} of {total}."
        return summary + f" Excluded: {sum(excluded):,}." * bool(self.question.unwanted)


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
