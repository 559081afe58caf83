"""A literal credential in source that would be published stops the build."""

import pytest

from coursekit.build.documents import load_sources
from coursekit.build.wheel import collect_wheel_contents
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.visibility.credentials import check_credentials

VALUE = "q7" * 20  # made up


@pytest.mark.parametrize(
    "template",
    [
        'API_KEY = "%s"',
        "apiKey: str = '%s'",
        'os.environ["DB_PASSWORD"] = "%s"',
        'connect(user="ann", password="%s")',
        'settings = {"client_secret": "%s"}',
        'token = os.getenv("CANVAS_TOKEN", "%s")',
        'CANVAS_TOKEN = (\n    "%s"\n)',
        'url = "postgresql://ann:%s@localhost/marks"',
        'url = "https://example.org/data?format=csv&api_key=%s"',
        'headers = {"Authorization": "Bearer %s"}',
        'get(url, auth=("ann", "%s"))',
        "%%env API_TOKEN=%s",
        'Client("sk-%s")',
        "# ghp_%s",
    ],
)
def test_credential_is_rejected_without_being_quoted(template):
    source = "x = 1\n" + template % VALUE
    with pytest.raises(CourseError, match=r"a\.qmd:11: this would publish a credential") as error:
        check_credentials(source, "a.qmd:10")
    assert VALUE not in str(error.value)
    check_credentials(
        source.replace("\n", "  # pragma: allowlist secret\n") + "  # pragma: allowlist secret", ""
    )


@pytest.mark.parametrize(
    "source",
    [
        'API_KEY = os.environ["API_KEY"]',
        'API_KEY = "YOUR_API_KEY"',
        'password = ""',
        'password = getpass("Password: ")',
        'password_file = "login.txt"',
        'token = "the"',
        'secret = "the slope is two"',
        'frame[["password", "length"]].sort_values("length", key=len)',
        'url = f"postgresql://ann:{password}@localhost:5432/marks"',
        'labels = {"pass": "Passed", "password": "Password"}',
        'name = "risk-adjusted-return-over-10-years"',
        'print("Enter your password:", "now")',
    ],
)
def test_ordinary_code_is_accepted(source):
    assert check_credentials(source, "a.qmd:1") is None


@pytest.mark.parametrize(
    ("template", "is_published"),
    [
        ("```{python}\n%s\n```", True),
        ("```{python}\n#| include: false\n#| publish-code: true\n%s\n```", True),
        ("```python\n%s\n```", True),
        ("```{python}\n#| include: false\n%s\n```", False),
        ("```{python}\n#| publish-code: false\n%s\n```", False),
        ("::: claims\n```{python}\n%s\n```\n:::", False),
        ("::: solution\n```{python}\n%s\n```\n:::", False),
    ],
)
def test_only_published_source_is_checked(tmp_path, template, is_published):
    (tmp_path / "slides").mkdir()
    (tmp_path / "course.yml").touch()
    (tmp_path / "_quarto.yml").write_text("project: {render: []}")
    (tmp_path / "slides/a.qmd").write_text(template % f'password = "{VALUE}"')
    sources = load_sources(Course(tmp_path), instructor=False, with_drafts=False)
    assert ["credential" in str(error) for error in sources.unreadable.values()] == [True] * is_published


def test_library_source_is_checked(small_course):
    assert collect_wheel_contents(Course(small_course.root), set())
    small_course.write("src/lessonlib/grades.py", f'\nAPI_KEY = "{VALUE}"')
    with pytest.raises(CourseError, match=r"src/lessonlib/grades\.py:2: this would publish a credential"):
        collect_wheel_contents(Course(small_course.root), set())
