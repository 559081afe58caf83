"""Checksums in a generated notebook's metadata, which show whether anyone has edited it since.

Under `metadata.course`, `sources` is the hash of the cells' text, and `edition` also covers their outputs.
"""

lazy import nbformat

from coursekit.filesystem import compute_hash
from coursekit.quarto.ipynb import NotebookJson


def serialize_with_checksum(notebook: NotebookJson) -> str:
    """Add the checksums to `notebook`, and serialize it as Jupyter would."""
    checksums = {"sources": _hash_sources(notebook), "edition": compute_hash(notebook["cells"])}
    notebook = notebook | {"metadata": notebook["metadata"] | {"course": checksums}}
    return f"{nbformat.v4.writes(nbformat.from_dict(notebook))}\n"


def get_checksums(notebook: NotebookJson) -> dict[str, str]:
    return dict(notebook.get("metadata", {}).get("course", {}))


def is_edited(notebook: NotebookJson) -> bool:
    return get_checksums(notebook).get("sources") != _hash_sources(notebook)


def _hash_sources(notebook: NotebookJson) -> str:
    """Hash the non-empty cells' text. Running a notebook changes only outputs, and may add an empty cell."""
    sources = [(cell["cell_type"], "".join(cell["source"])) for cell in notebook.get("cells", [])]
    return compute_hash([(cell_type, source) for cell_type, source in sources if source.strip()])
