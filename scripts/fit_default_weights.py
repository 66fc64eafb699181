"""Fit the weights of the untrained decision. Run it after changing a feature or the encoder.

python scripts/fit_default_weights.py DATA [LEVEL ...], with DATA as for the subword encoder
"""

import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import spacy
import typer
from altered_names import AlteredNames
from spacy.util import minibatch
from written_mentions import held_out_synonyms, in_sentences, medmentions, model_labelled, mondo

from spacy_connorm.index.dictionary import Dictionary
from spacy_connorm.linking.passes import add_composites
from spacy_connorm.mentions import Mention
from spacy_connorm.ranking.decision import Labelled
from spacy_connorm.ranking.evidence_decision import Parameters
from spacy_connorm.ranking.features.table import add_features
from spacy_connorm.ranking.weights import FOLDER, HAND_SET
from spacy_connorm.terminology import load_terminology
from spacy_connorm.training.lists import generate_lists, without_concepts

LEVELS = {"no_meaning": {"encoder": None}, "subword": {"model": None}}
ALTERED_NAMES, HELD_OUT_SYNONYMS = 1500, 400
# In made-up examples these would learn how those are drawn and hidden, not how people write.
GIVEAWAYS = ["names_lead", "children_lead", "preferred_name"]
# These differ from one terminology to the next, so only training on it can weigh them.
LOCAL = [
    f"{kind}log_{what}" for kind in ("", "settled_", "rival_") for what in ("names", "children")
]
# The examples have no drugs, among which these matter most.
KEPT_AS_SET = ["look_alike", "real_look_alike"]
# The share of written mentions that are shown again without their concept and all above it.
WITHOUT_CONCEPT = 0.03


def batches(linker, examples, is_made_up=False):
    """Lists of candidates without composites, whose parts need weights to be linked."""
    for batch in minibatch(examples, 500):
        mentions = (Mention.of(text) if isinstance(text, str) else text for text, _, _ in batch)
        queries = [
            linker.query(m, hidden) for m, (_, hidden, _) in zip(mentions, batch, strict=True)
        ]
        pairs = zip(generate_lists(linker, queries), batch, strict=True)
        labelled = [Labelled(item, gold) for item, (_, _, gold) in pairs if item.query.stems]
        yield (
            linker,
            [x for x in labelled if not (is_made_up and x.candidates.is_exact)],
            is_made_up,
        )


def examples(config, data):
    def linker_for(terminology):
        nlp = spacy.blank("en")
        linker = nlp.add_pipe("concept_normalizer", config=config).linker
        linker.use_dictionary(Dictionary(terminology, linker.rules))
        linker.decision.splits_composites = False
        return linker

    hpo = linker_for(load_terminology("hpo"))
    names = hpo.dictionary
    written = [*batches(hpo, model_labelled(names)), *batches(hpo, medmentions(names, data))]
    written += batches(hpo, in_sentences(names, data))
    diseases = linker_for(mondo(data))
    written += batches(diseases, medmentions(diseases.dictionary, data))
    for linker, labelled, _ in written:
        yield linker, labelled, False
        inexact = [x for x in labelled if x.gold and not x.candidates.is_exact]
        yield linker, without_concepts(linker, inexact[:: round(1 / WITHOUT_CONCEPT)]), False
    yield from batches(hpo, held_out_synonyms(names, HELD_OUT_SYNONYMS), True)
    yield from batches(hpo, islice(AlteredNames(names), ALTERED_NAMES), True)


def fit(groups):
    decision = groups[0][0].decision
    fit_weights(decision, groups, with_composites=False)
    # The parts of a composite are linked with the weights fitted so far.
    for linker, labelled, _ in groups:
        linker.decision.restore(decision.state())
        add_composites(linker, [item for item, _ in labelled])
    fit_weights(decision, groups, with_composites=True)
    state = decision.state()
    # A hand-set weight that no example moved is not a fitted one.
    weights = {
        k: v for k, v in sorted(state["weights"].items()) if v != HAND_SET["weights"].get(k, 0)
    }
    shares = {key: round(state[key], 4) for key in ("cui_less_share", "exact_cui_less_share")}
    return {"weights": weights, **shares, "threshold": state["threshold"]}


def fit_weights(decision, groups, with_composites):
    for _, labelled, is_made_up in groups:
        add_features([item for item, _ in labelled])
        for item, _ in labelled:
            item.features = item.features.without(LOCAL + GIVEAWAYS * is_made_up)
    decision.prior = Parameters(HAND_SET["weights"])
    labelled = [example for _, labelled, _ in groups for example in labelled]
    decision.fit([example for example in labelled if with_composites or len(example.gold) < 2])
    weights = decision.parameters.weights | {k: HAND_SET["weights"][k] for k in KEPT_AS_SET}
    decision.parameters = replace(decision.parameters, weights=weights)


def main(data: Path, levels: list[str] | None = typer.Argument(None)):  # noqa: B008
    for level in levels or LEVELS:
        fitted = fit(list(examples(LEVELS[level], data)))
        (FOLDER / f"{level}.json").write_text(json.dumps(fitted, indent=1) + "\n")


if __name__ == "__main__":
    typer.run(main)
