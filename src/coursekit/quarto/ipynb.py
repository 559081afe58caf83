"""Build notebook JSON, for students and for Quarto, which renders stored outputs without a kernel."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from coursekit.parsing.blocks import Block, Cell, Div, Document, Heading, Text
from coursekit.parsing.code_blocks import LIST_BREAK
from coursekit.parsing.inline_syntax import NUMBERED_ITEM
from coursekit.quarto.markdown import uses_heading_as_title

type NotebookJson = dict[str, Any]  # a notebook, a cell or an output, in nbformat's version 4 schema

KERNELSPEC = {"display_name": "Python 3", "language": "python", "name": "python3"}
DEPRECATION_WARNING = re.compile(
    r"^\w*(Deprecation|Future|Pandas\d+)Warning: .*?(?=^\w+Warning: |\Z)", re.DOTALL | re.MULTILINE
)
INTERNAL_CELL_OPTIONS = ("cover", "eval", "publish-code")


def create_notebook(cells: list[NotebookJson]) -> NotebookJson:
    """Wrap `cells` in a notebook, with sequential ids so that the result is reproducible."""
    cells = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells, 1)]
    metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def create_markdown_cell(source: str) -> NotebookJson:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def create_code_cell(source: str, outputs: list[NotebookJson]) -> NotebookJson:
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": {},
        "outputs": outputs,
        "source": source,
    }


def serialize_for_quarto(document: Document) -> str:
    """Return the executed `document` as the notebook that Quarto renders."""
    front_matter = yaml.safe_dump(document.front_matter, allow_unicode=True, sort_keys=False, width=10**6)
    cells: list[NotebookJson] = [{"cell_type": "raw", "metadata": {}, "source": f"---\n{front_matter}---"}]
    for fragment in _convert_blocks(document.blocks):
        if isinstance(fragment, dict):
            cells.append(fragment)
        elif cells[-1]["cell_type"] == "markdown":
            cells[-1]["source"] = f"{cells[-1]['source']}\n\n{fragment}"
        else:
            cells.append(create_markdown_cell(fragment))
    return json.dumps(create_notebook([cell | {"source": _split_lines(cell["source"])} for cell in cells]))


def _convert_blocks(blocks: list[Block]) -> Iterator[str | NotebookJson]:
    """Yield Markdown fragments and code cells, in document order."""
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if isinstance(block, Text):
            follows_prose = isinstance(previous, Text) and not previous.verbatim
            if follows_prose and not block.continues_list and NUMBERED_ITEM.match(block.text):
                yield LIST_BREAK  # otherwise numbering continues from a list that the author had ended
            yield block.text
        elif isinstance(block, Heading):
            yield f"{'#' * block.level} {block.text} {block.attributes}"
        elif isinstance(block, Div):
            yield f"{block.indent}::: {block.attributes}"
            if block.children and isinstance(block.children[0], Heading) and not uses_heading_as_title(block):
                yield "<!-- -->"  # otherwise Pandoc makes the div a section, which revealjs treats as a slide
            yield from _convert_blocks(block.children)
            yield f"{block.indent}:::"
        elif not block.is_hidden:
            yield _convert_cell(block)


def _convert_cell(cell: Cell) -> NotebookJson:
    options = {name: value for name, value in cell.options.items() if name not in INTERNAL_CELL_OPTIONS}
    if isinstance(alt_text := options.get("fig-alt"), str):
        # Quarto writes this into an attribute, where only character references are sure to stay text.
        options["fig-alt"] = "".join(
            f"&#{ord(character)};" if character in "&\\'\"{}<>`$" else character
            for character in " ".join(alt_text.split())
        )
    header = "".join(
        f"#| {name}: {json.dumps(value, ensure_ascii=False, default=str)}\n"
        for name, value in options.items()
    )
    outputs = [_split_output_lines(output) for output in map(_filter_output, cell.outputs) if output]
    code_cell = create_code_cell(header + cell.code, outputs)
    return code_cell | {"metadata": {"md-indent": cell.indent}} if cell.indent else code_cell


def _filter_output(output: NotebookJson) -> NotebookJson | None:
    """Drop incidental values and deprecation warnings. Warnings about the data belong to the lecture."""
    if output.get("name") == "stderr":
        text = DEPRECATION_WARNING.sub("", output["text"])
        return output | {"text": text} if text.strip() else None
    return None if output.get("metadata", {}).get("incidental") else output


def _split_output_lines(output: NotebookJson) -> NotebookJson:
    """Convert text to lists of lines, which Quarto expects of everything but images."""
    if "text" in output:
        return output | {"text": _split_lines(output["text"])}
    if "data" in output:
        data = {
            mime: _split_lines(value) if isinstance(value, str) and not mime.startswith("image/") else value
            for mime, value in output["data"].items()
        }
        return output | {"data": data}
    return output


def _split_lines(text: str) -> list[str]:
    return text.splitlines(keepends=True)
