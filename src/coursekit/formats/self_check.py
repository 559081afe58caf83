"""Lay out self-checks. On a page each option expands to its reason; other formats list them last."""

from coursekit.config.output_formats import DERIVED_FORMATS, PAGE
from coursekit.config.settings import Settings
from coursekit.formats.question_layout import build_question_title, format_verdict, list_options
from coursekit.formats.reading_document import restrict_to_format
from coursekit.parsing.blocks import Block, Div, Heading, Text
from coursekit.quarto.markdown import escape_markdown
from coursekit.questions.cells import KEY_CLASSES
from coursekit.questions.parser import parse_points, parse_question


def build_self_check(div: Div, settings: Settings, noun: str, number: int) -> tuple[Div, list[Block]]:
    """Return the self-check `div` titled "NOUN NUMBER", and its lines for `build_answer_section`."""
    question = parse_question(div, {}, "")
    part = question.parts[0]
    plain_options = list_options(settings, part)
    expandable_options = [
        Text(
            f'<details class="option{" right" * option.is_correct}">\n'
            f'<summary><span class="letter">{option.letter}</span> <span>{option.text}</span></summary>\n\n'
            f"**{format_verdict(settings, option)}** {option.reason}\n\n</details>"
        )
        for option in part.options
    ]
    notice = plain_options[: -len(part.options)]
    children = [
        build_question_title(settings, noun, number, question.title, parse_points(div)),
        *question.prompt,
        restrict_to_format(PAGE, *notice, *expandable_options),
        *(restrict_to_format(output_format, *plain_options) for output_format in DERIVED_FORMATS),
        *(block for block in div.children if isinstance(block, Div) and block.has_class(*KEY_CLASSES)),
    ]
    reasons: list[Block] = [
        Text(f"**{number}{option.letter}. {format_verdict(settings, option)}** {option.reason}")
        for option in sorted(part.options, key=lambda option: not option.is_correct)
    ]
    return div.with_children(children), reasons


def build_answer_section(reasons: list[Block], settings: Settings) -> list[Block]:
    """Return the list of `reasons` for each derived format, collapsed where the format allows."""
    label = escape_markdown(settings.translate("Answers"))
    printed = [Heading(2, label), *reasons]
    collapsed = [Text(f"<details><summary>{label}</summary>"), *reasons, Text("</details>")]
    return [
        restrict_to_format(output_format, *(printed if output_format.is_printed else collapsed))
        for output_format in DERIVED_FORMATS
        if reasons
    ]
