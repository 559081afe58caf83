"""The open figures, and the `plt` functions that act on the current one."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib.axes import Axes
from lessonlib.browser.matplotlib.figure import Figure
from lessonlib.browser.matplotlib.settings import rc, rc_context
from lessonlib.browser.matplotlib.text import Text

OPEN_FIGURES: dict[Figure, int] = {}  # each figure's creation number; the current figure is last
RENDERED_FIGURES: list[dict[str, Any]] = []
MAX_FIGURE_COUNT = 20


def figure(num: Figure | None = None, **kwargs: Any) -> Figure:
    if num is not None and not isinstance(num, Figure):
        raise BrowserUnsupportedError(f"plt.figure(num={num!r})")
    if len(OPEN_FIGURES) + len(RENDERED_FIGURES) >= MAX_FIGURE_COUNT:
        raise BrowserUnsupportedError(f"Drawing more than {MAX_FIGURE_COUNT} figures in one cell")
    current_figure = num or Figure(**kwargs)
    OPEN_FIGURES[current_figure] = OPEN_FIGURES.pop(current_figure, max(OPEN_FIGURES.values(), default=0) + 1)
    return current_figure


def gcf() -> Figure:
    return next(reversed(OPEN_FIGURES), None) or figure()


def gca() -> Axes:
    return gcf().gca()


def sca(ax: Axes) -> None:
    figure(ax.figure).current = ax


def subplots(nrows: int = 1, ncols: int = 1, **kwargs: Any) -> tuple[Figure, Any]:
    names = ("sharex", "sharey", "squeeze", "width_ratios", "height_ratios")
    grid_options = {name: kwargs.pop(name) for name in names if name in kwargs}
    new_figure = figure(**kwargs)
    return new_figure, new_figure.subplots(nrows, ncols, **grid_options)


def subplot(*grid_spec: int, **unsupported: Any) -> Axes:
    current_figure = gcf()
    new_axes = current_figure.add_subplot(*grid_spec, **unsupported)
    current_figure.current = next(ax for ax in current_figure.axes if ax.cell == new_axes.cell)
    if current_figure.current is not new_axes:
        current_figure.axes.remove(new_axes)
    return current_figure.current


def close(fig: Any = None) -> None:
    for open_figure in (
        list(OPEN_FIGURES) if fig == "all" else list(OPEN_FIGURES)[-1:] if fig is None else [fig]
    ):
        OPEN_FIGURES.pop(open_figure, None)


def show() -> None:
    from lessonlib.plots.figure_summary import summarize_figure  # it imports this shim

    figures: list[Any] = [
        open_figure for open_figure in sorted(OPEN_FIGURES, key=OPEN_FIGURES.__getitem__) if open_figure.axes
    ]
    OPEN_FIGURES.clear()
    RENDERED_FIGURES.extend(
        {"plotted": summarize_figure(open_figure), "svg": open_figure.render_svg()} for open_figure in figures
    )


def _call_on_current_axes(method: str, *args: Any, **kwargs: Any) -> Any:
    return getattr(gca(), method)(*args, **kwargs)


def _get_or_set_limits(name: str, *args: Any, **kwargs: Any) -> Any:
    return _call_on_current_axes(f"{'set' if args or kwargs else 'get'}_{name}lim", *args, **kwargs)


def _set_ticks(
    name: str, ticks: Iterable[object] | None = None, labels: Iterable[object] | None = None, **style: Any
) -> None:
    if ticks is None and not style:
        raise BrowserUnsupportedError(f"Calling plt.{name}ticks() without arguments")
    Text(**style)  # validates the keywords
    axis = getattr(gca(), f"{name}axis")
    axis.tick_style |= style
    if ticks is not None:
        axis.set_ticks(ticks, labels)


AXES_METHODS = """plot scatter bar barh hist errorbar fill fill_between fill_betweenx hlines vlines
axhline axvline axhspan axvspan text annotate legend grid axis margins tick_params ticklabel_format"""
FUNCTIONS: dict[str, Any] = {
    **{
        function.__name__: function
        for function in (figure, gcf, gca, sca, subplots, subplot, close, show, rc_context)
    },
    **{name: partial(_call_on_current_axes, name) for name in AXES_METHODS.split()},
    **{
        name: partial(_call_on_current_axes, f"set_{name}")
        for name in ("title", "xlabel", "ylabel", "xscale", "yscale")
    },
    **{f"{name}lim": partial(_get_or_set_limits, name) for name in "xy"},
    **{f"{name}ticks": partial(_set_ticks, name) for name in "xy"},
    "suptitle": lambda *args, **style: gcf().suptitle(*args, **style),
    "tight_layout": lambda **spacing: gcf().tight_layout(**spacing),
    "rcParams": rc,
}
