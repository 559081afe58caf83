"""Build the site, and upload it with Quarto's own client.

The client runs in a temporary project that contains only the built site. It therefore cannot upload a source
file, and the branches that it checks out for GitHub Pages are not in the course's repository.
"""

import logging
import subprocess
import tempfile
from pathlib import Path

from coursekit.build.manifest import MANIFEST_FILENAME
from coursekit.build.pipeline import acquire_build_lock, build_site
from coursekit.build.result import BuildResult
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.publishing.github_pages import push_to_github_pages
from coursekit.publishing.hosts import GITHUB_PAGES, Host
from coursekit.quarto.publish_client import RECORD_FILENAME, deploy_to_service, stage_site

logger = logging.getLogger(__name__)

DATA_SUFFIXES = (
    ".csv",
    ".tsv",
    ".xls",
    ".xlsx",
    ".ods",
    ".parquet",
    ".dta",
    ".sav",
    ".rds",
    ".rdata",
    ".sqlite",
)
MAX_LISTED_FILE_COUNT = 10


def publish_site(course: Course, host: Host, timeout: float) -> None:
    """Build `course` and upload it to `host`, giving the client at most `timeout` seconds."""
    with acquire_build_lock(course):
        result = build_site(course)
        result.require_publishable()
        files = {name: result.site / name for name in result.files}
        cname_files = [path for path in (course.root / "CNAME", result.site / "CNAME") if path.is_file()]
        if host == GITHUB_PAGES and cname_files:  # GitHub drops a custom domain if the branch loses this file
            files["CNAME"] = cname_files[0]
        logger.info("Uploading %.1f MB to %s", _check_size(files, host), host.title)
        logger.info("%s", _describe_upload(result, set(files)))
        with tempfile.TemporaryDirectory(dir=course.cache, prefix="publish-") as temporary:
            project = Path(temporary)
            stage_site(project, files, course.settings.title)
            try:
                if host == GITHUB_PAGES:
                    push_to_github_pages(course, project, timeout)
                else:
                    _deploy_with_account(course, project, host, timeout)
            except subprocess.TimeoutExpired:
                raise CourseError(
                    f"{host.title} had not finished after {timeout:g} s, so the site may not have changed. "
                    "Check it, then try again, with a longer --timeout if necessary."
                ) from None
    if host.success_message:
        logger.info("%s", host.success_message)


def _describe_upload(result: BuildResult, uploaded: set[str]) -> str:
    """List what is uploaded, and the files in `_site/` that are not."""
    sections = {
        "Lectures": result.lectures,
        "Solutions": result.solutions,
        "Data files": sorted(
            {*result.data, *(name for name in uploaded if name.lower().endswith(DATA_SUFFIXES))}
        ),
        "Drafts withheld": [path.stem for path in result.drafts],
    }
    lines = [f"  {heading}: {', '.join(names) or 'none'}" for heading, names in sections.items()]
    existing = {path.relative_to(result.site).as_posix() for path in result.site.rglob("*") if path.is_file()}
    if skipped := sorted(existing - uploaded - {MANIFEST_FILENAME}):
        unlisted_count = len(skipped) - MAX_LISTED_FILE_COUNT
        names = ", ".join(skipped[:MAX_LISTED_FILE_COUNT]) + f" and {unlisted_count} more" * (
            unlisted_count > 0
        )
        lines += [
            f"Not uploaded, because the build did not write them to _site/: {names}.",
            "To publish a file, move it from _site/ to the course's directory, and list it in _quarto.yml "
            "under `project: resources:`.",
        ]
    return "\n".join(lines)


def _check_size(files: dict[str, Path], host: Host) -> float:
    """Return the total size of `files` in megabytes. Raise if it exceeds the limit of `host`."""
    sizes = {name: path.stat().st_size / 1e6 for name, path in files.items()}
    total = sum(sizes.values())
    if total > host.max_megabytes:
        largest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:3]
        raise CourseError(
            f"Nothing was published. The site is {total:.1f} MB, and {host.title} accepts "
            f"{host.max_megabytes} MB at most. The largest files: "
            + ", ".join(f"{name} ({sizes[name]:.1f} MB)" for name in largest)
        )
    return total


def _deploy_with_account(course: Course, project: Path, host: Host, timeout: float) -> None:
    record = course.root / RECORD_FILENAME
    deployment = deploy_to_service(project, record, host.provider, timeout)
    if deployment.is_deployed:
        return
    reason = (
        "Quarto's client failed (see above)"
        if deployment.exit_code
        else f"Quarto has no account at {host.title}"
    )
    remedy = (
        f"With no terminal to log in from, set {host.credential_variables}, and check that it is still valid."
    )
    if not record.exists():
        remedy += f" Publish once from a terminal first, and commit the {RECORD_FILENAME} that this writes."
    raise CourseError(f"Nothing was published: {reason}.\n{remedy}")
