"""A build removes only what a build wrote."""

import pytest

from coursekit.build import manifest
from coursekit.errors import CourseError
from coursekit.filesystem import write_atomic

USER_FILES = ["CNAME", ".git/HEAD", "lectures/by hand.pdf", "slides/old.html", "other/index.html"]


@pytest.fixture
def site(tmp_path):
    for name in USER_FILES:
        write_atomic(tmp_path / "site" / name, "user content")
    (tmp_path / "site/empty").mkdir()
    return tmp_path / "site"


def create_target(site, *names):
    for name in names:
        write_atomic(site.parent / "output" / name, '<script src="../assets/site.js"></script>')
    return {name: site.parent / "output" / name for name in names}


def list_site_files(site):
    return {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()} - {
        manifest.MANIFEST_FILENAME
    }


def test_removed_target_is_deleted_and_other_files_stay(site):
    one = create_target(site, "slides/a.html", "assets/site.js")
    two = create_target(site, "lectures/b.html", "lectures/b.pdf", "assets/site.js", "site_libs/b/b.js")
    manifest.update_site(site, {"one": one, "two": two}, {})
    manifest.update_site(site, {"one": one}, {})
    assert list_site_files(site) == {*USER_FILES, *one}
    assert (site / "empty").is_dir()
    assert not (site / "site_libs").exists()


def test_missing_manifest_deletes_and_overwrites_nothing(site):
    files = create_target(site, "slides/a.html", "slides/b.html")
    manifest.update_site(site, {"one": files}, {})
    (site / manifest.MANIFEST_FILENAME).unlink()
    manifest.update_site(site, {"one": create_target(site, "slides/a.html")}, {})
    assert list_site_files(site) == {*USER_FILES, *files}


def test_unlisted_file_is_not_overwritten(site):
    with pytest.raises(CourseError, match=r"site/slides/old.html would be overwritten"):
        manifest.update_site(site, {"one": create_target(site, "slides/old.html")}, {})
    assert (site / "slides/old.html").read_text() == "user content"


def test_manifest_cannot_name_files_outside_the_site(site):
    write_atomic(site.parent / "mine.txt", "")
    write_atomic(site / manifest.MANIFEST_FILENAME, '{"one": ["../mine.txt"]}')
    manifest.update_site(site, {}, {})
    assert (site.parent / "mine.txt").exists()


def test_mirror_contains_exactly_the_named_files(tmp_path):
    site, mirror = tmp_path / "site", tmp_path / "copy"
    for name in ("index.html", "slides/a.html", "marks.csv"):
        write_atomic(site / name, name)
    manifest.mirror_site(site, ["index.html", "slides/a.html"], mirror)
    write_atomic(mirror / "index.html", "A placeholder")
    write_atomic(mirror / ".stray", "")
    manifest.mirror_site(site, ["index.html"], mirror)
    assert {path.name: path.read_text() for path in mirror.iterdir()} == {"index.html": "index.html"}
