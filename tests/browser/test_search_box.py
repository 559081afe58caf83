"""Test the search box and the glossary of a small course that is served under a sub-path."""

import re

import pytest
from playwright.sync_api import expect

from coursekit.server.static import serve_site

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=window.injected=1>"
DECK = f"""---
title: Fish & chips
---

## Outliers, outliers and more outliers

Outliers matter, so look for outliers. The Q-Q plot shows them.

## Definitions

An [outlier]{{.term aka="anomaly, *odd* {MARKUP}"}} lies far from the line.

## Tags

Write `{MARKUP}` for a picture. 回归分析很有用。
"""


@pytest.fixture(scope="module")
def site_url(make_course):
    course = make_course()
    course.write("slides/01-a.qmd", DECK)
    course.write("reference/glossary.qmd", "---\ntitle: Glossary\nsearch: false\n---\n\n::: glossary\n:::\n")
    course.build()
    with serve_site(course.root) as address:
        yield f"{address.rstrip('/')}/_site/"


@pytest.fixture
def search_page(site_url, page):
    page.goto(f"{site_url}reference/glossary.html")
    page.click("#quarto-search button")
    return page


@pytest.mark.parametrize(
    ("query", "anchor"),
    [
        ("outliers", "term-outlier"),
        ("what is an outlier?", "term-outlier"),
        ("anomalies", "term-outlier"),
        ("anomoly", "term-outlier"),
        ("pictu", "tags"),
        ("回归", "tags"),
        ("qq plots", "outliers-outliers-and-more-outliers"),
    ],
)
def test_first_result_is_the_expected_passage(search_page, query, anchor):
    search_page.fill("input.aa-Input", query)
    expect(search_page.locator(".aa-Item a").first).to_have_attribute("href", re.compile(rf"#{anchor}$"))
    expect(search_page.locator(".aa-Item a[href*=glossary]")).to_have_count(0)


def test_keyboard_opens_the_search_box_and_follows_a_result(site_url, page):
    page.goto(site_url)
    page.keyboard.press("/")
    expect(page.locator("input.aa-Input")).to_be_focused()
    page.keyboard.type("anomalies")
    expect(page.locator(".aa-Item a[href*='q=anomalies']").first).to_be_visible()
    page.keyboard.press("Enter")
    page.wait_for_url(f"{site_url}lectures/01-a.html*#term-outlier")
    expect(page.locator("#term-outlier")).to_be_in_viewport()


def test_markup_in_a_passage_or_synonym_stays_text(search_page):
    expect(search_page.locator(".synonyms")).to_contain_text(f"anomaly, *odd* {MARKUP}")
    search_page.fill("input.aa-Input", "pictures")
    result = search_page.locator(".aa-Item").first
    expect(result).to_contain_text(MARKUP)
    expect(result.locator("mark")).to_have_text("picture")
    expect(result.locator(".search-result-title")).to_have_text("Fish & chips")
    assert search_page.evaluate("window.injected") is None


def test_search_recovers_after_the_index_fails_to_load(search_page):
    search_page.route("**/search.json", lambda route: route.fulfill(status=503), times=1)
    with search_page.expect_event("pageerror"):
        search_page.fill("input.aa-Input", "out")
    search_page.fill("input.aa-Input", "outlier")
    expect(search_page.locator(".aa-Item a").first).to_be_visible()


def test_letter_index_links_to_a_heading(site_url, page):
    page.goto(f"{site_url}reference/glossary.html")
    page.click(".letter-index a")
    expect(page.locator(":target h2")).to_have_text("O")
