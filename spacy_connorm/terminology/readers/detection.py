"""Telling a terminology's format by what only that format has."""

import logging
import re
from pathlib import Path

from ...errors import ConnormError
from ...io.files import File, first_lines, plain_suffix
from ...io.json_records import is_json
from ...io.sheets import header_key
from ...io.sheets.workbook import WORKBOOK_SUFFIXES
from .ctd import is_ctd_header
from .icd10cm import is_icd10cm, is_icd10cm_name
from .medic import is_medic_line
from .release import is_download, release_files, whole_name

logger = logging.getLogger("spacy_connorm")

_MAIN_FILES = {
    "mrconso.rrf": "umls",
    "rxnconso.rrf": "rxnorm",
    "llt.asc": "meddra",
    "mdhier.asc": "meddra",
    "loinc.csv": "loinc",
    "loinctablecore.csv": "loinc",
    "concept.csv": "omop",
}
# Anyone may call a table concept.csv or loinc.csv.
_TELLING_COLUMNS = {"omop": "standardconcept", "loinc": "longcommonname"}
# These hold the smaller code sets, whose own downloads often lie beside them.
_COMPREHENSIVE = {"umls", "snomed", "omop"}
_ATOM = re.compile(r"(C\w*|\d+)\|[A-Z]{3}\|(?:[^|]*\|){15}[^|]*\|?")
_OBO_START = re.compile(r"(?:format-version|data-version|ontology):|\[(?:Term|Typedef)\]")
_OWL_ADVICE = "Get the ontology as OBO or OBO Graphs JSON, which `robot convert` makes of OWL"
_UMLS_ARCHIVES = (
    "UMLS's .nlm files are zip archives. Unpack those that end in -meta.nlm into one folder, and "
    "name that folder"
)
_ADVICE = {
    **dict.fromkeys((".owl", ".rdf", ".ttl", ".ofn", ".owx"), _OWL_ADVICE),
    **dict.fromkeys((".rrf", ".asc"), "It is one part of a release. Name the release's folder"),
    **dict.fromkeys((".tar", ".tgz", ".7z", ".rar"), "Unpack it"),
    **dict.fromkeys((".pdf", ".docx", ".dat", ".db"), "Get the terminology as a table"),
    ".xml": "Of XML, only ICD-10-CM's files are read. Get FHIR as JSON, an ontology as OBO "
    "or OBO Graphs JSON, and anything else as a table",
    ".nlm": _UMLS_ARCHIVES,
}


def detect_format(path: Path) -> str:
    """The name of the reader for a file or a download."""
    if is_download(path):
        return _download_format(path)
    suffix = plain_suffix(path)
    if suffix in (".parquet", *WORKBOOK_SUFFIXES):
        return "table"
    if found := "obo" if suffix == ".obo" else _release_format(path) or _content_format(path):
        return found
    if suffix := next((s for s in (suffix, Path(whole_name(path)).suffix) if s in _ADVICE), ""):
        raise ConnormError(f"{path} cannot be read as a terminology. {_ADVICE[suffix]}.")
    return "table"


def _download_format(path: Path) -> str:
    files = release_files(path)
    found = set(filter(None, map(_release_format, files)))
    if not found and any(is_icd10cm_name(f) and is_icd10cm(first_lines(f)) for f in files):
        return "icd10cm"
    chosen = found & _COMPREHENSIVE or found
    if len(chosen) == 1:
        if others := found - chosen:
            logger.warning("%s also holds %s, which is not read.", path, ", ".join(sorted(others)))
        return chosen.pop()
    unpack = "" if path.is_dir() else "Unpack it. "
    if found:
        listed = " and ".join(sorted(found))
        raise ConnormError(f"{path} holds releases of {listed}. Choose with the format option.")
    if any(plain_suffix(file) == ".nlm" for file in files):
        raise ConnormError(f"{path} is not yet unpacked. {unpack}{_UMLS_ARCHIVES}.")
    raise ConnormError(
        f"{path} holds no release of UMLS (MRCONSO.RRF), RxNorm (RXNCONSO.RRF), SNOMED CT (sct2_ "
        f"files), OMOP (CONCEPT.csv), LOINC (Loinc.csv), MedDRA (llt.asc) or ICD-10-CM. {unpack}"
        "Name the file in it that has the terminology."
    )


def _release_format(file: File) -> str | None:
    name = whole_name(file)
    found = "snomed" if name.startswith(("sct2_", "xsct2_")) else _MAIN_FILES.get(name)
    if found in _TELLING_COLUMNS and not _has_columns(first_lines(file), _TELLING_COLUMNS[found]):
        return None
    return found


def _content_format(path: Path) -> str | None:
    """Files are renamed, and cut down with grep."""
    if is_json(path):
        return "fhir"
    head = first_lines(path)
    first = next((line.strip() for line in head if not line.startswith("!")), "")
    if _OBO_START.match(first):
        return "obo"
    if any(map(is_ctd_header, head)):
        return "ctd"
    if atom := _ATOM.fullmatch(first):
        return "rxnorm" if atom[1].isdecimal() else "umls"
    if _has_columns(head, "loincnum", "longcommonname"):
        return "loinc"
    if is_icd10cm(head):
        return "icd10cm"
    return "medic" if is_medic_line(first) else None


def _has_columns(head: list[str], *keys: str) -> bool:
    return any(set(keys) <= set(map(header_key, re.split("[\t,;|]", line))) for line in head[:20])
