"""Convert a matplotlib figure to a cell output."""

import io
from typing import Any

from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from coursekit.execution.protocol import FigureCache
from coursekit.execution.svg import minify_svg
from coursekit.execution.worker.figure_cache import compute_figure_hash
from coursekit.parsing.blocks import CellOutput

# Resolved once the course's own copy of the library is on sys.path.
lazy from lessonlib.plots.figure_summary import summarize_figure


def create_figure_output(figure: Figure, previous_cache: FigureCache, cache: FigureCache) -> CellOutput:
    """Render `figure` as SVG, or take it from `previous_cache`, and store it in `cache`."""
    key = compute_figure_hash(figure)
    summary = _try_summarize_figure(figure)
    svg = previous_cache.get(key or "") or minify_svg(_render_svg(figure))
    if key:
        cache[key] = svg
    demo = getattr(figure, "demo", None)
    return {
        "output_type": "display_data",
        "data": {"image/svg+xml": svg, "text/plain": repr(figure)},
        "metadata": {"demo": demo} if demo else {"plotted": summary},
    }


def _try_summarize_figure(figure: Figure) -> list[dict[str, Any]] | None:
    """Return the summary that the browser's rendering of `figure` must match."""
    try:
        return summarize_figure(figure)
    except TypeError, ValueError:  # another library's artists, which the browser cannot draw either
        return None


def _render_svg(figure: Figure) -> str:
    svg, canvas, dpi = io.StringIO(), figure.canvas, figure.dpi
    if figure.get_layout_engine():
        # `savefig` would render the figure twice.
        FigureCanvasSVG(figure).print_svg(svg)  # type: ignore[no-untyped-call]
        figure.set_canvas(canvas)
        figure.set_dpi(dpi)
    else:
        figure.savefig(svg, format="svg", bbox_inches="tight")  # labels may lie outside the figure's bounds
    return svg.getvalue()
