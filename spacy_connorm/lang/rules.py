"""All that the other folders may ask about a language."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from spacy import registry

from ..errors import ConnormError
from .folding import Folding, numeral_value
from .lexicon import Lexicon, table_rows

# The lexicon's classes that give a clause its shape. The finder learns what each one means.
CLAUSE_CLASSES = (
    *("and", "with", "verb", "place", "but", "cause"),
    *("not", "normal", "abnormal", "side", "degree", "article"),
)


class Modifier(NamedTuple):
    """Words beside a concept, such as "mild" or "h/o", with their offsets in the mention."""

    kind: str
    text: str
    start: int
    end: int


class Order(NamedTuple):
    """A drug order. `details` are the strength, release, form and route, if it has a strength."""

    drug: str
    details: str


@dataclass(frozen=True, eq=False)
class LanguageRules:
    """The defaults know no language. A rule that is left at its default does nothing.

    `name` is the language's code and a version, such as "en.v1". It is saved with a pipeline,
    and the rules are registered in `registry.misc` as "spacy_connorm." followed by it.
    """

    name: str
    # The package that holds tables such as shorthand.tsv.
    tables: str | None = None

    # Keys and stems. Saved indexes depend on these three.
    folding: Folding = field(default_factory=Folding)
    stem: Callable[[str], str] = numeral_value
    function_words: frozenset[str] = frozenset()

    lexicon: Lexicon = field(default_factory=Lexicon)
    stop_words: frozenset[str] = frozenset()

    # Words and their forms.
    is_ordinary_word: Callable[[str], bool] = lambda text: False
    noun_guesses: Callable[[str], Sequence[str]] = lambda adjective: ()
    forms: Callable[[str], Sequence[str]] = lambda stem: ()
    relatives: Callable[[str], Sequence[str]] = lambda stem: ()
    # Shorthand that is put together, such as "hyperK".
    compound_senses: Callable[[str, Mapping], dict[str, float]] = lambda written, table: {}

    # The words around a concept, and the text with fewer and fewer of them.
    modifiers: Callable[[str], Sequence[Modifier]] = lambda text: ()
    trimmings: Callable[[str], list[str]] = lambda text: [text]

    # Drug orders.
    parse_order: Callable[[str], Order | None] = lambda text: None
    strengths: Callable[[str], Sequence[str]] = lambda text: ()
    end_of_details: Callable[[str, int], int] = lambda text, position: position

    # What the words around a name make of it. lang/en/senses.py explains each.
    is_treatment_word: Callable[[str], bool] = lambda word: False
    names_a_treatment: Callable[[str], bool] = lambda key: False
    follows_a_barrier: Callable[[str, int, int], bool] = lambda text, start, end: False
    names_a_part: Callable[[str], bool] = lambda text: False

    @cached_property
    def levels(self) -> dict[str, str]:
        """The direction of each word such as "elevated"."""
        listed = {word: way for way in ("up", "down") for word in self.lexicon.listed(way)}
        return listed | {"↑": "up", "↓": "down"}

    @cached_property
    def sides(self) -> dict[str, str]:
        """Words of one topic, as "left" and "right" are, exclude each other."""
        topics = "one side", "number of sides"
        return {word: topic for topic in topics for word in self.lexicon.listed(topic)}

    @cached_property
    def word_classes(self) -> dict[str, str]:
        """Each stem's class in a clause. Without any, the spotter takes only literal names."""
        if not self.stop_words:
            return {}
        grammar = self.stop_words - self.lexicon["telling stop word"]
        classes = dict.fromkeys(map(self.stem, grammar), "grammar")
        classes |= dict.fromkeys(self.levels, "level")
        return classes | {self.stem(w): kind for kind in CLAUSE_CLASSES for w in self.lexicon[kind]}

    def reversals(self, stems: Iterable[str]) -> dict[str, str]:
        """For those of the stems that have one, the stem that reverses a name's meaning."""
        known, opposite = set(stems), dict[str, str]()
        for pair in self.lexicon.pairs("reversed prefix"):
            for ours, theirs in permutations(pair):
                swapped = {w: theirs + w[len(ours) :] for w in known if w.startswith(ours)}
                opposite |= {word: other for word, other in swapped.items() if other in known}
        for first, second in self.lexicon.pairs("opposite"):
            opposite |= {first: second, second: first}
        return dict(sorted(opposite.items()))

    def wordings(self, relation: str) -> list[tuple[str, str]]:
        """Each wording of the language's table that has this relation, with its meaning."""
        rows = (row for row in table_rows(self.tables, "wordings.tsv") if row[0] == relation)
        return [(wording, meaning) for _, own, meaning in rows for wording in own.split("; ")]

    def fold(self, text: str) -> str:
        return self.folding.fold(text)

    def stems(self, key: str) -> list[str]:
        return list(map(self.stem, key.split()))

    def content_stems(self, key: str) -> list[str]:
        """The stems that "kidney cancer" and "cancers of the kidney" share."""
        return [self.stem(word) for word in key.split() if word not in self.function_words]

    def table(self, name: str) -> Path | None:
        """The language's shipped table of that file name, if it has one."""
        path = Path(str(files(self.tables) / name)) if self.tables else None
        return path if path and path.is_file() else None

    def __reduce__(self) -> tuple:
        return rules_named, (self.name,)


def rules_named(name: str) -> LanguageRules:
    if not registry.has("misc", f"spacy_connorm.{name}"):
        raise ConnormError(
            f"The language rules {name!r} are not registered. Install or import the package "
            "that this pipeline was made with."
        )
    return registry.misc.get(f"spacy_connorm.{name}")()


def language_rules(code: str) -> LanguageRules:
    """The rules for one of spaCy's languages. One that has none gets the neutral ones."""
    return rules_named(
        f"{code}.v1" if registry.has("misc", f"spacy_connorm.{code}.v1") else "xx.v1"
    )
