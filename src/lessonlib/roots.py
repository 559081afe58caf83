"""Root finding in one dimension, since SciPy is not available in the browser."""

from collections.abc import Callable


def find_root(
    function: Callable[[float], float],
    first: tuple[float, float],
    second: tuple[float, float],
    tolerance: float = 1e-15,
) -> float:
    """Find a root between two points (x, function(x)) of opposite sign, by the Illinois method.

    It stops when the bracket is narrower than `tolerance`·max(|x|, 1).

    >>> round(find_root(lambda x: x**2 - 2, (1, -1), (2, 2)), 6)
    1.414214
    """
    (a, f_a), (b, f_b) = first, second
    while f_b and abs(b - a) > tolerance * max(abs(b), 1):
        c = b - f_b * (b - a) / (f_b - f_a)
        f_c = function(c)
        a, f_a = (b, f_b) if (f_c > 0) != (f_b > 0) else (a, f_a / 2)
        b, f_b = c, f_c
    return b
