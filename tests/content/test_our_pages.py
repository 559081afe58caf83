"""Test this course's reference pages. Each test skips if a copy of the course has removed its page."""

import os
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pypdf import PdfReader

import lessonlib as ll
from coursekit.build.documents import load_and_execute
from coursekit.parsing.blocks import find_cells


def read_reference_page(course, filename):
    path = course.root / "reference" / filename
    if not path.exists():
        pytest.skip(f"this course has no {filename}")
    return path.read_text("utf-8")


def test_formula_sheet_fits_two_pages(course, built):
    read_reference_page(course, "formulas.qmd")
    front, back = (page.extract_text() for page in PdfReader(built.site / "reference/formulas.pdf").pages)
    assert "By QR" in front
    assert all(
        label in back for label in ("Wald statistic", "Sensitivity", "Specificity", "Rate ratio", "ICC")
    )


def build_r_table_namespace():
    """Return the data and the fitted models that the R table's expressions refer to."""
    rng = np.random.default_rng(1)
    row_count = 120
    x, z = rng.normal(size=(2, row_count))
    y = 20 + x + z + np.tile([-3, -1, 0, 1, 2, 4], row_count // 6) + rng.normal(size=row_count)
    d = pd.DataFrame({"x": x, "z": z, "y": y, "g": list("abcdef") * (row_count // 6)})
    d = d.assign(
        w=rng.uniform(1, 2, row_count),
        t=rng.uniform(1, 2, row_count),
        yes=(y > np.median(y)).astype(int),
        k=rng.poisson(np.exp(1 + x / 2) * rng.gamma(2, 1 / 2, row_count)),
    )
    family = sm.families.Poisson()
    return {
        "d": d,
        "new": pd.DataFrame({"x": [-1.0, 1.0]}),
        "X": ll.design_matrix(d.x),
        "family": family,
        "fit": ll.fit(d.x, d.y),
        "model": smf.ols("y ~ x", d).fit(),
        "fit2": ll.linear("y ~ x + z", d),
        "model2": smf.ols("y ~ x + z", d).fit(),
        "logistic": ll.logistic("yes ~ x", d),
        "logit": smf.logit("yes ~ x", d).fit(disp=False),
        "poisson": ll.fit_glm("k ~ x", d),
        "glm": smf.glm("k ~ x", d, family=family).fit(),
        "mixed": ll.fit_mixed_model("y ~ x", d, groups="g"),
        "mixedlm": smf.mixedlm("y ~ x", d, groups="g").fit(),
    }


def test_r_table_runs_and_its_python_columns_agree(course):
    page = read_reference_page(course, "r-to-python.qmd")
    namespace = build_r_table_namespace()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], namespace)
    rows = [re.findall(r"`(.+?)`", line)[1:] for line in page.splitlines() if line.startswith("| `")]
    assert len(rows) > 30
    for row in rows:
        actual, *references = (eval(code, namespace) for code in row)
        if isinstance(actual, ll.Band):
            actual = np.column_stack([actual.lower, actual.upper])
        for expected in references:
            if hasattr(actual, "coef"):
                # statsmodels appends alpha, or the group variance, to the coefficients.
                actual, expected = actual.coef, expected.params.iloc[: len(actual.coef)]
            # statsmodels' REML optimiser has a looser tolerance than its other fits.
            np.testing.assert_allclose(
                actual, expected, rtol=1e-3 if "mixed" in row[0] else 1e-6, err_msg=row[0]
            )
    plt.close("all")


def run_project_steps(course, replacements):
    """Run the project's public cells with `replacements` applied to their code, and return the namespace."""
    public_source = read_reference_page(course, "project.qmd").partition("::: instructor")[0]
    code = "\n".join(re.findall(r"^```\{python\}\n(.*?)^```", public_source, re.DOTALL | re.MULTILINE))
    for original, replacement in replacements.items():
        assert original in code
        code = code.replace(original, replacement)
    namespace = {}
    with plt.rc_context():
        exec(code, namespace)
    plt.close("all")
    return namespace


@pytest.mark.parametrize(
    ("formula", "fit_function", "expected_output"),
    [
        ("body_mass ~ sex", "ll.linear", "Model: RMSE 710.7"),
        ("log(body_mass) ~ sex + species", "ll.linear", "Coverage of 95% prediction intervals: 9"),
        ("sex ~ body_mass + species", "ll.logistic", "Sensitivity: "),
        ("body_mass ~ sex + species", "ll.fit_glm", "Dispersion: "),
    ],
)
def test_project_runs_for_each_outcome_type(course, capsys, formula, fit_function, expected_output):
    replacements = {"body_mass ~ sex + species": formula, "= ll.linear": f"= {fit_function}"}
    namespace = run_project_steps(course, replacements)
    assert expected_output in capsys.readouterr().out
    assert namespace["fit"].n < namespace["final_fit"].n == len(namespace["complete"])


def test_project_reads_a_csv_and_ignores_missing_values_in_unused_columns(course, tmp_path):
    penguins = ll.penguins().dropna()
    csv_path = tmp_path / "penguins.csv"
    penguins.assign(comment=np.nan).to_csv(csv_path, index=False)
    namespace = run_project_steps(
        course, {"ll.penguins()  # or ": "", '"your-file.csv"': repr(str(csv_path))}
    )
    assert namespace["final_fit"].n == len(penguins)


def test_worked_example_is_private_and_its_claims_hold(course):
    read_reference_page(course, "project.qmd")
    path = course.root / "reference/project.qmd"
    (public, _), (private, run) = (load_and_execute(course, path, instructor=flag) for flag in (False, True))
    assert len(run.claims) >= 5
    assert [sentence for sentence, holds in run.claims if not holds] == []
    assert [
        output
        for cell in find_cells(private.blocks)
        for output in cell.outputs
        if output.get("name") == "stderr"
    ] == []
    assert ["Marking guide" in repr(document) for document in (public, private)] == [False, True]


@pytest.mark.skipif(not os.environ.get("EXPECT_OUR_LECTURES"), reason="a lecturer's site may be larger")
def test_site_is_under_50_megabytes(built):
    assert sum((built.site / name).stat().st_size for name in built.files) < 50e6
