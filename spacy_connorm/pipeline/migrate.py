"""Bringing what an earlier release saved to the present format. Nothing else knows old formats."""

import json

from ..text.phrase_tables import DEFAULT_TABLE
from ..util.storage import State


def migrated_assertion(state: State) -> State:
    """Format 2 saved the shipped tables beside the user's own. Only those are kept."""
    if "tables" in state:
        return state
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
