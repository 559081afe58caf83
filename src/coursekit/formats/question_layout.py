"""The pieces of a question that its page, notebook, paper and marking scheme share."""

from collections.abc import Callable

from coursekit.config.settings import Settings
from coursekit.formats.dates import format_long_date
from coursekit.formats.narrative import enable_echo
from coursekit.parsing.blocks import Block, Div, Document, Text, transform_blocks
from coursekit.quarto.markdown import escape_markdown
from coursekit.questions.model import QUESTION_CLASSES, Option, Part, PartType, Question
from coursekit.questions.tolerance import compute_tolerance
from coursekit.questions.variants import Variant


def replace_questions(
    variant: Variant, build_question: Callable[[Question, int], list[Block]]
) -> list[Block]:
    """Return the variant's blocks, with each question replaced by `build_question(question, number)`."""
    numbered = enumerate(variant.questions, 1)

    def replace_block(block: Block) -> list[Block]:
        if not (isinstance(block, Div) and block.has_class(*QUESTION_CLASSES)):
            return [block]
        number, question = next(numbered)
        return build_question(question, number)

    return transform_blocks(variant.blocks, replace_block)


def format_points(settings: Settings, points: float) -> str:
    phrase = settings.translate("1 point") if points == 1 else settings.translate("{count} points")
    return escape_markdown(phrase.replace("{count}", f"{round(points, 2):g}"))


def build_question_title(settings: Settings, noun: str, number: int, title: str, points: float | None) -> Div:
    """Return a line such as "Question 2. The slope (4 points)". `noun` is a phrase in words.txt."""
    suffix = "" if points is None else f" [({format_points(settings, points)})]{{.muted}}"
    return Div(
        "subhead", [Text(f"**{escape_markdown(settings.translate(noun))} {number}.** {title}{suffix}")]
    )


def format_due_date(document: Document, settings: Settings) -> str:
    """Return Markdown such as "Due 5 March 2027", or "" if the assignment has no `due`."""
    if not (due := document.front_matter.get("due")):
        return ""
    return escape_markdown(
        settings.translate("Due {date}").replace("{date}", format_long_date(str(due), document))
    )


def build_assignment_details(document: Document, settings: Settings, questions: list[Question]) -> Div:
    """Return the line under an assignment's title, with its due date and total points."""
    total = format_points(settings, sum(question.points for question in questions))
    return Div(
        "assignment-details", [Text(" · ".join(filter(None, [format_due_date(document, settings), total])))]
    )


def label_hints(settings: Settings, blocks: list[Block]) -> list[Block]:
    """Put a label before each hint, for formats that have no style for one."""
    label = Text(f"*{escape_markdown(settings.translate('Hint'))}.*")
    return transform_blocks(
        blocks,
        lambda block: [label, block] if isinstance(block, Div) and block.has_class("hint") else [block],
    )


def format_verdict(settings: Settings, option: Option) -> str:
    return escape_markdown(settings.translate("Right." if option.is_correct else "No."))


def list_options(settings: Settings, part: Part) -> list[Block]:
    """Return the lettered options of `part`, without their key."""
    notice = f"*{escape_markdown(settings.translate('Choose all that apply.'))}*"
    lines = [notice] * (part.type is PartType.MULTIPLE_CHOICE) + [
        f"**{option.letter}.** {option.text}" for option in part.options
    ]
    return list(map(Text, lines))


def build_answer_key(settings: Settings, question: Question) -> list[Block]:
    """Return each part's answer, mistakes and rubric, followed by the worked solution."""
    lines = [line for part in question.parts for line in _describe_key(settings, part)]
    return [*map(Text, lines), *transform_blocks(question.solution, enable_echo)]


def _describe_key(settings: Settings, part: Part) -> list[str]:
    if part.expectation is None:
        options = sorted(part.options, key=lambda option: not option.is_correct)
        return [
            *(
                f"**{option.letter}. {format_verdict(settings, option)}** {option.reason}"
                for option in options
            ),
            *(
                f"**{format_points(settings, criterion.points)}:** {criterion.description}"
                for criterion in part.rubric
            ),
        ]
    expected, mistakes, tolerance = part.expectation
    margins = [compute_tolerance(number, tolerance) for number in part.expected_numbers]
    values = [
        f"{number:.10g}" + f" ± {margin:.1g}" * bool(margin)
        for number, margin in zip(part.expected_numbers, margins, strict=True)
    ]
    answer = escape_markdown(f"{part.name}: {', '.join(values) or expected}")
    mistake_lines = [
        f"- {escape_markdown(f'{_format_mistake(value)}: {feedback}')}" for feedback, value in mistakes
    ]
    return [f"**{answer}** ({format_points(settings, part.points)})", "\n".join(mistake_lines)]


def _format_mistake(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_format_mistake, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)
