"""Export an assignment, or a lecture's self-checks, as printed papers or as a platform quiz."""

import logging
import re
from pathlib import Path

from coursekit.assessment.answer_keys import execute_export_variants, execute_self_checks
from coursekit.assessment.moodle import write_moodle_xml
from coursekit.assessment.papers import write_papers
from coursekit.assessment.private_paths import require_private_path
from coursekit.assessment.qti import write_qti_zip
from coursekit.assessment.quiz import create_quiz
from coursekit.config.project import Course
from coursekit.parsing.loader import load_document
from coursekit.publishing.export_files import is_unchanged_export, write_exports
from coursekit.questions.assignment import AssignmentType, validate_variant_count
from coursekit.questions.bank import QuestionBank
from coursekit.toolchain.npm_packages import install_browser_packages

logger = logging.getLogger(__name__)

QUIZ_FORMATS = {"moodle": (write_moodle_xml, "-moodle.xml"), "qti": (write_qti_zip, "-qti.zip")}


def export_questions(
    course: Course, source: Path, format_name: str, variant_count: int | None, output_directory: Path
) -> list[Path]:
    """Write the questions of the assignment or deck `source` in `format_name`, and return the paths."""
    fonts, document = install_browser_packages(course) / "fonts", load_document(course, source)
    if source in course.decks:
        questions = [execute_self_checks(course, source)]
    else:
        assignment = QuestionBank(course).load_assignment(source)
        if assignment.is_graded:
            require_private_path(course, output_directory, "exports")
        is_single_paper = format_name == "pdf" and assignment.type is AssignmentType.LAB
        default_count = 1 if is_single_paper else assignment.variant_count
        count = (
            default_count if variant_count is None else validate_variant_count(variant_count, "--variants")
        )
        variants = execute_export_variants(course, assignment, count)
        questions = [variant.questions for variant in variants]
        if count > 1 and len({variant.version for variant in variants}) == 1:
            logger.info("No question reads `seed`, so all %s variants are the same.", count)

    if format_name in QUIZ_FORMATS:
        write_quiz, suffix = QUIZ_FORMATS[format_name]
        title = str(document.front_matter.get("title") or source.stem)
        files = {source.stem + suffix: write_quiz(create_quiz(course, source, title, questions, fonts))}
    else:
        files = write_papers(course, document, variants, fonts)
    write_exports({output_directory / name: content for name, content in files.items()})
    for path in (
        output_directory.iterdir() if format_name == "pdf" else ()
    ):  # an earlier export had more variants
        is_paper = re.fullmatch(rf"{re.escape(source.stem)}-(paper|scheme)-\d+\.pdf", path.name)
        if is_paper and path.name not in files and is_unchanged_export(path):
            path.unlink()
    return [output_directory / name for name in files]
