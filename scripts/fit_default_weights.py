"""Fit the decision's shipped weights, on HPO alone.

Each example is one of HPO's names, changed in one of the ways in which mentions differ from names.
"""

import json
import random
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import spacy
from spacy.util import minibatch

import spacy_connorm.ranking
from spacy_connorm.candidates import Hidden
from spacy_connorm.mentions import Mention
from spacy_connorm.ranking.decision import Labelled
from spacy_connorm.ranking.evidence_decision import Parameters
from spacy_connorm.ranking.features import list_features
from spacy_connorm.terminology import NameKind

OUTPUT = Path(spacy_connorm.ranking.__file__).with_name("default_weights.json")
EXAMPLES = 8000
# Hiding a name changes these for the gold alone, so they would give the answer away.
GIVEAWAYS = ["log_names", "preferred_name"]


class Examples:
    """Each method returns a mention's text, what it may not see, and its gold; or None."""

    def __init__(self, dictionary):
        self.dictionary = dictionary
        self.terminology = terminology = dictionary.terminology
        self.rng = random.Random(0)
        modifiers = [c.name for c in terminology.values() if "Clinical modifier" in c.types]
        self.modifiers = [name for name in modifiers if " " not in name]
        self.shares = {
            self.known: 0.2,
            self.paraphrased: 0.35,
            self.misspelt: 0.07,
            self.modified: 0.12,
            self.shortened: 0.08,
            self.unlisted: 0.18,
        }

    def __iter__(self):
        while True:
            [kind] = self.rng.choices(list(self.shares), list(self.shares.values()))
            example = None
            while example is None:
                row = self.terminology.name_concepts[
                    self.rng.randrange(len(self.terminology.names))
                ]
                example = kind(self.rng.choice(self.dictionary.names_of((int(row),))))
            yield example

    def known(self, name):
        return name.text, Hidden(), name.answer

    def paraphrased(self, name):
        if name.key != self.dictionary.names_of(name.answer)[0].key:
            return name.text, Hidden(keys=frozenset([name.key])), name.answer
        return None

    def misspelt(self, name):
        text = name.text
        if inside := [i for i in range(1, len(text) - 4) if text[i - 1 : i + 4].isalpha()]:
            i = self.rng.choice(inside)
            typo = self.rng.choice(["", text[i] * 2, self.rng.choice("aeiou")])
            return text[:i] + typo + text[i + 1 :], Hidden(), name.answer
        return None

    def modified(self, name):
        return self._unless_a_name(f"{self.rng.choice(self.modifiers)} {name.text.lower()}", name)

    def shortened(self, name):
        """Without the word that the most names have."""
        words = name.text.split()
        if len(words) < 3 or name.kind > NameKind.SYNONYM:
            return None
        words.remove(min(words, key=lambda word: self.dictionary.word_weights([word.lower()])[0]))
        return self._unless_a_name(" ".join(words), name)

    def unlisted(self, name):
        """The concept is gone. A parent whose name the mention holds is right, or else nothing."""
        parents = self.terminology.concept_parents[name.answer[0]].tolist()
        words = set(name.key.split())
        named = [
            (parent,)
            for parent in parents
            if any(words > set(n.key.split()) for n in self.dictionary.names_of((parent,)))
        ]
        return name.text, Hidden(concepts=frozenset(name.answer)), named[0] if named else ()

    def _unless_a_name(self, text, name):
        is_name = self.dictionary.equal_to(Mention.of(text).key)
        return None if is_name else (text, Hidden(), name.answer)


def unfittable_weights(fitted):
    """HPO has no documents, annotations or drugs, and almost no shared names, to fit these on."""
    exact = fitted["exact_loose"] + 1
    return {
        # An exact synonym beats a loose one, and a preferred name or an annotation beats both.
        "exact_synonyms": exact,
        "exact_preferred": exact + 1.5,
        "exact_training": exact + 1.5,
        "exact_added": exact + 1.5,
        "same_capitals": 1.0,
        "short_form": 3.0,
        # In HPO look-alikes are mostly forms of one word. Among drugs they are the danger.
        "look_alike": -1.0,
        # A string's share of the annotations is already a probability.
        "log_string_share": 1.0,
        "settled_exact_training": fitted["settled_exact_preferred"],
        "settled_exact_added": fitted["settled_exact_preferred"],
    }


def fit(config):
    linker = spacy.blank("en").add_pipe("concept_normalizer", config=config).linker
    labelled = []
    for batch in minibatch(islice(Examples(linker.dictionary), EXAMPLES), 500):
        queries = [linker.query(Mention.of(text), hidden=hidden) for text, hidden, _ in batch]
        for item, (_, _, gold) in zip(linker.generate(queries), batch, strict=True):
            item.features = [
                {name: value for name, value in row.items() if name not in GIVEAWAYS}
                for row in list_features(item)
            ]
            labelled.append(Labelled(item, gold))
    decision = linker.decision
    decision.prior = Parameters({}, 0.5, 0.0)
    decision.fit(labelled)
    weights = decision.parameters.weights | unfittable_weights(decision.parameters.weights)
    return asdict(decision.parameters) | {"weights": dict(sorted(weights.items()))}


if __name__ == "__main__":
    fitted = {"dictionary": fit({"encoder": None}), "encoder": fit({})}
    OUTPUT.write_text(json.dumps(fitted, indent=1) + "\n")
