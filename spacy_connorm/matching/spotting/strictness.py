"""How far a text may stray from a name, in terminologies with the clinical types.

The finder's model was fitted on findings, which writers reword freely. A drug, a test or a rare
disease has a name, and words that merely resemble it mean something else.
"""

from itertools import chain

import numpy as np

from ...terminology import NameKind
from ...terminology.conventions.clinical import Wording
from ...terminology.presets import DRUG, PROBLEM, PROCEDURE, TEST
from .contenders import Contenders, Pieces
from .evidence import Evidence
from .filters import DECIMAL, role_of
from .surroundings import Columns, none_of
from .types import clinical_conventions

# One minus the cosine of two words, or the share of a name or of a sense that is left out.
_SMALL_DIFFERENCE = 0.35
_ONE_WORD = np.log1p(1) + 1e-6
_DOUBT_LEFT = 0.15
_RARE_SENSE = 0.18
_REACH = 8
_APART = ("across_clause", "across_sentence")
_LISTED = (*_APART, "across_colon", "across_comma")
_TURNS = ("gap_cause", "gap_but", "gap_not", "gap_normal")


def keeps_to_its_name(evidence: Evidence) -> np.ndarray:
    """A mask of the proposals that are worded as closely as their concepts need."""
    clinical, c = clinical_conventions(evidence.names.dictionary), evidence.columns
    if clinical is None:
        return np.ones(len(evidence.is_literal), bool)
    lacks_a_word = _lacks_a_word(evidence)
    is_alike = (c["weakest_match"] < _SMALL_DIFFERENCE) & (c["sense_unused"] < _SMALL_DIFFERENCE)
    # Of a name of three words or more, one may go: "Murphy's sign", or "elevated CK".
    is_nearly_whole = (c["name_words"] > np.log(2.5)) & (c["missing_share"] < _SMALL_DIFFERENCE)
    is_nearly_whole &= ~c["one_word"] & ~c["missing_level"] & ~c["missing_not"]
    # One word must be the whole name, and everyday words must be the name's own.
    is_alone = c["one_word"] & none_of(c, "shorthand", "paraphrase", "label_share")
    is_alike &= ~is_alone | none_of(c, "missing_any", "by_meaning", "without_sense")
    is_alike &= ~c["everyday"] | (_is_spelled(c) & ~(is_alone & (c["by_form"] > 0)))
    is_alike &= _is_spelled(c) | (c["by_form"] == 0) | (c["by_same"] > 0)
    is_together = none_of(c, *_LISTED, *_TURNS, "label_share")
    # "Breast or ovarian cancer" has breast cancer, but "fracture or dislocation" is two things.
    is_together &= (c["gap_and"] == 0) | (c["gap_content"] > 0)
    is_together &= c["gap_content"] + c["gap_verb"] <= _ONE_WORD
    is_exact = none_of(c, "by_form", "missing_any", "has_gap", "reordered") & _is_spelled(c)

    wording = clinical.wordings.take(evidence.proposals.codes, mode="clip")
    is_free = is_alike & (~lacks_a_word | is_nearly_whole) | evidence.is_literal
    is_close = is_alike & ~lacks_a_word & (c["by_meaning"] == 0) | evidence.is_literal
    is_close &= is_together & (_is_spelled(c) | ~is_alone)
    allowed = np.select(
        [wording == Wording.FREE, wording == Wording.CLOSE],
        [is_free & none_of(c, *_APART), is_close],
        is_close & is_exact,
    )
    kinds = np.array([facts.name.kind for facts in evidence.facts])
    return (kinds >= NameKind.TRAINING) | (allowed & (kinds != NameKind.BROAD))


def with_sure_names(contenders: Contenders, scores: np.ndarray, bar: float) -> np.ndarray:
    """The model doubts short names, but "Lasix" is a mention unless a longer one holds it."""
    evidence, overlaps = contenders.evidence, contenders.overlaps
    if (clinical := clinical_conventions(evidence.names.dictionary)) is None:
        return scores
    c = {name: values[contenders.rows] for name, values in evidence.columns.items()}
    is_plain = _is_spelled(c) & none_of(c, *_LISTED, *_TURNS, "missing_any", "label_share", "loose")
    is_plain &= none_of(c, "gap_content", "gap_verb", "gap_and", "gap_with", "by_form", "joined")
    is_plain &= (c["literal"] | ~c["reordered"] | (c["gap_place"] > 0)) & (c["sense_unused"] < 0.01)
    is_word = c["everyday"] & c["one_word"]
    is_sure = is_plain & ~is_word & ~c["acronym"] & (c["rare_sense"] < _RARE_SENSE)
    is_barred, rules = np.zeros(len(scores), bool), evidence.words.rules
    answers = (item.name.answer for item in contenders.items)
    kinds = np.array([clinical.clinical_type(answer[0]) if answer else "" for answer in answers])
    sentences = evidence.words.sentences[evidence.firsts[contenders.rows]]
    with_drugs = set(sentences[(kinds == DRUG) & is_sure & (c["by_slip"] == 0)].tolist())
    for row, (item, kind) in enumerate(zip(contenders.items, kinds.tolist(), strict=True)):
        note = evidence.words.passages[item.passage].note
        text = note.plain
        if kind == PROBLEM:
            is_barred[row] = rules.is_no_problem(text, *item.pieces[-1])
            # The 4 of "L4" and the S of "S1" make no "S4".
            is_barred[row] |= len(item.pieces) > 1 and _cuts_a_word(text, item.pieces)
        elif kind == DRUG and c["by_slip"][row]:
            # "Chopper" is one slip from copper, so the sentence must be about drugs.
            role = role_of(note, item.pieces[0][0], item.pieces[-1][1])
            is_barred[row] = role != DRUG and sentences[row] not in with_drugs
        elif kind == PROCEDURE and is_plain[row]:
            # After an article, "brace" is no verb.
            before = text[max(0, item.pieces[0][0] - _REACH) : item.pieces[0][0]].split()
            is_sure[row] |= is_word[row] and not rules.lexicon["one letter word"].isdisjoint(
                before[-1:]
            )
        elif kind == TEST:
            role = role_of(note, item.pieces[0][0], item.pieces[-1][1])
            # "Pulse" and "weight" are tests only where they are measured.
            is_barred[row] = role == "other" or (is_word[row] and role != TEST)
            is_meant = c["rare_sense"][row] <= 0.5 or DECIMAL.match(text, item.pieces[-1][1])
            is_sure[row] |= is_plain[row] and role == TEST and bool(is_meant)
    is_sure &= ~is_barred
    scores = scores * ~is_barred
    is_sure |= _says_more(contenders, c, kinds, (scores >= bar) | is_sure) & ~is_barred
    is_rival = ((scores >= bar) | is_sure)[overlaps.others]
    is_sure[overlaps.rows[overlaps.is_inside & ~overlaps.holds & is_rival]] = False
    return np.where(is_sure, 1 - (1 - scores) * _DOUBT_LEFT, scores)


def _says_more(
    contenders: Contenders, c: Columns, kinds: np.ndarray, is_likely: np.ndarray
) -> np.ndarray:
    """A mask of the names that the text has in synonyms, around a likely one that says less.

    "Neonatal icterus" is more than a jaundice, and "elevated calcium" is more than a test.
    """
    overlaps = contenders.overlaps
    is_whole = none_of(c, *_LISTED, "has_gap", "reordered", "loose", "joined", "label_share")
    is_whole &= none_of(c, "by_family", "by_meaning", "sense_unused")
    is_whole &= ~_lacks_a_word(contenders.evidence)[contenders.rows]
    is_about = (kinds[overlaps.rows] == PROBLEM) & np.isin(kinds[overlaps.others], [DRUG, TEST])
    wins = overlaps.holds & ~overlaps.is_inside & (overlaps.is_above | is_about)
    has_won = np.isin(np.arange(len(kinds)), overlaps.rows[wins & is_likely[overlaps.others]])
    return has_won & is_whole & (c["rare_sense"] < _RARE_SENSE)


def _lacks_a_word(evidence: Evidence) -> np.ndarray:
    """Other than one such as "serum" or "level", which a writer takes for granted."""
    implied = evidence.words.rules.lexicon["around a level"]
    return evidence.lacks(lambda word: word not in implied)


def _cuts_a_word(text: str, pieces: Pieces) -> bool:
    return any(at and text[at - 1 : at + 1].isalnum() and at < len(text) for at in chain(*pieces))


def _is_spelled(c: Columns) -> np.ndarray:
    return none_of(c, "by_family", "by_substitute", "by_meaning")
