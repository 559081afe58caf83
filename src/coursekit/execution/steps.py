"""Extract the executable steps from a document, and substitute their results back into it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from coursekit.execution.protocol import CellResult, InlineResult, Step, StepResult
from coursekit.parsing.blocks import (
    PRIVATE_CODE_CLASSES,
    Block,
    Cell,
    CellOutput,
    Div,
    Document,
    Heading,
    Text,
    is_caption_option,
    map_strings,
    offset_location,
    transform_blocks,
)
from coursekit.parsing.inline_syntax import find_math_spans

INLINE_EXPRESSION = re.compile(r"(?<![`\\])`\{python\}[ \t]([^`]+)`")
# Delimited by a Unicode noncharacter: a step's identifier, and flags for the context of its value.
PLACEHOLDER = re.compile("\ufdd0(?P<identifier>[\\w-]+)(?P<math> math)?(?P<plain> plain)?\ufdd0")
TEX_ESCAPES = {character: f"\\{character}" for character in "{}$%&#_ "} | {
    "\\": r"\backslash{}",
    "^": r"\text{\textasciicircum}",
    "~": r"\text{\textasciitilde}",
    "`": r"\text{‘}",
}


@dataclass(frozen=True)
class ExecutionPlan:
    steps: list[Step]  # in document order
    template: Document  # cells have a `step_id`, and inline expressions are placeholders


def plan_execution(document: Document) -> ExecutionPlan:
    extractor = StepExtractor()
    blocks = extractor.extract_blocks(document.blocks, "")
    return ExecutionPlan(extractor.steps, replace(document, blocks=blocks))


class StepExtractor:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.slide_title = ""
        self.step_counts = Counter[str]()

    def extract_blocks(self, blocks: list[Block], private_kind: str) -> list[Block]:
        return [self._extract_block(block, private_kind) for block in blocks]

    def _extract_block(self, block: Block, private_kind: str) -> Block:
        if isinstance(block, Div):
            own_kind = next((name for name in PRIVATE_CODE_CLASSES if block.has_class(name)), "")
            return block.with_children(self.extract_blocks(block.children, private_kind or own_kind))
        if isinstance(block, Cell):
            return self._extract_cell(block, private_kind)
        if isinstance(block, Heading):
            self.slide_title = block.text
        is_plain = isinstance(block, Text) and block.verbatim
        text = self._extract_expressions(block.text, block.location, private_kind, is_plain)
        return block if text == block.text else replace(block, text=text)

    def _extract_cell(self, cell: Cell, private_kind: str) -> Cell:
        step_id = ""
        if cell.options.get("eval") is not False:
            step_id = self._allocate_identifier(private_kind)
            self.steps.append(
                Step(
                    step_id,
                    cell.code,
                    is_inline=False,
                    private_kind=private_kind,
                    is_hidden=cell.is_hidden,
                    allows_error=bool(cell.options.get("error")),
                    is_live=bool(cell.options.get("live")),
                    location=cell.location,
                    code_offset=cell.code_offset,
                    slide_title=self.slide_title,
                )
            )
        extract = partial(self._extract_expressions, location=cell.location, private_kind=private_kind)
        captions = {
            name: map_strings(value, partial(extract, is_plain=name.endswith("-alt")))
            for name, value in cell.options.items()
            if is_caption_option(name)
        }
        return replace(cell, step_id=step_id, options=cell.options | captions)

    def _extract_expressions(self, text: str, location: str, private_kind: str, is_plain: bool) -> str:
        if not INLINE_EXPRESSION.search(text):
            return text
        math_spans = find_math_spans(text)

        def create_placeholder(match: re.Match[str]) -> str:
            step = Step(
                self._allocate_identifier(private_kind),
                match[1].strip(),
                is_inline=True,
                private_kind=private_kind,
                location=offset_location(location, text.count("\n", 0, match.start())),
                slide_title=self.slide_title,
            )
            self.steps.append(step)
            is_in_math = any(match.start() in span for span in math_spans)
            return f"\ufdd0{step.identifier}{' math' * is_in_math}{' plain' * is_plain}\ufdd0"

        return INLINE_EXPRESSION.sub(create_placeholder, text)

    def _allocate_identifier(self, private_kind: str) -> str:
        """Number each kind separately, so that all audiences share the cached run of the public steps."""
        kind = private_kind or "public"
        self.step_counts[kind] += 1
        return f"{kind}-{self.step_counts[kind]}"


def apply_results(template: Document, results: Mapping[str, StepResult]) -> Document:
    """Attach each cell's outputs and effects, and replace each placeholder with its expression's value."""

    def format_value(placeholder: re.Match[str]) -> str:
        result = results[placeholder["identifier"]]
        assert isinstance(result, InlineResult)
        if placeholder["math"] and result.is_plain_text:
            return _escape_tex(result.text)
        return result.text if placeholder["plain"] else result.markdown

    substitute = partial(PLACEHOLDER.sub, format_value)

    def apply_to_block(block: Block) -> list[Block]:
        if isinstance(block, Div):
            return [block]
        if not isinstance(block, Cell):
            text = substitute(block.text)
            return [block if text == block.text else replace(block, text=text)]
        cell = replace(block, options=map_strings(block.options, substitute))
        if cell.step_id:
            result = results[cell.step_id]
            assert isinstance(result, CellResult)
            cell.outputs, cell.effects = _filter_outputs(cell, result.outputs), result.effects
        return [cell]

    return replace(template, blocks=transform_blocks(template.blocks, apply_to_block))


def _filter_outputs(cell: Cell, outputs: list[CellOutput]) -> list[CellOutput]:
    if cell.is_hidden or cell.options.get("output") is False:
        return []
    return [
        output for output in outputs if output.get("name") != "stderr" or cell.options.get("warning", True)
    ]


def _escape_tex(text: str) -> str:
    """Escape `text` for math mode, where Markdown's escape for a full stop would be a TeX accent."""
    tex = " ".join(text.split()).translate(str.maketrans(TEX_ESCAPES))
    return re.sub(r"(?<=\d),(?=\d)", "{,}", tex) or "{}"
