"""A pipeline's cues and headings, and what is compiled from them."""

import json
from functools import cache, cached_property, lru_cache
from typing import Any

from ..lang import LanguageRules
from ..text import Layout
from ..text.phrase_tables import DEFAULT_TABLE, PhraseTables, TableSource
from ..text.sections import Headings, read_headings
from .assessor import Assessor
from .cues import Cues, listed, read_cues, word_lists


class ContextTables:
    """The shipped tables of a language, and the user's own. They are read at first use."""

    def __init__(
        self,
        rules: LanguageRules,
        cues: TableSource = DEFAULT_TABLE,
        headings: TableSource = DEFAULT_TABLE,
    ) -> None:
        self.rules = rules
        self.grammar = PhraseTables(DEFAULT_TABLE, rules.table("scope_words.tsv"), read_cues)
        self.cues = PhraseTables(cues, rules.table("cues.tsv"), read_cues)
        self.headings = PhraseTables(headings, rules.table("headings.tsv"), read_headings)

    @cached_property
    def layout(self) -> Layout:
        lists = word_lists([*self.grammar.tables, *self.cues.tables])
        words = (listed(lists, name) for name in ("abbreviation", "dangling", "joining"))
        return Layout(Headings(self.headings.tables), *words)

    @cached_property
    def assessor(self) -> Assessor:
        return Assessor(_compiled(json.dumps([*self.grammar.tables, *self.cues.tables])))

    def state(self) -> dict[str, Any]:
        return {"cues": self.cues.state(), "headings": self.headings.state()}

    def restore(self, state: dict[str, Any]) -> None:
        self.cues.restore(state["cues"])
        self.headings.restore(state["headings"])
        for compiled in ("layout", "assessor"):
            vars(self).pop(compiled, None)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "assessor"}


@cache
def shipped_tables(rules: LanguageRules) -> ContextTables:
    return ContextTables(rules)


@lru_cache(maxsize=4)
def _compiled(tables: str) -> Cues:
    """Pipelines with the same tables share the work of compiling them."""
    grammar, *cues = json.loads(tables)
    return Cues(grammar, cues)
