"""The codes of conditions that one patient has, as the book relates them to each other."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

from ...lang.en import icd10cm as english
from ...terminology.conventions.icd10cm import CODE_FIRST, EXCLUDES, USE_ADDITIONAL
from .book import Book, Instruction
from .ranges import bounds, is_in
from .words import DENIED, is_modifier

_DIABETES = "E08-E13 O24"
# Symptoms and circumstances, which a diagnosis that excludes them explains.
_YIELDING = "R Z"


class Together:
    """Applies the rules in turn. Each replaces some of the standing codes by others.

    said: For each standing code, the words in which the text has it.
    """

    def __init__(self, book: Book, said: Mapping[str, frozenset[str]]) -> None:
        self.book, self.coder, self.said = book, book.coder, dict(said)
        self._replacements: dict[str, list[str]] = {}

    def apply(self) -> None:
        for code in list(self.said):
            self._add_what_it_asks_for(code)
        if len(self.said) < 2:
            return
        self._take_fuller_codes()
        for combination, groups in english.guidelines("combined"):
            self._combine_by_guideline(combination, groups.split("; "))
        for code in filter(self._denied, list(self.said)):
            self._take_sibling_with_symptoms(code)
        by_word = self._by_word()
        for code in list(self.said):
            self._combine_by_title(code, by_word)
            self._follow_notes(code, by_word)
        self._take_fuller_codes()
        self._point_back()
        for code in list(self.said):
            self._heed_exclusions(code)

    def codes_for(self, codes: Iterable[str]) -> list[str]:
        """What some of the given codes have become, in the order that the notes ask for."""
        found = list(dict.fromkeys(new for code in codes for new in self._outcome(code, set())))
        return sorted(
            found, key=lambda c: any(self.book.goes_before(o, c) for o in found if o != c)
        )

    def _outcome(self, code: str, seen: set[str]) -> Iterator[str]:
        for new in self._replacements.get(code, [code]):
            is_final = new == code or new in seen
            yield from [new] * (new in self.said) if is_final else self._outcome(new, seen | {code})

    def _replace(self, code: str, codes: Sequence[str], said: frozenset[str] = frozenset()) -> None:
        """A code that is among its own replacements stays. `said` is added to the new ones."""
        for new in codes:
            if new != code:
                self.said[new] = self.said.get(new, frozenset()) | said
        earlier = self._replacements.get(code, [code])
        self._replacements[code] = [n for old in earlier for n in (codes if old == code else [old])]
        if code not in codes:
            del self.said[code]

    def _title(self, code: str) -> frozenset[str]:
        return self.coder.tabular.required(self.book.row(code))

    def _known(self, code: str) -> frozenset[str]:
        return self.said.get(code, frozenset()) | self._title(code)

    def _core(self, code: str) -> frozenset[str]:
        """The words that say which condition it is."""
        return frozenset(word for word in self.said[code] if not is_modifier(word))

    def _denied(self, code: str) -> set[str]:
        """What its title says that the patient is without."""
        title = self.coder.tabular.title_words(self.book.row(code))
        return {word[1:] for word in title if word[0] == DENIED}

    def _add_what_it_asks_for(self, code: str) -> None:
        """ "Code first" and "use additional code", where its own words name that condition."""
        known = self._known(code)
        for note in self.book.notes(code, CODE_FIRST, USE_ADDITIONAL):
            if wording := next((own for own in note.wordings if own <= known), None):
                other = self.book.code_under(note.ranges, self.said[code] | wording)
                if other and all(other[:3] != standing[:3] for standing in self.said):
                    self._replace(code, [code, other], wording)

    def _take_fuller_codes(self) -> None:
        """ "Her diabetes" is the type 1 diabetes of the same note, if that names only one."""
        by_word = self._by_word()
        fuller = {}
        for code in self.said:
            alike = self._others_with(code, self._core(code), by_word)
            fuller[code] = [other for other in alike if self._says_more(other, code)]
        for code, others in fuller.items():
            fullest = [other for other in others if not fuller[other]]
            if len(fullest) == 1 or (fullest and self._denied(code)):
                self._replace(code, fullest)

    def _point_back(self) -> None:
        """A vague code gives way to the diagnosis that it means. Of several, it can mean any."""
        for vague, ranges in english.guidelines("points back"):
            meant = self._standing_in(ranges)
            for code in self._standing_in(vague) if meant else ():
                self._replace(code, meant if len(meant) == 1 else [])

    def _says_more(self, code: str, other: str) -> bool:
        if code[:3] == other[:3] and self._denied(other):
            return self._title(other) < self._title(code)
        if not self.said[other] <= self._known(code) or self.said[code] <= self._known(other):
            return False
        if code[:3] == other[:3]:
            return True
        if self.book.goes_before(code, other) or self.book.goes_before(other, code):
            return False
        is_unspecified = english.UNSPECIFIED.search(self._name(other))
        is_diabetes = is_in(code, _DIABETES) and is_in(other, _DIABETES)
        return is_diabetes or (code[0] == other[0] and bool(is_unspecified))

    def _by_word(self) -> dict[str, list[str]]:
        by_word = defaultdict(list)
        for code in self.said:
            for word in self._known(code):
                by_word[word].append(code)
        return by_word

    def _name(self, code: str) -> str:
        return self.coder.terminology.preferred_name(self.book.row(code))

    def _combine_by_guideline(self, combination: str, groups: Sequence[str]) -> None:
        members = list(map(self._standing_in, groups))
        if not all(members):
            return
        taken_in = [own for group, own in zip(groups, members, strict=True) if group[0] != "+"]
        said = frozenset[str]().union(
            *(self.said[c] for own in taken_in or members[-1:] for c in own)
        )
        category = members[0][0][:3] * combination.startswith(".")
        if not (new := self.book.code_under(category + combination, said)):
            return
        for code in chain(*taken_in or members[-1:]):
            self._replace(code, [new] if taken_in else [new, code], said)

    def _others_with(
        self, code: str, words: Iterable[str], by_word: Mapping[str, list[str]]
    ) -> Iterator[str]:
        """The other codes that have one of these words, while both still stand."""
        for other in sorted({other for word in words for other in by_word.get(word, ())} - {code}):
            if code in self.said and other in self.said:
                yield other

    def _combine_by_title(self, code: str, by_word: Mapping[str, list[str]]) -> None:
        """ "With" in a title presumes a link, so an ulcer and a bleed are one code."""
        for other in self._others_with(code, self.book.words_after_with(code[:3]), by_word):
            said = self._known(code) | self._core(other)
            new = self.book.code_under(code[:3], said)
            if new and new not in (code, other) and self._covers(new, code, other):
                self._combine(code, other, new, said)

    def _take_sibling_with_symptoms(self, code: str) -> None:
        """A code "without" symptoms gives way to its sibling whose additional codes stand."""
        terminology = self.coder.terminology
        for parent in terminology.concept_parents[self.book.row(code)].tolist():
            for sibling in terminology.concept_children[parent].tolist():
                is_with = self._denied(code) & self.coder.tabular.required(sibling)
                if is_with and self._has_additional_code(sibling):
                    new = self.book.code_under(terminology.ids[sibling], self.said[code])
                    self._replace(code, [new or code], self.said[code])
                    return

    def _has_additional_code(self, concept: int) -> bool:
        return any(
            is_in(other, note.ranges) or self._core(other) in note.wordings
            for note in self.book.own_notes(concept)
            if note.kind == USE_ADDITIONAL
            for other in self.said
        )

    def _covers(self, new: str, code: str, other: str) -> bool:
        name = self._name(new)
        added = self._title(new) - self._title(code)
        return (
            " with " in name
            and not english.CAUSED.search(name)
            and self._title(code) <= self.coder.tabular.title_words(self.book.row(new))
            and not added.isdisjoint(self._core(other))
            and (self._core(other) <= self._title(new) or self.book.points_at(other, new, EXCLUDES))
        )

    def _follow_notes(self, code: str, by_word: Mapping[str, list[str]]) -> None:
        """Those that name another standing condition."""
        for note in self.book.notes(code, EXCLUDES, USE_ADDITIONAL):
            for wording in note.wordings:
                missing = wording - self._known(code)
                for other in self._others_with(code, sorted(missing)[:1], by_word):
                    if missing <= self._known(other):
                        self._follow(note, wording, code, other)

    def _follow(self, note: Instruction, wording: frozenset[str], code: str, other: str) -> None:
        said = self.said[code] | self.said[other] | wording
        if note.kind == USE_ADDITIONAL:
            # Beside Alzheimer's disease, a dementia has another code than alone.
            is_named = self._core(other) <= wording and not is_in(other, note.ranges)
            if is_named and (new := self.book.code_under(note.ranges, self.said[other] | wording)):
                self._replace(other, [new], self.said[other])
        elif english.LINKED.search(note.text):
            new = self.book.code_under(note.ranges, said)
            if new and new not in (code, other) and is_in(new, note.ranges):
                self._combine(code, other, new, said)

    def _combine(self, code: str, other: str, new: str, said: frozenset[str]) -> None:
        self._replace(code, [new], said)
        is_also_coded = self.book.goes_before(new, other) or self.book.goes_before(other, new)
        self._replace(other, [other] if is_also_coded else [new], said)

    def _heed_exclusions(self, code: str) -> None:
        """Excludes1: of two codes that never stand together, the one that is pointed at stays.

        The guidelines except unrelated conditions, so a diagnosis yields only to one like it.
        """
        ranges = " ".join(note.ranges for note in self.book.notes(code, EXCLUDES))
        for other in [own for own in self._standing_in(ranges) if own != code]:
            is_mutual = self.book.points_at(other, code, EXCLUDES)
            if (self.said[code] if is_mutual else self._core(code)) <= self._known(other):
                self._replace(code, [other])
            elif is_in(code, _YIELDING) and not is_mutual:
                self._replace(code, [])
            if code not in self.said:
                break

    def _standing_in(self, ranges: str) -> list[str]:
        codes = sorted(self.said)
        spans = ((bisect_left(codes, a), bisect_left(codes, f"{b}~")) for a, b in bounds(ranges))
        return list(dict.fromkeys(code for start, end in spans for code in codes[start:end]))
