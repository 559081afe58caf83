"""Format a cell's outputs for the page, and compare them with the render's."""

import json
import math
import re
import sys
from itertools import zip_longest
from typing import Any

from lessonlib.browser.context import Output
from lessonlib.show.tables import table

DECIMAL_PATTERN = re.compile(r"(-?\d+\.\d*(?:e[-+]?\d+)?)")


def format_value(value: Any) -> Output:
    """Return the output that a notebook shows for `value` after `ll.use_style()`."""
    output = Output(text=repr(value) + "\n")
    rich_value = table(value) if isinstance(value, sys.modules["pandas"].DataFrame) else value
    if hasattr(type(rich_value), "_repr_markdown_"):
        output["markdown"] = rich_value._repr_markdown_()
    return output


def encode_for_page(output: Output) -> tuple[str, str]:
    """Return the kind ("table", "math" or "result") and the text that outputs.js expects for `output`."""
    markdown = (output.get("markdown") or "").strip()
    lines = markdown.splitlines()
    if len(lines) > 1 and all(line.startswith("|") for line in lines):
        header, delimiters, *body = (re.findall(r"((?:\\.|[^|])*)\|", line[1:]) for line in lines)
        rows = [[_split_math(cell.strip()) for cell in row] for row in (header, *body)]
        return "table", json.dumps({"right": [dashes.endswith(":") for dashes in delimiters], "rows": rows})
    if match := re.fullmatch(r"\$\$?([^$]+)\$?\$|(\\(?:begin|hat|widehat)\b.*)", markdown, re.DOTALL):
        return "math", match[1] or match[2]
    return "result", output["text"]


def _split_math(markdown: str) -> list[str]:
    """Split `markdown` into alternating plain text and TeX."""
    segments = re.split(r"(?<!\\)\$(.+?)(?<!\\)\$", markdown)
    return [text if index % 2 else re.sub(r"\\(\W|_)", r"\1", text) for index, text in enumerate(segments)]


def find_output_difference(expected: list[Output], actual: list[Output]) -> str:
    """Describe the first difference between the render's outputs and the browser's, or return ""."""
    use_markdown = any("markdown" in output for output in expected)
    texts = _join_text(actual, use_markdown), _join_text(expected, use_markdown)
    if not _is_equivalent(*texts):
        line_pairs = zip_longest(*(filter(str.strip, text.splitlines()) for text in texts), fillvalue="")
        actual_line, expected_line = next(pair for pair in line_pairs if not _is_equivalent(*pair))
        return f'the browser prints "{actual_line.strip()[:80]}", not "{expected_line.strip()[:80]}"'
    expected_figures, actual_figures = _list_figures(expected), _list_figures(actual)
    if len(expected_figures) != len(actual_figures):
        return f"the browser draws {len(actual_figures)} of {len(expected_figures)} figures"
    if None in expected_figures:
        return "the figure has artists that the browser cannot draw"
    if not expected_figures:
        return ""
    from lessonlib.plots.figure_summary import find_figure_difference  # imports matplotlib

    return next(filter(None, map(find_figure_difference, expected_figures, actual_figures)), "")


def _join_text(outputs: list[Output], use_markdown: bool) -> str:
    return "".join(
        f"{output['markdown']}\n" if use_markdown and "markdown" in output else output.get("text", "")
        for output in outputs
    )


def _list_figures(outputs: list[Output]) -> list[Any]:
    return [output["plotted"] for output in outputs if "plotted" in output]


def _is_equivalent(first: str, second: str) -> bool:
    """Compare texts, ignoring IPython's line breaks, processor-dependent last digits, and int32 for int64."""
    left, right = (DECIMAL_PATTERN.split(text.replace("int32", "int64")) for text in (first, second))
    return len(left) == len(right) and all(
        math.isclose(float(a), float(b), rel_tol=1e-9, abs_tol=1e-8)
        if index % 2
        else "".join(a.split()) == "".join(b.split())
        for index, (a, b) in enumerate(zip(left, right, strict=True))
    )
