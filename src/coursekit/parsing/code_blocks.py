"""Parse a fenced code block as a cell, a listing or raw HTML."""

import re
import textwrap
from itertools import takewhile

from coursekit.config.quarto_yaml import ensure_list, parse_mapping
from coursekit.errors import CourseError
from coursekit.parsing import privacy_lint
from coursekit.parsing.attributes import parse_attributes
from coursekit.parsing.blocks import Block, Cell, Div, Text, offset_location
from coursekit.parsing.conditions import CONDITIONAL_CLASSES, CONDITIONS

LIST_BREAK = "<!-- -->"  # Pandoc's way to end one list before another
COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
EVAL_FALSE = re.compile(r"eval[:= ]+f", re.IGNORECASE)
INCLUDE_OR_ECHO_FALSE = re.compile(
    r"^(?:#\s*\|\s*|\{.*\b)(?:include|echo)[:= ]+f", re.IGNORECASE | re.MULTILINE
)
OPTION = re.compile(r"#\s*\| ?(.*)")
MISPLACED_OPTION = re.compile(
    r"(?:^\s*#\s*\|\s*|^\{python.*\b)(?:include|output|publish.?code)\s*[:=]\s*f", re.IGNORECASE
)
# Jupyter's tags for hiding, and the option that each sets to false.
OPTION_BY_TAG = {
    f"{action}{separator}{target}": option
    for action in ("remove", "hide")
    for separator in "-_"
    for target, option in {"cell": "include", "output": "output", "input": "echo", "code": "echo"}.items()
}


def parse_fenced_block(
    lines: list[str], fence: str, info_string: str, indent: str, location: str
) -> list[Block]:
    """Parse `lines`, which include both fences. `info_string` is the text after the opening fence."""
    body = lines[1:-1]
    privacy_lint.check_listing(fence, info_string, body, location)
    block: Block = Text("\n".join(lines), location, verbatim=True)
    classes = []
    if re.fullmatch(r"\{=(html\d?|revealjs)\}", info_string, re.IGNORECASE):
        block = parse_raw_html("\n".join(lines), location)
    elif re.fullmatch(r"\{python\b.*\}", info_string):
        block = _parse_cell(info_string, body, indent, location)
        classes = [str(name) for key in ("classes", "tags") for name in ensure_list(block.options.get(key))]
    elif re.match(r"\{\s*python", info_string, re.IGNORECASE):
        raise CourseError(f"{location}: this cell would not run. Start it with ```{{python}}")
    elif other_language := re.match(r"\{(r|julia)\b", info_string):
        if not EVAL_FALSE.search(source := "\n".join([info_string, *body])):
            raise CourseError(
                f"{location}: only Python runs here. To show this code, start it with ```{other_language[1]}"
            )
        if INCLUDE_OR_ECHO_FALSE.search(source):
            return []
    return [_wrap_in_visibility_div(block, info_string, " ".join(classes), indent, location)]


def parse_raw_html(html: str, location: str) -> Text:
    html = COMMENT.sub(lambda comment: LIST_BREAK + "\n" * comment[0].count("\n"), html)
    privacy_lint.check_html(html, location)
    return Text(html, location, verbatim=True, is_html=True)


def _parse_cell(info_string: str, body: list[str], indent: str, location: str) -> Cell:
    lines = textwrap.dedent("\n".join(body)).split("\n")
    header_lines = list(takewhile(lambda line: not line.strip() or OPTION.fullmatch(line), lines))
    for line_offset, line in [(0, info_string), *list(enumerate(lines, 1))[len(header_lines) :]]:
        if MISPLACED_OPTION.search(line):
            raise CourseError(
                f"{offset_location(location, line_offset)}: "
                "this option would be ignored, and the cell published. "
                "Write it as the cell's first line, as in #| include: false"
            )
    source = "\n".join(option[1] for line in header_lines if (option := OPTION.fullmatch(line)))
    options = parse_mapping(source, f"{location}: the cell's #| options") if source else {}
    privacy_lint.check_titles(options, location)
    options = {
        OPTION_BY_TAG[tag]: False
        for tag in map(str, ensure_list(options.get("tags")))
        if tag in OPTION_BY_TAG
    } | options
    return Cell(
        "\n".join(lines[len(header_lines) :]).strip(),
        options,
        location,
        indent=indent,
        code_offset=len(header_lines) + 1,
    )


def _wrap_in_visibility_div(
    block: Block, info_string: str, classes: str, indent: str, location: str
) -> Block:
    """Wrap a cell or listing that has a private or conditional class in a div with that class."""
    attributes = "{" + info_string.strip("{}") + f' class="{classes}"}}'
    parsed = parse_attributes(attributes)
    visibility_classes = [
        name
        for name in parsed.classes
        if name in (*privacy_lint.PRIVATE_CLASSES, *CONDITIONAL_CLASSES, "hidden")
    ]
    if not visibility_classes:
        privacy_lint.check_attributes(attributes, location)
        return block
    privacy_lint.check_conditions(parsed, location)
    if isinstance(block, Cell):
        block.options.pop("classes", None)
    elif isinstance(block, Text):
        language = next((name for name in parsed.classes if name not in visibility_classes), "")
        block.text = block.text.replace(info_string, language, 1)
    conditions = [f'{key}="{value}"' for key, value in parsed.pairs if key in CONDITIONS]
    return Div(
        "{" + " ".join([*(f".{name}" for name in visibility_classes), *conditions]) + "}",
        [block],
        location,
        indent,
    )
