"""Parse a self-check: a prompt, then a task list of options, each with a reason."""

import re
import textwrap
from dataclasses import dataclass, replace
from string import ascii_uppercase

from coursekit.errors import CourseError
from coursekit.parsing.blocks import Block, Div, Text, offset_location
from coursekit.questions.model import Option

CHECKBOX = re.compile(r"^ {0,3}(?:[-*+]|\d+[.)]) +\[([ xX]?)\](?![({]) *", re.MULTILINE)
BULLET = r"(?:[-*+>:]) +"
REASON_SEPARATOR = re.compile(rf"\n\s*\n|\n(?= +{BULLET})")


@dataclass(frozen=True)
class Choices:
    prompt: list[Block]
    options: list[Option]
    is_multiple: bool


def parse_choices(div: Div, children: list[Block]) -> Choices:
    """Split `children`, the public blocks of the self-check `div`, into prompt and options."""
    *prompt, last = children or [Text("")]
    if not isinstance(last, Text) or last.verbatim or not (checkboxes := list(CHECKBOX.finditer(last.text))):
        raise CourseError(
            f"{div.location}: a self-check ends with its options, each starting `- [ ]`, or `- [x]` "
            "for the correct one. Put cells and listings above them."
        )

    def create_error(offset: int, message: str) -> CourseError:
        return CourseError(f"{offset_location(last.location, last.text.count('\n', 0, offset))}: {message}")

    if leading_text := last.text[: checkboxes[0].start()].strip():
        prompt.append(replace(last, text=leading_text))
    if not prompt:
        raise create_error(0, "this self-check has no question. Write it above the options.")
    if not 2 <= len(checkboxes) <= len(ascii_uppercase):
        message = f"a self-check has from 2 to 26 options, and this has {len(checkboxes)}."
        raise create_error(checkboxes[-1].start(), message)
    checked = [checkbox for checkbox in checkboxes if checkbox[1].strip()]
    is_multiple = div.has_class("multiple")
    if not checked or (len(checked) > 1 and not is_multiple):
        raise create_error(
            (checked[1] if checked else checkboxes[0]).start(),
            f"mark one option of a self-check with [x]. This has {len(checked)}."
            + " For several, open the block with ::: {.self-check .multiple}" * bool(checked),
        )

    options: list[Option] = []
    ends = [*(checkbox.start() for checkbox in checkboxes[1:]), None]
    for letter, checkbox, end in zip(ascii_uppercase, checkboxes, ends, strict=False):
        item = last.text[checkbox.end() : end].rstrip()
        if unindented := re.search(r"(?<=\n)\S", item):
            message = "in a self-check, start an option with `- [ ]`, and indent its reason under it."
            raise create_error(checkbox.end() + unindented.start(), message)
        separator = REASON_SEPARATOR if REASON_SEPARATOR.search(item) else re.compile("\n")
        text, *rest = separator.split(item, maxsplit=1)
        text, reason = (
            " ".join(text.split()),
            re.sub(f"^{BULLET}", "", textwrap.dedent("".join(rest)).strip()),
        )
        if not (text and reason):
            message = "this option needs text, and a reason indented on the next line."
            raise create_error(checkbox.start(), message)
        if duplicate := next((option for option in options if option.text == text), None):
            message = f"options {duplicate.letter} and {letter} cannot be told apart: both read '{text}'."
            raise create_error(checkbox.start(), message)
        options.append(Option(letter, checkbox in checked, text, reason))
    return Choices(prompt, options, is_multiple)
