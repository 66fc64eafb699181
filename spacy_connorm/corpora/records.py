import re
from collections.abc import Mapping
from typing import NamedTuple

Offsets = tuple[int, int]

_CUI_LESS = frozenset(["-1", "-", "nil", "cui-less", "cuiless", "cui_less"])
# These may mean CUI-less or not yet looked at, so they count as no ID.
_NO_ID = frozenset(["n/a", "na", "none", "null", "nan", "?", "unk"])
_UMLS_CUI = re.compile(r"(?:umls(?:_cui)?:)?(c\d{7})", re.IGNORECASE)
# In any format, 123+456 and C1,C2 are two IDs, while CD4+ and 250,1 are one.
_BETWEEN_IDS = r"(?<=\d)\s{0,9}(?:\+|,(?!\d))(?=\s{0,9}[A-Za-z_:]{0,20}\d)"
# The shapes of UMLS, OBO, MeSH, SNOMED CT, OMOP, ICD, ICD-O and LOINC IDs, and no year or date.
_LOOKS_LIKE_ID = re.compile(
    r"(?:[A-Za-z][\w-]{0,20}[:_])?(?:[A-Za-z]{1,3}\d{4,}|\d{5,}|[A-Z]\d\d(?:\.?[0-9A-Z]{1,4})?"
    r"|\d{4}/\d\w?|\d{2,6}-\d)|[A-Za-z][\w-]{0,20}:[A-Z]{0,3}\d+|(?i:CUI[-_]?less|NIL)"
)


class GoldSpan(NamedTuple):
    """An annotated mention, in one piece or several.

    `ids` is empty for CUI-less, and None where no ID was given.
    """

    pieces: tuple[Offsets, ...]
    label: str
    ids: tuple[str, ...] | None
    status: str | None = None
    is_historical: bool = False
    attributes: Mapping[str, Offsets] = {}


class AnnotatedText(NamedTuple):
    """A text with its mentions. A coded record has only `concepts`, the IDs for all of it."""

    id: str
    text: str
    spans: list[GoldSpan]
    concepts: tuple[str, ...] | None = None

    @classmethod
    def phrase(cls, text: str, ids: tuple[str, ...] | None) -> "AnnotatedText":
        """A mention without a document around it."""
        return cls("", text, [GoldSpan(((0, len(text)),), "", ids)])


def parse_ids(field: str, separators: str = "|") -> tuple[str, ...] | None:
    if field.startswith("tmVar:"):
        # PubTator describes a variant in fields with bars. Only its dbSNP number is an ID.
        return tuple(re.findall(r"RS#:\d+", field)) or None
    parts = re.split(f"[{re.escape(separators)}]|{_BETWEEN_IDS}", field)
    ids = [cui.strip() for cui in parts if cui.strip()]
    ids = [cui for cui in ids if cui.lower() not in _NO_ID]
    concepts = (cui for cui in ids if cui.lower() not in _CUI_LESS)
    return tuple(dict.fromkeys(map(_as_the_terminology_spells_it, concepts))) if ids else None


def ids_in_free_text(text: str) -> tuple[str, ...] | None:
    """The IDs in a field that may as well hold a comment, where one is sure that they are IDs.

    That is a field of IDs alone, or one with a name after a mark, or with its ID in brackets at
    the end: `C0021400 - Influenza`, `"C0021400", "Influenza"`, `Influenza (C0021400)`.
    """
    text = text.strip().strip('"')
    bracketed = re.search(r"[(\[]([^()\[\]]+)[)\]]$", text)
    leading = re.split(r'"|\s[-–|(]|:\s|\t', text, maxsplit=1)[0]
    for part in (text, leading, bracketed[1] if bracketed else ""):
        words = [word for word in re.split(r"[\s,;|+]", part) if word]
        if words and all(map(_LOOKS_LIKE_ID.fullmatch, words)):
            return parse_ids("|".join(map(with_colon, words)))
    return None


def with_colon(cui: str) -> str:
    """Where a label cannot hold a colon, HP:0001250 is written HP_0001250."""
    return re.sub(r"^([A-Za-z]+)_(?=\d)", r"\1:", cui)


def _as_the_terminology_spells_it(cui: str) -> str:
    if umls := _UMLS_CUI.fullmatch(cui):
        return umls[1].upper()
    return f"MESH:{cui[5:]}" if cui[:5].upper() == "MESH:" else cui
