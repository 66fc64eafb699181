"""The shipped weights of the decision, the finder, the choice and the ICD-10-CM coder.

priors.json has the hand-set ones. The scripts named fit_*.py make the other files.
"""

import json
from pathlib import Path

from ...matching.readings.reading import Priors
from ...util.storage import State

FOLDER = Path(__file__).parent
FINDER, CHOICE = FOLDER / "finder.json", FOLDER / "choice.json"
HAND_SET = json.loads((FOLDER / "priors.json").read_bytes())
READING_PRIORS = Priors(**HAND_SET["readings"])
RANKER_TRUST = HAND_SET["ranker_trust"]


def shipped(level: str) -> State:
    """The state for a level: "subword" with that encoder, and "no_meaning" without it."""
    fitted = json.loads((FOLDER / f"{level}.json").read_bytes())
    weights = HAND_SET["weights"] | fitted["weights"]
    return fitted | {"weights": weights, "with_document": HAND_SET["with_document"]}
