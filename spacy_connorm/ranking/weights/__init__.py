"""The weights of an untrained decision.

priors.json has the hand-set ones. scripts/fit_finder.py fits finder.json, and
scripts/fit_default_weights.py the other files.
"""

import json
from pathlib import Path

from ...matching.readings.reading import Priors
from ...util.storage import State

FOLDER = Path(__file__).parent
# The file for each level. MiniLM is the default transformer.
FILES = {
    "dictionary": "dictionary.json",
    "encoder": "minilm.json",
    "dense": "minilm_dense.json",
    "no_meaning": "no_meaning.json",
    "subword": "subword.json",
    "subword+encoder": "subword_minilm.json",
    "subword+dense": "subword_minilm_dense.json",
}
FINDER = FOLDER / "finder.json"
HAND_SET = json.loads((FOLDER / "priors.json").read_bytes())
READING_PRIORS = Priors(**HAND_SET["readings"])


def shipped(level: str) -> State:
    fitted = json.loads((FOLDER / FILES[level]).read_bytes())
    weights = HAND_SET["weights"] | fitted["weights"]
    return fitted | {"weights": weights, "with_document": HAND_SET["with_document"]}
