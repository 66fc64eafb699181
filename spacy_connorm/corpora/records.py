from typing import NamedTuple


class GoldSpan(NamedTuple):
    """An annotated mention. `ids` is empty for CUI-less, and None where no ID was given."""

    start: int
    end: int
    label: str
    ids: tuple[str, ...] | None


class AnnotatedText(NamedTuple):
    id: str
    text: str
    spans: list[GoldSpan]
