"""Everyday wordings, such as "threw up", with the clinical words that they stand for."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, count

from ...index.dictionary import Dictionary
from ...io.files import read_lines


class Paraphrases:
    """Those of the language's table that the terminology has no name of its own for."""

    def __init__(self, dictionary: Dictionary) -> None:
        rules, path = dictionary.rules, dictionary.rules.table("everyday.tsv")
        self._by_first_stem: dict[str, list[tuple[list[str], list[str]]]] = defaultdict(list)
        for row in csv.DictReader(read_lines(path), delimiter="\t") if path else ():
            if not dictionary.equal_to(key := rules.fold(row["wording"])):
                wording, meaning = rules.stems(key), rules.stems(rules.fold(row["meaning"]))
                self._by_first_stem[wording[0]].append((wording, meaning))

    def find(self, stems: Sequence[str]) -> Iterator[tuple[int, int, list[str]]]:
        """The first and the last position of each wording, and the stems of its meaning."""
        for first in compress(count(), map(self._by_first_stem.__contains__, stems)):
            for wording, meaning in self._by_first_stem[stems[first]]:
                if stems[first : first + len(wording)] == wording:
                    yield first, first + len(wording) - 1, meaning
