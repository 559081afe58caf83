"""Draw plots in the course's style. Each takes an optional `ax` and returns it."""

from lessonlib.plots.canvas import axes, panels
from lessonlib.plots.causal_diagram import arrow_diagram
from lessonlib.plots.diagnostics import (
    binned_boxplots,
    diagnostic_plots,
    leverage_plot,
    qq_plot,
    residual_plot,
    scale_location_plot,
)
from lessonlib.plots.goodness_of_fit import calibration_plot, plot_binned_residuals, plot_counts, plot_roc
from lessonlib.plots.layers import (
    add_band,
    add_fit,
    add_line,
    add_lowess,
    add_point,
    add_residuals,
    add_squares,
    scatter,
)
from lessonlib.plots.models import (
    added_variable_plot,
    coefficient_plot,
    fit_plot,
    ridge_plot,
)
from lessonlib.plots.sampling import histogram, interval_ladder
from lessonlib.plots.style import colors, use_style

__all__ = [
    "add_band",
    "add_fit",
    "add_line",
    "add_lowess",
    "add_point",
    "add_residuals",
    "add_squares",
    "added_variable_plot",
    "arrow_diagram",
    "axes",
    "binned_boxplots",
    "calibration_plot",
    "coefficient_plot",
    "colors",
    "diagnostic_plots",
    "fit_plot",
    "histogram",
    "interval_ladder",
    "leverage_plot",
    "panels",
    "plot_binned_residuals",
    "plot_counts",
    "plot_roc",
    "qq_plot",
    "residual_plot",
    "ridge_plot",
    "scale_location_plot",
    "scatter",
    "use_style",
]
