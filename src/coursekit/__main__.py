"""The entry point of `course` and `python -m coursekit`."""

import gc
import sys

lazy from coursekit.cli import main as run_cli  # lazy, so that `main` can report a missing dependency


def main() -> int:
    gc.set_threshold(50_000)  # a build allocates many small objects and few cycles
    try:
        return run_cli()
    except ModuleNotFoundError as error:
        sys.exit(
            f"course: the library {error.name} is missing. Delete .venv and use `python3 run.py`, "
            "or install the package again with its [course] extra."
        )
    finally:
        gc.freeze()  # skip the final collection at exit


if __name__ == "__main__":
    sys.exit(main())
