from statistics import mean

import pytest
import spacy
from helpers import SITES, examples, link, marked, normalizer, pipeline

from spacy_connorm import ConnormError
from spacy_connorm.corpora import write_docs


def sample(nlp, right=9):
    """Exact names are right, and "odd X atrophy" is that atrophy so many times in ten."""
    docs = [marked(nlp, f"[{site} infection]", [f"{site}-infection"]) for site in SITES]
    for row, site in enumerate(SITES):
        docs.append(
            marked(nlp, f"[odd {site} atrophy]", [f"{site}-atrophy" if row % 10 < right else "NIL"])
        )
    return docs


@pytest.mark.slow
def test_scores_move_to_the_samples_frequencies(sites):
    nlp = pipeline(sites)

    def mean_score():
        return mean(link(nlp, f"odd {site} atrophy").score for site in SITES)

    assert mean_score() > 0.83
    result = normalizer(nlp).calibrate(sample(nlp, right=8))
    assert mean_score() == pytest.approx(0.8, abs=0.02)
    assert result.mentions == 200 and result.accuracy == pytest.approx(0.9, abs=0.02)
    assert not normalizer(nlp).linker.dictionary.counts


@pytest.mark.slow
def test_the_command_picks_a_threshold_for_a_precision(sites, tmp_path, connorm):
    nlp = pipeline(sites, threshold=0)
    nlp.to_disk(tmp_path / "model")
    write_docs(sample(nlp), tmp_path / "dev.spacy")
    result = connorm("calibrate", tmp_path / "model", tmp_path / "dev.spacy", "--precision", 0.99)
    assert result.ok and "Precision of links" in result.out
    loaded = spacy.load(tmp_path / "model")
    assert link(loaded, "odd lip atrophy").cui is None
    assert link(loaded, "lip infection").cui == "lip-infection"


@pytest.mark.slow
def test_a_calibration_from_python_outlives_the_threshold_setting(sites, tmp_path):
    nlp = pipeline(sites, threshold=0)
    normalizer(nlp).calibrate(sample(nlp), precision=0.99)
    nlp.to_disk(tmp_path / "first")
    spacy.load(tmp_path / "first").to_disk(tmp_path / "second")
    copies = [
        spacy.load(tmp_path / "second"),
        pipeline(sites, threshold=0).from_bytes(nlp.to_bytes()),
    ]
    assert [link(copy, "odd lip atrophy").cui for copy in copies] == [None, None]
    lower = spacy.load(tmp_path / "second", config={"components.concept_normalizer.threshold": 0.1})
    assert link(lower, "odd lip atrophy").cui == "lip-atrophy"


@pytest.mark.slow
def test_a_sample_that_was_trained_on_is_hidden_from_itself(sites):
    nlp = pipeline(sites)
    nlp.initialize(lambda: examples(nlp, sample(nlp)))
    assert normalizer(nlp).calibrate(sample(nlp)).accuracy < 0.97


@pytest.mark.parametrize(
    ("part", "precision", "message"),
    [
        (slice(10), None, "at least 50 mentions"),
        (slice(None), 95, "as in 0.95"),
        (slice(None), 1.0, "No threshold"),
    ],
)
def test_a_refusal_changes_nothing(sites, part, precision, message):
    nlp = pipeline(sites)
    docs = sample(nlp)[part]
    if precision == 1.0:
        docs = [marked(nlp, f"[{site} infection]", ["lip-atrophy"]) for site in SITES]
    before = normalizer(nlp).linker.decision.state()
    with pytest.raises(ConnormError, match=message):
        normalizer(nlp).calibrate(docs, precision=precision)
    assert normalizer(nlp).linker.decision.state() == before


@pytest.mark.slow
def test_cui_less_is_learned_from_a_corpus_without_it(sites):
    def linked(share):
        nlp = pipeline(sites, decision={"min_cui_less_share": share})
        # A new word that is no synonym teaches that a half match is enough.
        docs = [marked(nlp, f"[{site} shrinkage]", [f"{site}-atrophy"]) for site in SITES]
        nlp.initialize(lambda: examples(nlp, docs))
        return link(nlp, "toenail shrinkage")

    taught, untaught = linked(0.2), linked(0.0)
    assert taught.cui is None
    assert taught.score > (untaught.score if untaught.cui is None else 0.5)
