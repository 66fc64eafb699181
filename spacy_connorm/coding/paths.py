"""Lists whose names spell out their place, as "Physicians, Internal Medicine, Nephrology" does."""

from collections.abc import Sequence

from ..terminology.conventions.clinical import stem_key
from ..terminology.conventions.shapes import PATH_STEP
from .base import Choice, TermCoder

# Hand-set.
_OF_A_LAST_STEP = 0.9


class Paths(TermCoder):
    """A name's last step is a name too, if only one candidate ends in it."""

    def revise(self, text: str, choices: Sequence[Choice]) -> tuple[list[Choice], bool] | None:
        key = stem_key(text)
        ending = [c for c in choices if stem_key(PATH_STEP.split(c.matched)[-1]) == key]
        if len(ending) != 1 or ending[0].probability >= _OF_A_LAST_STEP:
            return None
        others = (c for c in choices if c not in ending)
        rest = [c._replace(probability=c.probability * (1 - _OF_A_LAST_STEP)) for c in others]
        return [ending[0]._replace(probability=_OF_A_LAST_STEP), *rest], True
