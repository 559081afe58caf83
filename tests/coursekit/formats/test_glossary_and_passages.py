"""Test the glossary, references to lectures, and the search index's passages."""

import json
import re
import unicodedata

import pytest

from coursekit.build.passages import convert_tex_to_unicode
from coursekit.build.search_index import index_pages
from coursekit.config.project import Course
from coursekit.formats import home
from coursekit.formats.glossary import add_term_anchors, build_glossary
from coursekit.formats.lecture import Lecture
from coursekit.formats.lecture_links import resolve_lecture_links
from coursekit.parsing.blocks import Text, walk_blocks
from coursekit.parsing.loader import load_document


def get_texts(document):
    return [block.text for block in walk_blocks(document.blocks) if isinstance(block, Text)]


def expand_block(small_course, class_name):
    small_course.write("index.qmd", f"::: {class_name}\n:::")
    course = Course(small_course.root)
    lectures = [
        Lecture(add_term_anchors(load_document(course, deck)), course.settings, "") for deck in course.decks
    ]
    return get_texts(
        home.expand_site_page(
            load_document(course, small_course.root / "index.qmd"), course.settings, lectures, []
        )
    )


def test_glossary_entry_has_the_definition_and_a_link(small_course):
    small_course.write(
        "slides/04-a.qmd",
        "## A\n\n::: notes\nBefore. A point's [leverage]{.term}, $h = 0.4$. e.g. as in\n"
        "[this](b.html), pulls. After.\n\n"
        "`[code]{.term}`\n:::\n\n::: slide-only\nNo [passage]{.term} has this.\n:::",
    )
    target = "(</lectures/04-a.html#term-leverage>)"
    assert expand_block(small_course, "glossary") == [
        "[L](#l)",
        f"[Leverage]{target}\n\n:   A point's *leverage*, $h = 0.4$. e.g. as in this, pulls. "
        f"[[Lecture 4]{target}]{{.muted}}",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No. A [p-value]{.term} is odd. No.", "p-value: A *p-value* is odd."),
        (
            "[écart type]{.term}, or [pH]{.term}",
            "Écart type: *écart type*, or *pH* | pH: *écart type*, or *pH*",
        ),
        ("R. A. Fisher's [F]{.term}, e.g. 4, is large.[^a] No.", "F: R. A. Fisher's *F*, e.g. 4, is large."),
        ("1. The [odds]{.term} are a ratio\n2. No", "Odds: The *odds* are a ratio"),
        ("The [odds]{.term} [see @a, p. 3] of @fig-b grow^[No].", "Odds: The *odds* of … grow."),
        (
            "\\DeclareMathOperator{\\V}{Var}\n\nThe [spread]{.term} is $\\V$.",
            r"\renewcommand{\V}{\operatorname{Var}} | Spread: The *spread* is $\V$.",
        ),
        ("[Odds]{.term} are [ratios](a_(b).html).", "Odds: *Odds* are ratios."),
        ('::: {.content-hidden when-format="revealjs"}\nSee [odds]{.term}.\n:::', "Odds: See *odds*."),
        (
            "\\newcommand{\\o}{p/q}\n\\def\\no{x}\n\nThe [odds]{.term} are $\\o$.",
            r"\renewcommand{\o}{p/q} | Odds: The *odds* are $\o$.",
        ),
    ],
)
def test_glossary_entry_is_self_contained(tmp_path, text, expected):
    (tmp_path / "a.qmd").write_text(text, "utf-8")
    (tmp_path / "course.yml").touch()
    course = Course(tmp_path)
    lecture = Lecture(add_term_anchors(load_document(course, tmp_path / "a.qmd")), course.settings, "")
    _letter_index, *blocks = build_glossary([lecture])
    entries = (block.text for block in walk_blocks(blocks) if isinstance(block, Text))
    assert (
        " | ".join(re.sub(r"\[(.*)\]\(.*\n\n: +(.*) \[\[.*", r"\1: \2", entry) for entry in entries)
        == expected
    )


def test_home_page_lists_parts_and_dates(small_course):
    small_course.write("slides/01-a.qmd", "---\npart: First\ndate: 2027-01-12\n---")
    small_course.write("slides/02-b.qmd", "---\npart: First\ndate: today\n---")
    small_course.write("slides/03-c.qmd", "---\npart: Second\ndate: 2027-03-02\nlang: fr\n---")
    assert [text for text in expand_block(small_course, "lectures") if text[:1].isalpha()] == [
        *["First", "Lecture 1 · 12 January 2027", "Lecture 2"],
        *["Second", "Lecture 3 · 2 mars 2027"],
    ]


def test_lecture_reference_uses_the_current_number(small_course):
    small_course.write(
        "slides/01-a.qmd",
        "{{< Lecture cause >}}, {{< lecture soon >}},\n{{< lecture gone >}}, `{{< lecture a >}}`",
    )
    for name in ("12-cause", "13-soon"):
        small_course.write(f"slides/{name}.qmd", "")
    course = Course(small_course.root)
    document, diagnostics = resolve_lecture_links(
        load_document(course, course.decks[0]), course, ["01-a", "12-cause"]
    )
    assert get_texts(document) == [
        "[Lecture 12](<12-cause.html>), lecture 13,\nanother lecture, `{{< lecture a >}}`"
    ]
    assert list(map(str, diagnostics)) == [
        "slides/01-a.qmd:2: broken reference: there is no lecture named gone"
    ]


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"\hat{\beta}_1", "β̂₁"),
        ("R^2", "R²"),
        (r"\frac{1}{n} \times \sqrt{S_{xx}}", "1/n × √Sₓₓ"),
        (r"\text{SE}(\bar y)", "SE(ȳ)"),
    ],
)
def test_math_is_indexed_as_unicode(tex, expected):
    assert unicodedata.normalize("NFC", convert_tex_to_unicode(tex)) == unicodedata.normalize("NFC", expected)


def test_index_has_one_entry_per_passage_and_per_term(tmp_path):
    (tmp_path / "search.json").write_text(json.dumps([{"href": "a.html#part"}]))
    (tmp_path / "a.html").write_text(
        '<nav>Menu</nav><main><h1>Title</h1><p>Top</p><section id="part"><h2>Part</h2>'
        '<p><span id="one" class="passage"><strong>One.</strong></span> First. '
        'A <span id="qq" class="term" '
        'data-aka="quantile plot">Q–Q plot</span> has <span class="math inline">x_1</span> &lt;b&gt;. '
        "Last.</p>"
        '<div class="variant"><p>Hidden</p></div><div class="variant selected"><p>Shown</p></div>'
        "<svg><text>axis</text></svg></section></main>",
        "utf-8",
    )
    index_pages(tmp_path)
    entries = [
        (entry["href"], entry["section"], entry["text"], entry.get("synonyms"))
        for entry in json.loads((tmp_path / "search.json").read_bytes())
    ]
    sentence = "A Q–Q plot has x₁ &lt;b&gt;."
    assert entries == [
        ("a.html#top", "", "Top", None),
        ("a.html#part", "Part", "", None),
        ("a.html#one", "One", f"First. {sentence} Last. Shown", None),
        ("a.html#qq", "Q–Q plot", sentence, ["quantile plot"]),
    ]


def test_glossary_has_a_letter_index_and_omits_synonyms_that_only_respell_the_term(small_course):
    small_course.write(
        "slides/01-a.qmd",
        'A [t test]{.term aka="t-test, Student test, student-test"}. An [écart]{.term aka="Ecart"}.',
    )
    letter_index, first_entry, second_entry = expand_block(small_course, "glossary")
    assert letter_index == "[E](#e) [T](#t)"
    assert "synonyms" not in first_entry
    assert second_entry.endswith(": Student test]{.synonyms}")
