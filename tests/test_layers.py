"""Imports point inward only."""

import ast
from pathlib import Path

import streamer

INNERMOST_FIRST = [
    {"errors"},
    {"times", "records", "events", "compiled", "listening", "batching", "plurals"},
    {"text", "arrays"},
    {"store"},
    {"copies"},
    {"topics", "readers", "groups", "leads"},
    {"study", "review"},
    {"exports", "jobs"},
    {"stream", "web"},
    {"results"},
    {"api"},
    {"cli"},
    {"__init__", "__main__"},
]
DEPTH = {name: depth for depth, names in enumerate(INNERMOST_FIRST) for name in names}


def test_no_layer_imports_one_beside_or_outside_it():
    package, outward = Path(streamer.__file__).parent, []
    for path in package.rglob("*.py"):
        layer = path.relative_to(package).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("streamer."):
                imported = node.module.split(".")[1]
                outward += (
                    [f"{path.name} imports {node.module}"]
                    if imported != layer and DEPTH[imported] >= DEPTH[layer]
                    else []
                )
    assert outward == []
