"""Detect rows that summarise other rows by their arithmetic, which does not depend on the language.

An observation can equal a mean by coincidence. A match therefore counts only if its probability is small,
given the value's precision and the number of candidate rows. A weaker match is reported as uncertain if the
row is at either end of the table.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lessonlib.inputs import BoolArray, FloatArray, IntArray

MAX_FOOTER_ROW_COUNT = 8
MAX_SECTION_COUNT = 1000
MAX_CHAIN_ROW_COUNT = 500  # the search takes quadratic time
# Rounding moves a sum of n values by about 0.3 √n last digits, and their mean by 0.3 / √n.
SUM_TOLERANCE, MEAN_TOLERANCE = 1, 0.6
# Significance levels: a row that is laid out differently from the rest needs less evidence.
ALPHA_UNLABELLED, ALPHA_LABELLED, ALPHA_IRREGULAR = 0.002, 0.004, 0.05
ALPHA_ADJACENT = 0.1  # for a row next to a summary
ALPHA_UNCERTAIN = 0.015


@dataclass(frozen=True)
class NumericRows:
    row_numbers: NDArray[np.int64]
    values: FloatArray
    resolution: FloatArray  # the size of each value's last digit
    column_resolution: FloatArray  # the median resolution of the value's column
    tie_fraction: FloatArray  # the fraction of the column that has the same value
    alpha: FloatArray  # each row's significance level

    @classmethod
    def from_values(
        cls, row_numbers: NDArray[np.int64], values: FloatArray, alpha: FloatArray
    ) -> NumericRows:
        """Keep the rows that have a value, ordered by row number."""
        resolution = _compute_resolution(values)
        column_resolution = np.broadcast_to(_compute_medians(resolution), resolution.shape)
        table = cls(row_numbers, values, resolution, column_resolution, _compute_tie_fraction(values), alpha)[
            row_numbers.argsort()
        ]
        return table[table.filled.any(axis=1)]

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __getitem__(self, index: slice | IntArray | BoolArray) -> NumericRows:
        return NumericRows(*(array[index] for array in vars(self).values()))

    @property
    def filled(self) -> BoolArray:
        return ~np.isnan(self.values)

    def estimate_match_probability(
        self, statistic: FloatArray, mean: FloatArray, sd: FloatArray, tolerance: FloatArray | float = 0
    ) -> FloatArray:
        """Estimate the probability that each row matches `statistic` by coincidence; 1 if it does not match.

        `tolerance` allows for a statistic of values that had more digits than the file shows.
        """
        distance = np.abs(self.values - statistic)
        density = (
            np.maximum(self.resolution, 2 * distance) / (2.5 * sd) / (1 + ((self.values - mean) / sd) ** 2)
        )
        probability = np.fmin(np.maximum(density, self.tie_fraction), 0.99)
        matches = ~self.filled | (distance <= 0.5001 * self.resolution + tolerance * self.column_resolution)
        return np.where(matches.all(axis=1), np.where(self.filled, probability, 1).prod(axis=1), 1)

    def estimate_total_probability(
        self, count: FloatArray | IntArray, mean: FloatArray, sd: FloatArray
    ) -> FloatArray:
        """Estimate the match probability of a row with sums in some columns and means in the others."""
        is_sum = np.abs(self.values - mean * count) < np.abs(self.values - mean)
        tolerance = np.where(is_sum, SUM_TOLERANCE * count**0.5, MEAN_TOLERANCE / count**0.5)
        return self.estimate_match_probability(np.where(is_sum, mean * count, mean), mean, sd, tolerance)

    def estimate_subtotal_probability(self) -> FloatArray:
        """Estimate the match probability of each row against all the rows before it."""
        origin = np.nan_to_num(self.values[0])  # centring avoids cancellation in the variance
        before = np.vstack([np.full_like(origin, np.nan), self.values[:-1] - origin])
        count, total = np.cumsum(~np.isnan(before), axis=0), np.nancumsum(before, axis=0)
        sd = np.sqrt((np.nancumsum(before**2, axis=0) - total**2 / count) / (count - 1))
        return self.estimate_total_probability(count, origin + total / count, sd)

    def compare_with_statistics(self, block: NumericRows) -> dict[str, FloatArray]:
        """Return each row's match probability for each statistic of `block`."""
        count = block.filled.sum(axis=0) * 1.0
        mean = np.nansum(block.values, axis=0) / count
        squares = np.nansum((block.values - mean) ** 2, axis=0)
        sd = np.sqrt(squares / (count - 1))
        statistics = {
            "sum": (mean * count, SUM_TOLERANCE * count**0.5),
            "mean": (mean, MEAN_TOLERANCE / count**0.5),
            "median": (_compute_medians(block.values), 0),
            "standard deviation": (sd, 0),
            "population standard deviation": (np.sqrt(squares / count), 0),
            "variance": (sd**2, 0),
            "maximum": (np.fmax.reduce(block.values), 0),
            "minimum": (np.fmin.reduce(block.values), 0),
            "count": (count, 0),
        }
        probabilities = {
            name: self.estimate_match_probability(value, mean, sd, tolerance)
            for name, (value, tolerance) in statistics.items()
        }
        return probabilities | {"sum or mean": self.estimate_total_probability(count, mean, sd)}

    def find_best_matches(self, block: NumericRows) -> list[tuple[float, str]]:
        """Return each row's smallest match probability against `block`, and the name of that statistic."""
        probabilities = self.compare_with_statistics(block)
        rows = np.transpose(list(probabilities.values()))
        return [min(zip(row, probabilities, strict=True), key=lambda match: match[0]) for row in rows]


def find_summary_rows(table: NumericRows) -> dict[int, str]:
    """Return a reason, by row number, for each row whose values are a statistic of other rows."""
    reasons: dict[int, str] = {}
    with np.errstate(all="ignore"):
        for side, ordered in (("above", table), ("below", table[::-1])):
            gaps = np.flatnonzero(np.abs(np.diff(ordered.row_numbers)) > 1)[:MAX_SECTION_COUNT] + 1
            sections = [ordered[a:b] for a, b in pairwise([0, *gaps, len(ordered)])] if len(gaps) else []
            for section in [ordered, *sections]:
                for row, statistic in _find_subtotals(section, len(table)):
                    reasons.setdefault(row, f"is the {statistic} of rows {side} it")
            for row, statistic in _find_footer(ordered[~np.isin(ordered.row_numbers, list(reasons))]):
                reasons[row] = (
                    f"is the {statistic} of the rows {side} it" if statistic else "is next to a summary"
                )
        return dict.fromkeys(_find_subtotal_chain(table), "is the sum or mean of rows above it") | reasons


def find_uncertain_rows(table: NumericRows) -> dict[int, str]:
    """Report the first or last row if it equals the rounded mean or median of the others."""
    reasons: dict[int, str] = {}
    if len(table) < 4:
        return reasons
    first, last = table[:1], table[-1:]
    with np.errstate(all="ignore"):
        first_probability, last_probability = (
            first.compare_with_statistics(table[1:])["mean"],
            last.compare_with_statistics(table[:-1])["mean"],
        )
    steps = np.diff(table.row_numbers[-3:])
    is_distinct = last.alpha[0] > ALPHA_UNLABELLED or steps[0] == 1 < steps[1]
    if is_distinct and _rounds_to(np.median, last, table[:-1]):
        reasons[int(last.row_numbers[0])] = "could be the rounded median of the rows above it"
    if last_probability < ALPHA_UNCERTAIN or (is_distinct and _rounds_to(np.mean, last, table[:-1])):
        reasons[int(last.row_numbers[0])] = "could be the rounded mean of the rows above it"
    if (
        first_probability < ALPHA_UNCERTAIN
        and first.alpha[0] > ALPHA_UNLABELLED
        and _rounds_to(np.mean, first, table[1:])
    ):
        reasons[int(first.row_numbers[0])] = "could be the rounded mean of the rows below it"
    return reasons


def find_maximum_row(table: NumericRows) -> dict[int, str]:
    """Report a labelled first row of integers that no later value exceeds, such as the marks available."""
    if len(table) < 4 or table.alpha[0] == ALPHA_UNLABELLED:
        return {}
    first, others = table.values[0], table.values[1:]
    is_filled = table.filled[0]
    is_bound = (first >= np.fmax.reduce(others))[is_filled].all() and not (first[is_filled] % 1).any()
    # The first row of a table sorted in descending order is an ordinary maximum.
    is_sorted = any(np.all(np.diff(column[~np.isnan(column)]) <= 0) for column in others.T)
    if not is_bound or is_sorted or not (first > np.fmax.reduce(others)).any():
        return {}
    return {
        int(table.row_numbers[0]): "has the largest value in each column, so it could be the maximum possible"
    }


def _rounds_to(statistic: Callable[[FloatArray], np.floating], row: NumericRows, block: NumericRows) -> bool:
    """Test for a match at any precision. A binary column never matches: nobody rounds its mean to 0 or 1."""
    for value, resolution, column in zip(row.values[0], row.resolution[0], block.values.T, strict=True):
        others = column[~np.isnan(column)]
        if not np.isnan(value) and (
            len(set(others)) < 3 or abs(value - statistic(others)) > 0.5001 * resolution
        ):
            return False
    return True


def _find_subtotals(table: NumericRows, candidate_count: int) -> Iterator[tuple[int, str]]:
    """Yield the rows that are the sum or mean of the run before them, and summaries that follow those."""
    start, window_size = 0, 64
    is_irregular = table.alpha >= ALPHA_IRREGULAR
    thresholds = table.alpha / np.where(is_irregular, max(int(is_irregular.sum()), 1), candidate_count)
    while len(table) - start > 2:
        run = table[start : start + window_size]
        probabilities = run.estimate_subtotal_probability()
        is_long_enough = np.arange(len(run)) >= np.where(is_irregular[start : start + window_size], 2, 3)
        matches = np.flatnonzero(is_long_enough & (probabilities < thresholds[start : start + window_size]))
        if not len(matches):
            if start + window_size >= len(table):
                return
            window_size *= 8
            continue
        start, window_size = start + int(matches[0]), 64
        for offset, (probability, statistic) in enumerate(
            table[start : start + MAX_FOOTER_ROW_COUNT].find_best_matches(run[: matches[0]])
        ):
            if offset and probability > ALPHA_ADJACENT:
                break
            yield int(table.row_numbers[start]), statistic
            start += 1


def _find_subtotal_chain(table: NumericRows) -> list[int]:
    """Find subtotals that are weak individually, but together cover every row except a grand total."""
    size = len(table)
    if size > MAX_CHAIN_ROW_COUNT:
        return []
    best: dict[int, tuple[float, list[int]]] = {0: (1, [])}  # keyed by the start of the next run
    for start in range(size - 3):
        if start in best:
            score, chain = best[start]
            probabilities = table[start:].estimate_subtotal_probability()
            for length in np.flatnonzero(probabilities[3:] < 1 / size) + 3:
                end = start + int(length)  # Bonferroni: about `size` rows could have matched
                extended = score * probabilities[length] * size, [*chain, int(table.row_numbers[end])]
                best[end + 1] = min(extended, best.get(end + 1, extended))
    complete_chains = [best[end] for end in (size, size - 1) if end in best and len(best[end][1]) > 1]
    score, chain = min(complete_chains, default=(math.inf, []))
    return chain if score / size < min(table.alpha.max(), ALPHA_LABELLED) else []


def _find_footer(table: NumericRows) -> list[tuple[int, str]]:
    """Return the last rows if they are statistics of all the others. A non-matching row among them has ""."""
    best: tuple[float, list[tuple[int, str]]] = (1, [])
    for length in range(1, min(MAX_FOOTER_ROW_COUNT, len(table) - 3, len(table) // 2) + 1):
        footer = table[-length:]
        probabilities = footer.find_best_matches(table[:-length])
        matched = {statistic: probability for probability, statistic in probabilities if probability < 1}
        if matched.keys() == {"count"} and footer.alpha.min() == ALPHA_UNLABELLED:
            continue  # an index that starts at 0 ends with the count of the rows above
        # Penalise each extra row for multiple comparisons, and again if it matches nothing.
        score = np.prod(list(matched.values())) * 10 ** (length - 1) * 10 ** (length - len(matched))
        if score / footer.alpha.min() < best[0]:
            names = [statistic * bool(probability < 1) for probability, statistic in probabilities]
            best = score / footer.alpha.min(), list(zip(footer.row_numbers.tolist(), names, strict=True))
    return best[1]


def _compute_medians(values: FloatArray) -> FloatArray:
    columns = (column[~np.isnan(column)] for column in values.T)
    return np.array([np.median(column) if len(column) else np.nan for column in columns])


def _compute_resolution(values: FloatArray) -> FloatArray:
    resolution = np.abs(values) * 1e-9
    for decimals in range(9, -1, -1):
        resolution = np.where(
            np.isclose(np.round(values, decimals), values, 1e-14, 0), 10.0**-decimals, resolution
        )
    return np.maximum(resolution, np.abs(values) * 1e-13)


def _compute_tie_fraction(values: FloatArray) -> FloatArray:
    """Count ties, excluding the value itself and the one observation that a maximum or median equals."""
    rounded = np.round(values / np.fmax(np.fmax.reduce(np.abs(values)), 1e-300), 13)
    frequencies = (np.unique(column, return_inverse=True, return_counts=True) for column in rounded.T)
    return np.column_stack([(counts[inverse] - 2) / len(values) for _, inverse, counts in frequencies])
