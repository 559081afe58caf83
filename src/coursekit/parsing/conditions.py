"""Evaluate the attributes that hide content: HTML's, and Quarto's conditions on format, profile or meta."""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from coursekit.config.output_formats import OUTPUT_FORMATS
from coursekit.parsing.attributes import Attributes, parse_attributes
from coursekit.parsing.blocks import (
    PRIVATE_CODE_CLASSES,
    Block,
    Div,
    find_cells,
    remove_divs,
    transform_blocks,
)
from coursekit.parsing.numbering import create_numbering_placeholders

CONDITIONAL_CLASSES = ("content-visible", "content-hidden")
CONDITIONS = [f"{kind}-{subject}" for kind in ("when", "unless") for subject in ("format", "profile", "meta")]
# Each output format, and the names that match it in a Quarto condition.
FORMATS = {output.name: {output.name, *output.aliases} for output in OUTPUT_FORMATS}
HIDING_STYLE = re.compile(r"display\s*:\s*none|(?<!backface-)visibility\s*:\s*hidden", re.IGNORECASE)
OUTPUT_MAGIC = re.compile(
    r"\A%%(time|capture) *$", re.MULTILINE
)  # it would make the entire cell one statement


@cache
def has_hidden_marker(attributes: Attributes) -> bool:
    values = {value.lower() for key, value in attributes.pairs if re.fullmatch(r"(?i)(data-)?visib\w*", key)}
    return "hidden" in attributes.classes or bool(values - {"uncounted", "visible", "true"})


@cache
def is_hidden_by_html(attributes: Attributes) -> bool:
    has_attribute = "hidden" in attributes.bare_words or attributes.values("hidden")
    return bool(has_attribute or HIDING_STYLE.search(" ".join(attributes.values("style"))))


def may_hide(attributes: Attributes) -> bool:
    return (
        has_hidden_marker(attributes)
        or is_hidden_by_html(attributes)
        or bool({*attributes.classes} & {*CONDITIONAL_CLASSES})
    )


@dataclass(frozen=True)
class ConditionContext:
    profiles: list[str]
    metadata: dict[str, Any]
    script_selectors: frozenset[str] = frozenset()  # each "#id" and ".class" that a published script names

    def is_concealed(self, attributes: Attributes) -> bool:
        """Return whether `attributes` hide the element in every format, regardless of conditions."""
        return has_hidden_marker(attributes) or (
            is_hidden_by_html(attributes) and not self.may_reveal(attributes)
        )

    def may_reveal(self, attributes: Attributes) -> bool:
        """Return whether a script names the element's id or one of its classes, and so may show it."""
        selectors = {f".{name}" for name in attributes.classes if name != "hidden"}
        return not self.script_selectors.isdisjoint({*selectors, f"#{attributes.identifier.lower()}"})

    def find_visible_formats(self, attributes: Attributes) -> list[str]:
        if not set(attributes.classes) & set(CONDITIONAL_CLASSES):
            return list(FORMATS)
        is_visible_on_match = "content-visible" in attributes.classes
        return [name for name in FORMATS if self._matches_conditions(attributes, name) == is_visible_on_match]

    def _matches_conditions(self, attributes: Attributes, format_name: str) -> bool:
        """Return whether every condition holds. A repeated condition holds if any of its values does."""
        predicates = {
            "format": FORMATS[format_name].__contains__,
            "profile": self.profiles.__contains__,
            "meta": self._is_metadata_true,
        }
        return all(
            any(map(predicate, values)) == (kind == "when")
            for subject, predicate in predicates.items()
            for kind in ("when", "unless")
            if (values := attributes.values(f"{kind}-{subject}"))
        )

    def _is_metadata_true(self, path: str) -> bool:
        value: Any = self.metadata
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value is True


def get_visible_formats(attributes: str) -> list[str]:
    """Return the formats that show a block or span, after `filter_for_audience`."""
    return ConditionContext([], {}).find_visible_formats(parse_attributes(attributes))


def keep_format_conditions(attributes: Attributes) -> str:
    """Remove the profile and metadata conditions, which are known to match."""
    kind = next(name for name in CONDITIONAL_CLASSES if name in attributes.classes)
    formats = (
        f'{key}="{value}"' for key, value in attributes.pairs if key in ("when-format", "unless-format")
    )
    return f"{{.{kind} {' '.join(formats)}}}"


def filter_for_format(blocks: list[Block], format_name: str) -> list[Block]:
    """Return what `format_name` shows. A cell that it omits becomes hidden, and a figure keeps its number."""

    def resolve_block(block: Block) -> list[Block]:
        if not (isinstance(block, Div) and block.has_class(*CONDITIONAL_CLASSES)):
            return [block]
        is_visible = format_name in get_visible_formats(block.attributes)
        return (
            block.children
            if is_visible
            else extract_hidden_cells(block.children) + create_numbering_placeholders(block.children)
        )

    return transform_blocks(blocks, resolve_block)


def extract_divs(blocks: list[Block], name: str) -> list[tuple[Div, list[Div]]]:
    """Return each div of class `name` with its enclosing conditional divs, innermost first."""
    matches: list[tuple[Div, list[Div]]] = []
    for div in (block for block in blocks if isinstance(block, Div)):
        matches += [(div, [])] * div.has_class(name)
        matches += [
            (match, conditions + [div] * div.has_class(*CONDITIONAL_CLASSES))
            for match, conditions in extract_divs(div.children, name)
        ]
    return matches


def wrap_in_conditions(conditions: list[Div], blocks: list[Block]) -> list[Block]:
    for condition in conditions:
        blocks = [condition.with_children(blocks)]
    return blocks


def extract_hidden_cells(blocks: list[Block]) -> list[Block]:
    """Return the cells of hidden content as hidden cells. Quarto runs them, and later cells may need them."""
    cells = find_cells(remove_divs(blocks, *PRIVATE_CODE_CLASSES))
    return [
        replace(
            cell,
            code=OUTPUT_MAGIC.sub("", cell.code),
            options={"include": False, "error": cell.options.get("error", False)}
            | {name: value for name, value in cell.options.items() if name == "publish-code"},
            outputs=[],
        )
        for cell in cells
        if cell.options.get("eval") is not False
    ]
