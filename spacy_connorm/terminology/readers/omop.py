"""The OMOP vocabularies, as downloaded from Athena or exported from a database."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import located
from ...io.files import DEFAULT_ENCODING
from ...util.options import as_list
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.snomed import without_tag
from .languages import ENGLISH, check_languages, language_code, language_codes
from .release import Release, check_present

_BRAND = "Brand name of"
# In the order of trust. Brand names have no "Maps to".
_MAPPINGS = ("Maps to", "Concept replaced by", _BRAND)
_MADE_OF = frozenset(
    ["RxNorm has ing", "Consists of", "Tradename of", "Form of", "Contains", "Box of"]
    + ["Marketed form of", "Quantified form of"]
)
_IS_A = ("Is a", "RxNorm is a")
# As in CONCEPT_ANCESTOR, a drug stands below its forms and below all that it is made of.
_STANDS_BELOW = _MADE_OF.union(_IS_A, [_BRAND])
_INVALID = ("D", "U")
_UNSTATED_LANGUAGES = ("", "0")

# The kept concepts that another one leads to, and whether it means exactly the one.
_Targets = tuple[list[str], bool]


def read_omop(
    path: Path,
    builder: TerminologyBuilder,
    vocabularies: str | Sequence[str] | None = None,
    types: str | Sequence[str] | None = None,
    standard_only: bool = True,
    languages: str | Sequence[str] = ENGLISH,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Add the chosen concepts. The others give their names to those that they map to."""
    release = Release(path, "concept.csv", encoding=encoding)
    versions = release.columns("vocabulary.csv", ["vocabulary_id", "vocabulary_version"])
    # The release's own version stands under the vocabulary "None".
    builder.meta.update(name="OMOP", version=next((v for n, v in versions if n == "None"), None))
    classes = _add_concepts(release, builder, as_list(vocabularies), as_list(types), standard_only)
    targets = _add_relationships(release, builder, classes)
    for cui, name, _, vocabulary, code, *_ in _concepts(release):
        if cui in targets:
            with located(str(release.main)):
                _add_mapped(builder, targets[cui], name, [f"{vocabulary}:{code}"])
            if targets[cui][1]:
                builder.redirect(cui, targets[cui][0][0])
        elif cui not in classes:
            reason = "concepts that are not standard or chosen, and map to none that is"
            builder.skipped[reason] += 1
    _add_synonyms(release, builder, classes, targets, language_codes(languages))


def _concepts(release: Release) -> Iterator[tuple[str, ...]]:
    columns = ["concept_id", "concept_name", "domain_id", "vocabulary_id", "concept_code"]
    columns += ["standard_concept", "invalid_reason"]
    return release.columns("concept.csv", columns, optional=["concept_class_id"])


def _add_concepts(
    release: Release,
    builder: TerminologyBuilder,
    vocabularies: list[str],
    domains: list[str],
    standard_only: bool,
) -> dict[str, str]:
    """Add the concepts that are kept as themselves, and return the class of each."""
    classes, present = {}, set()
    for cui, name, domain, vocabulary, code, standard, invalid, kind in _concepts(release):
        present.add((vocabulary, domain))
        is_wanted = vocabulary in (vocabularies or [vocabulary]) and domain in (domains or [domain])
        if is_wanted and invalid not in _INVALID and (standard == "S" or not standard_only):
            classes[cui] = sys.intern(kind)
            with located(str(release.main)):
                builder.add(cui, [name], types=[domain], xrefs=[f"{vocabulary}:{code}"])
    check_present(vocabularies, {pair[0] for pair in present}, "vocabulary", release.main)
    check_present(domains, {pair[1] for pair in present}, "domain", release.main)
    return classes


def _add_relationships(
    release: Release, builder: TerminologyBuilder, kept: dict[str, str]
) -> dict[str, _Targets]:
    """Add parents and ingredients, and return where each concept that is not kept leads."""
    mappings: dict[str, dict[str, list[str]]] = {name: defaultdict(list) for name in _MAPPINGS}
    with_value = set()
    columns = ["concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"]
    for first, second, relation, invalid in release.columns("concept_relationship.csv", columns):
        if invalid in _INVALID or first == second:
            continue
        # A brand is also the name of each of its products, but it means their ingredients.
        if relation == _BRAND and kept.get(second) not in ("Ingredient", ""):
            continue
        if first not in kept:
            if relation in mappings:
                mappings[relation][first].append(second)
            elif relation == "Maps to value":
                with_value.add(first)
        elif relation in _STANDS_BELOW:
            if second not in kept:
                builder.skipped["relations to concepts that are not standard or chosen"] += 1
                continue
            is_made_of = relation not in _IS_A and kept[second] != "Brand Name"
            builder.add(first, parents=[second], ingredients=[second] if is_made_of else [])
    targets = {}
    for name in reversed(_MAPPINGS):
        for cui, all_targets in mappings[name].items():
            if found := [target for target in dict.fromkeys(all_targets) if target in kept]:
                # "History of stroke" maps to "History of event", with the stroke as its value.
                targets[cui] = found, len(set(all_targets)) == 1 and cui not in with_value
    return targets


def _add_synonyms(
    release: Release,
    builder: TerminologyBuilder,
    kept: dict[str, str],
    targets: dict[str, _Targets],
    languages: list[str],
) -> None:
    columns, present = ["concept_id", "concept_synonym_name"], {ENGLISH}
    for cui, name, stated in release.columns(
        "concept_synonym.csv", columns, ["language_concept_id"]
    ):
        language = "" if language_code(stated) in _UNSTATED_LANGUAGES else language_code(stated)
        present.add(language or ENGLISH)
        if language and language not in languages:
            builder.skipped["synonyms in other languages"] += 1
            continue
        with located(f"{release.main.parent}, concept {cui}"):
            if cui in kept:
                # A concept's own name is English, and gives way to one in the first language.
                leads = language != ENGLISH and [language] == languages[:1]
                kind = NameKind.PREFERRED if leads else NameKind.SYNONYM
                builder.add(cui, [without_tag(name)], kind=kind)
            elif cui in targets:
                _add_mapped(builder, targets[cui], without_tag(name), [])
            else:
                builder.skipped["synonyms of concepts that are left out"] += 1
    check_languages(languages, present, release.main)


def _add_mapped(
    builder: TerminologyBuilder, targets: _Targets, name: str, xrefs: list[str]
) -> None:
    """A name that maps to several concepts is no exact name of any of them."""
    cuis, is_exact = targets
    for cui in cuis:
        builder.add(
            cui, [name], kind=NameKind.SYNONYM if is_exact else NameKind.RELATED, xrefs=xrefs
        )
