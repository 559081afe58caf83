"""`ll.load` returns the clean file's result, or an error that names the cause."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lessonlib as ll
from lessonlib import datasets
from lessonlib.browser import pandas as pandas_shim
from lessonlib.csv_parser import SAMPLE_ROW_COUNT, parse_csv

HEADER = "region,dose,income\n"
ROWS = "North,1.5,12500\nSão Paulo,,980\nNorth,-0.25,143000\n"
EXPECTED = pd.DataFrame(
    {"region": ["North", "São Paulo", "North"], "dose": [1.5, np.nan, -0.25], "income": [12500, 980, 143000]}
)


@pytest.fixture
def load_text(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "get_data_directory", lambda: tmp_path)

    def load_text(content, **options):
        (tmp_path / "table.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return ll.load("table", **options)

    return load_text


def use_decimal_commas(text):
    return text.replace(",", ";").replace(".", ",")


VARIANTS = {
    "clean": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "decimal commas": use_decimal_commas,
    "thousands points": lambda text: use_decimal_commas(text).replace("12500", "12.500"),
    "thousands commas": lambda text: text.replace("12500", '"12,500"'),
    "trailing comma on data rows": lambda text: text.replace("0\n", "0,\n"),
    "trailing comma on every row": lambda text: text.replace("\n", ",\n"),
    "padded labels": lambda text: text.replace("North,1", " North\u00a0,1").replace("dose", " dose "),
    "space before a quote": lambda text: text.replace(",980", ', "980"'),
    "decomposed accent": lambda text: text.replace("ã", "a\u0303", 1),
    "minus sign": lambda text: text.replace("-", "−"),
    "blank lines": lambda text: "\n" + text.replace("980\n", "980\n\n  \n"),
    "empty rows at the end": lambda text: text + ",,\n,,\n",
    **{
        f"missing as {marker}": lambda text, marker=marker: text.replace(",,", f",{marker},")
        for marker in ("NA", "n/a", "#N/A", "NaN", "NULL", ".", " ")
    },
}


@pytest.mark.parametrize("copy_count", [1, SAMPLE_ROW_COUNT])
@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_gives_the_clean_result(load_text, variant, copy_count):
    text = VARIANTS[variant](HEADER + ROWS * copy_count)
    expected = pd.concat([EXPECTED] * copy_count, ignore_index=True)
    pd.testing.assert_frame_equal(load_text(text), expected)
    pd.testing.assert_frame_equal(pd.DataFrame(load_text(text, plain=True)), expected)


INVALID_FILES = {
    "the file is empty": "\n",
    "no rows below the header": HEADER,
    "there is no header": "1,2\n3,4\n",
    "line 3 is not UTF-8": (HEADER + ROWS).encode("cp1252"),
    "'sep=' directive": "sep=,\n" + HEADER + ROWS,
    "separated by spaces": "x y\n1 2\n3 4\n",
    "line 2 has 3 field.*remove any title": "Survey\n" + HEADER + ROWS,
    "line 5 has 2 field": HEADER + ROWS + "South,3\n",
    "line 902 has 2 field": HEADER + ROWS * 300 + "South,3\n",
    "line 902 has 4 field": HEADER + ROWS * 300 + "South,3,5,100\n",
    "line 902 has an unmatched quotation mark": HEADER + ROWS * 300 + 'South,3,"5\nNorth,1,2\n',
    "column 'dose' has 'mg' above its numbers": HEADER + ",mg,\n" + ROWS,
    "has 'dose' above its numbers": "Survey,,,Spring\n" + (HEADER + ROWS).replace("\n", ",\n"),
    "column 'region' has both 'North' and 'north'": HEADER + ROWS + "north,2,5\n",
    "the last row, 'Total'": HEADER + ROWS + "Total,1.25,156480\n",
    "'1.250' in column 'x' could be 1.250 or 1250": "x;y\n1.250;1\n7;2\n",
    "'1,250' in column 'x' could be": 'x,y\n"1,250",1\n7,2\n',
    "'2.5' in column 'y' does not use the file's decimal mark": "x;y\n1,5;2.5\n",
    r"'1,2' in column 'x' .* text_columns=\['x'\]": 'x,y\n"1,2",1\n3,2\n',
}


@pytest.mark.parametrize("message", INVALID_FILES)
@pytest.mark.parametrize("plain", [False, True])
def test_a_file_that_would_be_misread_is_rejected(load_text, message, plain):
    with pytest.raises(ValueError, match=f"data/table.csv: .*{message}"):
        load_text(INVALID_FILES[message], plain=plain)


def test_na_is_missing_among_numbers_and_text_among_labels(load_text):
    table = load_text("country,x,y\nNA,1,3\nFR,NA,9\nNA,2,5\n,3,1\nFR,4,9\n")
    assert table.country.fillna("missing").tolist() == ["NA", "FR", "NA", "missing", "FR"]
    np.testing.assert_allclose(ll.linear("y ~ x", table.dropna()).coef, [1, 2])


def test_a_file_from_r_distinguishes_missing_text_from_the_label_na(load_text):
    table = load_text('"","country","x"\n"1","NA",1e-3\n"2",NA,NA\n"3","a,NA,b",2\n')
    assert list(table) == ["Unnamed: 0", "country", "x"]
    assert table.country.fillna("missing").tolist() == ["NA", "missing", "a,NA,b"]
    np.testing.assert_array_equal(table.x, [0.001, np.nan, 2])


def test_text_columns_are_not_converted(load_text):
    table = load_text('choices,code\n"1,2",007\n3,010\n', text_columns=["choices", "code"])
    assert table.to_dict("list") == {"choices": ["1,2", "3"], "code": ["007", "010"]}
    with pytest.raises(ValueError, match="text_columns has 'z'"):
        load_text("x\n1\n", text_columns="z")


@pytest.mark.parametrize("last_row", ["2.5,true", ",", "4+,false", "1_0,true", "3,FALSE"])
def test_a_value_after_the_sampled_rows_decides_the_dtype_as_in_pandas(load_text, last_row):
    text = "x,flag\n" + "1,True\n2,False\n" * SAMPLE_ROW_COUNT + last_row + "\n7,True\n"
    pd.testing.assert_frame_equal(load_text(text), pd.read_csv(io.StringIO(text)))


def test_the_course_data_load_as_in_pandas():
    paths = [path.with_suffix(".csv") for path in datasets.get_data_directory().glob("*.toml")]
    assert paths
    for path in paths:
        pd.testing.assert_frame_equal(ll.load(path.stem), pd.read_csv(path))


LABELS = st.text('ab ,;|"\n', max_size=5).map(lambda text: f"g{text}g")


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.lists(st.tuples(LABELS, st.floats(allow_nan=False), st.integers(-(2**62), 2**62)), max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from([1, SAMPLE_ROW_COUNT]),
)
def test_written_rows_are_read_back_exactly(extra_rows, delimiter, copy_count):
    rows = [("g", 0.5, 1), *extra_rows] * copy_count
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("label", "x", "count"), *rows])
    for pandas in (None, pd):
        columns = parse_csv(text.getvalue().encode(), pandas=pandas)
        assert list(zip(*(column.decode().tolist() for column in columns.values()), strict=True)) == rows


@pytest.mark.parametrize("copy_count", [1, SAMPLE_ROW_COUNT])
def test_the_browser_shim_gets_the_same_table(load_text, monkeypatch, copy_count):
    text = "region,dose,flag\n" + " North ,NA,true\nNA,1.5,\n,2,false\n" * copy_count
    expected = load_text(text)
    monkeypatch.setattr(datasets, "_import_pandas", lambda: pandas_shim)
    assert repr(load_text(text)) == repr(expected)
