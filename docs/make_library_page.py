"""Write library.md from lessonlib's docstrings. A test fails when the page is out of date."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import lessonlib as ll

PAGE = Path(__file__).with_name("library.md")
INTRODUCTION = """\
# Library reference

Everything here is `ll.NAME` after `import lessonlib as ll`. Bad input raises a `ValueError` that names the
cause. The page is generated from the docstrings, by `python docs/make_library_page.py`."""
# Each section, and its modules or packages in reading order. The longest matching prefix wins.
SECTIONS = {
    "Data": "datasets units rstream",
    "By hand": "algebra matrices distributions diagnostics smoothing",
    "Linear models": "models.linear models.model models.robust models.ridge",
    "Generalised linear models": "models.fit_glm models.glm models.families models.logistic models.roc",
    "Multilevel models": "models.mixed",
    "Tests, checks and resampling": "models.comparison models.anova models.goodness_of_fit models",
    "Simulation": "simulation repetition",
    "Plots": "plots",
    "Numbers, tables and equations": "show.formatting show",
    "Teaching": "teaching demos",
    "Other": "",
}
SECTION_PREFIXES = [
    (title, f"lessonlib.{name}") for title, names in SECTIONS.items() for name in names.split(" ")
]


def build_page() -> str:
    public = [item for name in ll.__all__ if callable(item := getattr(ll, name))]
    public.sort(key=lambda item: (_find_prefix_index(item), item.__module__, inspect.getsourcelines(item)[1]))
    blocks = [INTRODUCTION]
    for title, items in groupby(public, lambda item: SECTION_PREFIXES[_find_prefix_index(item)][0]):
        blocks.append(f"## {title}")
        blocks += [block for item in items for block in _format_entry(item)]
    return "\n\n".join(blocks) + "\n"


def _find_prefix_index(item: Any) -> int:
    matches = [
        i for i, (_, name) in enumerate(SECTION_PREFIXES) if f"{item.__module__}.".startswith(f"{name}.")
    ]
    return max(matches, key=lambda i: len(SECTION_PREFIXES[i][1]), default=len(SECTION_PREFIXES) - 1)


def _format_entry(item: Any) -> Iterator[str]:
    yield f"### `{item.__name__ if inspect.isclass(item) else _format_signature(item)}`"
    for paragraph in inspect.cleandoc(item.__doc__ or "").split("\n\n"):
        if visible_text := paragraph.rstrip():
            yield (
                f"```\n{textwrap.dedent(visible_text)}\n```"
                if re.match(r">>>|  ", visible_text)
                else visible_text
            )
    if inspect.isclass(item) and (members := list(_format_members(item))):
        yield "\n".join(members)


def _format_members(cls: type) -> Iterator[str]:
    for name, member in vars(cls).items():
        is_value = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_value or inspect.isfunction(member)) and member.__doc__:
            summary = " ".join(inspect.cleandoc(member.__doc__).split("\n\n")[0].split())
            yield f"- `{name if is_value else _format_signature(member)}`: {summary}"


def _format_signature(function: Any) -> str:
    """Return the signature as it is written, without the type annotations."""
    definition: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{definition.name}({re.sub(r'^self(, )?', '', ast.unparse(definition.args))})"


if __name__ == "__main__":
    PAGE.write_bytes(build_page().encode())
