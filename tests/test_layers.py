"""Imports run one way, as docs/architecture.md has them."""

import ast

from helpers import ROOT

LAYERS = [
    {"sheets"},
    {"terminology"},
    {"mentions"},
    {"candidates", "corpora", "evaluation"},
    {"ranking"},
    {"pipeline"},
    {"jobs"},
    {"pages"},
    {"cli", "spark", "__init__"},
    {"__main__"},
]
LEVELS = {name: level for level, names in enumerate(LAYERS, 1) for name in names}


def test_no_module_imports_from_a_later_layer():
    package, edges = ROOT / "spacy_connorm", set()
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level == len(parts) and node.module:
                edges.add((parts[0], node.module.partition(".")[0]))
    assert ("ranking", "candidates") in edges
    # The modules at the top, such as errors and files, are below every folder.
    assert [(a, b) for a, b in edges if b in LEVELS and LEVELS[b] >= LEVELS.get(a, 0)] == []
