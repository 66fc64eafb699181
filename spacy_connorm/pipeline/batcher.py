from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from spacy import registry
from spacy.training import Example

from ..mentions import select_spans


@registry.batchers("spacy_connorm.batch_by_mentions.v1")
def make_mention_batcher(
    size: int, spans_key: str | None = None
) -> Callable[[Iterable[Example]], Iterator[list[Example]]]:
    """Batches of documents that hold about `size` of the corpus's distinct mentions.

    The ranker's cost follows these, not the words, so a step takes as long on any corpus.
    """
    return partial(_batches, size=size, spans_key=spans_key)


def _batches(
    examples: Iterable[Example], size: int, spans_key: str | None
) -> Iterator[list[Example]]:
    def strings(example: Example) -> list[str]:
        return [span.text.lower() for span in select_spans(example.reference, spans_key, None)]

    # A streamed corpus cannot be counted in advance.
    counts = Counter(s for e in examples for s in strings(e)) if isinstance(examples, list) else {}
    batch, weight = [], 0.0
    for example in examples:
        batch.append(example)
        weight += sum(1 / counts.get(string, 1) for string in strings(example))
        if weight >= size:
            yield batch
            batch, weight = [], 0.0
    if batch:
        yield batch
