"""Options that several commands share."""

from typing import Annotated

import typer

Encoding = Annotated[
    str, typer.Option(help="The input files' encoding, such as cp1252.", show_default="UTF-8")
]
Pipeline = Annotated[str, typer.Argument(help="A pipeline's folder or package name.")]
NoEncoder = Annotated[
    bool, typer.Option("--no-encoder", help="Use the dictionary alone. Nothing is downloaded.")
]
Threshold = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Answer CUI-less below this score.", show_default="fitted"),
]
