"""pandas' options. Printing supports those in DEFAULTS, and raises an error once any other is set."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lessonlib.browser.pandas.guard import guard_errors, require

DEFAULTS: dict[str, Any] = {
    "display.float_format": None,
    "display.max_columns": 20,
    "display.max_colwidth": 50,
    "display.max_rows": 60,
    "display.precision": 6,
    "display.width": 80,
}
# The minimum values that printing supports. Below them, pandas uses other layouts.
MIN_VALUES = {"max_columns": 1, "max_colwidth": 4, "max_rows": 2, "precision": 1, "width": 20}
UNLIMITED = 10**9
OVERRIDES: dict[str, Any] = {}


def get_display_option(name: str) -> Any:
    """Return the value of the option "display.`name`", if printing supports the current options."""
    for key in OVERRIDES:
        require(key in DEFAULTS or key.startswith("mode."), f"printing with the option {key!r}")
    value = get_option(f"display.{name}")
    if value is None and name.startswith("max_"):
        return UNLIMITED
    if name in MIN_VALUES:
        require(
            isinstance(value, int) and value >= MIN_VALUES[name], f"printing with display.{name}={value!r}"
        )
    return value


@guard_errors
def get_option(name: str) -> Any:
    require(name in DEFAULTS, f"the option {name!r}")
    return OVERRIDES.get(name, DEFAULTS[name])


@guard_errors
def set_option(*pairs: Any) -> None:
    OVERRIDES.update(pairs[0] if len(pairs) == 1 else zip(pairs[::2], pairs[1::2], strict=True))


@guard_errors
def reset_option(name: str) -> None:
    for key in list(OVERRIDES):
        if name == "all" or name in key:
            del OVERRIDES[key]


@contextmanager
def option_context(*pairs: Any) -> Iterator[None]:
    saved_overrides = dict(OVERRIDES)
    set_option(*pairs)
    try:
        yield
    finally:
        OVERRIDES.clear()
        OVERRIDES.update(saved_overrides)


class Options:
    """Attribute access to options, as in `pd.options.display.precision = 3`."""

    def __init__(self, path: str = "") -> None:
        vars(self)["_path"] = path

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return get_option(self._path + name) if self._path else Options(f"{name}.")

    def __setattr__(self, name: str, value: object) -> None:
        set_option(self._path + name, value)


options = Options()
