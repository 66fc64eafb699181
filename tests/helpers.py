"""Invented data and small builders that the tests share."""

import functools
import itertools
import subprocess
import sys
from pathlib import Path

import spacy
from spacy.tokens import Span
from spacy.training import Example

ROOT = Path(__file__).parent.parent

TERMS = """id,name,types,alt_ids,synonyms
D1,Myocardial infarction,Disease,OLD1,heart attack|MI
D2,Diabetes mellitus,Disease,,
D3,Type 1 diabetes,Disease,,
D4,Type 2 diabetes,Disease,,
D5,Mitral stenosis,Disease,,MS
D6,Multiple sclerosis,Disease,,MS
D7,Atrial fibrillation,Disease,,
D8,beta-Thalassemia,Disease,,
D9,alpha-Thalassemia,Disease,,
D10,Acute lymphoblastic leukemia,Disease,,ALL
D11,Acquired immunodeficiency syndrome,Disease,,AIDS
D12,Pneumonia,Disease,,
D13,St. Louis encephalitis,Disease,,
D14,Common cold,Disease,,cold
D15,Breast cancer,Disease,,
D16,Ovarian cancer,Disease,,
S1,Chest pain,Symptom,,
S2,Pain,Symptom,,
S3,Feeling chilly,Symptom,,cold
S4,Headache,Symptom,,
M1,Prednisone,Drug,,
"""

SITES = ["kidney", "liver", "lung", "heart", "skin", "bone", "brain", "eye", "ear", "nose"]
SITES += ["spleen", "colon", "knee", "hand", "foot", "neck", "spine", "hip", "jaw", "lip"]
SITES = [f"{site}{part}" for site in SITES for part in ("", "let", "wall", "tip", "base")]
# A concept's name, and the unrelated word that the invented corpus uses for it.
TROUBLES = {"neoplasm": "lump", "hemorrhage": "bleed", "infection": "bug", "atrophy": "wasting"}


def site_terms():
    rows = [f"{s}-{t},{s} {t},{t}" for s, t in itertools.product(SITES, TROUBLES)]
    return "id,name,types\n" + "\n".join(rows) + "\n"


def site_docs(nlp, sites):
    return [
        marked(nlp, f"Seen for [{site} {word}] today.", [f"{site}-{trouble}"])
        for site, (trouble, word) in itertools.product(sites, TROUBLES.items())
    ]


def marked(nlp, text, ids=(), label="PROBLEM", spans_key=None):
    """A Doc whose mentions are the parts of the text in square brackets."""
    plain, offsets = "", []
    for index, part in enumerate(text.replace("]", "[").split("[")):
        if index % 2:
            offsets.append((len(plain), len(plain + part)))
        plain += part
    doc = nlp.make_doc(plain)
    kb_ids = itertools.chain(ids, itertools.repeat(""))
    spans = [
        doc.char_span(*pair, label, kb_id) for pair, kb_id in zip(offsets, kb_ids, strict=False)
    ]
    assert all(isinstance(span, Span) for span in spans)
    if spans_key:
        doc.spans[spans_key] = spans
    else:
        doc.ents = spans
    return doc


def examples(nlp, docs):
    return [Example(nlp.make_doc(doc.text), doc) for doc in docs]


def pipeline(terminology, spotter=False, **config):
    """`spotter` may also be the spotter's method."""
    nlp = spacy.blank("en")
    if spotter:
        nlp.add_pipe("concept_spotter", config={} if spotter is True else {"method": spotter})
    defaults = {"terminology": str(terminology), "encoder": None, "model": None}
    nlp.add_pipe("concept_normalizer", config=defaults | config)
    return nlp


def normalizer(nlp):
    return nlp.get_pipe("concept_normalizer")


def link(nlp, text):
    return normalizer(nlp).normalize([text])[0]


def links(doc):
    return [(ent.text, ent._.cui) for ent in doc.ents]


def found(nlp, text):
    """The preferred names of a text's findings, sorted."""
    terminology = normalizer(nlp).terminology
    return sorted(terminology[f["cui"]].name for ent in nlp(text).ents for f in ent._.findings)


def write(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return path


def python(*arguments, **options):
    """Run a new interpreter and return what it printed."""
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=400, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def calls(function, *arguments):
    """How many calls it makes: a measure of work that no other process disturbs."""
    count = itertools.count()
    sys.setprofile(lambda *event: next(count))
    try:
        function(*arguments)
    finally:
        sys.setprofile(None)
    return next(count)


def mentions(doc, spans):
    """The mentions that a normalizer would link for these spans."""
    return normalizer(_english()).mentions(doc, list(spans))


@functools.cache
def _english():
    return pipeline(ROOT / "assets/example_terms.csv")
