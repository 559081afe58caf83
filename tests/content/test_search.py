"""Search the real course in a browser, with queries as a student would type them."""

import json
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

MAX_FAILED_QUERY_COUNT = 3
# Each query, and the lecture that defines the term.
DEFINITION_QUERIES = [
    ("residual", "least-squares"),
    ("normal equations", "least-squares"),
    ("R2", "inference"),
    ("R-squared", "inference"),
    ("standard error", "inference"),
    ("p value", "inference"),
    ("Cook's distance", "diagnostics"),
    ("leverage", "diagnostics"),
    ("qq plot", "diagnostics"),
    ("heteroscedasticity", "diagnostics"),
    ("geometric mean", "transformations"),
    ("prediction interval", "prediction"),
    ("hat matrix", "design-matrix"),
    ("collinearity", "multiple-regression"),
    ("VIF", "multiple-regression"),
    ("interaction", "groups"),
    ("Simpson's paradox", "groups"),
    ("collider", "cause"),
    ("bootstrap", "resampling"),
    ("AIC", "model-choice"),
    ("odds ratio", "logistic"),
    ("logit", "logistic"),
]


def read_student_queries():
    """Map each query to the lecture numbers or page names that answer it."""
    lines = Path(__file__).with_name("search_queries.txt").read_text("utf-8").splitlines()
    rows = (line.split(" | ") for line in lines if not line.startswith("#"))
    return {query: tuple(pages.split()) for query, pages in rows}


def run_query(page, query):
    """Type `query`, and return the URLs of the results in the order shown."""
    page.fill("input.aa-Input", query)
    # Quarto adds the query to each link, which distinguishes these results from the previous ones.
    # It also shows "No results" while a search is pending, so only a timeout means that there are none.
    with suppress(PlaywrightTimeoutError):
        page.wait_for_function(
            """query => [...document.querySelectorAll(".aa-Item a")]
                .some(link => new URL(link.href).searchParams.get("q") === query)""",
            arg=query,
        )
    urls = page.locator(".aa-Item a").evaluate_all("links => links.map(link => link.href)")
    page.fill("input.aa-Input", "")
    expect(page.locator(".quarto-search-no-results.no-query")).to_be_attached()
    return [urlsplit(url) for url in urls]


@pytest.fixture
def search_page(address, page):
    page.goto(address)
    page.click("#quarto-search button")
    return page


def test_student_queries_are_answered_in_the_first_three_results(search_page):
    queries = read_student_queries()
    assert len(queries) == 60
    failures = {}
    for query, expected_prefixes in queries.items():
        page_names = [Path(url.path).stem for url in run_query(search_page, query)[:3]]
        if not any(name.startswith(expected_prefixes) for name in page_names):
            failures[query] = page_names
    assert len(failures) <= MAX_FAILED_QUERY_COUNT, failures


def test_definition_is_the_first_result(search_page, subtests):
    for query, lecture in DEFINITION_QUERIES:
        with subtests.test(query):
            first_url = run_query(search_page, query)[0]
            assert first_url.path.endswith(f"{lecture}.html")
            assert first_url.fragment.startswith("term-")


def test_result_scrolls_to_the_definition_on_a_phone(address, page):
    page.set_viewport_size({"width": 390, "height": 740})
    page.goto(address)
    page.click("#quarto-search button")
    page.fill("input.aa-Input", "odds ratios")
    page.locator(".aa-Item a").first.click()
    page.wait_for_url(re.compile(r"logistic\.html.*#term-odds-ratio"))
    expect(page.locator("#term-odds-ratio")).to_be_in_viewport()


def test_index_has_no_raw_tex(built):
    entries = json.loads((built.site / "search.json").read_bytes())
    assert len(entries) > 30 * len(built.lectures)
    raw_tex = re.compile(r"\\[a-z]{3}|[_^]\{")
    assert [entry["href"] for entry in entries if raw_tex.search(entry["section"] + entry["text"])] == []
