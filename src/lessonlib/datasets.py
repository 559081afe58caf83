"""The course's data, as DataFrames or as plain NumPy columns."""

import sys
from collections.abc import Collection
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol, cast

import numpy as np

from lessonlib.csv_parser import Array, Column, parse_csv
from lessonlib.inputs import ColumnLike, TableLike
from lessonlib.rstream import RStream


class Dataset(TableLike, Protocol):
    """A DataFrame or `Columns`: a table whose columns are also attributes."""

    def __getattr__(self, name: str) -> Any: ...


class Columns(dict[str, Array]):
    """A dict of NumPy columns that can also be read as attributes, as a DataFrame's can.

    As with any dict, `len` counts the columns; count rows with `len(data.x)`.

    >>> Columns(x=np.array([1, 2])).x
    array([1, 2])
    """

    def __getattr__(self, name: str) -> Array:
        if name not in self:
            raise AttributeError(f"there is no column {name!r}; the columns are {', '.join(self)}")
        return self[name]

    def __setattr__(self, name: str, values: ColumnLike) -> None:
        self[name] = np.asarray(values)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def get_data_directory() -> Path:
    """Return the package's `data/` if it was installed from a wheel, and otherwise the checkout's."""
    package = Path(__file__).resolve().parent
    return package / "data" if (package / "data").is_dir() else package.parents[1] / "data"


def load(name: str, *, plain: bool = False, text_columns: Collection[str] = ()) -> Dataset:
    """Read `data/NAME.csv` as a DataFrame, or as `Columns` if `plain` is true or pandas is not installed.

    In a numeric column, an empty cell or a marker such as `NA` is a missing value. In a text column only an
    empty cell is, so a country code "NA" stays text; `Columns` holds it as "". The columns named in
    `text_columns` are never converted. A file that would be misread raises `ValueError`.

    >>> list(load("anscombe", plain=True))
    ['set', 'x', 'y']
    """
    path = get_data_directory() / f"{name}.csv"
    if not path.is_file():
        available = ", ".join(sorted(file.stem for file in get_data_directory().glob("*.csv")))
        raise ValueError(f"there is no data set {name!r}; the data directory has: {available}")
    sys.audit("lessonlib.load", name)  # tells the build which data sets to publish
    text_columns = [text_columns] if isinstance(text_columns, str) else text_columns
    pandas = None if plain else _import_pandas()
    is_real_pandas = (
        pandas is not None and pandas.__name__ == "pandas"
    )  # the browser's shim has no CSV reader
    try:
        columns = parse_csv(path.read_bytes(), text_columns, pandas if is_real_pandas else None)
    except ValueError as error:
        raise ValueError(f"data/{path.name}: {error}") from None
    if pandas is None:
        return Columns({name: column.decode() for name, column in columns.items()})
    return cast(Dataset, pandas.DataFrame({name: _convert_column(c, pandas) for name, c in columns.items()}))


def read_columns(path: Path) -> Columns:
    """Read a CSV file without marking it for publication, as `load` does."""
    return Columns({name: column.decode() for name, column in parse_csv(path.read_bytes()).items()})


def lakes(*, plain: bool = False) -> Dataset:
    """Load sixteen North American lakes (Christensen et al., 1996). Measures are per km of shoreline.

    >>> int(lakes().tree_density.max())
    2150
    """
    return load("lakes", plain=plain)


def houses(*, plain: bool = False) -> Dataset:
    """Load single-family house sales in Ames, Iowa, 2006–2010 (De Cock, 2011), in $1000s and sq ft.

    >>> len(houses())
    2002
    """
    return load("houses", plain=plain)


def penguins(*, plain: bool = False) -> Dataset:
    """Load adult penguins near Palmer Station (Gorman, Williams and Fraser, 2014), with missing values.

    >>> len(penguins()), len(penguins().dropna())
    (344, 333)
    """
    return load("penguins", plain=plain)


def launches(*, plain: bool = False) -> Dataset:
    """Load the shuttle flights before Challenger (Dalal, Fowlkes and Hoadley, 1989): °F and O-ring damage.

    >>> int(launches().damaged.sum())
    7
    """
    return load("launches", plain=plain)


def anscombe(*, plain: bool = False) -> Dataset:
    """Load Anscombe's quartet (1973): four different sets, "I" to "IV", with the same fitted line.

    >>> anscombe().groupby("set").x.mean().tolist()
    [9.0, 9.0, 9.0, 9.0]
    """
    return load("anscombe", plain=plain)


def heights(*, plain: bool = False) -> Dataset:
    """Simulate heights (in) and weights (lb) of 100 students: the sample R draws after `set.seed(1)`.

    height ~ N(70, 4²), and weight = 50 + 1.75·height + N(0, 3²).

    >>> print(heights(plain=True).height[:2].round(2))
    [67.49 70.73]
    """
    stream = RStream(1)
    height = stream.normal(70, 4, 100)
    weight = 50 + 1.75 * height + stream.normal(0, 3, 100)
    columns = Columns(height=height, weight=weight)
    pandas = None if plain else _import_pandas()
    return cast(Dataset, pandas.DataFrame(columns)) if pandas else columns


def _import_pandas() -> ModuleType | None:
    try:
        import pandas
    except ImportError:
        return None
    return pandas


def _convert_column(column: Column, pandas: ModuleType) -> object:
    """Return the rows of `column` as an array for a DataFrame, in which empty text is missing."""
    if column.values.dtype != object:
        return column.decode()
    return pandas.Series(np.where(column.values == "", np.nan, column.values)).array[column.codes]
