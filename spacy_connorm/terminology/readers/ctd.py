"""MEDIC as the Comparative Toxicogenomics Database publishes it: CTD_diseases.tsv."""

from pathlib import Path

from ...errors import ConnormError, located
from ...io.files import DEFAULT_ENCODING, read_lines
from ..builder import TerminologyBuilder
from .medic import spellings

_VERSION = "# Report created:"


def is_ctd_header(line: str) -> bool:
    """Whether this line names the columns of CTD's file."""
    return line.lstrip("# ").startswith("DiseaseName\tDiseaseID")


def read_ctd(path: Path, builder: TerminologyBuilder, encoding: str = DEFAULT_ENCODING) -> None:
    """Add each row's disease, under all the spellings of its IDs."""
    columns: list[str] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if is_ctd_header(line):
            columns = line.strip("# \r\n").split("\t")
        elif line.startswith(_VERSION):
            builder.meta["version"] = line.removeprefix(_VERSION).strip()
        elif line.strip() and not line.startswith("#"):
            row = dict(zip(columns, line.rstrip("\r\n").split("\t"), strict=False))
            if not row.get("DiseaseID"):
                raise ConnormError(f"{path}, line {number}: the row has no DiseaseID.")
            lists = {
                column: list(filter(None, row.get(column, "").split("|"))) for column in columns
            }
            with located(f"{path}, line {number}"):
                builder.add(
                    row["DiseaseID"],
                    [row["DiseaseName"], *lists.get("Synonyms", [])],
                    types=lists.get("SlimMappings", []),
                    alt_ids=spellings([row["DiseaseID"], *lists.get("AltDiseaseIDs", [])]),
                    parents=lists.get("ParentIDs", []),
                    definition=row.get("Definition", ""),
                )
