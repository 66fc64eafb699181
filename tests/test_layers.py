"""Imports run one way, as docs/architecture.md has them."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from helpers import ROOT

ORDER = """errors util io lang text terminology models mentions index context matching ranking
    coding linking training papers corpora evaluation pipeline jobs pages cli spark __main__"""


def imports():
    """Each module's imports from the package, those for type checking included."""
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "spacy_connorm").rglob("*.py")
    }
    graph = {}
    for module, path in paths.items():
        package, found = ".".join(path.relative_to(ROOT).parts[:-1]), set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                found.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), package)
                named = (f"{source}.{alias.name}" for alias in node.names)
                found.update(name if name in paths else source for name in named)
        graph[module] = found & set(paths)
    return graph


def test_no_folder_imports_from_a_later_one():
    def place(module):
        return ORDER.split().index(module.split(".")[1]) if "." in module else len(ORDER)

    edges = [(module, other) for module, others in imports().items() for other in others]
    assert ("spacy_connorm.linking.linker", "spacy_connorm.matching.candidates") in edges
    assert [edge for edge in edges if place(edge[1]) > place(edge[0])] == []


def test_no_modules_import_each_other_in_a_circle():
    graph = imports()
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph) > 100
