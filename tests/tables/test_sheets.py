import csv
import datetime
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidence.errors import InputError
from vidence.tables import sheets
from vidence.tables.sheets import read_table, write_table
from vidence.tables.times import decimal_marks, parse_time

CLEAN = [{"path": "a 1.mp4", "labels": "NA"}, {"path": "007.mp4", "labels": "no"}]


def read(path, text):
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_table(path, ["path"], ["labels"], {"label": "labels", "file": "path"})


def workbook(path, *sheets_of_rows):
    book = openpyxl.Workbook()
    for rows in sheets_of_rows:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("path,labels\na 1.mp4,NA\n007.mp4,no", [2, 3]),
        ("\ufeffpath,labels\r\na 1.mp4,NA\r\n007.mp4,no\r\n", [2, 3]),
        ("path;labels\ra 1.mp4;NA\r007.mp4;no\r", [2, 3]),
        ("PATH\t Labels \n a 1.mp4\tNA\xa0\n007.mp4\tno\n", [2, 3]),
        ('"path", "labels"\n"a 1.mp4" , "NA"\n"007.mp4", "no"\n', [2, 3]),
        ("My videos, 2024;\n\npath;labels\n;\na 1.mp4;NA\n\n007.mp4;no\n;\n", [5, 7]),
        ("File\nlabel,path,,\nNA,a 1.mp4,,\nno,007.mp4\n", [3, 4]),
        ("sep=;\n;path;labels\n0;a 1.mp4;NA\n1;007.mp4;no\n", [3, 4]),
    ],
)
def test_saved_forms_give_the_clean_table(tmp_path, text, lines):
    table = read(tmp_path / "t.csv", text)
    assert [row.cells for row in table.rows] == CLEAN
    assert table.lines == lines


def test_an_alias_gives_way_to_the_column_itself(tmp_path):
    assert list(read(tmp_path / "t.csv", "File,path,Label\n1,2,3").columns) == ["File", "path", "labels"]


def test_rows_after_a_cell_of_two_lines_keep_their_numbers(tmp_path):
    assert read(tmp_path / "t.csv", 'path,note\na,"x\ny"\nb,z\n').lines == [2, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("name;labels\na;b", "row 1: no column 'path' among 'name', 'labels'"),
        ("path,Path\na,b", "2 columns are called 'path'"),
        ("path,labels\na,b,c", "row 2: 3 cells, but the header has 2"),
        ('path,labels\na,b\nc,"d\ne,f\n', "row 3: a quotation mark is never closed"),
        ('path,labels\na,"b\n' + "c,d\n" * 40_000, "row 2: a quotation mark is never closed"),
        ("path\na\ncafé".encode("cp1252"), "row 3: not UTF-8"),
        ("path\na".encode("utf-16-le"), "not UTF-8"),
        ("path\n" + "," * 100_001, "row 2: over the limit of 100,000 characters"),
    ],
    ids=range(9),
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv", text)


def test_tables_past_the_limits_are_refused(tmp_path, monkeypatch):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(sheets.MAX_TABLE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MiB"):
        read_table(tmp_path / "big.csv", ["path"])
    with pytest.raises(InputError, match="limit of 3,000,000 rows"):
        read(tmp_path / "t.csv", "path" + "\n" * 3_000_001)
    monkeypatch.setattr(sheets, "MAX_CELLS", 100)
    with pytest.raises(InputError, match="100 cells"):
        read(tmp_path / "t.csv", "path" + "," * 50 + "\na" * 4)
    monkeypatch.setattr(sheets, "MAX_TABLE_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", b" " * 2**21)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_table(tmp_path / "t.xlsx", ["path"])


def test_workbook_cells_read_as_they_are_shown(tmp_path):
    values = [7, 7.0, 2.5, True, datetime.time(0, 1, 23, 500_000), datetime.time(1, 23), 7, datetime.date(2024, 3, 1)]
    book = workbook(tmp_path / "t.xlsx", [["notes"]], [["Title"], [], ["Path"], *([value] for value in values)])
    book.worksheets[-1]["A9"].number_format = "h:mm"
    book.worksheets[-1]["A10"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", ["path"])
    assert table.columns["path"] == ["7", "7", "2.5", "TRUE", "0:01:23.5", "1:23", "007", "2024-03-01"]
    assert table.lines[0] == 4


def test_doubtful_workbooks_are_refused(tmp_path):
    workbook(tmp_path / "t.xlsx", [["path"], ["a"]], [["path"], ["b"]])
    with pytest.raises(InputError, match="2 sheets have"):
        read_table(tmp_path / "t.xlsx", ["path"])
    with pytest.raises(InputError, match=r"not an \.xlsx workbook"):
        read(tmp_path / "t.xlsx", "path\na")


def test_written_numbers_keep_every_digit_and_formulas_stay_text(tmp_path):
    rows = [("=1+1", 0.1 + 0.2), ("-abc", np.float64(-1e-300)), ("@x", None), ("-1.5", np.nan), (" +x", np.int64(-3))]
    write_table(tmp_path / "t.csv", ["=name", "value"], rows)
    assert (tmp_path / "t.csv").read_text() == (
        "'=name,value\n'=1+1,0.30000000000000004\n'-abc,-1e-300\n'@x,\n-1.5,\n' +x,-3\n"
    )


def test_a_failed_write_keeps_the_old_table(tmp_path):
    write_table(tmp_path / "t.csv", ["a"], [[1]])
    with pytest.raises(ZeroDivisionError):
        write_table(tmp_path / "t.csv", ["a"], ([1 / n] for n in (1, 0)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\n1\n"]


@given(st.lists(st.text("'=+-@\"\t\n ,;1aé", max_size=6).map(str.strip), max_size=20), st.booleans())
def test_text_reads_back_as_written(tmp_path_factory, texts, quote_all):
    path = tmp_path_factory.mktemp("round") / "t.csv"
    write_table(path, ["n", "text"], enumerate(texts), quote_all=quote_all)
    assert read_table(path, ["n", "text"]).columns["text"] == texts
    with path.open(newline="", encoding="utf-8") as file:
        for _, cell in csv.reader(file):
            assert not cell.startswith(("=", "+", "-", "@")) or float(cell)


@given(
    st.lists(st.sampled_from([b"path", b",", b";", b'"', b"\n", b"\r", b"a", b"\xff", b"\0", b" ", b"'"]), max_size=25)
)
def test_any_bytes_give_a_whole_table_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("any") / "t.csv"
    try:
        table = read(path, b"path" + b"".join(pieces))
    except InputError as error:
        assert all(str(path) in problem for problem in error.problems)
    else:
        assert {len(cells) for cells in table.columns.values()} == {len(table.lines)}


@pytest.mark.parametrize("text", ["83.5", "83,5", "83.5 s", "1:23.5", "01:23,5", "0:01:23,500", "8.35e1", "83.500"])
def test_times(text):
    assert parse_time(text) == 83.5


@pytest.mark.parametrize("text", ["1,250.5", "1.250,5", "1\xa0250,5", "1'250.5", "20:50.5"])
def test_thousands_marks_that_can_be_nothing_else(text):
    assert parse_time(text) == 1250.5


@pytest.mark.parametrize("text", ["-1", "nan", "inf", "1:75", "1:60:00", "1:2:3:4", "1.2.3", "1,250", "1e999"])
def test_what_is_no_time(text):
    with pytest.raises(ValueError, match=text):
        parse_time(text)


def test_other_cells_settle_what_a_mark_means():
    assert parse_time("1,250", decimal_marks(["0,5", "1,250"])) == 1.25
    with pytest.raises(ValueError, match=r"Write 1\.2500 or 1250"):
        parse_time("1.250", decimal_marks(["0,5", "1.250"]))
