"""How much of a sense inventory the shipped shorthand table covers.

python benchmarks/shorthand.py vanderbilt_discharge_sums.txt
"""

import re
from collections import Counter, defaultdict
from pathlib import Path

import typer
from rapidfuzz import fuzz

from spacy_connorm.io.sheets import open_sheet
from spacy_connorm.lang import ENGLISH
from spacy_connorm.text.shorthand import DEFAULT_SHORTHAND, Shorthand, table_key

# "twice a day" for "twice daily" does not reach this, so the figures are a lower bound.
SAME_SENSE = 85


def words(sense):
    return " ".join(sorted(ENGLISH.content_stems(ENGLISH.fold(sense))))


def main(inventory: Path):
    """The inventory's `variation` column has each spelling with its count, as in `CHF_12|chf_3`."""
    sheet = open_sheet(inventory, lambda keys: "variation" in keys)
    columns = [sheet.column(title) for title in ("abbreviation", "sense", "variation")]
    counts = defaultdict(Counter)
    for _, cells in sheet.rows():
        short, sense, spellings = (cells[column] for column in columns)
        counts[table_key(short)][sense] += sum(map(int, re.findall(r"_(\d+)(?:\||$)", spellings)))
    table, tally = Shorthand(DEFAULT_SHORTHAND, ENGLISH).table, Counter()
    for short, senses in counts.items():
        [(commonest, _)] = senses.most_common(1)
        fits = [fuzz.ratio(words(commonest), words(s)) >= SAME_SENSE for s in table.get(short, ())]
        tally["all occurrences"] += senses.total()
        tally["abbreviation listed"] += senses.total() * bool(fits)
        tally["commonest sense listed"] += senses.total() * any(fits)
        tally["commonest sense first"] += senses.total() * any(fits[:1])
    for title, count in tally.items():
        print(f"| {title} | {count:,} | {count / tally['all occurrences']:.1%} |")


if __name__ == "__main__":
    typer.run(main)
