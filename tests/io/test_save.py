import os
import pickle
import tracemalloc
from datetime import timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

import octcompat as oc
from octcompat.core import Cell
from octcompat.io import cell
from tests.io.support import FIXTURES, FORMATS, NA, bits, exact_values, round_trip

each_format = pytest.mark.parametrize("format", FORMATS)


@each_format
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_exact_values_come_back_as_they_were(format, data):
    value = data.draw(exact_values(format))
    assert bits(round_trip(value, format)) == bits(value)


@each_format
@pytest.mark.parametrize(
    ("value", "exact"),
    [
        ([[1, 2], [3, 4.5]], np.array([[1, 2], [3, 4.5]])),
        ((True, False), np.array([[True], [False]])),
        ([1, 2j], np.array([[1], [2j]])),
        (range(2), np.array([[0.0], [1]])),
        (2**70, np.array([[2.0**70]])),
        ([np.int8(1)], np.array([[1]], np.int8)),
        ([[1], [2, 3]], cell([np.array([[1.0]]), np.array([[2.0], [3]])])),
        (Cell([1, 2]), cell([np.array([[1.0]]), np.array([[2.0]])])),
        (Cell(["a", "b"]), cell(["a", "b"])),
        ([Cell([True]), Cell()], cell([cell([np.array([[True]])]), cell([], (0, 0))])),
        (list(np.array(["a", "b"])), cell(["a", "b"], (2, 1))),
        (np.array(["a", "b"], "T"), cell(["a", "b"], (2, 1))),
        (np.array([b"ab"]), cell(["ab"])),
        (np.array([1, "a"], object), cell([np.array([[1.0]]), "a"], (2, 1))),
        (np.array([[1, 2]], ">f8"), np.array([[1.0, 2]])),
        (np.array([[1, 2]], ">i2"), np.array([[1, 2]], np.int16)),
        (np.array([0.5], np.float16), np.array([[0.5]], np.float32)),
        (np.ones((2, 3, 1, 1)), np.ones((2, 3))),
        (np.arange(12.0).reshape(3, 4)[::-2, ::3], np.array([[8.0, 11], [0, 3]])),
        (np.ma.array([1.0, 2], mask=[0, 1]), np.array([[1], [np.nan]])),
        (pd.Series([1.5, 2]), np.array([[1.5], [2]])),
        (pd.Series(["a", "b"]), cell(["a", "b"], (2, 1))),
        (sparse.coo_matrix(([1, 2], ([0, 0], [1, 1]))), sparse.csc_array([[0, 3.0]])),
    ],
)
def test_everyday_values(value, exact, format):
    assert bits(round_trip(value, format)) == bits(exact)


@pytest.mark.parametrize("format", ["text", "binary"])
def test_bytes_that_are_not_utf8_survive(format):
    latin = b"caf\xe9".decode("utf-8", "surrogateescape")
    assert round_trip(latin, format) == latin
    assert round_trip([latin] * 3, format, squeeze=True).tolist() == [latin] * 3
    assert Path("value").read_bytes().count(b"caf\xe9") == 3


def test_text_is_the_default_whatever_the_extension():
    oc.save("f.mat", {"A": [[0.5, 2], [np.nan, -np.inf]]})
    assert "# rows: 2\n# columns: 2\n0.5 2\nNaN -Inf\n" in Path("f.mat").read_text()


def test_scipy_reads_our_v7():
    oc.save("f.mat", {"s": {"A": np.eye(2), "t": "caf\u00e9", "c": ["ab", "c"]}}, "-V7")
    theirs = scipy.io.loadmat("f.mat", simplify_cells=True)["s"]
    assert (theirs["A"].tolist(), theirs["t"]) == ([[1, 0], [0, 1]], "caf\u00e9")
    assert theirs["c"].tolist() == ["ab", "c"]


def test_loaded_values_pickle():
    values = [oc.FunctionHandle("@(x) a", {"a": "b"}), oc.StructArray([], (0, 2), ["k"])]
    assert bits(pickle.loads(pickle.dumps(values))) == bits(values)


def test_stored_pickles_open():
    """Never regenerate this fixture, which the first release made."""
    *values, error, warning = pickle.loads((FIXTURES / "values.pickle").read_bytes())
    assert bits(values) == bits(
        [
            oc.StructArray([{"k": np.float64(k), "t": t} for k, t in enumerate("abcd")], (2, 2)),
            oc.StructArray([], (0, 3), ["k"]),
            oc.FunctionHandle("@(x) a * x", {"a": np.array([[2.0]])}),
            oc.FunctionHandle("@sin"),
        ]
    )
    assert (type(error), str(error)) == (oc.OctaveError, "load: refused.")
    assert (type(warning), str(warning)) == (oc.OctaveWarning, "fitcnet: odd.")


@pytest.mark.parametrize("repeats", [1, 20_000])
def test_a_number_has_one_spelling_whatever_surrounds_it(repeats):
    oc.save("file", {"x": np.tile([0.1, 100, -0.0, 1 / 3, -np.inf, NA], (repeats, 1))})
    assert Path("file").read_text().count("0.1 100 -0 0.3333333333333333 -Inf NA\n") == repeats


def test_a_struct_array_that_has_grown_is_a_row():
    structs = oc.StructArray([{"a": 1}] * 2, (2, 1))
    structs.append({"a": 2})
    assert round_trip(structs, "text").shape == (1, 3)


def containing_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "format", "message"),
    [
        (print, "text", "cannot hold a builtin_function"),
        (pd.DataFrame({"a": [1]}).rename_axis([(1, 2)]), "text", "text or whole numbers"),
        (pd.Series(["a", 1], dtype="category"), "text", "all text or all numbers"),
        (pd.Series([2**60, None], dtype="Int64"), "text", "too large for a double"),
        (pd.Timestamp(0, tz=timezone(timedelta(hours=1), "Home")), "text", "IANA name"),
        ({"octcompat_class": "table"}, "text", "kept for saved objects"),
        (np.zeros(1, "V2"), "text", "no class that holds the dtype"),
        (np.ma.array([1], mask=[1]), "text", "masked int64"),
        (2**53 + 1, "text", "too large for a double"),
        (10**400, "text", "too large for a double"),
        (np.empty((2**31, 0)), "binary", "too large"),
        ({1: 2}, "text", "field name must be text"),
        ({"a\n# name: b": 1}, "text", "cannot hold the field name"),
        ({"a" * 64: 1}, "v7", "1 to 63 bytes"),
        (oc.StructArray([{"a": 1}, {"b": 1}]), "text", "element 2"),
        (containing_itself(), "text", "more than 100 levels"),
        (oc.FunctionHandle("@sin\n# name: y"), "text", "one-line"),
        (oc.FunctionHandle("@sin"), "v7", "function handle"),
        (sparse.csc_array([[True]]), "v7", "sparse logical"),
        ("\udce9", "v7", "valid UTF-8"),
        ("\ud800", "text", "surrogates"),
        (np.broadcast_to(0.0, (2**15, 2**14)), "v7", "at most 2 GiB"),
    ],
    ids=lambda part: part if isinstance(part, str) and part.isascii() else "",
)
def test_a_refused_value_is_named_and_leaves_the_old_file(value, format, message):
    Path("file").write_text("old")
    with pytest.raises(
        oc.OctaveError, match=f"save: cannot write variable 'x' to 'file'.*{message}"
    ):
        oc.save("file", {"fine": 1, "x": value}, format)
    assert (os.listdir(), Path("file").read_text()) == (["file"], "old")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("file",), "too few input"),
        (("file", [1]), "must be a dict or a namespace"),
        (("file", {"a b": 1}), "not a valid variable name"),
        (("file", {"a": 1}, "bniary"), "nearest valid one is 'binary'"),
        (("no/folder", {"a": 1}), "save: unable to open output file 'no/folder'"),
        ((".", {"a": 1}), "save: unable to open output file"),
    ],
)
def test_bad_arguments(args, message):
    with pytest.raises(oc.OctaveError, match=message):
        oc.save(*args)
    assert os.listdir() == []


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@each_format
def test_peak_memory_is_within_three_times_the_data(format):
    matrix = np.random.default_rng(0).standard_normal((1000, 500))
    assert peak_bytes(lambda: oc.save("file", {"A": matrix}, format)) < 2 * matrix.nbytes
    assert peak_bytes(lambda: oc.load("file")) < 3 * matrix.nbytes


@each_format
@pytest.mark.parametrize("writer", ["octave", "octcompat"])
def test_a_stored_network_opens_whole_and_predicts(writer, format):
    """Never regenerate these fixtures: they stand for the files that users keep."""
    stored = oc.load(FIXTURES / f"network-{writer}-{format}.mat")
    reference = oc.load(FIXTURES / "network-octave-binary.mat")
    assert bits(stored) == bits(reference)
    assert list(vars(stored.sgd)) == ["LayerWeights", "Activations", "Accuracy", "Loss"]
    assert list(vars(stored.lbfgs))[2:] == ["Loss", "Gradient", "Step", "Criterion"]
    for model, labels in [(stored.sgd, stored.sgd_labels), (stored.lbfgs, stored.lbfgs_labels)]:
        assert model.Activations.dtype == np.int64
        assert oc.fcnnpredict(model, oc.load("fisheriris").meas).tolist() == labels.tolist()
