"""A smoke test in Firefox, through WebDriver, since Playwright drives only its own build of Firefox."""

import json
import re
import subprocess
from http.client import HTTPConnection

import pytest

from coursekit.server.static import serve_site
from coursekit.toolchain.programs import install_from_conda_forge

pytestmark = pytest.mark.slow

FIREFOX, GECKODRIVER = "157.0", "0.37.1"
END, RIGHT = "\ue010", "\ue014"  # WebDriver's names for these keys
POLL_SCRIPT = """const done = arguments[0];
(function poll() {{ const value = {}; value ? done(value) : setTimeout(poll, 100); }})();"""
DECK = """---
title: In another browser
---

## Maths

The slope is $\\hat\\beta_1$.

## Live

```{python}
#| live: true
import sys
print(sys.platform, 6 * 7)
```

## Demonstration

```{python}
#| fig-alt: Samples.
import lessonlib as ll
ll.demo("resample")
```
"""


class Firefox:
    """The few WebDriver commands that these tests need."""

    def __init__(self, port, program):
        self.connection, self.path = HTTPConnection("127.0.0.1", port), "/session"
        options = {"binary": program, "args": ["-headless", "--width=1280", "--height=800"]}
        capabilities = {"moz:firefoxOptions": options, "timeouts": {"script": 360_000}}
        self.path += "/" + self.send("", capabilities={"alwaysMatch": capabilities})["sessionId"]

    def send(self, command, method="POST", **body):
        self.connection.request(method, self.path + command, json.dumps(body))
        response = self.connection.getresponse()
        value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def wait_until(self, expression):
        return self.send("/execute/async", script=POLL_SCRIPT.format(expression), args=[])

    def press(self, key):
        key_actions = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.send("/actions", actions=[{"type": "key", "id": "keys", "actions": key_actions}])

    def click(self, selector):
        [element] = self.wait_until(f"document.querySelector({selector!r})").values()
        self.send(f"/element/{element}/click")


@pytest.fixture(scope="module")
def firefox():
    browser = install_from_conda_forge("firefox", FIREFOX, "firefox")
    command = [install_from_conda_forge("geckodriver", GECKODRIVER, "geckodriver").program, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=browser.environment()) as driver:
        try:
            port = int(re.search(r"Listening on .*:(\d+)", driver.stdout.readline())[1])
            firefox = Firefox(port, browser.program)
            yield firefox
            firefox.send("", "DELETE")
        finally:
            driver.terminate()


def test_a_deck_a_live_cell_and_a_demonstration_work(small_course, firefox):
    small_course.write("slides/01-deck.qmd", DECK)
    with serve_site(small_course.build({"slides/01-deck"}).site) as address:
        firefox.send("/url", url=f"{address}slides/01-deck.html")
        firefox.wait_until("document.querySelector('.theme-button')")
        firefox.press(RIGHT)
        assert firefox.wait_until("document.querySelector('.present > p .katex')?.offsetWidth") > 10

        firefox.press(RIGHT)
        firefox.click("#live button.run")
        output = "document.querySelector('#live .live-output[aria-busy=false]')?.textContent"
        assert firefox.wait_until(output).strip() == "emscripten 42"

        firefox.press(END)
        readouts = "document.querySelector('#demonstration .demo-readouts')?.textContent"
        before = firefox.wait_until(readouts)
        firefox.click("#demonstration .demo-controls > button")
        assert firefox.wait_until(f"{readouts} !== {json.dumps(before)} && {readouts}") != before
