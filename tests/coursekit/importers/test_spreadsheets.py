"""Import columns from files in the many formats that users save."""

import csv
import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coursekit.errors import CourseError
from coursekit.importers.request import MAX_ROW_COUNT, ImportRequest, format_row_ranges, parse_row_ranges
from coursekit.importers.table import read_table

NAN = float("nan")
TABLE = "who,Größe,wt. kg\nZoë,1.5,60\nBo,1.75,72.5\nCy,2,81\n"
VALUES = [[1.5, 60], [1.75, 72.5], [2, 81]]
EUROPEAN = TABLE.replace(",", ";").replace(".5", ",5").replace(".7", ",7")


@pytest.fixture
def import_table(tmp_path):
    def import_table(content, x="x", y="y", edit_workbook=None, **options):
        path = tmp_path / ("book.xlsx" if isinstance(content, dict) else "table.csv")
        if isinstance(content, dict):
            book = openpyxl.Workbook()
            for name, cells in content.items():
                sheet = book.create_sheet(name)
                for row in cells:
                    sheet.append(row)
            if edit_workbook:
                edit_workbook(book)
            book.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(ImportRequest(path, [x] if isinstance(x, str) else x, y, **options))

    return import_table


def stack_values(table):
    return np.column_stack(list(table.columns.values()))


def build_csv_with_x(*cells):
    return "x;y\n" + "".join(f"{cell};{number**2}\n" for number, cell in enumerate(cells))


SAVED_VARIANTS = {
    "plain": TABLE,
    "tabs": TABLE.replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "a BOM": TABLE.replace("who", '"who, then"').encode("utf-8-sig"),
    "Windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "Excel's Unicode text": TABLE.replace(",", "\t").encode("utf-16"),
    "CR alone": TABLE.replace("\n", "\r"),
    "empty rows": "\n,,\n" + TABLE.replace("\n", "\n\n,,\n"),
    "a title": "Survey, 2024\nsep=;\n\n" + EUROPEAN,
    "a footnote": TABLE + "\nSource: the register\n",
    "spaces and capitals": TABLE.replace("Größe,wt. kg", " größe ,WT.\u00a0 kg"),
    "a decomposed accent": TABLE.replace("ö", "o\u0308"),
    "a line break in a cell": TABLE.replace("Bo", '"B\no"'),
    "spaces": TABLE.replace("wt. kg", '"wt. kg"').replace(",", "   ").replace("\n", " \n  "),
    "R's row numbers": '"Größe" "wt. kg"\n"1" 1.5 60\n"2" 1.75 72.5\n"3" 2 81\n',
    "R's row names": TABLE.replace("who,", "").replace(",", "\t"),
    "a title that names the columns": 'On Größe and "wt. kg" in class\n' + TABLE,
    "questions under the names": TABLE.replace("kg\n", "kg\nYou,How tall?,How heavy?\n{1},{2},{3}\n"),
    "a unit under one name": TABLE.replace("kg\n", "kg\n,(m),\n"),
    "a workbook": {
        "Notes": [["About"]],
        "Data": [["Survey"], [], [None, "Größe", "wt. kg"], *([None, *row] for row in VALUES)],
    },
}


@pytest.mark.parametrize("variant", SAVED_VARIANTS)
def test_each_saved_variant_gives_the_same_table(import_table, variant):
    assert stack_values(import_table(SAVED_VARIANTS[variant], "Größe", "wt. kg")).tolist() == VALUES


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "3"], [1234.5, 2000, 3]),
        (["1 234", "1\u202f000\u202f000", "12'500"], [1234, 1e6, 12500]),
        (["0,125", "1,234", "3"], [0.125, 1.234, 3]),
        (["−1.5", "(2.5)", "1E-3"], [-1.5, -2.5, 0.001]),
        (["TRUE", "false", "True"], [1, 0, 1]),
        (["1", "NA", "", "#N/A", ".", "2", "4"], [1, NAN, NAN, NAN, NAN, 2, 4]),
    ],
)
def test_formatted_numbers_are_parsed(import_table, cells, values):
    np.testing.assert_array_equal(import_table(build_csv_with_x(*cells)).columns["x"], values)


@pytest.mark.parametrize(
    ("cells", "name"), [(["5%", "-7.5 %", "9%"], "x (%)"), (["$5", "-$7.50", "$9"], "x ($)")]
)
def test_a_unit_moves_into_the_name(import_table, cells, name):
    assert import_table(build_csv_with_x(*cells)).columns[name].tolist() == [5, -7.5, 9]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)])
def test_an_ambiguous_number_needs_the_decimal_option(import_table, cell, point, comma):
    table = build_csv_with_x("7", cell, "9")
    with pytest.raises(CourseError, match=rf"row 3, column 'x': '{cell}' could be {point} \(--decimal point"):
        import_table(table)
    assert import_table(table, decimal="point").columns["x"][1] == point
    assert import_table(table, decimal="comma").columns["x"][1] == comma


@pytest.mark.parametrize(
    ("table", "value"), [("x,y\n1.234,1\n2,5\n3,3\n", 1.234), ("x;y\n1.234;1,5\n2;5\n3;3\n", 1234)]
)
def test_a_number_resolved_by_context_is_reported(import_table, table, value):
    result = import_table(table)
    assert result.columns["x"][0] == value
    assert f"'1.234' was read as {value}" in result.notes[0]


BODY = [[1, 2], [2, 5], [3, 4]]
INVALID_FILES = [
    ("a,y,c\n1,2,3\n", "no column 'x'. The columns are: 'a', 'y', 'c'."),
    ("My survey, 2024\na;b;c\n1;2;3\n", "The columns are: 'a', 'b', 'c'."),
    ("x,y,x\n1,2,3\n", r"'x' could mean columns 1 \('x'\) and 3"),
    ("1,2\n3,4\n", "no row of column names"),
    ("", "the file is empty"),
    (b"PK\x03\x04\x14\0\0\0\x08\0\x81\x8d", "not text"),
    ('Title\n\nx,y,z\n1,2,"a\nb"\n\n2,lots,c\n', "row 6, column 'y': 'lots' is not a number"),
    ({"S": [[], ["Title"], [None, "x", "y"], [None, 1, 2], [], [None, 2, "lots"]]}, "row 6, column 'y'"),
    ({"S": [["x", "y"], *BODY, [4, "#DIV/0!"]]}, "row 5, column 'y': '#DIV/0!'"),
    ({"S": [["x", "y"], [datetime.date(2024, 1, 2), 1]]}, "row 2, column 'x': '2024-01-02' is a date"),
    (build_csv_with_x("1.2.2024", "2", "3"), "row 2, column 'x': '1.2.2024' is a date"),
    (build_csv_with_x("1", "inf", "3"), "row 3, column 'x': 'inf' is not a number"),
    (build_csv_with_x("1", "1e999", "3"), "row 3, column 'x': '1e999' is outside the supported"),
    (build_csv_with_x("1.5", "2,5", "3"), "row 3, column 'x': '2,5' does not use the column's decimal point"),
    (
        build_csv_with_x("5%", "0.07", "3%"),
        "row 3, column 'x': '0.07' differs from the cells above, which are in %",
    ),
    ("x,y\n1,2\n2,5,3\n", "row 3 has 3 cells, but there are 2 column names"),
    ('x,y,z\n1,2,a\n2,3,"b\n3,5,c\n4,4,d\n', "row 3 has an unmatched quotation mark"),
    ("x,y\n", "no rows below the column names"),
    ("x y z\n1 2 3\n2  4\n3 4 5\n", "row 3 has 2 cells, but there are 3 column names. Write NA"),
    ("x;y\n1;5;60\n1;75;72\n", "row 2 has 3 cells"),
    (build_csv_with_x("5 h", "6 h", "7 h"), "'5 h', one of 3 different values.* leave only the number"),
    ({"A": [["x", "y"], *BODY], "B": [["x", "y"], *BODY]}, "sheets 'A', 'B' all have these columns"),
    ({"A": [["p", "q"]], "B": [["r", "s"]]}, "Sheet 'A' has: 'p', 'q'. Sheet 'B' has: 'r', 's'."),
]


@pytest.mark.parametrize(("content", "message"), INVALID_FILES, ids=[message for _, message in INVALID_FILES])
def test_an_error_names_its_cause(import_table, content, message):
    with pytest.raises(CourseError, match=message):
        import_table(content)


def test_an_exact_name_wins_and_one_column_cannot_be_both(import_table):
    assert import_table("x,X,y\n1,7,2\n2,8,5\n3,9,4\n", x="X").columns["X"].tolist() == [7, 8, 9]
    with pytest.raises(CourseError, match="--x and --y both name 'x'"):
        import_table(build_csv_with_x(1, 2, 3), y="X")


def test_a_sheet_can_be_chosen(import_table):
    book = {"A": [["x", "y"], *VALUES], "B": [["x", "y"], *BODY]}
    assert stack_values(import_table(book, sheet="b")).tolist() == BODY
    with pytest.raises(CourseError, match=r"no sheet 'C'. The sheets are: Sheet, A, B"):
        import_table(book, sheet="C")


def test_another_code_page_can_be_named(import_table):
    table = "Рост;Вес\n1;2\n2;5\n3;4\n".encode("cp1251")
    with pytest.raises(CourseError, match="--encoding"):
        import_table(table, "Рост", "Вес")
    assert stack_values(import_table(table, "Рост", "Вес", encoding="cp1251")).tolist() == BODY


@pytest.mark.parametrize("last", ["Total,6,11", "Mean:,2,3.67", ",6,11"])
def test_a_summary_row_is_fitted_only_on_request(import_table, last):
    table = f"who,x,y\na,1,2\nb,2,5\nc,3,4\n{last}\n"
    with pytest.raises(CourseError, match=r"row 5 .* --skip-rows 5"):
        import_table(table)
    assert stack_values(import_table(table, last_row=4)).tolist() == BODY
    assert stack_values(import_table(table, skip_rows={5})).tolist() == BODY
    assert (
        len(stack_values(import_table(table, last_row=5)))
        == len(stack_values(import_table(table, keep_rows={5})))
        == 4
    )


CLASS = [
    (4, 47),
    (8.5, 71),
    (6, 58),
    (7, 69),
    (3.5, 44),
    (9, 77),
    (5, 35),
    (6.5, 66),
    (8, 64),
    (5.5, 52),
    (7, 83),
]
NAMES = "Ana Max Ivo Lea Noor Sam Kit Uma Raj Eve Jo".split()  # noqa: SIM905
PEOPLE = [[name, *row] for name, row in zip(NAMES, CLASS, strict=True)]


def build_summary_row(statistic, people=PEOPLE, decimals=1):
    """Use a label that is not in the list of summary labels."""
    return ["Yhteenveto", *statistic([row[1:] for row in people], axis=0).round(decimals).tolist()]


def format_csv(people):
    return "who,x,y\n" + "".join(",".join(map(str, row)) + "\n" for row in people)


MATRIC_NUMBERS = [52904173 + 104729 * n * n for n in range(len(PEOPLE))]
FIRST, SECOND = PEOPLE[:5], PEOPLE[5:]
SUMMARY_CASES = {
    "at the foot": ([*PEOPLE, build_summary_row(np.mean)], "13"),
    "rounded": (
        [*([f"S{i}", *row] for i, row in enumerate(CLASS)), build_summary_row(np.mean, decimals=0)],
        "13",
    ),
    "rounded, under what could be a name": ([*PEOPLE, build_summary_row(np.mean, decimals=0)], "13"),
    "a rounded median": ([*PEOPLE, build_summary_row(np.median, decimals=0)], "13"),
    "rounded, at the head": ([build_summary_row(np.mean, decimals=0), *PEOPLE], "2"),
    "rounded, under each section": (
        [*FIRST, build_summary_row(np.mean, FIRST, 0), *SECOND, build_summary_row(np.mean, SECOND, 0)],
        "7,14",
    ),
    "a sum beside a mean": ([*PEOPLE, ["Yhteenveto", 70, 60.5]], "13"),
    "a sum of digits that are not shown": ([*PEOPLE, ["Yhteenveto", 70.3, 668]], "13"),
    "among numbered rows": ([*([i, *row] for i, row in enumerate(CLASS)), ["Viime vuonna", 5, 72]], "13"),
    "at the head": ([build_summary_row(np.mean), *PEOPLE], "2"),
    "several": (
        [*PEOPLE, *map(build_summary_row, [np.sum, np.mean, np.std, np.median, np.max, np.min])],
        "13-18",
    ),
    "extremes alone": ([*PEOPLE, build_summary_row(np.min), build_summary_row(np.max)], "13-14"),
    "above a late entry": ([*PEOPLE, build_summary_row(np.mean), ["Zed", 2, 30]], "13"),
    "for one column": ([*PEOPLE, ["Yhteenveto", "", build_summary_row(np.mean, decimals=2)[2]]], "13"),
    "subtotals": (
        [
            *FIRST,
            build_summary_row(np.sum, FIRST),
            *SECOND,
            build_summary_row(np.sum, SECOND),
            build_summary_row(np.sum),
        ],
        "7,14-15",
    ),
    "over each section": (
        [build_summary_row(np.mean, FIRST, 2), *FIRST, build_summary_row(np.mean, SECOND, 2), *SECOND],
        "2,8",
    ),
    "of some other rows": ([*FIRST, ["Last year's average", 6, 60], *SECOND], "7"),
    "maximum marks": ([["Max marks", 20, 100], *PEOPLE], "2"),
    "a pass mark": ([["Pass mark", "", 40], *PEOPLE], "2"),
    "maximum marks in another language": ([["Enintään", 20, 100], *PEOPLE], "2"),
    "a maximum for the outcome only": ([["Max", "", 90], *PEOPLE], "2"),
    "marks available": ([["Points Possible", 10, 100], *PEOPLE], "2"),
}


@pytest.mark.parametrize("case", SUMMARY_CASES)
def test_summaries_are_found_regardless_of_label_and_position(import_table, case):
    people, row_ranges = SUMMARY_CASES[case]
    with pytest.raises(CourseError, match=rf"--skip-rows {row_ranges}\. "):
        import_table(format_csv(people))
    assert stack_values(import_table(format_csv(people), skip_rows=parse_row_ranges(row_ranges)))[
        :11
    ].tolist() == [*map(list, CLASS)]


@pytest.mark.parametrize(
    ("heading", "cells", "last", "is_observation"),
    [
        ("quiz", range(11), 5, False),
        ("quiz", range(11), "", False),
        ("quiz", range(11), 9, True),
        ("section", ["am", "pm"] * 6, "pm", True),
        ("mail", [f"{name}@example.org" for name in NAMES], "vilho@example.org", True),
        ("seat", [f"B{i}" for i in range(11)], "B11", True),
    ],
)
def test_a_last_row_at_the_mean_is_uncertain_unless_another_cell_confirms_it(
    import_table, heading, cells, last, is_observation
):
    people = [[*row, cell] for row, cell in zip(PEOPLE, cells, strict=False)]
    table = format_csv([*people, ["Vilho", 6, 61, last]]).replace("y\n", f"y,{heading}\n", 1)
    if not is_observation:
        with pytest.raises(CourseError, match=r"row 13 .* mean .* --skip-rows 13\. .* --keep-rows 13\."):
            import_table(table)
    assert len(stack_values(import_table(table, keep_rows=set() if is_observation else {13}))) == 12


def test_the_rounded_mean_of_ratings_is_uncertain_despite_tied_observations(import_table):
    ratings = [[name, 1 + i % 5, 1 + i * 2 % 5] for i, name in enumerate(NAMES)]
    with pytest.raises(CourseError, match="row 13 could be the rounded mean"):
        import_table(format_csv([*ratings, ["Yhteenveto", 3, 3]]))


def test_an_index_from_zero_is_not_a_summary(import_table):
    assert (
        len(import_table("x,y\n" + "".join(f"{i},{'ab'[i % 2]}\n" for i in range(400))).columns["x"]) == 400
    )


def test_ordinary_rows_are_rarely_flagged_as_summaries(import_table):
    rng, false_positive_count = np.random.default_rng(0), 0
    for _ in range(150):
        n, spread, decimals = rng.integers(5, 60), rng.choice([1, 3, 15]), rng.integers(2)
        cells = (rng.normal(5, 1, (n, 2)) * [1.5, spread]).round(decimals)
        try:
            import_table(format_csv([[rng.choice(NAMES), *row] for row in cells]))
        except CourseError:
            false_positive_count += 1
    assert false_positive_count <= 5


@given(st.frozensets(st.integers(1, 30), min_size=1))
@settings(derandomize=True, max_examples=30, database=None)
def test_row_ranges_round_trip(numbers):
    assert parse_row_ranges(format_row_ranges(numbers)) == numbers


def test_hidden_rows_and_sheets_are_not_read(import_table):
    def hide_rows(book):
        book["Old"].sheet_state = "hidden"
        book["S"].row_dimensions[4].hidden = True
        book["S"].row_dimensions.group(8, 9, hidden=True)

    people = [[], ["who", "x", "y"], PEOPLE[0], ["Ben", "withdrew", 3], *PEOPLE[1:]]
    table = import_table({"Old": people, "S": people}, edit_workbook=hide_rows)
    assert stack_values(table).tolist() == [list(row) for row in CLASS[:4] + CLASS[6:]]
    assert table.notes == ["rows that the sheet hides are not copied: 3 omitted (rows 4, 8-9)."]


def test_a_cell_merged_down_over_rows_counts_in_each(import_table):
    doses = [
        [None, None, "x", "y"],
        *([None, None, [5, None, None, 20, None, None][i], i * i] for i in range(6)),
    ]
    table = import_table(
        {"S": doses}, edit_workbook=lambda book: [book["S"].merge_cells(at) for at in ("C2:C4", "C5:C6")]
    )
    np.testing.assert_array_equal(table.columns["x"], [5, 5, 5, 20, 20, NAN])


def test_a_mean_that_counts_hidden_rows_is_found(import_table):
    with pytest.raises(CourseError, match="row 13 is the mean"):
        book = {"S": [["who", "x", "y"], *PEOPLE, build_summary_row(np.mean)]}
        import_table(book, edit_workbook=lambda book: book["S"].row_dimensions.group(2, 3, hidden=True))


def test_an_open_document_sheet_hides_rows_and_merges_cells_too(tmp_path):
    def build_row(cells, attributes=""):
        number = '<table:table-cell office:value-type="float" office:value="{}"/>'
        text_cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        cells_xml = "".join((text_cell if isinstance(cell, str) else number).format(cell) for cell in cells)
        return f"<table:table-row {attributes}>{cells_xml}</table:table-row>"

    filtered = build_row([9, 9], 'table:visibility="filter" table:number-rows-repeated="2"')
    cells = (
        build_row("xy")
        + filtered
        + "".join(map(build_row, BODY))
        + build_row([8, 8], 'table:visibility="collapse"')
    )
    cells += build_row([7, 1]).replace('office:value="1"', 'office:value="1" table:number-rows-spanned="2"')
    cells += build_row([9]).replace("</table:table-row>", "<table:covered-table-cell/></table:table-row>")
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        sheet = f'<table:table table:name="S">{cells}</table:table>'
        book.writestr(
            "content.xml", f"<office:document-content {namespaces}>{sheet}</office:document-content>"
        )
    assert stack_values(read_table(ImportRequest(tmp_path / "t.ods", ["x"], "y"))).tolist() == [
        *BODY,
        [7, 1],
        [9, 1],
    ]


@given(st.permutations(["a,1,5", "a,1,3", "a,,3", "b,1,3", "b,0,", "b,2,9", ",2,9"]))
@settings(derandomize=True, max_examples=15, deadline=None, database=None)
def test_the_published_order_does_not_depend_on_the_files(tmp_path_factory, lines):
    path = tmp_path_factory.mktemp("order") / "table.csv"
    path.write_text("\n".join(["g,x,y", *lines]))
    published = read_table(ImportRequest(path, ["x", "g"], "y")).sort_by_value().format_csv()
    assert published.split() == ["x,g,y", "0,b,NA", "1,a,3", "1,a,5", "1,b,3", "2,,9", "2,b,9", "NA,a,3"]


def test_text_is_read_as_groups(import_table):
    table = import_table(
        build_csv_with_x(
            "None", "Average", "NA", "average ", "None", "Average", "", "None", "Average", *["2"] * 3
        )
    )
    assert table.groups == {"x": ["2", "Average", "None"]}
    assert table.columns["x"].tolist()[:4] == ["None", "Average", "", "Average"]
    assert sorted(table.notes) == [
        "in column 'x', 'NA' counts as missing (1 of the rows).",
        "in column 'x', 'average' was read as 'Average'.",
    ]


@pytest.mark.parametrize(
    ("heading", "cells", "message"),
    [
        ("x", NAMES, "Names, identifiers and comments are never published"),
        ("x", ["a@example.org", "b@example.org"] * 4, "never published"),
        ("First name", NAMES[:2] * 4, "suggests names or identifiers"),
        ("studentID", range(101, 109), "suggests names or identifiers"),
        ("Student", range(101, 109), "suggests names or identifiers"),
        ("Matric", MATRIC_NUMBERS, "column 'Matric' has fixed-width codes such as 52904173"),
        ("Ref", [f"{n * n:05}" for n in range(11, 19)], "column 'Ref' has fixed-width codes"),
        ("x", NAMES * 3, "has 11 groups"),
    ],
)
def test_names_and_identifiers_are_never_published(import_table, heading, cells, message):
    with pytest.raises(CourseError, match=message):
        import_table(build_csv_with_x(*cells).replace("x", heading, 1), heading, small_groups=True)


@pytest.mark.parametrize(
    ("combinations", "message"),
    [
        (["a,p"] * 4 + ["b,p"] * 2, "'g' is 'b' in row 6 and one other"),
        (["a,p"] * 3 + ["b,q"] * 3 + ["a,q"], "'g' is 'a' and 'h' is 'q' in row 8 and no other"),
    ],
)
def test_a_small_group_is_published_only_on_request(import_table, combinations, message):
    table = "g,h,y\n" + "".join(f"{combination},{i * i}\n" for i, combination in enumerate(combinations))
    with pytest.raises(CourseError, match=message):
        import_table(table, ["g", "h"])
    assert len(import_table(table, ["g", "h"], small_groups=True).columns["y"]) == len(combinations)


def test_rounded_amounts_and_declared_measurements_are_not_identifiers(import_table):
    prices = [215000, 105500, 172000, 244900, 189950]
    assert import_table(build_csv_with_x(*prices)).columns["x"].tolist() == prices
    table = import_table(build_csv_with_x(*MATRIC_NUMBERS), not_identifier=["X"])
    assert table.columns["x"].tolist() == MATRIC_NUMBERS


def test_a_first_row_without_an_identifier_is_not_an_observation(import_table):
    people = [[*row, number] for row, number in zip(PEOPLE, MATRIC_NUMBERS, strict=True)]
    with pytest.raises(CourseError, match="row 2 has no identifier"):
        import_table(format_csv([["Tavoite", 7, 50, ""], *people]).replace("y\n", "y,ref\n", 1))


def test_the_top_row_of_a_ranking_is_an_observation(import_table):
    ranking = [["Zed", 12, 95], *sorted(PEOPLE, key=lambda row: -row[2])]
    assert len(import_table(format_csv(ranking)).columns["y"]) == 12


def test_the_first_and_last_complete_rows_are_described(import_table):
    table = import_table(format_csv([["Al", "", 50], *PEOPLE, ["Zed", 3, ""]]))
    assert table.boundary_rows == ("row 3 (Ana): x = 4, y = 47", "row 13 (Jo): x = 7, y = 83")


def test_incomplete_rows_are_kept_and_other_columns_are_not(import_table):
    result = import_table("who,x,y\nAnn,1,2\nBo,,\nCy,2,5\nDi,7\nEd,3,4.50\n")
    assert result.format_csv() == "x,y\n1,2\nNA,NA\n2,5\n7,NA\n3,4.5\n"
    assert result.notes == ["row 5 has too few cells. Its last values count as missing."]


def test_a_file_over_the_limit_is_rejected_before_any_cell_is_read(import_table):
    assert MAX_ROW_COUNT >= 10**6
    with pytest.raises(CourseError, match=f"the limit is {MAX_ROW_COUNT:,} rows"):
        import_table("x,y\n" + "a,b\n" * (MAX_ROW_COUNT + 1))


def test_a_damaged_workbook_or_a_missing_file_is_named(tmp_path):
    (tmp_path / "bad.xlsx").write_text("x,y")
    for name, message in [("bad.xlsx", "cannot be read"), ("gone.csv", "no such file")]:
        with pytest.raises(CourseError, match=f"{name}: .*{message}"):
            read_table(ImportRequest(tmp_path / name, ["x"], "y"))


numbers = st.floats(-1e30, 1e30).filter(lambda value: value == 0 or abs(value) > 1e-30)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(numbers, numbers), max_size=8), st.sampled_from(",;\t"), st.sampled_from(".,"))
def test_every_digit_is_preserved(tmp_path_factory, extra, delimiter, mark):
    table = [(0.5, 0.25), (1.5, 7.5), (2.5, 0.75), *extra]
    text = io.StringIO()
    cells = [[repr(value).replace(".", mark) for value in row] for row in table]
    csv.writer(text, delimiter=delimiter).writerows([["x", "y"], *cells])
    path = tmp_path_factory.mktemp("digits") / "table.csv"
    path.write_bytes(text.getvalue().encode())
    lines = (
        read_table(ImportRequest(path, ["x"], "y", keep_rows=set(range(99)))).format_csv().splitlines()[1:]
    )
    assert [tuple(map(float, line.split(","))) for line in lines] == table
