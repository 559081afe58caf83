"""Collect a cell's outputs in the notebook format."""

import base64
import io
import os
import sys
import tempfile
from typing import Any

import numpy as np
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from coursekit.parsing.blocks import CellOutput


class OutputCollector:
    def __init__(self) -> None:
        self.cell_outputs: list[CellOutput] = []
        self.displays: dict[str, list[CellOutput]] = {}  # by the id with which a later cell can update them
        self.clear_before_next = False
        self.captured_files: dict[
            str, tuple[int, int]
        ] = {}  # by stream name: the descriptor and the read offset

    def capture_streams(self) -> None:
        """Redirect stdout and stderr, including the descriptors that subprocesses and native code use."""
        sys.stdout, sys.stderr = CapturingStream("stdout", 1), CapturingStream("stderr", 2)
        for name, descriptor in (("stdout", 1), ("stderr", 2)):
            with tempfile.TemporaryFile("ab+") as file:
                os.dup2(file.fileno(), descriptor)
            self.captured_files[name] = descriptor, 0

    def add_output(self, output: CellOutput) -> None:
        self._drain_descriptors()
        self._append_output(output)

    def clear_outputs(self, wait: bool) -> None:
        self._drain_descriptors()
        self.clear_before_next = wait
        if not wait:
            self.cell_outputs = []

    def take_outputs(self) -> list[CellOutput]:
        self._drain_descriptors()
        outputs, self.cell_outputs, self.clear_before_next = self.cell_outputs, [], False
        for output in outputs:
            if "text" in output:
                output["text"] = "".join(output["text"])
        return outputs

    def _drain_descriptors(self) -> None:
        for name, (descriptor, offset) in self.captured_files.items():
            if (size := os.fstat(descriptor).st_size) > offset:
                os.lseek(descriptor, offset, os.SEEK_SET)
                text = os.read(descriptor, size - offset).decode(errors="replace")
                self.captured_files[name] = descriptor, size
                self._append_output({"output_type": "stream", "name": name, "text": [text]})

    def _append_output(self, output: CellOutput) -> None:
        if self.clear_before_next:
            self.cell_outputs, self.clear_before_next = [], False
        if "text" in output and self.cell_outputs and self.cell_outputs[-1].get("name") == output["name"]:
            self.cell_outputs[-1]["text"] += output["text"]
        else:
            self.cell_outputs.append(output)


output_collector = OutputCollector()


class CapturingStream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str, descriptor: int) -> None:
        self.stream_name, self.descriptor = name, descriptor

    def fileno(self) -> int:
        return self.descriptor

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if text:
            output_collector.add_output({"output_type": "stream", "name": self.stream_name, "text": [text]})
        return len(text)


class CapturingPublisher(DisplayPublisher):
    def publish(
        self, data: Any, metadata: Any = None, *_: Any, transient: Any = None, update: bool = False, **__: Any
    ) -> None:
        output = _create_rich_output("display_data", data, metadata)
        display_outputs = output_collector.displays.setdefault((transient or {}).get("display_id", ""), [])
        if update:
            for previous in display_outputs:
                previous.update(output)
        else:
            display_outputs.append(output)
            output_collector.add_output(output)

    def clear_output(self, wait: bool = False) -> None:
        output_collector.clear_outputs(wait)


class CapturingDisplayHook(DisplayHook):
    is_incidental = False

    def compute_format_data(self, result: Any) -> Any:
        self.is_incidental = _is_plot_artifact(result)
        return super().compute_format_data(result)  # type: ignore[no-untyped-call]

    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        metadata = (md_dict or {}) | ({"incidental": True} if self.is_incidental else {})
        output_collector.add_output(
            _create_rich_output("execute_result", format_dict, metadata) | {"execution_count": None}
        )


def _create_rich_output(
    output_type: str, data: dict[str, Any], metadata: dict[str, Any] | None
) -> CellOutput:
    data = {
        mime: base64.b64encode(value).decode() if isinstance(value, bytes) else value
        for mime, value in data.items()
    }
    return {"output_type": output_type, "data": data, "metadata": metadata or {}}


def _is_plot_artifact(value: object, depth: int = 2) -> bool:
    """Detect the return value of a call such as `plt.title` or `plt.hist`, which is not meant for display."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat[:5])
    if isinstance(value, list | tuple | dict) and depth:
        items = list(value.values() if isinstance(value, dict) else value)[:5]
        return any(_is_plot_artifact(item, depth - 1) for item in items)
    return isinstance(value, Artist) and not isinstance(value, Figure)
