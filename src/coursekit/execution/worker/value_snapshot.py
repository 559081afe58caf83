"""Hash everything reachable from a value, to detect whether a statement mutated it."""

import dis
import pickle
import sys
import zlib
from functools import cached_property
from types import BuiltinFunctionType, CodeType, EllipsisType, FunctionType, MethodType, ModuleType, NoneType
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist

IMMUTABLE_TYPES = (
    str,
    bytes,
    int,
    float,
    complex,
    range,
    slice,
    NoneType,
    EllipsisType,
    np.generic,
    np.dtype,
)
MAX_ELEMENT_COUNT, MAX_OBJECT_COUNT = 2_000_000, 50_000  # a larger value is treated as opaque


class ValueSnapshot:
    def __init__(self, value: object) -> None:
        self.value = value
        self.called_names: set[str] = set()  # the globals that its functions use
        self.is_opaque = False  # it can change without changing the digest
        self.has_unknown_references = False  # it may refer to other values
        self.referenced_ids: set[int] = set()  # the objects and buffers through which it can change
        self._visited: dict[int, object] = {}
        try:
            self.digest: int | None = self._hash_value(value)
        except Exception:  # too large, too deep or unsupported, which must not fail the document
            self.digest, self.is_opaque, self.has_unknown_references = None, True, True
        self.referenced_ids.update(self._visited)
        self._visited.clear()

    def _hash_value(self, value: Any) -> int:
        if isinstance(value, IMMUTABLE_TYPES):
            return hash(repr(value))
        if (identity := id(value)) in self._visited:
            return identity
        self._visited[identity] = value
        if isinstance(value, np.ndarray | pd.DataFrame | pd.Series) and value.size > MAX_ELEMENT_COUNT:
            raise OverflowError
        if len(self._visited) > MAX_OBJECT_COUNT or (
            isinstance(value, list | dict | set) and len(value) > MAX_OBJECT_COUNT
        ):
            raise OverflowError
        return hash((identity, *self._hash_components(value)))

    def _hash_components(self, value: Any) -> list[object]:
        package = type(value).__module__.partition(".")[0]
        match value:
            case np.ndarray() if not np.ma.isMaskedArray(value):
                return [value.shape, value.dtype, self._hash_array(value)]
            case pd.DataFrame():
                return [self._hash_column(member) for member in (value.index, value.columns)] + [
                    self._hash_column(column) for _, column in value.items()
                ]
            case pd.Series():
                return [self._hash_column(value.index), self._hash_column(value)]
            case pd.Index():
                return [self._hash_column(value)]
            case np.random.Generator():
                return [self._hash_value(value.bit_generator)]
            case np.random.BitGenerator():
                return [pickle.dumps(value)]
            case dict():
                return [self._hash_value(member) for item in value.items() for member in item]
            case list() | tuple() | set() | frozenset():
                return [*map(self._hash_value, value)]
            case FunctionType() if value.__module__ == "__main__":
                self.called_names |= _find_global_names(value.__code__)
                closure_values = [cell.cell_contents for cell in value.__closure__ or ()]
                captured = [value.__defaults__, value.__kwdefaults__, vars(value), *closure_values]
                return [*map(self._hash_value, captured)]
            case MethodType() | BuiltinFunctionType():
                return [self._hash_value(value.__self__), self._hash_value(getattr(value, "__func__", None))]
            case type() if value.__module__ == "__main__":
                attributes = [
                    member for name, member in vars(value).items() if name not in ("__dict__", "__weakref__")
                ]
                return [*map(self._hash_value, [*attributes, *value.__bases__])]
            case property():
                return [self._hash_value(value.fget), self._hash_value(value.fset)]
            case ModuleType() | type() | FunctionType() | np.ufunc():
                return []
            case Artist():
                self.is_opaque = True
                return []
        if package in ("__main__", "lessonlib", "ast") and hasattr(value, "__dict__"):
            value_type = type(value)
            state = [
                member
                for name, member in vars(value).items()
                if not isinstance(getattr(value_type, name, None), cached_property)
            ]
            return [*map(self._hash_value, [value_type, *state])]
        if package == "patsy":  # a fit's design, which never changes
            return []
        self.has_unknown_references = True
        if package in ("__main__", "lessonlib", "numpy", "pandas", *sys.stdlib_module_names):
            try:
                return [pickle.dumps(value)]
            except Exception:  # for example, a generator or an open file
                self.is_opaque = True
        return []

    def _hash_array(self, array: Any) -> int:
        owner = array
        while (base := getattr(owner, "base", getattr(owner, "obj", None))) is not None:
            owner = base
        self.referenced_ids.add(id(owner))
        if array.dtype.hasobject:
            return hash(
                tuple(item if type(item) is str else self._hash_value(item) for item in array.ravel())
            )
        return zlib.crc32(array.tobytes())

    def _hash_column(self, column: Any) -> object:
        self.referenced_ids.add(id(column))
        if isinstance(column, pd.MultiIndex):
            return repr(column.names), hash(tuple(column))
        self.referenced_ids.add(id(column.array))
        return repr(column.name), repr(column.dtype), self._hash_array(np.asarray(column))


def refresh_snapshots(snapshots: dict[str, ValueSnapshot], names: set[str]) -> dict[str, ValueSnapshot]:
    """Snapshot `names` again, and every name that may share an object or buffer with a changed value."""
    refreshed: dict[str, ValueSnapshot] = {}
    pending = set(names)
    while pending:
        previous = snapshots[name := pending.pop()]
        refreshed[name] = previous if previous.digest is None else ValueSnapshot(previous.value)
        if refreshed[name].digest != previous.digest:
            pending.update(
                other_name
                for other_name, snapshot in snapshots.items()
                if other_name not in refreshed
                and (
                    previous.has_unknown_references
                    or snapshot.has_unknown_references
                    or snapshot.referenced_ids & previous.referenced_ids
                )
            )
    return refreshed


def _find_global_names(code: CodeType) -> set[str]:
    names = {
        instruction.argval
        for instruction in dis.get_instructions(code)
        if instruction.opname.endswith(("_GLOBAL", "LOAD_NAME"))
    }
    return names.union(
        *(_find_global_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    )
