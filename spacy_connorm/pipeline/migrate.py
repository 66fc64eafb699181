"""Bringing what an earlier release saved to the present format. Nothing else knows old formats.

A state is that of a normalizer, of an assertion component or of a terminology alone.
"""

import json

from ..text.phrase_tables import DEFAULT_TABLE
from ..util.arrays import hash_strings
from ..util.storage import MIGRATIONS, State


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
    if "terminology.meta" in state:
        state["terminology.meta"] = _with_conventions(state["terminology.meta"])
    if "stages.network.words" in state:
        # These are words of the training notes.
        state["stages.network.words"] = hash_strings(json.loads(state["stages.network.words"]))
    return state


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
