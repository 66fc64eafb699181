"""What one terminology's users expect of it, apart from its names."""

import numpy as np

from ..store import Terminology


class Conventions:
    """A reader names these in `meta["conventions"]`, with their settings. The base adds no rule."""

    # Whether the names are annotated mentions, which training must hide like any others.
    names_are_mentions = False
    # Whether `map_answer` is called.
    maps_answers = False

    def __init__(self, terminology: Terminology) -> None:
        self.terminology = terminology

    def unspotted(self, types_are_chosen: bool) -> np.ndarray:
        """A mask of the concepts that are not looked for in raw text."""
        return np.zeros(len(self.terminology), bool)

    def map_answer(self, concepts: tuple[int, ...]) -> tuple[int, ...]:
        """The concepts that are given as the link where these were found."""
        return concepts


class FromMentions(Conventions):
    """A terminology that was made from the annotations that it is then trained on."""

    names_are_mentions = True
