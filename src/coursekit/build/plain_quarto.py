"""Build the public site so that plain `quarto render`, `quarto preview` and `quarto publish` work too.

Quarto empties its output directory and publishes all of it, so that directory is a mirror of the built
files rather than `_site/` itself.
"""

import shutil

from coursekit.build.manifest import adopt_quarto_output, mirror_site
from coursekit.build.pipeline import acquire_build_lock, build_site
from coursekit.build.result import BuildResult
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.quarto.hooks import OUTPUT_DIRECTORY, HookContext


def build_and_mirror_site(course: Course, only: set[str] | None, hook: HookContext | None) -> BuildResult:
    """Build the site and update the mirror. Under `quarto publish`, raise if the site is not publishable."""
    mirror = course.root / OUTPUT_DIRECTORY
    if hook and hook.output_directory not in (mirror.resolve(), course.site.resolve()):
        raise CourseError(f"The course is always built into _site/. Leave output-dir as {OUTPUT_DIRECTORY}.")
    # With no `output-dir`, Quarto writes its placeholders into the site itself, after this marker's time.
    marker = course.cache / "pre-render-finished"
    with acquire_build_lock(course):
        if hook and hook.is_post_render and marker.exists():
            adopt_quarto_output(course.site, marker.stat().st_mtime_ns)
            marker.unlink()
        result = build_site(course, only)
        if hook and not hook.is_post_render and hook.output_directory == course.site.resolve():
            marker.touch()
        if result.is_publishable or (hook and hook.is_previewing):
            mirror_site(course.site, result.files, mirror)
        else:  # `quarto publish --no-render` runs no hook, but fails without an output directory
            shutil.rmtree(mirror, ignore_errors=True)
    if hook and hook.may_publish:
        result.require_publishable()
    return result
