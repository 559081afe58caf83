"""Parse a document's headings, fenced divs, cells and metadata, as Pandoc and Quarto would."""

import re
from collections import deque
from functools import lru_cache
from itertools import chain, takewhile

from coursekit.config.quarto_yaml import Metadata, parse_mapping
from coursekit.errors import CourseError
from coursekit.parsing import privacy_lint
from coursekit.parsing.attributes import ATTRIBUTES_PATTERN, parse_attributes
from coursekit.parsing.blocks import Block, Div, Heading, Text, walk_blocks
from coursekit.parsing.code_blocks import LIST_BREAK, parse_fenced_block, parse_raw_html
from coursekit.parsing.conditions import CONDITIONAL_CLASSES, may_hide
from coursekit.parsing.inline_syntax import NUMBERED_ITEM, mask_code

Line = tuple[str, str]  # the text and its location

CODE_FENCE = re.compile(r"(\s*|\s*(?:[-*+]|\d+[.)]) +(?!`+\{python))(`{3,}|~{3,})([^`]*)")
LIST_ITEM_DIV = re.compile(r"^\s*(?:(?:[-*+]|\d+[.)]) +:{3,} *\S|(:{3,}\s*$))", re.MULTILINE)
RAW_ELEMENT = re.compile(r"\s*<(style|script|pre|textarea)\b", re.IGNORECASE)
UNCLOSED_ATTRIBUTES = re.compile(
    r"(\s*:{3,}\s*\{|#{1,6}\s.*\{([.#]|[\w-]+=))[^}]*"
)  # attributes over several lines
MISPLACED_CELL = re.compile(r"\s*(?:(?:[-*+>]|\d+[.)]) *)+`{3,}\s*\{python\b[^`]*")
UNFENCED_PRIVATE_CLASS = re.compile(r"^[\s;:.]*(instructor|solution)s?\s*$", re.IGNORECASE | re.MULTILINE)
RULE_ATTRIBUTES = "{}"  # the attributes of the untitled slide that a rule starts
DIV_FENCE = re.compile(r"(\s*):{3,}\s*(\{.*\}|[^\s:{}]*)\s*:*\s*")
# Braces straight after a span, a link or some code are its attributes, and not the heading's.
HEADING_BRACES = r"(?<![\]`>{])(?<!\)(?=\{(?![^}]*visibility)))(?=\{\s*(?:[#.-]|[\w-]+=|\}))"
TITLE = rf"(.*?)(?:\s+#+)?\s*({HEADING_BRACES}{ATTRIBUTES_PATTERN})?\s*"
HEADING = re.compile(rf"(#{{1,6}})(?=\s|$)\s*{TITLE}")
UNDERLINE = re.compile(r"(=+|-+)\s*")
CAN_BE_UNDERLINED = re.compile(r" {0,3}(?![-*+>|] |\\begin|[^$]*\$\$[^$]*$)\S")  # not the start of a formula
RULE = re.compile(r" {0,3}([-*_])[ \t]*(?:\1[ \t]*){2,}")
DASHES = re.compile(r"\s*-[- ]*")


@lru_cache(maxsize=64)  # a preview reads every deck at each save
def parse_lines(lines: tuple[Line, ...]) -> tuple[Metadata, list[Block]]:
    parser = Parser(deque(lines))
    parser.parse_blocks()
    return parser.metadata, parser.blocks


class Parser:
    def __init__(self, lines: deque[Line]) -> None:
        self.lines = lines
        self.metadata: Metadata = {}
        self.open_divs = [Div("")]
        self.has_private_blocks = False
        self.slide_may_be_hidden = False

    @property
    def blocks(self) -> list[Block]:
        return self.open_divs[-1].children

    def parse_blocks(self) -> None:
        while self.lines:
            line, location = self.lines.popleft()
            if not line or self._is_plain_prose(line):
                self._append_prose(line, location)
            elif fence := CODE_FENCE.fullmatch(line):
                self.blocks.extend(self._parse_code_fence(fence, location))
            elif MISPLACED_CELL.fullmatch(line):
                raise CourseError(f"{location}: this cell would not run. Start it on a line of its own.")
            elif length := self._count_element_lines(line):
                html = "\n".join([line, *self._take_lines(length - 1)])
                self.blocks.append(parse_raw_html(html, location))
            elif (content := self._strip_comments(line, location)).strip() or content == line:
                self._parse_line(content, location)
            elif self._separates_lists(line):
                self._append_prose(line[: line.index("<")] + LIST_BREAK, location)
        while len(self.open_divs) > 1:
            self._close_div_at_slide_end()
        for block in walk_blocks(self.blocks):
            if isinstance(block, Heading) or (isinstance(block, Text) and not block.verbatim):
                privacy_lint.check_prose(block.text, block.location)

    def _is_plain_prose(self, line: str) -> bool:
        """Detect ordinary prose, the common case, which skips every other test."""
        return (
            line[0].isalpha()
            and "<!--" not in line
            and not (self.lines and self.lines[0][0][:1] in ("=", "-"))
        )

    def _separates_lists(self, comment: str) -> bool:
        """Detect a comment that is a paragraph by itself, after which Pandoc restarts a list's numbering."""
        next_line = next((text for text, _ in self.lines if text.strip()), "")
        is_between = self._is_at_block_start() and comment.startswith("<") and NUMBERED_ITEM.match(next_line)
        is_option = re.search(r"\[[ xX]?\]", next_line)  # of a self-check
        return bool(
            self._get_open_prose() and (comment.strip() == LIST_BREAK or (is_between and not is_option))
        )

    def _close_div_at_slide_end(self) -> None:
        """Close an unclosed div at the end of its slide. Pandoc would extend it through every later slide."""
        div = self.open_divs.pop()
        if _is_private(div):
            raise CourseError(f"{div.location}: this block is never closed. End it with a line of :::")
        slide_blocks = list(
            takewhile(lambda block: not (isinstance(block, Heading) and block.level <= 2), div.children)
        )
        self.blocks.extend(div.children[len(slide_blocks) :])
        div.children = slide_blocks

    def _count_element_lines(self, line: str) -> int:
        """Count the lines of an HTML element in which Pandoc parses no Markdown; 0 if `line` opens none."""
        if not (element := RAW_ELEMENT.match(line)):
            return 0
        for count, text in enumerate(chain([line], (text for text, _ in self.lines)), 1):
            _, closing, rest = text.lower().partition(f"</{element[1].lower()}>")
            if closing or DIV_FENCE.fullmatch(text):
                return count if closing and not rest.strip() else 0
        return 0

    def _parse_line(self, line: str, location: str) -> None:
        while (
            UNCLOSED_ATTRIBUTES.fullmatch(line)
            and self.lines
            and re.match(r"\s*([.#}]|[\w-]+=)", self.lines[0][0])
        ):
            line += " " + self._take_lines(1)[0].strip()
        is_at_block_start = self._is_at_block_start()
        next_line = self.lines[0][0] if self.lines else ""
        if div := DIV_FENCE.fullmatch(line):
            self._parse_div_fence(div[2], div[1], location)
        elif line.lstrip().startswith(":::") and any(map(_is_private, self.open_divs)):
            # Its closing line would end the private block instead.
            raise CourseError(f'{location}: this opens no block. Write it as in ::: {{.column width="50%"}}')
        elif heading := HEADING.fullmatch(line):
            if self.slide_may_be_hidden and len(heading[1]) <= 2 and not is_at_block_start:
                self._require_blank_line(location)
            self._append_heading(len(heading[1]), heading[2], heading[3] or "", location)
        elif is_at_block_start and RULE.fullmatch(line):
            self._parse_rule(line, next_line, location)
        elif is_at_block_start and UNDERLINE.fullmatch(next_line) and CAN_BE_UNDERLINED.match(line):
            self.lines.popleft()
            self._parse_line(f"{'#' if '=' in next_line else '##'} {line.strip()}", location)
        else:
            self._append_prose(line, location)

    def _is_at_block_start(self) -> bool:
        return not (prose := self._get_open_prose()) or not prose.text.rpartition("\n")[2].strip()

    def _require_blank_line(self, location: str) -> None:
        """Reject a heading that Pandoc would parse as part of the hidden slide (unless it follows HTML)."""
        if (prose := self._get_open_prose()) and not prose.text.rstrip().endswith(">"):
            raise CourseError(
                f"{location}: does the hidden slide end here? If so, put a blank line above this one. "
                "If not, write its # as \\#"
            )

    def _get_open_prose(self) -> Text | None:
        last = self.blocks[-1] if self.blocks else None
        return last if isinstance(last, Text) and not last.verbatim else None

    def _append_prose(self, line: str, location: str) -> None:
        if prose := self._get_open_prose():
            prose.text += "\n" + line
        elif line.strip():
            last = self.blocks[-1] if self.blocks else None
            is_in_list = getattr(last, "indent", "") or (isinstance(last, Text) and last.text[0] not in "`~<")
            self.blocks.append(Text(line, location, continues_list=bool(is_in_list)))

    def _parse_div_fence(self, attributes: str, indent: str, location: str) -> None:
        if attributes:
            in_exercise = any(div.has_class("exercise") for div in self.open_divs)
            if in_exercise and Div(attributes).has_class("rubric"):
                attributes = "{.solution .rubric}"  # a marking scheme is as private as a solution
            privacy_lint.check_div(attributes, location)
            self.blocks.append(new_div := Div(attributes, location=location, indent=indent))
            self.open_divs.append(new_div)
            self.has_private_blocks |= _is_private(new_div)
        elif indent and self._has_open_list_item_div():
            self._append_prose(f"{indent}:::", location)
        elif len(self.open_divs) > 1:
            self.open_divs.pop()
        elif self.has_private_blocks or (
            (prose := self._get_open_prose()) and UNFENCED_PRIVATE_CLASS.search(prose.text)
        ):
            # A private block may have been closed too early, or never opened.
            raise CourseError(f"{location}: this ::: closes no block.")

    def _has_open_list_item_div(self) -> bool:
        """Detect a div that opens on the line of a list marker, which is left to Pandoc."""
        fences = LIST_ITEM_DIV.findall(prose.text) if (prose := self._get_open_prose()) else []
        return fences.count("") * 2 > len(fences)

    def _append_heading(self, level: int, text: str, attributes: str, location: str) -> None:
        privacy_lint.check_attributes(attributes, location)
        privacy_lint.check_title(text, location)
        if len(self.open_divs) == 1 and not any(isinstance(block, Heading) for block in self.blocks):
            self.has_private_blocks = (
                False  # what is hidden above the first slide is the deck's macros and set-up
            )
        parsed = parse_attributes(attributes)
        if len(self.open_divs) == 1 and level <= 2:
            self.slide_may_be_hidden = may_hide(parsed)
        if "callout" in self.open_divs[-1].attributes and not self.blocks and not may_hide(parsed):
            self.blocks.append(Text(f"#### {text}", location))  # a callout's title, which Quarto parses
        else:
            self.blocks.append(Heading(level, text, attributes, location))

    def _parse_rule(self, line: str, next_line: str, location: str) -> None:
        """Parse a horizontal rule, which may instead open a metadata block or a table."""
        is_first = not (self.blocks or self.metadata) and len(self.open_divs) == 1
        if line.rstrip() == "---" and (is_first or re.match(r"[\w-]+:(\s|$)", next_line)):
            yaml_lines = [
                text
                for text, _ in takewhile(lambda entry: entry[0].rstrip() not in ("---", "..."), self.lines)
            ]
            is_yaml = all(re.match(r"""[\s#-]|["']?[\w.-]+["']?\s*:|$""", text) for text in yaml_lines)
            if len(yaml_lines) < len(self.lines) and (is_yaml or (is_first and next_line.strip())):
                metadata = parse_mapping("\n" + "\n".join(yaml_lines), f"{location}: the front matter")
                # An answer sheet that is included in a private block may have a title of its own.
                is_private = self.slide_may_be_hidden or any(map(_is_private, self.open_divs))
                self.metadata |= {} if is_private else metadata
                self._take_lines(len(yaml_lines) + 1)
                return
            if is_first and re.match(r"[\w-]+:\s", next_line):
                raise CourseError(f"{location}: the front matter is never closed. End it with a line of ---")
        elif is_first and re.match(r"\s*(title|draft|format):\s", next_line):
            raise CourseError(f"{location}: front matter starts with a line of just ---")
        if length := self._count_table_lines() if "-" in line and next_line.strip() else 0:
            self._append_prose("\n".join([line, *self._take_lines(length)]), location)
        elif all(div.has_class(*CONDITIONAL_CLASSES) for div in self.open_divs[1:]):
            self.blocks.append(Heading(2, "", RULE_ATTRIBUTES, location))
            self.slide_may_be_hidden &= len(self.open_divs) > 1
        else:
            self._append_prose(line, location)

    def _count_table_lines(self) -> int:
        """Count the lines left in a table opened by dashes, up to the dashes that end a paragraph."""
        before = ""
        for count, (text, _) in enumerate(self.lines):
            if not text.strip() and DASHES.fullmatch(before):
                return count
            if (
                HEADING.fullmatch(text)
                or DIV_FENCE.fullmatch(text)
                or CODE_FENCE.fullmatch(text)
                or "<!--" in text
            ):
                return 0
            if DASHES.fullmatch(text) and not before.strip() and count:
                return 0
            before = text
        return len(self.lines) if DASHES.fullmatch(before) else 0

    def _take_lines(self, count: int) -> list[str]:
        return [self.lines.popleft()[0] for _ in range(count)]

    def _strip_comments(self, line: str, location: str) -> str:
        """Drop HTML comments, which would otherwise be readable in the published page's source."""
        while "<!--" in line and (opening := re.search(r"(?<!\\)<!--", self._mask_code(line))):
            before, rest = line[: opening.start()], line[opening.end() :]
            while "-->" not in rest:
                if not self.lines:
                    raise CourseError(f"{location}: this comment is never closed. End it with -->")
                rest += "\n" + self.lines.popleft()[0]
            comment, _, after = rest.partition("-->")
            remainder = "\n".join([after, *(text for text, _ in self.lines)]) if "<!--" in comment else ""
            if "-->" in remainder.partition("<!--")[0]:
                raise CourseError(
                    f"{location}: this comment ends with the one inside it, so the rest would be published."
                )
            line = before + after
        return line

    def _mask_code(self, line: str) -> str:
        """Mask the code spans in `line`, including one opened on an earlier line of the paragraph."""
        paragraph = prose.text.rpartition("\n\n")[2] if (prose := self._get_open_prose()) else ""
        return mask_code(f"{paragraph}\n{line}")[len(paragraph) + 1 :]

    def _parse_code_fence(self, opening: re.Match[str], location: str) -> list[Block]:
        indent, fence, info_string = opening[1], opening[2], opening[3].strip()
        closing = re.compile(rf"\s*{fence}{fence[0]}*\s*")
        length = sum(1 for _ in takewhile(lambda entry: not closing.fullmatch(entry[0]), self.lines))
        if length == len(self.lines):
            raise CourseError(f"{location}: this code block is never closed. End it with {fence}")
        *body, last = self._take_lines(length + 1)
        return parse_fenced_block([opening[0], *body, last], fence, info_string, indent, location)


def _is_private(div: Div) -> bool:
    attributes = parse_attributes(div.attributes)
    return (
        attributes.identifier.startswith("sol-")
        or div.has_class(*privacy_lint.PRIVATE_CLASSES, "claims")
        or may_hide(attributes)
    )


def resolve_slide_rules(blocks: list[Block], slide_level: int) -> list[Block]:
    """Convert each rule to an untitled slide, unless the next block starts a slide anyway."""
    result: list[Block] = []
    for block, after in zip(blocks, [*blocks[1:], None], strict=False):
        if isinstance(block, Div) and block.has_class(*CONDITIONAL_CLASSES):
            result.append(block.with_children(resolve_slide_rules(block.children, slide_level)))
        elif not (isinstance(block, Heading) and block.attributes == RULE_ATTRIBUTES):
            result.append(block)
        elif not (
            isinstance(after, Heading) and after.level == slide_level and after.attributes != RULE_ATTRIBUTES
        ):
            result.append(Heading(slide_level, "", location=block.location))
    return result
