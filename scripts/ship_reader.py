"""Make a trained pipeline's reader the one that the package ships."""

from pathlib import Path

import typer

from spacy_connorm.models.reader import SHIPPED
from spacy_connorm.util.storage import read_state


def main(pipeline: Path):
    SHIPPED.write_bytes(read_state(pipeline / "concept_assertion")["reader"])


if __name__ == "__main__":
    typer.run(main)
