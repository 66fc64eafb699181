"""Write the configs for TwADR-L and SMM4H-17, which are AskAPatient's with other settings.

python scripts/write_xu_configs.py FOLDER
"""

from pathlib import Path

import typer
from spacy.util import load_config

XU = Path(__file__).parent.parent / "configs" / "xu"
NORMALIZER, RATE = "components.concept_normalizer", "training.optimizer.learn_rate"
PLACES = {
    "candidates": [f"{NORMALIZER}.generator.k", f"{NORMALIZER}.generator.*.classifier.k"],
    "list_size": [f"{NORMALIZER}.list_size"],
    "regularizer": [f"{NORMALIZER}.loss.lambda_", f"{NORMALIZER}.loss.mu"],
    "batch": ["training.batcher.size"],
    "epochs": ["training.max_epochs"],
    "steps_per_epoch": ["training.eval_frequency"],
    "rate": [f"{RATE}.initial_rate"],
    "warmup": [f"{RATE}.warmup_steps"],
    "steps": [f"{RATE}.total_steps"],
}
# Where table A1 of Xu, Zhang & Bethard 2020 differs from its settings for AskAPatient.
TABLE_A1 = {
    "twadr_classifier": {
        "candidates": 20,
        "batch": 16,
        "steps_per_epoch": 301,
        "rate": 5e-5,
        "warmup": 903,
        "steps": 9030,
    },
    "twadr_ranker": {
        "candidates": 20,
        "list_size": 20,
        "regularizer": 0.4,
        "steps_per_epoch": 301,
        "warmup": 301,
        "steps": 3010,
    },
    "smm4h_classifier": {
        "epochs": 40,
        "steps_per_epoch": 166,
        "rate": 5e-5,
        "warmup": 664,
        "steps": 6640,
    },
    "smm4h_ranker": {
        "regularizer": 0.4,
        "epochs": 20,
        "steps_per_epoch": 333,
        "rate": 3e-5,
        "warmup": 666,
        "steps": 6660,
    },
}


def main(folder: Path):
    folder.mkdir(parents=True, exist_ok=True)
    for name, settings in TABLE_A1.items():
        overrides = {place: value for key, value in settings.items() for place in PLACES[key]}
        base = XU / f"askapatient_{name.partition('_')[2]}.cfg"
        load_config(base, overrides).to_disk(folder / f"{name}.cfg", interpolate=False)


if __name__ == "__main__":
    typer.run(main)
