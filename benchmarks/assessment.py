"""Time `course grade` and `course export` on a ten-question assignment, as a lecturer runs them."""

import contextlib
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import lessonlib as ll
from benchmarks.timing import format_duration, measure_seconds, print_header, print_row
from lessonlib.teaching.recording import choose_variant

SETUP = "```{python}\nimport numpy as np\n\nimport lessonlib as ll\n\nll.use_style()\n```\n"
NUMERIC_QUESTION = """
::: {#ID .exercise points=2}
```{python}
rng = np.random.default_rng(seed)
x = rng.uniform(0, 10, 20)
y = 2 * x + rng.normal(0, 2, 20)
PLOT
```

Here $S_{xy} = `{python} ll.num(ll.sxy(x, y))`$ and $S_{xx} = `{python} ll.num(ll.sxx(x))`$. Find the slope.

::: claims
```{python}
ll.expect("ID", ll.slope(x, y), {"That is the reciprocal.": 1 / ll.slope(x, y)})
```
:::
:::
"""
OTHER_QUESTIONS = """
::: {#choice .self-check}
Least squares minimises

- [x] $\\sum e_i^2$
  That is its definition.
- [ ] $\\sum e_i$
  That has no minimum.
:::

::: {#written .exercise points=2}
Interpret a slope.

::: rubric
- 2: Compares means, with units.
:::
:::
"""
NUMERIC_NAMES = [f"slope-{index}" for index in range(8)]  # the first two have a figure


def benchmark_grading() -> None:
    print_header("Notebooks", "`course grade`", "For each notebook")
    with _create_course() as root:
        _run_course(root, "render", "homework")
        for count in (1, 300, 3000):
            archive = _write_submissions(root, count)
            arguments = ("grade", "homework", str(archive), "--to", f"grades/{count}")
            duration = measure_seconds(lambda arguments=arguments: _run_course(root, *arguments))  # type: ignore[misc]
            print_row(f"{count:,}", format_duration(duration), format_duration(duration / count))


def benchmark_papers() -> None:
    print_header("30 variants, with nothing cached", "`course export`")
    with _create_course() as root:
        duration = measure_seconds(lambda: _run_course(root, "export", "exam", "--variants", "30"))
        print_row("30 papers and 30 marking schemes", format_duration(duration))


@contextlib.contextmanager
def _create_course() -> Iterator[Path]:
    questions = [
        NUMERIC_QUESTION.replace("ID", name).replace("PLOT", "ll.scatter(x, y)" * (index < 2))
        for index, name in enumerate(NUMERIC_NAMES)
    ]
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary, "course")
        _run_course(Path.cwd(), "init", "--blank", str(root))
        (root / "assignments").mkdir(exist_ok=True)
        for name in ("homework", "exam"):
            source = f"---\ntitle: {name}\ntype: {name}\n---\n\n{SETUP}{''.join(questions)}{OTHER_QUESTIONS}"
            (root / "assignments" / f"{name}.qmd").write_text(source, "utf-8")
        yield root


def _write_submissions(root: Path, count: int) -> Path:
    """Write a zip of `count` copies of the published notebooks, each with a student's ID and answers."""
    notebooks = [
        json.loads(path.read_bytes()) for path in sorted(root.glob("_site/assignments/homework-*.ipynb"))
    ]
    path = root.parent / f"{count}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for index in range(count):
            cells = notebooks[choose_variant("homework", f"s{index}", len(notebooks)) - 1]["cells"]
            id_cell = next(
                source for cell in cells if "record_student" in (source := "".join(cell["source"]))
            )
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(id_cell.replace('""', f'"s{index}"'), {})
                for name in NUMERIC_NAMES:
                    ll.record_answer(name, 1.5 + index / count)
                ll.record_answer("choice", "AB"[index % 2])
                ll.record_answer("written", f"Answer {index}. " * 20)
            recorded = {"outputs": [{"output_type": "stream", "name": "stdout", "text": output.getvalue()}]}
            archive.writestr(f"student_{index}_1_homework.ipynb", json.dumps({"cells": [*cells, recorded]}))
    return path


def _run_course(directory: Path, *arguments: str) -> None:
    subprocess.run(
        [sys.executable, "-m", "coursekit", *arguments], cwd=directory, check=True, stdout=subprocess.DEVNULL
    )
