"""Measure the time and memory of `course new --data`, and of the render that follows, as the file grows."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.timing import format_duration, print_header, print_row
from coursekit.importers.request import MAX_ROW_COUNT
from coursekit.scaffold.course import copy_course

FILES = [(row_count, "csv") for row_count in (10**4, 10**5, 10**6, MAX_ROW_COUNT, MAX_ROW_COUNT + 1)]
FILES += [(row_count, "xlsx") for row_count in (10**5, 10**6)]


def benchmark_data_lecture() -> None:
    print_header("Rows", "`course new --data`", "`course render`")
    for row_count, suffix in FILES:
        with tempfile.TemporaryDirectory() as directory:
            root, table = Path(directory, "course"), Path(directory, f"table.{suffix}")
            copy_course(root)
            shutil.rmtree(root / "lectures", ignore_errors=True)
            for deck in root.glob("slides/*.qmd"):
                deck.unlink()
            _write_table(table, row_count)
            is_over_limit = row_count > MAX_ROW_COUNT
            new = _measure_command(
                root,
                f"new big --data ../{table.name} --x dose --x arm --y response",
                expected_status=int(is_over_limit),
            )
            print_row(
                f"{row_count:,}, {suffix}",
                new,
                "rejected" if is_over_limit else _measure_command(root, "render big"),
            )


def _write_table(path: Path, row_count: int) -> None:
    rng = np.random.default_rng(0)
    dose = rng.uniform(0, 100, row_count)
    table = pd.DataFrame({"dose": dose.round(2), "response": rng.normal(3 + 0.5 * dose, 8).round(4)})
    table["arm"] = rng.choice(["control", "treated"], row_count)
    if path.suffix == ".csv":
        table.to_csv(path, index_label="id")
    else:
        table.to_excel(path, index_label="id")


def _measure_command(root: Path, command: str, expected_status: int = 0) -> str:
    """Run `course`, sampling the total resident memory of it and its child processes."""
    start_time, peak_bytes = time.monotonic(), 0
    process = psutil.Popen(
        [sys.executable, "-m", "coursekit", *command.split()],
        cwd=root,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if expected_status else None,
    )
    while process.poll() is None:
        with suppress(psutil.Error):  # a process may exit while it is sampled
            peak_bytes = max(
                peak_bytes, sum(member.memory_info().rss for member in [process, *process.children(True)])
            )
        time.sleep(0.05)
    if process.returncode != expected_status:
        raise RuntimeError(f"course {command} ended with status {process.returncode}")
    return f"{format_duration(time.monotonic() - start_time)}, {peak_bytes / 1e6:.0f} MB"
