"""Post-process matplotlib's SVG, from which every output format takes its figures."""

import itertools
import re

FONT_FAMILY = "'Source Sans 3', sans-serif"
SAME_STYLE_POINTS = re.compile(
    r'<use [^>]*?( style="[^"]*")/>(?:<use [^>]*?\1/>)+'
)  # a run that repeats one style
POINT_CLOUD = re.compile(r'<g( style="[^"]*")>((?:<use xlink:href="#\w+" x="[^"]*" y="[^"]*"/>){50,})</g>')
GRID_LINE = re.compile(r'(<g id="[xy]tick_\d+">\s*<g id="line2d_\d+">\s*<path [^>]*?) clip-path="[^"]*"')
SAME_CLIP_PATHS = re.compile(r'<path [^>]*?( clip-path="[^"]*")[^>]*/>(?:<path [^>]*?\1[^>]*/>)+')


def minify_svg(svg: str) -> str:
    """Shrink `svg` to about a third of its size, set the course's font, and make it deterministic."""
    svg = svg[svg.index("<svg") :]
    svg = re.sub(
        r"<metadata>.*?</metadata>|<defs>\s*<style.*?</style>\s*</defs>|<!--.*?-->", "", svg, flags=re.DOTALL
    )
    svg = svg.replace("<svg ", f'<svg stroke-linejoin="round" font-family="{FONT_FAMILY}" ', 1)
    svg = re.sub(r'<g id="patch_1">.*?</g>', "", svg, count=1, flags=re.DOTALL)  # the page is the background
    svg = GRID_LINE.sub(r"\1", svg)  # grid lines lie within their axes, and clipping is slow to paint
    # Ids are random or hash the last digits of a position. Number those in use, and drop the others.
    used_ids = dict.fromkeys(re.findall(r'(?:url\(|href=")#([\w-]+)', svg))
    short_ids = {name: f"i{number}" for number, name in enumerate(used_ids)}

    def minify_tag(tag: re.Match[str]) -> str:
        text = re.sub(
            r' id="([^"]*)"',
            lambda match: f' id="{short_ids[match[1]]}"' if match[1] in short_ids else "",
            tag[0],
        )
        text = re.sub(r'(url\(|href=")#([\w-]+)', lambda match: f"{match[1]}#{short_ids[match[2]]}", text)
        text = re.sub(
            r' (d|width|height)="[^"]*"', lambda match: re.sub(r"(\.\d\d)\d+", r"\1", match[0]), text
        )
        text = re.sub(r' ([xy])="(-?[\d.]+)"', lambda match: f' {match[1]}="{float(match[2]):z.1f}"', text)
        text = re.sub(
            r""" transform="rotate\(-0 [^"]*"|font-family: [^;"]*DejaVu Sans'[^;"]*;? ?""", "", text
        )
        text = re.sub(r' d="[^"]*"', lambda match: re.sub(r"\s*([MLCQz])\s*", r"\1", match[0]), text)
        return " ".join(text.split()).replace(": ", ":").replace("; ", ";")

    svg = re.sub(r">\s*\n\s*<", "><", re.sub(r"<[^>]+>", minify_tag, svg)).strip()
    svg = re.sub(r"<g>(<path [^>]*/>)</g>", r"\1", svg)
    for pattern in (SAME_STYLE_POINTS, SAME_CLIP_PATHS):
        svg = pattern.sub(lambda run: f"<g{run[1]}>{run[0].replace(run[1], '')}</g>", svg)
    marker_numbers = itertools.count()
    return POINT_CLOUD.sub(
        lambda point_cloud: _convert_to_markers(point_cloud, f"m{next(marker_numbers)}"), svg
    )


def _convert_to_markers(point_cloud: re.Match[str], name: str) -> str:
    """Rewrite many points of one shape as the markers of an invisible polyline, at a quarter of the size."""
    shapes = set(re.findall(r'href="([^"]*)"', point_cloud[2]))
    if len(shapes) > 1:
        return point_cloud[0]
    points = " ".join(map(",".join, re.findall(r' x="([^"]*)" y="([^"]*)"', point_cloud[2])))
    markers = " ".join(f'marker-{position}="url(#{name})"' for position in ("start", "mid", "end"))
    return (
        f'<marker id="{name}" markerUnits="userSpaceOnUse" overflow="visible">'
        f'<use xlink:href="{shapes.pop()}"{point_cloud[1]}/></marker>'
        f'<polyline points="{points}" fill="none" {markers}/>'
    )


def inline_svg(svg: str, prefix: str, label: str, palette: dict[str, str]) -> str:
    """Adapt `svg` for embedding in a page, in the page's colours. `label` is its HTML-escaped alt text."""
    roles = {"#000000": "ink", "#ffffff": "paper"} | {colour: role for role, colour in palette.items()}

    def adapt_tag(tag: re.Match[str]) -> str:
        text = re.sub(
            r'( id="|url\(#|href="#)', rf"\1{prefix}", tag[0].replace("xlink:href", "href")
        )  # ids are shared by the whole page
        return re.sub(
            r"(?<=:)#[0-9a-f]{6}",
            lambda match: f"var(--{roles[match[0]]})" if match[0] in roles else match[0],
            text,
        )

    svg = re.sub(r"<[^>]+>", adapt_tag, svg[svg.index("<svg") :])
    width = re.search(r'width="([\d.]+pt)"', svg)
    size = f' style="--natural-width: {width[1]}"' if width else ""
    return f'<svg class="plot" role="img" aria-label="{label}"{size}' + svg.removeprefix("<svg")
