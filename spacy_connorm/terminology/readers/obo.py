"""OBO ontologies, format versions 1.2 and 1.4."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import ConnormError, located
from ...io.files import DEFAULT_ENCODING, read_lines
from ..builder import TerminologyBuilder
from ..concept import NameKind
from .ontology import SCOPES, Term, add_terms

# A quotation mark closes the text only where the rest fits: a scope and a type, then references.
# Ontologies leave marks unescaped inside names such as 2,2',2"-nitrilotriethanol.
_QUOTED = re.compile(r'"((?:[^\\]|\\.)*?)"((?:\s++[^\s"\[{!]++){0,2})\s*+(?:[\[{!]|$)')
_UP_TO_NEXT_MARK = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*([^\[]*)')
_COMMENT_OR_QUALIFIERS = re.compile(r"\s(?:!(?:\s.*)?|\{[^{}=]*=[^{}]*\}\s*(?:!.*)?)$")
_ESCAPE = re.compile(r"\\(.)")

Stanza = dict[str, list[str]]


def read_obo(
    path: Path,
    builder: TerminologyBuilder,
    encoding: str = DEFAULT_ENCODING,
    synonym_scopes: Sequence[str] = tuple(SCOPES),
) -> None:
    """Add an ontology's terms, with their synonyms of these scopes."""
    add_terms(_terms(path, encoding, builder), builder, synonym_scopes)


def _terms(path: Path, encoding: str, builder: TerminologyBuilder) -> Iterator[Term]:
    for number, title, stanza in _stanzas(path, encoding):
        if title == "":
            builder.meta["version"] = next(iter(stanza["data-version"] + stanza["date"]), None)
            builder.skipped["imported ontologies, which are not fetched"] += len(stanza["import"])
        elif title == "[Term]":
            with located(place := f"{path}, term at line {number}"):
                term = _term(place, stanza, builder.skipped)
            yield term
        elif title != "[Typedef]":
            builder.skipped["stanzas that are no terms"] += 1


def _stanzas(path: Path, encoding: str) -> Iterator[tuple[int, str, Stanza]]:
    """The header, with an empty title, and then each stanza."""
    start, title = 1, ""
    stanza: Stanza = defaultdict(list)
    for number, line in enumerate(map(str.strip, read_lines(path, encoding)), 1):
        if line.startswith("["):
            yield start, title, stanza
            start, title, stanza = number, _plain(line), defaultdict(list)
        elif line and not line.startswith("!"):
            tag, colon, value = line.partition(":")
            if not colon:
                raise ConnormError(f"{path}, line {number}: expected 'tag: value' in an OBO file.")
            if value := value.strip():
                stanza[tag].append(value)
    yield start, title, stanza


def _term(place: str, stanza: Stanza, skipped: Counter[str]) -> Term:
    if not stanza["id"]:
        raise ConnormError("it has no id.")
    return Term(
        place,
        _ids(stanza["id"])[0],
        names=[_plain(name) for name in stanza["name"]],
        synonyms=list(_synonyms(stanza, skipped)),
        alt_ids=_ids(stanza["alt_id"]),
        xrefs=_ids(stanza["xref"]),
        parents=_ids(stanza["is_a"]),
        definition=_quoted(stanza["def"][0], skipped)[0] if stanza["def"] else "",
        is_obsolete=_ids(stanza["is_obsolete"]) == ["true"],
        successors=_ids(stanza["replaced_by"]),
    )


def _synonyms(stanza: Stanza, skipped: Counter[str]) -> Iterator[tuple[str, NameKind]]:
    for value in stanza["synonym"]:
        text, qualifiers = _quoted(value, skipped)
        if "obsolete_synonym" in qualifiers:
            skipped["synonyms marked as obsolete"] += 1
        else:
            yield text, SCOPES.get(qualifiers[0] if qualifiers else "", NameKind.RELATED)
    for scope, kind in SCOPES.items():
        for value in stanza.get(f"{scope.lower()}_synonym", []):
            yield _quoted(value, skipped)[0], kind


def _ids(values: list[str]) -> list[str]:
    return [_unescape(value.split()[0]) for value in values]


def _plain(value: str) -> str:
    return _unescape(_COMMENT_OR_QUALIFIERS.sub("", value)).strip()


def _quoted(value: str, skipped: Counter[str]) -> tuple[str, list[str]]:
    """The text in quotation marks, and the words between it and the list of references."""
    match = _QUOTED.match(value)
    if not match and (match := _UP_TO_NEXT_MARK.match(value)):
        skipped["synonyms or definitions with unread words after their text"] += 1
    if not match:
        raise ConnormError("a synonym or definition is not in quotation marks.")
    return _unescape(match[1]), match[2].split()


def _unescape(value: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "ntW" else match[1], value)
