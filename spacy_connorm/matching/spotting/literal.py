"""The dictionary method: the longest runs of words that spell a name."""

import numpy as np

from .contenders import Contenders, Winner, best_set
from .evidence import Evidence
from .surroundings import none_of
from .words import CLASSES

# An abbreviation is taken only in a sense that is this common.
_LOWEST_SHARE = 0.3
# Of a sense, such as the "disorder" of "seizure d/o".
_MOST_UNUSED = 0.6
_OTHER_WORDS = ("by_family", "by_substitute", "by_meaning", "paraphrase", "joined", "label_share")
_DEPARTURES = (*_OTHER_WORDS, "missing_any", "twisted", "word_used_twice")
_GAPS = [f"gap_{name}" for name in CLASSES if name not in ("place", "article", "aside")]
_BREAKS = ("across_colon", "across_clause", "across_sentence")
_NEIGHBOURS = ("before_weight", "after_weight", "before_comma", "after_comma")


def longest_names(evidence: Evidence) -> list[Winner]:
    """A name may be in its plural, in shorthand, misspelt, or turned round by "of" or "in"."""
    columns = evidence.columns
    # Only as a whole item is "failure, renal" one name.
    is_item = none_of(columns, *_NEIGHBOURS) & columns["reordered"]
    is_spelled = none_of(columns, *_DEPARTURES, *_GAPS)
    is_spelled &= (columns["rare_sense"] <= 1 - _LOWEST_SHARE) & (
        columns["sense_unused"] < _MOST_UNUSED
    )
    is_spelled &= ~columns["reordered"] | ~none_of(
        columns, "gap_place", "shorthand", "across_comma"
    )
    # An adjective before its noun describes that, as in "hypertonic saline".
    is_spelled &= ~(columns["one_word"] & (columns["by_form"] * columns["after_content"] > 0))
    is_whole = none_of(columns, *_BREAKS, "broad") & (none_of(columns, "across_comma") | is_item)
    # The slash of "d/o" parts nothing.
    is_whole &= none_of(columns, "across_bracket") | columns["shorthand"]
    contenders = Contenders(evidence, np.flatnonzero((is_spelled | evidence.is_literal) & is_whole))
    sizes = np.diff(contenders.used.offsets) + evidence.is_literal[contenders.rows] / 2
    sizes *= np.array([bool(item.name.answer) for item in contenders.items], bool)
    overlaps = contenders.overlaps._replace(is_same=np.ones_like(contenders.overlaps.is_same))
    return [Winner(contenders.items[row], 1.0, ()) for row in best_set(overlaps, sizes, 1)]
