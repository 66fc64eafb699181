from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain

from spacy import registry
from spacy.training import Example


@registry.batchers("spacy_connorm.batch_by_mentions.v1")
def make_mention_batcher(
    size: int, distinct: bool = True
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batches of documents that hold about `size` of the corpus's distinct mentions.

    The ranker's cost follows these, not the words, so a step takes as long on any corpus.

    distinct (bool): Set it to false along with `sample_repeats`, and every mention counts.
    """
    return partial(_batches, size=size, distinct=distinct)


def _batches(examples: Iterable[Example], size: int, distinct: bool) -> Iterator[list[Example]]:
    def strings(example: Example) -> list[str]:
        spans = chain(example.reference.ents, *example.reference.spans.values())
        return list({(s.start, s.end): s.text.lower() for s in spans if s.kb_id}.values())

    # A streamed corpus cannot be counted in advance.
    counts = (
        Counter(s for e in examples for s in strings(e))
        if distinct and isinstance(examples, list)
        else {}
    )
    batch, weight = [], 0.0
    for example in examples:
        batch.append(example)
        weight += sum(1 / counts.get(string, 1) for string in strings(example))
        if weight >= size:
            yield batch
            batch, weight = [], 0.0
    if batch:
        yield batch
