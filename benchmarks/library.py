"""lessonlib against statsmodels, and the scaling of its plots and diagnostics."""

import io
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import lessonlib as ll
from benchmarks.timing import (
    format_duration,
    format_speedup,
    measure_interleaved,
    measure_seconds,
    print_comparison,
    print_header,
    print_row,
)

STUDY_COUNT, STUDY_SIZE = 10_000, 30
TERMS = "a + b + group"
PLOTS: dict[str, Callable[[ll.Fit], object]] = {
    "scatter": lambda fit: ll.scatter(fit.x, fit.y),
    "add_fit, add_band": lambda fit: ll.add_band(fit, "prediction", ax=ll.add_fit(fit)),
    "add_residuals": ll.add_residuals,
    "add_squares": ll.add_squares,
    "add_lowess": lambda fit: ll.add_lowess(fit.x, fit.y),
    "residual_plot": ll.residual_plot,
    "qq_plot": ll.qq_plot,
    "scale_location_plot": ll.scale_location_plot,
    "leverage_plot": ll.leverage_plot,
    "diagnostic_plots": ll.diagnostic_plots,
    "binned_boxplots": lambda fit: ll.binned_boxplots(fit.x, fit.y),
    "histogram": lambda fit: ll.histogram(fit.y),
    "interval_ladder": lambda fit: ll.interval_ladder(ll.repeat_study(fit.n, 5), fit.n),
}


def benchmark_fits() -> None:
    print_header(
        "Rows by predictors", "`fit`", "statsmodels", "Ratio", "With pandas' selection", "Peak memory"
    )
    for rows, predictors, repeats in [(100, 1, 50), (1000, 4, 50), (10**6, 1, 3), (10**6, 4, 3)]:
        fit, fit_with_selection, reference = _build_fit_functions(rows, predictors)
        np.testing.assert_allclose(np.asarray(fit()), np.asarray(reference()), rtol=1e-9)
        duration, with_selection, baseline = measure_interleaved(
            [fit, fit_with_selection, reference], repeats
        )
        peaks = _measure_peak_megabytes(fit_with_selection), _measure_peak_megabytes(reference)
        memory = f"{peaks[0]:.3g} MB against {peaks[1]:.3g}"
        name = f"{rows:,} by {predictors}"
        print_comparison(name, duration, baseline, format_speedup(with_selection, baseline), memory)
    print_header("Simulation", "`repeat_study`", "statsmodels loop", "Ratio")
    duration, baseline = measure_interleaved(
        [lambda: ll.repeat_study(STUDY_COUNT, STUDY_SIZE).coverage, _run_statsmodels_studies], 1
    )
    print_comparison(f"{STUDY_COUNT:,} fits of {STUDY_SIZE} points, with intervals", duration, baseline)


def benchmark_formulas() -> None:
    print_header("With a text column, and standard errors", "lessonlib", "statsmodels", "Ratio")
    for rows, repeats in [(400, 10), (200_000, 1)]:
        _compare_formula_fits(ll.linear, _fit_ols, f"y ~ {TERMS}", _simulate_table(rows), repeats)
        _compare_formula_fits(ll.logistic, _fit_logit, f"yes ~ {TERMS}", _simulate_table(rows), repeats)


def _compare_formula_fits(
    function: Callable[..., ll.Model],
    reference: Callable[..., Any],
    formula: str,
    data: pd.DataFrame,
    repeats: int,
) -> None:
    functions: list[Callable[[], Any]] = [
        lambda: function(formula, data).se,
        lambda: reference(formula, data).bse,
    ]
    np.testing.assert_allclose(np.sort(functions[0]()), np.sort(functions[1]()), rtol=1e-6)
    duration, baseline = measure_interleaved(functions, repeats)
    print_comparison(f"`{function.__name__}`, {len(data):,} rows", duration, baseline)


def benchmark_glms() -> None:
    print_header("GLM, with standard errors", "`fit_glm`", "`smf.glm`", "Ratio")
    for rows, repeats in [(500, 10), (100_000, 1)]:
        for family in ("binomial", "poisson", "quasipoisson", "negative_binomial"):
            duration, baseline = measure_interleaved(_build_glm_functions(family, rows), repeats)
            print_comparison(f"{family}, {rows:,} rows", duration, baseline)


def _build_glm_functions(family: str, rows: int) -> list[Callable[[], object]]:
    """Return the two fits, after checking that they agree. statsmodels is given θ; `fit_glm` estimates it."""
    data, rng = _simulate_table(rows), np.random.default_rng(1)
    data["visits"] = rng.poisson(np.exp((data.a - data.b) / 40 + 0.5) * rng.gamma(2, 1 / 2, rows))
    formula = f"{'yes' if family == 'binomial' else 'visits'} ~ {TERMS}"
    model = ll.fit_glm(formula, data, family)
    reference_family = sm.families.Binomial() if family == "binomial" else sm.families.Poisson()
    if model.theta:
        reference_family = sm.families.NegativeBinomial(alpha=1 / model.theta)
    scale = "X2" if family == "quasipoisson" else None

    def fit_reference() -> Any:
        return smf.glm(formula, data, family=reference_family).fit(scale=scale).bse

    np.testing.assert_allclose(np.sort(model.se), np.sort(fit_reference()), rtol=1e-4)
    return [lambda: ll.fit_glm(formula, data, family).se, fit_reference]


def benchmark_mixed_models() -> None:
    print_header("Random intercepts, with standard errors", "`fit_mixed_model`", "`smf.mixedlm`", "Ratio")
    for rows, group_count, repeats in [(500, 25, 3), (100_000, 1000, 1)]:
        functions = _build_mixed_model_functions(rows, group_count)
        duration, baseline = measure_interleaved(functions, repeats, round_count=5)
        print_comparison(f"{rows:,} rows in {group_count:,} groups", duration, baseline)


def _build_mixed_model_functions(rows: int, group_count: int) -> list[Callable[[], object]]:
    """Return the two fits, after checking that they agree."""
    data, rng, formula = _simulate_table(rows), np.random.default_rng(1), f"y ~ {TERMS}"
    data["school"] = rng.integers(group_count, size=rows)
    data["y"] += rng.normal(size=group_count)[data.school.to_numpy()]

    def fit() -> Any:
        return ll.fit_mixed_model(formula, data, groups="school").se

    def fit_reference() -> Any:
        return smf.mixedlm(formula, data, groups="school").fit().bse_fe

    np.testing.assert_allclose(np.sort(fit()), np.sort(fit_reference()), rtol=0.01)
    return [fit, fit_reference]


def benchmark_resampling() -> None:
    print_header("Resampling", "lessonlib", "statsmodels loop", "Ratio", "Against a loop on arrays")
    for rows in (400, 200_000):
        _compare_resampling(_simulate_table(rows))


def _compare_resampling(data: pd.DataFrame) -> None:
    """Time resampling, including the first fit. The loops' 2,000 fits are extrapolated from a few."""
    formula, rng, n = f"y ~ {TERMS}", np.random.default_rng(1), len(data)
    X, y, fold = ll.linear(formula, data).X, data.y.to_numpy(), rng.permutation(n) % 10
    loop_count = 100 if n < 1000 else 3
    duration = measure_seconds(lambda: ll.bootstrap(ll.linear(formula, data), 2000).se, 5 if n < 1000 else 1)
    loop = 2000 * measure_seconds(
        lambda: _fit_ols(formula, data.iloc[rng.integers(n, size=n)]).params, loop_count
    )
    arrays = 2000 * measure_seconds(
        lambda: sm.OLS(y[rows := rng.integers(n, size=n)], X[rows]).fit().params, loop_count
    )
    print_comparison(f"2,000 bootstrap fits, {n:,} rows", duration, loop, format_speedup(duration, arrays))

    repeats = 9 if n < 1000 else 1
    duration = measure_seconds(lambda: ll.cross_validate(ll.linear(formula, data)).rmse, 9)
    loop = measure_seconds(
        lambda: [_fit_ols(formula, data[fold != k]).predict(data[fold == k]) for k in range(10)], repeats
    )
    arrays = measure_seconds(
        lambda: [sm.OLS(y[fold != k], X[fold != k]).fit().predict(X[fold == k]) for k in range(10)], repeats
    )
    print_comparison(f"10-fold validation, {n:,} rows", duration, loop, format_speedup(duration, arrays))


def _simulate_table(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(rows)
    data = pd.DataFrame(rng.normal(50, 10, (rows, 2)), columns=["a", "b"])
    data["group"] = rng.choice(["north", "south", "west"], rows)
    data["y"] = (data.a - data.b) / 20 + (data.group == "west") + rng.normal(size=rows)
    return data.assign(yes=(data.y > 0).astype(int))


def _fit_ols(formula: str, data: pd.DataFrame) -> Any:
    return smf.ols(formula, data).fit()


def _fit_logit(formula: str, data: pd.DataFrame) -> Any:
    return smf.logit(formula, data).fit(disp=0)


def benchmark_plots() -> None:
    plt.switch_backend("svg")
    ll.use_style()
    samples = [ll.simulate(rows, seed=7) for rows in (10**4, 10**5, 10**6)]
    print_header("Fit, plot and save as SVG", "10,000 rows", "100,000", "1,000,000")
    for name, plot in PLOTS.items():
        print_row(
            f"`{name}`",
            *(format_duration(measure_seconds(partial(_save_plot, plot, sample))) for sample in samples),
        )
    influence = [measure_seconds(partial(_compute_cooks_distance, sample), 3) for sample in samples]
    print_row(
        "Leverage, standardized residuals and Cook's distance (no plot)", *map(format_duration, influence)
    )


def _build_fit_functions(rows: int, predictors: int) -> list[Callable[[], object]]:
    """Return `fit` on pandas columns, the same including their selection, and the statsmodels fit."""
    rng, names = np.random.default_rng(rows), [f"x{j}" for j in range(predictors)]
    data = pd.DataFrame(rng.normal(50, 10, (rows, predictors)), columns=names)
    data["y"] = data.sum(axis=1) + rng.normal(size=rows)
    columns = names if predictors > 1 else names[0]
    x, y, formula = data[columns], data["y"], "y ~ " + " + ".join(names)
    return [
        lambda: ll.fit(x, y).se,
        lambda: ll.fit(data[columns], data["y"]).se,
        lambda: smf.ols(formula, data).fit().bse,
    ]


def _run_statsmodels_studies() -> None:
    """Run statsmodels in its fastest configuration: arrays, and one design matrix for every fit."""
    rng, x = np.random.default_rng(1), np.linspace(0, 10, STUDY_SIZE)
    design = sm.add_constant(x)
    for _ in range(STUDY_COUNT):
        sm.OLS(2 + 0.5 * x + rng.normal(size=STUDY_SIZE), design).fit().conf_int()


def _measure_peak_megabytes(function: Callable[[], object]) -> float:
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _save_plot(plot: Callable[[ll.Fit], object], sample: ll.Columns) -> None:
    plot(ll.fit(sample.x, sample.y))
    plt.savefig(io.StringIO(), format="svg")
    plt.close("all")


def _compute_cooks_distance(sample: ll.Columns) -> object:
    return ll.fit(sample.x, sample.y).cooks_distance
