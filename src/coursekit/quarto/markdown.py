"""Write Markdown that Quarto renders as intended."""

import re

from coursekit.parsing.blocks import Div
lazy import lessonlib

# Without a query, Quarto rewrites a link to a notebook as a link to the page rendered from it.
DOWNLOAD_QUERY = "?download"
TITLED_BLOCK = re.compile(r"#(thm|lem|cor|prp|cnj|def|exm|exr|sol|rem|alg)-|(^|\.)(proof|remark)\b")


def escape_markdown(text: str) -> str:
    """Return Markdown that renders as exactly `text`."""
    # Quarto looks for shortcodes in a title after unescaping it, so word joiners separate the braces.
    without_shortcodes = text.replace("{{<", "{\u2060{<").replace(">}}", ">}\u2060}")
    return lessonlib.text(without_shortcodes)._repr_markdown_()


def uses_heading_as_title(div: Div) -> bool:
    """Return whether Quarto turns a leading heading in `div` into its title, as it does for a theorem."""
    return bool(TITLED_BLOCK.search(div.attributes))
