"""The figures of `connorm evaluate`, as the terminal shows them."""

from typing import Any

import typer

from ..context.pairs import ATTRIBUTES
from .tables import percent, print_table

_TITLES = {
    "cui_acc": "Strict accuracy",
    "cui_any_acc": "Any-gold accuracy",
    "cui_recall": "Candidate recall",
    "link_precision": "Precision of links",
}


def print_figures(figures: dict[str, Any]) -> None:
    if "mentions" in figures:
        _print_links(figures)
    if "mentions" in figures and "raw_text" in figures:
        typer.echo()
    if "raw_text" in figures:
        _print_raw_text(figures["raw_text"])
    if "facts" in figures:
        typer.echo()
        _print_facts(figures["facts"])


def _print_facts(scores: dict[str, float | None]) -> None:
    titles = {"found_f": "Found, F", "status": "Status", "absent_as_present": "Absent as present"}
    titles |= {f"{key}_f": f"{key.capitalize()}, F" for key in ("attributes", *ATTRIBUTES)}
    rows = [
        [title, percent(score)]
        for key, title in titles.items()
        if (score := scores.get(key)) is not None
    ]
    if (error := scores["status_calibration"]) is not None:
        rows.append(["Calibration error of the status", f"{error:.3f}"])
    print_table(["Status and attributes", "Score"], rows)


def _print_raw_text(figures: dict[str, Any]) -> None:
    rows = [
        [title, *(percent(figures[f"{prefix}_{key}"]) for key in "prf")]
        + [f"{count:,}" for count in figures[counts].values()]
        for title, prefix, counts in (
            ("By document", "cui_doc", "by_document"),
            ("By span", "cui", "by_span"),
        )
        if figures[counts]
    ]
    print_table(["Raw text", "Precision", "Recall", "F", "True", "False", "Missed"], rows)
    typer.echo()
    if figures["interval"]:
        low, high = map(percent, figures["interval"])
        typer.echo(
            f"95% interval of F by document: {low} to {high}, over {figures['documents']:,} "
            "documents."
        )
    if unknown := figures["unknown_gold"]:
        typer.echo(f"Gold concepts that the terminology lacks, all missed: {unknown:,}.")
    if unspotted := figures["unspotted_gold"]:
        typer.echo(
            f"Gold concepts of a kind that is not looked for, left out by document: {unspotted:,}."
        )
    _print_comparison(figures, " of F by document")


def _print_comparison(figures: dict[str, Any], of_what: str = "") -> None:
    if comparison := figures.get("comparison"):
        typer.echo(
            f"\nAgainst {comparison['with']}: {100 * comparison['difference']:+.2f} points"
            f"{of_what}, p = {comparison['p_value']:.4f} (paired permutation test over documents)"
        )


def _print_links(figures: dict[str, Any]) -> None:
    if figures["upper_bound"]:
        typer.echo("UPPER BOUND: the gold was injected among the candidates.\n")
    typer.echo(f"{'Mentions':<20}{figures['mentions']:>7,}")
    for key, title in _TITLES.items():
        if figures[key] is not None:
            typer.echo(f"{title:<20}{percent(figures[key]):>7}")
    if figures["interval"]:
        low, high = map(percent, figures["interval"])
        typer.echo(f"{'95% interval':<20}{low:>7} to {high}, of strict accuracy over documents")
    typer.echo(f"{'Calibration error':<20}{figures['calibration_error']:>7.3f}")
    if unknown := figures["unknown_gold"]:
        typer.echo(f"{unknown:,} mentions have a gold ID that the terminology lacks: all wrong.")

    unseen = {"Mentions": figures["unseen_mentions"], "Concepts": figures["unseen_concepts"]}
    typer.echo()
    print_table(
        ["Unseen in training", "Count", "Accuracy"],
        (
            [title, f"{part['mentions']:,}", percent(part["cui_acc"])]
            for title, part in unseen.items()
            if part["mentions"]
        ),
    )

    titles = {"All mentions": figures["all"], "Without CUI-less": figures["with_concept"]}
    settings = {title: scores for title, scores in titles.items() if scores}
    rows = [["Accuracy", *(percent(scores["accuracy"]) for scores in settings.values())]]
    for average in ("micro", "macro", "weighted"):
        cells = (" / ".join(map(percent, s[average].values())) for s in settings.values())
        rows.append([f"{average.capitalize()} P / R / F", *cells])
    typer.echo()
    print_table(["Over the gold classes", *settings], rows)
    typer.echo()
    print_table(
        ["Stage", "Share", "Accuracy"],
        ([name, *map(percent, stage.values())] for name, stage in figures["stages"].items()),
    )
    _print_comparison(figures)
