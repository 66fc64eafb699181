import re
from typing import NamedTuple

Offsets = tuple[int, int]

_CUI_LESS = frozenset(["-1", "-", "nil", "cui-less", "cuiless", "cui_less"])
# These may mean CUI-less or not yet looked at, so they count as no ID.
_NO_ID = frozenset(["n/a", "na", "none", "null", "nan", "?"])
_UMLS_CUI = re.compile(r"(?:umls(?:_cui)?:)?(c\d{7})", re.IGNORECASE)


class GoldSpan(NamedTuple):
    """An annotated mention, in one piece or several.

    `ids` is empty for CUI-less, and None where no ID was given.
    """

    pieces: tuple[Offsets, ...]
    label: str
    ids: tuple[str, ...] | None


class AnnotatedText(NamedTuple):
    id: str
    text: str
    spans: list[GoldSpan]

    @classmethod
    def phrase(cls, text: str, ids: tuple[str, ...] | None) -> "AnnotatedText":
        """A mention without a document around it."""
        return cls("", text, [GoldSpan(((0, len(text)),), "", ids)])


def parse_ids(field: str, separators: str = "|") -> tuple[str, ...] | None:
    ids = [cui.strip() for cui in re.split(f"[{re.escape(separators)}]", field) if cui.strip()]
    ids = [cui for cui in ids if cui.lower() not in _NO_ID]
    concepts = (cui for cui in ids if cui.lower() not in _CUI_LESS)
    return tuple(dict.fromkeys(map(_as_the_terminology_spells_it, concepts))) if ids else None


def _as_the_terminology_spells_it(cui: str) -> str:
    if umls := _UMLS_CUI.fullmatch(cui):
        return umls[1].upper()
    return f"MESH:{cui[5:]}" if cui[:5].upper() == "MESH:" else cui
