"""Test a model's assumptions and format its numbers, for a lecture whose sentences are generated from data.

Decks that `course new` wrote import `Findings`, `complete_rows`, `drawable`, `precise`, `share` and
`short_names`, so those names are public.
"""

import math
import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lessonlib.inputs import FloatArray, IntArray, TableLike
from lessonlib.models.comparison import compare
from lessonlib.models.fit_glm import fit_glm
from lessonlib.models.linear import Fit, fit
from lessonlib.models.model import Model
from lessonlib.show.formatting import Markdown, num, percent

MIN_TESTABLE_ROW_COUNT = 20  # with fewer rows, the tests below have too little power or accuracy
MAX_INTERACTION_COUNT = 20
MIN_EVENTS_PER_SLOPE = 10
LEVEL = 0.05  # the significance level
COOKS_DISTANCE_THRESHOLD = 0.5


class Findings:
    """Tests of a model's assumptions. A p-value is NaN where its test does not apply.

    `direction`, `r`, `slope`, `sd_x` and `two_groups` describe the first term.

    >>> findings = Findings(fit([0, 0, 1, 1], [5, 7, 2, 4]))
    >>> findings.direction, findings.two_groups, findings.perfect, round(findings.r, 2)
    (-1, True, False, -0.83)
    """

    def __init__(self, model: Model, in_time_order: bool = False) -> None:
        if np.ptp(model.y) == 0:
            raise ValueError("the outcome is the same in every row, so there is nothing to explain")
        self.model, self.in_time_order = model, in_time_order
        self.perfect = isinstance(model, Fit) and model.sigma == 0
        self.testable = (
            model.n >= MIN_TESTABLE_ROW_COUNT
            and model.df_resid >= MIN_TESTABLE_ROW_COUNT / 2
            and not self.perfect
        )
        x, slope = model.X[:, 1], float(model.coef[1])
        self.sd_x, self.sd_y = float(x.std(ddof=1)), float(model.y.std(ddof=1))
        r = slope * self.sd_x / self.sd_y
        self.direction = int(np.sign(r)) if abs(r) > 1e-12 else 0  # a smaller value is rounding error
        self.r, self.slope = (r, slope) if self.direction else (0.0, 0.0)
        self.two_groups = count_distinct(x) == 2

    @cached_property
    def _numeric_predictors(self) -> list[FloatArray]:
        """The standardised numeric predictors that have more than two distinct values."""
        columns = (x for name, x in self.model.data.items() if name not in self.model.levels)
        return [(x - x.mean()) / x.std() for x in columns if count_distinct(x) > 2]

    def _test_added_columns(self, columns: Sequence[FloatArray]) -> float:
        if not self.testable or not columns:
            return math.nan
        model, predictors = self.model, [*self.model.X.T[1:], *columns]
        try:
            if model.is_least_squares:
                return compare(model, fit(predictors, model.y)).p
            return compare(model, fit_glm(predictors, model.y, model.model_name)).p
        except ValueError:  # collinearity, too few rows, or separation
            return math.nan

    @cached_property
    def bend_p(self) -> float:
        """The p-value for non-linearity, from adding each predictor's square."""
        return self._test_added_columns([x**2 for x in self._numeric_predictors])

    @cached_property
    def interaction_p(self) -> float:
        """The p-value for interactions, from adding the product of each pair of predictors."""
        centred = (self.model.X - self.model.X.mean(axis=0)).T
        terms = [centred[self.model.positions(name)] for name in self.model.x_names]
        pairs = [(a, b) for i, term in enumerate(terms) for other in terms[:i] for a in term for b in other]
        return (
            self._test_added_columns([a * b for a, b in pairs])
            if len(pairs) <= MAX_INTERACTION_COUNT
            else math.nan
        )

    @cached_property
    def dependence_p(self) -> float:
        """The p-value for autocorrelation, from adding the previous row's residual (Breusch–Godfrey).

        Rows that are not in time order are sorted by each predictor in turn, since one may be a year.
        """
        orders = [np.arange(self.model.n)]
        if not self.in_time_order:
            # Break ties at random: a published file sorts them by outcome, which mimics autocorrelation.
            tiebreaker = np.random.default_rng(0).random(self.model.n)
            orders = [np.lexsort([tiebreaker, x]) for x in self._numeric_predictors]
        p_values = []
        for order in orders:
            previous = np.zeros(self.model.n)
            previous[order[1:]] = self.model.residuals[order[:-1]]
            p_values.append(self._test_added_columns([previous]))
        if not p_values:
            return math.nan
        return float(np.minimum(np.fmin.reduce(p_values) * len(p_values), 1))  # Bonferroni correction

    @cached_property
    def spread_p(self) -> float:
        """The p-value for non-constant variance, from a trend in the squared residuals (Breusch–Pagan)."""
        if not self.testable or not isinstance(self.model, Fit):
            return math.nan
        squares = (self.model.residuals / self.model.sigma) ** 2
        return float(fit(self.model.X[:, 1:], squares).f_p) if np.ptp(squares) > 1e-9 else 1.0

    @cached_property
    def normal_p(self) -> float:
        """The p-value for non-normality, from the residuals' skewness and kurtosis (D'Agostino–Pearson)."""
        if not self.testable or not isinstance(self.model, Fit):
            return math.nan
        from scipy.stats import normaltest

        return float(normaltest(self.model.residuals / self.model.sigma).pvalue)

    @cached_property
    def most_influential(self) -> tuple[int, float]:
        """The index and value of the largest Cook's distance, which is infinite at a leverage of 1."""
        distance = np.where(self.model.leverage < 1, np.nan_to_num(self.model.cooks_distance), np.inf)
        return int(distance.argmax()), float(distance.max())

    @property
    def tests(self) -> dict[str, float]:
        """The p-value of each violation that could be tested."""
        p_values = {
            "non-linearity": self.bend_p,
            "an interaction": self.interaction_p,
            "non-constant variance": self.spread_p,
            "non-normal errors": self.normal_p,
            "autocorrelation": self.dependence_p,
        }
        return {violation: p for violation, p in p_values.items() if not math.isnan(p)}

    @property
    def doubts(self) -> list[str]:
        """The assumptions that the diagnostics call into question."""
        model = self.model
        min_event_count = MIN_EVENTS_PER_SLOPE * (len(model.coef) - 1)
        flags = {"an influential point": self.most_influential[1] > COOKS_DISTANCE_THRESHOLD}
        if model.outcome_type == "continuous":
            flags["a binary outcome, which needs a logistic model"] = count_distinct(model.y) == 2
        elif model.outcome_type == "binary":
            flags["few cases of the rarer outcome"] = (
                min(float(model.y.sum()), model.n - float(model.y.sum())) < min_event_count
            )
        else:
            flags["few events"] = float(model.y.sum()) < min_event_count
        violations = [violation for violation, p in self.tests.items() if p < LEVEL]
        return violations + [doubt for doubt, is_raised in flags.items() if is_raised]


def count_distinct(values: FloatArray) -> int:
    """Count the distinct values, treating those that differ only by rounding error as equal.

    >>> count_distinct(np.array([0.3, 0.1 + 0.2, 1]))
    2
    """
    tolerance = max(1e-9 * np.ptp(values), 1e-13 * np.abs(values).max())
    return 1 + int(np.sum(np.diff(np.unique(values)) > tolerance))


def complete_rows(data: TableLike) -> tuple[FloatArray, FloatArray, IntArray]:
    """Return the complete rows of a table's first two columns, and their spreadsheet row numbers.

    >>> print(*complete_rows({"x": [1, 2, 3], "y": [4, np.nan, 6]}))
    [1. 3.] [4. 6.] [2 4]
    """
    x, y = (np.asarray(data[name], dtype=float) for name in list(data)[:2])
    complete = ~(np.isnan(x) | np.isnan(y))
    return x[complete], y[complete], np.flatnonzero(complete) + 2


def precise(value: float, scale: float) -> Markdown:
    """Format `value` with enough digits to show differences of a hundredth of `scale`.

    >>> precise(71.234, scale=4), precise(1e9 + 71.234, scale=4), precise(3e-17, scale=4), precise(2, scale=1)
    (71.23, 1000000071.23, 0, 2)
    """
    if abs(value) <= 1e-12 * scale:
        return num(0, 0)
    size = math.floor(math.log10(abs(value)))
    digits = min(max(size - math.floor(math.log10(scale or abs(value))) + 3, 2), 15)
    if not 0 <= size < max(digits, 12):
        return num(value, sig=digits)
    return num(value, 0 if value == round(value) else max(digits - size - 1, 0))


def share(proportion: float) -> str:
    """Format a percentage without rounding it to 0% or 100%.

    >>> share(0.634), share(0.9999), share(0.0001), share(1)
    ('63%', 'over 99%', 'under 1%', '100%')
    """
    if 0 < proportion < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < proportion < 1 else str(percent(proportion))


def short_names(*names: str, width: int = 32) -> tuple[str, ...]:
    """Shorten names to fit on an axis, by removing the middle of a long one.

    >>> short_names("Hours of revision in the week before the exam", "Mark")
    ('Hours of revision in … the exam', 'Mark')
    """

    def shorten_name(name: str) -> str:
        wide_fraction = sum(unicodedata.east_asian_width(c) in "WF" or c in "MW" for c in name) / max(
            len(name), 1
        )
        max_length = int(width / (1 + wide_fraction))
        if len(name) <= max_length:
            return name
        head, tail = name[: max_length * 2 // 3], name[-(max_length // 3) :]
        return f"{head.rsplit(' ', 1)[0]} … {tail.split(' ', 1)[-1]}"

    shortened = tuple(map(shorten_name, names))
    return shortened if len(set(shortened)) == len(shortened) else create_placeholder_names(len(names))


def create_placeholder_names(count: int) -> tuple[str, ...]:
    """Return names for `count` columns, of which the last is the outcome.

    >>> create_placeholder_names(2), create_placeholder_names(3)
    (('x', 'y'), ('x1', 'x2', 'y'))
    """
    return ("x", "y") if count == 2 else (*(f"x{i}" for i in range(1, count)), "y")


def drawable(name: str, letter: str) -> str:
    """Return `name` if the figure font covers it (Latin, Greek and Cyrillic), and otherwise `letter`.

    >>> drawable("Höhe (m²)", "x"), drawable("身長", "x")
    ('Höhe (m²)', 'x')
    """
    return name if all(c < "\u0500" or "\u1e00" <= c < "\u2300" for c in name) else letter
