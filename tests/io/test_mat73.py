"""MAT v7.3, in files laid out as MATLAB does."""

import contextlib
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from scipy import sparse

import octcompat as oc
from octcompat.io import cell, char_matrix
from tests.io.support import bits, load_bytes


@contextlib.contextmanager
def new_file():
    with h5py.File("file", "w", userblock_size=512) as root:
        yield root
    with open("file", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def mark(node, kind, **attributes):
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    node.attrs.update({f"MATLAB_{name}": value for name, value in attributes.items()})
    return node


def add(group, name, kind, data, **attributes):
    return mark(group.create_dataset(name, data=np.array(data).T), kind, **attributes)


def add_text(group, name, *rows):
    return add(group, name, "char", [np.frombuffer(r.encode("utf-16-le"), "u2") for r in rows])


def references(*nodes):
    return np.array([[node.ref for node in nodes]], h5py.ref_dtype)


def field_names(*names):
    letters = np.empty(len(names), h5py.vlen_dtype("S1"))
    for k, name in enumerate(names):
        letters[k] = np.frombuffer(name.encode(), "S1")
    return letters


def test_every_class():
    cube = np.arange(24.0).reshape(2, 3, 4)
    with new_file() as root:
        shared = root.create_group("#refs#")
        nothing = add(shared, "a", "canonical empty", np.zeros(2, "u8"), empty=1)
        one, word = add(shared, "b", "double", [[1.0]]), add_text(shared, "c", "w")
        add(root, "a", "double", cube)
        add(root, "b", "logical", np.array([[1, 0]], "u1"))
        add(root, "c", "single", np.array([[(1, 2)]], [("real", "f4"), ("imag", "f4")]))
        add(root, "d", "uint64", np.array([[2**64 - 1]], "u8"))
        add_text(root, "e", "\u00e9\U0001f600")
        add_text(root, "f", "\u00e9a", "b ")
        add(root, "g", "int8", np.array([0, 3], "u8"), empty=1)
        add(root, "h", "cell", references(one, nothing, word, nothing))
        record = mark(root.create_group("i"), "struct", fields=field_names("z", "a"))
        add_text(record, "a", "x"), add(record, "z", "char", np.zeros(2, "u8"), empty=1)
        mark(root.create_group("j"), "struct")["k"] = references(one, word).T
        thin = mark(root.create_group("k"), "double", sparse=2)
        thin.update({"data": [5.0], "ir": [1], "jc": [0, 0, 1]})
        handle = mark(root.create_group("l"), "function_handle")
        add_text(handle.create_group("function_handle"), "function", "sf%0@(x)x+1")
        add(root, "m", "struct", np.zeros(2, "u8"), empty=1, fields=field_names("k"))
    expected = [
        cube,
        np.array([[True, False]]),
        np.array([[1 + 2j]], np.complex64),
        np.array([[2**64 - 1]], np.uint64),
        "\u00e9\U0001f600",
        char_matrix(["\u00e9a", "b"]),
        np.empty((0, 3), np.int8),
        cell([np.ones((1, 1)), np.empty((0, 0)), "w", np.empty((0, 0))]),
        {"z": "", "a": "x"},
        oc.StructArray([{"k": np.ones((1, 1))}, {"k": "w"}]),
        sparse.csc_array([[0, 0], [0, 5.0]]),
        oc.FunctionHandle("@(x)x+1"),
        oc.StructArray([], (0, 0), ["k"]),
    ]
    assert bits(list(vars(oc.load("file", squeeze=False)).values())) == bits(expected)


def test_pages_of_text_outside_ascii():
    pages = [["ab", "c\u00f6"], ["\U0001f600", "e "]]
    units = [[np.frombuffer(row.encode("utf-16-le"), "u2") for row in page] for page in pages]
    with new_file() as root:
        add(root, "x", "char", np.transpose(units, (1, 2, 0)))
    chars = oc.load("file").x
    assert [oc.io.char_rows(chars[:, :, k]) for k in range(2)] == [pages[0], ["\U0001f600", "e"]]


def test_fields_with_no_data_and_names_behind_a_reference():
    with new_file() as root:
        shared = root.create_group("#refs#")
        one = add(shared, "a", "double", [[1.0]])
        names = shared.create_dataset("b", (3,), h5py.vlen_dtype("S1"))
        for k, name in enumerate(field_names("z", "gone", "a")):
            names[k] = name
        record = mark(root.create_group("s"), "struct", fields=names.ref)
        add_text(record, "a", "x"), add_text(record, "z", "y")
        records = mark(root.create_group("t"), "struct", fields=field_names("gone", "k"))
        records["k"] = references(one, one).T
    nothing, loaded = np.empty((0, 0)), oc.load("file", squeeze=False)
    assert bits(loaded.s) == bits({"z": "y", "gone": nothing, "a": "x"})
    assert bits(loaded.t) == bits(oc.StructArray([{"gone": nothing, "k": np.ones((1, 1))}] * 2))


def test_a_file_from_matlab_itself():
    path = Path(scipy.io.__file__).parent / "matlab/tests/data/testhdf5_7.4_GLNX86.mat"
    if not path.exists():
        pytest.skip("this SciPy was installed without its test files")
    assert bits(oc.load(path).testdouble) == bits(np.arange(9) * np.pi / 4)


def external_link(root):
    root["x"] = h5py.ExternalLink("other", "secret")


def link_inside_a_field_name(root):
    record = mark(root.create_group("x"), "struct", fields=field_names("out/secret"))
    record["out"] = h5py.ExternalLink("other", "/")


def external_storage(root):
    mark(root.create_dataset("x", (1, 1), "f8", external=[("other", 0, 8)]), "double")


def virtual_storage(root):
    layout = h5py.VirtualLayout((1, 1), "f8")
    layout[:] = h5py.VirtualSource("other", "secret", (1, 1))
    mark(root.create_virtual_dataset("x", layout), "double")


def unknown_filter(root):
    mark(root.create_dataset("x", data=np.ones((2, 2)), compression="lzf"), "double")


def huge_claim(root):
    mark(root.create_dataset("x", (10**6, 10**6), "f8", chunks=(9, 9)), "double")


def cycle(root):
    node = mark(root.create_dataset("x", (1, 1), h5py.ref_dtype), "cell")
    node[0, 0] = node.ref


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (external_link, "links are never followed"),
        (link_inside_a_field_name, "links are never followed"),
        (external_storage, "stored in another file"),
        (virtual_storage, "stored in another file"),
        (unknown_filter, "a filter that MATLAB does not use"),
        (huge_claim, "unpacks to more than"),
        (cycle, "twice"),
    ],
)
def test_refusals(build, cause):
    with h5py.File("other", "w") as other:
        add(other, "secret", "double", [[1.0]])
    with new_file() as root:
        build(root)
        add(root, "y", "double", [[2.0]])
    with pytest.raises(oc.OctaveError, match=f"variable 'x' in 'file'.*{cause}"):
        oc.load("file")
    assert oc.load("file", "y").y == 2


def test_a_truncated_file_and_a_missing_library(monkeypatch):
    with new_file() as root:
        add(root, "x", "double", np.ones((40, 40)))
    with pytest.raises(oc.OctaveError, match="truncated or corrupt"):
        load_bytes(Path("file").read_bytes()[:-100])
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(ModuleNotFoundError, match="'hdf5' extra"):
        oc.load("file")
