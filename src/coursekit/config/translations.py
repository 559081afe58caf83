"""The phrases that a build adds to a course. `words:` in `course.yml` overrides any of `words.txt`."""

import re
from pathlib import Path

PHRASES = Path(__file__).with_name("words.txt").read_text("utf-8").splitlines()


def slugify(phrase: str) -> str:
    """Return the identifier of `phrase` in style sheets and templates."""
    return "-".join(re.findall(r"[a-z]+", phrase.lower()))
