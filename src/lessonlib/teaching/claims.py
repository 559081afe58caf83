"""Test what a slide says in words against the data, whenever the deck runs."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Claim(NamedTuple):
    sentence: str
    holds: bool


_recorders: list[list[Claim]] = []


def claim(holds: object, sentence: str) -> None:
    """Assert that `sentence` is true. A false claim warns, fails `course check` and stops `course publish`.

    >>> claim(0.222 > 0.05, "The cubic term is not significant")
    """
    if isinstance(holds, str) or not isinstance(sentence, str):  # a swapped sentence would always be true
        raise ValueError("claim takes the condition first, then the sentence")
    for recorder in _recorders:
        recorder.append(Claim(sentence, bool(holds)))
    if not holds:
        warnings.warn(f"This claim is false: {sentence}", stacklevel=2)


@contextmanager
def record_claims() -> Iterator[list[Claim]]:
    """Yield a list that receives every claim made inside the `with` block."""
    _recorders.append([])
    try:
        yield _recorders[-1]
    finally:
        _recorders.pop()
