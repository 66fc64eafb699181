from collections.abc import Mapping, Sequence
from statistics import mean, stdev
from typing import Any


def spread(runs: Sequence[Mapping[str, Mapping[str, Any]]]) -> dict[str, dict[str, Any]]:
    """Each row's strict accuracy over several runs: mean, sample standard deviation and range."""
    summary = {}
    for row in runs[0]:
        values = [run[row]["cui_acc"] for run in runs]
        summary[row] = {
            "mean": mean(values),
            "sd": stdev(values) if len(values) > 1 else 0.0,
            "min": min(values),
            "max": max(values),
            "runs": values,
        }
    return summary
