"""ICD-10-CM: the CDC's tabular list and indexes in XML, and CMS's order file and codes file."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element

from ...errors import ConnormError, located
from ...io.files import DEFAULT_ENCODING, File, first_lines, plain_name, read_lines
from ...io.xml_elements import read_elements
from ...lang.en import icd10cm as english
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.icd10cm import (
    BETWEEN_NOTES,
    BILLABLE,
    BLOCK,
    CATEGORY,
    CHAPTER,
    CODE_FIRST,
    EXCLUDES,
    USE_ADDITIONAL,
    is_chronic,
)
from .icd10cm_index import index_names
from .release import is_download, release_files

# The layouts, the fullest first.
_TABULAR, _ORDER, _CODES, _INDEX = range(4)
_FILE_NAME = re.compile(
    r"(?!.*addend)(?:icd-?10-?c.*)?(?:tabular|order|codes|index|neoplasm).*\.xml"
    r"|(?!.*addend)icd-?10-?cm.*(?:order|codes).*\.txt"
)

# Both layouts have fixed widths, and leave out the dot.
_CODE = r"(?P<code>[A-Z][0-9A-Z]{2}[0-9A-Z ]{4})"
_ORDER_LINE = re.compile(rf"\d{{5}} {_CODE} (?P<billable>[01]) (?P<short>.{{60}}) (?P<name>\S.*)")
_CODES_LINE = re.compile(rf"{_CODE} (?P<name>\S.*)")
_RANGE = re.compile(r"\s\([A-Z][0-9A-Z]{2}(?:-[A-Z][0-9A-Z]{2})?\)$")
_REFERENCE = re.compile(r"(.+) \(([A-Z]\d\w(?:\.\w+)?)\.?-?\)")
_INSTRUCTIONS = {
    "codeFirst": CODE_FIRST,
    "useAdditionalCode": USE_ADDITIONAL,
    "excludes1": EXCLUDES,
}
_CODES_AT_THE_END = re.compile(r"\([A-Z]\d[A-Z\d., -]*\)$")
# A note of the list says in words that a patient who died has no later encounter or sequela.
_DIED = re.compile(r"S06\...[78][DS]")


def is_icd10cm(head: list[str]) -> bool:
    """Whether these first lines are those of one of ICD-10-CM's files."""
    return _layout(head) is not None


def is_icd10cm_name(file: File) -> bool:
    """A download also has schemas, guidelines, and addenda that list what has changed."""
    return bool(_FILE_NAME.fullmatch(plain_name(file)))


def _layout(head: list[str]) -> int | None:
    for layout, tag in ((_TABULAR, "<ICD10CM.tabular"), (_INDEX, "<ICD10CM.index")):
        if any(tag in line for line in head[:5]):
            return layout
    for layout, pattern in ((_ORDER, _ORDER_LINE), (_CODES, _CODES_LINE)):
        matches = list(map(pattern.match, head[:3]))
        if all(
            m and re.fullmatch(r"[A-Z]\d\w+ *", m["code"]) and "\t" not in m[0] for m in matches
        ):
            return layout
    return None


def read_icd10cm(
    path: Path,
    builder: TerminologyBuilder,
    billable: bool = True,
    extra_names: bool = True,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """One file, or the folder or zip archive of a download.

    billable: Link to a billable code even where the text says no more than a category does.
    extra_names: Add the shipped everyday names, and those that `clinical` maps to a code.
    """
    files = _files_to_read(path)
    year = re.search(r"(?<!\d)20\d\d(?!\d)", files[0][1].name)
    if files[0][0] != _INDEX:
        builder.meta.update(name="ICD-10-CM", version=year and year[0])
        builder.follow("icd10cm", billable=billable)
    elif not builder.ids():
        raise ConnormError(
            f"{path} is an index of ICD-10-CM, which has names and no list of codes. Name the "
            "folder that also has the tabular list, or list the index after 'icd10cm'."
        )
    for layout, file in files:
        if layout == _INDEX:
            _add_names(index_names(file), NameKind.SYNONYM, builder)
        elif layout == _TABULAR:
            _add_tabular_list(file, builder)
        else:
            _add_lines(file, builder, encoding)
    builder.mark_chronic(filter(is_chronic, builder.ids_of_this_source()))
    if extra_names and files[0][0] != _INDEX:
        for code, name in english.common_names():
            if code in builder:
                builder.add(code, [name])


def _files_to_read(path: Path) -> list[tuple[int, Path]]:
    """The fullest list of codes, and then the indexes."""
    if not is_download(path):
        layout = _layout(first_lines(path))
        return [(_CODES if layout is None else layout, path)]
    named = [cast(Path, file) for file in release_files(path) if is_icd10cm_name(file)]
    layouts = [(_layout(first_lines(file)), file) for file in sorted(named, key=str)]
    found = sorted(((n, file) for n, file in layouts if n is not None), key=lambda pair: pair[0])
    lists = [pair for pair in found if pair[0] != _INDEX]
    if not found:
        raise ConnormError(f"{path} holds no file of ICD-10-CM. Check the path.")
    if lists[1:] and lists[0][0] == lists[1][0]:
        raise ConnormError(f"{path} holds several releases. Name the folder of one.")
    return lists[:1] + found[len(lists) :]


def _add_names(
    names: Iterable[tuple[str, str]], kind: NameKind, builder: TerminologyBuilder
) -> None:
    for code, name in names:
        if code in builder:
            builder.add(code, [name], kind=kind)
        else:
            builder.skipped["names of codes that this release lacks"] += 1


def _add_tabular_list(path: Path, builder: TerminologyBuilder) -> None:
    references: list[tuple[str, str]] = []
    for element in read_elements(path, "version", "chapter"):
        if element.tag == "version":
            builder.meta["version"] = element.text
        else:
            with located(str(path)):
                _add_chapter(element, builder)
                references += _references(element)
    _add_names(references, NameKind.RELATED, builder)


def _add_lines(path: Path, builder: TerminologyBuilder, encoding: str) -> None:
    """The order file has the categories too. The codes file has only the billable codes."""
    seen: set[str] = set()
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        with located(f"{path}, line {number}"):
            match = _ORDER_LINE.match(line) or _CODES_LINE.match(line)
            if not match:
                raise ConnormError("expected a code and its description, in CMS's fixed columns.")
            fields, code = match.groupdict(), match["code"].strip()
            above = (code[:end] for end in range(len(code) - 1, 2, -1) if code[:end] in seen)
            builder.add(
                _dotted(code),
                [fields["name"], fields.get("short", "")],
                types=[CATEGORY if fields.get("billable") == "0" else BILLABLE],
                alt_ids=[code],
                parents=[_dotted(next(above, ""))],
            )
            seen.add(code)


def _add_chapter(chapter: Element, builder: TerminologyBuilder) -> None:
    number = _text(chapter, "name")
    builder.add(number, [_RANGE.sub("", _text(chapter, "desc"))], types=[CHAPTER])
    for section in chapter.findall("section"):
        block, codes = section.get("id", ""), section.findall("diag")
        # A block of one category has that category's code, and so is no concept of its own.
        if not codes or any(_text(code, "name") == block for code in codes):
            builder.skipped["headings of no code, or of a single category"] += 1
            block = number
        else:
            name = _RANGE.sub("", _text(section, "desc"))
            builder.add(block, [name], types=[BLOCK], parents=[number])
        pending: list[tuple[Element, str, dict[str, str]]] = [(c, block, {}) for c in codes[::-1]]
        while pending:
            diag, parent, inherited = pending.pop()
            extensions = diag.findall("sevenChrDef/extension")
            sevenths = {item.get("char", ""): item.text or "" for item in extensions} or inherited
            code = _add_code(diag, parent, sevenths, builder)
            pending += [(inner, code, sevenths) for inner in diag.findall("diag")[::-1]]


def _add_code(
    diag: Element, parent: str, sevenths: dict[str, str], builder: TerminologyBuilder
) -> str:
    code, name = _text(diag, "name"), _text(diag, "desc")
    is_leaf = diag.find("diag") is None
    builder.add(
        code,
        [name],
        kind=NameKind.PREFERRED,
        types=[BILLABLE if is_leaf and not sevenths else CATEGORY],
        alt_ids=[code.replace(".", "")],
        parents=[parent],
        definition=BETWEEN_NOTES.join(_instructions(diag)),
    )
    notes = _notes(diag, "inclusionTerm") + _notes(diag, "includes")
    builder.add(code, (n for n in notes if _is_name(n) and _stands_alone(n, code, name)))
    for character, meaning in sevenths.items() if is_leaf else ():
        # X fills the places up to the seventh.
        bare = code.replace(".", "").ljust(6, "X") + character
        if not _DIED.fullmatch(full := _dotted(bare)):
            builder.add(
                full, [f"{name}, {meaning}"], types=[BILLABLE], alt_ids=[bare], parents=[code]
            )
    return code


def _notes(diag: Element, tag: str) -> list[str]:
    return [(note.text or "").strip() for note in diag.findall(f"{tag}/note")]


def _instructions(diag: Element) -> Iterator[str]:
    """The notes that end in other codes."""
    for tag, kind in _INSTRUCTIONS.items():
        yield from (
            f"{kind}: {note}" for note in _notes(diag, tag) if _CODES_AT_THE_END.search(note)
        )


def _is_name(note: str) -> bool:
    return not english.INSTRUCTION.search(note)


def _stands_alone(note: str, code: str, title: str) -> bool:
    """Some notes only go on from their title: "bulldozer" is a vehicle, "caffeine" no illness."""
    if english.HEADS_FRAGMENTS in title:
        return bool(english.LAST_PREPOSITION.match(note))
    if code.startswith(("Z", "F1")):
        return " " in note
    return code[0] not in "VWXY" or bool(english.NOT_OTHERWISE_SPECIFIED.search(note))


def _references(chapter: Element) -> Iterator[tuple[str, str]]:
    """An Excludes note such as "diarrhea NOS (R19.7)" is one more name of that code."""
    for heading in chapter.iter():
        if english.HEADS_FRAGMENTS not in _text(heading, "desc"):
            notes = _notes(heading, "excludes1") + _notes(heading, "excludes2")
            for match in filter(None, map(_REFERENCE.fullmatch, notes)):
                if _is_name(match[1]) and not english.FRAGMENT.search(match[1]):
                    yield match[2], match[1]


def _text(element: Element, tag: str) -> str:
    return element.findtext(tag, "").strip()


def _dotted(code: str) -> str:
    return f"{code[:3]}.{code[3:]}".removesuffix(".")
