"""Rasterize figures, because Jupyter shows no SVG in an untrusted notebook.

resvg holds the GIL while it renders, which would stall the whole build, so this module runs as a subprocess.
"""

import base64
import io
import json
import subprocess
import sys
from pathlib import Path

lazy import resvg_py
lazy from PIL import Image

from coursekit.errors import CourseError


def rasterize_svgs(svgs: list[str], fonts: Path) -> list[str]:
    """Return each of `svgs` as a base64-encoded PNG, using only the font files in `fonts`."""
    if not svgs:
        return []
    command = [sys.executable, "-P", "-m", __name__, str(fonts)]
    process = subprocess.run(
        command, input=json.dumps(svgs), capture_output=True, text=True, errors="replace"
    )
    if process.returncode:
        raise CourseError(f"Could not rasterize a figure for the notebook. {process.stderr.strip()[-200:]}")
    return process.stdout.split()


def _rasterize_svg(svg: str, fonts: str) -> str:
    png = resvg_py.svg_to_bytes(
        svg_string=svg, dpi=96, background="#ffffff", skip_system_fonts=True, font_dirs=[fonts]
    )
    # A plot has few colours, so an indexed PNG is under half the size.
    image, buffer = Image.open(io.BytesIO(bytes(png))).convert("RGB"), io.BytesIO()
    image.quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(buffer, "PNG")
    return base64.b64encode(buffer.getvalue()).decode()


if __name__ == "__main__":
    for svg_source in json.load(sys.stdin):
        print(_rasterize_svg(svg_source, sys.argv[1]))
