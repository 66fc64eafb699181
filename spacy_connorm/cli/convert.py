from collections import Counter
from pathlib import Path
from typing import Annotated

import spacy
import typer

from ..corpora import read_pubtator, to_doc, write_docs
from ..errors import ConnormError
from ..files import DEFAULT_ENCODING
from ..progress import progress
from .options import Encoding


def convert(
    source: Annotated[Path, typer.Argument(help="Annotations in PubTator format.")],
    output: Annotated[Path, typer.Argument(help="A .spacy file, or a folder to put one in.")],
    spans_key: Annotated[
        str | None, typer.Option(help="Write this span group, which allows overlaps.")
    ] = None,
    encoding: Encoding = DEFAULT_ENCODING,
    lang: Annotated[str, typer.Option(help="spaCy's code for the text's language.")] = "en",
) -> None:
    """Turn annotations into a .spacy file with the gold IDs in kb_id."""
    nlp = spacy.blank(lang)
    tally: Counter[str] = Counter()
    annotated = progress(read_pubtator(source, tally, encoding), "Converting", "documents")
    docs = [to_doc(nlp, text, tally, spans_key) for text in annotated]
    if tally["mentions"] == tally["mentions without an ID"]:
        raise ConnormError(f"{source} has no gold IDs. Each mention needs its concept's ID.")
    if output.suffix != ".spacy":
        output /= f"{Path(source.name.removesuffix('.gz')).stem}.spacy"
    write_docs(docs, output)
    for what, count in tally.most_common():
        typer.echo(f"{count:>9,}  {what}")
    typer.echo(f"Wrote {output}")
