"""Filter a document for its audience. What is removed here is never executed and reaches no output format.

Hidden cells remain, because they must run: `hidden_code` withholds their source afterwards. Conditions on
the output format also remain, for each format to resolve.
"""

import re
from dataclasses import replace
from typing import Any

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.parsing.attributes import parse_attributes
from coursekit.parsing.blocks import (
    Block,
    Cell,
    Div,
    Document,
    Heading,
    Text,
    map_strings,
    transform_blocks,
    transform_text,
)
from coursekit.parsing.conditions import (
    CONDITIONAL_CLASSES,
    FORMATS,
    ConditionContext,
    extract_hidden_cells,
    get_visible_formats,
    keep_format_conditions,
)
from coursekit.parsing.inline_syntax import substitute_in_prose
from coursekit.visibility.credentials import check_document_credentials
from coursekit.visibility.hidden_prose import filter_text_block, remove_hidden_text, remove_unused_definitions
from coursekit.visibility.macros import find_macro_blocks, keep_used_macros
from coursekit.visibility.scripts import find_script_selectors

COMMENT = re.compile(r"<!--(?! -->).*?-->", re.DOTALL)
SOLUTION_REFERENCE = re.compile(r"@[Ss]ol-[\w-]+")
# The build handles these keys. Given them, Quarto would blank a page or execute the cells again.
BUILD_ONLY_KEYS = ("draft", "jupyter", "engine", "enabled", "cache", "freeze", "publish-code")


def filter_for_audience(
    course: Course, document: Document, *, instructor: bool = False, with_solutions: bool = False
) -> Document:
    """Return what the public, or the instructor, may see. Raise if the public would see a credential.

    `with_solutions` keeps unreleased solutions, for a marking scheme, and changes nothing else.
    """
    selectors = find_script_selectors(course, document)
    while True:
        context = ConditionContext(course.profiles, document.metadata, selectors)
        filtered = _filter_document(course, document, context, instructor, with_solutions)
        # A script that was itself removed cannot reveal an element.
        published_selectors = selectors and selectors & find_script_selectors(course, filtered)
        if published_selectors == selectors:
            break
        selectors = published_selectors
    if not instructor:
        check_document_credentials(filtered)
    return filtered


def _filter_document(
    course: Course, document: Document, context: ConditionContext, instructor: bool, with_solutions: bool
) -> Document:
    solutions = instructor or with_solutions or are_solutions_released(course, document)

    def admit_block(block: Block) -> list[Block]:
        if isinstance(block, Div):
            return _admit_div(block, context, instructor, solutions)
        return _admit_cell(block) if isinstance(block, Cell) else [block]

    def filter_title(text: str, location: str) -> str:
        """Remove comments and hidden spans from a title or a caption."""
        return remove_hidden_text(substitute_in_prose(COMMENT, lambda _: "", text), context, location)

    def filter_block_text(block: Block) -> list[Block]:
        if isinstance(block, Text):
            return filter_text_block(block, context)
        return [block] if isinstance(block, Div) else transform_text([block], filter_title)

    blocks = _remove_unreachable_blocks(
        _remove_unused_cells(transform_blocks(document.blocks, admit_block)), set(FORMATS)
    )
    blocks = transform_blocks(
        HiddenSlideFilter(context, document.slide_level).filter_blocks(blocks), filter_block_text
    )
    if not solutions:
        label = course.settings.translate("Solution")
        blocks = transform_text(
            blocks, lambda text, _: substitute_in_prose(SOLUTION_REFERENCE, lambda _: label, text)
        )
    name = course.get_relative_path(document.path)
    front_matter, metadata = (
        map_strings(filter_metadata(settings, instructor), lambda text: filter_title(text, name))
        for settings in (document.front_matter, document.metadata)
    )
    blocks = keep_used_macros(remove_unused_definitions(blocks, str(front_matter)), str(front_matter))
    return Document(document.path, front_matter, blocks, metadata)


def are_solutions_released(course: Course, document: Document) -> bool:
    value = document.metadata.get("solutions", course.settings.solutions)
    if str(value).lower() not in ("true", "false", "yes", "no"):
        raise CourseError(
            f"{course.get_relative_path(document.path)}: solutions must be true or false, not '{value}'."
        )
    return str(value).lower() in ("true", "yes")


def _admit_div(div: Div, context: ConditionContext, instructor: bool, solutions: bool) -> list[Block]:
    attributes = parse_attributes(div.attributes)
    admitted = div
    if div.has_class("solution") or attributes.identifier.startswith("sol-"):
        if not solutions:
            return []
        # Renamed, as Quarto would set a "solution" like a proof. An author's own `answer` is not private.
        name = f"#{attributes.identifier} " if attributes.identifier else ""
        rubric_class = " .rubric" if div.has_class("rubric") else ""
        admitted = replace(div, attributes=f"{{{name}.answer .worked-solution{rubric_class}}}")
    elif div.has_class("instructor"):
        if not instructor:
            return []
        admitted = replace(div, attributes="instructor")
    elif div.has_class("claims"):
        admitted = replace(div, attributes="claims")
    formats = context.find_visible_formats(attributes)
    if not formats:
        return extract_hidden_cells([admitted]) + ([] if attributes.pairs else find_macro_blocks([div]))
    if context.is_concealed(attributes):
        return extract_hidden_cells([admitted]) + find_macro_blocks([div])
    if not div.has_class(*CONDITIONAL_CLASSES):
        return [admitted]
    # Quarto unwraps a conditional div. Its other classes are kept, since `notes` or `exercise` may be one.
    other_classes = " ".join(f".{name}" for name in attributes.classes if name not in CONDITIONAL_CLASSES)
    contents: list[Block] = (
        [admitted]
        if admitted is not div
        else [replace(div, attributes=f"{{{other_classes}}}")]
        if other_classes
        else div.children
    )
    if len(formats) == len(FORMATS):
        return contents
    return [replace(div, attributes=keep_format_conditions(attributes), children=contents)]


def _remove_unreachable_blocks(blocks: list[Block], formats: set[str]) -> list[Block]:
    """Remove the blocks that nested conditions, taken together, exclude from every format."""
    result: list[Block] = []
    for block in blocks:
        if isinstance(block, Div):
            remaining = (
                formats & set(get_visible_formats(block.attributes))
                if block.has_class(*CONDITIONAL_CLASSES)
                else formats
            )
            result += (
                [block.with_children(_remove_unreachable_blocks(block.children, remaining))]
                if remaining
                else extract_hidden_cells([block])
            )
        else:
            result.append(block)
    return result


def _admit_cell(cell: Cell) -> list[Block]:
    if cell.is_withheld and cell.options.get("eval") is False:
        return []
    has_no_output = cell.options.get("output") is False or cell.options.get("eval") is False
    if cell.is_hidden or (cell.options.get("output") is False and not cell.options.get("echo")):
        return extract_hidden_cells([cell])
    return [] if has_no_output and cell.options.get("echo") is False else [cell]


def _remove_unused_cells(blocks: list[Block]) -> list[Block]:
    """Remove the cells that are neither executed nor shown, so that the data they name is not published."""
    result: list[Block] = []
    for block in blocks:
        if isinstance(block, Div) and not block.has_class("exercise", "answer"):  # which show their code
            result.append(block.with_children(_remove_unused_cells(block.children)))
        elif not isinstance(block, Cell) or any(
            block.options.get(option, option == "eval") for option in ("eval", "echo", "live")
        ):
            result.append(block)
    return result


class HiddenSlideFilter:
    """Remove each hidden slide, from its heading to the next slide's."""

    def __init__(self, context: ConditionContext, slide_level: int) -> None:
        self.context, self.slide_level = context, slide_level
        self.hidden_level = 0

    def filter_blocks(self, blocks: list[Block]) -> list[Block]:
        result: list[Block] = []
        for block in blocks:
            if isinstance(block, Heading) and (not self.hidden_level or block.level <= self.hidden_level):
                self.hidden_level = (
                    max(block.level, self.slide_level) if self._is_hidden_heading(block) else 0
                )
            if isinstance(block, Div) and block.has_class(
                *CONDITIONAL_CLASSES
            ):  # it may contain entire slides
                result.append(block.with_children(self.filter_blocks(block.children)))
            elif self.hidden_level:
                result += extract_hidden_cells([block]) + find_macro_blocks([block])
            elif isinstance(block, Div):
                result.append(
                    block.with_children(
                        HiddenSlideFilter(self.context, self.slide_level).filter_blocks(block.children)
                    )
                )
            else:
                result.append(block)
        return result

    def _is_hidden_heading(self, heading: Heading) -> bool:
        attributes = parse_attributes(heading.attributes)
        return self.context.is_concealed(attributes) or not self.context.find_visible_formats(attributes)


def filter_metadata(settings: dict[str, Any], instructor: bool) -> dict[str, Any]:
    removed_keys = (*BUILD_ONLY_KEYS, *["show-notes"] * instructor)

    def filter_value(name: str, value: Any) -> Any:
        if name == "format" and isinstance(value, dict):
            return {format_name: filter_value("execute", options) for format_name, options in value.items()}
        return filter_metadata(value, instructor) if name == "execute" and isinstance(value, dict) else value

    return {
        name: filter_value(name, value)
        for name, value in settings.items()
        if str(name).lower() not in removed_keys and (name != "execute" or isinstance(value, dict))
    }
