"""Tests of parsing and audience filtering, and of their error messages."""

from dataclasses import replace

import pytest
from bs4 import BeautifulSoup

from coursekit.config.project import Course
from coursekit.config.settings import read_settings
from coursekit.errors import CourseError
from coursekit.formats.anchors import add_anchors, get_anchor
from coursekit.parsing.blocks import Heading, Text, find_cells
from coursekit.parsing.loader import load_document
from coursekit.parsing.privacy_lint import find_misnamed_notes
from coursekit.toolchain.programs import find_quarto
from coursekit.visibility.audience import filter_for_audience
from coursekit.visibility.hidden_code import remove_private_code


@pytest.fixture(scope="module")
def parse_deck(tmp_path_factory):
    root = tmp_path_factory.mktemp("source")
    (root / "course.yml").touch()
    (root / "reveal.js").write_text("document.querySelector('p#a').hidden = false")
    (root / "a.html").write_text("<script>document.getElementById('a')</script>")
    (root / "_quarto.yml").write_text("project: {render: []}")

    def parse_deck(text):
        (root / "deck.qmd").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_document(Course(root), root / "deck.qmd")

    return parse_deck


def get_visible_text(document, instructor=False, **metadata):
    document = replace(document, metadata=document.metadata | metadata)
    return repr(
        remove_private_code(
            filter_for_audience(Course(document.path.parent), document, instructor=instructor)
        )
    )


@pytest.mark.parametrize(
    "text",
    [
        "::: instructor\nSECRET\n:::",
        ":::instructor\nSECRET\n:::",
        "::: Instructor\nSECRET\n:::",
        '::::: {#cue .fragment .instructor key="a b"}\nSECRET\n:::::',
        "No blank line before it.\n::: instructor\nSECRET\n:::",
        "- item\n\n  ::: instructor\n  SECRET\n  :::",
        "::: instructor\n::: notes\ninner\n:::\nSECRET\n:::",
        "::: instructor\n```\n:::\n```\nSECRET\n:::",
        "::: instructor\n## A whole slide\n```{python}\nSECRET = 1\n```\n:::",
        "::: instructor\r\nSECRET\r\n:::\r\n",
        "::: solution\nSECRET\n:::",
        '::: {class="fragment instructor"}\nSECRET\n:::',
        "::: {#sol-slope}\nSECRET\n:::",
        "::: exercise\n::: rubric\nSECRET\n:::\n:::",
        "```{.python .solution}\nSECRET\n```",
        "```{python .solution}\nprint('SECRET')\n```",
        "```{python}\n#| classes: [instructor]\nprint('SECRET')\n```",
        "::: instructor\nA cue.[^a]\n:::\n\n[^a]: First\n\n    and SECRET second.",
        "::: instructor\nSee [the answers][key].\n:::\n\n[other]: a.pdf\n[key]: SECRET.pdf",
    ],
)
def test_private_blocks_are_visible_only_to_the_instructor(parse_deck, text):
    document = parse_deck(f"{text}\n\nPUBLIC")
    assert "SECRET" not in get_visible_text(document)
    assert "PUBLIC" in get_visible_text(document)
    assert "SECRET" in get_visible_text(document, instructor=True)


def test_a_private_block_does_not_retitle_the_deck(parse_deck):
    document = parse_deck("---\ntitle: Lines\n---\n\n::: instructor\n---\ntitle: Answers\n---\n:::")
    assert document.front_matter == {"title": "Lines"}


def test_releasing_solutions_releases_nothing_else(parse_deck):
    document = parse_deck("::: {.instructor .solution}\nWORKED\n\n::: instructor\nCUE\n:::\n:::")
    assert "WORKED" in get_visible_text(document, solutions=True)
    assert "CUE" not in get_visible_text(document, solutions=True)


def test_comments_are_dropped_but_not_from_code(parse_deck):
    public = get_visible_text(parse_deck("a <!-- ONE --> b\n<!--\nTWO\n-->\n`<!-- kept -->`"))
    assert "ONE" not in public
    assert "TWO" not in public
    assert "<!-- kept -->" in public


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n::: instructor\nSECRET", "deck.qmd:2: this block is never closed"),
        ("::: instructor\n:::\nSECRET\n:::", "closes no block"),
        ("::: {#sol-a}\n\n## Next", "never closed"),
        ("<!-- a slide <!-- a remark -->\nSECRET\n-->", "ends with the one inside it"),
        ('```{=html}\n<div class="solution">SECRET</div>\n```', "deck.qmd:2: this would be published"),
        ('## A {visibility="hidden"} {.smaller}', "A hidden slide starts"),
        ("## A {visibility: hidden}", "A hidden slide starts"),
        ("## A {hidden}", "A hidden slide starts"),
        ('Words\n\n##A {visibility="hidden"}', "deck.qmd:3: .* A hidden slide starts"),
        ("```{python}\nx = 1", "code block is never closed"),
        ("<!-- SECRET", "comment is never closed"),
        ("[SECRET]{.instructor}", "would be published"),
        ("## Answers {.instructor}", "would be published"),
        ('<div class="instructor">SECRET</div>', "would be published"),
        ("> ::: instructor\n> SECRET\n> :::", "would be published"),
        ("::: instructor SECRET :::", "would be published"),
        ("::: instructors\nSECRET\n:::", "would be published"),
        ("::: instuctor\nSECRET\n:::", "would be published"),
        ("::: {instructor}\nSECRET\n:::", "would be published"),
        ("## Answers {.solution}", "would be published"),
        ("[SECRET]{.solution}", "would be published"),
        ("::: solution SECRET :::", "would be published"),
        ("::: solutions\nSECRET\n:::", "would be published"),
        ("::: {#solution}\nSECRET\n:::", "would be published"),
        ("::: instructor_notes\nSECRET\n:::", "would be published"),
        ("::: instructorNotes\nSECRET\n:::", "would be published"),
        ('::: {audience="instructor"}\nSECRET\n:::', "would be published"),
        ("```{.python .solutions}\nSECRET\n```", "would be published"),
        ("One\ntwo\n- ::: content-hidden\n  SECRET", "deck.qmd:3: this would be published"),
        ('<div class="content-hidden">SECRET</div>', "would be published"),
        ("::: content_hidden\nSECRET\n:::", "ignores 'content_hidden'"),
        ('::: {.content-visible when-profle="a"}\nSECRET\n:::', "ignores 'when-profle'"),
        ('::: {when-profile="a"}\nSECRET\n:::', "ignores 'when-profile'"),
        ("![SECRET](a.png){.content-hidden}", "would be published"),
        (
            "```r\nx\n\n::: instructor\nSECRET\n:::\n\n```{python}\n1\n```",
            "1: .* not closed before deck.qmd:4",
        ),
        ("```markdown\n\n## A {visibility=hidden}\n```{python}\n1\n```", "not closed before deck.qmd:3"),
        ("```{python}\nx = 1\n#| include: false\n```", "deck.qmd:3: this option would be ignored"),
        ("```{python, include=FALSE}\nx = 1\n```", "this option would be ignored"),
        ("```{python}\n#| include: no\n```", "include must be true or false"),
        ("```{python}\n#| inlude: false\n```", "no cell option 'inlude'"),
        ("```{python}\n#| publish_code: false\n```", "no cell option 'publish_code'"),
        ("```{python}\n#| publish-code: no\n```", "publish-code must be true or false"),
        ("```{python}\nx = 1\n#| publish-code: false\n```", "deck.qmd:3: this option would be ignored"),
        ("::: exercise\n::: rubric\nSECRET", "deck.qmd:2: this block is never closed"),
        ("```{r}\nlm(y ~ x)\n```", "only Python runs here"),
        ("---\ndate: 2027-02-30\n---", "there is no date 2027-02-30"),
        ("---\nexecute: [a]\n---", "under execute"),
        ("---\ndraft: true\n\nWords", "front matter is never closed"),
        ("---\nsolutions: soon\n---", "solutions must be true or false"),
        ("instructor\nSECRET\n:::", "closes no block"),
        ("{{< include _gone.qmd >}}", "_gone.qmd does not exist"),
        ("{{< include deck.qmd >}}", "includes itself"),
        ("---\ntitle: a: b\n---\n", "front matter must be valid YAML"),
        ("```{python}\n#| fig-alt: a: b\n```", "options must be valid YAML"),
        ("::: {.instructor\nSECRET\n:::", "deck.qmd:1: this would be published"),
        ("::: notes\n::: instructor\n::: column 50%\n:::\nSECRET\n:::", "deck.qmd:3: this opens no block"),
        ("> ::: hidden\n> SECRET\n> :::", "would be published"),
        ("## Answer {#sol-a}", "would be published"),
        ('---\nsubtitle: "[SECRET]{.instructor}"\n---', "would be published"),
        ('```{python}\n#| fig-cap: "[SECRET]{.solution}"\n```', "would be published"),
        ('## A {visibility="hidden"}\n\nRun:\n# SECRET', "deck.qmd:4: does the hidden slide end here"),
        ("Words\n\n<div hidden>\n\n## SECRET\n\n</div>", "deck.qmd:3: this hidden <div> would be published"),
        ("- ```{python}\n  #| include: false\n  ```", "Start it on a line of its own"),
        ("> ```{python}\n> #| include: false\n> ```", "Start it on a line of its own"),
        ("```{Python}\n#| include: false\n```", "this cell would not run"),
        ("----\ndraft: true\n----", "front matter starts with a line of just ---"),
        ("café".encode("cp1252"), "not UTF-8"),
    ],
)
def test_invalid_source_is_reported(parse_deck, text, message):
    with pytest.raises(CourseError, match=message):
        get_visible_text(parse_deck(text))


@pytest.mark.parametrize(
    "text",
    [
        "````markdown\n::: instructor\nPUBLIC\n:::\n````",
        "`::: instructor` and `[a]{.content-hidden}` are PUBLIC",
        '::: {.callout-tip title="Solution"}\nPUBLIC\n:::',
        "::: {.high-resolution .instructions}\nPUBLIC\n:::",
        "## Solution {#solution}\n\nPUBLIC",
        "The set $\\{x\\}$ and $[0, 1){.solution}$ are PUBLIC",
        '## A {visibility="uncounted"}\n\nPUBLIC',
        "---\nexecute: true\n---\n\nPUBLIC",
        "::: columns\nPUBLIC, on a last slide that is not closed",
        "::: note\nPUBLIC\n:::",
        "::: worked\nPUBLIC\n:::",
        "::: {#fig-solution-path}\nPUBLIC\n:::",
        '::: {data-id="solution"}\nPUBLIC\n:::',
        "<style>\n@media (width < 40em){ .solution { color: red } }\n</style>\n\nPUBLIC",
        "<script>\nfunction show(){ solution.hidden = false }\n</script>\n\nPUBLIC",
        "---\noutput: html_document\n---\n\nPUBLIC",
        "<!-- a <!-- b -->\n\nPUBLIC <!-- c -->",
        '<p id="a" hidden>PUBLIC</p> <button onclick="reveal(\'a\')">Show</button>',
        '<p id="a" hidden>PUBLIC</p> <button onclick="a.hidden = false">Show</button>',
        '<p id="a" hidden>PUBLIC</p> <script src="reveal.js"></script>',
        "::: rubric\nPUBLIC, since it is in no exercise\n:::",
        '<p class="b hidden">PUBLIC</p>\n\n<script>\ndocument.querySelector(".b")\n</script>',
        '---\ninclude-after-body: a.html\n---\n\n::: {#a style="display: none"}\nPUBLIC\n:::',
        '<svg style="display: none"><symbol id="PUBLIC"/></svg>',
        '<p aria-hidden="true" title="hidden" style="overflow: hidden">PUBLIC</p>',
        '::: {style="backface-visibility: hidden"}\nPUBLIC\n:::',
        "`<p hidden>PUBLIC</p>`\n\n```html\n<p hidden>\n```",
        "::: instructor\n<p hidden>\n:::\n\nPUBLIC",
        "As in[^a]: this.\n\n[^a]: PUBLIC",
        '```{python}\n#| fig-cap: "Lakes[^a]"\n```\n\n[^a]: PUBLIC',
        "A[^a]\n\n[^a]: See [the  Paper].\n\n[the paper]: PUBLIC.pdf",
        "Words\n[of these]: PUBLIC",
    ],
)
def test_content_that_only_looks_private_is_published(parse_deck, text):
    assert "PUBLIC" in get_visible_text(parse_deck(text))


@pytest.mark.parametrize(
    "text",
    [
        "One\n===\n\nTwo {#b}\n---\n\nWords",
        "## One ##\n\nWords\n\n***\n\nMore\n\n- - -\n\nAgain\n\n___\n\n## Two\n\n## In C#",
        "## One\n\n---\n## Two\n\n## $x_{1}$ and [a]{.fit}\n\n## The set {a, b}\n\n## Three {-}",
        "## One\n\n-------  ----\nName     Mark\n"
        "-------  ----\nA        1\n\nB        2\n-------  ----\n\n## Two",
        "## One\n\nName  Mark\n----  ----\nA     1\n\n---\nnote: metadata\n---\n\n## Two",
        "## One {.smaller\n  #first}\n\n$$ y\n=\nx $$\n\n## Two",
        "## One\n\n<pre>\n\n# a remark\nx = 1\n</pre>\n\n## Two",
        "## One\n\n- ```r\n  lm(y ~ x)\n  ```\n- Next\n\n## Two",
        "## One\n\n- ::: fragment\n  Words\n  :::\n- Next\n\n## Two",
    ],
)
def test_slides_start_where_pandoc_starts_them(parse_deck, text):
    def render_slide_texts(markdown):
        process = find_quarto().run(
            "pandoc",
            "--to=revealjs",
            "--slide-level=2",
            "--katex",
            input=markdown,
            cwd=".",
            capture_output=True,
        )
        slides = BeautifulSoup(process.stdout, "html.parser").select("section.slide")
        return [" ".join(slide.get_text().split()) for slide in slides]

    blocks = parse_deck(text).blocks
    rewritten = [
        block.text if isinstance(block, Text) else f"{'#' * block.level} {block.text} {block.attributes}"
        for block in blocks
    ]
    assert render_slide_texts("\n\n".join(rewritten)) == render_slide_texts(text)
    assert sum(isinstance(block, Heading) for block in blocks) == len(render_slide_texts(text))


@pytest.mark.parametrize(
    "text",
    [
        "## A {.hidden}\n\nSECRET\n\n## B",
        '## Part (a){visibility="hidden"}\n\nSECRET\n\n## B',
        '## $x${visibility="hidden"}\n\nSECRET\n\n## B',
        '::: {visibility="hidden"}\nSECRET\n:::',
        '::: {style="display: none"}\nSECRET\n:::',
        '::: {.content-visible\n  when-profile="teacher"}\nSECRET\n:::',
        "::: hidden\nSECRET \\newcommand{\\a}{1} SECRET \\def\\b{SECRET}\n:::\n\n$\\a$",
        "```{=html}\n<b>Words</b> <!-- SECRET -->\n```",
        "```{python}\n#| tags: [remove-cell]\nprint('SECRET')\n```",
        "```{python}\n#| eval: false\nll.load('SECRET')\n```",
        "---\nsubtitle: Lines <!-- SECRET -->\n---",
        "```{python}\n#| tags: [hide-output]\nprint('SECRET')\n```",
        "```{python}\n#| tags: [remove_output]\nprint('SECRET')\n```",
        "```{r, eval=FALSE, echo=FALSE}\nSECRET\n```",
        "```{=revealjs}\n<!-- SECRET -->\n```",
        "A `long\nspan` <!-- and `code`\n\nSECRET -->",
        "- It`s\n- so <!-- SECRET --> `code`",
        '## A {.smaller\n  visibility="hidden"}\n\nSECRET\n\n## B',
        '## A {visibility="hidden"}\n\n---\ntitle: SECRET\n---\n\n## B',
        '## A {style="display: none"}\n\nSECRET\n\n## B',
        "::: callout-note\n## A {.content-hidden}\nSECRET\n:::",
        "<div hidden><div>a</div>\n\nSECRET\n</div>",
        "A <SPAN style='visibility:hidden'>SECRET</SPAN> <img hidden src=SECRET.png>",
        '```{=html}\n<section data-visibility="hidden">SECRET</section>\n```',
        '<p id="a" class="hidden">SECRET</p>',
        '<p class="a" hidden>SECRET</p>\n\n<script>\ncount()\n</script>',
        '::: {#a style="display: none"}\nSECRET\n:::',
        '::: {hidden="hidden"}\nSECRET\n:::',
        '[SECRET]{style="display: none"} [SECRET]{class="hidden"}',
        "[//]: # (SECRET)",
        '<p id="key" hidden>SECRET</p>\n\n<script>\nlog(event.key, "the key")  // "#key"\n</script>',
        '<p id="b" hidden>SECRET</p> <script src="reveal.js"></script>',
        '---\ninclude-after-body: a.html\n---\n\n::: {#b style="display: none"}\nSECRET\n:::',
        '<p id="a" hidden>SECRET</p>\n\n::: instructor\n<script>\nshow("#a")\n</script>\n:::',
        '<p id="a" hidden>SECRET</p>\n\n```html\n<script>show("#a")</script>\n```',
        "```{python}\n#  | include: false\nSECRET = 1\n```",
        "```{python}\n#| publish-code: false\n#| eval: false\n#| echo: true\nSECRET\n```",
        "---\nexecute: {publish-code: false, echo: true}\n---\n\n```{python}\nSECRET = 1\n```",
    ],
)
def test_hidden_content_is_removed(parse_deck, text):
    public = get_visible_text(parse_deck(f"{text}\n\nPUBLIC"))
    assert "SECRET" not in public
    assert "PUBLIC" in public


def test_hidden_macros_are_kept_if_formulas_use_them(parse_deck):
    definitions = [r"\def\b{\beta}", "\\newcommand{\\hb}[1][0]{\n\\hat{\\b}_{#1}}", r"\let\e\epsilon"]
    text = "\n\n".join(["::: content-hidden\n$$", *definitions, "% \\def\\e{x}", "$$\n:::", r"$\hb + \e$"])
    document = parse_deck(text)
    macros, _ = filter_for_audience(Course(document.path.parent), document).blocks
    assert [block.text for block in macros.children] == definitions


@pytest.mark.parametrize(
    "hidden",
    ['<div style="display:none">\n%s\n</div>', "[%s]{.hidden}", '## A {visibility="hidden"}\n\n%s\n\n## B'],
)
def test_macros_are_kept_from_hidden_content(parse_deck, hidden):
    public = get_visible_text(parse_deck(hidden % r"$\def\a{\alpha}$ SECRET" + "\n\n$\\a$"))
    assert "alpha" in public
    assert "SECRET" not in public


def test_a_rule_starts_a_slide_at_any_level(parse_deck):
    blocks = parse_deck("---\nslide-level: 1\n---\n\nA\n\n---\n\n## B\n\n---\n\n# C").blocks
    assert [(block.level, block.text) for block in blocks if isinstance(block, Heading)] == [
        (1, ""),
        (2, "B"),
        (1, "C"),
    ]


def test_a_slide_is_not_given_the_anchor_of_a_minor_heading(parse_deck):
    assert list(map(get_anchor, add_anchors(parse_deck("### Case\n\n## Case").blocks))) == ["", "case-1"]


@pytest.mark.parametrize(
    "fragment", ["::: notes\nWords", "::: columns\n::: column\nWords\n:::", "Words\n:::"]
)
def test_unbalanced_fence_loses_no_slide(parse_deck, fragment):
    blocks = parse_deck(
        f"::: hidden\n:::\n\n## One\n\n{fragment}\n\n## Two\n\n::: instructor\nA cue\n:::\n\n## Three"
    ).blocks
    assert [block.text for block in blocks if isinstance(block, Heading)] == ["One", "Two", "Three"]


def test_comment_separates_lists_as_in_pandoc(parse_deck):
    (text,) = parse_deck("1. a\n<!-- 1. b -->\n1. c\n\n<!-- -->\n\n1. d\n\n<!-- why -->\n1. e").blocks
    assert text.text == "1. a\n1. c\n\n<!-- -->\n\n1. d\n\n<!-- -->\n1. e"


def test_misnamed_notes_are_reported(parse_deck):
    document = parse_deck(
        "::: note\nA\n:::\n\n::: notes\nB\n:::\n\n::: {.speaker-notes}\nC\n:::\n\n::: callout-note\n:::"
    )
    assert [diagnostic.location.source for diagnostic in find_misnamed_notes(document)] == [
        "deck.qmd:1",
        "deck.qmd:9",
    ]


def test_yaml_is_read_as_quarto_reads_it(parse_deck):
    document = parse_deck("<!-- first -->\n---\nsubtitle: 10:30\ntitle: No\ndate: 2027-01-02\nn: 010\n...\n")
    assert document.front_matter == {"subtitle": "10:30", "title": "No", "date": "2027-01-02", "n": "010"}


def test_cells_inherit_their_options(small_course):
    small_course.write(
        "slides/_metadata.yml", "execute: {error: true, eval: false}\nformat: {revealjs: {echo: true}}"
    )
    small_course.write(
        "slides/a.qmd", "---\neval: true\n---\n\n```{python}\n```\n\n```{python}\n#| echo: false\n```"
    )
    cells = find_cells(load_document(Course(small_course.root), small_course.root / "slides/a.qmd").blocks)
    assert [cell.options for cell in cells] == [{"error": True, "echo": True}, {"error": True, "echo": False}]


def test_a_deck_saved_on_windows_reads_the_same(parse_deck):
    text = "---\ntitle: Été\n---\n\n## One\n\n```{python}\n#| echo: true\nx = 1\n```\n"
    saved = parse_deck(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert saved == parse_deck(text)
    assert [(cell.code, cell.options) for cell in find_cells(saved.blocks)] == [("x = 1", {"echo": True})]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("titel: x", "no setting 'titel'"),
        ("theme: blue", "dark or light"),
        ("accent: #ff0000", "in quotes"),
        ("address: example.org", "web address"),
        ("solutions: maybe", "true or false"),
        ("title: a: b", "not valid YAML"),
        ("- a", "one setting a line"),
    ],
)
def test_invalid_setting_is_reported(tmp_path, text, message):
    (tmp_path / "course.yml").write_text(text)
    with pytest.raises(CourseError, match=message):
        read_settings(tmp_path / "course.yml")
