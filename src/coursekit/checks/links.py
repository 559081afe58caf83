"""Validate links within the built site. Links to other sites are ignored."""

import html
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit


@dataclass
class LinkChecker:
    site: Path
    address: str
    unbuilt: set[str]  # files that this partial build omitted, and that a full build would write
    _anchors: dict[Path, set[str]] = field(default_factory=dict)

    def check_link(self, link: str) -> str | None:
        """Return a message if `link` points to a missing file or anchor."""
        if not link.startswith(self.address):
            return None
        url = urlsplit(link)
        name = unquote(url.path).lstrip("/") + ("index.html" if url.path.endswith("/") else "")
        name += "/index.html" if (self.site / name).is_dir() else ""
        if name in self.unbuilt:
            return None
        if not (self.site / name).is_file():
            return f"broken link: there is no {name}"
        anchor = unquote(url.fragment)
        if anchor.startswith("/"):  # a slide, by id or by number
            anchor = anchor.split("/")[1]
            anchor = "" if anchor.isdigit() else anchor
        if anchor and name.endswith(".html") and anchor not in self._get_anchors(self.site / name):
            return f"broken link: {name} has no #{anchor}"
        return None

    def _get_anchors(self, page: Path) -> set[str]:
        if page not in self._anchors:
            ids = re.findall(r'\s(?:id|name)="([^"]*)"', page.read_text("utf-8"))
            self._anchors[page] = {"top", *map(html.unescape, ids)}
        return self._anchors[page]
