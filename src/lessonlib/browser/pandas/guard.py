"""Convert every use that the shim does not implement into BrowserUnsupportedError."""

import traceback
from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

from lessonlib.browser.errors import BrowserUnsupportedError, UnsupportedAttributeError

# NumPy dispatches to these methods, and would silently use another implementation if they were missing.
NUMPY_DISPATCH_METHODS = """
all any argmax argmin argsort clip cumprod cumsum max mean min prod repeat searchsorted
squeeze std sum take transpose var
"""
# In pandas, `table.rank` is a method even if there is a column of that name.
SHADOWING_METHODS = """
count diff filter first flags hist info last mask mode plot pop product quantile rank shift
skew stack style update where
"""


def mark_as_pandas_error[ErrorT: Exception](error: ErrorT) -> ErrorT:
    """Mark `error` as one that pandas also raises, so that `guard_errors` lets it through."""
    vars(error)["in_pandas_too"] = True
    return error


def require(condition: object, feature: str) -> None:
    """Raise BrowserUnsupportedError, naming `feature`, unless `condition` is true."""
    if not condition:
        raise BrowserUnsupportedError(reason=f"pandas in the browser does not support {feature}.")


def guard_errors(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `function` so that an unexpected exception inside the shim is reported as unsupported."""

    @wraps(function)
    def guarded_call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            filenames = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
            is_in_user_code = any(name in ("<cell>", "<earlier cells>") for name in filenames)
            if (
                isinstance(error, BrowserUnsupportedError | Warning)
                or "in_pandas_too" in vars(error)
                or is_in_user_code
            ):
                raise
            feature = (
                "this operation"
                if function.__name__.startswith("_")
                else f"this use of {function.__name__}()"
            )
            detail = str(error).rpartition("() ")[2].rstrip(".")
            raise BrowserUnsupportedError(
                reason=f"pandas in the browser does not support {feature} ({detail})."
            ) from None

    return guarded_call


class Guarded:
    """A base class that guards each public method, and reports each missing attribute as unsupported."""

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            is_public = not name.startswith("_") or (name.endswith("__") and name != "__getattr__")
            if isinstance(member, FunctionType) and is_public:
                setattr(cls, name, guard_errors(member))
        cls.__module__ = "pandas"

    def __getattr__(self, name: str) -> Any:
        if name in NUMPY_DISPATCH_METHODS.split():
            return lambda *_, **__: require(False, f"{type(self).__name__}.{name}")
        if name.startswith("_"):
            raise mark_as_pandas_error(AttributeError(name))
        raise mark_as_pandas_error(UnsupportedAttributeError(reason=self._describe_missing_attribute(name)))

    def _describe_missing_attribute(self, name: str) -> str:
        return f"pandas in the browser does not support {type(self).__name__}.{name}."
