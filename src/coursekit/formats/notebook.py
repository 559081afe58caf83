"""Build the student's notebook from the Markdown that filters/prose.lua wrote and the executed cells."""

import re
from pathlib import Path
from typing import override

from coursekit.config.quarto_yaml import Metadata
from coursekit.formats.images import WEB_SCHEMES
from coursekit.formats.notebook_checksum import serialize_with_checksum
from coursekit.formats.png import rasterize_svgs
from coursekit.formats.writer import Conversion, FormatWriter
from coursekit.parsing.blocks import Block, Cell, find_divs
from coursekit.quarto.ipynb import NotebookJson, create_code_cell, create_markdown_cell, create_notebook

# The site's URL when course.yml sets no `address`. The site's download link substitutes the real one.
LOCAL_SITE = "../_site/"
INSTALL_TEMPLATE = """\
# Outside a copy of the course (in Colab, for example), this installs lessonlib from the course's site.
import sys
from importlib import invalidate_caches
from importlib.util import find_spec
from site import ENABLE_USER_SITE, addsitedir, getusersitepackages

if sys.version_info < (3, 13):
    raise RuntimeError("This notebook needs Python 3.13 or later. This is " + sys.version.split()[0])
if not find_spec("coursekit"):
    site = "{site}"{prompt}
    wheel = site.rstrip("/") + "/{wheel}"
    %pip install --quiet "{{wheel}}"
    %pip install --quiet --force-reinstall --no-deps --no-cache-dir "{{wheel}}"
    # On a shared JupyterHub, pip installs to a user directory that may not have existed at startup.
    if ENABLE_USER_SITE and getusersitepackages() not in sys.path:
        system = [index for index, path in enumerate(sys.path) if path.endswith("-packages")]
        sys.path.insert(min(system, default=len(sys.path)), getusersitepackages())
        addsitedir(getusersitepackages())
    invalidate_caches()\
"""
URL_PROMPT = """
    if not site.startswith("http"):
        import re
        from urllib.parse import quote

        print("This copy does not know where the course's site is.")
        print("Paste the address of any page of the site below, or set `site` above to its home page.")
        page = re.sub(r"[#?].*", "", input("Address: ").strip())
        home = re.sub(r"/((slides|lectures|reference|data|assignments)/)?[^/]*\\.(html|pdf|ipynb)$", "", page)
        site = quote(home, ":/%")"""
LOAD_ANSWERS_TEMPLATE = """\
# Run this once: it lets ll.check judge your answers.
import lessonlib as ll

ll.load_answers("{}")"""
SVG_MIME_TYPE = "image/svg+xml"
CELL_MARKER = re.compile(r"^(.*)<!--course (?:cell (\d+)|break)-->$", re.MULTILINE)
IMAGE_MARKER = re.compile(r"course-picture-(\d+)")


class NotebookWriter(FormatWriter):
    @override
    def create_filter_options(self) -> Metadata:
        return {self.output_format.name: {"site": self.course.settings.address or LOCAL_SITE}}

    @override
    def convert(self, project: Path) -> Conversion:
        """Return the notebook's Markdown, with local images embedded."""
        output = self.read_filter_output(project)
        sources = [output.image_sources[int(number) - 1] for number in IMAGE_MARKER.findall(output.text)]
        images, errors = self.load_images(
            project, [url for url in sources if not url.startswith(WEB_SCHEMES)]
        )

        def get_image_url(marker: re.Match[str]) -> str:
            source = output.image_sources[int(marker[1]) - 1]
            return images[source].data_url if source in images else source

        return Conversion(IMAGE_MARKER.sub(get_image_url, output.text).encode(), errors)

    @override
    def finalize(self, content: bytes) -> bytes:
        code_cells = create_code_cells(self.reading.cells, self.fonts)
        return serialize_with_checksum(build_notebook(content.decode(), code_cells)).encode()


def create_install_cell(site_url: str, wheel_filename: str) -> Cell:
    """Return the notebook's first cell. If `site_url` is empty, the cell prompts for it."""
    prompt = "" if site_url else URL_PROMPT
    code = INSTALL_TEMPLATE.format(site=site_url or LOCAL_SITE, prompt=prompt, wheel=wheel_filename)
    return Cell(code, {"include": False})


def insert_answer_key(blocks: list[Block], answer_key: str) -> list[Block]:
    """Insert the cell that loads `answer_key` just before the first exercise."""
    for index, block in enumerate(blocks):
        if answer_key and find_divs([block], "exercise"):
            cell = Cell(LOAD_ANSWERS_TEMPLATE.format(answer_key), {"collapse": True, "include": False})
            return [*blocks[:index], cell, *blocks[index:]]
    return blocks


def create_code_cells(cells: list[Cell], fonts: Path) -> list[NotebookJson]:
    """Convert executed `cells` to notebook cells, with their SVG figures rasterized."""
    bundles = (output.get("data", {}) for cell in cells for output in cell.outputs)
    svgs = [bundle[SVG_MIME_TYPE] for bundle in bundles if SVG_MIME_TYPE in bundle]
    pngs = dict(zip(svgs, rasterize_svgs(svgs, fonts), strict=True))
    code_cells = []
    for cell in cells:
        code_cell = create_code_cell(cell.code, [_replace_svg(output, cell, pngs) for output in cell.outputs])
        if cell.options.get("collapse"):
            code_cell["metadata"]["jupyter"] = {"source_hidden": True}
        if cell.options.get("publish-code") is False:  # its outputs are stored without their code
            code_cell["metadata"]["tags"] = ["nbval-ignore-output"]
        elif cell.options.get("error"):
            code_cell["metadata"]["tags"] = ["raises-exception"]
        elif not cell.outputs and False in (cell.options.get("include"), cell.options.get("output")):
            code_cell["metadata"]["tags"] = ["nbval-ignore-output"]  # the author has hidden its output
        code_cells.append(code_cell)
    return code_cells


def build_notebook(markdown: str, code_cells: list[NotebookJson]) -> NotebookJson:
    """Split `markdown` at its cell markers, which may be inside a list or quotation, and insert the cells."""
    cells: list[NotebookJson] = []
    segments = ["", None, *CELL_MARKER.split(markdown)]
    execution_count = 0  # nbval skips a cell that has none
    for indent, index, text in zip(segments[::3], segments[1::3], segments[2::3], strict=True):
        if index:
            execution_count += 1
            cell, count = code_cells[int(index)], {"execution_count": execution_count}
            outputs = [
                output | count if "execution_count" in output else output for output in cell["outputs"]
            ]
            cells.append(cell | count | {"outputs": outputs})
        if source := _dedent_continuation(text or "", indent or ""):
            cells.append(create_markdown_cell(source))
    return create_notebook(cells)


def _dedent_continuation(text: str, indent: str) -> str:
    """Remove a list item's remaining indentation, which at the start of a cell would mean a code block."""
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if line.strip() and not line.startswith(" " * len(indent)):
            break
        lines[index] = line[len(indent) :]
    return re.sub(r"\A(?:[> ]*\n)+|(?:\n[> ]*)+\Z", "", "\n".join(lines))


def _replace_svg(output: NotebookJson, cell: Cell, pngs: dict[str, str]) -> NotebookJson:
    if SVG_MIME_TYPE not in output.get("data", {}):
        return output
    data = dict(output["data"])
    data["image/png"] = pngs[data.pop(SVG_MIME_TYPE)]
    return output | {"data": data, "metadata": {"image/png": {"alt": str(cell.options.get("fig-alt", ""))}}}
