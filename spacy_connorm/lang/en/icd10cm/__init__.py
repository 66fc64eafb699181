"""The English of ICD-10-CM's titles and notes, and of the terms that are coded to it.

names.tsv has everyday names of common diagnoses, and guidelines.tsv the rules that the tabular
list does not state. Both are model-written, as are the patterns here.
"""

import re
from functools import cache

from ...lexicon import table_rows
from ..lexicon import LEXICON


@cache
def guidelines(table: str) -> list[tuple[str, str]]:
    """The rows of one table in guidelines.tsv."""
    rows = table_rows(__name__, "guidelines.tsv")
    return [(code, source) for name, code, source in rows if name == table]


@cache
def common_names() -> list[tuple[str, str]]:
    """The shipped everyday names, each after its code."""
    rows = table_rows(__name__, "names.tsv")
    return [(code, name) for code, names in rows for name in names.split("; ")]


# Words

JOINED_PREFIX = re.compile(r"\b(non|pre|post|anti|intra|extra|peri|sub|[a-z]{3,}o)-(?=[a-z]{3})")
# The level of a disc names a region of the spine.
LEVELS = [
    (re.compile(r"\bl5 ?[-/] ?s1\b"), "lumbosacral"),
    (re.compile(r"\bl[1-4] ?[-/] ?l?[2-5]\b"), "lumbar"),
    (re.compile(r"\bc[2-6] ?[-/] ?c?[3-7]\b"), "cervical"),
]
# It is the article, unless it ends a name or follows one of the lettered words.
ARTICLE = "a"
# A denial ends before the first of these, unless that follows at once as in "not due to", and
# after the second, as in "without foreign body of".
ENDS_A_DENIAL, LAST_DENIED = frozenset(["with", "due"]), "body"
OPTIONAL_PLURAL = re.compile(r"(?<=[a-z])\(e?s\)")

# Terms

BILATERAL, SIDES = "bilateral", ("right", "left")
# What parts two conditions in one mention.
JOINS = re.compile(r" (?:and|with|for|from|as|by|due to)\b", re.IGNORECASE)
CONJUNCTION = re.compile(r" (?:and|status post) ", re.IGNORECASE)
BETWEEN_CONDITIONS = re.compile(
    r"""\s*(?: [,;&+] | (?<=[a-z]{3})/(?=[a-z]{3}) | (?=metastatic\ to|\bstatus\ post\b|\bs/p\b)
    | \b(?:and|with|on|due\ to|secondary\ to|complicated\ by|in\ the\ setting\ of)\b )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
ACUTE_ON_CHRONIC = re.compile(r"^(acute)[ -]on[ -](chronic) (.+)", re.IGNORECASE)
TIES_TO_A_CUE = re.compile(r"(?i)^(?:\W*\b(?:has|had|with|of|personal|medical)\b)+|\bnow\W*$")
DENIAL = re.compile(rf"\b{LEXICON.pattern('denial')}\b", re.IGNORECASE)
UNRELATED = re.compile(
    r"[ ,(]+(?:(?:is|was|and) )?(?:not (?:due to|from|caused by|(?:secondary|related) to)"
    r"|unrelated to)\b",
    re.IGNORECASE,
)
NUMBER_IN_A_LIST = re.compile(r"^\s*(?:#\s?\d{0,2}[.):]?|\(?\d{1,2}[.):](?!\d))\s*")
OPENS_A_REMARK = re.compile(
    r"\s(?:on|after|since|for|per|due to|related to|secondary to|likely|s/p|status post|x)\s|;"
    r"|,? (?:\w+ )?(?:controlled|stable|treated|managed|followed|improving|worsening|diagnosed)\b",
    re.IGNORECASE,
)

# Titles

# What a title may say that a mention need not, with the doubt of taking it for granted.
ASSUMED = {
    0.0: """unspecified nos nec specified uncomplicated mellitus pectoris encounter initial region
        site part side type form status presence""",
    0.05: "nonrheumatic nontraumatic native displaced closed gland intervertebral personal",
    0.15: "unilateral acquired",
    0.3: "primary essential idiopathic acute",
    0.45: "chronic",
    0.55: "other",
    0.7: "congenital",
}
OTHER, OTHER_DISORDERS = "other", "other disorders"
UNSPECIFIED = re.compile(r"\bunspecified\b|\bnot specified\b", re.IGNORECASE)
NOT_OTHERWISE_SPECIFIED = re.compile(r"\bNOS\b")
NOT_ELSEWHERE = re.compile(r"\bNEC\b")
SAYS_NOTHING = re.compile(
    r"""\bnot\ (?:elsewhere\ classified|otherwise\ specified)
    | \b(?:unspecified|not\ specified)\ (?:as|whether)\b[^,]* | \bnot\ specified
    | \b(?:except|excluding|other\ than)\b[^,]*
    | \b(?:other\ (?:and|or)|chronic\ or)\ (?=unspecified)
    | \(e?s\) | \bwith\ or\ without\b.* | \bwithout\ mention\ of\b[^,]*""",
    re.VERBOSE,
)
_AXES = """organism severity trimester stage level degree cause etiology duration ligament lobe
    time nature depth location origin agent"""
_AXIS = "|".join(_AXES.split())
# These read as if they stood in brackets. The guidelines make each the default.
AS_IF_IN_BRACKETS = re.compile(
    rf"""\bunspecified\ (?:{_AXIS})s?\b | \b(?:{_AXIS})\ unspecified
    | (?<=,\ )unspecified\ (?:eye|ear|eyelid)\b | \btype\ 2(?=\ diabetes) | \bfemale(?=\ breast)
    | \bwith\ routine\ healing | (?<=open\ fracture\ )type\ i\ or\ ii | \baccidental(?=\ \(unint)
    | \bunspecified\ occlusion\ or\ stenosis(?=\ of)
    | \bwith\ loss\ of\ consciousness\ status\ unknown
    | (?<=right\ )dominant | (?<=left\ )non-?dominant
    | \bwith\ stage\ 1\ through\ stage\ 4\b.*""",
    re.VERBOSE,
)
DENIED_CLAUSE = re.compile(
    r"\bwithout (?:[a-z ]+, ){2,}and [a-z ]+$"
    r"|\b(?:without|(?<=, )not|not(?= having| intract| due| result))\b"
    r".*?(?=,|\bwith\b|(?<=body) of | due to | in rem|$)"
)
ENDS_AN_OPENING = re.compile(
    r",| ?\(| (?:and|or|with|without|not|except|excluding|other than|unspecified (?:as|whether))\b"
)
SIDE = re.compile(r"\b(?:right|left)(?:[ -]sided)? ")
NAMES_AN_ILLNESS = re.compile(
    r"(?:itis|[aeioy]sis|ia|pathy|oma|rrhea|ism|pnea|lepsy|cele|plexy|ache|spasm)s?$", re.IGNORECASE
)
AFTER_AN_EPONYM = "disease"
EPONYM = re.compile(r"(?<=[a-z]'s )(?:disease|syndrome)\b")
# Commas part a list only after a preposition. In "effusion, ankle and foot" the first does not.
COORDINATION = re.compile(
    r"((?:(?<=of )|(?<=in )|(?<=by )|^(?=.* or ))(?:[\w'-]+, ){1,4}[\w'-]+|[\w'-]+),? "
    r"(and/or|and|or) ([\w'-]+)"
)
ALTERNATIVE = "or"
LAST_PREPOSITION = re.compile(r".*\b(?:of|in|to|with|on) ")
# In "sprain of joints and ligaments of neck", the joints are the neck's too.
SHARED_COMPLEMENT = re.compile(r" (?:of|at) ")
BODY_PART = re.compile(
    r"(?:(?:Malignant|Benign) neoplasm|Injury|Fracture|Contusion|Sprain) of "
    r"(?!.*(?:ect|foll|ass))(.*?)(?: due to |$)"
)
# A note that tells the coder what to do, or points at other codes.
INSTRUCTION = re.compile(
    r"\b[A-Z]\d[0-9A]\b(?<!B12)(?<!B19)|classifi(?:able|ed)|\bcategor|\bcodes?\b|\bconditions? in\b"
    r"|\blisted\b|:$"
)
# The columns of the table of neoplasms, and the words that open each one's names.
NEOPLASM_COLUMNS = {
    "malignant primary": "Malignant neoplasm",
    "malignant secondary": "Secondary malignant neoplasm",
    "ca in situ": "Carcinoma in situ",
    "benign": "Benign neoplasm",
    "uncertain behavior": "Neoplasm of uncertain behavior",
    "unspecified behavior": "Neoplasm",
}
# An Excludes note that leaves out the noun of its heading, as in "chlamydial (A56.01)".
FRAGMENT = re.compile(
    r"^(?:that|those|with|without|due|in|of|when)\b|^\S+(?: NEC)?$|^\S+(?:al|ic|ous|ed) NOS$"
)
# Under a heading such as "Myopathy in diseases classified elsewhere", every note is one.
HEADS_FRAGMENTS = "classified elsewhere"
# What stands around the condition in a note of the tabular list.
AROUND_A_CONDITION = re.compile(
    r".*\bto identify\b|\b(?:stage|type|site) of|\b(?:underlying|associated|any|code)\b"
    r"|\bif (?:applicable|known)"
)
# The words by which the book presumes a link, and those that need the text to state one.
LINKED = re.compile(r"^(?!.*(?:due to|associated))(?:.* )?(?:with|requiring) ")
CAUSED = re.compile(r"\b(?:due to|induced|following)\b")

# The words around a mention

# "ST depression" and "in the fall" are no diagnoses.
IDIOMS = re.compile(
    r"""\b(?: (?:in\ the|this|next|last|to|not)\ fall | fall\ (?:asleep|semester|of|and\ winter)
    | (?:st(?:[ -]segment)?|respiratory|plateau|fracture)\ depressions? | depression\ of
    | (?:second-?\ ?hand|never(?:\ a)?)\ smoker
    | (?:hearing|visual|sleep|walking)\ aids | (?:icd|defibrillator|electric|in)\ shocks?
    | shock\ (?:wave|like) | burns?\ (?:calories|when|with) | (?:get|become|getting)\ pregnant
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
AN_EPISODE = re.compile(r"\bacute\b|itis\b|\babscess|\w infection", re.IGNORECASE)
IS_ON = re.compile(r"\bon(?: \w+ and)?$", re.IGNORECASE)
HAS_IT_ALREADY = re.compile(r"\b(?:has an?|with an?|had(?: an?)?|underwent(?: an?)?|on) (?:\w+ )?$")
STATES_A_STATUS = re.compile(r"\b(?:status|presence|absence|dependen\w+|s/p)\b", re.IGNORECASE)
ON_A_CANCER_DRUG = re.compile(
    r"\bon (?:\w+ )?(?:chemo|radiation|tamoxifen|\w*(?:therapy|ozole|mab|nib|lib|platin|taxel"
    r"|mide|bine|lide|stane)\b)",
    re.IGNORECASE,
)
NAMES_FAMILY_HISTORY = re.compile(r"history|hx|h/o|\bfm?h\b|\bruns?\b", re.IGNORECASE)
# A condition or a drug in the words of its Z-code.
FAMILY_HISTORY_OF, PERSONAL_HISTORY_OF = "family history of {}", "personal history of {}"
ALLERGY_TO, LONG_TERM_USE_OF = "{} allergy", "long-term {}"
