"""The analysis of variance, or of deviance: one test for each term of a model."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from lessonlib.inputs import FloatArray, IntArray, validate_choice
from lessonlib.models.comparison import check_classical_errors, compute_test, get_loss, get_statistic_name
from lessonlib.models.from_statsmodels import ModelLike, as_model
from lessonlib.models.model import Model
from lessonlib.show.formatting import Markdown, num, p_value
from lessonlib.show.tables import Tabular, table


class AnovaRow(NamedTuple):
    """The test of one term."""

    df: int
    ss: float
    statistic: float
    p: float


@dataclass(frozen=True, eq=False, repr=False)
class Anova(Tabular):
    """The result of `compute_anova`: `df`, `reduction`, `statistic` and `p` for each of `terms`.

    `reduction` is the term's sum of squares, or its reduction in deviance. `anova["species"]` is one row,
    with `df`, `ss`, `statistic` and `p`.
    """

    model: Model
    terms: list[str]
    df: IntArray
    reduction: FloatArray
    statistic: FloatArray
    p: FloatArray

    @property
    def ss(self) -> FloatArray:
        """Another name for `reduction`."""
        return self.reduction

    @property
    def statistic_name(self) -> str:
        """The name of the test statistic: "F" or "χ²"."""
        return get_statistic_name(self.model)

    def __getitem__(self, term: str) -> AnovaRow:
        validate_choice(term, "term", self.terms)
        j = self.terms.index(term)
        return AnovaRow(int(self.df[j]), float(self.ss[j]), float(self.statistic[j]), float(self.p[j]))

    def table(self) -> Markdown:
        """Format a row for each term and, for least squares, one for the residuals."""
        model = self.model
        columns: dict[str, list[object]] = {"Term": [*self.terms], "df": [*self.df.tolist()]}
        if model.estimates_dispersion:  # otherwise the statistic is the reduction itself
            columns["Sum of squares" if model.is_least_squares else "Deviance"] = [*self.reduction]
        columns[self.statistic_name] = [num(value) for value in self.statistic]
        columns["p"] = [p_value(value) for value in self.p]
        if model.is_least_squares:
            residual_row = "Residuals", model.df_resid, model.deviance, None, None
            for column, value in zip(columns.values(), residual_row, strict=True):
                column.append(value)
        return table(columns, max_rows=None)


def compute_anova(model: ModelLike) -> Anova:
    """Test each term, adjusted for all the terms that do not contain it: a type II table.

    A term's sum of squares is the drop in SSE when it is added to those terms, and F = (SS/df) / MSE, with
    the full model's MSE. The order of the terms does not matter. Other models use the tests of `compare`,
    with θ or the variances re-estimated for each reduced model.

    >>> from lessonlib import linear, penguins
    >>> anova = compute_anova(linear("body_mass ~ flipper_length * species", penguins().dropna()))
    >>> print(anova.terms, anova.statistic.round(1))
    ['flipper_length', 'species', 'flipper_length:species'] [178.5  19.8   5.3]
    """
    full_model = as_model(model)
    check_classical_errors(full_model)
    labels = full_model.design.get_labels()
    terms = {label.factor_names: label.term for label in labels}
    if not terms:
        raise ValueError("the model has only an intercept, so there are no terms to test")

    @cache
    def compute_loss(columns: tuple[int, ...]) -> float:
        if len(columns) == len(labels):
            return get_loss(full_model, full_model)
        return get_loss(full_model.fit_design(full_model.design.select_columns(columns)), full_model)

    rows = []
    for factors in terms:
        without_term = tuple(j for j, label in enumerate(labels) if not factors <= label.factor_names)
        with_term = tuple(j for j, label in enumerate(labels) if not factors < label.factor_names)
        df = len(with_term) - len(without_term)
        reduction = max(compute_loss(without_term) - compute_loss(with_term), 0)
        rows.append((df, reduction, *compute_test(reduction, df, full_model)))
    return Anova(full_model, list(terms.values()), *map(np.array, zip(*rows, strict=True)))
