"""A linker's parts as one saved state, and back."""

from ..errors import ConnormError
from ..matching.candidates import Dictionary, Stage
from ..matching.candidates.stages.dense import Dense, Subword, VectorSearch
from ..models.encoder import Encoder
from ..models.transformer import quantized_state, restore_quantized
from ..ranking import Ranker
from ..util.storage import State, nest, section
from .linker import Linker


def save(linker: Linker) -> State:
    """All that the linker has read and learned."""
    state = linker.dictionary.state()
    state["shorthand"] = linker.shorthand.to_bytes()
    state |= nest("decision", linker.decision.state())
    state |= nest("stages", linker.generator.state(linker.dictionary))
    state |= nest("finder", linker.finder.state(linker.subword))
    if linker.encoder:
        state |= nest("encoder", linker.encoder.state())
    if linker.ranker:
        state["ranker_trust"] = linker.ranker.trust
    if linker.ranker and linker.ranker.is_trained:
        state["ranker_is_built_in"] = linker.ranker.is_built_in
        state["ranker"] = linker.ranker.model.to_bytes()
        state["ranker_reads_sentences"] = linker.ranker.reads_sentences
    for name, model in linker.models().items():
        state |= nest(f"onnx.{name}", quantized_state(model))
    return state


def restore(linker: Linker, state: State) -> None:
    """Undo `save`. The saved weights stay, also where the settings now add an encoder."""
    encoder = section("encoder", state)
    has_dense, has_subword = (bool(section(f"stages.{s.name}", state)) for s in (Dense, Subword))
    # A transformer that only gave second opinions can be left out.
    if (has_dense and not linker.encoder) or (has_subword and not linker.subword):
        raise ConnormError(
            "This pipeline's weights were fitted with its encoder, so it cannot be loaded "
            "without one. Build or train another with the setting that you want."
        )
    if linker.generator.find(Dense) is None and has_dense:
        raise ConnormError(
            "This pipeline's weights were fitted with the dense stage, so it cannot be loaded "
            "without it. Build another with --no-dense, or train one with dense set to false."
        )
    linker.use_dictionary(Dictionary.restore(state))
    linker.shorthand.from_bytes(state["shorthand"], linker.dictionary.rules)
    linker.decision.restore(section("decision", state))
    if linker.encoder and encoder:
        linker.encoder.restore(encoder)
    linker.generator.restore(section("stages", state), linker.dictionary)
    linker.finder.restore(section("finder", state), linker.subword)
    if linker.ranker:
        _restore_ranker(linker.ranker, state)
    for name, model in linker.models().items():
        restore_quantized(model, section(f"onnx.{name}", state))


def _restore_ranker(ranker: Ranker, state: State) -> None:
    ranker.is_trained, ranker.trust = "ranker" in state, state.get("ranker_trust")
    if not ranker.is_trained:
        return
    if state["ranker_is_built_in"] != ranker.is_built_in:
        raise ConnormError(
            "This pipeline's ranker was trained with another model than its setting now names. "
            "Load it with the model block that it was saved with."
        )
    ranker.model.from_bytes(state["ranker"])
    ranker.reads_sentences = state["ranker_reads_sentences"]


def take_over(linker: Linker, state: State) -> list[Stage]:
    """Load an earlier run's stages, which are returned, and the encoders that they search with."""
    stages, loaded = section("stages", state), list[Stage]()
    for stage in linker.generator.stages:
        if (
            isinstance(stage, VectorSearch)
            and stage.encoder
            and (own := section(stage.name, stages))
        ):
            # The vectors come from that run's encoder, and the weights were fitted on them.
            if isinstance(stage.encoder, Encoder):
                stage.encoder.restore(section("encoder", state))
            linker.decision.restore(section("decision", state))
            stage.restore(own, Dictionary.restore(state))
            loaded.append(stage)
    others = {
        k: v for k, v in stages.items() if not k.startswith((f"{Dense.name}.", f"{Subword.name}."))
    }
    return loaded + linker.generator.restore(others, linker.dictionary)
