"""JSON and JSON Lines as one thing: a series of objects."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import ConnormError
from .files import (
    JSON_LINES_SUFFIXES,
    JSON_SUFFIXES,
    encoding_of,
    first_lines,
    limited_lines,
    open_input,
    plain_suffix,
)
from .sizes import checked_size

MAX_JSON_BYTES = 10**9
_FILLED = re.compile(r"\S")
_START = re.compile(r'\s*(?:\[\s*)?\{\s*"')

Record = dict[str, Any]


def is_json(path: Path) -> bool:
    if plain_suffix(path) in JSON_SUFFIXES:
        return True
    return _START.match("".join(first_lines(path)[:3])) is not None


def read_records(path: Path) -> Iterator[tuple[str, Record]]:
    """The objects of a file that has one, an array of them or one a line, each with its place."""
    is_lines = plain_suffix(path) in JSON_LINES_SUFFIXES
    for line, value in _streamed(path) if is_lines else _parsed_whole(path):
        for number, record in enumerate(value if isinstance(value, list) else [value], 1):
            where = f"entry {number}" if isinstance(value, list) else f"line {line}"
            place = f"{path}, {where}" if is_lines or line > 1 or record is not value else str(path)
            if not isinstance(record, dict):
                raise ConnormError(f"{place}: expected a JSON object.")
            yield place, record


def _streamed(path: Path) -> Iterator[tuple[int, Any]]:
    with open_input(path, encoding_of(path)) as file:
        for number, line in enumerate(limited_lines(file, path), 1):
            if line.strip():
                yield number, parse_json(line.strip(), str(path), number - 1)


def _parsed_whole(path: Path) -> Iterator[tuple[int, Any]]:
    """Tools also write one value after another to a file named .json."""
    if path.is_file() and checked_size(path) > MAX_JSON_BYTES:
        raise ConnormError(
            f"{path} has over {MAX_JSON_BYTES:,} bytes, the limit for JSON. Split it, or save it "
            "as JSON Lines."
        )
    decoder, line, start, end = json.JSONDecoder(parse_float=str), 1, 0, 0
    with open_input(path, encoding_of(path)) as file, _json_errors(str(path)):
        data = file.read()
        while filled := _FILLED.search(data, end):
            line += data.count("\n", start, filled.start())
            start = filled.start()
            value, end = decoder.raw_decode(data, start)
            yield line, value


def parse_json(data: str, source: str, lines_before: int) -> Any:
    with _json_errors(source, lines_before):
        # Numbers stay as they were written, since an ID such as 250.10 is not 250.1.
        return json.loads(data, parse_float=str)


@contextmanager
def _json_errors(source: str, lines_before: int = 0) -> Iterator[None]:
    try:
        yield
    except (ConnormError, UnicodeError):
        raise
    except json.JSONDecodeError as error:
        line = lines_before + error.lineno
        raise ConnormError(f"{source}, line {line}: not valid JSON. {error.msg}.") from None
    except (RecursionError, ValueError):
        raise ConnormError(f"{source} is nested too deeply, or has too long a number.") from None
    except MemoryError:
        raise ConnormError(f"{source} does not fit in memory. Split it.") from None
