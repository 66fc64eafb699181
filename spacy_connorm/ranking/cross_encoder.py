"""A Hugging Face transformer as the ranker's model: it reads a text with one candidate's names."""

from collections.abc import Callable, Sequence
from typing import Any

from spacy import registry
from thinc.api import Linear, Model, zero_init
from thinc.types import Floats2d

from ..models.transformer import Segments, Transformer
from .shortlist import Shortlist

DEFAULT_CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# The head starts at zero and shares the transformer's small learning rate. This lets it keep up.
_HEAD_GAIN = 5.0
_WORDS_AROUND = 7


@registry.architectures("spacy_connorm.CrossEncoder.v1")
def build_cross_encoder(
    name: str = DEFAULT_CROSS_ENCODER,
    max_length: int = 32,
    transformer_config: dict[str, Any] | None = None,
) -> Model[Sequence[Shortlist], Floats2d]:
    """For each candidate, the score of `[CLS] mention [SEP] synonym [SEP] synonym ...`.

    name (str): A Hugging Face model's name or folder. It is fetched when training starts.
    max_length (int): The most word pieces in a pair.
    transformer_config (dict): Overrides for the model's own config, such as its dropout.
    """
    transformer = Transformer(name, "cls", max_length, transformer_config)
    layers: list[Model] = [transformer, Linear(nO=1, init_W=zero_init)]
    return Model("connorm-cross-encoder", _forward, init=_init, layers=layers)


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    transformer, head = model.layers
    head.set_dim("nI", transformer.initialize().get_dim("nO"))
    head.initialize()


def _forward(model: Model, lists: Sequence[Shortlist], is_train: bool) -> tuple[Any, Callable]:
    transformer, head = model.layers
    pairs: list[Segments] = [(_text(own), names) for own in lists for names in own.names]
    # Scoring equal pairs once also makes their ties exact.
    distinct = pairs if is_train else list(dict.fromkeys(pairs))
    vectors, backprop_transformer = transformer(distinct, is_train)
    scores, backprop_head = head(vectors, is_train)
    if not is_train:
        rows = {pair: row for row, pair in enumerate(distinct)}
        scores = scores[[rows[pair] for pair in pairs]]
    return scores * _HEAD_GAIN, lambda d: backprop_transformer(backprop_head(d * _HEAD_GAIN))


def _text(own: Shortlist) -> str:
    mention = own.mention
    if not (mention.before or mention.after):
        return mention.text
    if not own.evidence:
        return f"{mention.text} | {mention.context(5)}"
    before, after = mention.before.split()[-_WORDS_AROUND:], mention.after.split()[:_WORDS_AROUND]
    headings = [f"{heading}:" for heading in mention.headings if heading]
    return " ".join([*headings[-1:], *before, f"[{mention.text}]", *after])
