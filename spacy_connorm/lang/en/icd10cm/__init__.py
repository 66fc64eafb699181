"""The English of ICD-10-CM's titles, and of the words that a coder heeds or passes over.

words.tsv has words that mean the same, and words that imply others. names.tsv has everyday names
of common diagnoses. Both are model-written, as are the lists here.
"""

import re
from functools import cache

from ...lexicon import table_rows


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
FUNCTION_WORDS = """of the in on at to due with and or by from for as an its into induced
    complicating involving affecting"""
# It is the article, unless it ends a name or follows one of `LETTERED`.
ARTICLE = "a"
LETTERED = "vitamin hepatitis influenza group type hemophilia lipoprotein"
NUMBERED = "type stage grade class"
DENIALS = "without no not"
# A denial ends before the first of these, and after the second, as in "without foreign body of".
ENDS_A_DENIAL, LAST_DENIED = frozenset(["with", "due"]), "body"
OPTIONAL_PLURAL = re.compile(r"(?<=[a-z])\(e?s\)")

# What a mention may say without naming another condition.
PASSED_OVER = """mild moderate severe slight minimal trace small large massive marked significant
    profound very left right bilateral unilateral diffuse generalized new onset recent sudden acute
    chronic recurrent intermittent occasional frequent persistent ongoing worsening progressive
    improving stable longstanding controlled uncontrolled well poorly exacerbation episode attack
    disease syndrome unspecified nos uncomplicated mellitus his her their my patient known active
    current symptomatic asymptomatic symptom complaint diagnosis initial encounter specified
    possible probable likely suspected presumed newly diagnosed region site side area sharp dull
    throbbing stabbing constant nonproductive productive metastatic achy crampy
    substernal tender mildly moderately severely slightly"""
# With one of these unexplained, the mention is about something else than the condition.
CHANGES_THE_SUBJECT = """screening exposure contact risk test testing negative normal vaccine
    vaccination immunization prophylaxis prevention counseling education carrier donor fear family
    pregnancy gestational postpartum newborn fetal fetus maternal congenital pseudo non pre post
    resolved treatment therapy surgery repair removal replacement medication level clinic"""
OPPOSITES = [
    "left right bilateral",
    "acute chronic",
    "benign malignant",
    "upper lower",
    "male female",
    "open closed",
    "congenital acquired",
    "primary secondary",
    "traumatic nontraumatic",
    "displaced nondisplaced",
]
COURSES = "acute chronic"
BILATERAL, SIDES = "bilateral", ("right", "left")
# What parts two conditions in one mention.
JOINS = re.compile(r" (?:and|with|for|from|as|by|due to)\b", re.IGNORECASE)
CONNECTS = re.compile(r" (?:and|with|for|from|as|by) ", re.IGNORECASE)
CONJUNCTION = re.compile(r" (?:and|status post) ", re.IGNORECASE)
BETWEEN_CONDITIONS = re.compile(
    r"""\s*(?: [,;&+] | (?<=[a-z]{3})/(?=[a-z]{3}) | (?=metastatic\ to|\bstatus\ post\b|\bs/p\b)
    | \b(?:and|with|on|due\ to|secondary\ to|complicated\ by|in\ the\ setting\ of)\b )\s*""",
    re.IGNORECASE | re.VERBOSE,
)
ACUTE_ON_CHRONIC = re.compile(r"^(acute)[ -]on[ -](chronic) (.+)", re.IGNORECASE)
# The second code of an infection, for its cause. The first that fits is taken.
ORGANISMS = {
    code: re.compile(rf"\b(?:{names})\b", re.IGNORECASE)
    for code, names in {
        "B95.62": r"mrsa|methicillin[ -]resistant staph\w* aureus",
        "B95.61": r"mssa|(?:methicillin[ -]s\w+ )?staph\w* aureus",
        "B95.8": r"staph\w*",
        "B95.0": r"group a strep\w*",
        "B95.1": r"group b strep\w*",
        "B95.5": r"strep\w*",
        "B95.2": r"enterococc\w+",
        "B96.1": r"klebsiella",
        "B96.20": r"e\.? ?coli|escherichia coli",
        "B96.4": r"proteus",
        "B96.5": r"pseudomonas",
        "B96.81": r"h(?:\.|elicobacter)? pylori",
    }.items()
}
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
OTHER = "other"
UNSPECIFIED = re.compile(r"\bunspecified\b|\bnot specified\b", re.IGNORECASE)
NOT_OTHERWISE_SPECIFIED = re.compile(r"\bNOS\b")
NOT_ELSEWHERE = re.compile(r"\bNEC\b")
SAYS_NOTHING = re.compile(
    r"""\bnot\ (?:elsewhere\ classified|otherwise\ specified)
    | \b(?:unspecified|not\ specified)\ (?:as|whether)\b[^,]* | \bnot\ specified
    | \b(?:except|excluding|other\ than)\b[^,]* | \bother\ (?:and|or)\ (?=unspecified)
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
    | \bwith\ stage\ 1\ through\ stage\ 4\b.*""",
    re.VERBOSE,
)
DENIED_CLAUSE = re.compile(
    r"\b(?:without|(?<=, )not|not(?= having| intract| due| result))\b"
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

# A code of these chapters needs one of its words, or a word that only that chapter has.
WORDS_FOR_CHAPTERS = {
    "O": """pregnancy pregnant gestational gestation obstetric maternal postpartum antepartum
        intrapartum prenatal antenatal peripartum labor delivery childbirth trimester fetal fetus
        abortion miscarriage placenta eclampsia preeclampsia gravidarum lactation cesarean amniotic
        polyhydramnios oligohydramnios chorioamnionitis breech hellp morning mole""",
    "P": """newborn infant baby birth perinatal congenital fetal fetus prematurity preterm meconium
        kernicterus stillbirth""",
    "S": """injury trauma traumatic fracture sprain strain tear rupture dislocation subluxation
        wound laceration contusion abrasion bite puncture crush amputation concussion whiplash
        foreign blister separation cut splinter""",
    "C": """neoplasm malignant carcinoma adenocarcinoma sarcoma metastasis lymphoma leukemia
        melanoma myeloma carcinoid carcinomatosis""",
}
# These need more. A drug may injure the liver, and a metastatic lung cancer began in the lung.
WORDS_FOR_CODES = {
    "S27.3 S36.11 S37.0": "trauma traumatic blunt blast laceration contusion hematoma rupture",
    "T36-T50": "poisoning adverse underdosing toxic reaction effect",
    "C78.0 C78.3-C78.5 C78.8 C79.0-C79.2 C79.6-C79.7 C79.81-C79.82": "metastasis secondary",
}

# The words around a mention

ENDS_A_PHRASE = re.compile(
    r"[.,;:()\[\]/?!]|\n\s*(?![a-z ])| - |\b(?:and|or|but|vs|history)\b", re.IGNORECASE
)
# Alone in a note, these mostly point back at a diagnosis that has its own code.
TOO_VAGUE = re.compile(
    r"(?:pain|injur|fracture|infection|illness|swelling|sprain|wound|allerg)\w{0,3}", re.IGNORECASE
)
ASIDES = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
NO_EDGES = frozenset(
    ["a", "other", "related", "associated", "caused", "status", "side", "secondary"]
)
WORD_BEFORE = re.compile(r"\b[^\W\d]+(?=[ -]$)")
MAKES_ANOTHER_CONDITION = "congenital fetal newborn gestational postpartum pseudo portal"
ASIDE = re.compile(r" ?(?:,|\(|- ) ?([^.,;:()\n]+)")
SHARED_BY_A_LIST = re.compile(r"(.*\b(?:with|complicated by)) [\w ]{1,40} and $")
# "Stress test" and "hernia repair" are no diagnoses.
NAMES_SOMETHING_ELSE = re.compile(
    r"(?:-\d+)? (?:test|screen|vaccin|shot|booster|prophyla|prevention|precaution|protocol|repair"
    r"|release|surgery|clinic|medic[ai]|medicine|meds|specialist|scale|score|labs|panel|exposure"
    r"|risk)",
    re.IGNORECASE,
)
IDIOMS = re.compile(
    r"""\b(?: (?:in\ the|this|next|last|to|not)\ fall | fall\ (?:asleep|semester|of|and\ winter)
    | (?:st(?:[ -]segment)?|respiratory|plateau|fracture)\ depressions? | depression\ of
    | (?:\w+\ )use:\s*(?:non\w*|never|former|quit|ex\b|no\b)
    | (?:second-?\ ?hand|never(?:\ a)?)\ smoker
    | (?:hearing|visual|sleep|walking)\ aids | (?:icd|defibrillator|electric|in)\ shocks?
    | shock\ (?:wave|like) | burns?\ (?:calories|when|with) | (?:get|become|getting)\ pregnant
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)
HAS_IT_ALREADY = re.compile(r"\b(?:has an?|with an?|had(?: an?)?|underwent(?: an?)?|on) (?:\w+ )?$")

# History

HISTORY = re.compile(
    r"\b(?:(?:personal|past|past medical|medical|remote|prior)\s+)?(?:history|hx|h/o|pmhx?)\b"
    r"(?:\s+of\b)?:?|\b(?:prior|previous|remote|former|healed|old|status[ -]post|s/p)\b"
    r"|\b(?:now )?(?:resolved|survivor)\b",
    re.IGNORECASE,
)
FAMILY_HISTORY = re.compile(
    r"\b(?:(?:family|fam|maternal|paternal)\s+(?:history|hx|h/o)|fhx?|fmh)\b(?:\s+of\b)?:?"
    r"|^family\b|\b(?:in (?:his |her |the )?)?(?:mother|father|sister|brother)\b"
    r"(?:\s+(?:with|has|had)\b)?",
    re.IGNORECASE,
)
OPENS_A_HISTORY = re.compile(r"(?:\w+ )?history of ", re.IGNORECASE)
PERSONAL_HISTORY_OF, FAMILY_HISTORY_OF = "personal history of", "family history of"
SAYS_IT_IS_OVER = re.compile("personal history|resolved|survivor", re.IGNORECASE)
# "Diagnosed a year ago" and "s/p fall" do not say that a cancer or an injury is over.
ONLY_DATES_IT = re.compile(r"(?:months|year) ago|last year|s/p|status.post|previously", re.I)
STILL_TREATED = re.compile(
    r"\b(?:metasta\w+|mets|recurren\w+|relapsed|active|current(?:ly)?|undergoing|receiving|newly"
    r"|recently|stage (?:iv|4)|on (?:\w+ )?(?:chemo\w*|radiation|\w*therapy|tamoxifen|\w+ozole))\b",
    re.IGNORECASE,
)
NO_BLOOD_RELATIVE = re.compile(
    r"wife|husband|spouse|partner|friend|roommate|coworker|classmate|step|in-law", re.IGNORECASE
)
NAMES_FAMILY_HISTORY = re.compile(r"history|hx|h/o|\bfm?h\b|\bruns?\b", re.IGNORECASE)
STATES_A_STATUS = re.compile(r"\b(?:status|presence|absence|dependen\w+|s/p)\b", re.IGNORECASE)
