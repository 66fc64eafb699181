"""RxNorm's own download in Rich Release Format: the full release or its prescribable part."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...errors import ConnormError, located
from ...io.files import DEFAULT_ENCODING
from ...util.options import as_list
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.rxnorm import MADE_OF, STANDS_BELOW
from .release import Release, check_present
from .rrf import ATOM_WIDTH, CODE, CUI, SAB, STR, SUPPRESS, SUPPRESSED, TTY, read_relations

_ATOMS = "rxnconso.rrf"
_OWN = "RXNORM"
# Every other term type of RxNorm's own is a concept's one normal name.
_SYNONYM_TYPES = ("SY", "TMSY", "PSN", "ET")
_DOSE_FORMS = ("DF", "DFG")
_BRAND = "BN"


def read_rxnorm(
    path: Path,
    builder: TerminologyBuilder,
    synonym_sources: str | Sequence[str] | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Add the drugs that have a current normal name, with what they are made of."""
    release = Release(path, _ATOMS, encoding=encoding)
    versions = (row[2] for row in release.rows("rxnsab.rrf", 25) if row[3] == _OWN)
    builder.meta.update(name="RxNorm", version=next(versions, None))
    builder.follow("drugs")
    term_types = _add_concepts(release, builder)
    _add_other_atoms(release, builder, term_types, set(as_list(synonym_sources)))
    for drug, _, relation, other, source in read_relations(release, "rxnrel.rrf", f"|{_OWN}|"):
        if source != _OWN or relation not in STANDS_BELOW or drug not in term_types:
            continue
        if other in term_types:
            # A brand may have been sold with other ingredients than this product's.
            is_made_of = relation in MADE_OF and term_types[other] != _BRAND
            builder.add(drug, parents=[other], ingredients=[other] if is_made_of else [])
        else:
            builder.skipped["relations to concepts that are left out"] += 1
    _add_retired(release, builder, term_types)


def _add_concepts(release: Release, builder: TerminologyBuilder) -> dict[str, str]:
    """Add the concepts that have a current normal name, and return their term types."""
    term_types: dict[str, str] = {}
    for atom in release.rows(_ATOMS, ATOM_WIDTH):
        if atom[CUI].startswith("C"):
            raise ConnormError(f"{release.main} has UMLS's CUIs. Set the format option to umls.")
        if atom[SAB] != _OWN or atom[TTY] in _SYNONYM_TYPES:
            continue
        if atom[SUPPRESS] in SUPPRESSED:
            builder.skipped["obsolete or suppressed concepts"] += 1
        elif atom[TTY] in _DOSE_FORMS:
            builder.skipped["dose forms, which are no drugs"] += 1
        else:
            term_types[atom[CUI]] = atom[TTY]
            with located(str(release.main)):
                builder.add(atom[CUI], [atom[STR]], kind=NameKind.PREFERRED, types=[atom[TTY]])
    return term_types


def _add_other_atoms(
    release: Release, builder: TerminologyBuilder, term_types: dict[str, str], sources: set[str]
) -> None:
    present = set()
    for atom in release.rows(_ATOMS, ATOM_WIDTH):
        cui, source = atom[CUI], atom[SAB]
        present.add(source)
        if source == _OWN and atom[TTY] not in _SYNONYM_TYPES:
            continue
        if cui not in term_types or atom[SUPPRESS] in SUPPRESSED:
            builder.skipped["atoms that are suppressed, or have no current normal name"] += 1
            continue
        gives_name = source == _OWN or source in sources or "all" in sources
        builder.skipped["names from other sources, which synonym_sources adds"] += not gives_name
        has_code = source != _OWN and atom[CODE] not in ("", "NOCODE")
        with located(str(release.main)):
            builder.add(
                cui,
                [atom[STR]] if gives_name else [],
                xrefs=[f"{source}:{atom[CODE]}"] if has_code else [],
            )
    check_present(sources - {"all"}, present, "source", release.main)


def _add_retired(release: Release, builder: TerminologyBuilder, current: dict[str, str]) -> None:
    """RXNCUI lists the retired concepts. The archive of atoms tells of those that it lacks."""
    archived: dict[str, set[str]] = defaultdict(set)
    for row in release.rows("rxnatomarchive.rrf", 16):
        archived[row[12]].add(row[15])
    listed: dict[str, set[str]] = defaultdict(set)
    for row in release.rows("rxncui.rrf", 5):
        listed[row[0]].add(row[4])
    for old, targets in (archived | listed).items():
        if old not in current:
            builder.retire(
                old, targets - {old, ""}, "retired concepts with no successor, or several"
            )
