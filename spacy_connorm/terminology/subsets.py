"""Choosing part of a terminology, and copying it into a new one."""

import os.path
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..errors import ConnormError
from ..io.files import read_lines
from ..util.options import as_list
from .builder import TerminologyBuilder
from .concept import NameKind
from .store import Terminology


def subset(
    terminology: Terminology,
    subtrees: str | Sequence[str] | None = None,
    ids: str | Path | Sequence[str] | None = None,
    types: str | Sequence[str] | None = None,
) -> np.ndarray:
    """A mask of the concepts that are in `subtrees` or `ids`, and have one of `types`."""
    kept = np.full(len(terminology), subtrees is None and ids is None)
    for root in as_list(subtrees):
        kept[list(terminology.below(_row(terminology, root)))] = True
    is_file = isinstance(ids, str) and (os.path.isfile(ids) or ids.endswith((".txt", ".csv")))
    if isinstance(ids, Path) or (isinstance(ids, str) and is_file):
        ids = [line.strip() for line in read_lines(Path(ids)) if line.strip()]
    kept[[_row(terminology, cui) for cui in as_list(ids)]] = True
    if types is not None:
        # A type's own name may hold a comma.
        listed = (
            [types] if isinstance(types, str) and terminology.type_codes(types) else as_list(types)
        )
        kept &= terminology.type_mask(frozenset(listed))
    return kept


def _row(terminology: Terminology, cui: str) -> int:
    row = terminology.row(cui)
    if row is None:
        raise ConnormError(f"{terminology.name} has no concept {cui!r} to cut it to.")
    return row


def copy_into(
    builder: TerminologyBuilder,
    terminology: Terminology,
    kept: np.ndarray,
    kind_of: Callable[[str, str, NameKind], NameKind | None] = lambda cui, name, kind: kind,
    type_of: Callable[[int], str] | None = None,
    reason: str = "concepts cut or removed",
) -> None:
    """Copy the concepts of a mask. One whose parent is left out hangs on its nearest ancestors.

    kind_of: The kind that a concept's name gets, or None to leave the name out.
    type_of: The one type that a row gets in place of its own.
    """
    followed = builder.meta.get("conventions", {}) | terminology.meta.get("conventions", {})
    meta = dict(terminology.meta, conventions=followed)
    builder.mark_chronic(meta.pop("chronic", ()))
    builder.meta.update(meta)
    builder.skipped.update(terminology.meta["skipped"])
    builder.skipped[reason] += int(np.count_nonzero(~kept))
    for row in np.flatnonzero(kept).tolist():
        concept = terminology.concept(row)
        kinds = terminology.name_kinds[terminology.name_rows(row)].tolist()
        for name, kind in zip(concept.names, kinds, strict=True):
            if (new_kind := kind_of(concept.id, name, NameKind(kind))) is not None:
                builder.add(concept.id, [name], kind=new_kind)
        ancestors = terminology.above_through(row, lambda parent: not kept[parent])
        builder.add(
            concept.id,
            types=[type_of(row)] if type_of else concept.types,
            xrefs=concept.xrefs,
            parents=[terminology.ids[ancestor] for ancestor in ancestors if kept[ancestor]],
            ingredients=[terminology.ids[i] for i in terminology.ingredients_of(row) if i != row],
            definition=concept.definition,
        )
    for alt_id, row in zip(terminology.alt_ids, terminology.alt_id_concepts.tolist(), strict=True):
        builder.redirect(alt_id, terminology.ids[row])
