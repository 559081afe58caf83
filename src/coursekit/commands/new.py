"""`course new`: create a starter lecture, or a worked example on the user's data."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.importers.request import ImportRequest, parse_row_ranges
from coursekit.scaffold.lecture import create_lecture


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the title, optionally preceded by a lecture number")
    data = parser.add_argument_group("your data (the columns that you name are published with the site)")
    data.add_argument("--data", type=Path, metavar="FILE", help="a CSV, text or Excel file")
    data.add_argument(
        "--x", metavar="COL", action="append", help="a numeric or categorical predictor; repeatable"
    )
    data.add_argument("--y", metavar="COL", help="the outcome: numeric, binary or a count")
    data.add_argument(
        "--model",
        choices=["linear", "logistic", "poisson"],
        help="default: logistic for a binary outcome, and otherwise linear",
    )
    data.add_argument(
        "--time-order", action="store_true", help="keep the row order, and test for autocorrelation"
    )
    overrides = parser.add_argument_group("only if the file is ambiguous")
    overrides.add_argument("--sheet", metavar="NAME", help="the sheet of the workbook")
    overrides.add_argument("--decimal", choices=["point", "comma"], help="how to read 1,234 and 1.234")
    overrides.add_argument("--last-row", type=int, metavar="N", help="the row of the last observation")
    overrides.add_argument(
        "--skip-rows", type=parse_row_ranges, metavar="ROWS", help="rows to exclude, as in 2,12-14"
    )
    overrides.add_argument(
        "--keep-rows", type=parse_row_ranges, metavar="ROWS", help="observations that look like summary rows"
    )
    overrides.add_argument(
        "--not-identifier", metavar="COL", action="append", help="a column that only looks like identifiers"
    )
    overrides.add_argument("--small-groups", action="store_true", help="allow groups of one or two rows")
    overrides.add_argument(
        "--encoding", metavar="NAME", help="if not Unicode or Windows-1252: cp1251, cp932, …"
    )


def run_command(arguments: Namespace) -> int:
    values = {field.name: getattr(arguments, field.name) for field in fields(ImportRequest)}
    options = {name: value for name, value in values.items() if value is not None and value is not False}
    if (options or arguments.model) and not options.keys() >= {"data", "x", "y"}:
        raise CourseError("A lecture on your data needs all three of --data FILE, --x COL and --y COL.")
    request = ImportRequest(**options) if options else None
    lecture = create_lecture(Course.find(), arguments.name, request, arguments.model)
    print(*lecture.report, f"Preview it with: course preview {lecture.name}", sep="\n")
    return 0
