"""Compile the PDF handout from the Typst source that filters/handout.lua wrote."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import override

lazy from PIL import ImageColor

from coursekit.config.project import Course
from coursekit.config.quarto_yaml import Metadata
from coursekit.diagnostics import Diagnostic
from coursekit.formats.theme import get_theme_colors
from coursekit.formats.writer import Conversion, FormatWriter

TEMPLATE_PATH = "_extensions/course/handout.typ"
MAX_QUOTED_FORMULA_LENGTH = 60


def create_template_config(course: Course, options: Metadata) -> Metadata:
    """Return the settings that handout.typ reads, from a document's `options`."""
    margin = options.get("margin")
    return {
        "palette": get_theme_colors(course, "light"),
        "language": str(options.get("lang", "en")).partition("-")[0],
        "paper": re.sub("^(?=letter|legal)", "us-", str(options.get("papersize", "a4")).lower()),
        "margin": {"rest": "2.2cm"} | (margin if isinstance(margin, dict) else {}),
    }


def list_named_colors() -> dict[str, str]:
    """Map each CSS colour name to its hexadecimal code."""
    return {name: "#" + bytes(ImageColor.getrgb(name)).hex() for name in list(ImageColor.colormap)}


class HandoutWriter(FormatWriter):
    @override
    def create_filter_options(self) -> Metadata:
        course, reading = self.course, self.reading
        options = course.quarto_config | reading.document.front_matter | reading.formats[self.output_format]
        site = course.settings.address or "../" * self.output_name.count("/")
        return {self.output_format.name: {"site": site}} | create_template_config(course, options)

    @override
    def convert(self, project: Path) -> Conversion:
        output = self.read_filter_output(project)
        images, image_errors = self.load_images(project, output.image_sources)
        errors = [*map(self._report_unsupported_math, output.unsupported_math), *image_errors]
        typst_source = f"{(project / TEMPLATE_PATH).read_text('utf-8')}\n{output.text}"
        config = json.loads((project / self.get_staged_name(".forms.json")).read_bytes())
        config["colours"] = list_named_colors()
        with tempfile.TemporaryDirectory(dir=project) as temporary:
            directory = Path(temporary)
            (directory / "order.json").write_text(json.dumps(config))  # the template reads it
            (directory / "handout.typ").write_bytes(typst_source.encode())
            for number, source in enumerate(output.image_sources, 1):
                (directory / f"course-picture-{number}").write_bytes(images[source].content)
            options = ["--diagnostic-format=short", f"--font-path={self.fonts}"]
            typst = subprocess.run(
                [output.typst_program, "compile", *options, "handout.typ", "handout.pdf"],
                cwd=directory,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
            if typst.returncode:
                return Conversion(None, [*errors, self._report_typst_error(typst_source, typst.stderr)])
            return Conversion((directory / "handout.pdf").read_bytes(), errors)

    def _report_unsupported_math(self, formula: str) -> Diagnostic:
        tex = " ".join(formula.split())
        excerpt = tex[:MAX_QUOTED_FORMULA_LENGTH] + "…" * (len(tex) > MAX_QUOTED_FORMULA_LENGTH)
        return self.create_diagnostic(
            formula, f"the PDF cannot typeset ${excerpt}$, and shows its source. Use simpler TeX."
        )

    def _report_typst_error(self, typst_source: str, stderr: str) -> Diagnostic:
        """Locate Typst's error at the last passage that starts before the failing line."""
        error = re.search(r"(?::(\d+):\d+: )?error: (.*)", stderr)
        preceding_source = "\n".join(typst_source.split("\n")[: int(error[1] or 0) if error else 0])
        anchors = re.findall(r"/\*passage (\S+)\*/", preceding_source)
        return self.create_diagnostic(
            f"{{#{anchors[-1]} .passage}}" if anchors else "",
            f"there is no PDF, because Typst failed: {error[2] if error else stderr}. Fix that, or "
            'put the failing content in a block ::: {.content-hidden when-format="typst"}',
        )
