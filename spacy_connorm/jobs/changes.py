"""The terms that two normalizers link differently."""

from collections.abc import Iterator, Mapping

from ..pipeline import ConceptNormalizer

CHANGE_HEADER = ["term", "rows", "old_id", "old_name", "new_id", "new_name", "change"]


def changed_rows(
    before: ConceptNormalizer, after: ConceptNormalizer, counts: Mapping[str, int]
) -> Iterator[list[str | float]]:
    links = zip(counts, before.normalize(counts), after.normalize(counts), strict=True)
    for term, was, now in links:
        if set(was.cuis) == set(now.cuis):
            continue
        if not (was.cuis and now.cuis):
            change = "newly linked" if now.cuis else "no longer linked"
        elif set(map(after.terminology.resolve, was.cuis)) == set(now.cuis):
            change = "ID replaced"
        else:
            change = "other concept"
        row: list[str | float] = [term, counts[term]]
        for link, side in ((was, before), (now, after)):
            row += ["|".join(link.cuis), "|".join(side.terminology[c].name for c in link.cuis)]
        yield [*row, change]
