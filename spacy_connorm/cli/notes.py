"""The inputs of `connorm link`: strings, text files, JSON Lines and standard input."""

import os.path
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ConnormError
from ..files import files_in, parse_json_lines, plain_suffix, read_lines

_JSON_LINES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (*_JSON_LINES, ".json")
SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".rtf")
_FILE_SUFFIXES = (*JSON_SUFFIXES, *SHEET_SUFFIXES, *_DOCUMENT_SUFFIXES, ".txt", ".text", ".md")
_WORDS_IN_A_FILE_NAME = 3


class Note(NamedTuple):
    id: Any
    text: str


def is_path(argument: str) -> bool:
    """A mistyped file name must not be linked as if it were a note."""
    if os.path.exists(argument):
        return True
    if len(argument.split()) > _WORDS_IN_A_FILE_NAME or len(argument) > 255:
        return False
    in_folder = os.path.isdir(os.path.dirname(argument)) or re.fullmatch(r"\S+/|~/\S+", argument)
    return plain_suffix(Path(argument)) in _FILE_SUFFIXES or bool(in_folder)


def check_inputs(arguments: Sequence[str], by_column: bool, jsonl: bool) -> None:
    if not arguments and sys.stdin.isatty():
        raise ConnormError('Give some text or files, as in: connorm link "bad headaches"')
    for number, argument in enumerate(arguments, 1):
        if not (by_column or is_path(argument)):
            continue
        if not os.path.exists(argument):
            # With spaces in it, it may be a note after all, which must not be shown.
            shown = argument if len(argument.split()) == 1 else f"The file of argument {number}"
            raise ConnormError(f"{shown} does not exist. Check the path.")
        suffix = plain_suffix(Path(argument))
        if suffix in SHEET_SUFFIXES and not by_column:
            raise ConnormError(f"{argument} is a table. Name the column to link with --column.")
        if suffix in (".json", *_DOCUMENT_SUFFIXES) and not jsonl:
            raise ConnormError(
                f"{argument} is not plain text. Save it as text or as JSON Lines, which take the "
                "extension .jsonl or the option --jsonl-input."
            )


def read_notes(arguments: Sequence[str], encoding: str, jsonl: bool) -> Iterator[Note]:
    for number, argument in enumerate(arguments or ["-"], 1):
        if argument == "-":
            yield from _parse("stdin", _standard_input(encoding), jsonl)
        elif not is_path(argument):
            yield Note(number, argument)
        else:
            for path in _files(Path(argument)):
                is_jsonl = jsonl or plain_suffix(path) in _JSON_LINES
                yield from _parse(str(path), read_lines(path, encoding), is_jsonl)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in files_in(path) if plain_suffix(file) in (".txt", *_JSON_LINES)]
    if not files:
        raise ConnormError(f"{path} holds no .txt or .jsonl files.")
    return files


def _standard_input(encoding: str) -> Iterator[str]:
    sys.stdin.reconfigure(encoding=encoding, errors="strict", newline="")  # type: ignore[union-attr]
    try:
        yield from sys.stdin
    except (UnicodeError, LookupError):
        raise ConnormError(
            "Standard input has another encoding. Name it with --encoding."
        ) from None


def _parse(source: str, lines: Iterable[str], is_jsonl: bool) -> Iterator[Note]:
    if not is_jsonl:
        yield Note(source, "".join(lines))
        return
    for number, record in parse_json_lines(iter(lines), source):
        if not isinstance(record, dict) or not isinstance(record.get("text", 0), str | None):
            raise ConnormError(f'{source}, line {number}: expected an object with a "text" string.')
        yield Note(record.get("id", f"{source}:{number}"), record["text"] or "")
