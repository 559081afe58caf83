"""`course present` and `course preview`, end to end."""

import io
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psutil
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from coursekit.processes import kill_process_tree
from coursekit.quarto import renderer
from coursekit.server.static import serve_site
from coursekit.toolchain.programs import find_quarto

pytestmark = pytest.mark.slow

TIMEOUT_MS = 270_000
DECK = """\
```{python}
import lessonlib as ll
```

First words: `{python} ll.lakes().debris_area[0]` and `{python} ll.sxx([1, 2, 3])`.

::: instructor
CANARY
:::
"""


CUES = """\
---
title: Cues
draft: true
show-notes: true
---

## A footnote

::: instructor
Ask first.^[CANARY one] Then this.[^a] [CANARY two]{.aside}

[^a]: CANARY three

::: aside
CANARY four
:::
:::

##

::: instructor
CANARY five names this untitled slide.
:::

## A heading

::: instructor
## CANARY six

---

CANARY seven
:::

## The last slide

Some words.
"""


@pytest.fixture
def page(page):
    """Extend the default timeout, because a navigation may wait for a build."""
    page.set_default_timeout(TIMEOUT_MS)
    return page


@contextmanager
def start_server(small_course, *arguments, deck=DECK):
    small_course.write("slides/01-a.qmd", deck)
    with small_course.start(*arguments, "--no-browser", "--port=0") as process:
        try:
            yield next(line.split()[1] for line in process.stdout if line.startswith("Serving"))
        finally:
            children = psutil.Process(process.pid).children(recursive=True)
            process.terminate()
    alive = psutil.wait_procs(children, timeout=60)[1]
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert not small_course.site.exists()


def test_present_never_projects_cues_and_tolerates_other_broken_decks(small_course, page):
    small_course.write("slides/02-fails.qmd", "`{python} 1 / 0`")
    small_course.write("slides/03-unreadable.qmd", ":::")
    with start_server(small_course, "present", "1", deck=CUES) as address:
        assert address.startswith("http://127.0.0.1:")
        with pytest.raises(HTTPError, match="403"):
            urlopen(Request(address, headers={"Host": "example.org"}))
        page.goto(address)
        page.wait_for_selector(".slide-menu-item", state="attached")
        assert page.evaluate("Reveal.getTotalSlides()") == 5
        assert not page.evaluate("Reveal.getConfig().showNotes")
        assert "".join(page.locator("aside.notes").all_text_contents()).count("CANARY") == 7
        page.locator("aside.notes").evaluate_all("notes => notes.forEach((each) => each.remove())")
        assert "CANARY" not in page.content()
        links = page.locator(".forms a").evaluate_all("links => links.map((link) => link.href)")
        reading_page, pdf, notebook = (urlopen(link).read() for link in links)
        assert b"Some words" in reading_page and b"Some words" in notebook
        assert b"CANARY" not in reading_page + notebook
        assert "CANARY" not in PdfReader(io.BytesIO(pdf)).pages[0].extract_text()
        assert b"CANARY" in urlopen(links[0].replace("/lectures/", "/instructor/lectures/")).read()
        assert b"Cues" in urlopen(address.partition("slides/")[0]).read()


def test_preview_keeps_its_position_and_recovers_from_an_infinite_loop(small_course, page):
    deck = "## One\n\n## Two\n\nFirst\n\n. . .\n\nSecond\n\n. . .\n\nThird\n\n"
    deck += "## Three\n\n::: instructor\nCANARY\n:::\n"
    loop = "\n```{python}\nopen('../work/looping', 'w').close()\nwhile True: pass\n```"

    def start_looping():
        small_course.write("work/keep", "")
        small_course.write("slides/01-a.qmd", deck + loop)
        for _ in range(TIMEOUT_MS // 100):
            if (small_course.root / "work/looping").exists():
                return (small_course.root / "work/looping").unlink()
            time.sleep(0.1)
        pytest.fail("the loop never began")

    with start_server(small_course, "preview", "a", "--cues", deck=deck) as address:
        page.goto(address + "#/two")
        page.wait_for_selector("#two.present")
        assert "CANARY" in page.content()
        page.keyboard.press("Space")
        start_looping()
        small_course.write("slides/01-a.qmd", deck.replace("Two", "Renamed"))
        expect(page.locator("#renamed.present .fragment.visible")).to_have_count(1, timeout=TIMEOUT_MS)
        start_looping()


def test_preview_reloads_for_every_kind_of_input(small_course, page):
    changes = [
        ("slides/01-a.qmd", "First", "Other", "Other words: 121 and 2.0"),
        ("data/lakes.csv", "442,121", "442,987", "987 and 2.0"),
        ("src/lessonlib/algebra.py", "(x - x.mean()) ** 2", "(x - x.mean()) ** 0", "987 and 3.0"),
        ("slides/01-a.qmd", "ll.sxx", "ll.oops", "has no attribute 'oops'"),
        ("slides/01-a.qmd", "ll.oops([1, 2, 3])", "int(open('../worksheets/n').read())", "987 and 4."),
        ("worksheets/n", "4", "3", "987 and 3."),
    ]
    small_course.write("worksheets/n", "4")
    with start_server(small_course, "preview", "a") as address:
        page.goto(address)
        assert "CANARY" not in page.content()
        for name, old, new, expected in changes:
            small_course.replace(name, old, new)
            expect(page.locator("body")).to_contain_text(expected, timeout=TIMEOUT_MS)
        assert b"987 and 3." in urlopen(address.replace("slides/", "lectures/")).read()


def test_reused_renderer_gives_the_same_output_as_a_new_one(small_course):
    small_course.write("_environment", "COLOUR=red")
    small_course.write("slides/01-a.qmd", "---\nlang: de\nlogo: x.png\n---\n\n## First\n\n{{< env COLOUR >}}")
    renderer.close_renderers()
    assert "red" in (small_course.build({"slides/01-a"}).site / "slides/01-a.html").read_text("utf-8")
    (small_course.root / "_environment").unlink()
    small_course.write(
        "slides/01-a.qmd", "---\ntitle: New\n---\n\n## Second\n\n$x$^[Note] {{< env COLOUR none >}}"
    )
    second = (small_course.build({"slides/01-a"}).site / "slides/01-a.html").read_text("utf-8")
    (pooled_renderer,) = list(renderer._drain_idle_renderers())
    assert pooled_renderer.render_count == 2
    pooled_renderer.close()
    assert not pooled_renderer.directory.exists()
    shutil.rmtree(small_course.root / ".build/targets")
    assert second == (small_course.build({"slides/01-a"}).site / "slides/01-a.html").read_text("utf-8")


def test_plain_quarto_preview_shows_the_deck_and_reloads(small_course, page):
    small_course.write("slides/01-a.qmd", DECK)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = [find_quarto().program, "preview", "--no-browser", "--port", str(port)]
    with subprocess.Popen(
        command, cwd=small_course.root, env=small_course.activated(), stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert any("Browse at" in line for line in server.stderr)
            page.goto(f"http://127.0.0.1:{port}/slides/01-a.html", timeout=TIMEOUT_MS)
            expect(page.locator("body")).to_contain_text("First words: 121")
            small_course.replace("data/lakes.csv", "442,121", "442,987")
            small_course.replace("slides/01-a.qmd", "First", "Other")
            expect(page.locator("body")).to_contain_text("Other words: 987", timeout=TIMEOUT_MS)
            assert "CANARY" not in page.content()
        finally:
            kill_process_tree(server.pid)


def test_next_port_is_used_when_the_default_is_busy(tmp_path, monkeypatch):
    (tmp_path / "index.html").write_text("here")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setattr("coursekit.server.static.DEFAULT_PORT", listener.getsockname()[1])
        with serve_site(tmp_path, port=None) as address:
            assert urlopen(address).read() == b"here"


def test_unknown_lecture_lists_the_choices(small_course):
    small_course.write("slides/01-a.qmd", DECK)
    assert small_course.run("present", "7") == (1, "course: No lecture matches '7'. Choose from: 01-a.\n")
