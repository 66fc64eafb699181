"""LOINC's table: Loinc.csv, or LoincTableCore.csv."""

import os.path
import re
from collections import defaultdict
from pathlib import Path

from ...errors import ConnormError, located
from ...io.files import DEFAULT_ENCODING
from ..builder import TerminologyBuilder
from ..concept import NameKind
from .release import Release

_CODE = re.compile(r"\d+-\d")
_CLASS_TYPES = {"1": "Laboratory", "2": "Clinical", "3": "Claims attachment", "4": "Survey"}
# RELATEDNAMES2 is not among these: it holds search words, such as "Blood" and "Level".
_NAMES = ["SHORTNAME", "DisplayName", "CONSUMER_NAME"]


def read_loinc(path: Path, builder: TerminologyBuilder, encoding: str = DEFAULT_ENCODING) -> None:
    """Add the codes that are not deprecated. A deprecated one leads to its successor."""
    release = Release(path, "loinc.csv", "loinctablecore.csv", encoding=encoding)
    versions = re.findall(r"loinc[_-](\d\.\d+)", os.path.abspath(str(release.main)).lower())
    builder.meta.update(name="LOINC", version=versions[-1] if versions else None)
    optional = ["STATUS", "COMPONENT", "CLASSTYPE", "CLASS", "DefinitionDescription"]
    optional += ["COMMON_TEST_RANK", *_NAMES]
    ranks = {}
    for row in release.columns("loinc.csv", ["LOINC_NUM", "LONG_COMMON_NAME"], optional):
        code, name, status, component, class_type, group, definition, rank, *names = map(
            str.strip, row
        )
        if not _CODE.fullmatch(code):
            raise ConnormError(
                f"{release.main}: {code[:20]!r} is no LOINC code. A spreadsheet turns some into "
                "dates, so use the file as it was downloaded."
            )
        if status.upper() == "DEPRECATED":
            builder.skipped["deprecated codes"] += 1
            continue
        # A table that was cut down with pandas has "1.0" in a column with empty cells.
        rank, class_type = rank.removesuffix(".0"), class_type.removesuffix(".0")
        if rank.isdecimal() and int(rank):
            ranks[code] = int(rank)
        types = [_CLASS_TYPES.get(class_type, ""), group]
        with located(str(release.main)):
            builder.add(code, [name, *names], types=types, definition=definition)
            # Many codes measure one component, in other specimens and units.
            builder.add(code, [component], kind=NameKind.BROAD)
    builder.follow("loinc", common=sorted(ranks, key=ranks.__getitem__))
    successors = defaultdict(set)
    for old, new in release.columns("mapto.csv", ["LOINC", "MAP_TO"]):
        successors[old].add(new)
    for old, codes in successors.items():
        builder.retire(old, codes, "retired codes with several successors")
