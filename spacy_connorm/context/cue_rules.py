"""From a text and its mentions to the cues that bear on each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..text import Text
from ..text.flags import FAMILY, HYPOTHETICAL, NEGATED, UNCERTAIN
from ..text.sections import Section
from ..text.sentences import Sentence
from .cues import AFFIRMED, NORMAL, Cues, flag_of, plain, words_of
from .marks import Mark, Stretch, Target, choose_directions, find_marks
from .scope import reached

# The kind of a denial that denies nothing, as in "absent speech". It sets no flag.
OF_THE_NAME = "name"

Numbered = tuple[int, Target]
Found = dict[int, list[tuple[str, Mark]]]


class Cue(NamedTuple):
    """Words that bear on a mention. `kind` is a flag, or in a user's table also a status."""

    kind: str
    start: int
    end: int


class CueRules:
    """Finds the cues that reach each mention, by the scope rules."""

    def __init__(self, cues: Cues, users_phrases: Iterable[str] = ()) -> None:
        self.cues = cues
        self._users_phrases = set(map(words_of, users_phrases))
        self._lacking = cues.listed("lacking")
        self._denials = cues.listed("denial")
        self._patient = cues.listed("patient")
        self._allergy = cues.listed("allergy")

    def is_users(self, phrase: str) -> bool:
        """Whether one of the user's own tables has this cue or heading."""
        return words_of(phrase.rstrip(":")) in self._users_phrases

    def cues_of(self, text: Text, targets: Sequence[Target]) -> list[list[Cue]]:
        """Each target's cues. Targets may overlap, and come in any order."""
        if not targets:
            return []
        lowered, results = plain(text.plain), {}
        for sentence, group in _grouped(text, targets):
            section = text.section_at(sentence.start)
            words = Stretch.of(lowered, sentence.start, sentence.end)
            found: Found = {}
            if sentence.lead or not self.cues.keywords.isdisjoint(words.words):
                for layer in _layers(group):
                    found |= self._judge(text.plain, lowered, sentence, words, section, layer)
            turn = None
            if section and section.flag == FAMILY:
                turn = self._turn_to_patient(lowered, words)
            for number, target in group:
                cues = _settled(found[number], target) if number in found else []
                if section and section.flag and self._is_flagged_by(section, target, turn, lowered):
                    cues.insert(0, Cue(section.flag, section.start, section.body))
                results[number] = cues
        return [results[number] for number in range(len(targets))]

    def _judge(
        self,
        text: str,
        lowered: str,
        sentence: Sentence,
        words: Stretch,
        section: Section | None,
        targets: Sequence[Numbered],
    ) -> Found:
        """The cues that reach each of the targets, which do not overlap."""
        trie, body = self.cues.trie, section.body if section else 0
        marks, inside, words_after = find_marks(words, targets, trie)
        if sentence.lead:
            marks = find_marks(Stretch.of(lowered, *sentence.lead), (), trie)[0] + marks
        if body > sentence.start:
            # What a heading says is its section's flag. Its colon stays, for "Allergies: none".
            marks = [m for m in marks if m.start >= body - 1 or m.target is not None]
        by_number = dict(targets)
        found: Found = {}
        for number, inner in inside.items():
            if by_number[number].start >= body:
                found[number] = list(self._own_cues(by_number[number], inner, lowered))
        if choose_directions(marks, words_after, text, sentence.end):
            for number, kind, mark in reached(marks):
                if mark.end <= by_number[number].start or mark.start >= by_number[number].end:
                    found.setdefault(number, []).append((kind, mark))
        return found

    def _own_cues(
        self, target: Target, inner: Sequence[Mark], lowered: str
    ) -> Iterator[tuple[str, Mark]]:
        """The cues inside a mention. A denial that is a word of its name is marked as that."""
        for mark in inner:
            cues, words = mark.meaning.cues, words_of(lowered[mark.start : mark.end])
            kinds = [kind for kind, _ in cues.get("inside", ())]
            opens = mark.start <= target.start and mark.end < target.end
            closes = mark.start > target.start and mark.end == target.end
            if (opens or closes) and self._lacking.isdisjoint(words):
                sides = ("forward" if opens else "backward", "either", "answer" * closes)
                kinds += [kind for side in sides for kind, _ in cues.get(side, ())]
            names = target.names() if kinds else ()
            for kind in dict.fromkeys(kinds):
                if not self._is_part_of_name(kind, words, names):
                    yield kind, mark
                elif flag_of(kind) == NEGATED:
                    yield OF_THE_NAME, mark

    def _is_part_of_name(self, kind: str, words: Sequence[str], texts: Sequence[str]) -> bool:
        names = [set(words_of(text)) for text in texts]
        if not names:
            # With no concept to deny, "normal heart size" and "maternal fever" say what is so.
            return kind in (NORMAL, FAMILY, HYPOTHETICAL) and not (kind == FAMILY and words[1:])
        if any(name.issuperset(words) for name in names):
            return True
        if kind in (HYPOTHETICAL, FAMILY):
            # The name may say it in other words, as "seasonal allergy" does of "allergies".
            return any(kind in self._kinds_of_cues(text) for text in texts)
        # "no speech" names absent speech, and "hearing intact" denies hearing loss.
        is_denial = kind == NEGATED or (kind == NORMAL and not self._denials.isdisjoint(words))
        return is_denial and any(not self._lacking.isdisjoint(name) for name in names)

    def _kinds_of_cues(self, name: str) -> set[str]:
        marks = find_marks(Stretch.of(plain(name), 0, len(name)), (), self.cues.trie)[0]
        return {kind for m in marks for cues in m.meaning.cues.values() for kind, _ in cues}

    def _turn_to_patient(self, lowered: str, words: Stretch) -> int | None:
        """Where a sentence of the family history starts to speak of the patient."""
        marks = find_marks(words, (), self.cues.trie)[0]
        return next((m.start for m in marks if lowered[m.start : m.end] in self._patient), None)

    def _is_flagged_by(
        self, section: Section, target: Target, turn: int | None, lowered: str
    ) -> bool:
        if target.start < section.body:
            return False
        if section.flag == HYPOTHETICAL:
            # The patient does not take the drug, but does have the allergy.
            return self._allergy.isdisjoint(words_of(lowered[target.start : target.end]))
        return turn is None or target.start < turn


def _grouped(text: Text, targets: Sequence[Target]) -> Iterator[tuple[Sentence, list[Numbered]]]:
    """The sentences that have targets. Those that a target crosses become one."""
    current = Sentence(0, 0)
    group: list[Numbered] = []
    for number, target in sorted(enumerate(targets), key=lambda p: (p[1].start, -p[1].end)):
        if target.start >= current.end:
            if group:
                yield current, group
            current, group = text.sentence_at(target.start), []
        if target.end > current.end:
            current = current._replace(end=text.sentence_at(target.end - 1).end)
        group.append((number, target))
    yield current, group


def _settled(found: list[tuple[str, Mark]], target: Target) -> list[Cue]:
    """What is left where cues disagree."""
    kinds = {kind for kind, _ in found}
    dropped = {AFFIRMED}
    if AFFIRMED in kinds:
        dropped |= {NEGATED, NORMAL}
    if NORMAL in kinds and not target.is_finding():
        dropped.add(NORMAL)
    if NEGATED in kinds - dropped:
        # "no suspicious mass" leaves no doubt.
        dropped.add(UNCERTAIN)
    cues = {
        Cue(NEGATED if k == NORMAL else k, m.start, m.end) for k, m in found if k not in dropped
    }
    return sorted(cues, key=lambda cue: (cue.start, cue.kind))


def _layers(targets: Sequence[Numbered]) -> list[list[Numbered]]:
    """Targets that overlap are judged apart, since a word of one may be a cue for the other."""
    layers: list[list[Numbered]] = []
    for numbered in targets:
        for layer in layers:
            if layer[-1][1].end <= numbered[1].start:
                layer.append(numbered)
                break
        else:
            layers.append([numbered])
    return layers
