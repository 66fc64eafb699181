"""What belongs to a mention after the words of its name."""

from ...index.dictionary import Dictionary
from ...index.records import Name
from ...mentions import Mention
from ..candidates.nearest import nearest_names
from ..candidates.query import Query


def with_bracket(text: str, start: int, end: int) -> int:
    """The end, after a bracket that closes one inside the mention."""
    return end + (
        text[end : end + 1] == ")" and text.count("(", start, end) > text.count(")", start, end)
    )


def end_of_order(text: str, end: int, name: Name, dictionary: Dictionary) -> int:
    """A strength belongs to the mention if the terminology has products of that drug."""
    further = dictionary.rules.end_of_details(text, end)
    if further == end:
        return end
    order = Query(Mention.of(f"{name.key} {text[end:further]}", rules=dictionary.rules), dictionary)
    similar = dictionary.names(nearest_names([order], "tokens")[1][:20])
    is_drug = any(
        name.key in other.key and dictionary.rules.strengths(other.text) for other in similar
    )
    return further if is_drug else end
