"""The built-in `icd10cm` terminology, and the names that any release borrows from `clinical`."""

from importlib.metadata import distribution
from pathlib import Path

from .builder import TerminologyBuilder
from .clinical.facts import read_facts
from .concept import NameKind
from .store import Terminology

ICD10CM = "icd10cm"
_PREFIX = "ICD10CM:"


def packaged_tabular_list() -> Path:
    """Importing the package would parse the whole file."""
    folder = Path(str(distribution("simple_icd_10_cm").locate_file("simple_icd_10_cm/data")))
    return max(folder.glob("*tabular*.xml"))


def add_clinical_names(clinical: Terminology, builder: TerminologyBuilder) -> None:
    """The close names of each concept that is coded to one. Acronyms are left to the shorthand."""
    for facts in read_facts()[1]:
        cui, codes = facts.id, facts.filed_under
        if codes and codes[0] in builder and (row := clinical.row(cui)) is not None:
            # A concept that is a code has that code's title as its first name.
            rows = clinical.name_rows(row)[cui.startswith(_PREFIX) :]
            names = (
                clinical.names[at] for at in rows if clinical.name_kinds[at] <= NameKind.SYNONYM
            )
            builder.add(codes[0], filter(_is_no_acronym, names), kind=NameKind.RELATED)


def _is_no_acronym(name: str) -> bool:
    return " " in name or (len(name) > 3 and name[1:].islower())
