"""Categorical columns and their dtype."""

from typing import Any

from lessonlib.browser.pandas.guard import require
from lessonlib.browser.pandas.index import Index
from lessonlib.browser.pandas.values import Dtype, Values, convert_to_values


class CategoricalDtype(Dtype):
    name = "category"

    def __init__(self, categories: Any, ordered: bool = False) -> None:
        self.categories, self.ordered = Index(categories), ordered

    def __repr__(self) -> str:
        attributes = f"ordered={self.ordered}, categories_dtype={self.categories.dtype}"
        return f"CategoricalDtype(categories={self.categories.tolist()}, {attributes})"


class Categorical(Values):
    def __init__(self, values: Any, categories: Any = None, ordered: bool = False) -> None:
        column = convert_to_values(values)
        require(not column._is_categorical, "Categorical(values) when values is already categorical")
        present = column._factorize()[1]
        dtype = CategoricalDtype(present if categories is None else categories, ordered)
        require(
            set(present.tolist()) <= set(dtype.categories),
            "Categorical(values) with values that are not in categories",
        )
        require(
            dtype.categories.dtype == column.dtype and column.dtype.kind != "f",
            "float categories, or categories of another dtype than the values",
        )
        super().__init__(column._array, dtype)

    @property
    def categories(self) -> Index:
        return Index(self.dtype.categories)
