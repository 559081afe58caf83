"""Test the style with seaborn and IPython."""

import subprocess
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest
import seaborn as sns

import lessonlib as ll

XY = {"x": "bill_length", "y": "bill_depth"}
PLOTS = {
    "on one axes": lambda data: sns.scatterplot(data, **XY, hue="species"),
    "in facets": lambda data: sns.lmplot(data, **XY, hue="species", col="sex", ci=None),
    "with margins": lambda data: sns.jointplot(data, **XY),
    "with a colorbar": lambda data: (sns.heatmap(data.corr(numeric_only=True)), plt.tight_layout()),
    "on our axes": lambda data: (sns.regplot(data, **XY, ci=None, ax=ll.axes()), plt.tight_layout()),
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("plot", PLOTS)
def test_seaborn_draws_without_clipping_or_warnings(plot):
    plt.switch_backend("agg")
    with mpl.rc_context():
        ll.use_style()
        PLOTS[plot](ll.penguins().dropna())
        figure = plt.gcf()
        figure.draw_without_rendering()
        assert figure.bbox_inches.padded(0.05).count_contains(figure.get_tightbbox().corners()) == 4
    plt.close("all")


@pytest.mark.parametrize(("image_format", "width"), [("", 730), ("retina", 1460)])
def test_notebook_preserves_image_format_and_figure_size(image_format, width):
    code = f"""
import base64, io, PIL.Image
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.enable_gui = lambda gui=None: None
shell.enable_matplotlib("inline")
if {image_format!r}:
    from matplotlib_inline.backend_inline import set_matplotlib_formats
    set_matplotlib_formats({image_format!r})
import lessonlib as ll
ll.use_style()
data, _ = shell.display_formatter.format(ll.scatter([1, 2], [1, 2]).figure)
print(PIL.Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).width)
"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) == pytest.approx(width, abs=1)
