"""The rows of docs/papers.md. Run from the repository's root; run again to resume.

python benchmarks/papers.py xu askapatient --data assets
"""

import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path
from typing import Literal

import spacy
import typer
from spacy.util import load_config

from spacy_connorm import ConnormError
from spacy_connorm.corpora import read_docs, write_docs
from spacy_connorm.corpora.splits import given_folds
from spacy_connorm.evaluation import spread
from spacy_connorm.jobs.experiments import run_experiment

NORMALIZER = "components.concept_normalizer"
SEEDS = (0, 1, 2)


def script(name, *arguments):
    if subprocess.run([sys.executable, f"scripts/{name}.py", *map(str, arguments)]).returncode:
        sys.exit(1)


def configs(paper, *names):
    return [Path("configs", paper, f"{name}.cfg") for name in names]


def show(runs, title=""):
    for row, figures in spread(runs).items():
        each = " ".join(f"{100 * value:.1f}" for value in figures["runs"])
        print(
            f"| {row} {title} | {100 * figures['mean']:.2f} ± {100 * figures['sd']:.2f} | {each} |"
        )


def with_a_shorter_test_set(prepared, documents):
    shorter = prepared.with_name(f"{prepared.name}-{documents}")
    shutil.copytree(prepared, shorter, dirs_exist_ok=True)
    docs = read_docs(prepared / "test.spacy", spacy.blank("en").vocab)
    write_docs(islice(docs, documents), shorter / "test.spacy")
    return shorter


def with_fewer_steps(path, steps, output):
    config = load_config(path)
    config["training"] |= {"max_steps": steps, "eval_frequency": steps // 4}
    config["training"]["optimizer"]["learn_rate"]["total_steps"] = steps
    output.mkdir(parents=True, exist_ok=True)
    config.to_disk(output / path.name, interpolate=False)
    return output / path.name


def xu_table_2(corpus, folds, output, full, ranker_steps, **options):
    size = corpus if full else "small"
    chain = configs("xu", f"{size}_classifier", f"{size}_ranker")
    if size == "twadr":
        script("write_xu_configs", output / "configs")
        chain = [output / "configs" / path.name for path in chain]
    if ranker_steps:
        chain[1] = with_fewer_steps(chain[1], ranker_steps, output / "shorter")
    summed = {"+ classifier's score": {f"{NORMALIZER}.decision.scores": ["classifier", "ranker"]}}
    runs = [
        run_experiment(
            chain, fold, output / fold.name, variants=summed, inject_gold=True, **options
        )
        for fold in folds
    ]
    show(runs)


def xu_table_3(data, output, full, overrides, **options):
    ranker = configs("xu", "mcn_ranker" if full else "small_dictionary_ranker")

    def seeded(name, settings, **more):
        return [
            run_experiment(
                ranker,
                data,
                output / f"{name}-{seed}",
                overrides | settings | {"system.seed": seed},
                **options,
                **more,
            )
            for seed in SEEDS
        ]

    dictionary = run_experiment(configs("xu", "dictionary"), data, output / "dictionary", overrides)
    plain = seeded("plain", {f"{NORMALIZER}.loss.lambda_": 0.0, f"{NORMALIZER}.loss.mu": 0.0})
    counted = {"+ counts": {f"{NORMALIZER}.decision.scores": ["ranker", "log_string_share"]}}
    regularized = seeded("regularized", {}, inject_gold=True, variants=counted)
    show([dictionary])
    show(plain, "without the regularizer")
    show(regularized, "with the regularizer")


def luo(data, output, overrides, **options):
    vectors = data.with_name(f"{data.name}-vectors")
    if not vectors.exists():
        script("make_vectors", data, vectors)
    rows = run_experiment(configs("luo", "em", "em_ed"), data, output / "rules", overrides)
    with_vectors = overrides | {"paths.vectors": str(vectors)}
    rows |= run_experiment(
        configs("luo", "em_ed_dl"), data, output / "network", with_vectors, **options
    )
    for setting in ("all", "with_concept"):
        print(f"\n| {setting} | Accuracy | Micro P / R / F | Macro | Weighted |")
        for row, figures in rows.items():
            scores = figures[setting]
            averages = [scores[average].values() for average in ("micro", "macro", "weighted")]
            cells = (" / ".join(f"{100 * value:.1f}" for value in prf) for prf in averages)
            print(f"| {row} | {100 * scores['accuracy']:.1f} | {' | '.join(cells)} |")


def main(
    paper: Literal["xu", "luo"],
    corpus: str,
    data: Path = Path("assets"),
    umls: Path = Path("META"),
    size: Literal["small", "full"] = "small",
    gpu_id: int = -1,
    folds: int = 10,
    test_documents: int | None = None,
    ranker_steps: int | None = None,
):
    """`--size full` runs Xu's own settings, with BioBERT.

    `--folds` and `--test-documents` save time by taking only the first few, and
    `--ranker-steps` by a shorter schedule for Table 2.
    """
    by_fold = paper == "xu" and corpus in ("askapatient", "twadr")
    prepared = Path("corpus", f"{corpus}-folds" if by_fold else corpus)
    script(
        "prepare_corpus", corpus, data, prepared, "--umls", umls, "--fold", "all" if by_fold else 0
    )
    if test_documents and not by_fold:
        prepared = with_a_shorter_test_set(prepared, test_documents)
    output = Path("metrics", f"{paper}-{corpus}" + (f"-{size}" if paper == "xu" else ""))
    overrides = {f"{NORMALIZER}.spans_key": "sc"} if corpus in ("mcn", "share") else {}
    options = {"overrides": overrides, "gpu_id": gpu_id}
    if by_fold:
        xu_table_2(
            corpus, given_folds(prepared)[:folds], output, size == "full", ranker_steps, **options
        )
    elif paper == "xu":
        xu_table_3(prepared, output, size == "full", **options)
    else:
        luo(prepared, output, **options)


if __name__ == "__main__":
    try:
        typer.run(main)
    except ConnormError as error:
        sys.exit(f"Error: {error}")
