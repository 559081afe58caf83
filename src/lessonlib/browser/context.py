"""The context of one cell, which the page stores in the cell's `data-setup` attribute."""

import base64
import json
import zlib
from typing import NamedTuple, Self, TypedDict

from lessonlib.browser.history import Statement


class Output(TypedDict, total=False):
    """The comparable part of one notebook output: text (perhaps with Markdown), a figure or an error."""

    text: str
    markdown: str
    plotted: object  # the result of `summarize_figure`, or None if the figure could not be summarized
    error: str  # the exception's class name


class CellContext(NamedTuple):
    history: dict[str, list[Statement]]  # the statements of each earlier cell in scope, by cell ID, in order
    answer_key: str
    rendered_outputs: list[Output] | None  # None if the render hid the cell's output
    figure_size: list[float]  # the default when the cell started, in inches
    cell_id: str = ""  # unique within the page

    def serialize(self) -> str:
        return base64.urlsafe_b64encode(zlib.compress(json.dumps(self).encode())).decode()

    @classmethod
    def deserialize(cls, setup: str) -> Self:
        return cls(*json.loads(zlib.decompress(base64.urlsafe_b64decode(setup))))
