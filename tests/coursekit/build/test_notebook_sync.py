"""Notebooks in `lectures/` follow the site, and edits are never lost."""

from types import SimpleNamespace

import nbformat
import pytest
from nbformat import v4

from coursekit.build.notebook_sync import sync_notebooks
from coursekit.config.project import Course
from coursekit.filesystem import write_atomic
from coursekit.formats.notebook_checksum import is_edited, serialize_with_checksum
from coursekit.parsing.blocks import Document
from coursekit.quarto.ipynb import create_markdown_cell, create_notebook


def test_checksum_survives_saving_in_jupyter():
    outputs = [v4.new_output("stream", text="1\n2")]
    cells = [v4.new_markdown_cell("# Été\n\nWords"), v4.new_code_cell("a\nb", outputs=outputs)]
    serialized = serialize_with_checksum(v4.new_notebook(cells=cells))
    notebook = nbformat.reads(serialized, 4)
    assert serialized == nbformat.writes(notebook) + "\n"
    assert not is_edited(notebook)
    notebook.cells[1].source += "c"
    assert is_edited(notebook)


@pytest.fixture
def sync_pages(tmp_path):
    def sync(*stems):
        for stem in stems:
            notebook = create_notebook([create_markdown_cell(f"[Read](../_site/{stem}.html)")])
            write_atomic(tmp_path / f"_site/{stem}.ipynb", serialize_with_checksum(notebook))
        pages = [Document(tmp_path / f"{stem}.qmd", {}, []) for stem in (*stems, "reference/no-notebook")]
        files = {f"{stem}.ipynb" for stem in stems}
        sync_notebooks(Course(tmp_path), SimpleNamespace(decks=[], pages=pages, assignments=[]), files, files)
        return sorted(path.stem for path in (tmp_path / "lectures").iterdir())

    return sync


def test_page_notebooks_are_added_and_removed_but_backups_stay(sync_pages, tmp_path):
    assert sync_pages("reference/final-project", "a/lab", "b/lab") == ["b-lab", "final-project", "lab"]
    (tmp_path / "lectures/final-project.ipynb").copy(tmp_path / "lectures/project.ipynb")
    assert sync_pages("a/lab") == ["lab", "project"]
