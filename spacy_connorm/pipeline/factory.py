"""The config of `concept_normalizer`, and its assembly from the registered blocks."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.language import Language
from thinc.api import ConfigValidationError, Model

from ..errors import ConnormError
from ..lang import language_rules
from ..linking.linker import Linker
from ..matching.candidates import Sieve
from ..matching.candidates.stages.dense import Dense
from ..models.encoder import Encoder
from ..ranking import Decision, ListwiseLoss, Ranker
from ..ranking.cross_encoder import build_cross_encoder
from ..ranking.list_transformer import NAME as SHIPPED_RANKER
from ..terminology import load_terminology
from ..terminology.presets import CLINICAL
from ..text.shorthand import DEFAULT_SHORTHAND, Shorthand
from ..training.encoder_tuning import EncoderTuning
from ..training.subword_tuning import SubwordTuning
from .normalizer import ConceptNormalizer
from .tokenizer import use_linear_tokenizer

DEFAULT_CONFIG = {
    "terminology": CLINICAL,
    "language": None,
    "spans_key": None,
    "labels": None,
    "label_types": None,
    "threshold": None,
    "expand_abbreviations": True,
    "shorthand": DEFAULT_SHORTHAND,
    "ingredients": False,
    "transformers": True,
    "backend": "float32",
    "sample_repeats": True,
    "keep_mentions": True,
    "list_size": 8,
    "ranker_reads": None,
    "generator": {"@misc": "spacy_connorm.DefaultSieve.v2"},
    "encoder": {"@misc": "spacy_connorm.Encoder.v1", "name": None},
    "tuning": None,
    "model": {"@architectures": "spacy_connorm.Ranker.v1", "name": None},
    "loss": {"@misc": "spacy_connorm.ListwiseLoss.v1"},
    "decision": {"@misc": "spacy_connorm.EvidenceDecision.v2"},
    "scorer": {"@scorers": "spacy_connorm.LinkScorer.v1"},
}


@Language.factory(
    "concept_normalizer",
    default_config=DEFAULT_CONFIG,
    assigns=["token.ent_kb_id", "span._.cui", "span._.cuis", "span._.cui_score"],
    default_score_weights={
        "cui_acc": 0.0,
        "cui_proven": 1.0,
        "cui_recall": 0.0,
        "cui_any_acc": None,
        "cui_p": None,
        "cui_r": None,
        "cui_f": None,
        "cui_doc_p": None,
        "cui_doc_r": None,
        "cui_doc_f": None,
    },
)
def make_concept_normalizer(
    nlp: Language,
    name: str,
    terminology: str | dict[str, Any] | list[str | dict[str, Any]] | None,
    language: str | None,
    spans_key: str | None,
    labels: list[str] | None,
    label_types: dict[str, list[str]] | None,
    threshold: float | None,
    expand_abbreviations: bool,
    shorthand: str | list[str] | None,
    ingredients: bool,
    transformers: bool,
    backend: str,
    sample_repeats: bool,
    keep_mentions: bool,
    list_size: int,
    generator: Sieve,
    encoder: Encoder | None,
    tuning: EncoderTuning | SubwordTuning | None,
    model: Model | None,
    loss: ListwiseLoss,
    decision: Decision,
    scorer: Callable | None,
    ranker_reads: str | None = None,
) -> ConceptNormalizer:
    """This also runs in `spacy.load`, so it opens no terminology and fetches no model."""
    if terminology is None:
        # spaCy's commands print this kind of error without a traceback.
        raise ConfigValidationError(title="The terminology is null. Give --paths.terminology.")
    for label in label_types or {}:
        if ":" in label or "=" in label:
            raise ConnormError(
                f"The label {label!r} cannot be a key of label_types: spaCy's config file "
                "corrupts keys with ':' or '='. Rename the label."
            )
    use_linear_tokenizer(nlp)
    is_shipped = model is not None and model.name == SHIPPED_RANKER
    if is_shipped and (ranker_reads == "mentions" or decision.uses_ranker):
        # The shipped ranker cannot work from names alone.
        model, is_shipped = build_cross_encoder(), False
    has_ranker = encoder is not None if is_shipped else transformers
    has_encoder = transformers and encoder and (encoder.is_named or generator.find(Dense))
    linker = Linker(
        partial(load_terminology, terminology),
        generator=generator,
        encoder=encoder if has_encoder else None,
        by_meaning=encoder is not None,
        ranker=Ranker(model, loss, int(list_size), ranker_reads) if model and has_ranker else None,
        decision=decision,
        shorthand=Shorthand(shorthand, language_rules(language or nlp.lang or "xx")),
        label_types=label_types or {},
        ingredients=ingredients,
        backend=backend,
    )
    return ConceptNormalizer(
        nlp,
        linker,
        name,
        spans_key=spans_key,
        labels=labels,
        threshold=None if threshold is None else float(threshold),
        expand_abbreviations=expand_abbreviations,
        sample_repeats=sample_repeats,
        keep_mentions=keep_mentions,
        tuning=tuning,
        scorer=scorer,
    )
