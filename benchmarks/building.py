"""`course render` and `course preview` against plain Quarto, on copies of the real course."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import yaml
from playwright.sync_api import Page

from benchmarks.timing import format_duration, measure_seconds, print_comparison, print_header, print_row
from coursekit.config.project import Course
from coursekit.scaffold.course import copy_course
from coursekit.toolchain.browser import open_browser
from coursekit.toolchain.programs import find_quarto

COURSE_COMMAND = [sys.executable, "-m", "coursekit"]
EDITED_DECK = "slides/02-inference.qmd"
# Each has a placeholder for a number, which makes every edit distinct and is visible on the slide.
TEXT_EDIT = "\n\n## Added\n\nEdit {}.\n"
CODE_EDIT = "\n\n## Added\n\n```{{python}}\nll.scatter(trees, debris + {0}, title='Edit {0}.')\n```\n"


def benchmark_builds() -> None:
    with _copy_course() as root, _copy_course() as plain:
        _convert_to_plain_quarto(plain)
        _run_quarto(plain, "render", "index.qmd")  # so that neither side pays for Quarto's first start
        cold = measure_seconds(partial(_run_render, root))
        print_header("Build", "Ours", "Against", "Ratio")
        print_comparison(
            "Cold, against plain `quarto render`",
            cold,
            measure_seconds(partial(_run_quarto, plain, "render")),
        )
        print_comparison(
            "Nothing changed, against our cold build", measure_seconds(partial(_run_render, root), 5), cold
        )
        for name, edit in [("words", TEXT_EDIT), ("code", CODE_EDIT)]:
            _append_text(root / EDITED_DECK, edit.format(0))
            print_comparison(
                f"One lecture's {name} edited, against our cold build",
                measure_seconds(partial(_run_render, root)),
                cold,
            )


def benchmark_preview() -> None:
    with _copy_course() as root, _copy_course() as plain, open_browser() as browser:
        _convert_to_plain_quarto(plain)
        deck_seconds = measure_seconds(partial(_run_quarto, plain, "render", EDITED_DECK, "--to=revealjs"), 3)
        print_header("Save to refreshed slide", "`course preview`", "`quarto render` of the deck", "Ratio")
        command = [*COURSE_COMMAND, "preview", EDITED_DECK, "--no-browser", "--port=0"]
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
            try:
                page = browser.new_page()
                page.goto(next(line.split()[1] for line in server.stdout or [] if line.startswith("Serving")))
                for name, edit, first in [("Words", TEXT_EDIT, 10), ("Code", CODE_EDIT, 20)]:
                    times = []
                    for number in range(first, first + 5):
                        page.wait_for_timeout(3000)  # an author looks before typing again
                        times.append(_measure_reload(page, root / EDITED_DECK, edit, number))
                    print_comparison(f"{name} edited", statistics.median(times), deck_seconds)
            finally:
                server.terminate()


def benchmark_many_lectures() -> None:
    print_header("Lectures", "Cold", "Cold, a lecture", "Nothing changed", "One lecture's words edited")
    for count in (12, 30):
        with _copy_course() as root:
            decks = Course(root).decks
            for number in range(len(decks), count):
                shutil.copy(decks[number % len(decks)], root / "slides" / f"{number + 1:02}-more.qmd")
            cold, unchanged = (
                measure_seconds(partial(_run_render, root)),
                measure_seconds(partial(_run_render, root), 3),
            )
            _append_text(root / EDITED_DECK, TEXT_EDIT.format(0))
            print_row(
                str(count),
                *map(
                    format_duration,
                    (cold, cold / count, unchanged, measure_seconds(partial(_run_render, root))),
                ),
            )


@contextmanager
def _copy_course() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as temporary:
        copy_course(Path(temporary, "course"))
        yield Path(temporary, "course")


def _convert_to_plain_quarto(root: Path) -> None:
    """Configure the same sources as a project without `course`: four formats, executed by Quarto."""
    config = Course(root).quarto_config
    config["project"] = {"type": "website", "render": config["project"]["render"]}
    config["execute"] = {"echo": False, "daemon": False}
    config["fig-format"], config["format"] = "svg", "html"
    del config["filters"]
    (root / "_quarto.yml").write_text(yaml.safe_dump(config))
    formats: dict[str, dict[str, object]] = {
        "revealjs": {"chalkboard": True},
        "html": {"output-ext": "page.html"},
        "typst": {},
        "ipynb": {},
    }
    formats = {name: options | {"fig-format": "svg"} for name, options in formats.items()}
    (root / "slides" / "_metadata.yml").write_text(yaml.safe_dump({"format": formats}, sort_keys=False))
    formula_sheet = root / "reference" / "formulas.qmd"
    formula_sheet.write_text(formula_sheet.read_text("utf-8").replace("course-typst", "typst"), "utf-8")


def _run_render(root: Path) -> None:
    subprocess.run([*COURSE_COMMAND, "render"], cwd=root, check=True, stdout=subprocess.DEVNULL)


def _run_quarto(root: Path, *arguments: str) -> None:
    process = find_quarto().run(*arguments, cwd=root, capture_output=True)
    if process.returncode:
        raise RuntimeError(process.stderr[-2000:])


def _append_text(deck: Path, text: str) -> None:
    deck.write_text(deck.read_text("utf-8") + text, "utf-8")


def _measure_reload(page: Page, deck: Path, edit: str, number: int) -> float:
    """Return the seconds from save to load, by the page's own timing, because Playwright notices later."""
    saved = time.time()
    _append_text(deck, edit.format(number))
    predicate = """words => document.querySelector(".reveal.ready")?.textContent.includes(words)
        && performance.getEntriesByType("navigation")[0].loadEventEnd"""
    loaded = page.wait_for_function(predicate, arg=f"Edit {number}.", polling=100).json_value()
    return float(page.evaluate("performance.timeOrigin") + loaded) / 1000 - saved
