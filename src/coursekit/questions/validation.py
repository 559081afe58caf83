"""Reject an assignment that would publish a key, or give a student other data than the key's."""

import ast

from coursekit.errors import CourseError
from coursekit.parsing.blocks import Block, Cell, Text, find_cells, find_divs, remove_divs, walk_blocks
from coursekit.parsing.python_source import get_referenced_name, walk_nodes
from coursekit.questions.cells import KEY_CLASSES, find_calls
from coursekit.questions.choices import CHECKBOX
from coursekit.questions.model import QUESTION_CLASSES

GENERATOR_CONSTRUCTORS = ("default_rng", "RandomState", "Random")


def check_no_nested_questions(blocks: list[Block]) -> None:
    for question in find_divs(blocks, *QUESTION_CLASSES):
        if nested := find_divs(question.children, *QUESTION_CLASSES):
            raise CourseError(
                f"{nested[0].location}: a question cannot be inside another. Is a ::: missing above it?"
            )


def check_keys_are_private(blocks: list[Block]) -> None:
    """Raise `CourseError` for a key of graded work that stands outside the private blocks."""
    public_blocks = remove_divs(blocks, *KEY_CLASSES)
    if divs := find_divs(public_blocks, "rubric", "answer"):
        raise CourseError(
            f"{divs[0].location}: students would see this block. In graded work, an answer goes in "
            "`::: solution`, and a rubric inside its exercise."
        )
    for block in walk_blocks(remove_divs(public_blocks, "self-check")):
        if (
            isinstance(block, Text)
            and not block.verbatim
            and any(box[1].strip() for box in CHECKBOX.finditer(block.text))
        ):
            raise CourseError(
                f"{block.location}: students would see this [x]. Put the options in a `self-check`."
            )
    for cell in find_cells(remove_divs(blocks, "claims")):
        if find_calls(cell.code, "expect"):
            raise CourseError(f"{cell.location}: in graded work, `ll.expect` must be inside `::: claims`.")


def check_draws_are_seeded(blocks: list[Block]) -> None:
    """Raise `CourseError` for an unseeded draw, which only the build would make reproducible."""
    calls: list[tuple[Cell, ast.Call]] = [
        (cell, node)
        for cell in find_cells(remove_divs(blocks, *KEY_CLASSES))
        for node in walk_nodes(cell.code)
        if isinstance(node, ast.Call) and not cell.is_withheld
    ]
    seeds_globally = any(get_referenced_name(call.func) == "seed" for _, call in calls)
    for cell, call in calls:
        name = get_referenced_name(call.func)
        owner = get_referenced_name(call.func.value) if isinstance(call.func, ast.Attribute) else ""
        if name in GENERATOR_CONSTRUCTORS:
            is_unseeded = not (call.args or call.keywords)
        else:
            has_state = any(keyword.arg == "random_state" for keyword in call.keywords)
            uses_global = (owner == "random" and name.islower()) or (
                owner and name in ("sample", "rvs") and not has_state
            )
            is_unseeded = bool(uses_global) and not seeds_globally
        if is_unseeded:
            raise CourseError(
                f"{cell.location}: `{ast.unparse(call.func)}` has no seed, so a student's "
                f"data would differ from the "
                "key's. Use `np.random.default_rng(seed)` or `random_state=seed`."
            )
