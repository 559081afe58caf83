"""Turn the measurements that `measure.js` takes on one slide or page into diagnostic messages."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any

from coursekit.formats.theme import compute_contrast_ratio

type Measurements = dict[str, Any]  # JSON from `measure.js`

WIDTH, HEIGHT = 1280, 720
PHONE_WIDTH, PHONE_HEIGHT = 390, 844
FOOTER_HEIGHT = 44
MIN_FONT_SIZE = 18
MIN_CONTRAST_RATIO = {False: 4.5, True: 3}  # WCAG's minimum, by whether the text is large
PIXEL_TOLERANCE = 2  # allows for rounding and for italic overhang
INLINE_MATH = r"\$[^\s$](?:[^$]*[^\s$])?\$"
RAW_TEX = re.compile(
    r"""\\[A-Za-z]{2,} | \$\$ | [_^]\{ | \$[A-Za-z][_^]
      | \$(?=\s)(?:(?![A-Za-z]{3})[^$])*\$(?!\d)   # a space inside the dollars, and no word between them""",
    re.VERBOSE,
)


def check_slide(slide: Measurements, literal_text: str) -> Iterator[str]:
    yield from _check_overflow(slide)
    yield from _check_font_size(slide)
    if not (slide["notes"].strip() or slide["contents"]):
        yield "no notes: add a ::: notes block"
    yield from check_page(slide, literal_text)


def check_page(page: Measurements, literal_text: str) -> Iterator[str]:
    """Check a slide or a page. Apparent TeX is ignored if it occurs in `literal_text`."""
    yield from _check_tex(page, literal_text)
    yield from _check_figures(page)
    yield from _check_contrast(page)
    for text in page["stderr"]:
        if warning := re.search(r"\w*Warning\b.*", text):
            yield f"Python warning: {quote_excerpt(warning[0], 100)}"


def check_phone_layout(page: Measurements) -> Iterator[str]:
    clipped = [element for element in page["cut"] if element["hidden"] > PIXEL_TOLERANCE]
    for element in clipped:
        yield f"cut off on a phone: {quote_excerpt(element['what'])} loses {round(element['hidden'])} px"
    if page["sideways"] > PIXEL_TOLERANCE and not clipped:
        yield f"cut off on a phone: the page is {page['sideways']} px too wide"


def quote_excerpt(text: str, width: int = 50) -> str:
    line = " ".join(text.split())
    return f'"{textwrap.shorten(line, width, placeholder="") or line[:width]}{"…" * (len(line) > width)}"'


def _check_overflow(slide: Measurements) -> Iterator[str]:
    """Report only the largest overflow of each kind, since one long line or list displaces many elements."""
    beyond, footer, column = [], [], []
    frame = slide["frame"]
    for element in slide["pieces"]:
        outside = max(
            *(frame[edge] - element[edge] for edge in ("left", "top")),
            *(element[edge] - frame[edge] for edge in ("right", "bottom")),
        )
        if outside > PIXEL_TOLERANCE:
            beyond.append((outside, element["what"]))
            continue
        footer.append((element["bottom"] - frame["bottom"] + FOOTER_HEIGHT, element["what"]))
        edges = element["column"]
        column.append(
            (max(edges["left"] - element["left"], element["right"] - edges["right"]), element["what"])
        )
    clipped = [(box["hidden"], box["what"]) for box in slide["clippers"]]
    for overflows, template in (
        (beyond, "runs {} px beyond the slide"),
        ([] if beyond else footer, "runs {} px into the footer"),
        ([] if beyond else column, "spills {} px out of its column"),
        (clipped, "has {} px hidden inside a box that clips or scrolls"),
    ):
        pixels, description = max(overflows, default=(0, ""))
        if pixels > PIXEL_TOLERANCE:
            yield f"cut off: {quote_excerpt(description)} {template.format(round(pixels))}"


def _check_font_size(slide: Measurements) -> Iterator[str]:
    size, text = min(((round(run["size"], 1), run["text"]) for run in slide["texts"]), default=(99, ""))
    if size < MIN_FONT_SIZE:
        yield f"small text: {quote_excerpt(text)} is drawn at {size:g} px, under {MIN_FONT_SIZE}"


def _check_contrast(measurements: Measurements) -> Iterator[str]:
    ratios = [
        (compute_contrast_ratio(pair["colour"], pair["ground"]), pair) for pair in measurements["colours"]
    ]
    if failures := [(ratio, pair) for ratio, pair in ratios if ratio < MIN_CONTRAST_RATIO[pair["large"]]]:
        ratio, pair = min(failures, key=lambda failure: failure[0])
        yield (
            f"low contrast: {quote_excerpt(pair['text'])} is {pair['colour']} on {pair['ground']} "
            f"in the {pair['theme']} theme, {ratio:.1f} to 1"
        )


def _check_tex(measurements: Measurements, literal_text: str) -> Iterator[str]:
    for maths in measurements["maths"]:
        if maths["error"] or not maths["typeset"]:
            reason = quote_excerpt(maths["error"], 100) if maths["error"] else "not typeset"
            yield f"broken TeX{' in the notes' * maths['in_notes']}: {quote_excerpt(maths['tex'])} ({reason})"
    for prose in measurements["prose"]:
        # Pandoc would have typeset well-formed maths, so this was escaped deliberately, as in a column name.
        candidates = RAW_TEX.findall(re.sub(INLINE_MATH, "", prose["text"]))
        if matches := [match for match in candidates if match not in literal_text]:
            excerpt = quote_excerpt(prose["text"], 80)
            yield f"raw TeX{' in the notes' * prose['in_notes']}: {excerpt}, at {matches[0]}"


def _check_figures(measurements: Measurements) -> Iterator[str]:
    for figure in measurements["figures"]:
        if not figure["loaded"]:
            yield f"broken image: {figure['what']}"
        elif figure["height"] < PIXEL_TOLERANCE:
            yield f"cut off: the figure {quote_excerpt(figure['what'])} has no height"
        if not (figure["alt"].strip() or figure["decorative"]):
            yield f"no alt text: give {figure['what']} a fig-alt"
