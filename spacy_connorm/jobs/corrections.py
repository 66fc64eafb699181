"""Reading a review sheet back: a person's corrections of concepts and of statuses."""

import datetime
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language

from ..corpora.records import AnnotatedText, GoldSpan
from ..errors import ConnormError
from ..io.sheets import Sheet, open_sheets
from ..io.sheets.cells import FAILED_FORMULA
from ..io.sheets.reading import QUOTING_ADVICE
from ..lang import ENGLISH
from ..mentions import NIL
from ..pipeline import ConceptNormalizer
from ..pipeline.loading import find_normalizer
from ..terminology import Terminology
from ..text.flags import HISTORICAL, PRESENT
from ..text.shorthand import table_key
from .correction_cells import Parsed, is_agreement, parse_cell
from .records import mention_records
from .review import PARTING

_SCORE = re.compile(r" \([01]\.\d\d\)$")
_EXAMPLE = re.compile(r"(?s)'?([^\[\]]*)\[([^\[\]]+)\]([^\[\]]*)")


class StatusExample(NamedTuple):
    """A mention's status in the words around it."""

    before: str
    mention: str
    after: str
    status: str
    is_historical: bool


class Corrections(NamedTuple):
    """`concepts` has each corrected string's IDs. `agreed` were only marked ok, in a sentence."""

    concepts: dict[str, tuple[str, ...]]
    statuses: list[StatusExample]
    agreed: set[str]


def read_corrections(path: Path, terminology: Terminology, encoding: str | None) -> Corrections:
    """A row with no correction is left as it is."""
    opened = open_sheets(path, {"mention", "correction"}.issubset, encoding=encoding)
    sheets = {tab: sheet for tab, sheet in opened.items() if sheet.header}
    if not sheets:
        raise ConnormError(
            f"{path} has no header with the columns mention and correction. If it was sorted with "
            "the rows, move it back to the top."
        )
    found: dict[str, tuple[str, str, tuple[str, ...]]] = {}
    statuses, changed = [], set()
    for tab, sheet in sheets.items():
        of_tab = f" of the sheet {tab!r}" if len(sheets) > 1 else ""
        for number, cells in _corrected_rows(sheet, terminology):
            try:
                text, (ids, words) = _correction(sheet, cells, terminology)
                statuses += [_status_example(sheet, cells, words)] if words else []
                if ids is None:
                    continue
                first, _, earlier = found.setdefault(
                    ENGLISH.fold(text), (f"{number}{of_tab}", text, ids)
                )
                if set(earlier) != set(ids):
                    raise ConnormError(f"its mention has another correction in row {first}.")
                if not _agrees_in_a_sentence(sheet, cells):
                    changed.add(ENGLISH.fold(text))
            except ConnormError as error:
                raise sheet.error(number, f"{error}{of_tab and f' (Sheet {tab!r})'}") from None
    if not (found or statuses):
        raise ConnormError(f"{path} has no correction. Fill in that column, and save the sheet.")
    agreed = {text for key, (_, text, _) in found.items() if key not in changed}
    return Corrections({text: ids for _, text, ids in found.values()}, statuses, agreed)


def right_only_in_context(corrections: Corrections, normalizer: ConceptNormalizer) -> set[str]:
    """The agreed strings that have several senses, or that took their answer from the example.

    A reviewer who agrees with "RA" in one sentence does not mean it for "98% on RA".
    """
    agreed, shorthand = sorted(corrections.agreed), normalizer.linker.shorthand.table
    varying = {text for text in agreed if len(shorthand.get(table_key(text), ())) > 1}
    for text, alone in zip(agreed, normalizer.normalize(agreed), strict=True):
        ids = corrections.concepts[text]
        if ids and alone.cuis and set(ids) != set(alone.cuis):
            varying.add(text)
    return varying


def _agrees_in_a_sentence(sheet: Sheet, cells: list[str]) -> bool:
    example = _EXAMPLE.fullmatch(dict(zip(sheet.keys, cells, strict=False)).get("example", ""))
    has_context = example and f"{example[1]}{example[3]}".strip()
    return bool(has_context) and is_agreement(cells[sheet.column("correction")])


def _corrected_rows(sheet: Sheet, terminology: Terminology) -> Iterator[tuple[int, list[str]]]:
    """Also those above the header, which a spreadsheet may have sorted in among them."""
    _, at = sheet.column("mention"), sheet.column("correction")

    def is_no_title(cells: list[str]) -> bool:
        try:
            return bool(_correction(sheet, cells, terminology))
        except ConnormError:
            return any(PARTING in cell or cell == NIL for cell in cells)

    above = ((n, cells + [""] * (len(sheet.header) - len(cells))) for n, cells in sheet.rows_above)
    links = [place for place, key in enumerate(sheet.keys) if key == "linked"]
    for number, cells in chain((row for row in above if is_no_title(row[1])), sheet.rows()):
        if cells[at].strip():
            yield number, cells
        elif len(links) == 1 and _is_typed_over(cells[links[0]].strip()):
            raise sheet.error(number, "linked was changed. Move that to the column correction.")


def _is_typed_over(linked: str) -> bool:
    """A link is NIL, or IDs and a name. Only a candidate's cell ends in a score."""
    return linked not in ("", NIL) and (PARTING not in linked or bool(_SCORE.search(linked)))


def _correction(sheet: Sheet, cells: list[str], terminology: Terminology) -> tuple[str, Parsed]:
    mention, at = cells[sheet.column("mention")], sheet.column("correction")
    is_date = isinstance(getattr(mention, "value", None), datetime.date | datetime.time)
    if is_date or FAILED_FORMULA.fullmatch(mention):
        raise ConnormError("a spreadsheet took the mention for a date or formula. Type it as text.")
    # A CSV has an apostrophe before what a spreadsheet would run as a formula.
    text = mention.strip().removeprefix("'")
    if not ENGLISH.fold(text):
        raise ConnormError("the mention has no letters or digits.")
    row: dict[str, list[str]] = {}
    for key, cell in zip(sheet.keys, cells, strict=False):
        row.setdefault(key, []).append(cell)
    # A comma typed into a CSV moves the rest of the correction under the first candidate.
    is_pushed = sheet.delimiter and len(cells) > len(sheet.header) and "A" in sheet.header[at + 1 :]
    if is_pushed and (pushed := row["a"][0]).strip() and PARTING not in pushed:
        raise ConnormError(f"the row has more cells than the header. {QUOTING_ADVICE}")
    return text, parse_cell(cells[at], row, terminology)


def _status_example(sheet: Sheet, cells: list[str], words: Sequence[str]) -> StatusExample:
    statuses = set(words) - {HISTORICAL} or {PRESENT}
    if len(statuses) > 1:
        raise ConnormError(f"the correction must be one status, perhaps with {HISTORICAL}.")
    if not (example := _EXAMPLE.fullmatch(cells[sheet.column("example")])):
        raise ConnormError("a status needs its example, with the mention alone in square brackets.")
    return StatusExample(example[1], example[2], example[3], statuses.pop(), HISTORICAL in words)


def annotated(example: StatusExample, nlp: Language) -> AnnotatedText:
    """The rest stays as the pipeline reads it, or training would learn that nothing is there."""
    text, start = "".join(example[:3]), len(example.before)
    end = start + len(example.mention)
    corrected, others = GoldSpan(((start, end),), "", None), []
    for found in mention_records(nlp(text), find_normalizer(nlp)):
        attributes = {k: (v["start"], v["end"]) for k, v in (found.get("attributes") or {}).items()}
        span = GoldSpan(
            ((found["start"], found["end"]),), found["label"], None, attributes=attributes
        )
        if found["start"] < end and start < found["end"]:
            corrected = span._replace(pieces=corrected.pieces)
        else:
            others.append(span._replace(is_historical=found.get("is_historical", False)))
    corrected = corrected._replace(status=example.status, is_historical=example.is_historical)
    return AnnotatedText("", text, [corrected, *others])
