"""Convert a question's blocks with Quarto's Pandoc, for outputs that are not part of the site."""

import base64
import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from coursekit.errors import CourseError
from coursekit.parsing.blocks import Block, Cell, Div, Heading, Text
from coursekit.toolchain.programs import find_bundled_tool

SEPARATOR = "COURSEFRAGMENTSEPARATOR"
IMAGE_LINK = re.compile(r"(!\[(?:\\.|[^\]\\])*\]\()([^)\s]+)")  # the source is group 2
IMAGE_TYPES = ("image/svg+xml", "image/png", "image/jpeg")


def write_markdown(blocks: list[Block], *, echo: bool = False) -> str:
    """Return `blocks` as Pandoc Markdown, with figures as data URIs. `echo` is the cells' default."""
    return "\n\n".join(paragraph for block in blocks for paragraph in _write_block(block, echo))


def convert_fragments(fragments: list[str], *options: str) -> dict[str, str]:
    """Convert each distinct Markdown fragment, in one run of Pandoc with `options`."""
    distinct = list(dict.fromkeys(filter(None, fragments)))
    if not distinct:
        return {"": ""}
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        for index, fragment in enumerate(distinct):
            (directory / f"{index}.md").write_bytes(f"{SEPARATOR * bool(index)}\n\n{fragment}\n".encode())
        defaults = {
            "from": "markdown-implicit_figures-auto_identifiers-citations",
            "input-files": [f"{index}.md" for index in range(len(distinct))],
            "file-scope": True,  # so that each fragment has its own footnotes and link definitions
            "reference-location": "block",
            "wrap": "none",
        }
        (directory / "defaults.yaml").write_text(json.dumps(defaults))
        command = [find_bundled_tool("pandoc"), "--defaults=defaults.yaml", *options]
        process = subprocess.run(command, cwd=directory, capture_output=True, encoding="utf-8")
    converted = re.split(rf"(?:<p>)?{SEPARATOR}(?:</p>)?", process.stdout)
    if process.returncode or len(converted) != len(distinct):
        raise CourseError(f"Pandoc could not convert the questions. {process.stderr.strip()}")
    return {"": ""} | dict(zip(distinct, map(str.strip, converted), strict=True))


def _write_block(block: Block, echo: bool) -> Iterator[str]:
    match block:
        case Text():
            yield block.text
        case Heading():
            yield f"**{block.text}**"
        case Div():
            yield f"::: {block.attributes}\n\n{write_markdown(block.children, echo=echo)}\n\n:::"
        case Cell() if not block.is_hidden:
            if block.code and block.options.get("echo", echo):
                yield _write_listing(block.code, "python")
            yield from _write_outputs(block)


def _write_outputs(cell: Cell) -> Iterator[str]:
    for output in cell.outputs:
        data = output.get("data", {})
        if output.get("metadata", {}).get("incidental"):
            continue
        if media_type := next((name for name in IMAGE_TYPES if name in data), ""):
            content = data[media_type]
            encoded = base64.b64encode(content.encode()).decode() if "svg" in media_type else content.strip()
            alt_text = re.sub(r"([^\w\s])", r"\\\1", " ".join(str(cell.options.get("fig-alt", "")).split()))
            yield f"![{alt_text}](data:{media_type};base64,{encoded})"
        elif "text/markdown" in data:
            yield data["text/markdown"]
        elif cell.options.get("output") == "asis" and output.get("name") == "stdout":
            yield output["text"]
        elif text := data.get("text/plain") or (output.get("name") == "stdout" and output["text"]):
            yield f"::: cell-output-stdout\n{_write_listing(text.rstrip(), '')}\n:::"
    if caption := cell.options.get("fig-cap") or cell.options.get("tbl-cap"):
        yield f"*{caption}*"


def _write_listing(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
