import datetime
import struct
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import octcompat as oc
from octcompat.io import _workbooks
from tests.io.support import bits

TABLE = [["x", "Sepal length", "n"], [0.1, -2.5, 3], [1000, None, 7]]
NUMBERS = np.array([[0.1, -2.5, 3], [1000, np.nan, 7]])


def workbook(rows=TABLE, **more_sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, content in {"First": rows, **more_sheets}.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def edited(old, new):
    with zipfile.ZipFile(workbook()) as source, zipfile.ZipFile("edited.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new), zipfile.ZIP_DEFLATED)
    return "edited.xlsx"


@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        [["Iris"], ["Samples", 2], [], *TABLE],
        [[], *([None, None, *row] for row in TABLE)],
        [TABLE[0], [], TABLE[1], [" "], TABLE[2]],
        [TABLE[0], ["m", "(cm)", "count"], *TABLE[1:]],
        [*TABLE[:2], [1000, "#DIV/0!", 7]],
        [*TABLE[:2], [1000, "NA", 7]],
        [TABLE[0], ["0,1", -2.5, " 3"], TABLE[2]],
    ],
)
def test_sheets_as_users_keep_them(rows):
    assert bits(oc.readmatrix(workbook(rows))) == bits(NUMBERS)
    table = oc.readtable("book.xlsx")
    assert list(table) == ["x", "SepalLength", "n"]
    assert bits(table.to_numpy()) == bits(NUMBERS)


def test_a_sheet_without_names_keeps_a_row_of_errors():
    table = oc.readtable(workbook([["#N/A", "#REF!"], [1, 2], ["#N/A", "#N/A"]]))
    assert list(table) == ["Var1", "Var2"]
    assert bits(table.to_numpy()) == bits(np.array([[np.nan] * 2, [1, 2], [np.nan] * 2]))


def test_cells_keep_their_types():
    day, noon = datetime.datetime(2024, 2, 1), datetime.time(12, 30)
    rows = [["day", "at", "ok", "code", "gap"], [day, noon, True, 7, True]]
    rows += [["#N/A", None, False, "A1", None], [day.replace(hour=6), noon, True, "B", False]]
    table = oc.readtable(workbook(rows))
    assert table.day.tolist() == [day, pd.NaT, day.replace(hour=6)]
    assert table["at"][0] == pd.Timedelta(hours=12.5)
    assert (table.ok.dtype, table.ok.tolist()) == (bool, [True, False, True])
    assert table.code.tolist() == ["7", "A1", "B"]
    assert bits(table.gap.to_numpy()) == bits(np.array([1, np.nan, 0]))
    with pytest.warns(oc.OctaveWarning, match="column [124] is (dates|text)"):
        assert oc.readmatrix("book.xlsx")[:, 2].tolist() == [1, 0, 1]


def test_text_variables_and_missing_markers():
    name = workbook([["code", "v"], [7, -99], [8, 2.5]])
    table = oc.readtable(name, TextVariables="code", TreatAsMissing="-99")
    assert table.code.tolist() == ["7", "8"]
    assert table.v.isna().tolist() == [True, False]


@pytest.mark.parametrize("sheet", ["Second", "second", 2, 2.0])
def test_sheet_by_name_or_number(sheet):
    assert oc.readmatrix(workbook(Second=[[5]]), "Sheet", sheet).tolist() == [[5]]


GRID = np.arange(20.0).reshape(5, 4) ** 2


@pytest.mark.parametrize("name", ["book.xlsx", "grid.csv"])
@pytest.mark.parametrize(
    ("area", "part"),
    [
        ("B2:C4", np.s_[1:4, 1:3]),
        ("$b$2:$c$4", np.s_[1:4, 1:3]),
        ("B2:B2", np.s_[1:2, 1:2]),
        ("C3", np.s_[2:, 2:]),
        ("B:C", np.s_[:, 1:3]),
        ("2:3", np.s_[1:3]),
        ("C4:Z99", np.s_[3:, 2:]),
        ([2, 2, 4, 3], np.s_[1:4, 1:3]),
        ([3, 2], np.s_[2:, 1:]),
    ],
)
def test_range(name, area, part):
    workbook(GRID.tolist())
    np.savetxt("grid.csv", GRID, delimiter=",")
    assert bits(oc.readmatrix(name, Range=area)) == bits(GRID[part])


def test_range_counts_from_a1_and_finds_names():
    name = workbook([["Notes", "go", "here"], [], *([None, *row] for row in TABLE), ["Total"]])
    assert oc.readtable(name, Range="D3:D5").to_dict("list") == {"n": [3, 7]}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"Sheet": "Third"}, "no sheet 'Third'. Its sheets are 'First', 'Second'"),
        ({"Sheet": 3}, "no sheet 3"),
        ({"Sheet": 0}, "a number from 1"),
        ({"Range": "H9"}, "'First' holds no rows in this range"),
        ({"Sheet": 2}, "row 3 has 'about 5' in column 1"),
        *(
            ({"Range": bad}, "'Range' must be like")
            for bad in ["B", "A0", "D4:B2", "B2:D", "", [0, 1]]
        ),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(oc.OctaveError, match=cause):
        oc.readtable(workbook(Second=[["v"], [1.5], ["about 5"], [2]]), **options)


def test_a_cover_is_not_taken_for_the_table():
    notes = [["Exported from the lab"], ["by", "Ann"]]
    with pytest.raises(oc.OctaveError, match=r"cover\. Give Sheet as one of 'First', 'Data'"):
        oc.readtable(workbook(notes, Data=TABLE))
    assert oc.readtable(workbook([["kind"], ["a"]], Data=TABLE), Sheet=1).kind.tolist() == ["a"]
    assert oc.readtable(workbook([["kind"], ["a"]], Blank=[])).kind.tolist() == ["a"]


def test_a_far_cell_is_refused_before_its_rectangle_is_allocated():
    with pytest.raises(oc.OctaveError, match="spans 1,048,576 rows and 16,384 columns"):
        oc.readtable(edited(b'r="C3"', b'r="XFD1048576"'))
    styled = edited(
        b"</sheetData>", b'<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>'
    )
    assert bits(oc.readmatrix(styled)) == bits(NUMBERS)


def test_a_workbook_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr(_workbooks, "MAX_UNPACKED", 10**5)
    name = edited(b"<sheetData>", b"<sheetData>" + b" " * 10**6)
    with pytest.raises(oc.OctaveError, match="the limit is 100,000"):
        oc.readtable(name)
    content = bytearray(Path(name).read_bytes())
    entry = content.rindex(b"xl/worksheets/sheet1.xml") - 46  # in the central directory
    struct.pack_into("<I", content, entry + 24, 1000)
    Path(name).write_bytes(content)
    with pytest.raises(oc.OctaveError, match="it is damaged"):
        oc.readtable(name)


def test_the_content_decides_the_format():
    whole = Path(workbook()).read_bytes()
    Path("book.csv").write_bytes(whole)
    Path("text.xls").write_text("1\t2\n")
    assert bits(oc.readmatrix("book.csv")) == bits(NUMBERS)
    assert oc.readmatrix("text.xls").tolist() == [[1, 2]]
    compound = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
    for content, cause in {whole[:-99]: "damaged", compound: "damaged", b"<html>": "HTML"}.items():
        Path("bad.xls").write_bytes(content)
        with pytest.raises(oc.OctaveError, match=cause):
            oc.readtable("bad.xls")


def xls(records):
    """An .xls file: a compound file whose one stream holds a sheet of these BIFF8 records."""

    def record(kind, data=b""):
        return struct.pack("<HH", kind, len(data)) + data

    def start(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    def entry(name, kind, child, first, size):
        label = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBB3i36xiQ", label, len(label), kind, 1, -1, -1, child, first, size)

    stream = start(5) + record(0x85, struct.pack("<IHBB", 37, 0, 1, 0) + b"S") + record(0xA)
    stream += start(0x10) + b"".join(record(*pair) for pair in records) + record(0xA)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10i", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    sectors = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    folder = entry("Root Entry", 5, 1, -2, 0) + entry("Workbook", 2, -1, 2, 4096)
    parts = [header.ljust(512, b"\xff"), sectors.ljust(512, b"\xff"), folder.ljust(512, b"\0")]
    Path("book.xls").write_bytes(b"".join(parts) + stream.ljust(4096, b"\0"))
    return "book.xls"


def test_xls():
    name = (0x204, struct.pack("<4HB", 0, 0, 0, 1, 0) + b"v")
    number = (0x203, struct.pack("<3Hd", 1, 0, 0, 0.1))
    error = (0x205, struct.pack("<3H2B", 2, 0, 0, 0x07, 1))
    assert bits(oc.readtable(xls([name, number, error])).v.to_numpy()) == bits(
        np.array([0.1, np.nan])
    )


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(ModuleNotFoundError, match="'excel' extra"):
        oc.readtable(workbook())


def test_load_says_what_reads_a_workbook():
    with pytest.raises(oc.OctaveError, match="Use readtable or readmatrix"):
        oc.load(workbook())
