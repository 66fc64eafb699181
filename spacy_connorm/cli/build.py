from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpora import read_docs
from ..errors import ConnormError
from ..linking.linker import Linker
from ..pipeline import ConceptNormalizer
from ..pipeline.loading import (
    check_output,
    editing,
    find_normalizer,
    new_pipeline,
    save_pipeline,
)
from ..terminology.presets import suits_the_preset
from ..training.encoder_tuning import tune_on_synonyms
from ..training.subword_tuning import learn_synonyms
from .options import (
    Assertion,
    Backend,
    Language,
    MoreSources,
    NoEncoder,
    NoTransformers,
    Pipeline,
    ReaderOptions,
    Threshold,
    model_settings,
    terminology_source,
)

Source = Annotated[
    str, typer.Argument(help="A terminology's file or folder, or clinical, hpo or icd10cm.")
]
Folder = Annotated[Path, typer.Argument(help="The folder to save the pipeline in.")]


def build(
    terminology: Source,
    output: Folder,
    options: ReaderOptions = None,
    also: MoreSources = None,
    encoder: Annotated[
        str | None, typer.Option(help="A Hugging Face model's name or folder.")
    ] = None,
    pooling: Annotated[str, typer.Option(help="The encoder's pooling: mean or cls.")] = "mean",
    no_encoder: NoEncoder = False,
    no_transformers: NoTransformers = False,
    learn: Annotated[
        bool | None,
        typer.Option(
            help="Let the subword encoder learn the terminology's synonyms, if that helps.",
            show_default="unless the terminology is built in",
        ),
    ] = None,
    dense: Annotated[
        bool | None,
        typer.Option(
            help="Also encode every name with the transformer, which takes minutes.",
            show_default="with --encoder or --tune-steps",
        ),
    ] = None,
    tune_steps: Annotated[
        int,
        typer.Option(min=0, help="Train the transformer on the terminology's synonyms. Try 100."),
    ] = 0,
    spotter: Annotated[bool, typer.Option(help="Find mentions in raw text.")] = True,
    backend: Backend = None,
    threshold: Threshold = None,
    lang: Language = "en",
    assertion: Assertion = None,
) -> None:
    """Save a pipeline for a terminology. It loads with spacy.load, also offline."""
    check_output(output)
    if no_transformers and (encoder or dense or tune_steps):
        raise ConnormError("--encoder, --dense and --tune-steps need a transformer.")
    if tune_steps and (no_encoder or dense is False):
        raise ConnormError("--tune-steps needs the encoder and the dense stage.")
    if dense is None:
        dense = bool(encoder or tune_steps)
    if learn is None:
        # The shipped encoder has learned the built-in terminologies already.
        learn = any(Path(source).expanduser().exists() for source in [terminology, *(also or ())])
    block: dict[str, Any] = {"pooling": pooling} | ({"name": encoder} if encoder else {})
    config = {
        "terminology": terminology_source(terminology, options, also),
        "encoder": block,
        "generator": {"dense": dense and not no_encoder},
        "threshold": threshold,
        "backend": backend or "float32",
        **model_settings(no_encoder, no_transformers),
    }
    nlp = new_pipeline(config, spotter=spotter, lang=lang, assertion=assertion)
    linker = find_normalizer(nlp).linker
    # A model that cannot be had should fail before any learning.
    linker.warm_up()
    if spotter and suits_the_preset(linker.dictionary.terminology):
        typer.echo(
            "For notes, add --option preset=clinical. It keeps only problems, drugs, procedures "
            "and tests, so that words such as 'patient' and 'history' are not found."
        )
    if learn and linker.subword:
        typer.echo(_learn(linker))
    if tune_steps:
        tune_on_synonyms(linker, tune_steps)
    save_pipeline(nlp, output)
    typer.echo(f"Saved {len(find_normalizer(nlp).terminology):,} concepts to {output}")


def _learn(linker: Linker) -> str:
    """Returns what came of it."""
    comparison = learn_synonyms(linker)
    if comparison is None:
        return "The terminology has too few synonyms to learn from, so the shipped encoder stays."
    outcome = (
        "The encoder that learned them is kept."
        if comparison.is_better
        else "That is no clear gain, so the shipped encoder stays."
    )
    return f"Learning from synonyms. Held-out ones found: {comparison}. {outcome}"


def add_mentions(
    pipeline: Pipeline,
    corpus: Annotated[Path, typer.Argument(help="A .spacy file with gold IDs.")],
    output: Folder,
) -> None:
    """Add a corpus's annotated mentions to a pipeline's names, without training."""
    with editing(pipeline, output) as nlp:
        count = find_normalizer(nlp).add_mentions(read_docs(corpus, nlp.vocab))
    typer.echo(f"Added {count:,} mentions and saved the pipeline to {output}")


def move(
    pipeline: Pipeline,
    terminology: Source,
    output: Folder,
    options: ReaderOptions = None,
    also: MoreSources = None,
) -> None:
    """Give a pipeline another release or terminology. Its models and added names stay."""
    with editing(pipeline, output) as nlp:
        normalizer = find_normalizer(nlp)
        normalizer.set_terminology(terminology_source(terminology, options, also))
    typer.echo(f"Saved {len(normalizer.terminology):,} concepts to {output}")


def strip(pipeline: Pipeline, output: Folder) -> None:
    """Save a pipeline without its training mentions."""
    # An earlier release saved all the words that spaCy had read.
    with editing(pipeline, output, exclude=["strings"]) as nlp:
        for _, component in nlp.components:
            if isinstance(component, ConceptNormalizer):
                component.forget_mentions()
        dictionary = find_normalizer(nlp).linker.dictionary
    typer.echo(
        f"Saved the pipeline to {output}. Its {len(dictionary.records()):,} added names stay, "
        "corrections from a review among them."
    )
