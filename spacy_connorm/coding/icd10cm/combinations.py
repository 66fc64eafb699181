"""Conditions that the classification takes to be related where they are named together."""

from collections.abc import Sequence

from .ranges import is_in, look_up

# What follows the category of a diabetes, for each complication. The tables are model-written.
_OF_DIABETES = """
.22 N18; .21 N28.9 N05 N08; .42 G63; .40 G62.9; .41 G58.9; .43 K31.84 G90.9; .319 H35.00; .36 H26.9
.52 I96; .51 I73.9; .621 L97.4-L97.5; .622 L97 L98.4; .649 E16.2; .65 R73.9
"""
_OF_CORONARY_DISEASE = "I25.110 I20.0; I25.111 I20.1; I25.118 I20.8; I25.119 I20.9"
# The tabular list asks for these beside the combination, which does not say their stage or kind.
_ALSO_CODED = "N18 I50 L97 L98.4"
_DIABETES = "E08-E13"


def combined(codes: Sequence[str]) -> list[str]:
    """The codes with each pair that has a combination replaced by it, which stands first."""
    combinations: list[str] = []
    used: set[str] = set()
    for code in codes:
        for other in codes:
            if combination := _combination(code, other, codes):
                combinations.append(combination)
                used |= {code} if is_also_coded(other) else {code, other}
    return list(dict.fromkeys([*combinations, *(code for code in codes if code not in used)]))


def is_also_coded(code: str) -> bool:
    return is_in(code, _ALSO_CODED)


def _combination(code: str, other: str, codes: Sequence[str]) -> str | None:
    if is_in(code, _DIABETES) and code.endswith(".9"):
        ending = look_up(other, _OF_DIABETES)
        return ending and code[:3] + ending
    if code == "D64.9" and is_in(other, "N18"):
        return "D63.1"
    if code == "I25.10":
        return look_up(other, _OF_CORONARY_DISEASE)
    if is_in(code, "I10 I11.0 I12") and is_in(other, "I50 N18"):
        has_heart, has_kidney, is_last_stage = (
            any(is_in(each, ranges) for each in codes)
            for ranges in ("I11.0 I50", "I12 N18", "I12.0 N18.5-N18.6")
        )
        if has_heart and has_kidney:
            return "I13.2" if is_last_stage else "I13.0"
        return "I11.0" if has_heart else "I12.0" if is_last_stage else "I12.9"
    return None
