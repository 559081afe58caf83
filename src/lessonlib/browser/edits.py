"""Substitute a student's edits for earlier cells, so that later cells use them as they would in a notebook.

The render did not trace an edit, so its effects are unknown and it is always replayed. An unedited statement
that reads an edited value may take another branch than it did in the render, so its traced effects are
extended with every write in its syntax tree.
"""

import ast
from collections.abc import Mapping

from lessonlib.browser.history import (
    DEFINITIONS,
    UNTRACED,
    Statement,
    expand_called_names,
    find_bound_names,
    find_possible_writes,
    find_read_names,
)


def apply_edits(
    history: Mapping[str, list[Statement]], edits: Mapping[str, str]
) -> dict[str, list[Statement]]:
    """Return `history` with the source in `edits` in place of each cell whose ID is a key of `edits`."""
    if not edits:
        return dict(history)
    tracker = EditTracker()
    return {
        cell_id: tracker.parse_edit(edits[cell_id], statements)
        if cell_id in edits
        else [tracker.extend_effects(statement) for statement in statements]
        for cell_id, statements in history.items()
    }


class EditTracker:
    """Follow the statements in order, and track the names whose values an edit may have changed."""

    def __init__(self) -> None:
        self.defined_names: set[str] = set()
        self.imported_names: set[str] = set()
        self.edited_names: set[str] = set()  # those that an edit reads or writes itself
        self.affected_names: set[str] = set()  # those, and the names computed from them
        self.calls: dict[str, list[str]] = {}

    def parse_edit(self, source: str, original: list[Statement]) -> list[Statement]:
        """Return the statements of `source`, which replaces the cell whose statements are `original`."""
        original_names = {name for statement in original for name in statement["binds"] + statement["alters"]}
        self.affected_names |= original_names
        try:
            nodes = ast.parse(source).body
        except (SyntaxError, ValueError):  # the replay reports it, and makes the cell's names unavailable
            return [Statement(code=source, reads=[], binds=[], alters=[*original_names, UNTRACED], calls={})]
        statements = []
        for node in nodes:
            statement = self._analyze(node, Statement(code="", reads=[], binds=[], alters=[], calls={}))
            used_names = self.defined_names.intersection(statement["reads"])
            # Any call may mutate its arguments, so a name that the edit only reads counts too.
            self.edited_names.update(used_names - self.imported_names, statement["binds"])
            self.affected_names |= self.edited_names
            if used_names or statement["binds"] or statement["alters"]:
                statement["alters"].append(UNTRACED)
                statements.append(self._record(node, statement))
        return statements

    def extend_effects(self, statement: Statement) -> Statement:
        """Return an unedited `statement`, with the effects that it may have after the edits so far."""
        node = ast.parse(statement["code"]).body[0] if statement["code"] else ast.Pass()
        if self.affected_names.intersection([*statement["reads"], *self._find_reads(node)]):
            # An edit may have given the object that this statement mutates another alias.
            untraced_writes = find_possible_writes(node).difference(statement["binds"], statement["alters"])
            is_untraced = self.edited_names.intersection(statement["alters"]) or (
                untraced_writes & self.affected_names
            )
            statement = self._analyze(node, statement)
            statement["alters"] += [UNTRACED] if is_untraced else []
        else:
            self.affected_names.difference_update(statement["binds"])
            self.edited_names.difference_update(statement["binds"])
        return self._record(node, statement)

    def _find_reads(self, node: ast.stmt) -> set[str]:
        return expand_called_names(find_read_names([node]), self.calls)

    def _analyze(self, node: ast.stmt, traced: Statement) -> Statement:
        """Combine the `traced` effects of `node` with those that its syntax allows."""
        binds = find_bound_names(node)
        writes = find_possible_writes(node) - self.imported_names
        alters = writes.union(traced["binds"], traced["alters"]) - binds
        reads = self._find_reads(node).union(traced["reads"], alters)
        self.affected_names |= binds | alters
        # A value may hold any function that the statement defines or reads, and so read its globals later.
        has_function = any(isinstance(child, DEFINITIONS) for child in ast.walk(node))
        globals_read = (
            reads if has_function else {name for read in reads for name in self.calls.get(read, ())}
        )
        return Statement(
            code=traced["code"] or ast.unparse(node),
            reads=sorted(reads),
            binds=sorted(binds),
            alters=sorted(alters),
            calls={
                name: sorted(globals_read.union(traced["calls"].get(name, ()))) for name in binds | alters
            },
        )

    def _record(self, node: ast.stmt, statement: Statement) -> Statement:
        self.defined_names.update(statement["binds"], statement["alters"])
        self.imported_names.difference_update(statement["binds"])
        if isinstance(node, ast.Import | ast.ImportFrom):
            self.imported_names.update(statement["binds"])
        self.calls |= {name: [] for name in statement["binds"]} | statement["calls"]
        return statement
