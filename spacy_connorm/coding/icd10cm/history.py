"""The Z-code for a condition that the patient once had, or that a relative has.

Each line has a code and the ranges that lead to it, and the first line that fits is taken. The
ranges follow the tabular list's notes on "conditions classifiable to" where it has them, and
are otherwise model-written.
"""

from .ranges import is_in, look_up

# Clinicians write "history of" for what a patient still has. These are the conditions that end.
_OVER = """
Z85.01 C15; Z85.028 C16; Z85.068 C17; Z85.038 C18; Z85.048 C19-C21; Z85.05 C22; Z85.07 C25
Z85.09 C23-C26; Z85.810 C01-C02; Z85.819 C06.9 C14.0; Z85.818 C00-C14; Z85.22 C30-C31; Z85.21 C32
Z85.12 C33; Z85.118 C34; Z85.238 C37; Z85.29 C38-C39; Z85.830 C40-C41; Z85.820 C43; Z85.821 C4A
Z85.828 C44; Z85.831 C45-C49; Z85.3 C50; Z85.41 C53; Z85.42 C54-C55; Z85.43 C56; Z85.44 C51-C58
Z85.46 C61; Z85.47 C62; Z85.49 C60-C63; Z85.528 C64; Z85.53 C65; Z85.54 C66; Z85.51 C67
Z85.59 C68; Z85.840 C69; Z85.841 C71; Z85.848 C70-C72; Z85.850 C73; Z85.858 C74-C75; Z85.89 C76
Z85.9 C80.1; Z85.71 C81; Z85.72 C82-C86; Z85.6 C91.0 C92.0 C95
Z86.006 D03; Z86.007 D04; Z86.000 D05; Z86.001 D06; Z86.008 D09; Z86.0101 D12; Z86.0100 K63.5
Z86.11 A15-A19; Z86.12 A80; Z86.13 B50-B54; Z86.14 A49.02 A41.02 B95.62; Z86.15 Z22.7; Z86.16 U07.1
Z86.61 A87 G00-G04; Z86.19 A00-A09 A36-A41 A46 A49 A51 A53-A56 A64 A69.2 A74 B01 B02.9 B05-B06 B15
Z86.19 B26-B27; Z86.31 E10.621 E11.621; Z86.32 O24.4; Z87.891 F17 Z72.0
Z86.73 I61 I63 G45.9; I25.2 I21-I22; Z86.711 I26; Z86.72 I80; Z86.718 I82; Z86.74 I46
Z86.79 I00 I30 I33 I60 I62; Z87.01 J12-J18 J69; Z87.09 J00-J06 J09-J11 J20-J22 J93 J96.0
Z87.11 K25-K28; Z87.19 K35-K37 K56 K57.32 K57.92 K65 K81 K85 K92.0-K92.2; Z87.2 L02-L03
Z87.310 M80; Z87.312 M84.3; Z87.311 M84.4-M84.6; Z87.39 M00 M86.1 M86.9
Z87.440 N10 N12 N30.0 N30.9 N39.0; Z87.442 N20-N21; Z87.448 N17; Z87.410 N87
Z87.51 O60; Z87.59 O00-O9A; Z87.820 S06; Z87.892 T78.0 T78.2; Z91.81 W00-W19
Z87.81 S02 S12 S22 S32 S42 S52 S62 S72 S82 S92; Z91.51 T14.91; Z87.828 S00-T34
"""
# And these where the text says "personal history of".
_PERSONAL = """
Z86.19 A00-B99; Z85.6 C91-C95; Z85.79 C88-C90 C96; Z86.011 D32-D33; Z86.018 D10-D36; Z86.03 D37-D48
Z86.2 D50-D89; Z86.39 E00-E88; Z86.59 F01-F99; Z86.69 G00-H95; Z86.79 I00-I99; Z87.09 J00-J99
Z87.19 K00-K95; Z87.2 L00-L99; Z87.39 M00-M99; Z87.441 N04; Z87.448 N00-N39; Z87.438 N40-N53
Z87.42 N70-N98; Z87.68 P00-P96; Z87.898 R00-R99
"""
_FAMILY = """
Z80.0 C15-C26; Z80.1 C33-C34; Z80.2 C30-C39; Z80.3 C50; Z80.41 C56; Z80.42 C61; Z80.43 C62
Z80.49 C51-C63; Z80.51 C64; Z80.52 C67; Z80.59 C65-C68; Z80.6 C91-C95; Z80.7 C81-C96
Z80.9 C79.9 C80; Z80.8 C00-C7B; Z83.72 D13.91; Z83.710 D12; Z83.719 K63.5; Z83.0 B20
Z83.1 A00-B99; Z83.2 D50-D89; Z83.3 E08-E13; Z83.41 E31.2; Z83.42 E78.01; Z83.430 E78.41
Z83.438 E78; Z83.49 E00-E88; Z81.0 F70-F79; Z81.1 F10; Z81.2 F17; Z81.3 F11-F19; Z81.8 F01-F99
Z82.3 I60-I64; Z82.0 G00-G99 R56.9; Z82.1 H54; Z82.2 H90-H91; Z83.511 H40; Z83.518 H00-H59
Z83.52 H60-H95; Z82.41 I46; Z82.49 I00-I99 Z95.1 Z95.5; Z82.5 J40-J4A; Z83.6 J00-J99; Z83.79 K00-K95
Z84.0 L00-L99; Z82.61 M05-M19; Z82.62 M80-M81; Z82.69 M00-M99; Z84.19 N00-N29; Z84.2 N30-N99
Z82.71 Q61.1-Q61.3; Z82.79 Q00-Q99; Z84.89 D00-D49
"""
# A relative's cold is no family history, unless the text calls it that.
_PASSING = "A00-B99 H10 H65-H66 J00-J22 K52 N39.0"
_STILL_TREATED = "C00-D09"
_INJURY = "S00-T34 W00-W19"
_STATUS = "Z89-Z90 Z93-Z99"


def past_code(code: str, is_said_to_be_over: bool) -> str | None:
    return look_up(code, _OVER) or (look_up(code, _PERSONAL) if is_said_to_be_over else None)


def family_code(code: str, is_called_history: bool) -> str | None:
    return look_up(code, _FAMILY) if is_called_history or not is_in(code, _PASSING) else None


def is_family_history(code: str) -> bool:
    return "Z80" <= code[:3] <= "Z84"


def is_allergy_status(code: str) -> bool:
    return is_in(code, "Z88 Z91.0")


def is_cancer(code: str) -> bool:
    return is_in(code, _STILL_TREATED)


def is_past_cancer(code: str) -> bool:
    return code.startswith("Z85")


def is_injury(code: str) -> bool:
    return is_in(code, _INJURY)


def is_status(code: str) -> bool:
    """What an operation leaves, such as a graft or an absent organ."""
    return is_in(code, _STATUS)
