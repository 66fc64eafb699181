"""Options that several commands share."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import spacy
import typer

from ..errors import ConnormError
from ..io.outputs import check_output_files
from ..io.sheets import Sheet
from ..jobs.columns import open_terms
from ..jobs.inputs import Notes
from ..pipeline.loading import (
    check_output,
    find_normalizer,
    load_pipeline,
    new_pipeline,
    set_assertion,
)

Pipeline = Annotated[str, typer.Argument(help="A pipeline's folder or package name.")]
Assertion = Annotated[
    bool | None,
    typer.Option(
        "--assertion/--no-assertion",
        help="Flag what is denied, doubted, conditional, a relative's or past.",
        show_default="in a new English pipeline",
    ),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")]
Processes = Annotated[int, typer.Option(min=1, help="Link notes in this many.")]
OutputOrInPlace = Annotated[
    Path | None, typer.Option("--output", "-o", help="Save here.", show_default="in place")
]
Language = Annotated[str, typer.Option(help="spaCy's code for the text's language.")]
Encoding = Annotated[str | None, typer.Option(help="The input's encoding, such as cp1252.")]
NoEncoder = Annotated[
    bool, typer.Option("--no-encoder", help="Link by the dictionary alone, with no ranker.")
]
NoTransformers = Annotated[
    bool,
    typer.Option(
        "--no-transformers",
        help="Bar every Hugging Face model. The shipped models stay on.",
    ),
]
Backend = Annotated[
    Literal["float32", "bfloat16", "onnx"] | None,
    typer.Option(help="How to run the transformers. onnx is the fastest on most processors."),
]
Threshold = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="Answer CUI-less below this score.", show_default="fitted"),
]
ReaderOptions = Annotated[
    list[str] | None,
    typer.Option("--option", help="An option of the terminology's reader, such as sources=RXNORM."),
]
MoreSources = Annotated[
    list[str] | None, typer.Option("--also", help="A further terminology to merge in.")
]


def parse_assignments(assignments: Iterable[str] | None, numbers: bool) -> dict[str, Any]:
    """Read `key=value`, where the value is JSON or else text. IDs are no `numbers`."""
    parsed, as_number = {}, None if numbers else str
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise ConnormError(f"Expected key=value, not {assignment!r}.")
        try:
            parsed[key] = json.loads(value, parse_int=as_number, parse_float=as_number)
        except ValueError:
            parsed[key] = {"True": True, "False": False}.get(value, value)
    return parsed


def terminology_source(path: str, options: list[str] | None, also: list[str] | None) -> Any:
    first = {"path": path, **parse_assignments(options, numbers=False)} if options else path
    return [first, *also] if also else first


def model_settings(no_encoder: bool, no_transformers: bool) -> dict[str, Any]:
    """The normalizer's settings for the options that leave models out."""
    return {"transformers": not no_transformers} | ({"encoder": None} if no_encoder else {})


@dataclass(frozen=True)
class ChosenPipeline:
    """The options that name a saved pipeline, or describe a new one."""

    pipeline: Annotated[
        str | None, typer.Option("--pipeline", "-p", help="A pipeline's folder or package name.")
    ] = None
    terminology: Annotated[
        str | None,
        typer.Option(
            "--terminology", "-t", help="Link to this one instead.", show_default="clinical"
        ),
    ] = None
    options: ReaderOptions = None
    threshold: Threshold = None
    no_encoder: NoEncoder = False
    no_transformers: NoTransformers = False
    backend: Backend = None

    def load(self, assertion: bool | None = None) -> spacy.Language:
        is_described = self.terminology or self.options or self.no_encoder or self.no_transformers
        if self.pipeline and is_described:
            raise ConnormError(
                "A saved pipeline has its own terminology and encoder. Give it alone."
            )
        source = terminology_source(self.terminology or "clinical", self.options, None)
        config = {"terminology": source}
        config |= model_settings(self.no_encoder, self.no_transformers)
        nlp = load_pipeline(self.pipeline) if self.pipeline else new_pipeline(config)
        if self.threshold is not None:
            find_normalizer(nlp).threshold = self.threshold
        if self.backend:
            find_normalizer(nlp).linker.use_backend(self.backend)
        set_assertion(nlp, assertion)
        return nlp

    def check_outputs(self, notes: Notes, *outputs: Path | None) -> None:
        inputs = [*(notes.inputs or ()), self.terminology, self.pipeline]
        check_output_files(outputs, inputs, self.pipeline)


@dataclass(frozen=True)
class GivenNotes(Notes):
    """The options that say where the notes are."""

    inputs: Annotated[
        list[str] | None,
        typer.Argument(help="Text, files or folders. Default: stdin."),
    ] = None
    encoding: Encoding = None
    jsonl_input: Annotated[
        bool, typer.Option("--jsonl-input", help="The input is JSON Lines, whatever its name.")
    ] = False
    text_column: Annotated[
        str | None, typer.Option(help="The column or JSON key of the notes.", show_default="text")
    ] = None
    id_column: Annotated[
        str | None, typer.Option(help="The column or JSON key of their IDs.", show_default="id")
    ] = None
    patient_column: Annotated[
        str | None, typer.Option(help="The column or JSON key of the patients' IDs.")
    ] = None
    date_column: Annotated[
        str | None, typer.Option(help="The column or JSON key of the notes' dates.")
    ] = None
    date_format: Annotated[
        str | None, typer.Option(help="Their form where it is unclear, such as %m/%d/%Y.")
    ] = None

    def terms(self, column: str, has_other_options: object) -> tuple[Sheet, int]:
        """The one table that --column goes with, and where that column stands."""
        inputs = self.inputs or []
        if len(inputs) != 1 or any(self.titles.values()) or has_other_options:
            raise ConnormError(
                "--column takes one table, and none of the options that are for notes."
            )
        return open_terms(Path(inputs[0]), column, self.encoding)


def where_to_save(pipeline: str, output: Path | None) -> Path:
    if output is None and not Path(pipeline).is_dir():
        raise ConnormError(f"{pipeline} is no folder to change in place. Name one with --output.")
    output = output or Path(pipeline)
    check_output(output)
    return output
