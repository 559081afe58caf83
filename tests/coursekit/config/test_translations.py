"""`words.txt` lists every phrase that a build adds, and a course can override any of them."""

import re

import pytest

from coursekit.config.settings import read_settings
from coursekit.config.translations import PHRASES, slugify
from coursekit.errors import CourseError


def test_phrase_list_matches_the_phrases_in_use(course):
    files = [
        *course.root.glob("src/coursekit/**/*.py"),
        *course.root.glob("_extensions/course/**/*.*"),
        course.root / "styles.css",
    ]
    source = "\n".join(path.read_text("utf-8") for path in files if "node_modules" not in path.parts)
    requested = set(re.findall(r"""\b(?:word|translate)\(\s*"([^"]+)"\s*[,)]""", source))
    css_slugs = set(re.findall(r"var\(--word-([a-z-]+)", source))
    assert len(requested) > 20
    assert requested - set(PHRASES) == css_slugs - set(map(slugify, PHRASES)) == set()
    assert [phrase for phrase in PHRASES if phrase not in source and slugify(phrase) not in css_slugs] == []
    assert len(set(PHRASES)) == len(PHRASES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Lectur: x", "unknown phrase 'Lectur' under words. The closest are: Lecture"),
        ("Lecture: 'a {b}'", "has no placeholder {b}"),
        ("- a", "one a line"),
    ],
)
def test_invalid_translation_is_reported(tmp_path, text, message):
    (tmp_path / "course.yml").write_text(f"words:\n  {text}")
    with pytest.raises(CourseError, match=re.escape(message)):
        read_settings(tmp_path / "course.yml")
