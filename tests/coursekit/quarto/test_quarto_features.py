"""Quarto features that authors use: their own files, settings and TeX, and their mistakes."""

import re
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from pypdf import PdfReader

from coursekit.build.notebook_sync import copy_notebooks_to_work
from coursekit.build.scope import get_lecture_targets
from coursekit.checks.lost_content import find_lost_content
from coursekit.config.project import Course
from coursekit.server.static import serve_site

pytestmark = pytest.mark.slow

NAME = "07 régression à moi"
DECK = r"""---
title: "Mine"
execute:
description: "What it is about."
date: last-modified
jupyter: a-kernel-of-my-own
format:
  mine-revealjs:
    embed-resources: true
    output-file: elsewhere.html
  beamer: default
---

## Tabs {#sec-tabs}

::: panel-tabset
### First

Inside a tab in {{< meta season >}}.
:::

::: notes
About tabs.
:::

::: {.content-visible when-format="revealjs"}
## Tabs, continued

::: notes
About continuing.
:::
:::

---

::: callout-note
## My title

Called out.[^1] Ask @nobody, or see @sec-tabs.
:::

[^1]: A footnote.

::: notes
About callouts.
:::

# A section with a list

- Its first point

::: notes
About the section.
:::

## Pictures

![A photo](<my pics/a plot (1).avif>){fig-alt="grey"} and [the other lecture](01-other.qmd).

![](ADDRESSfar.png){fig-alt="From the web."}

![](missing.png)

$\frobnicate{x}$ but $X \perp\!\!\!\perp Y$, ${\bf x} \phantom{\hat{\beta}_2\,d}$ and ${a \over b}$.

$$\begin{matrix} 71 & \color{red}{72} \\ 73 & 74 \end{matrix}$$

$\text{# of my_rows}$

<hr>
<h3> A raw title </h3>

<div style="display:none">Styled away</div>

| Left |
|------|
| 1    |

: Under a table.

```{=html}
<textarea>Typed into a box</textarea>
```

## Outputs

::: reading-only
$$a$$ {#eq-read}
:::

::: {.content-hidden when-format="revealjs"}
::: {#fig-read}
A sketch

Not projected
:::
:::

::: {#fig-all}
A sketch

Projected
:::

Numbered @fig-all, @eq-all.

$$b$$ {#eq-all}

1. One list

<!-- A remark -->

1. Another list

::: fragment
1. Yet another
:::

```{python}
#| fig-cap: 2027-01-01
import matplotlib.pyplot as plt
import lessonlib as ll

plt.plot([1, 2])
plt.title("Rising")
```

```{python}
for name in ["extra"]:
    table = ll.load(name)
table
```

```{python}
import warnings

import pandas as pd
import statsmodels.formula.api as smf
from IPython.display import HTML, display

warnings.warn("Renamed next year", FutureWarning)
warnings.warn("Did not converge", RuntimeWarning)
line = smf.ols("y ~ x", {"x": range(9), "y": [2, 3, 5, 6, 4, 7, 8, 9, 12]}).fit()
display(line.summary().tables[1], HTML("<b>Worth noting</b>"))
display(pd.DataFrame({"styled": [7.0625]}).style.format(precision=3))
display(HTML('<div id="chart"></div><script>chart.append("drawn")</script>'))
display(pd.DataFrame({"row": range(1000, 1059)}))
pd.DataFrame({f"measure_{i}": [12345.678] for i in range(12)})
```
"""
PROJECT = """\
---
title: "Project"
format: [html, course-typst]
---

::: exercise
### A mean

```{python}
import lessonlib as ll

answer = ...
ll.check("mean", answer)
```

::: claims
```{python}
ll.expect("mean", 2.5)
```
:::

::: solution
```{python}
print("worked", 5 / 2)
```
:::
:::
"""


def get_location(snippet):
    return f"slides/{NAME}.qmd:{DECK[: DECK.index(snippet)].count(chr(10)) + 1}"


@pytest.fixture(scope="module")
def built_course(make_course, tmp_path_factory):
    small_course, web = make_course(), tmp_path_factory.mktemp("web")
    small_course.write("course.yml", "solutions: true")
    small_course.write("data/extra.csv", "a\n1\n")
    small_course.write("reference/project.qmd", PROJECT)
    small_course.write(
        "slides/_extensions/mine/_extension.yml", "contributes: {formats: {revealjs: {logo: m.png}}}"
    )
    small_course.write("_brand.yml", "color: {palette: {teal: '#008081'}, primary: teal}")
    small_course.write(
        "_quarto.yml",
        re.sub(r"(right:\n)", r"\1      - reference/project.qmd\n", small_course.read("_quarto.yml")),
    )
    small_course.write("_quarto.yml", small_course.read("_quarto.yml") + "\nprofile: {default: spring}\n")
    small_course.write("_quarto-spring.yml", "season: springtime")
    (small_course.root / "slides/my pics").mkdir()
    for path in ("slides/my pics/a plot (1).avif", "slides/_extensions/mine/m.png", web / "far.png"):
        Image.new("RGB", (40, 30), "teal").save(small_course.root / path)
    with serve_site(web) as address:
        small_course.write(f"slides/{NAME}.qmd", DECK.replace("ADDRESS", address))
        assert Course(small_course.root).find_deck("7").stem == NAME
        small_course.errors = small_course.build({*get_lecture_targets(NAME), "pages"}).errors
    small_course.handout = PdfReader(small_course.site / f"lectures/{NAME}.pdf").pages
    small_course.handout_text = "".join(page.extract_text() for page in small_course.handout)
    small_course.cells = nbformat.read(small_course.root / f"lectures/{NAME}.ipynb", 4).cells
    return small_course


def test_deck_keeps_its_slides_and_notes(built_course):
    deck = BeautifulSoup(built_course.read(f"_site/slides/{NAME}.html"), "html.parser")
    notes = [re.findall(r"About \w+", slide.get_text()) for slide in deck.select("section.slide:not(#cover)")]
    assert notes == [["About tabs"], ["About continuing"], ["About callouts"], ["About the"], [], []]
    assert deck.select_one(".callout-title").get_text().strip() == "My title"
    assert "Did not converge" in deck.get_text()
    assert not re.search(r"Text\(0\.5|Renamed next year", deck.get_text())


def test_extension_and_brand_extend_the_theme(built_course):
    deck = built_course.read(f"_site/slides/{NAME}.html")
    assert "assets/deck.css" in deck
    assert re.search(r'<img src="[^"]*m\.png" class="slide-logo"', deck)
    assert any(
        "#008081" in stylesheet.read_text("utf-8")
        for stylesheet in built_course.site.glob("site_libs/revealjs/**/*.css")
    )


def test_reading_formats_keep_the_slide_content(built_course):
    expected = (
        "tab in springtime",
        "My title",
        "A footnote",
        "2027-01-01",
        "Its first point",
        "“Tabs”",
        "What it is",
    )
    notebook = "".join(cell.source for cell in built_course.cells)
    for format_name in (
        built_course.read(f"_site/lectures/{NAME}.html"),
        built_course.handout_text,
        notebook,
    ):
        assert [snippet for snippet in expected if snippet not in format_name] == []
        assert "continuing" not in format_name
    assert sum(len(page.images) for page in built_course.handout) == 2
    assert re.search(r"!\[grey\]\(data:image/png;base64,[\w+/=]+\) and", notebook)
    assert "(../_site/lectures/01-other.html)" in notebook
    assert not re.search(
        r"\b20\d\d\b", built_course.cells[0].source
    )  # the file's date would differ in every clone


def test_handout_has_html_outputs_and_whole_tables(built_course):
    expected = (
        "Intercept",
        "1.8889",
        "1.0833",
        "Worth noting",
        "7.062",
        "This part is interactive",
        "1000",
        "1058",
    )
    assert [snippet for snippet in expected if snippet not in built_course.handout_text] == []


def test_raw_html_and_captions_become_markdown(built_course):
    notebook = "\n".join(cell.source for cell in built_course.cells)
    assert "<hr>\n\n### A raw title\n" in notebook
    assert "Under a table.\n" in notebook
    assert r"${\#\text{ of my}\_\text{rows}}$" in notebook
    assert "Styled away" not in notebook + built_course.handout_text + built_course.read(
        f"_site/slides/{NAME}.html"
    )


def test_numbering_matches_in_every_format(built_course):
    for format_name in ("slides", "lectures"):
        page = BeautifulSoup(built_course.read(f"_site/{format_name}/{NAME}.html"), "html.parser")
        assert "Numbered Figure 2, Equation 2." in " ".join(page.get_text().split())
        assert len(page.find(string="Another list").find_parent("ol")("li")) == 1
    assert re.search(r"1\. One list\s+1\. Another list\s+1\. Yet another", built_course.handout_text)
    assert any("One list\n\n<!-- -->\n\n1." in cell.source for cell in built_course.cells)


def test_color_does_not_merge_matrix_rows(built_course):
    assert re.search(r"71\s*72\s*\n\s*73\s*74|71\s*73\s*72\s*74", built_course.handout_text)


def test_wide_table_cells_do_not_overlap(built_course):
    positions = []

    def record_position(text, matrix, text_matrix, _, size):
        if "12345.678" in text:
            positions.append((matrix[4] + text_matrix[4], size, text.count("12345.678")))

    built_course.handout[-1].extract_text(visitor_text=record_position)
    assert sum(count for *_, count in positions) == 12
    width = 21 / 2.54 * 72 - 2 * 2.2 / 2.54 * 72
    assert 12 * len("12345.678") * 0.5 * max(size for _, size, _ in positions) < width


def test_unsupported_handout_content_is_located(built_course):
    errors = {str(location): message for location, message in built_course.errors}
    assert set(errors) == {get_location("missing.png"), get_location("frobnicate")}
    assert "the image missing.png is omitted" in errors[get_location("missing.png")]
    assert r"cannot typeset $\frobnicate{x}$" in errors[get_location("frobnicate")]
    assert built_course.handout_text.count("\\") == 1


def test_check_reports_lost_text(built_course):
    diagnostics = find_lost_content(
        Course(built_course.root), built_course.root / f"slides/{NAME}.qmd", built_course.site
    )
    assert [message.partition(". ")[0] for _, message in diagnostics] == [
        f'lost: the {format_name} lacks "Typed into a box"' for format_name in ("PDF", "notebook")
    ]


@pytest.mark.parametrize("format_name", ["slides", "lectures"])
def test_links_point_to_pages_and_scripts_are_local(built_course, format_name):
    page = built_course.read(f"_site/{format_name}/{NAME}.html")
    assert 'href="01-other.html"' in page
    assert 'class="dataframe' in page
    assert not re.search(r'<script[^>]*src="http|define\(.jquery', page)


def test_menu_can_link_to_a_source_file(built_course):
    menu = BeautifulSoup(built_course.read(f"_site/lectures/{NAME}.html"), "html.parser").nav
    assert menu.select_one('a[href="../reference/project.html"]').get_text().strip() == "Project"


def test_page_with_exercises_has_a_notebook(built_course):
    page = built_course.read("_site/reference/project.html")
    assert 'href="project.ipynb" download' in page
    assert "Exercise 1." in page
    assert (
        "Not answered"
        not in page + PdfReader(built_course.site / "reference/project.pdf").pages[0].extract_text()
    )
    *_, key, title, starter, solution = nbformat.read(built_course.site / "reference/project.ipynb", 4).cells
    assert "ll.load_answers" in key.source
    assert "A mean" in title.source
    assert "answer = ..." in starter.source
    assert solution.cell_type == "markdown"
    assert "worked 2.5" in solution.source
    work = copy_notebooks_to_work(Course(built_course.root))
    assert (work / "project.ipynb").read_bytes() == (
        built_course.site / "reference/project.ipynb"
    ).read_bytes()


def test_data_loaded_in_a_loop_is_in_the_wheel(built_course):
    with zipfile.ZipFile(next(built_course.site.glob("*.whl"))) as wheel:
        assert "lessonlib/data/extra.csv" in wheel.namelist()


def test_typst_error_affects_only_the_pdf(small_course):
    small_course.write(
        "slides/01-a.qmd", "## Fine\n\nWords.\n\n## Faulty\n\n```{=typst}\n#no-such-function()\n```\n"
    )
    result = small_course.build({"lectures/01-a", "notebooks/01-a"})
    [(location, message)] = result.errors
    assert str(location) == "slides/01-a.qmd:5"
    assert message.startswith("there is no PDF, because Typst failed: unknown variable: no-such-function")
    assert {name for name in result.files if name.startswith("lectures/")} == {
        "lectures/01-a.html",
        "lectures/01-a.ipynb",
    }
