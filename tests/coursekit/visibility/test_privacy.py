"""Private and hidden content never reaches the published document, however it is nested."""

import base64
import itertools
import random

import pytest

from coursekit.build.documents import load_and_execute, load_sources
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.parsing.blocks import find_cells

# Each wraps other blocks. The flag says whether it hides them.
WRAPPERS = {
    "::: notes": False,
    "::: exercise": False,
    "::: objectives": False,
    "::: {.side}": False,
    "::: slide-only": False,
    '::: {.content-visible unless-profile="teacher"}': False,
    '::: {.content-hidden when-meta="exam.next"}': False,
    '::: {.content-visible when-meta="exam.last" when-profile="students"}': False,
    '::: {.content-visible when-format="html"}': False,
    "::: instructor": True,
    '::: {class="solution"}': True,
    "::: {#sol-one}": True,
    "::: content-hidden": True,
    "::: hidden": True,
    "::: {.notes .content-hidden}": True,
    '::: {.content-visible when-profile="teacher"}': True,
    '::: {.content-hidden when-profile="students"}': True,
    '::: {.content-visible when-meta="exam.next"}': True,
    '::: {.content-hidden unless-meta="exam.next"}': True,
    '::: {.content-visible when-format="docx"}': True,
}
# SHOWN is public unless an enclosing block hides it. SECRET never is.
LEAVES = [
    "SHOWN words",
    "SHOWN [and $[0, 1)$ `]` [SECRET]]{.content-hidden} more",
    '[SHOWN]{.content-visible when-profile="students"} [SECRET]{.content-visible when-profile="teacher"}',
    "A value: `{python} 'SHOWN'` [`{python} 'SECRET'`]{.content-hidden}",
    "SHOWN <!-- SECRET\n\nSECRET -->",
    "```{python}\nprint('SHOWN')\n```",
    "```{python}\n#| include: false\nword = 'SECRET'  # SECRET\nprint(word, ll)\n```",
    "```{python}\n#| publish-code: false\n#| echo: true\nSECRET = 'SECRET'\nprint('SHOWN')\n```",
    "```{python}\n#| include: false\n#| publish-code: false\nimport math  # SECRET\n```",
    "```{python}\n#| output: false\nprint('SECRET')\n```",
    "```{python}\n#| warning: false\nimport warnings\nwarnings.warn('TERCES'[::-1])\n```",
    "```{python}\n#| eval: false\n#| echo: false\nSECRET\n```",
    "```{python .solution}\nprint('SECRET')\n```",
    "```{.r .content-hidden}\nSECRET\n```",
    "::: claims\n```{python}\nll.expect('SHOWN', 1.5)\nitems.append('SECRET')\n```\n:::",
    "::: instructor\n```{python}\nll.expect('SECRET', 1.5)\nitems.append('SECRET')\n```\n:::",
]
PREAMBLE = """---
exam: {last: true, next: false}
subtitle: "[SECRET]{.content-hidden}"
---

```{python}
import types
import lessonlib as ll
holder = types.SimpleNamespace(items=[])
```
"""


def generate_deck(rng):
    """Return a random deck and the markers in it that the public should see."""
    numbers, public_markers = itertools.count(), set()

    def generate_blocks(depth, is_hidden):
        for _ in range(rng.randint(1, 3)):
            if depth and rng.random() < 0.6:
                opening = rng.choice(list(WRAPPERS))
                yield from (opening, *generate_blocks(depth - 1, is_hidden or WRAPPERS[opening]), ":::")
            else:
                marker, leaf = f"{'SECRET' if is_hidden else 'SHOWN'}{next(numbers)}x", rng.choice(LEAVES)
                public_markers.update([marker] if "SHOWN" in leaf and not is_hidden else [])
                yield leaf.replace("SHOWN", marker).replace("items.", "holder.items.")

    chunks = [PREAMBLE]
    for _ in range(40):
        is_hidden = rng.random() < 0.2
        chunks += [
            '## SECRET {visibility="hidden"}' if is_hidden else "## Slide",
            *generate_blocks(3, is_hidden),
        ]
    return "\n\n".join([*chunks, "## Last", "`{python} holder.items`"]), public_markers


@pytest.mark.parametrize("seed", range(4))
def test_exactly_the_public_markers_remain(small_course, monkeypatch, seed):
    monkeypatch.setenv("QUARTO_PROFILE", "students")
    text, public = generate_deck(random.Random(seed))
    small_course.write("slides/a.qmd", text)
    document, run = load_and_execute(Course(small_course.root), small_course.root / "slides/a.qmd")
    published = repr(document) + base64.b64decode(run.answer_key).decode()
    assert len(public) > 10
    assert text.count("SECRET") > 100
    assert "SECRET" not in published
    assert {marker for marker in public if marker not in published} == set()


@pytest.mark.parametrize("kind", ["instructor", "solution", "claims"])
@pytest.mark.parametrize("instructor", [False, True])
def test_private_code_cannot_affect_public_outputs(small_course, kind, instructor):
    small_course.write(
        "slides/a.qmd",
        "```{python}\nimport lessonlib as ll, numpy as np\nfit = ll.fit([1, 2, 3], [1, 2, 4])\n"
        "ax, sample = ll.scatter([1, 2], [1, 2]), np.random.default_rng().normal()\n```\n"
        f"::: {kind}\n```{{python}}\nfit.coef[:] = 0\nax.set_title('SECRET')\nprint(sample)\n```\n:::\n"
        "```{python}\nprint(sample, round(fit.slope, 2))\nax.figure\n```",
    )
    document, _ = load_and_execute(
        Course(small_course.root), small_course.root / "slides/a.qmd", instructor=instructor
    )
    *earlier_cells, last = find_cells(document.blocks)
    sample, slope = last.outputs[0]["text"].split()
    assert slope == "1.5"
    assert "SECRET" not in last.outputs[1]["data"]["image/svg+xml"]
    if instructor and kind != "claims":
        assert earlier_cells[1].outputs[0]["text"].split() == [sample], (
            "the cue must quote the slide's own sample"
        )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("slides/a.qmd", "---\ndraft: true\n---\n\n::: never closed"),
        ("slides/a.qmd", '---\nDraft: "yes"\n---'),
        ("slides/a.qmd", "<!-- soon -->\n---\nformat:\n  revealjs:\n    draft: true\n---"),
        ("slides/_metadata.yml", "draft: true"),
        ("_quarto.yml.local", "website: {drafts: [slides/a.qmd]}"),
        ("_quarto.yml.local", "project: {render: ['!a.qmd']}"),
    ],
)
def test_a_draft_is_withheld_however_it_is_declared(small_course, name, text):
    small_course.write("slides/a.qmd", "Words")
    small_course.write(name, text)
    sources = load_sources(Course(small_course.root), instructor=False, with_drafts=False)
    assert (sources.decks, sources.drafts, sources.unreadable) == (
        [],
        [small_course.root / "slides/a.qmd"],
        {},
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [("_environment", "QUARTO_PROFILE=term"), ("_quarto.yml.local", "profile: {group: [term, exam]}")],
)
def test_profile_metadata_applies_to_conditions(small_course, monkeypatch, name, text):
    monkeypatch.delenv("QUARTO_PROFILE", raising=False)
    small_course.write("slides/a.qmd", '[SECRET]{.content-hidden when-meta="teaching"}')
    small_course.write("_quarto-term.yml", "teaching: true")
    assert "SECRET" in repr(
        load_sources(Course(small_course.root), instructor=False, with_drafts=False).decks
    )
    small_course.write(name, text)
    assert "SECRET" not in repr(
        load_sources(Course(small_course.root), instructor=False, with_drafts=False).decks
    )


@pytest.mark.parametrize(
    ("setting", "deck_setting", "is_released"), [("false", "true", True), ("true", "false", False)]
)
def test_deck_overrides_the_solutions_setting(small_course, setting, deck_setting, is_released):
    small_course.write("course.yml", f"solutions: {setting}")
    small_course.write("slides/a.qmd", f"---\nsolutions: {deck_setting}\n---\n\n::: solution\nWORKED\n:::")
    small_course.write("slides/b.qmd", "::: solution\nWORKED\n:::")
    decks = load_sources(Course(small_course.root), instructor=False, with_drafts=False).decks
    assert ["WORKED" in repr(deck) for deck in decks] == [is_released, not is_released]


def test_a_cell_cannot_write_a_private_block(small_course):
    small_course.write(
        "slides/a.qmd", "```{python}\n#| output: asis\nprint('::: ' + 'instructor\\nSECRET\\n:::')\n```"
    )
    with pytest.raises(CourseError, match=r"slides/a.qmd:1: this cell writes a private"):
        load_and_execute(Course(small_course.root), small_course.root / "slides/a.qmd")
