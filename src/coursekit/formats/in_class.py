"""Put a multiple-choice question on its slide, with the answer as the next fragment."""

from coursekit.config.settings import Settings
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.formats.lecture import Slide
from coursekit.formats.question_layout import format_verdict, list_options
from coursekit.parsing.blocks import Block, Cell, Div, Text, transform_blocks
from coursekit.questions.cells import KEY_CLASSES
from coursekit.questions.model import PartType
from coursekit.questions.parser import parse_question


def project_self_checks(slide: Slide, settings: Settings) -> Slide:
    """Lay out each self-check that is classed `.in-class`, or that is all there is on `slide`."""
    content = _get_content(slide)

    def project_block(block: Block) -> list[Block]:
        if not (isinstance(block, Div) and _is_projected(block, slide, content)):
            return [block]
        question = parse_question(block, {}, "")
        part = question.parts[0]
        notice = list_options(settings, part)[: part.type is PartType.MULTIPLE_CHOICE]
        options = [
            Div(
                f"{{.choice{' .right' * option.is_correct}}}",
                [Text(f"[{option.letter}]{{.letter}} [{option.text}]{{.choice-text}}")],
            )
            for option in part.options
        ]
        answer: list[Block] = [
            Text(f"**{option.letter}.** {option.reason}") for option in part.options if option.is_correct
        ]
        notes: list[Block] = [
            Text(f"**{option.letter}. {format_verdict(settings, option)}** {option.reason}")
            for option in part.options
            if not option.is_correct
        ]
        return [
            Div(
                "class-question", [*question.prompt, *notice, *options, Div("{.fragment .takeaway}", answer)]
            ),
            Div("notes", notes),
        ]

    return Slide(slide.heading, transform_blocks(slide.blocks, project_block))


def find_blank_slides(slides: list[Slide], slide_level: int) -> list[Diagnostic]:
    """Report each slide whose only content is questions that are left off the slides."""
    diagnostics = []
    for slide in slides:
        content = _get_content(slide)
        questions = [
            block for block in content if isinstance(block, Div) and block.has_class("exercise", "self-check")
        ]
        is_projected = any(_is_projected(div, slide, content) for div in questions)
        if (
            slide.heading
            and slide.heading.level == slide_level
            and questions
            and len(questions) == len(content)
            and not is_projected
        ):
            message = (
                "this slide is blank, because exercises and self-checks go to the reading page. Remove "
                "its heading, or class one self-check `.in-class`."
            )
            diagnostics.append(Diagnostic(SourceLocation(slide.heading.location), message))
    return diagnostics


def _is_projected(div: Div, slide: Slide, content: list[Block]) -> bool:
    is_alone = slide.heading is not None and content == [div]
    return div.has_class("self-check") and (div.has_class("in-class") or is_alone)


def _get_content(slide: Slide) -> list[Block]:
    return [
        block
        for block in slide.blocks
        if not (isinstance(block, Div) and block.has_class("notes", "reading-only", *KEY_CLASSES))
        and not (
            isinstance(block, Cell) and (block.is_hidden or not (block.outputs or block.options.get("echo")))
        )
    ]
