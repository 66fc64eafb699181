"""What stands between and around a proposal's words. `used` has each proposal's positions."""

from typing import Any

import numpy as np

from ...lang.folding import is_code
from ...text.words import Break
from ...util.arrays import Ragged
from .words import CLASSES, WordBatch

Columns = dict[str, np.ndarray]


def surroundings(
    words: WordBatch, used: Ragged, weights: np.ndarray, is_named: np.ndarray
) -> Columns:
    """`is_named` masks the proposals whose punctuation is their name's own."""
    firsts, lasts = used.values[used.offsets[:-1]], used.values[used.offsets[1:] - 1]
    kinds = np.eye(len(CLASSES), dtype=np.float32)[words.classes]
    counted = np.column_stack([kinds, weights])
    totals = np.vstack([np.zeros_like(counted[:1]), counted.cumsum(axis=0)])
    own = incidence(used, len(counted)) @ counted
    *gaps, gap_weight = (totals[lasts + 1] - totals[firsts] - own).T
    columns = {f"gap_{name}": np.log1p(n.round()) for name, n in zip(CLASSES, gaps, strict=True)}

    is_aside = np.append(words.classes == CLASSES.index("aside"), False)
    breaks = np.where(is_aside | np.roll(is_aside, 1), Break.SPACE, words.breaks)
    for kind in (Break.BRACKET, Break.COMMA, Break.COLON, Break.CLAUSE, Break.SENTENCE):
        crossed = (breaks == kind).cumsum()
        columns[f"across_{kind.name.lower()}"] = (
            np.log1p(crossed[lasts] - crossed[firsts]) * ~is_named
        )
    for side, neighbours, edges in (
        ("before", firsts - 1, firsts),
        ("after", lasts + 1, lasts + 1),
    ):
        is_near = breaks[edges] <= Break.HYPHEN
        near = counted.take(neighbours, axis=0, mode="clip") * is_near[:, None]
        columns |= {
            f"{side}_{name}": n for name, n in zip((*CLASSES, "weight"), near.T, strict=True)
        }
        columns[f"{side}_hyphen"] = breaks[edges] == Break.HYPHEN
        columns[f"{side}_comma"] = breaks[edges] == Break.COMMA
        columns[f"{side}_colon"] = breaks[edges] == Break.COLON
    clause_weights = np.append(0, np.bincount(words.clauses, weights).cumsum())
    clause = clause_weights[words.clauses[lasts] + 1] - clause_weights[words.clauses[firsts]]
    for name in ("normal", "abnormal"):
        inside = np.append(0, np.bincount(words.clauses, kinds[:, CLASSES.index(name)]).cumsum())
        count = inside[words.clauses[lasts] + 1] - inside[words.clauses[firsts]]
        columns[f"clause_{name}"] = count > own[:, CLASSES.index(name)]
    is_everyday = np.fromiter(map(words.rules.is_ordinary_word, words.distinct), bool)
    sizes = np.diff(used.offsets)
    return columns | {
        "gap_weight": np.log1p(gap_weight.clip(0)),
        "has_gap": lasts - firsts >= sizes,
        "length": np.log1p(lasts - firsts),
        "one_word": sizes == 1,
        "clause_share": own[:, -1] / clause,
        "everyday": used.sums(is_everyday[words.written[used.values]] * 1) == sizes,
        "uses_grammar": np.log1p(own[:, CLASSES.index("grammar")]),
        "uses_link": np.log1p(own[:, CLASSES.index("and") : CLASSES.index("not")].sum(axis=1)),
        "uses_normal": own[:, CLASSES.index("normal")] > 0,
        "uses_not": own[:, CLASSES.index("not")] > 0,
    }


def splits_a_code(words: WordBatch, used: Ragged) -> np.ndarray:
    """Whether a proposal has only a part of such as "A1c" or "3/6"."""
    is_short = np.fromiter(map(is_code, words.distinct), bool)[words.written]
    gaps = np.array(words.starts[1:], int) - words.ends[:-1]
    is_tied = (gaps == 0) | (gaps == 1) & (words.breaks[1:-1] == Break.BRACKET)
    is_tied &= is_short[1:] & is_short[:-1] & (np.diff(words.owners) == 0)
    # A code's first part counts 1 and its last -1, so a whole one adds up to 0.
    ties = np.append(is_tied, False) * 1 - np.append(False, is_tied)
    return used.sums(ties[used.values]) != 0


def borrows_a_size(words: WordBatch, used: Ragged) -> np.ndarray:
    """Whether its size is another noun's: "large bruise on the forehead" has no large forehead."""
    is_size = np.fromiter(map(words.rules.lexicon["size"].__contains__, words.distinct), bool)[
        words.written
    ]
    at, owners = used.values, used.owners()
    borrows = np.zeros(len(used), bool)
    for row in np.flatnonzero(is_size[at[:-1]] & (np.diff(at) > 2) & (np.diff(owners) == 0)):
        gap = range(at[row] + 1, at[row + 1])
        after = next((i for i in gap if CLASSES[words.classes[i]] != "content"), gap.start)
        # The "small size of the kidney" is the kidney's.
        is_place = CLASSES[words.classes[after]] == "place" and words.stems[after] != "of"
        is_one_phrase = (words.breaks[gap.start : after + 1] <= Break.HYPHEN).all()
        borrows[owners[row]] |= after > gap.start and is_place and is_one_phrase
    return borrows


def incidence(rows: Ragged, columns: int) -> Any:
    """A sparse matrix with a 1 for each value of each row."""
    # Imported here because every spaCy pipeline on the machine pays for this package's imports.
    from scipy.sparse import csr_array

    ones = np.ones(len(rows.values), np.float32)
    return csr_array((ones, rows.values, rows.offsets), shape=(len(rows), columns))


def none_of(columns: Columns, *names: str) -> np.ndarray:
    """A mask of the rows in which all these features are 0."""
    return ~np.any([columns[name] for name in names], axis=0)
