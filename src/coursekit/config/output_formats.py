"""The registry of output formats. Every other module, and the Lua filter, reads its formats from here.

To add a format, add an entry to `OUTPUT_FORMATS` that names its two writers. Links, build targets, the
preview server and `when-format` conditions follow from the entry. The registry is in `config` because the
parser needs it to decide whether any format shows a conditional block.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class OutputFormat:
    """One format in which every lecture is published."""

    name: str  # Quarto's name, as in `when-format`
    label: str  # the text of links to it: a phrase in words.txt
    directory: str  # within the site
    suffix: str
    target_kind: str  # formats of the same kind are built together, as the target KIND/LECTURE
    aliases: tuple[str, ...] = ()  # other values of `when-format` that Quarto matches to this format
    is_download: bool = False  # links to it save the file instead of opening it
    is_printed: bool = False  # it cannot collapse content, and may carry the date of the build
    # A derived format is written from the reading page's render, in two steps:
    lua_writer: str = ""  # a module in _extensions/course/filters/ that converts the Pandoc document
    python_writer: str = ""  # a `formats.writer.FormatWriter`, as MODULE:CLASS, that produces the file
    page_format: str = ""  # the entry under `format:` with which a page that is not a deck requests it

    def get_path(self, lecture: str) -> str:
        """Return the path of `lecture` in this format, relative to the site."""
        return f"{self.directory}/{lecture}{self.suffix}"

    def get_target(self, lecture: str) -> str:
        """Return the name of the build target that writes `lecture` in this format."""
        return f"{self.target_kind}/{lecture}"


OUTPUT_FORMATS = (
    SLIDES := OutputFormat("revealjs", "Slides", "slides", ".html", "slides", aliases=("html", "html:js")),
    PAGE := OutputFormat("html", "Read", "lectures", ".html", "lectures", aliases=("html:js",)),
    HANDOUT := OutputFormat(
        "typst",
        "PDF",
        "lectures",
        ".pdf",
        "lectures",
        is_printed=True,
        lua_writer="handout",
        python_writer="coursekit.formats.handout:HandoutWriter",
        page_format="course-typst",
    ),
    NOTEBOOK := OutputFormat(
        "ipynb",
        "Notebook",
        "lectures",
        ".ipynb",
        "notebooks",
        is_download=True,
        lua_writer="prose",
        python_writer="coursekit.formats.notebook:NotebookWriter",
    ),
)
DERIVED_FORMATS = tuple(output_format for output_format in OUTPUT_FORMATS if output_format.python_writer)
READING_FORMATS = (PAGE, *DERIVED_FORMATS)
