"""The `clinical` preset: which of a large terminology's concepts are of the four clinical types."""

import re
from collections.abc import Sequence

from .kinds import is_finding
from .store import Terminology

CLINICAL = "clinical"
PROBLEM, DRUG, PROCEDURE, TEST = CLINICAL_TYPES = ("problem", "drug", "procedure", "test")

# UMLS's semantic types, SNOMED CT's tags and OMOP's domains. Of several, the first here holds.
_BY_TYPE = {
    PROBLEM: """T019, T020, T033, T037, T046, T047, T048, T184, T190, T191, disorder, finding,
        Condition, problem""",
    TEST: "T034, T059, Measurement, test",
    PROCEDURE: "T060, T061, procedure, regime/therapy, Procedure",
    DRUG: """T121, T125, T127, T195, T200, substance, product, medicinal product,
        medicinal product form, clinical drug, real clinical drug, Drug, drug""",
}
_TYPES = {name.strip(): kind for kind, names in _BY_TYPE.items() for name in names.split(",")}

# SNOMED CT's tags tell neither a test from a procedure nor a drug from a food. Its branches do.
_DRUG_OR_MEDICAMENT = "410942007"
_SNOMED_BRANCHES = {
    # Laboratory procedures, laboratory tests and measurements
    **dict.fromkeys(["108252007", "15220000", "122869004"], TEST),
    # Blood pressure, heart rate, respiratory rate, temperature, weight, height, BMI, saturation
    **dict.fromkeys(["75367002", "364075005", "86290005", "386725007", "27113001"], TEST),
    **dict.fromkeys(["50373000", "60621009", "103228002"], TEST),
    # Administrative statuses and procedures, encounters, referrals, education and history taking
    **dict.fromkeys(["307824009", "14734007", "308335008", "3457005", "409073007", "84100007"], ""),
}

_TREE_NUMBER = re.compile(r"[A-NVZ]\d\d(?:\.\d{3})*")
# Elements, enzymes, carbohydrates, lipids, proteins, materials, dose forms and the like.
_MOSTLY_NO_DRUGS = ("D01", "D05", "D08", "D09", "D10", "D12", "D13", "D23", "D25", "D26")
# By the longest of these that starts a tree number. None marks a branch that is left out.
_MESH_BRANCHES = {
    "C": PROBLEM,
    "C22": None,  # Animal diseases
    "C23.550.291": None,  # Attributes of disease, such as "Recurrence"
    "F03": PROBLEM,
    "F01.145.126": PROBLEM,  # Behavioral symptoms
    "D": DRUG,
    "D27.505.389": None,  # Side effects of drugs
    "D27.505.259": None,  # Diagnostic uses of chemicals
    "E01": PROCEDURE,
    "E01.370.225": TEST,
    "E01.370.225.500": None,  # A laboratory's techniques for cells, tissue and specimens
    "E01.370.225.750": None,
    "E01.370.225.998": None,
    "E01.370.600": None,  # The physical examination
    "E01.370.600.875": TEST,  # Vital signs
    **dict.fromkeys(["E01.370.376.300.150", "E01.370.405.245.287"]),  # Brain waves
    "E01.370.376.550.650": None,  # Reflexes
    "E01.370.510": None,  # Taking a history
    **dict.fromkeys(["E01.055", "E01.110", "E01.158", "E01.171", "E01.190", "E01.354"]),
    **dict.fromkeys(["E01.390", "E01.410", "E01.505", "E01.599", "E01.789"]),
    "E02": PROCEDURE,
    "E02.319": None,  # Ways of prescribing and giving drugs
    "E02.760": None,  # Patient care, such as "Hospitalization"
    **dict.fromkeys(["E02.183", "E02.208", "E02.547", "E02.785", "E02.792", "E02.900"]),
    "E02.190": None,  # Complementary medicine, but for acupuncture and manipulation
    **dict.fromkeys(["E02.190.044", "E02.190.599"], PROCEDURE),
    "E02.642.249": None,  # Diets
    **dict.fromkeys(["E02.056", "E02.075", "E02.831.067", "E02.831.200", "E02.990"]),
    "E03": PROCEDURE,
    "E04": PROCEDURE,
    "E04.614": None,  # The periods around surgery
    "E06.397": PROCEDURE,
    "E06.645": PROCEDURE,
}


def has_clinical_types(terminology: Terminology) -> bool:
    return CLINICAL in terminology.meta.get("conventions", {})


def suits_the_preset(terminology: Terminology) -> bool:
    """Whether it has the types of UMLS, SNOMED CT, OMOP or MeSH, and not only one clinical kind."""
    names = terminology.type_names
    kinds = {_type_of([name]) for name in names}
    is_release = terminology.name in ("UMLS", "SNOMED CT", "OMOP") and kinds != {""}
    is_coded = any(re.fullmatch(r"T\d{3}", n) or _TREE_NUMBER.fullmatch(n) for n in names)
    is_coded &= len(kinds - {""}) > 1
    return (is_release or is_coded) and len(kinds) > 1 and not has_clinical_types(terminology)


def clinical_types(terminology: Terminology) -> list[str]:
    """Each concept's clinical type, or an empty string."""
    names, codes = terminology.type_names, terminology.concept_types
    own = [tuple(codes[row].tolist()) for row in range(len(terminology))]
    by_codes = {group: _type_of([names[code] for code in group]) for group in set(own)}
    types = [by_codes[group] for group in own]
    if "substance" in names and _DRUG_OR_MEDICAMENT in terminology:
        substance = names.index("substance")
        drugs = set(terminology.below(terminology.require(_DRUG_OR_MEDICAMENT)))
        types = [
            "" if substance in own[row] and row not in drugs else kind
            for row, kind in enumerate(types)
        ]
    # In OMOP the same number may be the ID of anything else.
    for root, kind in _SNOMED_BRANCHES.items() if terminology.name != "OMOP" else ():
        for row in terminology.below(terminology.require(root)) if root in terminology else ():
            types[row] = kind
    return types


def clinical_type(terminology: Terminology, cui: str) -> str:
    """Which of the four a concept of any terminology is, or an empty string."""
    types = terminology.types_of(terminology.require(cui))
    known = {"RxNorm": DRUG, "LOINC": TEST}.get(terminology.name) or _type_of(types)
    known = known or next((kind for kind in CLINICAL_TYPES if kind in map(str.lower, types)), "")
    return known or (PROBLEM if is_finding(types) else "")


def _type_of(types: Sequence[str]) -> str:
    found = {_TYPES.get(name) for name in types}
    trees = [name for name in types if _TREE_NUMBER.fullmatch(name)]
    by_tree = type_of_mesh_trees([tree for tree in trees if tree[:3] not in _MOSTLY_NO_DRUGS])
    return next((kind for kind in _BY_TYPE if kind in found), by_tree or "")


def type_of_mesh_trees(trees: Sequence[str]) -> str | None:
    """A descriptor in several trees is a test before a procedure, and a problem before all."""
    found = {
        _MESH_BRANCHES[max(starts, key=len)]
        for tree in trees
        if (starts := [start for start in _MESH_BRANCHES if tree.startswith(start)])
    }
    # What is both a diagnostic technique and a phenomenon, such as "Vital Capacity", is measured.
    if PROCEDURE in found and {"E01", "G09"} <= {tree[:3] for tree in trees}:
        found.add(TEST)
    return next((kind for kind in (PROBLEM, TEST, PROCEDURE, DRUG) if kind in found), None)
