import gzip
import os
import struct
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.io

import octcompat as oc
from octcompat.io import cell, char_matrix
from tests.io.support import FORMATS, NA, binary_variable, bits, every_kind, load_bytes, round_trip


def test_data_sets_come_in_everyday_form_and_fresh():
    iris, cars = oc.load("fisheriris"), oc.load("carsmall.mat", "M*", "Origin")
    assert (iris.meas.shape, (iris.species == "setosa").sum()) == ((150, 4), 50)
    assert list(vars(cars)) == ["MPG", "Mfg", "Model", "Model_Year", "Origin"]
    assert (cars.MPG.shape, cars.Origin[0]) == ((100,), "USA")
    iris.meas[0, 0] = 0
    iris.species[0] = oc.load("fisheriris", squeeze=False).species[0, 0] = "other"
    again = oc.load("fisheriris"), oc.load("fisheriris", squeeze=False)
    assert [(one.meas[0, 0], one.species.flat[0]) for one in again] == [(5.1, "setosa")] * 2


def test_data_sets_and_small_files_need_numpy_alone():
    code = """if True:
        import sys, octcompat as oc
        for format in ("text", "binary", "v7"):
            oc.save("file", oc.load("carbig"), format)
            oc.load("file")
        print([name for name in ("scipy", "pandas", "numba", "h5py") if name in sys.modules])
    """
    environment = {**os.environ, "PYTHONPATH": str(Path(oc.__file__).parents[1])}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment).strip() == b"[]"


def test_a_file_takes_precedence_over_a_data_set_and_mat_is_added():
    oc.save("fisheriris.mat", {"mine": 1})
    Path("fisheriris").mkdir()
    assert vars(oc.load("fisheriris")) == {"mine": 1}


@pytest.mark.parametrize(
    ("exact", "simple"),
    [
        (np.array([[1.0, 2]]), np.array([1.0, 2])),
        (np.array([[True], [False]]), np.array([True, False])),
        (np.array([[3]], np.int8), np.int8(3)),
        (np.empty((1, 0)), np.empty(0)),
        (np.empty((0, 0)), np.empty((0, 0))),
        (np.ones((1, 1, 2)), np.ones((1, 1, 2))),
        (char_matrix(["\u00e9", "abc"]), np.array(["\u00e9", "abc"])),
        (cell(["a ", ""]), np.array(["a ", ""])),
        (cell(["a", "b", "c", "d"], (2, 2)), np.array([["a", "c"], ["b", "d"]])),
        (cell(["a\0", "b"]), np.array(["a\0", "b"], object)),
        (cell([np.ones((1, 3)), np.ones((1, 1))]), [np.ones((1, 3)), np.ones((1, 1))]),
        (cell([], (0, 0)), []),
        (cell([{"a": 1}, cell(["b"])]), [SimpleNamespace(a=np.float64(1)), np.array(["b"])]),
        (oc.StructArray([{"a": 1}] * 2), oc.StructArray([SimpleNamespace(a=np.float64(1))] * 2)),
    ],
)
def test_squeezed_values_and_their_way_back(exact, simple):
    loaded = round_trip(exact, "binary", squeeze=True)
    assert bits(loaded) == bits(simple)
    again = round_trip(loaded, "binary")
    assert getattr(again, "dtype", None) == getattr(exact, "dtype", None)
    assert bits(oc.io.simplify(again)) == bits(simple)


def test_a_char_matrix_keeps_its_padding_through_load_and_save():
    chars = char_matrix(["ab", "c"], 5)
    loaded = round_trip(chars, "text", squeeze=True)
    assert loaded.tolist() == ["ab", "c"]
    assert bits(round_trip(loaded, "text")) == bits(chars)


def test_one_long_string_does_not_pad_all_the_others():
    words = ["x" * 10**6] + ["y"] * 10**4
    loaded = round_trip(words, "binary", squeeze=True)
    assert (loaded.dtype, loaded.tolist()) == (object, words)


@pytest.mark.parametrize("format", FORMATS)
def test_names_and_patterns_select_variables(format):
    oc.save("file", {"a1": 1, "b": ["x", 2], "a2": 3}, format)
    assert vars(oc.load("file", "a?")) == {"a1": 1, "a2": 3}
    with pytest.raises(oc.OctaveError, match=r"no such variable.*'bb'.*nearest valid one is 'b'"):
        oc.load("file", "a1", "bb")


EDITS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "cr": lambda text: text.replace(b"\n", b"\r"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "comments": lambda text: b"% mine\n" + text.replace(b"# type", b"% a note\n# type") + b"# end",
    "comment among rows": lambda text: text.replace(b"Inf", b"# second row\nInf"),
    "percent signs": lambda text: text.replace(b"# type", b"% type"),
    "gzip": gzip.compress,
    "all": lambda text: gzip.compress(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edited_text_loads_like_clean_text(edit):
    oc.save("clean", every_kind())
    edited = EDITS[edit](Path("clean").read_bytes())
    assert bits(load_bytes(edited, squeeze=False)) == bits(every_kind())


@pytest.mark.parametrize("edit", ["crlf", "cr", "bom", "gzip", "all"])
def test_edited_plain_text_loads_like_clean_text(edit):
    edited = EDITS[edit](b"% caf\xe9\n1, 2.5D1\n\nNA,-nan # note\n")
    assert bits(load_bytes(edited)) == bits(np.array([[1, 25], [NA, np.nan]]))


def test_semicolons_separate_columns():
    assert load_bytes(b"1; 2\n3;4;\n").tolist() == [[1, 2], [3, 4]]


def test_a_comment_on_every_row_of_a_long_matrix():
    rows = b"".join(b"%d # row %d of many\n" % (k, k) for k in range(50_000))
    header = b"# name: x\n# type: matrix\n# rows: 50000\n# columns: 1\n"
    assert load_bytes(header + rows).x.tolist() == list(range(50_000))


def test_a_large_gzipped_crlf_file_loads():
    column = np.random.default_rng(0).random(500_000)
    oc.save("clean", {"x": column})
    edited = gzip.compress(EDITS["crlf"](Path("clean").read_bytes()), 1)
    assert bits(load_bytes(edited).x) == bits(column)


def test_big_endian_and_old_style_binary():
    content = b"Octave-1-B\1" + b"".join(
        binary_variable(">", *parts)
        for parts in [
            (b"m", b"matrix", struct.pack(">3iB2d", -2, 1, 2, 7, 0.1, -2)),
            (b"i", b"int16 matrix", struct.pack(">3i2h", -2, 2, 1, 258, -3)),
            (b"z", b"float complex scalar", struct.pack(">B2f", 6, 1.5, 2)),
            (b"old", 2, struct.pack(">2iB2H", 1, 2, 1, 300, 7)),
            (b"r", 6, struct.pack(">B3d", 7, 1, 3, 1)),
            (b"same", b"range", struct.pack(">B3d", 7, 5, 2, 0)),
            (b"s", 7, struct.pack(">ii2si1s", 2, 2, b"ab", 1, b"c")),
        ]
    )
    assert bits(load_bytes(content)) == bits(
        {
            "m": np.array([0.1, -2]),
            "i": np.array([258, -3], np.int16),
            "z": np.complex64(1.5 + 2j),
            "old": np.array([300.0, 7]),
            "r": np.array([1.0, 2, 3]),
            "same": np.array([5.0, 5]),
            "s": np.array(["ab", "c"]),
        }
    )


def test_v4_keeps_the_parts_of_a_complex_number_apart():
    content = struct.pack("<5i2s4d", 0, 1, 2, 1, 2, b"z", 1, -0.0, np.inf, 1)
    assert bits(load_bytes(content).z) == bits(np.array([complex(1, np.inf), complex(-0.0, 1)]))


MATLAB_FILES = sorted(Path(scipy.io.__file__).parent.glob("matlab/tests/data/test*_[4-7].*.mat"))


@pytest.mark.parametrize(
    "path",
    [path for path in MATLAB_FILES if not any(k in path.name for k in ("object", "func", "hdf5"))],
    ids=lambda path: path.stem,
)
def test_matlabs_own_files_agree_with_scipy(path):
    def check(ours, theirs):
        if isinstance(ours, str):
            assert ours == "".join(theirs)
        elif isinstance(ours, SimpleNamespace | oc.StructArray):
            elements = ours if isinstance(ours, list) else [ours]
            for element, record in zip(elements, theirs.ravel(order="F"), strict=True):
                assert tuple(vars(element)) == theirs.dtype.names
                for name, value in vars(element).items():
                    check(value, record[name])
        elif hasattr(ours, "toarray"):
            check(ours.toarray(), theirs.toarray())
        elif ours.dtype == object:
            assert ours.shape == theirs.shape
            for pair in zip(ours.flat, theirs.flat, strict=True):
                check(*pair)
        elif ours.dtype == "S1":
            assert oc.io.char_rows(ours) == [row.rstrip() for row in theirs]
        else:
            assert np.array_equal(ours, theirs)

    theirs = {k: v for k, v in scipy.io.loadmat(path).items() if not k.startswith("__")}
    ours = vars(oc.load(path, squeeze=False))
    assert list(ours) == list(theirs)
    for name, value in ours.items():
        check(value, theirs[name])


def test_an_old_style_object_is_a_placeholder_and_can_be_stepped_over():
    inner = scipy.io.matlab.MatlabObject(np.array([[(3.0,)]], [("f", object)]), "thing")
    for compressed in (False, True):
        scipy.io.savemat("file.mat", {"o": inner, "x": 2.0}, do_compression=compressed)
        thing = oc.load("file.mat").o
        assert (thing.class_name, thing.properties.f) == ("thing", 3)
        assert oc.load("file.mat", "x").x == 2


def test_a_function_handle_is_inert_text():
    text = "@() __import__('os').mkdir('ran')"
    handle = load_bytes(f"# name: f\n# type: function handle\n@<anonymous>\n{text}\n".encode()).f
    assert (handle, isinstance(handle, oc.FunctionHandle), callable(handle)) == (text, True, False)
    assert os.listdir() == ["file"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_carries_a_file():
    os.mkfifo("pipe")
    writer = threading.Thread(target=oc.save, args=("pipe", {"x": 2}), daemon=True)
    writer.start()
    assert oc.load("pipe").x == 2
    writer.join()
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        ((), {}, "too few input"),
        (("nowhere",), {}, "load: unable to find file nowhere. The bundled data sets are"),
        ((".",), {}, "That is a folder"),
        (("-ascii", "x"), {}, "Give the file first"),
        ((3,), {}, "file name must be"),
        (("carbig", ["MPG"]), {}, "names must be strings"),
        (("carbig",), {"squeeze": "no"}, "squeeze must be"),
        (("carbig",), {"sqeeze": False}, "nearest valid one is 'squeeze'"),
        (("carbig",), {"max_unpacked": -1}, "max_unpacked must be"),
    ],
)
def test_bad_arguments(args, options, message):
    with pytest.raises(oc.OctaveError, match=message):
        oc.load(*args, **options)
