"""Convert a built deck to one HTML file that embeds every resource it loads."""

import base64
import html
import mimetypes
import re
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

# Script content is matched as a unit, so it is not rewritten. Quarto leaves < and > unescaped in attributes.
TAG = re.compile(r"""<(script|style)\b([^>]*)>(.*?)</\1>|<([a-z][\w-]*)((?:[^>"]|"[^"]*")*)>""", re.DOTALL)
URL_ATTRIBUTE = re.compile(
    r'(?<=\s)((?:data-)?src|(?:xlink:)?href|poster|data|data-background-(?:image|video|iframe))="([^"]*)"'
)
STYLE_WITH_URL = re.compile(r'(?<=\sstyle=")[^"]*url\([^"]*')
SRCSET_ATTRIBUTE = re.compile(r'\ssrcset="[^"]*"')  # other sizes of the image in `src`
CSS_URL = re.compile(r"""url\(\s*(["']?)(?!data:|#)([^"')]+)\1\s*\)|(?<=@import )(["'])(.+?)\3""")
FALLBACK_FONT = re.compile(r"\.(eot|ttf|woff|svg)\b")  # each of the site's own fonts also comes as WOFF2
CHALKBOARD_IMAGE = re.compile(r"path \+ '(img/[\w-]+\.png)")
# Reveal splits a list of background videos at each comma, and a data URL contains one.
VIDEO_BLOB_SCRIPT = """<script>
for (const { dataset } of document.querySelectorAll("[data-background-video^='data:']")) {
  const [, type, text] = dataset.backgroundVideo.match(/^data:(.*?);base64,(.*)/);
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  dataset.backgroundVideo = URL.createObjectURL(new Blob([bytes], { type }));
}
</script>"""
MIME_TYPES = mimetypes.MimeTypes()  # not the system's table, which on Windows is often wrong
MIME_TYPES.add_type("image/webp", ".webp")


def build_standalone_html(site: Path, page_name: str, site_url: str) -> str:
    """Embed the resources of `page_name`. Links to other pages use `site_url`, or are dropped without one."""
    return _embed_in_page(site, site / page_name, site_url and site_url + quote(page_name))


def _embed_in_page(site: Path, page: Path, page_url: str, is_framed: bool = False) -> str:
    def rewrite_attribute(match: re.Match[str], element: str) -> str:
        name, url = match[1], html.unescape(match[2])
        if not _is_local(url):
            return match[0]
        if element == "a":
            return f'href="{html.escape(urljoin(page_url, url))}"' if page_url else "data-unpublished"
        if name == "data-background-video":
            url = url.partition(",")[0]  # the rest are other encodings of the same video
        source = f' data-source="{match[2]}"' if element == "link" else ""
        return f'{name}="{_create_data_url(site, page, url, is_framed) or match[2]}"{source}'

    def rewrite_style(match: re.Match[str]) -> str:
        return html.escape(_embed_in_css(site, page, html.unescape(match[0])))

    def rewrite_tag(match: re.Match[str]) -> str:
        element, attributes = match[1] or match[4], match[2] or match[5] or ""
        if element == "script" and 'type="module"' in attributes and "assets/site.js" in attributes:
            # Live cells and demonstrations need the site's Python, so they keep their rendered output.
            return '<script>document.documentElement.classList.add("stand-ins")</script>'
        attributes = URL_ATTRIBUTE.sub(lambda attribute: rewrite_attribute(attribute, element), attributes)
        attributes = STYLE_WITH_URL.sub(rewrite_style, attributes)
        attributes = SRCSET_ATTRIBUTE.sub("", attributes) if ' src="data:' in attributes else attributes
        prefix = VIDEO_BLOB_SCRIPT if element == "script" and "revealjs/dist/reveal.js" in match[2] else ""
        content = _embed_in_css(site, page, match[3]) if element == "style" else match[3]
        return f"{prefix}<{element}{attributes}>" + (f"{content}</{element}>" if match[1] else "")

    return TAG.sub(rewrite_tag, page.read_text("utf-8"))


def _is_local(url: str) -> bool:
    components = urlsplit(url)
    return bool(components.path) and not (components.scheme or components.netloc)


def _create_data_url(site: Path, referrer: Path, url: str, is_framed: bool = False) -> str | None:
    """Encode the file that `url` in `referrer` points to. Return None if `site` does not contain it."""
    name = unquote(urlsplit(url).path)
    path = (site / name.lstrip("/") if name.startswith("/") else referrer.parent / name).resolve()
    if not (_is_local(url) and path.is_file() and path.is_relative_to(site.resolve())):
        return None
    content = path.read_bytes()
    if path.suffix == ".css":
        content = _embed_in_css(site, path, content.decode()).encode()
    elif path.suffix == ".html" and not is_framed:  # a page in a frame has resources of its own
        content = _embed_in_page(site, path, "", is_framed=True).encode()
    elif path.parent.name == "reveal-chalkboard" and path.suffix == ".js":  # it loads images by relative path
        content = CHALKBOARD_IMAGE.sub(
            lambda match: f"'{_create_data_url(site, path, match[1])}", content.decode()
        ).encode()
    mime_type = MIME_TYPES.guess_type(path.name)[0] or "application/octet-stream"
    return f"data:{mime_type};base64,{base64.b64encode(content).decode()}"


def _embed_in_css(site: Path, stylesheet: Path, css: str) -> str:
    def embed_url(match: re.Match[str]) -> str:
        url = match[2] or match[4]
        is_bundled_font = "site_libs" in stylesheet.parts and "fonts" in f"{stylesheet.parent}/{url}"
        if is_bundled_font and FALLBACK_FONT.search(url):
            return match[0]
        data_url = _create_data_url(site, stylesheet, url)
        return f"url({data_url})" if data_url else match[0]

    return CSS_URL.sub(embed_url, css)
