"""A pipeline's cues, headings and reader, and what is compiled from them."""

import json
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import ConnormError
from ..lang import ENGLISH, LanguageRules
from ..models.reader import ReaderNetwork
from ..text import Layout
from ..text.phrase_tables import DEFAULT_TABLE, PhraseTables, TableSource, expand
from ..text.sections import Headings, read_headings
from ..util.storage import State, read_state
from .assessor import Assessor
from .cue_rules import CueRules
from .cues import Cues, listed, read_cues, word_lists
from .reader import Reader, network_sizes, shipped_reader

_READER = "reader"


class ContextTables:
    """The shipped tables of a language, and the user's own. They are read at first use."""

    def __init__(
        self,
        rules: LanguageRules,
        cues: TableSource = DEFAULT_TABLE,
        headings: TableSource = DEFAULT_TABLE,
        reader: str | None = DEFAULT_TABLE,
    ) -> None:
        self.rules, self._reader_source = rules, reader
        self.grammar = PhraseTables(DEFAULT_TABLE, rules.table("scope_words.tsv"), read_cues)
        self.cues = PhraseTables(cues, rules.table("cues.tsv"), read_cues)
        self.headings = PhraseTables(headings, rules.table("headings.tsv"), read_headings)

    @cached_property
    def layout(self) -> Layout:
        lists = word_lists([*self.grammar.tables, *self.cues.tables])
        words = (listed(lists, name) for name in ("abbreviation", "dangling", "joining"))
        return Layout(Headings(self.headings.tables), *words)

    @cached_property
    def reader(self) -> Reader | None:
        """The one that the setting names, unless training or loading has set another."""
        if self._reader_source in (None, DEFAULT_TABLE):
            # The shipped one knows only English.
            return shipped_reader() if self._reader_source and self.rules is ENGLISH else None
        folder = Path(str(self._reader_source)).expanduser()
        if not (saved := sorted(folder.glob(f"*/{_READER}.bin"))):
            raise ConnormError(
                f"{folder} is no pipeline with a trained reader. Check the path, and that its "
                "training did not keep the shipped weights."
            )
        return _read_reader(read_state(saved[0].parent))

    @property
    def assessor(self) -> Assessor:
        is_shipped = self.cues.paths == self.headings.paths == [DEFAULT_TABLE]
        shipped = None if is_shipped else shipped_tables(self.rules).cue_rules
        return Assessor(self.cue_rules, shipped, self.reader)

    @cached_property
    def cue_rules(self) -> CueRules:
        cues = _compiled(json.dumps([*self.grammar.tables, *self.cues.tables]))
        own = chain(*self.cues.state().values(), *self.headings.state().values())
        return CueRules(cues, (text for row in own for text in expand(row[0], cues.lists)))

    def state(self) -> State:
        """What is shipped is not saved, so that a later release's mends reach every pipeline."""
        tables = {"cues": self.cues.state(), "headings": self.headings.state()}
        state: State = {"tables": json.dumps(tables).encode()}
        if self.reader and not self.reader.is_shipped:
            state |= {_READER: self.reader.network.to_bytes(), "reader_source": self._reader_source}
        return state

    def restore(self, state: State) -> None:
        tables = json.loads(state["tables"])
        self.cues.restore(tables["cues"])
        self.headings.restore(tables["headings"])
        vars(self).pop("reader", None)
        # A saved reader stays in use unless the setting now names another.
        if _READER in state and state["reader_source"] == self._reader_source:
            self.reader = _read_reader(state)
        for compiled in ("layout", "cue_rules"):
            vars(self).pop(compiled, None)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "cue_rules"}


def _read_reader(state: State) -> Reader:
    return Reader(ReaderNetwork.from_bytes(state[_READER], network_sizes()))


@cache
def shipped_tables(rules: LanguageRules) -> ContextTables:
    return ContextTables(rules)


@lru_cache(maxsize=4)
def _compiled(tables: str) -> Cues:
    """Pipelines with the same tables share the work of compiling them."""
    grammar, *cues = json.loads(tables)
    return Cues(grammar, cues)
