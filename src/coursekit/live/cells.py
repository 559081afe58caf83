"""Attach to each live or editable cell the context that the browser needs to run it on its own."""

import ast
import itertools
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any
from urllib.parse import quote
lazy import subprocess
lazy import tempfile

from coursekit.config.project import Course
from coursekit.filesystem import compute_hash, write_atomic
from coursekit.parsing.blocks import Block, Cell, Div, Document, find_cells, find_divs, transform_blocks
lazy from coursekit.live import probe
lazy from lessonlib.browser.context import CellContext, Output
lazy from lessonlib.browser.history import Statement, find_bound_names, find_possible_writes

type History = dict[str, list[Statement]]  # the statements of each earlier cell in scope, by cell ID

logger = logging.getLogger(__name__)


def attach_setup(blocks: list[Block], answer_key: str = "") -> list[Block]:
    """Add its source and context to each live or editable cell, and its state to each demonstration."""

    def attach_options(cell: Cell, cell_id: str, history: History) -> Cell:
        options = cell.options | _get_demo_options(cell)
        if not options.get("edit"):
            options.pop("edit", None)
        if not _can_have_editor(cell):
            options.pop("live", None)
        elif options.get("live") or options.get("edit"):
            setup = _build_context(cell, cell_id, history, answer_key).serialize()
            options |= {"setup": setup, "code": quote(cell.code)}
            options |= {"echo": True} if options.get("live") else {}
        return replace(cell, options=options)

    return _map_cells(blocks, attach_options)


def find_editable_cells(course: Course, document: Document, answer_key: str) -> frozenset[int]:
    """Return the indices of the figures, listings and exercises whose browser output matches the render."""
    mismatches = find_browser_mismatches(course, document, answer_key)
    return frozenset(index for index, mismatch in enumerate(mismatches) if mismatch == "")


def add_edit_buttons(document: Document, editable_indices: frozenset[int]) -> Document:
    """Set the `edit` option on the cells at `editable_indices` that are not already live."""
    cell_indices = itertools.count()

    def mark_editable(block: Block) -> list[Block]:
        if (
            isinstance(block, Cell)
            and next(cell_indices) in editable_indices
            and not block.options.get("live")
        ):
            return [replace(block, options=block.options | {"edit": True})]
        return [block]

    return replace(document, blocks=transform_blocks(document.blocks, mark_editable))


def find_browser_mismatches(course: Course, document: Document, answer_key: str) -> list[str | None]:
    """Return for each cell why the browser cannot run it: "" if it can, and None if it is not a candidate."""
    exercise_cell_ids = {
        id(cell)
        for div in find_divs(document.blocks, "exercise", "answer")
        for cell in find_cells(div.children)
    }
    default_echo = document.get_slide_option("echo")
    cache_keys: list[str | None] = []
    jobs: dict[str, tuple[CellContext, str]] = {}

    def collect_job(cell: Cell, cell_id: str, history: History) -> Cell:
        has_output = cell.outputs and cell.options.get("output", True) is True
        is_visible = has_output or cell.options.get("echo", default_echo or id(cell) in exercise_cell_ids)
        cache_key = None
        allows_edit = cell.options.get("edit", True) and _can_have_editor(cell)
        if is_visible and allows_edit and not _get_demo_options(cell):
            context = _build_context(cell, cell_id, history, answer_key)
            cache_key = compute_hash(course.library_hash, cell.code, context)
            jobs[cache_key] = context, cell.code
        cache_keys.append(cache_key)
        return cell

    _map_cells(document.blocks, collect_job)
    relative_path = course.get_relative_path(document.path)
    cache_path = course.cache / "editable" / f"{relative_path}.json"
    mismatches: dict[str, str] = json.loads(cache_path.read_bytes()) if cache_path.exists() else {}
    if new_jobs := {key: job for key, job in jobs.items() if key not in mismatches}:
        logger.debug("Trying %d cells of %s with the browser's libraries", len(new_jobs), relative_path)
        results = _run_probe(course, [(context.serialize(), code) for context, code in new_jobs.values()])
        for (key, (_, code)), mismatch in zip(new_jobs.items(), results, strict=False):
            mismatches[key] = mismatch
            if mismatch:
                logger.debug(
                    "%s: no Edit button for %r: %s", relative_path, code.partition("\n")[0], mismatch
                )
        write_atomic(cache_path, json.dumps({key: mismatches[key] for key in jobs if key in mismatches}))
    return [key and mismatches.get(key, "failed: the Python process exited") for key in cache_keys]


def _run_probe(course: Course, jobs: list[tuple[str, str]]) -> Iterator[str]:
    """Verify each (setup, code) pair in a child process. Yield fewer results if that process exits early."""
    command = [sys.executable, probe.__file__, str(course.root)]
    environment = os.environ | dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
    with tempfile.TemporaryDirectory() as directory:
        process = subprocess.run(
            command, input=json.dumps(jobs), cwd=directory, env=environment, stdout=subprocess.PIPE, text=True
        )
    return map(json.loads, process.stdout.splitlines())


def _map_cells(blocks: list[Block], transform: Callable[[Cell, str, History], Cell]) -> list[Block]:
    """Replace each cell with `transform(cell, cell_id, history)`, in document order."""
    cell_indices = itertools.count()

    def map_blocks(blocks: list[Block], history: History) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Div):
                # As in the render, the definitions in a private block go out of scope at its end.
                scope = dict(history) if block.has_class("instructor", "answer") else history
                yield replace(block, children=list(map_blocks(block.children, scope)))
            elif isinstance(block, Cell):
                cell_id = str(next(cell_indices))
                yield transform(block, cell_id, history)
                history[cell_id] = list(_extract_statements(block))
            else:
                yield block

    return list(map_blocks(blocks, {}))


def _extract_statements(cell: Cell) -> Iterator[Statement]:
    """Yield the statements of `cell` that change a name, or that may do so after a student's edit."""
    for effect in cell.effects:
        bound_names, may_write = _analyze_writes(effect["code"])
        # The tracer sees no change when `n = 1` binds the object that `n` already holds.
        binds = sorted(bound_names.union(effect["binds"]))
        if binds or effect["alters"] or may_write:
            yield Statement(
                code=effect["code"],
                reads=effect["reads"],
                binds=binds,
                alters=effect["alters"],
                calls=effect["calls"],
            )


@lru_cache(maxsize=10_000)  # a build visits each statement once for each format
def _analyze_writes(code: str) -> tuple[frozenset[str], bool]:
    """Return the names that `code` always binds, and whether it may write to any name."""
    tree = ast.parse(code)
    return frozenset[str]().union(*map(find_bound_names, tree.body)), bool(find_possible_writes(tree))


def _build_context(cell: Cell, cell_id: str, history: History, answer_key: str) -> CellContext:
    outputs = [output for output in map(_convert_output, cell.outputs) if output]
    return CellContext(
        history=dict(history),
        answer_key=answer_key if answer_key and _uses_check(cell) else "",
        rendered_outputs=None if cell.options.get("output") is False else outputs,
        figure_size=cell.effects[0]["figure_size"],
        cell_id=cell_id,
    )


def _uses_check(cell: Cell) -> bool:
    """Return whether the code of `cell` refers to `ll.check`, by that name or as a bare `check`."""
    for node in ast.walk(ast.parse("\n".join(effect["code"] for effect in cell.effects))):
        match node:
            case ast.Attribute(attr="check") | ast.Name(id="check") | ast.alias(name="check"):
                return True
    return False


def _convert_output(output: Mapping[str, Any]) -> Output | None:
    """Extract the part of a notebook `output` that the browser's is compared with."""
    bundle = output.get("data", {})
    if "ename" in output:
        return {"error": output["ename"]}
    if output.get("metadata", {}).get("incidental"):
        return None
    if any(mime_type.startswith("image/") for mime_type in bundle):
        return {"plotted": output["metadata"].get("plotted")}
    if "text/markdown" in bundle:
        return {"text": bundle.get("text/plain", "") + "\n", "markdown": bundle["text/markdown"]}
    if bundle:
        return {"text": bundle.get("text/plain", "") + "\n"}
    return {"text": output["text"]} if output["name"] == "stdout" else None


def _can_have_editor(cell: Cell) -> bool:
    """Return whether `cell` was executed, is visible, and has none of its source withheld."""
    return bool(cell.effects) and not cell.is_hidden and all(effect["code"] for effect in cell.effects)


def _get_demo_options(cell: Cell) -> dict[str, str]:
    """Return the name and initial state of the demonstration whose static figure `cell` outputs, if any."""
    for output in cell.outputs:
        if demo := output.get("metadata", {}).get("demo"):
            return {"demo": demo["name"], "state": quote(json.dumps(demo["state"]))}
    return {}
