"""One source's view of one thing, and what makes a name worth keeping."""

import csv
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from spacy.lang.en.stop_words import STOP_WORDS

from spacy_connorm.io.files import read_lines
from spacy_connorm.lang import ENGLISH

TABLES = Path(__file__).with_name("tables")
_MAX_WORDS = 10
_SHORT_ACRONYM = 4
# Stems that do not tell two names apart.
EMPTY_WORDS = frozenset(ENGLISH.stems("disease disorder syndrome procedure therapy test"))
# Names that an ontology makes by a pattern, and that nobody writes.
_MADE_UP = re.compile(
    r"caused by (a )?mutation|disease or disorder|\(disease\)|caused disease|\bobsolete\b|[|;=]"
    r"|\b(included|formerly|association with|protection against|modifier of|NEC|ICD-?\d*)\b"
    r"|\((disorder|finding|morphologic abnormality)\)|\[|disease of .* caused| - "
    r"|(?-i:\([A-Z]+\)$|^[A-Z]+, )|\bNOS\b",
    re.I,
)


@dataclass(eq=False)
class Record:
    """`same` has the IDs that its source maps it to exactly. `loose` names only come close."""

    id: str
    type: str
    names: list[str]
    parents: list[str] = field(default_factory=list)
    xrefs: list[str] = field(default_factory=list)
    same: list[str] = field(default_factory=list)
    loose: list[str] = field(default_factory=list)
    alt_ids: list[str] = field(default_factory=list)
    ingredients: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    # The ICD-10-CM codes that it is coded to, which may be broader than it is.
    filed_under: list[str] = field(default_factory=list)
    # Its places in MeSH.
    trees: list[str] = field(default_factory=list)
    # The names that our own tables give it.
    given: list[str] = field(default_factory=list)
    # The records that were joined into it.
    members: list["Record"] = field(default_factory=list)
    # It adds names and codes to a concept that others have, and is none by itself.
    only_joins: bool = False

    @property
    def source(self):
        return self.id.partition(":")[0]


@cache
def bag(name):
    """What "kidney cancer" and "Cancers of the kidney" share."""
    return " ".join(sorted(ENGLISH.content_stems(ENGLISH.fold(name))))


def is_acronym(name):
    return " " not in name and sum(map(str.isupper, name)) > 1 and not name[1:].istitle()


def is_usable(name):
    """A source's short acronyms are mostly rare senses, where the shorthand table has the usual."""
    letters = sum(map(str.isalpha, name))
    if is_acronym(name) and (letters <= _SHORT_ACRONYM or ENGLISH.is_ordinary_word(name)):
        return False
    return letters > 2 and len(name.split()) <= _MAX_WORDS and not _MADE_UP.search(name)


def is_mistakable(synonym, english_words, record):
    """Such as "face" for Fanconi anemia E, "DR syndrome", and a laboratory's "Pink" for a drug."""
    words = [w for w in ENGLISH.fold(synonym).split() if w not in ENGLISH.function_words]
    own = [word for word in words if ENGLISH.stem(word) not in EMPTY_WORDS]
    if len(own) != 1 or own[0] in ENGLISH.fold(record.names[0]).split():
        return False
    if len(words) > 1:
        return len(own[0]) < _SHORT_ACRONYM or own[0] in STOP_WORDS
    return own[0] in english_words or (record.source == "MONDO" and len(own[0]) <= _SHORT_ACRONYM)


def in_ranges(code, ranges):
    """Whether an ICD-10-CM code is in any of those such as "I20-I25 I50.1"."""
    return any(low <= code and code[: len(high)] <= high for low, high in _ends(ranges))


@cache
def _ends(ranges):
    return [(part.split("-")[0], part.split("-")[-1]) for part in ranges.split()]


def table(path):
    lines = (line for line in read_lines(path) if not line.startswith("#"))
    return csv.DictReader(lines, delimiter="\t")


def model_written(name):
    lines = (line for line in read_lines(TABLES / f"{name}.tsv") if not line.startswith("#"))
    return list(csv.DictReader(lines, delimiter="\t", restval="", quoting=csv.QUOTE_NONE))


def listed(cell, separator="|"):
    return [part.strip() for part in cell.split(separator) if part.strip()]
