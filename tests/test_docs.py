"""The manual agrees with the product."""

import os
import re
import runpy
import shlex

from coursekit.cli import parse_arguments

# A lecturer's copy of the course may have deleted anything in these directories.
CONTENT_PATH = re.compile(r"\b(slides|lectures|reference|data|questions|assignments|tests/content)/")


def list_manual_pages(course):
    return [course.root / "README.md", *sorted((course.root / "docs").glob("*.md"))]


def test_library_reference_is_up_to_date(course):
    script = runpy.run_path(str(course.root / "docs/make_library_page.py"))
    assert script["PAGE"].read_text("utf-8") == script["build_page"](), (
        "run: python docs/make_library_page.py"
    )


def test_links_point_to_existing_files(course):
    links = [
        (page, target)
        for page in list_manual_pages(course)
        for prose in [re.sub(r"(`+).*?\1", "", page.read_text("utf-8"), flags=re.DOTALL)]
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    ]
    assert len(links) > 10
    for page, target in links:
        is_optional = CONTENT_PATH.search(target) and not os.environ.get("EXPECT_OUR_LECTURES")
        assert is_optional or (page.parent / target).exists(), f"{page.name}: {target}"


def test_documented_commands_are_accepted(course):
    text = "\n".join(page.read_text("utf-8") for page in list_manual_pages(course)).replace("\\\n", "")
    commands = re.findall(r"^(?:course|python3 run\.py) (\w.*)", text, re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        assert callable(parse_arguments(shlex.split(command, comments=True)).run_command), command
