"""Write a new deck from a template, with its data file if it has one."""

import json
import logging
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.filesystem import create_new_files
from coursekit.importers.request import ImportRequest
from coursekit.quarto.markdown import escape_markdown
lazy from coursekit.scaffold.data_lecture import build_data_lecture

logger = logging.getLogger(__name__)

TEMPLATE_DIRECTORY = Path(__file__).parent / "lecture_templates"
MAX_SLUG_LENGTH = 50


class NewLecture(NamedTuple):
    name: str
    report: list[str]


def create_lecture(
    course: Course, name: str, request: ImportRequest | None = None, model: str | None = None
) -> NewLecture:
    """Write the starter deck or, given `request`, a deck that fits `model` to the imported data."""
    stem, title = _parse_name(course, name)
    templates = {path.stem: path.read_text("utf-8") for path in TEMPLATE_DIRECTORY.glob("*.qmd")}
    files: dict[Path, str | Path] = {}
    deck, report = templates["starter"], [f"Wrote slides/{stem}.qmd"]
    if request:
        logger.info("Reading %s", request.data)
        lecture = build_data_lecture(request, model, templates)
        deck, files[course.root / "data" / f"{stem}.csv"] = lecture.deck, lecture.csv
        report += [f"Wrote data/{stem}.csv", *lecture.report]
    # No text from the imported file is written into the deck, which reads names and groups at render time.
    deck = deck.replace("@NAME@", stem).replace(
        "@TITLE@", json.dumps(escape_markdown(title), ensure_ascii=False)
    )
    create_new_files(files | {course.root / "slides" / f"{stem}.qmd": deck}, "Choose another name.")
    return NewLecture(stem, report)


def _parse_name(course: Course, name: str) -> tuple[str, str]:
    """Return the file stem and the title."""
    title = " ".join(name.removesuffix(".qmd").split())
    numbered = re.fullmatch(r"(\d{1,2})(?:[-_ ]|[.:)] )[-– ]*(.+)", title)
    title = numbered[2] if numbered else title
    if not title:
        raise CourseError('Give the lecture a name, as in: course new "Logistic regression"')
    if re.fullmatch(r"[a-z0-9]+([-_][a-z0-9]+)*", title):  # written as a file name
        title = re.sub(r"[-_]", " ", title).capitalize()
    decks_by_number = {int(match[0]): deck for deck in course.decks if (match := re.match(r"\d+", deck.stem))}
    number = int(numbered[1]) if numbered else max(decks_by_number, default=0) + 1
    if number in decks_by_number:
        raise CourseError(
            f"Lecture {number} is already {course.get_relative_path(decks_by_number[number])}. "
            "Start the name with an unused number, or omit the number to use the next one."
        )
    return f"{number:02}-{_slugify(title)}", title


def _slugify(title: str) -> str:
    """Join the letters and digits with hyphens. Latin letters lose their accents; other scripts are kept."""
    unaccented = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", title).casefold())
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", unaccented))
    return "-".join(words)[:MAX_SLUG_LENGTH].rstrip("-") or "lecture"
