"""A list of phrases with their IDs, in two or three columns, with or without a header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import ConnormError
from ..io.sheets import Sheet, check_id, header_key, is_column_number, open_sheet
from ..terminology.readers.table import ID_HEADERS, NAME_HEADERS
from .records import AnnotatedText, parse_ids

_PHRASE_HEADERS = ["phrase", "mention", "text", "term", "string", "verbatim"]
_ID = re.compile(r"[\w.:+/-]*\d[\w.:+/-]*")


def read_phrases(
    path: Path,
    tally: Counter[str],
    encoding: str | None = None,
    id_column: str | None = None,
    phrase_column: str | None = None,
) -> Iterator[AnnotatedText]:
    """A column is named by its header, or by its number from 1."""
    titles = [header_key(c) for c in (id_column, phrase_column) if c and not is_column_number(c)]

    def is_header(keys: list[str]) -> bool:
        if titles:
            return set(titles) <= set(keys)
        # A row with an ID in it is data, even if its phrase is "code".
        has_id = any(re.search(r"\d{3}|^[a-z]?\d+$", key) for key in keys)
        return len(keys) > 1 and not has_id and not set(keys).isdisjoint(ID_HEADERS)

    sheet = open_sheet(path, is_header, encoding=encoding)
    if titles and not sheet.header:
        raise ConnormError(f"{path} has no header with the columns that were named.")
    rows = sheet.even_rows()
    if not rows:
        return
    width = len(rows[0][1])
    columns = [[cells[index] for _, cells in rows] for index in range(width)]
    id_index = sheet.named_or_numbered(id_column, width) if id_column else _find_ids(sheet, columns)
    phrase_index = (
        sheet.named_or_numbered(phrase_column, width)
        if phrase_column
        else _find_phrases(sheet, columns, id_index, tally)
    )
    first, *others = columns[id_index]
    if not sheet.header and not _is_id(first) and others and all(map(_is_id, others)):
        tally["header rows"] += 1
        del rows[0]
    for number, cells in rows:
        with sheet.at_row(number):
            ids = parse_ids(check_id(cells[id_index]), "|;")
        yield AnnotatedText.phrase(" ".join(cells[phrase_index].split()), ids)


def _is_id(cell: str) -> bool:
    return all(map(_ID.fullmatch, parse_ids(cell, "|;") or ()))


def _find_ids(sheet: Sheet, columns: Sequence[list[str]]) -> int:
    keys = sheet.keys
    bodies = columns if keys else [cells[1:] or cells for cells in columns]
    id_like = [
        index for index, cells in enumerate(bodies) if any(cells) and all(map(_is_id, cells))
    ]
    # A column headed `id` may be the rows' own numbers.
    found = [index for index, key in enumerate(keys) if key in ID_HEADERS and key != "id"]
    found = found or sorted({*id_like, *(index for index, key in enumerate(keys) if key == "id")})
    if len(found) != 1 or len(columns) < 2:
        raise ConnormError(
            f"{sheet.path}: it is not clear which column holds the concept IDs. Name it with "
            "--id-column. For a file that is no list of phrases, use --format."
        )
    return found[0]


def _find_phrases(
    sheet: Sheet, columns: Sequence[list[str]], id_index: int, tally: Counter[str]
) -> int:
    keys = sheet.keys
    if titled := [keys.index(key) for key in _PHRASE_HEADERS if key in keys]:
        return titled[0]
    others = [index for index in range(len(columns)) if index != id_index]
    texts = [index for index in others if not all(map(_is_id, columns[index]))] or others
    # A concept's name or type is the same in each of its rows. Its phrases differ.
    varied = [
        index
        for index in texts
        if len(set(zip(columns[id_index], columns[index], strict=True)))
        > len(set(columns[id_index]))
    ]
    variety = {index: len(set(columns[index])) for index in varied or texts}
    best = [index for index, count in variety.items() if count == max(variety.values())]
    best = [index for index in best if not keys or keys[index] not in NAME_HEADERS] or best
    if len(best) == 1:
        return best[0]
    if id_index == 0 and best == [1, 2] and not keys:
        tally["lists taken to be ID, name, phrase (--phrase-column says otherwise)"] += 1
        return 2
    raise ConnormError(
        f"{sheet.path}: it is not clear which column has the phrases. Use --phrase-column."
    )
