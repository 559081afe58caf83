"""The outcome of a build."""

from dataclasses import dataclass
from pathlib import Path

from coursekit.diagnostics import Diagnostic
from coursekit.errors import CourseError


@dataclass(frozen=True)
class BuildResult:
    site: Path
    files: list[str]  # every file that builds have written to the site
    lectures: list[str]
    solutions: list[str]  # the lectures whose solutions are released
    data: list[str]  # the published files of data/
    drafts: list[Path]  # the sources that were withheld
    false_claims: list[Diagnostic]
    errors: list[Diagnostic]  # content that a format lacks, or the reason that a file was not built
    warnings: list[Diagnostic]  # these fail `course check`, but not `course publish`

    @property
    def is_publishable(self) -> bool:
        return not (self.false_claims or self.errors)

    def require_publishable(self) -> None:
        """Raise a `CourseError` that lists the false claims and errors, if there are any."""
        sections = {
            "These claims are no longer true of the data:": self.false_claims,
            "Fix these errors first:": self.errors,
        }
        reports = ["\n  ".join([heading, *map(str, items)]) for heading, items in sections.items() if items]
        if reports:
            raise CourseError("Nothing was published. " + "\n".join(reports))
