"""How laboratories name their tests, specimens and units, and how LOINC does. Model-written."""

# Specimens, as regular expressions. "Blood" on a request is also serum or plasma.
SPECIMENS = {
    "arterial": r"arterial(?: blood)?",
    "venous": r"(?:mixed )?venous(?: blood)?",
    "capillary": r"capillary(?: blood)?|finger ?stick",
    "cord": r"cord blood",
    "whole blood": r"whole blood",
    "serum": r"(?:platelet poor )?plasma(?! cell)|serum|ser/?plas?|serpl",
    "blood": r"(?:peripheral )?blood|bld",
    "urine": r"urine(?: sediment)?|urinary|urinalysis|ua|ur",
    "csf": r"cerebr(?:o|al) ?spinal(?: fluid)?|spinal fluid|csf",
    "pleural": r"pleural(?: fluid)?",
    "peritoneal": r"(?:peritoneal|ascitic|ascites)(?: fluid)?",
    "pericardial": r"pericardial(?: fluid)?",
    "synovial": r"(?:synovial|joint)(?: fluid)?",
    "amniotic": r"amniotic(?: fluid)?",
    "stool": r"stool|fa?eces|fa?ecal",
    "marrow": r"(?:bone )?marrow",
    "sputum": r"sputum",
    "saliva": r"saliva(?:ry)?",
    "semen": r"semen|seminal fluid",
    "fluid": r"(?:other )?(?:body )?fluid",
}
KINDS_OF_BLOOD = frozenset(["arterial", "venous", "capillary", "cord"])
KINDS_OF_FLUID = frozenset(["pleural", "peritoneal", "pericardial", "synovial", "amniotic"])

_MASS, _MOLES = r"(?:[munpµμ]|mc)?gm?", r"[munpµμ]?(?:mol|eq)"
_VOLUME, _DAY = r"(?:[dmuµμ]|mc)?l|mm3|cu ?mm", r"24 ?(?:h|hrs?|hours?)|d|day"
# Each kind of quantity: its units, and the words for it in the brackets of LOINC's names.
QUANTITIES = {
    "mass/volume": (rf"{_MASS} ?/ ?(?:{_VOLUME})(?: feu)?", r"(?:entitic )?mass/volume"),
    "moles/volume": (rf"{_MOLES} ?/ ?(?:{_VOLUME})", r"moles/volume"),
    "units/volume": (
        rf"[kmuµμ]?(?:i?u|units?|\[iu\]) ?/ ?(?:{_VOLUME})",
        r"(?:units|enzymatic activity)/volume",
    ),
    "#/volume": (
        rf"(?:#|k|m|cells|thous?|mill?|x? ?10[*^e]?\d+)? ?/ ?(?:{_VOLUME})|absolute|abs",
        r"#/volume",
    ),
    "#/area": (r"(?:#|cells)? ?/ ?[hl]pf", r"#/area"),
    "mass/time": (rf"{_MASS} ?/ ?(?:{_DAY})", r"mass/time"),
    "moles/time": (rf"{_MOLES} ?/ ?(?:{_DAY})", r"moles/time"),
    "volume rate": (r"ml/min(?:/1\.73 ?(?:m2)?)?", r"volume rate.*"),
    "ratio": (rf"%|percent(?:age)?|ratio|{_MASS}/(?:{_MASS}|{_MOLES})", r".*(?:ratio|fraction)"),
    "entitic volume": (r"fl", r"entitic (?:mean )?volume"),
    "entitic mass": (r"pg", r"entitic mass"),
    "partial pressure": (r"mm ?\[?hg\]?|kpa|torr", r"partial pressure"),
    "time": (r"sec(?:ond)?s?", r"time"),
    "titer": (r"tit(?:er|re)", r"titer"),
    "osmolality": (r"mosm(?:ol)?/kg", r"osmolality"),
    "velocity": (r"mm/hr?", r"velocity"),
    "presence": (r"qual(?:itative)?|pos/neg", r"presence"),
}
# These stand where a unit would, and tell nothing.
NO_UNIT = r"n/a|units?"
