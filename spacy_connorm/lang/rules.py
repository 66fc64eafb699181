"""All that the other folders may ask about a language."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from spacy import registry

from ..errors import ConnormError
from .folding import NEVER, Folding, numeral_value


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

    # Words and their forms.
    is_ordinary_word: Callable[[str], bool] = lambda text: False
    noun_guesses: Callable[[str], Sequence[str]] = lambda adjective: ()
    forms: Callable[[str], Sequence[str]] = lambda stem: ()
    relatives: Callable[[str], Sequence[str]] = lambda stem: ()
    share_a_root: Callable[[str, str], bool] = lambda first, second: False
    # With one of these in a phrase, the order of its words matters.
    ordering_words: frozenset[str] = frozenset()
    # What a writer may leave out before a number, as in "diabetes 2".
    before_numbers: Sequence[str] = ()

    # Shorthand: the words after which letters are a code, and compounds such as "hyperK".
    before_codes: frozenset[str] = frozenset()
    compound_senses: Callable[[str, Mapping], dict[str, float]] = lambda written, table: {}

    # The words around a concept, and the text with fewer and fewer of them.
    modifiers: Callable[[str], Sequence[Modifier]] = lambda text: ()
    trimmings: Callable[[str], list[str]] = lambda text: [text]

    # Coordination, as regular expressions.
    conjunction: str = NEVER
    elided_prefix: str = NEVER

    # Drugs: parsing an order, and comparing it with a product's name.
    parse_order: Callable[[str], Order | None] = lambda text: None
    strengths: Callable[[str], Sequence[str]] = lambda text: ()
    end_of_details: Callable[[str, int], int] = lambda text, position: position
    salts: frozenset[str] = frozenset()
    implied_in_orders: frozenset[str] = frozenset()
    ignored_in_orders: frozenset[str] = frozenset()
    excluded_by_order: Mapping[str, set[str]] = field(default_factory=dict)

    # Whether the substance between two parts of a sentence is a "drug" or a "test", if they tell.
    substance_role: Callable[[str, str, str], str | None] = lambda before, written, after: None
    # Whether the problem's name at these offsets means something else, such as a test for it.
    is_no_problem: Callable[[str, int, int], bool] = lambda text, start, end: False

    # Procedures, devices and classes of drugs.
    is_treatment_word: Callable[[str], bool] = lambda word: False
    names_a_treatment: Callable[[str], bool] = lambda key: False

    # Opposites. Words that map to one topic, or to different directions, exclude each other.
    sides: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, str] = field(default_factory=lambda: {"↑": "up", "↓": "down"})
    around_levels: frozenset[str] = frozenset()
    opposed_prefixes: Sequence[tuple[str, str]] = ()
    negating_prefixes: tuple[str, ...] = ()
    negating_word: str | None = None
    articles: frozenset[str] = frozenset()
    reversals: Callable[[Iterable[str]], dict[str, str]] = lambda stems: {}

    # Spotting: the words that join a name's halves the other way round, and false matches.
    inverting_words: frozenset[str] = frozenset()
    follows_a_barrier: Callable[[str, int, int], bool] = lambda text, start, end: False
    sizes: frozenset[str] = frozenset()
    titles: re.Pattern[str] = re.compile(NEVER)
    one_letter_words: frozenset[str] = frozenset()
    names_a_part: Callable[[str], bool] = lambda text: False
    names_a_specialty: Callable[[str], bool] = lambda word: False
    # Each stem's class among those of spotting/words.py. Without any, the spotter is the plain one.
    word_classes: Mapping[str, str] = field(default_factory=dict)
    prefixes: frozenset[str] = frozenset()
    # No word with one of these stands for a word with the other.
    contrary_prefixes: Sequence[tuple[str, str]] = ()
    reversing_prefixes: tuple[str, ...] = ()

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
