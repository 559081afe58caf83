"""Give each slide the id that Pandoc would, so that a deck and its chapter share their anchors."""

import html
import re
from dataclasses import replace
from itertools import chain, count

from coursekit.parsing.attributes import parse_attributes
from coursekit.parsing.blocks import Block, Heading, transform_blocks, walk_blocks

MARKUP = re.compile(
    r"""(?P<literal> `[^`]+` | \$[^$]+\$ | \\\W )
      | \^\[[^\]]*\] | \[\^[^\]]*\]                     # a footnote
      | (?<=\])\([^)]*\) | (?<=[\])`])\{[^}]*\}         # a link's target, or attributes
      | \{\{<.*?>\}\} | </?[a-z][^>]*> | \\[a-z]+
      | -{2,} | \.{3} | \b_+ | _+\b                     # dashes, an ellipsis, emphasis""",
    re.VERBOSE | re.IGNORECASE,
)


def get_anchor(heading: Heading) -> str:
    return parse_attributes(heading.attributes).identifier


def add_anchors(blocks: list[Block], slide_level: int = 2) -> list[Block]:
    """Give an id to each slide heading that has none."""
    headings = (block for block in walk_blocks(blocks) if isinstance(block, Heading))
    used_anchors = {"cover", *map(get_anchor, headings)}

    def add_anchor(block: Block) -> list[Block]:
        if not isinstance(block, Heading) or get_anchor(block):
            return [block]
        slug = _slugify_title(block.text)
        candidates = chain([slug], (f"{slug}-{number}" for number in count(1)))
        anchor = next(candidate for candidate in candidates if candidate not in used_anchors)
        used_anchors.add(anchor)
        if block.level > slide_level:
            return [block]  # Pandoc assigns the same id
        return [replace(block, attributes=f"{{#{anchor} {block.attributes[1:-1]}".strip() + "}")]

    return transform_blocks(blocks, add_anchor)


def _slugify_title(title: str) -> str:
    text = html.unescape(MARKUP.sub(lambda match: match["literal"] or "", title)).lower()
    return re.sub(r"^[\W\d_]+", "", "-".join(re.sub(r"[^\w\s.-]", "", text).split())) or "section"
