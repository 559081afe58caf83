"""Fitted equations and matrices as TeX, for use between dollar signs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.models.from_statsmodels import ModelLike, as_model_or_ridge
from lessonlib.models.model import Model
from lessonlib.models.ridge import Ridge
from lessonlib.show.formatting import MINUS, Markdown, Number, num, sci
from lessonlib.show.tables import format_column, select_visible_rows
from lessonlib.show.terms import format_tex_text

MIN_SIGNIFICANT_DIGITS, MAX_SIGNIFICANT_DIGITS = 4, 17
EQUATION_TOLERANCE = 1e-3  # as a fraction of the range of Xβ̂
LINK_TEX = {"logit": r"\log\frac{\hat{p}}{1 - \hat{p}}", "log": r"\log\hat{\mu}"}


def equation(
    fit: ModelLike | Ridge,
    decimals: int | None = None,
    sig: int | None = None,
    *,
    x: str | Sequence[str] | None = None,
    y: str | None = None,
    names: bool | None = None,
) -> Markdown:
    r"""Format the fitted equation, with `decimals` decimal places or `sig` significant digits.

    By default it uses the fewest digits, 4 or more, that reproduce every fitted value to 0.1% of their range.

    `x` (one for each predictor) and `y` (the entire left side) are TeX. `names` uses the columns' names,
    which is the default for a formula. A name from a Series or a data frame may hide a transformation, so it
    is rejected unless the values are those of a course data file. [Gentoo] is an indicator variable.

    >>> from lessonlib import fit
    >>> equation(fit([1, 2, 3, 4], [8, 7, 3, 2]), decimals=1)
    \hat{y} = 10.5 - 2.2\,x
    """
    model = as_model_or_ridge(fit)
    design, count = model.design, len(model.design.x_names)
    names = design.formula is not None if names is None else names
    if names:
        design.check_names(predictors=x is None, outcome=y is None and model.link == "identity")
    if x is None:
        letters = ["x"] if count == 1 else [f"x_{{{j + 1}}}" for j in range(count)]
        x = [format_tex_text(name) for name in design.x_names] if names else letters
    symbols = [x] if isinstance(x, str) else list(x)
    if len(symbols) != count:
        raise ValueError(f"x needs a symbol for each of the {count} predictors, not {len(symbols)}")
    formatter = design.build_formatter(symbols, tex=True)
    products = [""] * design.intercept
    products += [formatter.format_product(label.factors) for label in design.get_labels()]
    if y is None and model.link in LINK_TEX:
        y = LINK_TEX[model.link]
    elif y is None:
        outcome = design.format_outcome_tex(names)
        y = r"\hat{y}" if outcome == "y" else rf"\widehat{{{outcome}}}"

    if decimals is not None:
        coefficients = [num(value, decimals) for value in model.coef]
    else:
        sig = _choose_significant_digits(model) if sig is None else sig
        coefficients = [_format_coefficient(value, sig) for value in model.coef]
    terms = []
    for coefficient, symbol in zip(coefficients, products, strict=True):
        sign, magnitude = "-" if coefficient.value < 0 else "+", coefficient.source.lstrip("-" + MINUS)
        terms.append(f"{sign} {magnitude}" + (rf"\,{symbol}" if symbol else ""))
    terms[0] = terms[0].removeprefix("+ ") if terms[0][0] == "+" else terms[0].replace("- ", "-", 1)
    if model.exposure_name:
        terms.append(rf"+ \log({format_tex_text(model.exposure_name) if names else 't'})")
    if model.group_name:
        terms.append(rf"+ \hat{{u}}_{{{format_tex_text(model.group_name) if names else 'j'}}}")
    return Markdown(f"{y} = {' '.join(terms)}")


def _format_coefficient(value: float, sig: int) -> Number:
    return num(value, sig=sig) if 1e-4 <= abs(value) < 1e9 else sci(value, sig)


def _choose_significant_digits(model: Model | Ridge) -> int:
    """Find the fewest digits with which the printed coefficients reproduce Xβ̂ over the data."""
    X = model.design.build_matrix()
    expected = model.compute_linear_part(model.design)
    spread, magnitude = np.ptp(expected), np.abs(expected).max()
    if spread <= 1e-13 * magnitude:  # a constant has no range, so compare with its size
        spread = magnitude
    if model.link != "identity":  # an error in a log mean or in log-odds is a relative error
        spread = np.maximum(spread, 1e-3)
    for sig in range(MIN_SIGNIFICANT_DIGITS, MAX_SIGNIFICANT_DIGITS + 1):
        rounded = [_format_coefficient(value, sig).value for value in model.coef]
        if np.abs(X @ rounded - expected).max() <= EQUATION_TOLERANCE * spread + 1e-15 * magnitude:
            return sig
    raise ValueError(
        f"even {MAX_SIGNIFICANT_DIGITS} digits do not reproduce this fit, because its terms nearly cancel; "
        "centre the predictor, as in I(year - 2000), or pass sig= to round the coefficients anyway"
    )


def matrix(
    array: ArrayLike,
    decimals: int | None = None,
    *,
    sig: int | None = None,
    max_rows: int | None = 6,
    max_columns: int | None = 8,
) -> Markdown:
    r"""Format a matrix in brackets, with dots for the middle of a large one. A vector becomes a column.

    >>> matrix([[1, 2], [3, 4]])
    \begin{bmatrix} 1 & 2 \\ 3 & 4 \end{bmatrix}
    """
    values = np.asarray(array, dtype=float)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"a matrix needs one or two dimensions and some entries, not shape {values.shape}")
    values = values.reshape(len(values), -1)
    rows, columns = select_visible_rows(values.shape[0], max_rows, "max_rows"), []
    for j in select_visible_rows(values.shape[1], max_columns, "max_columns"):
        if j is None:
            columns.append([r"\ddots" if i is None else r"\cdots" for i in rows])
        else:
            items = [Markdown(r"\vdots") if i is None else values[i, j] for i in rows]
            columns.append([cell.source.replace(MINUS, "-") for cell in format_column(items, decimals, sig)])
    body = r" \\ ".join(" & ".join(row) for row in zip(*columns, strict=True))
    return Markdown(rf"\begin{{bmatrix}} {body} \end{{bmatrix}}")
