"""Imports run one way: each package of `coursekit` imports only those before it, with no cycles."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

SOURCE_DIRECTORY = Path(__file__).resolve().parents[1] / "src"
LAYERS = [
    "config",
    "toolchain",
    "parsing",
    "visibility",
    "execution",
    "live",
    "questions",
    "quarto",
    "formats",
    "build",
    "server",
    "publishing",
    "assessment",
    "checks",
    "importers",
    "scaffold",
    "commands",
    "cli",
    "__main__",
]


def parse_modules(package):
    """Map the name of each module in `package` to its syntax tree."""
    paths = list((SOURCE_DIRECTORY / package).rglob("*.py"))
    assert len(paths) > 20
    return {
        ".".join(path.relative_to(SOURCE_DIRECTORY).with_suffix("").parts): ast.parse(path.read_bytes())
        for path in paths
    }


def find_imports(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would escape these tests"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def get_layer_index(module):
    """Rank `lessonlib` first, then the top-level modules of `coursekit`, then its packages."""
    package, subpackage, *_ = [*module.split("."), ""]
    if package != "coursekit":
        return -2
    return LAYERS.index(subpackage) if subpackage in LAYERS else -1


def test_every_package_has_a_layer():
    assert {path.parent.name for path in SOURCE_DIRECTORY.glob("coursekit/*/__init__.py")} <= set(LAYERS)


@pytest.mark.parametrize("package", ["lessonlib", "coursekit"])
def test_imports_run_one_way(package):
    violations = [
        f"{module} imports {name}"
        for module, tree in parse_modules(package).items()
        for name in find_imports(ast.walk(tree))
        if get_layer_index(name) > get_layer_index(module)
    ]
    assert violations == []


@pytest.mark.parametrize("package", ["coursekit", "lessonlib/study", "lessonlib/browser/pandas"])
def test_modules_have_no_import_cycle(package):
    trees = parse_modules(package.partition("/")[0])
    trees = {name: tree for name, tree in trees.items() if name.startswith(package.replace("/", "."))}
    graph = {
        module: {name if name in trees else name.rpartition(".")[0] for name in find_imports(ast.walk(tree))}
        & trees.keys()
        for module, tree in trees.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(trees) > 3


def test_lessonlib_has_python_3_13_syntax():
    """Colab runs Python 3.13, and Pyodide 3.14."""
    paths = list((SOURCE_DIRECTORY / "lessonlib").rglob("*.py"))
    assert len(paths) > 20
    for path in paths:
        ast.parse(path.read_bytes(), path, feature_version=(3, 13))
