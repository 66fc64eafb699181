"""The day of a note, as YYYY-MM-DD. It is the day as written, whatever the time zone."""

import re
from datetime import date, datetime
from typing import Any

from dateutil import parser

from ..errors import ConnormError

_ISO = re.compile(r"((?:19|2\d)\d\d)[-/.]?(\d\d)[-/.]?(\d\d)(?:$|[T\s+-]|\d\d(?:\d\d){0,2}(?!\d))")
# Two defaults show a missing part, and two orders an unclear one.
_READINGS = [(datetime(2000, 1, 1), False), (datetime(2004, 3, 3), True)]
_LONGEST = 40


def leading_date(time: str) -> str | None:
    """Of a time as FHIR, HL7 and ISO 8601 write it."""
    try:
        return date(*map(int, found.groups())).isoformat() if (found := _ISO.match(time)) else None
    except ValueError:
        return None


def read_date(cell: Any, format: str | None) -> str:
    """A date is part of a patient's record, so no message shows it."""
    value, text = getattr(cell, "value", cell), str(cell).strip()
    if isinstance(value, date):
        return value.isoformat()[:10]
    try:
        if format:
            # A time of day may follow.
            words = " ".join(text.split()[: len(format.split())])
            return datetime.strptime(words, format).date().isoformat()
        if found := leading_date(text):
            return found
        if text.isdecimal() or len(text) > _LONGEST:
            raise ValueError
        is_year_first = bool(re.match(r"\d{4}", text))
        days = {
            parser.parse(
                text, default=default, dayfirst=is_day_first and not is_year_first, ignoretz=True
            ).date()
            for default, is_day_first in _READINGS
        }
    except (ValueError, ArithmeticError, re.error):
        days = set()
    if len(days) != 1:
        raise ConnormError(
            "Its date is not a whole date, or may have either the day or the month first. Give "
            "its form with --date-format, such as %m/%d/%Y."
        )
    return days.pop().isoformat()
