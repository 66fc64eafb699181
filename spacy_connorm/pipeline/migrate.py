"""Bringing what an earlier release saved to the present format. Nothing else knows old formats.

A state is that of a normalizer, of an assertion component or of a terminology alone.
"""

import json
from collections import defaultdict

from spacy import registry

from ..ranking import EvidenceDecision
from ..text.phrase_tables import DEFAULT_TABLE
from ..util.arrays import hash_strings
from ..util.storage import MIGRATIONS, State, section

_USUAL_COSINE = 0.8


def from_format_1(state: State) -> State:
    """Add what format 2 saves beside it."""
    added = {
        # Its index holds English stems, whatever the pipeline's language.
        "language": "en.v1",
        "threshold": [None, None],
        "finder.least_score": 0.0,
        "ranker_reads_sentences": False,
    }
    return added | state


def from_format_2(state: State) -> State:
    """Rewrite each part that has changed, where the state has it."""
    if "cues" in state:
        return _own_tables(state)
    state = dict(state)
    if "ranker" in state:
        state["ranker_is_built_in"] = False
    if "terminology.meta" in state:
        state["terminology.meta"] = _with_conventions(state["terminology.meta"])
    if "stages.network.words" in state:
        # These are words of the training notes.
        state["stages.network.words"] = hash_strings(json.loads(state["stages.network.words"]))
    has_vectors = section("stages.dense", state) or section("stages.subword", state)
    if "encoder.model" in state and "decision.weights" in state and not has_vectors:
        state["decision.weights"] = _as_second_opinion(state["decision.weights"])
    return state


def _as_second_opinion(old: dict[str, float]) -> dict[str, float]:
    """Such a sieve weighed the transformer's cosine itself, where now it weighs a lead in it.

    The slope at a usual cosine becomes the lead's weight. What all candidates got there is taken
    from the two rows that had no cosine.
    """
    weights = defaultdict(float, {k: v for k, v in old.items() if "encoder" not in k})
    linear, high = old.get("encoder", 0.0), old.get("encoder_high", 0.0)
    weights["second_opinion"] = linear + 4 * high * _USUAL_COSINE**3
    for name in ("none", "split"):
        weights[name] -= linear * _USUAL_COSINE + high * _USUAL_COSINE**4
    weights["misspelt"] += old.get("encoder_doubt_of_typo", 0.0) * (1 - _USUAL_COSINE)
    return dict(weights)


def _with_conventions(meta: State) -> State:
    """Format 1 had keys of their own for two conventions, which format 2 passed on."""
    meta, named = dict(meta), dict(meta.get("conventions", {}))
    if "unspotted_ids" in meta:
        branches, roots = meta.pop("unspotted_types"), meta.pop("unspotted_ids")
        named["hpo"] = {"other_branches": branches, "roots": roots}
    if meta.pop("made_of_mentions", False):
        named["from_mentions"] = {}
    return meta | {"conventions": named}


def _own_tables(state: State) -> State:
    """The shipped cues and headings were saved beside the user's own. Only those are kept."""
    tables = {}
    for key in ("cues", "headings"):
        saved = json.loads(state[key])
        paths = saved["paths"]
        if len(saved["tables"]) < len(paths):
            # The language had no shipped table.
            paths = [path for path in paths if path != DEFAULT_TABLE]
        rows = dict(zip(paths, saved["tables"], strict=True))
        tables[key] = {path: own for path, own in rows.items() if path != DEFAULT_TABLE}
    return {"tables": json.dumps(tables).encode()}


MIGRATIONS.update({1: from_format_1, 2: from_format_2})


@registry.misc("spacy_connorm.EvidenceDecision.v1")
def make_switched_decision(
    held_out_share: float = 0.2,
    prior_strength: float = 1.0,
    min_cui_less_share: float = 0.05,
    composites: bool = True,
    readings: bool = True,
    context: bool = True,
    document: bool = True,
) -> EvidenceDecision:
    """The decision as saved configs name it, with a switch for each of its parts."""
    decision = EvidenceDecision(held_out_share, prior_strength, min_cui_less_share)
    decision.splits_composites, decision.weighs_readings = composites, readings
    decision.reads_context, decision.reads_document = context, document
    return decision
