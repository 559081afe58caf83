"""Build the lecture on a user's data: choose its model, and produce its deck, CSV file and report."""

from collections.abc import Mapping
from dataclasses import dataclass

from coursekit.errors import CourseError
from coursekit.importers.request import ImportRequest
from coursekit.importers.table import Table, read_table
from lessonlib.findings import LEVEL
from lessonlib.study import LinearStudy, LogisticStudy, PoissonStudy, is_count, is_yes_or_no
from lessonlib.study.study import Study, join_with_and

STUDY_CLASSES: dict[str, type[Study]] = {
    "linear": LinearStudy,
    "logistic": LogisticStudy,
    "poisson": PoissonStudy,
}


@dataclass(frozen=True)
class DataLecture:
    deck: str
    csv: str
    report: list[str]


def build_data_lecture(
    request: ImportRequest, model: str | None, templates: Mapping[str, str]
) -> DataLecture:
    """Import the data and fit the model, so that no lecture is written that would fail to run."""
    table = read_table(request)
    *_, outcome = table.columns.values()
    model_name = model or ("logistic" if is_yes_or_no(outcome) else "linear")
    try:
        study = STUDY_CLASSES[model_name](table.columns, in_time_order=True)
    except ValueError as error:
        raise CourseError(f"{request.data}: a {model_name} model of '{request.y}' fails: {error}.") from None

    notes = list(table.notes)
    if not request.time_order and study.found.dependence_p < LEVEL / 5:
        notes.append("consecutive residuals are correlated. If the rows are in time order, add --time-order.")
    if not model and model_name == "linear" and is_count(outcome):
        notes.append(
            f"'{request.y}' has only non-negative integers. If it counts events, a Poisson model is "
            "available: add --model poisson. This lecture fits a linear model."
        )
    first_row, last_row = table.boundary_rows
    report = [study.rows_used, f"The first is {first_row}", f"The last is {last_row}"]
    report += [*(f"Note: {note}" for note in notes), *_describe_publication(table, request)]
    deck = (
        templates["own-data"]
        .replace("@MODEL@", templates[f"_{model_name}"])
        .replace("@TIME@\n", templates["_time"] + "\n" if request.time_order else "")
        .replace("@DENSE@", " {.dense}" * (len(study.fit.coef) > 4))
        .replace("@STUDY@", type(study).__name__)
        .replace("@IN_TIME_ORDER@", str(request.time_order))
    )
    return DataLecture(deck, (table if request.time_order else table.sort_by_value()).format_csv(), report)


def _describe_publication(table: Table, request: ImportRequest) -> list[str]:
    order = "in your file's order" if request.time_order else "sorted by value to hide your file's order"
    return [
        f"The CSV holds only {join_with_and([f'“{name}”' for name in table.columns])}, {order}.",
        *(f"“{name}” has the groups {join_with_and(groups)}." for name, groups in table.groups.items()),
        "It is published with the site, and anyone who knows one of a person's values may find the others.",
    ]
