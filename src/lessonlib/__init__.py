"""The statistics behind the course, written to be read beside the slides.

>>> import lessonlib as ll
>>> lakes = ll.lakes()
>>> ll.fit(lakes.tree_density, lakes.debris_area)
Term          Estimate       SE      t        p
Intercept       −77.10    30.61  −2.52    0.025
tree_density    0.1155  0.02343   4.93  < 0.001

Everything but the plots needs only NumPy and patsy, so the same code runs in a browser.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from lessonlib import distributions
from lessonlib.algebra import correlation, intercept, residuals, slope, sse, sxx, sxy, syy
from lessonlib.datasets import Columns, anscombe, heights, houses, lakes, launches, load, penguins
from lessonlib.demos import demo
from lessonlib.diagnostics import cooks_contour, most_extreme, qq_line, qq_points, qq_positions
from lessonlib.distributions import (
    chi2_critical,
    chi2_p_value,
    f_critical,
    f_p_value,
    normal_quantiles,
    t_critical,
    t_p_value,
)
from lessonlib.matrices import design_matrix, hat_matrix, normal_equations
from lessonlib.models.anova import Anova, compute_anova
from lessonlib.models.comparison import Comparison, compare
from lessonlib.models.families import Family
from lessonlib.models.fit_glm import fit_glm
from lessonlib.models.from_statsmodels import as_model
from lessonlib.models.glm import GLM
from lessonlib.models.goodness_of_fit import compute_binned_residuals, compute_count_frequencies
from lessonlib.models.linear import Fit, fit, linear
from lessonlib.models.logistic import (
    Confusion,
    Logistic,
    inverse_logit,
    log_likelihood,
    logistic,
    logit,
    newton_step,
)
from lessonlib.models.mixed import MixedModel, fit_mixed_model
from lessonlib.models.model import Band, Model
from lessonlib.models.resampling import Bootstrap, Permutation, bootstrap, permutation_test
from lessonlib.models.ridge import Ridge, RidgePath, ridge, ridge_path
from lessonlib.models.robust import sandwich
from lessonlib.models.roc import Roc, compute_roc
from lessonlib.models.validation import Validation, cross_validate
from lessonlib.repetition import Intervals, Studies, repeat_study
from lessonlib.rstream import RStream
from lessonlib.show import palette
from lessonlib.show.formatting import Markdown, Number, num, p_value, percent, sci, signed, text
from lessonlib.show.tables import table
from lessonlib.show.tex import equation, matrix
from lessonlib.simulation import VIOLATIONS, simulate, small_example
from lessonlib.smoothing import lowess
from lessonlib.teaching import claims, exercises
from lessonlib.teaching.claims import claim
from lessonlib.teaching.exercises import check, expect, load_answers
from lessonlib.teaching.recording import record_answer, record_student
from lessonlib.units import axis_label

if TYPE_CHECKING:
    from lessonlib.plots import (
        add_band,
        add_fit,
        add_line,
        add_lowess,
        add_point,
        add_residuals,
        add_squares,
        added_variable_plot,
        arrow_diagram,
        axes,
        binned_boxplots,
        calibration_plot,
        coefficient_plot,
        colors,
        diagnostic_plots,
        fit_plot,
        histogram,
        interval_ladder,
        leverage_plot,
        panels,
        plot_binned_residuals,
        plot_counts,
        plot_roc,
        qq_plot,
        residual_plot,
        ridge_plot,
        scale_location_plot,
        scatter,
        use_style,
    )
else:

    def __getattr__(name):
        # The plots need matplotlib, so they are imported when one is first used.
        if name in __all__:
            return getattr(import_module("lessonlib.plots"), name)
        raise AttributeError(f"module 'lessonlib' has no attribute {name!r}")

    def __dir__():
        return __all__


__all__ = [
    "GLM",
    "VIOLATIONS",
    "Anova",
    "Band",
    "Bootstrap",
    "Columns",
    "Comparison",
    "Confusion",
    "Family",
    "Fit",
    "Intervals",
    "Logistic",
    "Markdown",
    "MixedModel",
    "Model",
    "Number",
    "Permutation",
    "RStream",
    "Ridge",
    "RidgePath",
    "Roc",
    "Studies",
    "Validation",
    "add_band",
    "add_fit",
    "add_line",
    "add_lowess",
    "add_point",
    "add_residuals",
    "add_squares",
    "added_variable_plot",
    "anscombe",
    "arrow_diagram",
    "as_model",
    "axes",
    "axis_label",
    "binned_boxplots",
    "bootstrap",
    "calibration_plot",
    "check",
    "chi2_critical",
    "chi2_p_value",
    "claim",
    "claims",
    "coefficient_plot",
    "colors",
    "compare",
    "compute_anova",
    "compute_binned_residuals",
    "compute_count_frequencies",
    "compute_roc",
    "cooks_contour",
    "correlation",
    "cross_validate",
    "demo",
    "design_matrix",
    "diagnostic_plots",
    "distributions",
    "equation",
    "exercises",
    "expect",
    "f_critical",
    "f_p_value",
    "fit",
    "fit_glm",
    "fit_mixed_model",
    "fit_plot",
    "hat_matrix",
    "heights",
    "histogram",
    "houses",
    "intercept",
    "interval_ladder",
    "inverse_logit",
    "lakes",
    "launches",
    "leverage_plot",
    "linear",
    "load",
    "load_answers",
    "log_likelihood",
    "logistic",
    "logit",
    "lowess",
    "matrix",
    "most_extreme",
    "newton_step",
    "normal_equations",
    "normal_quantiles",
    "num",
    "p_value",
    "palette",
    "panels",
    "penguins",
    "percent",
    "permutation_test",
    "plot_binned_residuals",
    "plot_counts",
    "plot_roc",
    "qq_line",
    "qq_plot",
    "qq_points",
    "qq_positions",
    "record_answer",
    "record_student",
    "repeat_study",
    "residual_plot",
    "residuals",
    "ridge",
    "ridge_path",
    "ridge_plot",
    "sandwich",
    "scale_location_plot",
    "scatter",
    "sci",
    "signed",
    "simulate",
    "slope",
    "small_example",
    "sse",
    "sxx",
    "sxy",
    "syy",
    "t_critical",
    "t_p_value",
    "table",
    "text",
    "use_style",
]
