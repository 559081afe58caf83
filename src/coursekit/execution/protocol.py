"""Define the request that the worker process receives and the result that it returns.

These types hold plain data only, so the parent process imports neither `lessonlib` nor NumPy.
"""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from coursekit.execution.dependencies import Dependency
from coursekit.parsing.blocks import CellOutput, StatementEffect

type FigureCache = dict[str, str]  # SVG by figure hash
type Answer = bool | str | float | list[float]


class Claim(NamedTuple):
    sentence: str
    holds: bool


class Expectation(NamedTuple):
    """The arguments of `lessonlib.teaching.marking.mark_answer` that follow the submitted answer."""

    expected: Answer
    mistakes: list[tuple[str, Answer]]
    tolerance: float


class Step(NamedTuple):
    """A cell or an inline expression to execute."""

    identifier: str
    code: str
    is_inline: bool
    private_kind: str  # the class of the enclosing private block, or "" for a public step
    is_hidden: bool = False
    allows_error: bool = False
    is_live: bool = False
    location: str = ""
    code_offset: int = 0
    slide_title: str = ""

    def strip_location(self) -> Step:
        """Return the step without its position, so that editing the surrounding prose keeps the cache."""
        return self._replace(location="", code_offset=0, slide_title="")


@dataclass(frozen=True)
class WorkerRequest:
    steps: list[Step]
    course_root: Path
    document_path: Path
    variables: dict[str, str]  # the worker's environment
    kernel_options: dict[str, Any]  # the Quarto options that configure a kernel
    answer_key: str = ""  # for public cells that check an answer
    figure_cache: FigureCache = field(default_factory=dict)  # from the previous run


@dataclass(kw_only=True)
class StepResult:
    """What any step can record. Paths are relative to the course root."""

    claims: list[Claim] = field(default_factory=list)
    expectations: dict[str, Expectation] = field(default_factory=dict)
    reads_answer_key: bool = False
    datasets: list[str] = field(default_factory=list)  # the names passed to `lessonlib.load`
    files_read: list[str] = field(default_factory=list)  # without those that the run itself wrote
    # Files by path, and environment variables as "$NAME", through which one step passes data to another.
    resources_written: list[str] = field(default_factory=list)
    resources_read: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class CellResult(StepResult):
    outputs: list[CellOutput] = field(default_factory=list)
    effects: list[StatementEffect] = field(default_factory=list)


@dataclass(kw_only=True)
class InlineResult(StepResult):
    markdown: str = ""
    text: str = ""
    is_plain_text: bool = False  # `markdown` is only `text`, escaped
    advances_generator: bool = False  # evaluating it drew a random number


@dataclass
class WorkerResult:
    results: dict[str, StepResult] = field(default_factory=dict)  # by `Step.identifier`
    dependencies: list[Dependency] = field(default_factory=list)
    figure_cache: FigureCache = field(default_factory=dict)

    def serialize(self) -> dict[str, Any]:
        return vars(self) | {"results": {name: vars(result) for name, result in self.results.items()}}

    @classmethod
    def deserialize(cls, record: dict[str, Any]) -> WorkerResult:
        """Restore a result from the JSON of `serialize`."""
        return cls(
            {name: _deserialize_step_result(fields) for name, fields in record["results"].items()},
            [Dependency(*fields) for fields in record["dependencies"]],
            record["figure_cache"],
        )


@dataclass(frozen=True)
class WorkerFailure:
    message: str


def encode_answer_key(expectations: Mapping[str, Expectation]) -> str:
    """Encode `expectations` deterministically for `lessonlib.load_answers`; return "" if there are none."""
    if not expectations:
        return ""
    return base64.b64encode(json.dumps(expectations, sort_keys=True, separators=(",", ":")).encode()).decode()


def _deserialize_step_result(fields: dict[str, Any]) -> StepResult:
    result = (CellResult if "outputs" in fields else InlineResult)(**fields)
    result.claims = [Claim(*claim) for claim in fields["claims"]]
    result.expectations = {
        name: Expectation(expected, [(feedback, value) for feedback, value in mistakes], tolerance)
        for name, (expected, mistakes, tolerance) in fields["expectations"].items()
    }
    return result
