"""A shim for the subset of pandas 3 that lectures use. It returns pandas' result, or raises an error.

tests/lessonlib/browser/test_pandas_shim.py compares the two on generated expressions.
"""

import sys
from typing import NoReturn

from lessonlib.browser.errors import UnsupportedAttributeError
from lessonlib.browser.pandas import groupby  # registers GroupBy with NDFrame
from lessonlib.browser.pandas.categorical import Categorical, CategoricalDtype
from lessonlib.browser.pandas.display import get_option, option_context, options, reset_option, set_option
from lessonlib.browser.pandas.frame import DataFrame
from lessonlib.browser.pandas.functions import concat, crosstab, get_dummies, isna, notna, read_csv
from lessonlib.browser.pandas.index import Index
from lessonlib.browser.pandas.series import Series
from lessonlib.browser.pandas.values import StringDtype

__all__ = ["Categorical", "CategoricalDtype", "DataFrame", "Index", "Series", "StringDtype", "groupby"]
__all__ += ["concat", "crosstab", "get_dummies", "isna", "notna", "read_csv"]
__all__ += ["get_option", "option_context", "options", "reset_option", "set_option"]
__version__ = "3.0.0"  # patsy reads it


def install() -> None:
    """Register this package as `pandas`."""
    sys.modules["pandas"] = sys.modules[__name__]


def __getattr__(name: str) -> NoReturn:
    raise UnsupportedAttributeError(reason=f"pandas in the browser does not support pd.{name}.")
