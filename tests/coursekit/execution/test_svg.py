"""Minifying a figure must not change its appearance."""

import base64
import io

import matplotlib.pyplot as plt
import numpy as np
import resvg_py
from PIL import Image

from coursekit.execution.svg import minify_svg
from coursekit.formats.png import rasterize_svgs


def decode_pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), float)


def test_minified_point_cloud_renders_like_the_original(tmp_path):
    figure, ax = plt.subplots()
    ax.scatter(*np.random.default_rng(1).normal(size=(2, 2000)), alpha=0.3)
    ax.set_axis_off()
    original = io.StringIO()
    figure.savefig(original, format="svg")
    plt.close(figure)
    minified = minify_svg(original.getvalue())
    assert len(minified) < len(original.getvalue()) / 8
    expected = decode_pixels(
        bytes(resvg_py.svg_to_bytes(svg_string=original.getvalue(), dpi=96, background="#ffffff"))
    )
    assert (
        np.abs(decode_pixels(base64.b64decode(*rasterize_svgs([minified], tmp_path))) - expected).mean()
        < 1.3
        < (255 - expected).mean() / 8
    )
