"""Read and validate `course.yml`."""

import re
from dataclasses import dataclass, field, fields
from pathlib import Path
lazy from difflib import get_close_matches

import yaml

from coursekit.config.translations import PHRASES
from coursekit.errors import CourseError

PLACEHOLDER = re.compile(r"\{[^{}]*\}|[{}]")
# For each setting, the pattern that its value must match and a description for the error message.
CONSTRAINTS = {
    "address": (r"https?://[\w.:\-]+(/[\w.~%/\-]*)?", "a web address such as https://example.org/regression"),
    "pages_repository": (r".*[/:].*", "a git address, such as git@github.com:NAME/site.git"),
    "theme": (r"dark|light", "dark or light"),
    "accent": (r"#[0-9a-f]{6}", 'a colour in quotes, such as "#2a9d8f"'),
    "solutions": (r"true|false|yes|no", "true or false"),
}


@dataclass(frozen=True)
class Settings:
    title: str = "Linear Regression"
    instructor: str = ""
    institution: str = ""
    address: str = ""  # ends in a slash
    theme: str = "dark"
    accent: str = ""
    solutions: bool = False
    pages_repository: str = ""
    words: dict[str, str] = field(default_factory=dict)

    def translate(self, phrase: str) -> str:
        """Return this course's wording of a phrase in `words.txt`."""
        return self.words.get(phrase, phrase)


def read_settings(path: Path) -> Settings:
    """Read `path`, and raise `CourseError` for an unknown setting or an invalid value."""
    source = path.read_text(encoding="utf-8-sig")
    try:
        mapping = yaml.load(source, yaml.BaseLoader) or {}  # every scalar stays a string
    except yaml.YAMLError as error:
        raise CourseError(
            f"{path.name} is not valid YAML. Put text with a colon in quotes.\n{error}"
        ) from None
    translations = (
        _validate_translations(mapping.pop("words", "") or {}, path) if isinstance(mapping, dict) else {}
    )
    if not isinstance(mapping, dict) or not all(isinstance(value, str) for value in mapping.values()):
        raise CourseError(f'{path.name} must hold one setting a line, as name: "value".')
    if re.search(r"^accent:\s+#[0-9a-f]{3}", source, re.MULTILINE | re.IGNORECASE):
        raise CourseError(f"{path.name}: put the accent colour in quotes, or YAML reads it as a comment.")

    names = [setting.name for setting in fields(Settings)]
    values = {name.lower(): " ".join(value.split()) for name, value in mapping.items() if value.strip()}
    for name, value in values.items():
        if name not in names:
            raise CourseError(f"{path.name}: there is no setting '{name}'. There are: {', '.join(names)}.")
        if name in CONSTRAINTS and not re.fullmatch(CONSTRAINTS[name][0], value, re.IGNORECASE):
            raise CourseError(f"{path.name}: {name} must be {CONSTRAINTS[name][1]}, not '{value}'.")
    return Settings(
        title=values.get("title", Settings.title),
        instructor=values.get("instructor", ""),
        institution=values.get("institution", ""),
        address=values["address"].rstrip("/") + "/" if "address" in values else "",
        theme=values.get("theme", Settings.theme).lower(),
        accent=values.get("accent", "").lower(),
        solutions=values.get("solutions", "").lower() in ("true", "yes"),
        pages_repository=values.get("pages_repository", ""),
        words=translations,
    )


def _validate_translations(translations: object, path: Path) -> dict[str, str]:
    """Check the `words:` mapping, and return its non-empty entries with whitespace normalized."""
    if not isinstance(translations, dict) or not all(isinstance(text, str) for text in translations.values()):
        raise CourseError(f'{path.name}: under words, write one a line, indented, as Lecture: "Vorlesung".')
    for phrase, translation in translations.items():
        if phrase not in PHRASES:
            suggestions = "; ".join(get_close_matches(phrase, PHRASES, n=3, cutoff=0))
            raise CourseError(
                f"{path.name}: unknown phrase '{phrase}' under words. The closest are: {suggestions}."
            )
        if unknown := set(PLACEHOLDER.findall(translation)) - set(PLACEHOLDER.findall(phrase)):
            raise CourseError(f"{path.name}: the phrase '{phrase}' has no placeholder {min(unknown)}.")
    return {phrase: " ".join(text.split()) for phrase, text in translations.items() if text.strip()}
