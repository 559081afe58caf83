"""Run the benchmarks: `python -m benchmarks [GROUP ...]`."""

import argparse
import os
import platform

from benchmarks import assessment, browser, building, library, own_data

GROUPS = {
    "builds": building.benchmark_builds,
    "preview": building.benchmark_preview,
    "many": building.benchmark_many_lectures,
    "fits": library.benchmark_fits,
    "formulas": library.benchmark_formulas,
    "glms": library.benchmark_glms,
    "mixed": library.benchmark_mixed_models,
    "resampling": library.benchmark_resampling,
    "plots": library.benchmark_plots,
    "data": own_data.benchmark_data_lecture,
    "grading": assessment.benchmark_grading,
    "papers": assessment.benchmark_papers,
    "browser": browser.benchmark_browser,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument(
        "groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)} (default: all)"
    )
    groups = parser.parse_args().groups or list(GROUPS)
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)}")
    # Some containers set this. Every kernel would then recompile pandas, which is not typical of users.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for group in groups:
        GROUPS[group]()
