from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..corpora import read_corpus, to_docs, write_docs
from ..corpora.formats import READERS
from ..corpora.splits import split_docs
from ..errors import ConnormError
from ..mentions import listed_concepts
from ..pipeline.loading import blank_pipeline
from ..util.progress import progress
from .options import Encoding, Language


def convert(
    source: Annotated[Path, typer.Argument(help="A file or folder of annotations.")],
    output: Annotated[Path, typer.Argument(help="A .spacy file, or a folder to write into.")],
    format: Annotated[
        str | None, typer.Option(help=f"One of {', '.join(READERS)}.", show_default="recognised")
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="Shares of train, dev and test documents, such as 80,10,10.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the split.")] = 0,
    spans_key: Annotated[
        str | None, typer.Option(help="Write this span group, not doc.ents.")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option(help="The column, infon, control or field with the IDs.")
    ] = None,
    phrase_column: Annotated[
        str | None,
        typer.Option(
            "--phrase-column", "--text-column", help="The column or field with the phrases or text."
        ),
    ] = None,
    encoding: Encoding = None,
    lang: Language = "en",
) -> None:
    """Turn annotations into .spacy files with the gold IDs in kb_id."""
    shares = _parse_split(split, output) if split else None
    tally: Counter[str] = Counter()
    texts = read_corpus(
        source, tally, format, encoding=encoding, id_column=id_column, phrase_column=phrase_column
    )
    docs = to_docs(
        blank_pipeline(lang), progress(texts, "Converting", "documents"), tally, spans_key
    )
    for what, count in (+tally).most_common():
        typer.echo(f"{count:>9,}  {what}")
    has_ids = tally["mentions"] > tally["mentions without an ID"] or any(map(listed_concepts, docs))
    if not (has_ids or tally["mentions with a status"] or tally["attributes"]):
        raise ConnormError(
            f"{source} has no gold IDs in its {len(docs):,} documents and {tally['mentions']:,} "
            "mentions. --id-column names the column, infon, control or field that has them."
        )
    if shares:
        parts = {
            output / f"{name}.spacy": part for name, part in split_docs(docs, shares, seed).items()
        }
    elif output.suffix == ".spacy":
        parts = {output: docs}
    else:
        parts = {output / f"{Path(source.absolute().name.removesuffix('.gz')).stem}.spacy": docs}
    for path, part in parts.items():
        write_docs(part, path)
        typer.echo(f"Wrote {len(part):,} documents to {path}")


def _parse_split(split: str, output: Path) -> dict[str, float]:
    if output.suffix == ".spacy":
        raise ConnormError("A split makes several files. Name a folder as the output.")
    try:
        shares = [float(share) for share in split.replace("/", ",").split(",")]
    except ValueError:
        shares = []
    if len(shares) not in (2, 3) or not all(0 < share <= 100 for share in shares):
        raise ConnormError(f"--split takes two or three shares, such as 80,10,10, not {split!r}.")
    if len(shares) == 2 and (output / "test.spacy").exists():
        raise ConnormError(
            f"{output} has a test.spacy of an earlier split, which would overlap this one. Delete "
            "it, or name another folder."
        )
    return dict(zip(("train", "dev", "test"), shares, strict=False))
