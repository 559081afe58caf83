"""Select the complete rows of a user's table, and give its columns names that fit on a slide."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import cast

import numpy as np

from lessonlib.csv_parser import Array
from lessonlib.findings import count_distinct, create_placeholder_names, drawable, precise, short_names
from lessonlib.inputs import BoolArray, ColumnLike, TableLike

MIN_ROW_COUNT = 3  # two for a line, and one for the residual variance
MAX_LABEL_LENGTH = 18


@dataclass(frozen=True, eq=False)
class Column:
    heading: str
    name: str  # in sentences
    key: str  # in the model, and therefore in figures, whose font covers fewer scripts
    values: Array
    groups: dict[str, str]  # from each level's key in the model to its label; empty for a numeric column

    def format_value(self, value: float | str, scale: float = 0) -> str:
        if isinstance(value, str):
            return self.groups[value]
        return str(precise(value, scale or self.values.std(ddof=1)))

    @property
    def limits(self) -> tuple[float, float]:
        """The minimum and maximum of a numeric column."""
        return float(self.values.min()), float(self.values.max())

    @property
    def ends(self) -> tuple[float, float] | tuple[str, str]:
        """The minimum and maximum, or the first and last levels."""
        return (min(self.groups), max(self.groups)) if self.groups else self.limits

    @property
    def middle(self) -> float | str:
        """The upper median, which is an observed value, or the first level."""
        return self.ends[0] if self.groups else float(np.sort(self.values)[len(self.values) // 2])

    def to_predictor(self) -> ColumnLike:
        if not self.groups:
            return self.values
        import pandas

        return cast(ColumnLike, pandas.Categorical(self.values, categories=list(self.groups)))

    def describe(self) -> str:
        if not self.groups:
            minimum, maximum = map(self.format_value, self.limits)
            return f"{minimum} to {maximum}, with mean {self.format_value(self.values.mean())}"
        return ", ".join(
            f"{label if label == key else f'{key}: {label}'} ({np.sum(self.values == key):,})"
            for key, label in self.groups.items()
        )


def build_columns(data: TableLike) -> tuple[list[Column], int]:
    """Return every column of `data` on its complete rows, and the row count before any were dropped."""
    headings = list(data)
    if len(headings) < 2:
        raise ValueError(
            f"data needs at least one predictor and then the outcome; got {len(headings)} column(s)"
        )
    arrays = [np.asarray(data[heading]) for heading in headings]
    is_complete = np.all([is_present(array) for array in arrays], axis=0)
    if is_complete.sum() < MIN_ROW_COUNT:
        raise ValueError(f"a fit needs at least {MIN_ROW_COUNT} complete rows; got {is_complete.sum()}")
    names, placeholders = short_names(*headings), create_placeholder_names(len(headings))
    keys = list(map(drawable, names, placeholders))
    keys = keys if len({*keys, "Intercept"}) > len(keys) else list(placeholders)
    columns = list(map(_build_column, headings, names, keys, (array[is_complete] for array in arrays)))
    return columns, len(is_complete)


def is_present(values: Array) -> BoolArray:
    """Return a mask of the values that are not missing."""
    mask = (values == values) & (values != "") if values.dtype.kind in "OU" else ~np.isnan(values)
    return np.asarray(mask, dtype=bool)


def _build_column(heading: str, name: str, key: str, values: Array) -> Column:
    labels = sorted(set(values)) if isinstance(values[0], str) else []
    if len(labels) == 1 or (not labels and count_distinct(values.astype(float)) == 1):
        constant = repr(str(labels[0])) if labels else f"{values[0]:g}"
        raise ValueError(f"'{heading}' is {constant} in every complete row, so it has no variation")
    if not labels:
        return Column(heading, name, key, values.astype(float), {})
    if len(labels) > len(ascii_uppercase):
        raise ValueError(
            f"'{heading}' has {len(labels)} distinct text values, such as {labels[-1]!r}; "
            f"a categorical column may have at most {len(ascii_uppercase)}"
        )
    are_drawable = all(len(label) <= MAX_LABEL_LENGTH and drawable(label, "") for label in labels)
    keys = dict(zip(labels, labels if are_drawable else ascii_uppercase, strict=False))
    encoded = np.array([keys[label] for label in values], dtype=object)
    return Column(heading, name, key, encoded, {key: label for label, key in keys.items()})
