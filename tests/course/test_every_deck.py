"""Test the claims, numbers, solutions and notebook of every deck in a course, drafts included."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import nbformat
import pytest

import lessonlib as ll
from coursekit.parsing.blocks import Cell, Div, find_cells, find_divs, walk_blocks
from coursekit.parsing.loader import load_document
from lessonlib.teaching.exercises import decode_answer_key

DECKS = sorted(Path(__file__).resolve().parents[2].glob("slides/[!_.]*.qmd"))
parametrize_decks = pytest.mark.parametrize("deck", DECKS, ids=lambda deck: deck.stem)

SANITIZER_CONFIG = Path(__file__).resolve().with_name("nbval.cfg")
INLINE = re.compile(r"`\{python\}[^`]+`")
NUMBER = re.compile(r"(?<![\w.])(?:\d+\.\d\d+|\d\d+\.\d|\d{3,})")  # long enough to be no coincidence
CONVENTIONAL_NUMBER = re.compile(r"0\.(?:000|001|01|025|05|95|975|99)|1\.96|[1-9]00+")


def extract_prose(blocks):
    return " ".join(
        str(block.options.get("fig-alt", "")) if isinstance(block, Cell) else block.text
        for block in walk_blocks(blocks)
        if not isinstance(block, Div)
    )


def get_printed_text(cell):
    return "".join(
        output.get("text") or output.get("data", {}).get("text/markdown") or get_plain_text(output)
        for output in cell.outputs
    )


def get_plain_text(output):
    data = output.get("data", {})
    return "" if any(mime_type.startswith("image/") for mime_type in data) else data.get("text/plain", "")


def find_typed_results(source, document):
    """Return the numbers typed in a deck's prose that it also computes, except literals in its code."""
    prose = extract_prose(source.blocks)
    typed = Counter(NUMBER.findall(INLINE.sub("", prose)))
    computed = {
        *(Counter(NUMBER.findall(extract_prose(document.blocks))) - typed),
        *(
            number
            for cell in find_cells(document.blocks)
            for number in NUMBER.findall(get_printed_text(cell))
        ),
    }
    code = " ".join([*INLINE.findall(prose), *(cell.code for cell in find_cells(source.blocks))])
    literals = {float(number) for number in NUMBER.findall(code)}
    return sorted(
        number
        for number in computed & set(typed)
        if float(number) not in literals and not CONVENTIONAL_NUMBER.fullmatch(number)
    )


def run_nbval(path):
    options = ["--nbval", "--nbval-current-env", "-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
    command = [
        sys.executable,
        "-m",
        "pytest",
        *options,
        f"--nbval-sanitize-with={SANITIZER_CONFIG}",
        path.name,
    ]
    environment = os.environ | {"PYTHONSTARTUP": str(SANITIZER_CONFIG.with_name("kernel_startup.py"))}
    return subprocess.run(
        command, cwd=path.parent, env=environment, capture_output=True, encoding="utf-8", errors="replace"
    )


@parametrize_decks
def test_every_claim_holds(executed):
    _, run = executed
    assert [sentence for sentence, holds in run.claims if not holds] == []


@parametrize_decks
def test_no_result_is_typed(course, deck, executed):
    assert find_typed_results(load_document(course, deck), executed[0]) == [], (
        "Compute these numbers inline. If one is an input and not a result, name it in a cell or a claim."
    )


@parametrize_decks
def test_each_solution_passes_its_own_check(executed):
    document, run = executed
    if not run.expectations or not find_divs(document.blocks, "worked-solution"):
        pytest.skip("this deck has no checked exercise with a solution")
    cells = find_cells(find_divs(document.blocks, "worked-solution"))
    checking_cells = [cell for cell in cells if cell.step_id and run.results[cell.step_id].reads_answer_key]
    assert checking_cells, "no solution ends with ll.check"
    for cell in checking_cells:
        verdicts = re.findall(
            r"^(?:Correct|Not yet|Not answered|Cannot check)", get_printed_text(cell), re.MULTILINE
        )
        assert set(verdicts) == {"Correct"}, f"{cell.location}: {get_printed_text(cell)}"


@parametrize_decks
def test_each_mistake_gets_its_own_feedback(executed, capsys):
    run = executed[1]
    if not any(expectation.mistakes for expectation in run.expectations.values()):
        pytest.skip("this deck's exercises list no mistakes")
    published_key = decode_answer_key(run.answer_key)
    mistakes = [(name, *mistake) for name, entry in published_key.items() for mistake in entry.mistakes]
    assert mistakes, "the encoded answer key has lost the mistakes"
    ll.load_answers(run.answer_key)
    for name, feedback, wrong_answer in mistakes:
        ll.check(name, wrong_answer)
        assert capsys.readouterr().out == f"Not yet: {feedback}\n"


@parametrize_decks
def test_the_notebook_runs_and_gives_its_stored_outputs(course, deck, forms, executed):
    path = course.root / "lectures" / f"{deck.stem}.ipynb"
    if not forms.is_relative_to(course.site):
        # A draft has none in lectures/. From here too, a path such as ../data/x.csv leads to its file.
        path = Path(shutil.copy(forms / path.name, course.cache))
    nbformat.validate(nbformat.read(path, 4))
    if executed[1].diagnostics:
        pytest.skip(str(executed[1].diagnostics[0]))  # the notebook says that it cannot be re-run
    process = run_nbval(path)
    assert process.returncode == 0, process.stdout


def test_a_changed_number_fails_a_notebook(tmp_path):
    stored = nbformat.v4.new_output("stream", text="817.6\n")
    cell = nbformat.v4.new_code_cell("print(817.5)", execution_count=1, outputs=[stored])
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "changed.ipynb")
    assert "1 failed" in run_nbval(tmp_path / "changed.ipynb").stdout
