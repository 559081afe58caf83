"""Format a short report of a step's exception, with its line in the document."""

import traceback
from pathlib import Path

from coursekit.execution.protocol import Step
from coursekit.parsing.blocks import offset_location

CELL_FILENAME_PREFIX = "<ipython-input"
PACKAGE_BY_MODULE = {
    "sklearn": "scikit-learn",
    "PIL": "pillow",
    "cv2": "opencv-python",
    "skimage": "scikit-image",
}


def format_error_report(error: BaseException, step: Step, root: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    cell_frames = [frame for frame in frames if frame.filename.startswith(CELL_FILENAME_PREFIX)]
    line_number, message = cell_frames[0].lineno if cell_frames else 1, str(error)
    if isinstance(error, SyntaxError) and not cell_frames:
        line_number, message = error.lineno, error.msg
    source_lines = step.code.split("\n")
    line_index = min(line_number or 1, len(source_lines)) - 1
    location = offset_location(step.location, step.code_offset + line_index)
    slide = f' (under "{step.slide_title}")' if step.slide_title else ""
    lines = [
        f"{location}{slide}: this {'inline expression' if step.is_inline else 'cell'} failed",
        f"    {source_lines[line_index].strip()}",
    ]
    library_frames = [
        frame for frame in frames if Path(frame.filename).is_relative_to(root / "src" / "lessonlib")
    ]
    lines += [f"  in {Path(frame.filename).name}, line {frame.lineno}" for frame in library_frames[-1:]]
    lines.append(f"{type(error).__name__}: {message}")
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        package = PACKAGE_BY_MODULE.get(error.name, error.name)
        lines.append(f"If that is a library, install it with: course add {package}")
    return "\n".join(lines)
