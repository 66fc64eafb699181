"""Write the list of ICD-10-CM's chronic codes, from AHRQ's Chronic Condition Indicator.

python scripts/mark_chronic_codes.py DATA

DATA has open-terminologies/ccs/. The corrections are those that `clinical` is built with.
"""

import textwrap
from pathlib import Path

import typer
from clinical.chronic import code_indicator

from spacy_connorm import load_terminology
from spacy_connorm.terminology.conventions.icd10cm import CHRONIC_CODES

HEADER = """\
# The ICD-10-CM codes that are chronic, by their starts. A minus marks an exception.
# From AHRQ's Chronic Condition Indicator of 2019, by scripts/mark_chronic_codes.py.
"""


def main(data: Path):
    indicator, marks = code_indicator(data / "open-terminologies"), {}
    codes = load_terminology({"path": "icd10cm", "extra_names": False})
    for code in sorted(own for own in codes if own[0].isalpha() and "-" not in own):
        above = (marks[code[:end]] for end in range(len(code), 2, -1) if code[:end] in marks)
        if (is_chronic := bool(indicator(code))) != next(above, False):
            marks[code] = is_chronic
    listed = " ".join(code if is_chronic else f"-{code}" for code, is_chronic in marks.items())
    lines = textwrap.wrap(listed, 100, break_on_hyphens=False)
    CHRONIC_CODES.write_text(HEADER + "\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    typer.run(main)
