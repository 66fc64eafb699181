"""Parquet files, read and written a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from spacy.util import minibatch

from ...errors import ConnormError
from ...util.extras import require
from ..files import open_input
from ..sizes import unpacking_limit

_ROWS_PER_READ = 256
_ROWS_PER_GROUP = 5_000
_BUFFER_BYTES = 2**20


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    arrow, parquet = _libraries()
    with open_input(path) as file:
        try:
            yield parquet.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (arrow.ArrowException, OSError):
            raise ConnormError(f"{path} is damaged or no Parquet file.") from None


def parquet_header(path: Path) -> list[str]:
    with _open(path) as table:
        return table.schema_arrow.names


def parquet_rows(path: Path, columns: Sequence[str]) -> Iterator[tuple]:
    with _open(path) as table:
        limit, groups = unpacking_limit(path.stat().st_size), range(table.num_row_groups)
        if any(table.metadata.row_group(group).total_byte_size > limit for group in groups):
            raise ConnormError(
                f"{path} has a row group that unpacks to over {limit:,} bytes, the limit for a "
                "file of its size. Write it with smaller row groups."
            )
        distinct = list(dict.fromkeys(columns))
        for batch in table.iter_batches(_ROWS_PER_READ, columns=distinct, use_threads=False):
            yield from zip(*(batch[name].to_pylist() for name in columns), strict=True)


def write_parquet(path: Path, rows: Iterable[Sequence[Any]], numbers: Mapping[str, str]) -> None:
    """The first row is the header."""
    arrow, parquet = _libraries()
    rows = iter(rows)
    header = _distinct(next(rows))
    kinds = [numbers.get(title, "string") for title in header]
    schema = arrow.schema(zip(header, kinds, strict=True))
    with parquet.ParquetWriter(path, schema) as writer:
        for group in minibatch(rows, _ROWS_PER_GROUP):
            columns = [
                [
                    None if cell in ("", None) else str(cell) if kind == "string" else cell
                    for cell in cells
                ]
                for kind, cells in zip(kinds, zip(*group, strict=True), strict=True)
            ]
            writer.write_table(arrow.table(columns, schema=schema))


def _distinct(titles: Sequence[str]) -> list[str]:
    """Arrow writes a file in which two columns have one name, and then cannot read it."""
    names: list[str] = []
    for title in titles:
        numbered = (f"{title}_{number}" for number in count(2))
        free = (name for name in numbered if name not in names and name not in titles)
        names.append(next(free) if title in names else title)
    return names


def _libraries() -> list[Any]:
    return [require(name, "parquet", "Parquet") for name in ("pyarrow", "pyarrow.parquet")]
