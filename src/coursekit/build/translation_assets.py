"""Give the browser's scripts and stylesheets the course's translations."""

import json

from coursekit.config.settings import Settings
from coursekit.config.translations import PHRASES, slugify

MAX_CSS_PHRASE_LENGTH = 29  # stylesheets use only short labels


def build_translation_script(settings: Settings) -> str:
    return (
        f"const words = {json.dumps(settings.words)};\n"
        "export const word = (english, blanks = {}) =>\n"
        "  (words[english] ?? english).replace(/\\{(\\w+)\\}/g, (_, name) => blanks[name]);\n"
    )


def build_translation_css(settings: Settings) -> str:
    labels = (phrase for phrase in PHRASES if len(phrase) <= MAX_CSS_PHRASE_LENGTH and "{" not in phrase)
    variables = "".join(
        f"  --word-{slugify(label)}: {_quote_css_string(settings.translate(label))};\n" for label in labels
    )
    return f":root {{\n{variables}}}\n"


def _quote_css_string(text: str) -> str:
    escaped = (char if char.isalnum() or char == " " else f"\\{ord(char):06x} " for char in text)
    return f'"{"".join(escaped)}"'
