"""Training a chain of configs and scoring each step, with the results kept on disk."""

import json
import os.path
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.cli.train import train
from spacy.util import load_config

from ..corpora import read_docs
from ..errors import ConnormError
from ..evaluation import report
from ..io.outputs import write_json
from ..pipeline.loading import find_normalizer
from .identity import contents

SPLITS = ("train", "dev", "test")
UPPER_BOUND = "+ gold (upper bound)"
Overrides = Mapping[str, Any]


def run_experiment(
    configs: Sequence[Path],
    data: Path,
    output: Path,
    overrides: Overrides,
    *,
    variants: Mapping[str, Overrides] | None = None,
    inject_gold: bool = False,
    add_dev: bool = False,
    keep_models: bool = False,
    gpu_id: int = -1,
) -> dict[str, dict[str, Any]]:
    """Train the configs in order on the splits in `data`, and return each row's test figures.

    A config that has `paths.previous` gets the pipeline of the config before it. `variants` are
    further rows: the last pipeline loaded with other settings. `add_dev` adds one in which its
    names include the dev mentions. Finished steps are not run again.
    """
    paths = {f"paths.{split}": data / f"{split}.spacy" for split in SPLITS}
    for path in [*configs, *paths.values()]:
        if not path.is_file():
            raise ConnormError(f"{path} does not exist. Check the path.")
    if len({config.stem for config in configs}) < len(configs):
        raise ConnormError("The configs need different file names, which name their results.")
    if (data / "terminology").exists():
        paths["paths.terminology"] = data / "terminology"
    # Only [paths]: elsewhere a word such as "training" may be a folder's name by chance.
    configured = [load_config(config).get("paths", {}) for config in configs]
    named = _named_files([overrides, *configured])
    settings = {
        "files": [contents(path) for path in [*configs, *paths.values(), *named]],
        "overrides": dict(overrides),
        "variants": variants,
        "inject_gold": inject_gold,
        "add_dev": add_dev,
    }
    _claim(output, json.loads(json.dumps(settings)))

    rows: dict[str, dict[str, Any]] = {}
    for config in configs:
        folder, result = output / config.stem, output / f"{config.stem}.json"
        if not result.is_file():
            start = time.monotonic()
            train(config, folder, use_gpu=gpu_id, overrides=_overrides(config, paths, overrides))
            minutes = round((time.monotonic() - start) / 60, 1)
            best, test = folder / "model-best", paths["paths.test"]
            step = {config.stem: _score(best, test, {}) | {"training_minutes": minutes}}
            if config == configs[-1]:
                for name, variant in (variants or {}).items():
                    step[f"{config.stem} {name}"] = _score(best, test, variant)
                if inject_gold:
                    step[f"{config.stem} {UPPER_BOUND}"] = _score(best, test, {}, inject_gold=True)
                if add_dev:
                    step[f"{config.stem} + dev"] = _score(best, test, {}, paths["paths.dev"])
            write_json(result, step)
        rows |= json.loads(result.read_bytes())
        paths["paths.previous"] = folder / "model-best"
    if not keep_models:
        for config in configs:
            shutil.rmtree(output / config.stem, ignore_errors=True)
    return rows


def _overrides(config: Path, paths: Mapping[str, Path], given: Overrides) -> dict[str, Any]:
    known = {f"paths.{name}" for name in load_config(config).get("paths", {})}
    return {**{key: str(path) for key, path in paths.items() if key in known}, **given}


def _named_files(setting: Any) -> Iterator[Path]:
    """Such as a terminology, a table of shorthand or a model's folder."""
    if isinstance(setting, Mapping | list):
        for value in setting.values() if isinstance(setting, Mapping) else setting:
            yield from _named_files(value)
    elif isinstance(setting, str) and os.path.exists(os.path.expanduser(setting)):
        yield Path(setting)


def _claim(output: Path, settings: dict[str, Any]) -> None:
    """Results of different settings must never be averaged together."""
    path = output / "settings.json"
    if not path.is_file():
        write_json(path, settings)
    elif json.loads(path.read_bytes()) != settings:
        raise ConnormError(
            f"{output} holds a run with other configs, data or options. Name another output "
            "folder, or delete this one."
        )


def _score(
    model: Path, test: Path, config: Overrides, more: Path | None = None, inject_gold: bool = False
) -> dict[str, Any]:
    nlp = spacy.load(model, config=dict(config))
    if more:
        find_normalizer(nlp).add_mentions(read_docs(more, nlp.vocab))
    docs = read_docs(test, nlp.vocab)
    outcomes = find_normalizer(nlp).outcomes(docs, use_labels=False, inject_gold=inject_gold)
    return report(outcomes)
