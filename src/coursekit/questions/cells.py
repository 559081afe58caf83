"""Recognise a question's cells by their parsed code."""

import ast
from dataclasses import replace

from coursekit.parsing.blocks import Block, Cell, Div, find_cells, find_divs, remove_divs, transform_blocks
from coursekit.parsing.python_source import get_referenced_name, walk_nodes

SEED_NAME = "seed"
# Before and after audience filtering, the classes of the blocks that a student does not answer in.
KEY_CLASSES = ("claims", "solution", "worked-solution", "instructor")


def find_calls(code: str, function_name: str) -> list[ast.Call]:
    """Return the calls in `code` like `ll.FUNCTION_NAME("name", ...)`, with a literal first argument."""
    return [
        node
        for node in walk_nodes(code)
        if isinstance(node, ast.Call)
        and get_referenced_name(node.func) == function_name
        and node.args
        and isinstance(node.args[0], ast.Constant)
    ]


def is_answer_cell(block: Block) -> bool:
    """Return whether `block` is a cell that the student completes: it calls `check`, or has a `...`."""
    if not isinstance(block, Cell):
        return False
    nodes = list(walk_nodes(block.code))
    indices = {inner for node in nodes if isinstance(node, ast.Subscript) for inner in ast.walk(node.slice)}
    has_blank = any(
        isinstance(node, ast.Constant) and node.value is ... and node not in indices for node in nodes
    )
    return has_blank or bool(find_calls(block.code, "check"))


def remove_answer_cells(blocks: list[Block]) -> list[Block]:
    """Return `blocks` for a format in which the student does not answer in code."""
    return transform_blocks(blocks, lambda block: [] if is_answer_cell(block) else [block])


def reads_seed(code: str) -> bool:
    return any(
        isinstance(node, ast.Name) and node.id == SEED_NAME and isinstance(node.ctx, ast.Load)
        for node in walk_nodes(code)
    )


def prepare_cells(question: Div) -> Div:
    """Add an answer cell for each expected answer that has none, and set what each public cell shows.

    An answer cell or a hint's cell shows only its code. By default, any other shows its output.
    """
    public_cells = find_cells(remove_divs(question.children, *KEY_CLASSES))
    checked_names = {
        ast.unparse(call.args[0]) for cell in public_cells for call in find_calls(cell.code, "check")
    }
    lines = [
        f"{ast.unparse(call.func).removesuffix('expect')}check({ast.unparse(call.args[0])}, ...)"
        for claims in find_divs(question.children, "claims")
        for cell in find_cells(claims.children)
        for call in find_calls(cell.code, "expect")
        if ast.unparse(call.args[0]) not in checked_names
    ]
    children = list(question.children)
    if lines:
        is_key = [isinstance(block, Div) and block.has_class(*KEY_CLASSES) for block in children]
        index = max((index for index, flag in enumerate(is_key, 1) if not flag), default=0)
        children.insert(index, Cell("\n".join(dict.fromkeys(lines)), location=question.location))

    def show_code_only(block: Block) -> list[Block]:
        return [
            replace(block, options=block.options | {"echo": True, "output": False})
            if isinstance(block, Cell)
            else block
        ]

    def set_options(block: Block) -> Block:
        if is_answer_cell(block):
            return show_code_only(block)[0]
        if isinstance(block, Div) and block.has_class("hint"):  # its output could be the answer
            return block.with_children(transform_blocks(block.children, show_code_only))
        if not isinstance(block, Cell):
            return block
        # With these options, a cell that also hid its code would be dropped or withheld from the notebook.
        is_listing = False in (block.options.get("eval"), block.options.get("output"))
        return replace(block, options={"echo": is_listing, "output": True} | block.options)

    return question.with_children(list(map(set_options, children)))


def convert_to_recording(code: str) -> str:
    """Replace each call of `check` in `code` with `ll.record_answer`."""
    lines = code.encode().split(b"\n")  # the parser's offsets count UTF-8 bytes
    for function in sorted(
        (call.func for call in find_calls(code, "check")), key=lambda node: -node.col_offset
    ):
        line = lines[function.lineno - 1]
        lines[function.lineno - 1] = (
            line[: function.col_offset] + b"ll.record_answer" + line[function.end_col_offset :]
        )
    return b"\n".join(lines).decode()
