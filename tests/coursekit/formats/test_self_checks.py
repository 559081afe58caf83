"""The accepted syntaxes of a self-check, and the errors for a malformed one."""

import pytest

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.formats.practice import move_practice_to_end
from coursekit.parsing.blocks import Text, walk_blocks
from coursekit.parsing.conditions import filter_for_format
from coursekit.parsing.loader import load_document


@pytest.fixture(scope="module")
def convert_self_check(make_course):
    small_course = make_course()

    def convert_self_check(body):
        small_course.write("slides/01-a.qmd", f"## Slide\n\n::: self-check\n{body}\n:::\n")
        course = Course(small_course.root)
        blocks = load_document(course, small_course.root / "slides/01-a.qmd").blocks
        return [
            block.text
            for block in walk_blocks(move_practice_to_end(blocks, course.settings))
            if isinstance(block, Text)
        ]

    return convert_self_check


@pytest.mark.parametrize(
    "options",
    [
        "- [ ] It falls.\n  Look again.\n- [x] It rises.\n  The slope is\n  positive.",
        "* [] It falls.\n\n    Look again.\n\n* [X] It\n  rises.\n\n  The slope is\n  positive.\n",
        "1. [ ] It falls.\n   - Look again.\n2. [x] It\n   rises.\n   - The slope is positive.",
        "- [ ] It falls.\n  > Look again.\n- [x] It rises.\n\tThe slope is positive.",
    ],
)
def test_option_syntaxes_are_equivalent(convert_self_check, options):
    texts = [
        " ".join(text.replace("\\", "").split())
        for text in convert_self_check(f"Which?\n\n- a fact\n\n{options}")
    ]
    assert texts[1] == "Which? - a fact"
    assert texts[4:6] == ["**A.** It falls.", "**B.** It rises."]
    assert texts[-3:-1] == ["**1B. Right.** The slope is positive.", "**1A. No.** Look again."]


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("", 3, "ends with its options"),
        ("Which?\n\n- One\n- Two", 3, "ends with its options"),
        ("- [x] A\n  Why.\n- [ ] B\n  Why.", 4, "no question"),
        ("Which?\n\n- [x] A\n  Why.", 6, "this has 1"),
        ("Which?\n\n- [ ] A\n  Why.\n- [ ] B\n  Why.", 6, "mark one option"),
        ("Which?\n\n- [x] A\n  Why.\n- [x] B\n  Why.", 8, "This has 2"),
        ("Which?\n\n- [x] A\n  Why.\n- [ ] B\n- [ ] C\n  Why.", 8, "a reason indented"),
        ("Which?\n\n- [x] A\n  Why.\n- [ ] B\n  Why.\n- C\n  Why.", 10, "start an option with"),
        ("Which?\n\n- [x] A\nWhy.\n- [ ] B\n  Why.", 7, "indent its reason"),
    ],
)
def test_malformed_self_check_is_rejected_at_its_line(convert_self_check, body, line, message):
    with pytest.raises(CourseError, match=f"01-a.qmd:{line}: .*{message}"):
        convert_self_check(body)


@pytest.mark.parametrize(("format_name", "is_visible"), [("html", False), ("typst", True), ("ipynb", False)])
def test_conditional_practice_appears_only_in_its_format(small_course, format_name, is_visible):
    small_course.write(
        "slides/01-a.qmd",
        '::: {.content-visible when-format="typst"}\n::: exercise\nDraw it.\n\n'
        "::: self-check\nWhich?\n\n- [x] Up\n  Rising.\n- [ ] Down\n  Falling.\n:::\n:::\n:::",
    )
    course = Course(small_course.root)
    blocks = move_practice_to_end(load_document(course, course.decks[0]).blocks, course.settings)
    text = repr(filter_for_format(blocks, format_name))
    assert [fragment in text for fragment in ("Draw it.", "Which?", "Rising.")] == [is_visible] * 3
