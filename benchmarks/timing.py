"""Time functions, and print the results as rows of a Markdown table."""

import statistics
import time
from collections.abc import Callable

ROUND_COUNT = 9


def measure_seconds(function: Callable[[], object], repeats: int = 1) -> float:
    """Return the median duration of `repeats` calls."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return statistics.median(durations)


def measure_interleaved(
    functions: list[Callable[[], object]], repeats: int, round_count: int = ROUND_COUNT
) -> list[float]:
    """Return each function's median duration. Calls are interleaved, so machine load affects all equally."""
    rounds = [[measure_seconds(function, repeats) for function in functions] for _ in range(round_count)]
    return [statistics.median(durations) for durations in zip(*rounds, strict=True)]


def format_duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.5 else f"{seconds * 1000:.3g} ms"


def format_speedup(duration: float, baseline: float) -> str:
    return f"{baseline / duration:.{0 if baseline >= 10 * duration else 1}f}×"


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|:--" + "|--:" * (len(columns) - 1) + "|")


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_comparison(label: str, duration: float, baseline: float, *extra_cells: str) -> None:
    durations = format_duration(duration), format_duration(baseline)
    print_row(label, *durations, format_speedup(duration, baseline), *extra_cells)
