"""The options of an import. Row numbers start at 1, as in a spreadsheet."""

import re
from argparse import ArgumentTypeError
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

MAX_ROW_COUNT = 2_000_000
MAX_LISTED_RANGE_COUNT = 12


@dataclass(frozen=True)
class ImportRequest:
    """The columns to read, and the options that resolve ambiguities in the file."""

    data: Path
    x: Sequence[str]
    y: str
    time_order: bool = False
    small_groups: bool = False
    sheet: str | None = None
    decimal: str | None = None
    last_row: int | None = None
    skip_rows: frozenset[int] = frozenset()
    keep_rows: frozenset[int] = frozenset()
    not_identifier: Sequence[str] = ()
    encoding: str | None = None


def parse_row_ranges(text: str) -> frozenset[int]:
    """Parse a list of ranges such as "2,12-14" into row numbers."""
    rows: set[int] = set()
    for item in text.split(","):
        match = re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", item)
        if not match or not 0 < int(match[1]) <= int(match[2] or match[1]) <= MAX_ROW_COUNT + 1:
            raise ArgumentTypeError(f"'{item}' is not a row or a range of rows. Write them as in 2,12-14")
        rows.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return frozenset(rows)


def format_row_ranges(rows: Iterable[int]) -> str:
    """Format row numbers in the syntax that `parse_row_ranges` reads."""
    groups = groupby(enumerate(sorted(rows)), lambda pair: pair[1] - pair[0])
    runs = ([row for _, row in group] for _, group in groups)
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def describe_rows(rows: Sequence[int]) -> str:
    """Return "row 2" or "rows 2-3" for a message, truncating a long list."""
    ranges = format_row_ranges(rows).split(",")
    ellipsis = ", …" * (len(ranges) > MAX_LISTED_RANGE_COUNT)
    return f"row{'s' * (len(rows) > 1)} {', '.join(ranges[:MAX_LISTED_RANGE_COUNT])}{ellipsis}"
