"""The library outside a script: a browser with only NumPy, and IPython."""

import subprocess
import sys

import lessonlib as ll

NUMPY_ONLY_SCRIPT = """
import sys
sys.modules.update(dict.fromkeys(["pandas", "scipy", "matplotlib", "statsmodels"]))  # None blocks an import
import lessonlib as ll

lakes = ll.lakes()
fit = ll.fit(lakes.tree_density, lakes.debris_area)
assert "0.1155" in repr(fit) and "0.1155" in str(ll.equation(fit)) and "Bay" in str(ll.table(lakes))
assert round(fit.predict(1600), 1) == 107.7
assert round(ll.correlation(*ll.heights().values()), 3) == 0.909
assert len(ll.qq_points(fit.standardized_residuals)[0]) == len(ll.lowess(fit.x, fit.y)[0]) == 16
ll.expect("slope", fit.slope)
ll.check("slope", ll.slope(fit.x, fit.y))
assert ll.linear("price ~ log(area) * central_air", ll.houses()).robust().p[1] < 0.01
assert ll.logistic("damaged ~ temperature", ll.launches()).p.round(3).tolist() == [0.041, 0.032]
assert fit.p.round(3).tolist() == [0.025, 0]
assert fit.conf_int()[1].round(4).tolist() == [0.0653, 0.1658]
assert round(fit.predict(1000, "prediction").upper, 1) == 119.7
counts = ll.fit_glm("visits ~ plan + health + diseases", ll.load("visits"), "negative_binomial")
assert round(counts.theta, 3) == 0.765 and round(ll.compute_count_frequencies(counts).fitted[0], 2) == 0.32
mixed = ll.fit_mixed_model("price ~ area", ll.houses(), groups="neighbourhood")
assert round(mixed.icc, 2) == 0.67 and ll.compute_anova(mixed).p[0] < 0.001
assert 0.5 < ll.compute_roc(ll.logistic("damaged ~ temperature", ll.launches())).auc < 1
assert 0.9 < ll.repeat_study(x=ll.simulate(16).x).coverage < 0.99
"""

IPYTHON_SCRIPT = """
from IPython.core.interactiveshell import InteractiveShell
from matplotlib_inline.backend_inline import set_matplotlib_formats

shell = InteractiveShell.instance()
set_matplotlib_formats("svg")  # as Quarto's set-up cell does
import lessonlib as ll

ll.use_style()
show = lambda value: shell.display_formatter.format(value)[0]
assert set(show(ll.lakes())) == {"text/plain", "text/markdown"}
ax = ll.axes(10, 5)
assert not show(ax) and not show(ll.panels(2))
assert set(show(ax.figure)) == {"text/plain", "image/svg+xml"}
svg = show(ax.figure)["image/svg+xml"]
assert 'width="720pt" height="360pt"' in svg and "dc:date" not in svg
"""


def run_python(code):
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_the_core_needs_numpy_alone():
    assert run_python(NUMPY_ONLY_SCRIPT).startswith("Correct")


def test_the_style_sets_up_ipython(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("MPLBACKEND", "agg")
    run_python(IPYTHON_SCRIPT)


def test_every_public_name_is_exported():
    from lessonlib import plots

    assert set(plots.__all__) <= set(ll.__all__)
    assert [name for name in ll.__all__ if not hasattr(ll, name)] == []
    assert not hasattr(ll, "scater")
