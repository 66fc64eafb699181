"""Dividing a corpus by document."""

import random
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import ConnormError
from .docs import read_docs, write_docs


def split_docs(docs: Sequence[Doc], shares: Mapping[str, float], seed: int) -> dict[str, list[Doc]]:
    """Documents with one text stay together, so that none is on both sides of a split."""
    by_text = defaultdict(list)
    for doc in docs:
        by_text[doc.text].append(doc)
    groups = [by_text[text] for text in sorted(by_text)]
    if len(groups) < len(shares):
        raise ConnormError(f"{len(groups)} distinct documents cannot fill {len(shares)} parts.")
    random.Random(seed).shuffle(groups)
    parts, start, reached = {}, 0, 0.0
    for index, (name, share) in enumerate(shares.items(), 1):
        reached += share / sum(shares.values())
        # Every part gets at least one.
        end = min(max(round(reached * len(groups)), start + 1), len(groups) - len(shares) + index)
        parts[name] = [doc for group in groups[start:end] for doc in group]
        start = end
    return parts


def given_folds(folder: Path) -> list[Path]:
    folds = [path for path in folder.iterdir() if re.fullmatch(r"fold-\d+", path.name)]
    if not folds:
        raise ConnormError(
            f"{folder} has no folds. Expected fold-0, fold-1 and so on, each with train.spacy, "
            "dev.spacy and test.spacy. To have folds made, name a .spacy file."
        )
    return sorted(folds, key=lambda path: int(path.name.removeprefix("fold-")))


def make_folds(corpus: Path, folder: Path, count: int, seed: int) -> list[Path]:
    """Each part is one fold's test set, and the dev set of the fold before it."""
    if count < 3:
        raise ConnormError(f"It takes at least 3 folds to train, choose and test, not {count}.")
    shares = {f"fold-{fold}": 1.0 for fold in range(count)}
    parts = list(split_docs(read_docs(corpus, Vocab()), shares, seed).values())
    for fold, name in enumerate(shares):
        test, dev, *rest = parts[fold:] + parts[:fold]
        splits = {"train": [doc for part in rest for doc in part], "dev": dev, "test": test}
        for split, docs in splits.items():
            write_docs(docs, folder / name / f"{split}.spacy")
    return [folder / name for name in shares]
