"""Releases in several files: in a folder or a zip archive, gzipped or not, whole or in parts."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import cast

from ...errors import ConnormError
from ...io.files import (
    DEFAULT_ENCODING,
    File,
    files_in,
    files_in_zip,
    limited_lines,
    open_input,
    plain_name,
    read_lines,
)
from ...io.sheets import header_key
from ...io.sizes import checked_size
from ...util.options import the_nearest
from ...util.progress import progress

# UMLS's full release cuts its large files into MRCONSO.RRF.aa, MRCONSO.RRF.ab and so on.
_PART = re.compile(r"(?<=\.rrf)\.a[a-z]$")
# RxNorm's and LOINC's downloads hold subsets under the names of the main files.
_SUBSET_FOLDERS = {"prescribe", "accessoryfiles"}
_HEADER_WITHIN = 20


class Release:
    """The files beside a release's main file, found by their lower-case names."""

    def __init__(self, path: Path, *main_names: str, encoding: str = DEFAULT_ENCODING) -> None:
        self.main = main_file(path, *main_names)
        self.encoding = encoding
        folder = cast(File, self.main.parent)
        self._files = [file for file in folder.iterdir() if file.is_file()]
        self._parts: dict[str, list[File]] = {}
        if not _PART.search(plain_name(self.main)):
            checked_size(self.main)
            self._parts[main_names[0]] = [self.main]

    def parts(self, name: str) -> list[File]:
        """The file of this name, or else its parts in order, or else nothing."""
        if name not in self._parts:
            found = {plain_name(file): file for file in self._files if whole_name(file) == name}
            names = [name] if name in found else sorted(found)
            for number, part in enumerate(() if name in found else names):
                if (expected := f"a{chr(ord('a') + number)}") != part[-2:]:
                    raise ConnormError(
                        f"The part {name.upper()}.{expected} is missing beside {found[part]}. "
                        "Unpack the release again."
                    )
            self._parts[name] = [found[part] for part in names]
            for file in self._parts[name]:
                checked_size(file)
        return self._parts[name]

    def rows(
        self,
        name: str,
        width: int,
        separator: str = "|",
        only: Callable[[str], object] = bool,
    ) -> Iterator[list[str]]:
        """The rows of a file without a header. `only` passes over lines before they are split."""
        for file, number, line in progress(self._lines(name), name.upper(), "rows"):
            if only(line) and not line.isspace():
                cells = line.rstrip().split(separator)
                if len(cells) not in (width, width + 1):
                    raise ConnormError(
                        f"{file}, line {number}: expected {width} fields, each followed by "
                        f"{separator!r}. Is the file cut short, or a part of it missing?"
                    )
                yield cells

    def columns(
        self, name: str, columns: Sequence[str], optional: Sequence[str] = ()
    ) -> Iterator[tuple[str, ...]]:
        """The named columns of a file with a header."""
        for file in self.parts(name):
            yield from read_columns(file, columns, optional, self.encoding)

    def _lines(self, name: str) -> Iterator[tuple[File, int, str]]:
        parts, begun = self.parts(name), b""
        if len(parts) == 1:
            for number, text in enumerate(read_lines(parts[0], self.encoding), 1):
                yield parts[0], number, text
            return
        # A part may end in the middle of a line, and even of a character.
        for part in parts:
            with open_input(part) as file:
                for number, line in enumerate(limited_lines(file, part), 1):
                    begun += line
                    if line.endswith(b"\n") or part is parts[-1]:
                        yield part, number, begun.decode(self.encoding)
                        begun = b""


def whole_name(file: File) -> str:
    """The lower-case name, without `.gz` and the letters of a part."""
    return _PART.sub("", plain_name(file))


def is_download(path: Path) -> bool:
    """Whether this is a folder or a zip archive, and not one file of a release."""
    return path.is_dir() or path.suffix.lower() == ".zip"


def release_files(path: Path) -> list[File]:
    """The files below a folder or in a zip archive."""
    return list(files_in(path) if path.is_dir() else files_in_zip(path))


def main_file(path: Path, *names: str) -> File:
    """The file that was named, or the one in a download that has the first of `names`."""
    if not is_download(path):
        return path
    files = release_files(path)
    for name in names:
        found = [file for file in files if whole_name(file) == name]
        full = [file for file in found if _SUBSET_FOLDERS.isdisjoint(_folders(file, path))]
        if len({str(file.parent) for file in full or found}) > 1:
            raise ConnormError(f"{path} holds several releases. Name the folder of one.")
        if found:
            return min(full or found, key=plain_name)
    raise ConnormError(f"There is no {names[0].upper()} in {path}. Check the path.")


def _folders(file: File, download: Path) -> list[str]:
    return re.split(r"[\\/]", str(file).removeprefix(str(download)).lower())


def check_present(wanted: Iterable[str], present: Set[str], what: str, path: File) -> None:
    """A misspelt filter would silently give a smaller terminology."""
    if absent := sorted(set(wanted) - present):
        raise ConnormError(
            f"{path} has no {what} {absent[0]}. It has: {', '.join(sorted(present))}."
            + the_nearest(absent[0], present)
        )


def read_columns(
    path: File,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    encoding: str = DEFAULT_ENCODING,
) -> Iterator[tuple[str, ...]]:
    """Two or more named columns, and then the `optional` ones, which are empty if absent.

    Releases have tabs, and quotation marks in them are plain text. A database exports CSV.
    """
    wanted = [header_key(title) for title in (*columns, *optional)]
    lines = read_lines(path, encoding)
    above = 0
    for line in islice(lines, _HEADER_WITHIN):
        above += 1
        delimiter = max("\t,;|", key=line.count)
        header = [header_key(title) for title in line.split(delimiter)]
        if set(wanted[: len(columns)]) <= set(header):
            break
    else:
        raise ConnormError(f"{path} has no header with the columns {', '.join(columns)}.")
    pick = itemgetter(*(header.index(key) if key in header else -1 for key in wanted))
    quote = '"' if delimiter != "\t" or line.startswith('"') else None
    reader = csv.reader(
        lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True
    )
    try:
        for cells in progress(reader, path.name, "rows"):
            if len(cells) == len(header) and any(cells):
                cells.append("")
                yield pick(cells)
            elif "".join(cells).strip():
                raise csv.Error(f"{len(cells)} columns where the header has {len(header)}")
    except csv.Error as error:
        raise ConnormError(f"{path}, line {above + reader.line_num}: {error}.") from None
