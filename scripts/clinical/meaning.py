"""What two names tell by their words alone: that they mean the same, or that one says more."""

from functools import cache

from spacy_connorm.lang import ENGLISH

from .records import EMPTY_WORDS, bag, model_written

_PLAIN_WORDS = {
    ENGLISH.stem(word): bag(row["word"]).split()
    for row in model_written("plain_words")
    for word in row["others"].split()
}
_SILENT = EMPTY_WORDS.union(ENGLISH.stems("infection virus type human"))
_MALIGNANT = ("carcinoma", "sarcoma", "melanoma", "lymphoma", "leukemia", "blastoma", "malignant")
_QUALIFIERS = frozenset(
    ENGLISH.stems(
        "benign hereditary congenital acquired acute chronic recurrent secondary childhood "
        "juvenile infantile neonatal adult isolated idiopathic autosomal linked"
    )
)


@cache
def gist(name):
    """What "renal cancer" and "Malignant tumor of the kidney" share."""
    return frozenset(word for stem in bag(name).split() for word in _PLAIN_WORDS.get(stem, [stem]))


@cache
def qualifiers(name):
    """Its words that make a different disease of a name."""
    is_malignant = any(word.endswith(_MALIGNANT) for word in gist(name))
    return gist(name) & _QUALIFIERS | ({"malignant"} if is_malignant else set())


def says_more(name, other):
    """As "hereditary elliptocytosis" and "ovarian cancer" do beside "ovarian neoplasm"."""
    if "neoplasm" in gist(other) and "malignant" in qualifiers(name) - qualifiers(other):
        return not qualifiers(other)
    is_longer = gist(other) - _SILENT < gist(name) - _SILENT
    extra = gist(name) - gist(other)
    return is_longer and (qualifiers(name) > qualifiers(other) or any(map(str.isdigit, extra)))
