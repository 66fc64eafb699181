"""MeSH's diseases, classes of drugs, procedures and tests."""

from spacy_connorm.io.files import read_lines
from spacy_connorm.terminology.presets import type_of_mesh_trees

from .records import Record

# Drugs by their action, and vaccines.
_CLASSES = ("D27.505", "D20.215.894")
_ANIMAL_DISEASES = "C22"


def descriptors(folder):
    rows = [
        line.rstrip("\n").split("\t")
        for line in read_lines(folder / "mesh-links/mesh_id_label_mappings.tsv.gz")
    ]
    at_tree = {tree: f"MESH:{row[0]}" for row in rows for tree in row[3].split("|")}
    for code, label, synonyms, trees, *_ in rows:
        trees = trees.split("|")
        kind = type_of_mesh_trees(trees)
        if not kind:
            continue
        cui, names = f"MESH:{code}", _uninverted([label, *filter(None, synonyms.split("|"))])
        # Most chemicals are no drugs, so only an ingredient of RxNorm takes one's names.
        is_chemical = kind == "drug" and not any(tree.startswith(_CLASSES) for tree in trees)
        is_of_animals = any(tree.startswith(_ANIMAL_DISEASES) for tree in trees)
        above = [] if is_chemical else [at_tree.get(tree.rpartition(".")[0]) for tree in trees]
        parents = list(filter(None, above))
        only_joins = is_chemical or is_of_animals
        yield Record(cui, kind, names, parents, [cui], trees=trees, only_joins=only_joins)


def other_descriptors(folder):
    """Those of no clinical type, such as "Vaping". Our own tables may ask for one by its name."""
    for line in read_lines(folder / "mesh-links/mesh_id_label_mappings.tsv.gz"):
        code, label, _, trees, *_ = line.split("\t")
        if not type_of_mesh_trees(trees.split("|")) and trees[:1] in "CEFGI":
            yield Record(f"MESH:{code}", None, [_turned(label)])


def _uninverted(names):
    """ "Failure, Heart" gives way to "Heart Failure", also as the preferred name."""
    natural = {_words(name): name for name in reversed(names) if ", " not in name}
    return list(dict.fromkeys(natural.get(_words(name)) or _turned(name) for name in names))


def _turned(name):
    parts = name.split(", ")
    is_list = len(parts) > 3 or parts[-1].startswith("and ")
    return name if is_list else " ".join(reversed(parts))


def _words(name):
    return frozenset(name.replace(",", "").split())
