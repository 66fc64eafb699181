"""The `languages` option, which every reader takes in any of the releases' spellings."""

import logging
import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from ...errors import ConnormError
from ...util.options import as_list

logger = logging.getLogger("spacy_connorm")

ENGLISH = "en"
# ISO 639-1, then the English name, UMLS's code and OMOP's concept IDs.
_SPELLINGS = [
    "en english eng 4180186 4093769",
    "es spanish spa 4182511",
    "fr french fre 4180190",
    "de german ger 4182504",
    "it italian ita 4182507",
    "pt portuguese por 4181536",
    "nl dutch dut 4182503",
    "sv swedish swe 4175777",
    "da danish dan 4180183",
    "zh chinese chi 4182948",
    "ja japanese jpn 4181524",
    "ko korean kor 4175771",
    "he hebrew heb 4180047",
    "ar arabic ara 4181374",
    "no norwegian nor",
    "fi finnish fin",
    "cs czech cze",
    "pl polish pol",
    "ru russian rus",
    "hu hungarian hun",
    "tr turkish tur",
]
_CODES = {spelling: row[:2] for row in _SPELLINGS for spelling in row.split()}


@lru_cache(maxsize=256)
def language_code(spelling: str) -> str:
    """`es`, `es-MX`, `SPA`, `Spanish` and `4182511` are all `es`. Unknown ones stay as they are."""
    language = re.split("[-_.]", spelling.strip().lower())[0]
    return _CODES.get(language, language)


def language_codes(option: str | Sequence[str] | None) -> list[str]:
    """The code of each language in the option."""
    return [language_code(spelling) for spelling in as_list(option)]


def check_languages(wanted: Sequence[str], present: Collection[str], source: object) -> None:
    """A misspelt language would silently give a smaller terminology."""
    absent = [language for language in wanted if language not in present]
    if absent and present:
        message = f"{source} has no language {absent[0]}. It has: {', '.join(sorted(present))}."
        if len(absent) == len(wanted):
            raise ConnormError(message)
        logger.warning("%s", message)
