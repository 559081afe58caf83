"""A model's variables: each is a numeric column or a categorical variable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessonlib.inputs import (
    BoolArray,
    FloatArray,
    IntArray,
    Level,
    TableLike,
    build_missing_value_error,
    describe_row,
    format_values,
    get_categories,
    get_column_names,
    get_index,
    validate_column,
)

# A number as a spreadsheet may store it: -1.5, 2e-3, 1,200, 1,5, $40, 12%, (3.5) or 0.75-.
NUMERIC_TEXT = re.compile(r"[-+−($€£¥\s]*[.,]?\d+([.,'\s]\d+)*\.?([eE][-+]?\d+)?[-)%$€£¥\s]*")


@dataclass(frozen=True, eq=False)
class CategoricalVariable:
    """A column of labels: row i has the level `levels[codes[i]]`."""

    levels: tuple[Any, ...]
    codes: IntArray

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: IntArray | BoolArray | list[int] | slice) -> "CategoricalVariable":
        return CategoricalVariable(self.levels, self.codes[rows])

    def find_codes(self, levels: Sequence[Level]) -> IntArray:
        """Return the position in `levels` of each row's level, or -1 where it is absent."""
        positions = {level: j for j, level in enumerate(levels)}
        return np.array([positions.get(level, -1) for level in self.levels], dtype=np.intp)[self.codes]

    def recode(self, levels: Sequence[Level], name: str) -> "CategoricalVariable":
        """Return the same rows coded by a model's `levels`, which must include every row's level."""
        codes = self.find_codes(levels)
        if codes.min() < 0:
            unknown = self.levels[self.codes[codes.argmin()]]
            raise ValueError(f"{name!r} has no level {unknown!r} in this model, only {format_values(levels)}")
        return CategoricalVariable(tuple(levels), codes)


type Variable = FloatArray | CategoricalVariable


def encode_variable(values: Any, name: str) -> Variable:
    """Encode text, categories and booleans as a categorical variable, and anything else as numbers."""
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind in "iuf":
        return validate_column(values, name)
    if get_categories(values) is not None:
        return encode_categorical(values, name)
    head = _convert_to_array(values if get_index(values) is None else values.iloc[:1])
    if head.ndim == 1 and len(head) and head.dtype.kind in "bOUT" and _is_label_or_missing(head[0]):
        variable = encode_categorical(values, name)
        if all(isinstance(level, str | bool) for level in variable.levels):
            return variable
    return validate_column(values, name)


def encode_categorical(values: Any, name: str) -> CategoricalVariable:
    """Encode `values` by the levels that occur: sorted, unless their categories define an order."""
    labels, codes = _factorize(values, name)
    for code, label in enumerate(labels):
        if is_missing(label):
            raise build_missing_value_error(values, name, int((codes == code).argmax()))
        if label == "":
            location = describe_row(get_index(values), int((codes == code).argmax()))
            raise ValueError(f"{name!r} has a missing value (empty text) in {location}; drop or fill it")
    if (categories := get_categories(values)) is None:
        levels = sorted(labels, key=lambda level: (isinstance(level, str), level))
    else:
        present = set(labels)
        levels = [level for level in categories if level in present]
    sorted_codes = CategoricalVariable(tuple(labels), codes).find_codes(levels)
    return CategoricalVariable(tuple(map(_normalize_level, levels)), sorted_codes)


def _factorize(values: Any, name: str) -> tuple[list[Any], IntArray]:
    """Return the distinct labels in order of appearance, and each row's position among them."""
    shape = values.shape if hasattr(values, "shape") else _convert_to_array(values).shape
    if len(shape) != 1 or not shape[0]:
        raise ValueError(f"{name!r} must be one column with a label for each row")
    if len(values) > 1000 and hasattr(type(values), "factorize"):  # pandas is faster once past its overhead
        codes, labels = values.factorize(use_na_sentinel=False)
        return list(labels), codes
    array = _convert_to_array(values)
    items = list(values) if array.dtype.kind in "mM" else array.tolist()  # tolist() turns dates into integers
    positions = {label: j for j, label in enumerate(dict.fromkeys(items))}
    return list(positions), np.fromiter(map(positions.get, items), np.intp, len(items))


def decode_variable(variable: Variable) -> NDArray[Any]:
    """Return the value of each row: its number, or its level."""
    if not isinstance(variable, CategoricalVariable):
        return variable
    is_numeric = all(isinstance(level, int | float) for level in variable.levels)
    return np.asarray(np.array(variable.levels, dtype=None if is_numeric else object)[variable.codes])


def check_not_numeric_text(variable: CategoricalVariable, name: str) -> None:
    """Raise ValueError if most rows or most levels of a text predictor are numbers.

    One entry such as "n/a" makes a whole column text, and every distinct number would become a level.
    """
    is_numeric = [isinstance(level, str) and bool(NUMERIC_TEXT.fullmatch(level)) for level in variable.levels]
    if any(is_numeric) and max(np.mean(is_numeric), np.array(is_numeric)[variable.codes].mean()) > 0.5:
        others = [level for level, numeric in zip(variable.levels, is_numeric, strict=True) if not numeric]
        example = variable.levels[is_numeric.index(True)]
        raise ValueError(
            f"{name!r} is text that is mostly numbers, such as {example!r}"
            + (f", but also has {format_values(others[:3])}" if others else "")
            + '; convert it to numbers, as with pd.to_numeric(column, errors="coerce"), '
            f"or write C({name if name.isidentifier() else f'Q({name!r})'}) to treat it as categorical"
        )


def find_column(table: TableLike, name: str) -> Any:
    """Return the one column of `table` called `name`."""
    names = get_column_names(table)
    if names.count(name) > 1:
        raise ValueError(f"the data have more than one column named {name!r}")
    if name not in names:
        matches = get_close_matches(name, list(map(str, names)), 1)
        hint = f"did you mean {matches[0]!r}?" if matches else f"the columns are {format_values(names)}"
        raise ValueError(f"the data have no column {name!r}; {hint}")
    return table[name]


def is_missing(item: object) -> bool:
    """Return whether `item` is None, pandas' NA or NaN."""
    return item is None or type(item).__name__ == "NAType" or bool(item != item)


def _convert_to_array(values: Any) -> NDArray[Any]:
    if isinstance(values, list | tuple):  # NumPy would convert a NaN among strings to the string "nan"
        return np.array(values, dtype=object)
    return np.asarray(values.to_numpy() if hasattr(values, "to_numpy") else values)


def _is_label_or_missing(item: Any) -> bool:
    return np.ndim(item) == 0 and (isinstance(item, str | bool | np.bool_) or is_missing(item))


def _normalize_level(level: Level) -> Level:
    """Convert a level to the form in which it is displayed: 3, not np.float64(3.0)."""
    level = level.item() if isinstance(level, np.generic) else level
    return int(level) if isinstance(level, float) and level.is_integer() else level
