"""A mention's code in its document: with the words beside it, the other mentions and its cues."""

from collections.abc import Sequence
from typing import NamedTuple

from ...lang.en import icd10cm as english
from ...matching.mentions.mention import Setting
from ..base import Choice
from . import history
from .coder import Coder
from .phrases import means_something_else
from .ranges import is_in
from .tense import FAMILY, HISTORICAL, bare_of, split_history
from .terms import SOURCE, choices_for, merged
from .widening import is_part_of_another_name, widened
from .words import words

_DIABETES = "E08-E13 O24"
_UNLIKELY = 0.1
_NO_DOUBT = 0.1


class _Mention(NamedTuple):
    """phrase: The words that its first choice rests on."""

    setting: Setting
    cues: dict[str, str]
    phrase: str
    choices: list[Choice]


def in_document(
    coder: Coder, settings: Sequence[Setting], choices: Sequence[Sequence[Choice]]
) -> list[list[Choice]]:
    mentions = [_read(coder, *pair) for pair in zip(settings, choices, strict=True)]
    fuller = _fuller_mentions(coder, mentions)
    ids = coder.terminology.ids
    current = {
        ids[c][:3] for m in mentions if m.choices and not m.cues for c in m.choices[0].answer
    }
    return [_with_history(coder, _as_elsewhere(coder, m, fuller), current) for m in mentions]


def _read(coder: Coder, setting: Setting, choices: Sequence[Choice]) -> _Mention:
    text, own_cues = split_history(coder, setting.text)
    mention = _Mention(setting, dict(setting.cues or ()) | own_cues, text, list(choices))
    found = coder.code(text)[:1] if choices and (setting.before or setting.after) else []
    if not found or choices[0].answer[:1] != (found[0].concept,):
        return mention
    phrase = widened(coder, text, found[0], setting.before, setting.after)
    if phrase == text and is_part_of_another_name(coder, text, setting.before):
        return mention._replace(choices=_unlikely(choices), phrase="")
    if phrase == text:
        return mention
    return _recoded(mention, choices_for(coder, phrase, [])[0][0])._replace(phrase=phrase)


def _unlikely(choices: Sequence[Choice]) -> list[Choice]:
    return [choice._replace(probability=choice.probability * _UNLIKELY) for choice in choices]


def _recoded(mention: _Mention, choice: Choice) -> _Mention:
    first, *others = mention.choices
    others = [other for other in others if other.answer != choice.answer]
    return mention._replace(choices=[choice._replace(probability=first.probability), *others])


def _category(coder: Coder, mention: _Mention) -> str:
    code = coder.terminology.ids[mention.choices[0].answer[0]]
    return _DIABETES if is_in(code, _DIABETES) else code[:3]


def _is_the_patients(mention: _Mention) -> bool:
    return bool(mention.choices and mention.phrase) and mention.cues.keys() <= {HISTORICAL}


Fuller = dict[str, dict[frozenset[str], Choice]]


def _fuller_mentions(coder: Coder, mentions: Sequence[_Mention]) -> Fuller:
    """For each category, the wordings in which the document says that the patient has it."""
    found: Fuller = {}
    for mention in filter(_is_the_patients, mentions) if len(mentions) > 1 else ():
        # An injury of the past is another one than today's.
        if not mention.cues or not history.past_code(_category(coder, mention), False):
            wordings = found.setdefault(_category(coder, mention), {})
            wordings[frozenset(words(mention.phrase))] = mention.choices[0]
    return found


def _as_elsewhere(coder: Coder, mention: _Mention, fuller: Fuller) -> _Mention:
    """ "Her diabetes" is the type 1 diabetes of the same note, if that names only one."""
    if not fuller or not _is_the_patients(mention):
        return mention
    category, said = _category(coder, mention), frozenset(words(mention.phrase))
    if mention.cues and history.past_code(category, False):
        return mention
    own = mention.choices[0].answer
    wordings = fuller.get(category, {})
    others = {w: choice for w, choice in wordings.items() if w > said and choice.answer != own}
    fullest = {c.answer: c for w, c in others.items() if not any(w < more for more in others)}
    return _recoded(mention, *fullest.values()) if len(fullest) == 1 else mention


def _with_history(coder: Coder, mention: _Mention, current: set[str]) -> list[Choice]:
    """current: The categories that the document also mentions without any flag."""
    terminology, (setting, cues, _, choices) = coder.terminology, mention
    if choices and _is_something_else(terminology.ids[choices[0].answer[0]], setting, cues):
        return _unlikely(choices)
    if not choices or cues.keys().isdisjoint([FAMILY, HISTORICAL]):
        return choices

    def recoded(concept: int) -> int:
        code = _history_code(terminology.ids[concept], setting, cues, current)
        row = terminology.row(code) if code else None
        return concept if row is None else row

    changed = [c._replace(answer=tuple(dict.fromkeys(map(recoded, c.answer)))) for c in choices]
    codes = [terminology.ids[concept] for concept in changed[0].answer]
    if FAMILY in cues and not all(map(history.is_family_history, codes)):
        # A term has no flag that could say whose it is.
        return choices if setting.cues is not None else []
    if changed[0] != choices[0] and (named := _named_history(coder, setting, cues)):
        changed[0] = named._replace(probability=changed[0].probability)
    return merged(changed)


def _history_code(
    code: str, setting: Setting, cues: dict[str, str], current: set[str]
) -> str | None:
    if cue := cues.get(FAMILY):
        is_called_history = bool(english.NAMES_FAMILY_HISTORY.search(cue))
        is_kin = not english.NO_BLOOD_RELATIVE.search(cue)
        return history.family_code(code, is_called_history) if is_kin else None
    cue = cues[HISTORICAL]
    is_said_to_be_over = bool(english.SAYS_IT_IS_OVER.search(cue))
    if not is_said_to_be_over and (history.is_cancer(code) or history.is_injury(code)):
        sentence = f"{setting.before} {setting.text} {setting.after}"
        is_treated = history.is_cancer(code) and english.STILL_TREATED.search(sentence)
        if is_treated or code[:3] in current or not english.ONLY_DATES_IT.sub("", cue).strip():
            return None
    return history.past_code(code, is_said_to_be_over)


def _named_history(coder: Coder, setting: Setting, cues: dict[str, str]) -> Choice | None:
    """A title such as "Personal history of nephrotic syndrome" goes before the ranges."""
    opening = english.FAMILY_HISTORY_OF if FAMILY in cues else english.PERSONAL_HISTORY_OF
    coded = coder.whole(f"{opening} {bare_of(setting.text)}")
    if coded and coder.id_of(coded).startswith("Z8") and coded.doubt < _NO_DOUBT:
        return Choice((coded.concept,), 1.0, coded.name, SOURCE)
    return None


def _is_something_else(code: str, setting: Setting, cues: dict[str, str]) -> bool:
    """In a note, "knee replacement" is no artificial knee until something says that it was done."""
    if means_something_else(setting.before, setting.text, setting.after):
        return True
    is_an_operation = history.is_status(code) and not english.STATES_A_STATUS.search(setting.text)
    is_in_a_note = setting.cues is not None
    is_had = HISTORICAL in cues or english.HAS_IT_ALREADY.search(setting.before)
    return is_an_operation and is_in_a_note and not is_had
