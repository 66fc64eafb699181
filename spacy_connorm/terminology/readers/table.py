"""A table of IDs and names: the plain table, a user's own list, or MedCAT's CSV."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import ConnormError
from ...io.sheets import Sheet, check_id, header_key, is_column_number, open_sheet
from ...io.sheets.cells import Row
from ...util.progress import progress
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.snomed import without_tag

ID_HEADERS = ["id", "cui", "code", "conceptid", "conceptcode", "identifier", "termid"]
ID_HEADERS += ["umlscui", "umlsid", "sctid", "snomedid", "snomedctid", "snomedcode"]
ID_HEADERS += ["icdcode", "icd10code", "hpoid", "rxcui"]
NAME_HEADERS = ["name", "term", "str", "label", "display", "conceptname"]
NAME_HEADERS += ["preferredname", "preferredterm", "preferredlabel", "canonicalname", "termname"]
_HEADERS = {
    "id": ID_HEADERS,
    "name": NAME_HEADERS,
    "synonyms": ["synonyms", "synonym", "aliases", "alias", "abbreviation", "abbreviations"],
    "types": ["types", "type", "typeids", "semantictypes", "semantictype", "tui"],
    "alt_ids": ["altids", "altid"],
    "xrefs": ["xrefs", "xref"],
    "parents": ["parents", "parent", "parentid", "parentids"],
    "ingredients": ["ingredientids", "ingredientid"],
    "definition": ["definition", "description", "desc"],
}
# These give the name only where no column has one of the usual headers.
_LAST_RESORT_NAMES = ["description", "desc", "title", "text", *_HEADERS["synonyms"]]
_MEDCAT_HEADERS = {"namestatus", "typeids", "ontologies", "onto", "isunique"}
_STATUS_HEADERS = ("namestatus", "tty")

# A column's header, or its number from 1.
Column = str | int | None


def read_table(
    path: Path,
    builder: TerminologyBuilder,
    encoding: str | None = None,
    sheet: str | None = None,
    id_column: Column = None,
    name_column: Column = None,
    synonyms_column: Column = None,
    types_column: Column = None,
    parents_column: Column = None,
) -> None:
    """Add the concepts of a table that has a column of IDs and one of names."""
    given = (id_column, name_column, synonyms_column, types_column, parents_column)
    fields = ("id", "name", "synonyms", "types", "parents")
    named = {f: c for f, c in zip(fields, given, strict=True) if c is not None and c != ""}
    wanted = {"id": ID_HEADERS, "name": NAME_HEADERS + _LAST_RESORT_NAMES}
    numbered = {field: int(c) for field, c in named.items() if is_column_number(c)}
    wanted |= {f: [header_key(str(named[f]))] for f in wanted if f in named and f not in numbered}
    by_title = [titles for field, titles in wanted.items() if field not in numbered]

    def is_header(keys: list[str]) -> bool:
        if by_title:
            return all(not set(keys).isdisjoint(titles) for titles in by_title)
        # Both must be titles, since ID is also the code of a specialty and of a state.
        cells = dict(enumerate(keys, 1))
        return all(cells.get(numbered[field]) in titles for field, titles in wanted.items())

    table = open_sheet(path, is_header, encoding=encoding, sheet=sheet)
    if table.header:
        width = len(table.header)
        above = sum(any(map(str.strip, cells)) for _, cells in table.rows_above)
        builder.skipped["rows above the header"] += above
        columns = {field: [table.named_or_numbered(c, width)] for field, c in named.items()}
        _add_rows(table, table.rows(), _find_columns(table, columns, builder), builder)
    elif next(table.rows(), None) is None:
        return
    elif by_title or len(numbered) < len(named):
        raise ConnormError(
            f"{path} has no header with the columns {id_column or 'id'} and "
            f"{name_column or 'name'}. Give yours by header or by number, with options such as "
            "id_column=1 and name_column=2. For a file that is no table, set the format option."
        )
    else:
        _add_rows_without_header(table, numbered, builder)


def _add_rows_without_header(
    table: Sheet, numbered: dict[str, int], builder: TerminologyBuilder
) -> None:
    rows = table.even_rows()
    width = len(rows[0][1])
    columns: dict[str, list[int]] = {field: [] for field in _HEADERS}
    columns |= {field: [table.named_or_numbered(n, width)] for field, n in numbered.items()}
    # A title, or a header in words that are not known, stands out above IDs that all have digits.
    has_digit = [any(map(str.isdigit, cells[columns["id"][0]])) for _, cells in rows]
    is_named = [bool(cells[columns["name"][0]].strip()) for _, cells in rows]
    top = is_named.index(True) if any(is_named) else 0
    if not has_digit[top] and has_digit[top + 1 :] and all(has_digit[top + 1 :]):
        top += 1
    builder.skipped["rows taken for a title or header"] += top
    _add_rows(table, rows[top:], columns, builder)


def _find_columns(
    table: Sheet, columns: dict[str, list[int]], builder: TerminologyBuilder
) -> dict[str, list[int]]:
    keys = [header_key(title) for title in table.header]
    is_plain = keys.count("id") == keys.count("name") == 1

    def free(headers: Sequence[str], numbered: bool = False) -> list[int]:
        taken = {index for indexes in columns.values() for index in indexes}
        stems = [key.rstrip("0123456789") if numbered else key for key in keys]
        return [index for index, key in enumerate(stems) if key in headers and index not in taken]

    for field, headers in _HEADERS.items():
        if field in columns:
            continue
        if field in ("id", "name"):
            last_resorts = [index for key in _LAST_RESORT_NAMES for index in free([key])]
            found = free([field] if is_plain else headers) or last_resorts[:1]
            if len(found) != 1:
                titles = " or ".join(repr(table.header[index]) for index in found) or "no column"
                raise ConnormError(
                    f"{table.path}: the {field} may be in {titles}. Set the option {field}_column."
                )
            columns[field] = found
        else:
            columns[field] = free(headers, numbered=True)
    for index in free([key for key in keys if key and key not in _STATUS_HEADERS]):
        builder.skipped[f"columns named {table.header[index].strip()!r}"] += 1
    return columns


def _add_rows(
    table: Sheet, rows: Iterable[Row], columns: dict[str, list[int]], builder: TerminologyBuilder
) -> None:
    keys = [header_key(title) for title in table.header]
    has_medcat_columns = not _MEDCAT_HEADERS.isdisjoint(keys)
    status = [keys.index(key) for key in _STATUS_HEADERS if has_medcat_columns and key in keys]

    def items(field: str) -> list[str]:
        return [item for index in columns[field] for item in cells[index].split("|")]

    def ids(field: str) -> list[str]:
        return [cui for index in columns[field] for cui in check_id(cells[index]).split("|")]

    for number, cells in progress(rows, "Reading", "rows"):
        names = items("name")
        builder.skipped["bars in the name column, taken to part names"] += len(names) - 1
        if has_medcat_columns:
            names = [without_tag(name.strip()) for name in names]
        is_preferred = any(cells[index].strip() in ("P", "PN") for index in status)
        try:
            builder.add(
                check_id(cells[columns["id"][0]]),
                names + items("synonyms"),
                kind=NameKind.PREFERRED if is_preferred else NameKind.SYNONYM,
                types=items("types"),
                alt_ids=ids("alt_ids"),
                xrefs=items("xrefs"),
                parents=ids("parents"),
                ingredients=ids("ingredients"),
                definition=next((cells[index] for index in columns["definition"]), ""),
            )
        except ConnormError as error:
            raise table.error(number, error) from None
