"""SNOMED CT in Release Format 2, Snapshot or Full, with any extensions beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import ConnormError
from ...io.files import DEFAULT_ENCODING, File
from ...io.sizes import checked_size
from ...util.options import as_list
from ..builder import TerminologyBuilder
from ..concept import NameKind
from ..conventions.snomed import FULLY_SPECIFIED_NAME, split_tag
from .languages import ENGLISH, check_languages, language_code, language_codes
from .release import is_download, read_columns, release_files

_PREFERRED = "900000000000548007"
_DESCRIPTIONS = "sct2_Description_"
_IS_A = "116680003"
_US, _GB = "900000000000509007", "900000000000508004"
# The UK Edition has one refset for its clinical part and one for its drugs.
_DIALECTS = {"us": [_US], "gb": [_GB], "uk": ["999001261000000100", "999000691000001104"]}
# SAME AS, REPLACED BY and POSSIBLY EQUIVALENT TO, in the order of trust.
_SUCCESSIONS = ("900000000000527005", "900000000000526001", "900000000000523009")


class _Components:
    """The files of one kind of release. A pre-release has an x before each name."""

    def __init__(self, path: Path, encoding: str) -> None:
        if not is_download(path):
            path = path.parent.parent if path.parent.name == "Terminology" else path.parent
        files = [file for file in release_files(path) if re.match("x?(sct|der)2_", file.name)]
        for kind in ("Snapshot", "Full"):
            self.files = [file for file in files if kind in file.name]
            if self._named("sct2_Concept_") and self._named(_DESCRIPTIONS):
                break
        else:
            raise ConnormError(
                f"{path} has no Snapshot or Full release with sct2_Concept and sct2_Description "
                "files. A Delta holds only changes."
            )
        self._encoding = encoding
        self.inactive: dict[str, int] = {}

    def _named(self, marker: str) -> list[File]:
        return [file for file in self.files if marker in file.name]

    def active(self, marker: str, columns: Sequence[str], what: str) -> Iterator[list[str]]:
        """The components whose latest version, in any of the files, is active."""
        paths, encoding = self._named(marker), self._encoding
        for path in paths:
            checked_size(path)
        # A Snapshot has each component once, unless an extension overrides it.
        versioned = len(paths) > 1 or any("Full" in path.name for path in paths)
        latest: dict[str, str] = {}
        for path in paths if versioned else ():
            for component, time in read_columns(path, ["id", "effectiveTime"], (), encoding):
                # Unpublished rows have no time, and are the newest.
                latest[component] = max(time or "9", latest.get(component, ""))
        columns, inactive = ["id", "effectiveTime", "active", *columns], 0
        for path in paths:
            for component, time, active, *row in read_columns(path, columns, (), encoding):
                if versioned and latest[component] != (time or "9"):
                    continue
                if active == "1":
                    yield row
                else:
                    inactive += 1
        self.inactive[f"inactive {what}"] = inactive


def read_snomed(
    path: Path,
    builder: TerminologyBuilder,
    language_refset: str | Sequence[str] | None = None,
    languages: str | Sequence[str] | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Add the active concepts, with their semantic tags as types."""
    release = _Components(path, encoding)
    dates = [date for file in release.files for date in re.findall(r"_(\d{8})", file.name)]
    builder.meta.update(name="SNOMED CT", version=max(dates, default=None))
    ranks, chosen_ranks = _preferred_descriptions(release, as_list(language_refset))
    of_refsets = {description for description, rank in ranks.items() if rank < chosen_ranks}
    wanted = _languages(release, language_codes(languages), of_refsets, path)
    _add_names(release, wanted, ranks, builder)

    columns = ["sourceId", "destinationId", "typeId"]
    for child, parent, type_id in release.active("sct2_Relationship_", columns, "relationships"):
        if type_id == _IS_A and child in builder:
            builder.add(child, parents=[parent])
    _add_successions(release, builder)
    builder.skipped.update(release.inactive)


def _languages(
    release: _Components, named: list[str], of_refsets: set[str], path: Path
) -> list[str]:
    """Unless they are named: those of the named refsets, then English if the release has it."""
    counts: Counter[str] = Counter()
    for description, language in release.active(
        _DESCRIPTIONS, ["id", "languageCode"], "descriptions"
    ):
        counts[language_code(language)] += description in of_refsets
    check_languages(named, counts, path)
    others = [ENGLISH] if ENGLISH in counts else list(counts)
    return named or [language for language, _ in (+counts).most_common()] + others


def _add_names(
    release: _Components, languages: list[str], ranks: dict[str, int], builder: TerminologyBuilder
) -> None:
    """The preferred name is in the first language: a refset's choice, or else the full name."""
    concepts = {cui for (cui,) in release.active("sct2_Concept_", ["id"], "concepts")}
    preferred: dict[str, tuple[tuple[int, int, int], str]] = {}
    full_names: dict[str, list[tuple[str, str]]] = defaultdict(list)
    english_tags: dict[str, str] = {}
    columns = ["id", "conceptId", "languageCode", "typeId", "term"]
    for description, cui, code, type_id, term in release.active(
        _DESCRIPTIONS, columns, "descriptions"
    ):
        language, is_full = language_code(code), type_id == FULLY_SPECIFIED_NAME
        name, tag = split_tag(term) if is_full else (term, "")
        if tag and language == ENGLISH:
            english_tags[cui] = tag
        if cui not in concepts:
            builder.skipped["descriptions of inactive or absent concepts"] += 1
        elif language not in languages:
            builder.skipped["descriptions in other languages"] += 1
        else:
            if is_full:
                full_names[cui].append((name, tag))
            else:
                builder.add(cui, [name])
            standing = 1 if is_full else 0 if description in ranks else 2
            order = languages.index(language), standing, ranks.get(description, 0)
            if cui not in preferred or order < preferred[cui][0]:
                preferred[cui] = order, name
    for cui, (_, name) in preferred.items():
        builder.add(cui, [name], kind=NameKind.PREFERRED)
        # Some translations have no fully specified names.
        for full_name, tag in full_names.get(cui) or [("", english_tags.get(cui, ""))]:
            builder.add(cui, [full_name], types=[tag])


def _preferred_descriptions(release: _Components, named: list[str]) -> tuple[dict[str, int], int]:
    """The rank of the first refset that prefers each description, and how many were `named`.

    The named refsets rank first, then US English, then the others by size.
    """
    by_refset: dict[str, list[str]] = defaultdict(list)
    columns = ["refsetId", "referencedComponentId", "acceptabilityId"]
    members = release.active("Refset_Language", columns, "language refset members")
    for refset, description, acceptability in members:
        if acceptability == _PREFERRED:
            by_refset[refset].append(description)
    chosen = []
    for name in named:
        found = [refset for refset in _DIALECTS.get(name.lower(), [name]) if refset in by_refset]
        if not found:
            raise ConnormError(
                f"There is no language refset {name}. There are: {', '.join(by_refset) or 'none'}."
            )
        chosen += found
    order = [*chosen, _US, *sorted(by_refset, key=lambda refset: -len(by_refset[refset]))]
    ranks: dict[str, int] = {}
    for rank, refset in enumerate(order):
        for description in by_refset.pop(refset, ()):
            ranks.setdefault(description, rank)
    return ranks, len(chosen)


def _add_successions(release: _Components, builder: TerminologyBuilder) -> None:
    targets: dict[tuple[int, str], set[str]] = defaultdict(set)
    columns = ["refsetId", "referencedComponentId", "targetComponentId"]
    for refset, old, new in release.active("der2_cRefset_Association", columns, "associations"):
        if refset in _SUCCESSIONS:
            targets[_SUCCESSIONS.index(refset), old].add(new)
    for (_, old), successors in sorted(targets.items()):
        builder.retire(old, successors, "inactive concepts with several possible successors")
