import json
from collections import Counter

import numpy as np
import pytest
import spacy
from helpers import ROOT, SITES, examples, link, marked, normalizer, python, site_docs, write
from spacy.cli.train import train
from spacy.util import load_config, load_model_from_config

from spacy_connorm import ConnormError
from spacy_connorm.corpora import read_docs, write_docs
from spacy_connorm.corpora.splits import make_folds
from spacy_connorm.jobs import experiments
from spacy_connorm.papers.luo_patterns import PatternSet, learn_patterns

CONFIGS = ROOT / "configs"
PREFIX = "components.concept_normalizer"
STEMS = ["anem", "ischem", "leukem", "urem", "septicem", "tox"]


def from_config(name, terminology, texts=(), overrides=None):
    settings = {"paths.terminology": str(terminology)} | (overrides or {})
    nlp = load_model_from_config(load_config(CONFIGS / name, overrides=settings), auto_fill=True)
    if texts:
        nlp.initialize(lambda: examples(nlp, [marked(nlp, *text) for text in texts]))
    return nlp


def steps(count, rate):
    return {
        "training.max_steps": count,
        "training.eval_frequency": count,
        "training.optimizer.learn_rate.total_steps": count,
        "training.optimizer.learn_rate.initial_rate": rate,
    }


@pytest.fixture(scope="module")
def data(tmp_path_factory, sites):
    folder = tmp_path_factory.mktemp("data")
    docs = site_docs(spacy.blank("en"), SITES[:20:5])
    for split in ("train", "dev", "test"):
        write_docs(docs, folder / f"{split}.spacy")
    return {
        "paths.train": str(folder / "train.spacy"),
        "paths.dev": str(folder / "dev.spacy"),
        "paths.terminology": str(sites),
    }


@pytest.fixture(scope="module")
def classifier(data, tiny_bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    settings = {f"{PREFIX}.generator.*.classifier.name": tiny_bert, "training.max_epochs": 0}
    settings |= {"training.optimizer.learn_rate.warmup_steps": 5} | steps(80, 0.01)
    train(CONFIGS / "xu/askapatient_classifier.cfg", folder, overrides=data | settings)
    return folder / "model-best"


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*/*.cfg")), ids=lambda path: path.stem)
def test_every_config_builds_without_a_download(path, terms):
    assert from_config(path, terms).pipe_names == ["concept_normalizer"]


@pytest.mark.slow
def test_the_other_corporas_configs_are_written_from_askapatients(terms, tmp_path):
    python(ROOT / "scripts/write_xu_configs.py", tmp_path)
    built = {path.stem: from_config(path, terms) for path in tmp_path.iterdir()}
    assert normalizer(built["twadr_ranker"]).linker.ranker.list_size == 20
    assert normalizer(built["twadr_classifier"]).linker.generator.stages[0].k == 20
    assert built["smm4h_classifier"].config["training"]["max_epochs"] == 40
    assert normalizer(built["smm4h_ranker"]).linker.ranker.loss.mu == 0.4


def test_xus_dictionary_stops_at_the_first_stage_that_matches(terms):
    nlp = from_config("xu/dictionary.cfg", terms, [("[pain] [pain] [MI]", ["NIL", "S1", "S4"])])
    texts = ["pain", "MI", "headache", "heart attack", "attack", "headach", "xxheadachex"]
    assert [(r.cui, r.source) for r in normalizer(nlp).normalize(texts)] == [
        (None, "cui_less"),
        ("S4", "training"),
        ("S4", "preferred"),
        ("D1", "synonyms"),
        ("D1", "tokens"),
        ("S4", "edit_distance"),
        ("S4", "trigrams"),
    ]


def test_short_lists_are_padded_with_the_most_frequent_concepts(terms):
    texts = [("[a] [b] [c]", ["D12", "D7", "D7"])]
    nlp = from_config("xu/mcn_ranker.cfg", terms, texts, {f"{PREFIX}.generator.k": 3})
    listed = [(c["cui"], c["source"]) for c in link(nlp, "MS").candidates]
    assert listed == [("D5", "synonyms"), ("D6", "synonyms"), ("D7", "padding")]


@pytest.mark.slow
def test_the_classifier_learns(classifier):
    nlp = spacy.load(classifier)
    assert nlp.meta["performance"]["cui_acc"] == 1.0
    assert [c["source"] for c in link(nlp, "lung bug").candidates] == ["classifier"] * 10


def test_a_classifier_that_starts_from_names_knows_them_untrained(terms, tiny_bert):
    settings = {f"{PREFIX}.generator.*.classifier.name": tiny_bert}
    nlp = from_config("xu/small_classifier.cfg", terms, [("[pain]", ["S2"])], settings)
    assert link(nlp, "atrial fibrillation").cui == "D7"

    stage = normalizer(nlp).linker.generator.stages[0]
    weights = next(stage.model.layers[0].layers[0].shims[0]._model.encoder.parameters())
    scores, backprop = stage.model.begin_update([("chest pain", ())])
    backprop(stage.model.ops.xp.eye(1, scores.shape[1], dtype="f"))
    row, column = np.unravel_index(int(weights.grad.abs().argmax()), weights.shape)
    weights.data[row, column] += 0.01
    slope = (stage.model.predict([("chest pain", ())])[0, 0] - scores[0, 0]) / 0.01
    assert float(slope) == pytest.approx(float(weights.grad[row, column]), rel=0.1)


@pytest.mark.slow
def test_the_ranker_takes_over_a_frozen_classifier(classifier, data, tiny_bert, tmp_path, connorm):
    settings = data | steps(2, 0.01) | {f"{PREFIX}.model.name": tiny_bert}
    with pytest.raises(ConnormError, match="A run trains one model"):
        train(CONFIGS / "xu/small_ranker.cfg", overrides=settings)
    settings |= {"paths.previous": str(classifier)}
    train(CONFIGS / "xu/small_ranker.cfg", tmp_path, overrides=settings)
    ranked = tmp_path / "model-last"
    by_classifier = spacy.load(ranked, config={f"{PREFIX}.decision.scores": ["classifier"]})
    before, after = (
        link(nlp, "lung bug").candidates for nlp in (spacy.load(classifier), by_classifier)
    )
    assert [c["cui"] for c in after] == [c["cui"] for c in before[:5]]
    assert link(spacy.load(ranked), "lung bug").candidates != after

    write_docs([marked(by_classifier, "[lung bug]", ["jawtip-atrophy"])], tmp_path / "odd.spacy")
    plain, injected = (
        connorm("evaluate", ranked, tmp_path / "odd.spacy", *flag).out.splitlines()
        for flag in ([], ["--inject-gold"])
    )
    assert plain[3].split() == ["Candidate", "recall", "0.00"]
    assert injected[0].startswith("UPPER BOUND")
    assert injected[5].split() == ["Candidate", "recall", "100.00"]


def test_luos_exact_match_folds_only_case_and_passes_on_what_is_ambiguous(terms):
    nlp = from_config(
        "luo/em.cfg", terms, [("[pain] [pain] [sore-nut] [sore nut]", ["S1", "D1", "S4", "S4"])]
    )
    texts = ["PAIN", "cold", "Sore Nut", "sore-nut", "type II diabetes"]
    assert [r.cui for r in normalizer(nlp).normalize(texts)] == ["S2", None, "S4", "S4", None]
    assert nlp(marked(nlp, "atrial fibrillation (AF). [AF]")).ents[0]._.cui is None


def test_patterns_are_generalised_and_scored():
    concepts = [[f"{stem}ia", f"{stem}ic"] for stem in STEMS]
    # Three concepts would teach hyper = hypo, and four pairs of concepts refute it.
    concepts += [[f"hyper{x}", f"hypo{x}"] for x in "abc"]
    concepts += [[f"{prefix}{x}"] for x in "defg" for prefix in ("hyper", "hypo")]
    patterns = learn_patterns(concepts, min_score=0.7, min_concepts=3)
    assert ("i", "c", "a", " ", 6, 0) in patterns
    assert ("mi", "c", "a", " ", 5, 0) not in patterns
    rewritten = {text for _, text in PatternSet(patterns).rewrite("hyperh ataxic gait")}
    assert rewritten == {"hyperh ataxia gait"}


@pytest.mark.slow
def test_edit_patterns_reach_a_name_are_saved_and_are_listed(tmp_path, connorm):
    rows = "".join(f"{stem},{stem}ia,{stem}ic\n" for stem in STEMS)
    table = write(tmp_path / "t.csv", f"id,name,synonyms\n{rows}A,ataxia,\n")
    from_config("luo/em_ed.cfg", table).to_disk(tmp_path / "saved")
    result = link(spacy.load(tmp_path / "saved"), "Ataxic")
    assert (result.cui, result.source) == ("A", "edit_patterns")
    for source in (table, tmp_path / "saved"):
        assert ["ic_", "ia_", "6", "0", "0.857"] in map(
            str.split, connorm("patterns", source).out.splitlines()
        )


@pytest.mark.slow
def test_the_network_reads_context_and_its_threshold_is_chosen_on_held_out_data(terms, tmp_path):
    nlp = spacy.blank("en")
    senses = [
        ("valve murmur [MS] {}", "D5"),
        ("{} [MS] brain lesions", "D6"),
        ("a {0} [w{0}]", "NIL"),
    ]
    docs = [marked(nlp, text.format(i), [cui]) for i in range(60) for text, cui in senses]
    write_docs(docs, tmp_path / "train.spacy")
    small = {"width": 16, "dense": 32}
    settings = {f"{PREFIX}.generator.*.network.{key}": value for key, value in small.items()}
    settings |= {f"paths.{split}": str(tmp_path / "train.spacy") for split in ("train", "dev")}
    settings |= {"paths.terminology": str(terms), f"{PREFIX}.sample_repeats": False}
    train(CONFIGS / "luo/em_ed_dl.cfg", tmp_path, overrides=settings | steps(60, 0.02))
    trained = spacy.load(tmp_path / "model-best")
    linked = [trained(marked(trained, text.format(77))).ents[0]._.cui for text, _ in senses]
    assert linked == ["D5", "D6", None]
    assert normalizer(trained).linker.decision.threshold > 0
    # Only the terminology's synonyms can have taught it this.
    assert link(trained, "infarction").candidates[0]["cui"] == "D1"


def test_made_folds_test_each_document_once_and_share_none(data, tmp_path):
    corpus, vocab = ROOT / data["paths.train"], spacy.blank("en").vocab
    tested = Counter()
    for fold in make_folds(corpus, tmp_path, 4, seed=0):
        texts = {
            s: {d.text for d in read_docs(fold / f"{s}.spacy", vocab)} for s in experiments.SPLITS
        }
        assert sum(map(len, texts.values())) == len(set().union(*texts.values())) == 16
        tested.update(texts["test"])
    assert list(tested.values()) == [1] * 16


@pytest.mark.slow
def test_crossval_resumes_and_reports_mean_and_spread(terms, tmp_path, connorm, monkeypatch):
    nlp = spacy.blank("en")
    for fold, (seen, cui) in enumerate([("ouch", "S2"), ("other", "S4")]):
        splits = {"train": (seen, cui), "dev": (seen, cui), "test": ("ouch", "S2")}
        for split, (text, gold) in splits.items():
            write_docs([marked(nlp, f"[{text}]", [gold])], tmp_path / f"fold-{fold}/{split}.spacy")
    command = ["crossval", CONFIGS / "luo/em.cfg", "--data", tmp_path, "-o", tmp_path / "out"]
    command += ["--set", f"paths.terminology={terms}"]
    trained = []

    def interrupted_once(config, folder, **options):
        trained.append(folder.parent.name)
        if len(trained) == 2:
            raise KeyboardInterrupt
        train(config, folder, **options)

    monkeypatch.setattr(experiments, "train", interrupted_once)
    assert not connorm(*command).ok
    assert connorm(*command).out.splitlines()[-1].split() == [
        "em",
        "50.00",
        "70.71",
        "0.00",
        "100.00",
    ]
    assert trained == ["fold-0", "fold-1", "fold-1"]
    assert json.loads((tmp_path / "out/summary.json").read_text())["em"]["runs"] == [1.0, 0.0]
    assert "other configs, data or options" in connorm(*command, "--set", "system.seed=1").error
