"""Give a cell 64-bit integers where NumPy's default has 32 bits, so that np.arange(2000) ** 3 is correct.

The default is compiled into NumPy. The cell's syntax tree is therefore rewritten to widen the arguments of
each NumPy call before it runs, and every int32 value as it is created.
"""

import ast
import builtins
from collections.abc import Callable
from functools import partial
from types import CodeType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.ties import warn_about_ties

INT32_CONTAINER_TYPES = {np.ndarray, np.int32, np.ma.MaskedArray, np.matrix}
SEQUENCE_TYPES = (list, tuple, range)
MAX_INT64 = 2**63 - 1
# The parameters that NumPy casts to np.intp, and for which it rejects an int64 array if np.intp has 32 bits.
# Each has its position in the call; the position counts the array itself for a method of an array.
INDEX_PARAMETERS = {
    "argpartition": {"kth": 1},
    "bincount": {"x": 0},
    "binomial": {"n": 0},
    "choose": {"a": 0},
    "hypergeometric": {"ngood": 0, "nbad": 1, "nsample": 2},
    "multinomial": {"n": 0},
    "partition": {"kth": 1},
    "put": {"ind": 1, "indices": 1},
    "reduceat": {"indices": 1},
    "repeat": {"repeats": 1},
    "searchsorted": {"sorter": 3},
    "take": {"indices": 1},
}


def compile_with_int64(tree: ast.Module | ast.Expression, filename: str) -> CodeType:
    """Compile `tree` to code that requires RUNTIME_HELPERS among its globals."""
    mode = "exec" if isinstance(tree, ast.Module) else "eval"
    code: CodeType = compile(ast.fix_missing_locations(Int64Transformer().visit(tree)), filename, mode)
    return code


class Int64Transformer(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.expr) -> ast.AST:
        self.generic_visit(node)
        return _wrap_in_call("__widen__", node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and hasattr(builtins, node.func.id):
            return node
        node.func = _wrap_in_call("__wrap_numpy__", node.func)
        return _wrap_in_call("__widen__", node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        """Widen the result of an index expression such as np.r_[1, 2]."""
        may_create_array = isinstance(node.ctx, ast.Load) and isinstance(node.value, ast.Attribute)
        return self.visit_BinOp(node) if may_create_array else self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node:
            case ast.Compare(left=ast.Attribute(attr="dtype"), comparators=[ast.Name(id="int")]):
                node.comparators = [ast.Constant("int64")]
        return self.generic_visit(node)


def _wrap_in_call(helper_name: str, node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(helper_name, ast.Load()), [node], []), node)


def _widen_value(value: Any) -> Any:
    is_int32 = type(value) in INT32_CONTAINER_TYPES and value.dtype == np.int32
    return value.astype(np.int64) if is_int32 else value


def _wrap_numpy_function(function: Callable[..., object]) -> Callable[..., object]:
    """Wrap `function` if it is NumPy's. Any other is unchanged, since it may inspect its caller's frame."""
    is_numpy_function = (
        isinstance(getattr(function, "__self__", None), np.ndarray | np.generic | np.ufunc)
        or str(getattr(function, "__module__", "")).partition(".")[0] == "numpy"
        or getattr(function, "__name__", "") == "to_numpy"
    )
    return partial(_call_numpy, function) if is_numpy_function else function


def _call_numpy(function: Callable[..., object], /, *args: Any, **kwargs: Any) -> object:
    """Call `function` once, with 64-bit data and with indices of the platform's width."""
    _widen_dtype(function)
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    receiver: list[Any] = [owner] if isinstance(owner, np.ndarray | np.generic) else []
    if name == "argsort":
        _check_argsort(*receiver, *args, **kwargs)
    arguments = [*receiver, *args, *kwargs.values()]
    # A generator does no arithmetic on its arguments, and `shuffle` must receive the list itself.
    keeps_integers = str(getattr(function, "__module__", "")).startswith("numpy.random") or any(
        argument is object or argument is np.object_ for argument in arguments
    )
    # A Python integer takes the type of an array beside it, so np.int64 would promote uint8 or float32.
    keeps_scalars = any(
        isinstance(argument, np.ndarray | np.generic) and 0 < argument.itemsize < 8 and argument.dtype != bool
        for argument in arguments
    )
    index_parameters = INDEX_PARAMETERS.get(name, {})

    def convert_argument(argument: Any, is_index: bool) -> Any:
        if is_index:
            return _narrow_indices(argument)
        if keeps_integers or (keeps_scalars and type(argument) is int) or not _is_integer_data(argument):
            return _widen_dtype(argument)
        return _widen_integers(argument)

    positions = index_parameters.values()
    result = function(
        *(convert_argument(value, index in positions) for index, value in enumerate(args, len(receiver))),
        **{
            keyword: convert_argument(value, keyword in index_parameters) for keyword, value in kwargs.items()
        },
    )
    return tuple(map(_widen_value, result)) if type(result) is tuple else result


def _check_argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    *_: object,
    stable: object = None,
    **__: object,
) -> None:
    warn_about_ties(np.asarray(a), "stable" if stable else kind, axis)


def _widen_dtype(argument: object) -> object:
    """Replace `int` and "int" with np.int64, and reject an explicit int32, which would be widened too."""
    dtype_name = argument if type(argument) is str else None
    if argument is np.int32 or argument is np.intc or dtype_name in ("int32", "i4"):
        raise BrowserUnsupportedError("dtype int32")
    return np.int64 if argument is int or dtype_name == "int" else argument


def _is_integer_data(value: Any) -> bool:
    """Return whether `value` is a Python integer, or a nested sequence that NumPy would store as integers."""
    if type(value) in SEQUENCE_TYPES:
        return all(
            _is_integer_data(item) or type(item) is bool or getattr(item, "dtype", None) in (bool, np.int32)
            for item in value
        )
    return type(value) is int and abs(value) <= MAX_INT64


def _widen_integers(value: Any) -> Any:
    if type(value) in SEQUENCE_TYPES:
        return (tuple if type(value) is tuple else list)(map(_widen_integers, value))
    return np.int64(value) if type(value) is int else _widen_value(value)


def _narrow_indices(value: Any) -> Any:
    """Convert int64 data to np.intp if every element fits. NumPy rejects any that does not."""
    if getattr(value, "dtype", None) != np.int64:
        return value
    indices = np.asarray(value).astype(np.intp)
    return indices if np.array_equal(indices, value) else value


RUNTIME_HELPERS = {"__widen__": _widen_value, "__wrap_numpy__": _wrap_numpy_function}
