"""Fit the decision's shipped weights, on HPO alone.

Each example is one of HPO's names, looked up with that name hidden. Some are misspelt first,
some keep their name in view, and some lose their whole concept, which makes them CUI-less.
"""

import json
import random
from dataclasses import asdict
from pathlib import Path

import spacy
from spacy.util import minibatch

import spacy_connorm.ranking
from spacy_connorm.candidates import Hidden
from spacy_connorm.mentions import Mention
from spacy_connorm.ranking.decision import Labelled, Parameters

OUTPUT = Path(spacy_connorm.ranking.__file__).with_name("default_weights.json")
SHARES = {"unseen": 0.5, "known": 0.25, "misspelt": 0.1, "cui_less": 0.15}
EXAMPLES = 8000
PRIOR_STRENGTH = 1.0


def unfittable_weights(fitted):
    """HPO has no annotated mentions, no added names and almost no shared ones to fit these on."""
    # An exact name beats a loose synonym, and the same capitals beat other ones.
    kinds = ["exact_preferred", "exact_synonyms", "exact_training", "exact_added"]
    weights = dict.fromkeys(kinds, fitted["exact_loose"] + 1) | {"same_capitals": 1.0}
    # A string's share of the annotations is already a probability.
    weights["log_string_share"] = 1.0
    for kind in ("exact_training", "exact_added"):
        weights[f"settled_{kind}"] = fitted["settled_exact_preferred"]
    return weights


def misspell(text, rng):
    inside = [i for i in range(1, len(text) - 4) if text[i - 1 : i + 4].isalpha()]
    if not inside:
        return text
    i = rng.choice(inside)
    typo = rng.choice(["", text[i] * 2, rng.choice("aeiou")])
    return text[:i] + typo + text[i + 1 :]


def make_queries(linker, rng):
    dictionary = linker.dictionary
    while True:
        concept = rng.randrange(len(dictionary.terminology))
        names = dictionary.names_of((concept,))
        name = rng.choice(names)
        if all(other.key == name.key for other in names):
            continue
        [kind] = rng.choices(list(SHARES), list(SHARES.values()))
        text = misspell(name.text, rng) if kind == "misspelt" else name.text
        hidden = {
            "unseen": Hidden(keys=frozenset([name.key])),
            "cui_less": Hidden(concepts=frozenset([concept])),
        }.get(kind, Hidden())
        gold = () if kind == "cui_less" else (concept,)
        yield linker.query(Mention.of(text), hidden=hidden), gold


def fit(config):
    linker = spacy.blank("en").add_pipe("concept_normalizer", config=config).linker
    source = make_queries(linker, random.Random(0))
    queries, golds = zip(*(next(source) for _ in range(EXAMPLES)), strict=True)
    lists = [item for batch in minibatch(queries, 500) for item in linker.generate(batch)]
    decision = linker.decision
    decision.prior, decision.prior_strength = Parameters({}, 0.5, 0.0), PRIOR_STRENGTH
    decision.fit([Labelled(item, gold) for item, gold in zip(lists, golds, strict=True)])
    weights = decision.parameters.weights | unfittable_weights(decision.parameters.weights)
    return asdict(decision.parameters) | {"weights": dict(sorted(weights.items()))}


if __name__ == "__main__":
    fitted = {"dictionary": fit({"encoder": None}), "encoder": fit({})}
    OUTPUT.write_text(json.dumps(fitted, indent=1) + "\n")
