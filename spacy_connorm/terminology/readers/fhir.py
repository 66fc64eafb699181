"""FHIR's CodeSystem and ValueSet, in JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ...errors import ConnormError
from ...io.json_fields import flag, nested, objects, text, whole_number
from ...io.json_records import Record
from ..builder import TerminologyBuilder
from ..conventions.snomed import FULLY_SPECIFIED_NAME, split_tag, without_tag
from .languages import ENGLISH, check_languages, language_code, language_codes

_PROPERTY = "http://hl7.org/fhir/concept-properties#"
# The uses of a designation that is no name: HL7's own, and SNOMED CT's text definition.
_DEFINITIONS = ("definition", "900000000000550004")
_EXPAND = "Get its expansion, which a terminology server's $expand makes"


class _Concepts:
    """Adds the concepts of one resource, with their names in the wanted languages."""

    def __init__(
        self, resource: Record, builder: TerminologyBuilder, languages: Sequence[str] | None
    ) -> None:
        self.builder = builder
        self._own_language = language_code(text(resource, "language")) or ENGLISH
        self.languages = language_codes(languages) or [self._own_language]
        self.present = {self._own_language}

    def add(self, concept: Record, parents: Sequence[str], code_names_it: bool = False) -> None:
        names = [(self._own_language, without_tag(text(concept, "display")))]
        definitions = [text(concept, "definition")]
        for item in objects(concept, "designation"):
            language = language_code(text(item, "language")) or self._own_language
            use, value = text(nested(item, "use"), "code"), text(item, "value")
            self.present.add(language)
            if language not in self.languages:
                self.builder.skipped["designations in other languages"] += 1
            elif use in _DEFINITIONS:
                definitions.append(value)
            else:
                is_tagged = use == FULLY_SPECIFIED_NAME
                names.append((language, split_tag(value)[0] if is_tagged else without_tag(value)))
        order = [*self.languages, self._own_language]
        ordered = [name for _, name in sorted(names, key=lambda pair: order.index(pair[0])) if name]
        code = text(concept, "code")
        self.builder.add(
            code,
            ordered or ([code] if code_names_it else []),
            parents=parents,
            definition=next(filter(None, definitions), ""),
        )


def add_resource(
    resource: Record, builder: TerminologyBuilder, languages: Sequence[str] | None
) -> None:
    """Add the concepts of a FHIR resource."""
    resource = _unbundled(resource, builder.skipped)
    builder.meta["name"] = text(resource, "title") or text(resource, "name") or builder.meta["name"]
    builder.meta["version"] = text(resource, "version") or None
    concepts = _Concepts(resource, builder, languages)
    if resource["resourceType"] == "CodeSystem":
        builder.meta["url"] = text(resource, "url") or None
        _add_code_system(resource, concepts)
    else:
        _add_value_set(resource, concepts)
    check_languages(concepts.languages, concepts.present, "The resource")


def _unbundled(resource: Record, skipped: Counter[str]) -> Record:
    """A server answers a search with a Bundle."""
    kind = text(resource, "resourceType")
    entries = objects(resource, "entry") if kind == "Bundle" else [{"resource": resource}]
    inner = (nested(entry, "resource") for entry in entries)
    found = [item for item in inner if text(item, "resourceType") in ("CodeSystem", "ValueSet")]
    if not found:
        raise ConnormError(f"it is a FHIR {kind}, and holds no CodeSystem or ValueSet.")
    if len(found) > 1:
        raise ConnormError(
            f"the Bundle holds {len(found)} code systems and value sets, whose codes may clash. "
            "Save the one that you need as a file of its own."
        )
    skipped["other resources of the Bundle"] += len(entries) - 1
    return found[0]


def _add_code_system(system: Record, concepts: _Concepts) -> None:
    if not system.get("concept"):
        content = text(system, "content") or "not stated"
        raise ConnormError(
            f"the CodeSystem holds no concepts (content: {content}). Get a complete one."
        )
    # A system may call a standard property by a code of its own, such as subsumedBy for parent.
    meanings = {
        text(item, "code"): text(item, "uri").removeprefix(_PROPERTY)
        for item in objects(system, "property")
        if text(item, "uri").startswith(_PROPERTY)
    }
    nesting_is_a = text(system, "hierarchyMeaning") in ("", "is-a")
    pending = [(concept, "") for concept in reversed(objects(system, "concept"))]
    while pending:
        concept, outer = pending.pop()
        code = text(concept, "code")
        properties = _properties(concept, meanings)
        is_retired = "true" in properties["inactive"] or "retired" in properties["status"]
        if is_retired:
            concepts.builder.skipped["inactive concepts"] += 1
        else:
            concepts.add(concept, [outer, *properties["parent"]], code_names_it=True)
            for child in properties["child"]:
                concepts.builder.add(child, parents=[code])
        parent = (outer if is_retired else code) if nesting_is_a else ""
        pending += [(inner, parent) for inner in reversed(objects(concept, "concept"))]


def _properties(concept: Record, meanings: dict[str, str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {"inactive": [], "status": [], "parent": [], "child": []}
    for item in objects(concept, "property"):
        name = meanings.get(text(item, "code"), text(item, "code"))
        if name in found:
            codings = (text(coding, "code") for coding in objects(item, "valueCoding"))
            is_true = "true" if item.get("valueBoolean") is True else ""
            found[name] += filter(
                None, [text(item, "valueCode"), text(item, "valueString"), is_true, *codings]
            )
    return found


def _add_value_set(value_set: Record, concepts: _Concepts) -> None:
    """Nesting in an expansion is only for display, so it gives no parents."""
    skipped, expansion = concepts.builder.skipped, nested(value_set, "expansion")
    members = _expanded(expansion) if expansion else _listed(nested(value_set, "compose"), skipped)
    kept, systems = [], defaultdict(set)
    for system, member in members:
        if flag(member, "abstract") or not text(member, "code"):
            skipped["headings, which cannot be chosen"] += 1
        elif flag(member, "inactive"):
            skipped["inactive concepts"] += 1
        else:
            kept.append((system, member))
            systems[text(member, "code")].add(system)
    if not any(member.get("display") or member.get("designation") for _, member in kept):
        raise ConnormError(f"the ValueSet has no codes with names. {_EXPAND}.")
    if len(urls := {system for system, _ in kept}) == 1:
        concepts.builder.meta["url"] = urls.pop()
    for system, member in kept:
        code = text(member, "code")
        if len(systems[code]) > 1:
            skipped["codes that several systems share, read as system#code"] += 1
            member = member | {"code": f"{system}#{code}"}
        concepts.add(member, [])


def _expanded(expansion: Record) -> list[tuple[str, Record]]:
    members, pending = [], objects(expansion, "contains")[::-1]
    while pending:
        member = pending.pop()
        members.append((text(member, "system"), member))
        pending += reversed(objects(member, "contains"))
    if expansion.get("total") and len(members) < (total := whole_number(expansion, "total")):
        raise ConnormError(
            f"the expansion is one page, with {len(members):,} of {total:,} codes. Ask $expand "
            "for a higher count. To use this page alone, delete its total."
        )
    return members


def _listed(compose: Record, skipped: Counter[str]) -> Iterator[tuple[str, Record]]:
    def members(side: str) -> Iterator[tuple[str, Record]]:
        for rule in objects(compose, side):
            if rule.get("filter") or rule.get("valueSet") or not rule.get("concept"):
                raise ConnormError(f"the ValueSet chooses codes by a rule, not a list. {_EXPAND}.")
            yield from ((text(rule, "system"), member) for member in objects(rule, "concept"))

    excluded = {(system, text(member, "code")) for system, member in members("exclude")}
    for system, member in members("include"):
        if (system, text(member, "code")) in excluded:
            skipped["codes that the ValueSet excludes"] += 1
        else:
            yield system, member
