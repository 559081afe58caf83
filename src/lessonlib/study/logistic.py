"""Generate the sentences for a binary outcome."""

import numpy as np

from lessonlib.findings import count_distinct, share
from lessonlib.inputs import ColumnLike
from lessonlib.models.logistic import Logistic, logistic
from lessonlib.study.columns import is_present
from lessonlib.study.study import RatioStudy

NEGATIVE_WORDS = ("no", "not", "n", "non", "nein", "нет", "否")  # some sort after their opposites


def is_yes_or_no(values: ColumnLike) -> bool:
    """Test whether a column has exactly two distinct values, ignoring missing ones."""
    array = np.asarray(values)
    array = array[is_present(array)]
    return (
        len(array) > 0 and (len(set(array)) if array.dtype.kind in "OU" else count_distinct(array * 1.0)) == 2
    )


class LogisticStudy(RatioStudy):
    """A logistic regression of a table's last column on the others, with its interpretation.

    >>> LogisticStudy({"Hours": [1, 2, 3, 4], "Passed": ["no", "yes", "no", "yes"]}).meaning
    'The odds that Passed is yes are 2.48 times as high when Hours is one unit higher.'
    """

    fit: Logistic
    _ratio_name = "Odds ratio"

    def _fit_model(self, predictors: dict[str, ColumnLike]) -> Logistic:
        outcome = self.outcome
        if not is_yes_or_no(outcome.values):
            raise ValueError(
                f"the outcome '{outcome.heading}' must have exactly two values, such as yes and no"
            )
        if outcome.groups:
            first, last = sorted(outcome.groups)
            self.event_key = first if outcome.groups[last].casefold().split()[0] in NEGATIVE_WORDS else last
            label, is_event = outcome.groups[self.event_key], outcome.values == self.event_key
        else:
            label = self.event_key = outcome.format_value(outcome.limits[1])
            is_event = outcome.values > sum(outcome.limits) / 2
        self.event = f"{outcome.name} is {label}"
        return logistic(predictors, is_event * 1.0)

    @property
    def _subject(self) -> str:
        return f"The odds that {self.event} are"

    @property
    def _estimates_dispersion(self) -> bool:
        return False

    def _format_range(self, lower: float, upper: float) -> str:
        return " to ".join(share(float(np.clip(limit, 1e-12, 1 - 1e-12))) for limit in (lower, upper))

    @property
    def explained(self) -> str:
        probabilities = self._format_range(self.fit.fitted.min(), self.fit.fitted.max())
        proportion = share(self.fit.y.mean())
        return f"{self.event} in {proportion} of rows. Fitted probabilities range from {probabilities}."
