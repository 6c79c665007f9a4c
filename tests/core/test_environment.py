"""Files, the clock, errors, display settings and the random streams."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import octcompat as oc
from octcompat import core
from tests.octave_parity.core_calls import distance, without_packages


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_text_files_are_written_and_read():
    fid = core.fopen("a.txt", "wt")
    (
        core.fprintf(fid, "%d\\n", [1, 2]),
        core.fputs(fid, "é\r\n"),
        core.fdisp(fid, 0.5),
        core.fflush(fid),
    )
    assert core.fileread("a.txt") == "1\n2\né\r\n0.5000\n"
    core.fclose(fid)
    fid = core.fopen("a.txt")
    assert [core.fgets(fid), core.fgetl(fid), core.fgetl(fid), core.feof(fid)] == [
        "1\n",
        "2",
        "é",
        False,
    ]
    assert [core.fgetl(fid), core.feof(fid), core.fgetl(fid)] == ["0.5000", True, -1]
    with pytest.raises(oc.OctaveError, match="not open for writing"):
        core.fputs(fid, "x")
    core.fclose("all")
    with pytest.raises(oc.OctaveError, match="invalid stream number"):
        core.fgetl(fid)
    assert core.fopen("missing.txt", nargout=2)[0] == -1
    assert [core.exist("a.txt"), core.exist(".", "dir"), core.exist("b"), core.exist("sum")] == [
        2,
        7,
        0,
        5,
    ]
    assert core.fullfile("a" + os.sep, "b.txt") == os.path.join("a", "b.txt")


TEXTS = [
    "1,2\n3,4\n",
    "1 2  3\n\n4 5\n",
    "a,b\r\n1,,3\r\n0.1,NaN,-Inf\r\n",
    "1;2\n3;4",
    "1\t2\n3\t4\n",
    "1,2,\n3,4,\n",
    "x y\n1 2\n",
]


def test_delimited_files_are_read_as_octave_reads_them(octave):
    for text in TEXTS:
        Path("d.txt").write_bytes(text.encode())
        theirs = octave.run(
            "a = dlmread ('d.txt'); b = csvread ('d.txt', 1, 0);", outputs=["a", "b"]
        )
        assert_array_equal(core.dlmread("d.txt"), theirs[0], text)
        if "," in text:
            assert_array_equal(core.csvread("d.txt", 1, 0), theirs[1], text)
    for text in ("1,2\n3,4\n", "a,b\n1,2\n3,4\n", "title\na b\n1 2\n3 4\n"):
        Path("d.txt").write_text(text)
        octave.run("d = importdata ('d.txt'); save -binary d.bin d")
        assert distance(core.importdata("d.txt"), core.load("d.bin").d) == 0, text


def test_a_byte_order_mark_changes_nothing_and_decimal_commas_are_refused():
    Path("d.csv").write_text("\ufeff1,2\n3,4\n", "utf-8")
    assert core.csvread("d.csv").tolist() == core.readmatrix("d.csv").tolist() == [[1, 2], [3, 4]]
    for text in ("1,5;2,5\n", "1;2\n"):
        Path("d.csv").write_text(text)
        with pytest.raises(oc.OctaveError, match="';'"):
            core.csvread("d.csv")


def test_delimited_files_are_written_as_octave_writes_them(octave):
    x = oc.randn(3, 2, rng=1)
    octave.run("csvwrite ('a.csv', x); dlmwrite ('b.csv', x, '\\t');", {"x": x})
    core.csvwrite("c.csv", x), core.dlmwrite("d.csv", x, "\\t")
    assert [core.fileread(f"{n}.csv") for n in "ab"] == [core.fileread(f"{n}.csv") for n in "cd"]


def test_save_and_load_keep_rows_columns_and_classes():
    variables = {
        "row": [1, 2],
        "column": core.transpose([1, 2]),
        "cell": core.Cell([1, 2]),
        "long": core.int64(5),
        "places": core.find([1, 1]),
        "nested": core.struct("a", core.Cell([[1, 2], "t"])),
        "empty": None,
    }
    core.save("v.mat", variables)
    assert distance(core.load("v.mat"), variables) == 0
    assert core.load("fisheriris").species.shape == (150, 1)


def test_draws_are_the_packages_with_rows_as_1d():
    core.rng(7)
    drawn = core.rand(1, 2), core.randn(2, 1), core.randi(9, 1, 3), core.randperm(4), core.rand()
    oc.rng(7)
    wanted = oc.rand(1, 2)[0], oc.randn(2, 1), oc.randi(9, 1, 3)[0], oc.randperm(4), oc.rand()
    for pair in zip(drawn, wanted, strict=True):
        assert_array_equal(*pair, strict=True)
    assert core.rand(core.size(np.ones((2, 3)))).shape == (2, 3)


def test_errors_and_warnings():
    with pytest.raises(oc.OctaveError, match=r"^bad 3$") as caught:
        core.error("lab:input", "bad %d\\n", 3)
    assert (caught.value.identifier, caught.value.message) == ("lab:input", "bad 3")
    core.error("")
    with pytest.warns(oc.OctaveWarning, match="low 2"):
        core.warning("low %d", 2)
    core.warning("off", "lab:quiet"), core.warning("lab:quiet", "unheard"), core.warning("on")


@pytest.mark.parametrize(
    "args",
    [
        (False,),
        ([1, 0],),
        (False, "no %d", 1),
        (1, 2),
        ([1, 2], [[1], [2]]),
        (1, 1.2, 0.1),
        (100, 103, -0.01),
        ("a", "b"),
    ],
)
def test_assert_fails(args):
    with pytest.raises(oc.OctaveError):
        core.assert_(*args)  # noqa: PT009


def test_assert_passes():
    calls = [
        (True,),
        (True, "no"),
        (np.nan, np.nan),
        (1, 1.05, 0.1),
        (100, 100.5, -0.01),
        (["a"], ["a"]),
    ]
    assert not any(core.assert_(*args) for args in calls)  # noqa: PT009


def test_the_clock(capsys):
    before, started, used = core.clock(), core.tic(), core.cputime()
    assert 0 <= core.toc(started) <= core.toc() <= core.etime(core.clock(), before) + 0.01
    assert core.etime([2024, 3, 1, 0, 0, 0], [2024, 2, 28, 23, 59, 59.5]) == 86400.5
    assert core.etime([2020, 1, 1, 0, 0, 0], [2020, 1, 1, 0, 0, 2]) == -2
    assert core.cputime() >= used
    core.toc(nargout=0)
    assert capsys.readouterr().out.startswith("Elapsed time is ")


def test_format_compact_drops_the_blank_lines(capsys, octave):
    x = {"a": [1.5, 2], "b": core.Cell([[1, 2]])}
    core.format("compact")
    try:
        core.display(x, "x")
    finally:
        core.format()
    ours = capsys.readouterr().out
    code = "format compact; x.a = [1.5 2]; x.b = {[1 2]}; t = evalc ('x'); format;"
    with without_packages(octave):
        assert ours == octave.run(code, outputs="t")


def test_a_table_is_a_dataframe():
    frame = core.table([[1], [2]], core.cell_array(["a"], ["b"]), "VariableNames", ["x", "y"])
    assert frame.to_dict("list") == {"x": [1, 2], "y": ["a", "b"]}
    assert core.size(frame, 1) == 2


def test_functions_by_name():
    assert core.str2func("@sum") is core.sum
    assert core.feval(lambda x: (x, 2 * x), 2, nargout=2) == (2, 4)


@pytest.mark.parametrize(
    ("content", "start", "cause"),
    [
        (b'"1","2"\n', (), "in quotes"),
        ("1,2\n3,4\n".encode("utf-16"), (), "UTF-16"),
        (b"1,2\n3,4\n", (-1, 0), "edges must be positive"),
    ],
)
def test_csvread_refuses_what_it_would_misread(content, start, cause):
    Path("a.csv").write_bytes(content)
    with pytest.raises(oc.OctaveError, match=cause):
        core.csvread("a.csv", *start)


def test_a_write_that_cannot_be_done_says_why():
    with pytest.raises(oc.OctaveError, match="dlmwrite: cannot open file"):
        core.dlmwrite("absent/a.csv", 1)
    with pytest.raises(oc.OctaveError, match="save: "):
        core.save("a.mat", np.eye(2))
