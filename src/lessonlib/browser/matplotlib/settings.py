"""`rcParams`, and the validation helpers that the shim's modules share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from lessonlib.browser.errors import BrowserUnsupportedError, UnsupportedAttributeError

TABLEAU = {
    **{"blue": "#1f77b4", "orange": "#ff7f0e", "green": "#2ca02c", "red": "#d62728", "purple": "#9467bd"},
    **{"brown": "#8c564b", "pink": "#e377c2", "gray": "#7f7f7f", "olive": "#bcbd22", "cyan": "#17becf"},
}
DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(["axes.edgecolor", "axes.labelcolor", "axes.titlecolor", "patch.edgecolor"], "black"),
    **dict.fromkeys(["text.color", "xtick.color", "ytick.color"], "black"),
    **dict.fromkeys(["axes.labelsize", "legend.fontsize", "xtick.labelsize", "ytick.labelsize"], "medium"),
    **{f"axes.spines.{side}": True for side in ("left", "right", "top", "bottom")},
    "axes.axisbelow": "line",
    "axes.grid": False,
    "axes.labelpad": 4,
    "axes.linewidth": 0.8,
    "axes.prop_cycle": list(TABLEAU.values()),
    "axes.titlelocation": "center",
    "axes.titlepad": 6,
    "axes.titlesize": "large",
    "figure.figsize": (6.4, 4.8),
    "font.size": 10,
    "grid.color": "#b0b0b0",
    "grid.linewidth": 0.8,
    "legend.edgecolor": "0.8",
    "legend.frameon": True,
    "lines.color": "C0",
    "lines.linewidth": 1.5,
    "patch.facecolor": "C0",
}
# `use_style` sets these. They are ignored: the page supplies background and font, and ticks have no offset.
IGNORED_PREFIXES = (
    "axes.facecolor",
    "axes.formatter.",
    "boxplot.",
    "figure.",
    "font.family",
    "hatch.",
    "legend.face",
    "svg.",
)


class RcParams(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise BrowserUnsupportedError(f"rcParams[{name!r}]")

    def __setitem__(self, name: str, value: object) -> None:
        if name not in DEFAULTS and not name.startswith(IGNORED_PREFIXES):
            raise BrowserUnsupportedError(f"rcParams[{name!r}]")
        super().__setitem__(name, value)

    def update(self, values: Any = (), /, **kwargs: Any) -> None:
        for name, value in dict(values, **kwargs).items():
            self[name] = value


rc = RcParams(DEFAULTS)


@contextmanager
def rc_context(changes: Mapping[str, object] | None = None) -> Iterator[None]:
    saved_params = dict(rc)
    try:
        rc.update(changes or {})
        yield
    finally:
        rc.update(saved_params)


def cycler[T](*, color: Iterable[T], **unsupported: object) -> list[T]:
    reject_keywords(unsupported, "cycler")
    return list(color)


def reject_keywords(keywords: Mapping[str, object], function_name: str) -> None:
    """Raise BrowserUnsupportedError if any of `keywords` was passed to `function_name`."""
    for name in keywords:
        raise BrowserUnsupportedError(f"{name}= in {function_name}")


def lookup_option[T](options: Mapping[Any, T], choice: object, description: str) -> T:
    """Return `options[choice]`, or raise BrowserUnsupportedError with `description` and `choice`."""
    if not isinstance(choice, str | int | None) or choice not in options:
        raise BrowserUnsupportedError(f"The {description} {choice!r}")
    return options[choice]


class ShimObject:
    """The base class of an object that implements only part of matplotlib's interface."""

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedAttributeError(f"{type(self).__name__}.{name}")
