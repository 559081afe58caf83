"""Find the data sets that source code loads with `lessonlib.load`, without running it."""

import ast
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from coursekit.parsing.python_source import MAGIC_LINE, get_referenced_name, walk_nodes

# The library has an accessor for each of these, such as `ll.lakes()`, so the wheel always includes them.
BUNDLED_DATASETS = frozenset({"anscombe", "houses", "lakes", "launches", "penguins"})
LOAD_FUNCTIONS = ("ll.load", "lessonlib.load")
LOAD_IDENTIFIER = re.compile(r"load\b")


class DatasetReferences(NamedTuple):
    names: frozenset[str]  # the literal arguments of `ll.load`
    needs_execution: bool  # `load` is also used in another way, such as with a computed name or an alias


@lru_cache(maxsize=1024)
def find_dataset_references(code: str) -> DatasetReferences:
    if not LOAD_IDENTIFIER.search(code):  # the identifier cannot be in the tree, so skip parsing
        return DatasetReferences(frozenset(), False)
    names: list[str] = []
    reference_count = sum(bool(LOAD_IDENTIFIER.search(line[0])) for line in MAGIC_LINE.finditer(code))
    for node in walk_nodes(code):
        reference_count += "load" in (get_referenced_name(node), isinstance(node, ast.alias) and node.name)
        if isinstance(node, ast.Call) and ast.unparse(node.func) in LOAD_FUNCTIONS:
            match [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg == "name")]:
                case [ast.Constant(value=str(name)), *_]:
                    names.append(name)
    return DatasetReferences(frozenset(names), reference_count > len(names))


def has_library_loader(library: Path, data_directory: Path) -> bool:
    """Return whether a module of `library` may load an unbundled data set by its literal name."""
    names = {path.stem for path in data_directory.glob("*.csv")} - BUNDLED_DATASETS
    for path in library.rglob("*.py") if names else ():
        source = path.read_text("utf-8")
        if LOAD_IDENTIFIER.search(source) and any(
            f'"{name}"' in source or f"'{name}'" in source for name in names
        ):
            for node in walk_nodes(source):
                if isinstance(node, ast.Constant) and node.value in names:
                    return True
    return False
