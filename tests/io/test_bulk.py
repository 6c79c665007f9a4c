"""The short ways through long cells, repeated fields, char matrices and text numbers."""

import struct
import tracemalloc
import zlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.io
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import octcompat as oc
from octcompat.io import cell, char_matrix, simplify
from octcompat.io._numbers import few_numbers, json_numbers, number_rows
from tests.interpreter import run_python
from tests.io.support import FORMATS, bits, every_kind, load_bytes, round_trip

each_format = pytest.mark.parametrize("format", FORMATS)
in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def matrices(count, shape, dtype):
    return list(np.random.default_rng(count).integers(0, 99, (count, *shape)).astype(dtype))


@each_format
@in_one_folder
@given(
    st.lists(
        st.tuples(
            st.sampled_from([1, 31, 32, 33, 159, 160, 161, 300]),
            st.sampled_from([(1, 1), (2, 3), (3, 2), (1, 5), (0, 2), (20, 20)]),
            st.sampled_from(["f8", "f4", "i8", "i2", "u1", "?"]),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_runs_of_like_matrices_end_where_they_should(format, runs):
    inner = cell([matrix for run in runs for matrix in matrices(*run)])
    value = cell([inner, *matrices(*runs[-1])[:3], "end"])  # with the header of the last run
    assert bits(round_trip(value, format)) == bits(value)


@pytest.mark.parametrize("format", ["binary", "v7"])
def test_matrices_of_a_run_can_be_changed_apart(format):
    loaded = round_trip([np.zeros((2, 3))] * 200, format, squeeze=True)
    for k, matrix in enumerate(loaded):
        matrix += k
    assert [(set(m.flat), m.flags.aligned) for m in loaded] == [({k}, True) for k in range(200)]


def shuffled(kinds, count):
    return [kinds[k] for k in np.random.default_rng(count).integers(0, len(kinds), count)]


LEAVES = ["", "a", "caf\xe9", np.empty((0, 3)), np.eye(1), np.eye(1) > 0, np.eye(2, 3) * 1j]
LEAVES += [np.full((1, 5), 255, "u1"), np.full((2, 2), 14, "i4"), np.ones((2, 1, 2), "f4")]


@each_format
@pytest.mark.parametrize("rare", [[], [cell(["inner"]), "long" * 3000, np.eye(40), {"a": "b"}]])
def test_a_run_of_mixed_values_keeps_their_order(format, rare):
    value = cell(shuffled(LEAVES * 50 + rare, 4000))
    assert bits(round_trip(value, format)) == bits(value)


@each_format
def test_data_that_looks_like_a_header_stays_data(format):
    oc.save("file", {"x": cell(["ab"] * 3)}, format)
    content = Path("file").read_bytes()
    if format == "v7":
        content = zlib.decompress(content[136:])
    decoy = content[-130:].decode() if format == "text" else np.frombuffer(content, "u1")[None]
    value = cell(shuffled(["ab"] * 99 + [decoy], 2000))
    assert bits(round_trip(value, format)) == bits(value)


def described(value):
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype.metadata, bits(value)
    if isinstance(value, list):
        return type(value), [described(item) for item in value]
    if isinstance(value, SimpleNamespace):
        return [(name, described(item)) for name, item in vars(value).items()]
    return bits(value)


@each_format
def test_simplifying_while_reading_gives_what_simplify_does(format):
    network = {"LayerWeights": [np.eye(2)], "Activations": 1.0, "Loss": 0.5}
    kinds = [*every_kind().values(), *LEAVES, network, np.empty((1, 0), "S1")]
    variables = {
        "cell": cell(kinds * 2),
        "few": {f"f{k}": kind for k, kind in enumerate(kinds)},
        "many": {f"f{k}": kind for k, kind in enumerate(kinds * 4)} | network,
        "array": oc.StructArray([{"a": a, "b": 1.0} for a in shuffled(LEAVES, 700) + kinds]),
        "networks": oc.StructArray([network] * 2),
        **{f"v{k}": kind for k, kind in enumerate(kinds * 2)},
        **network,
    }
    oc.save("file", variables, format)
    assert described(oc.load("file")) == described(simplify(oc.load("file", squeeze=False)))


@each_format
def test_small_variables_that_differ_in_name_and_value(format):
    variables = {"v" * (1 + k % 11) + str(k): np.full((1, 1 + k % 2), k, "i2") for k in range(99)}
    oc.save("file", variables, format)
    assert bits(oc.load("file", squeeze=False)) == bits(variables)


@pytest.mark.parametrize("others", [0, 70])
def test_an_object_whose_mark_comes_last_is_read_again_within_the_limit(others):
    def member(name, kind, body):
        return f"# name: {name}\n# type: {kind}\n{body}\n"

    fields = member("millis", "range", "1 1000 1")  # unpacks to 8,000 bytes
    fields += "".join(member(f"f{k}", "bool", 1) for k in range(others))
    fields += member("octcompat_class", "string", "# elements: 1\n# length: 8\nduration")
    content = member("x", "scalar struct", f"# length: {others + 2}\n{fields}").encode()
    loaded = load_bytes(content, max_unpacked=9000).x
    assert bits(loaded) == bits(np.arange(1, 1001).astype("m8[ms]").astype("m8[us]"))


def test_a_large_v6_variable_is_held_once_and_ends_where_it_claims():
    matrix, small = np.arange(10.0**5).reshape(500, 200), np.eye(2)
    scipy.io.savemat("file.mat", {"x": {"a": matrix, "b": small}, "y": small})
    tracemalloc.start()
    loaded, peak = oc.load("file.mat"), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert bits(loaded) == bits({"x": {"a": matrix, "b": small}, "y": small})
    assert peak < 1.5 * matrix.nbytes
    content = bytearray(Path("file.mat").read_bytes())
    np.frombuffer(content, "i4", 1, 132)[:] -= 16
    with pytest.raises(oc.OctaveError, match=r"variable 'x'.*truncated or corrupt"):
        load_bytes(content)


@pytest.mark.parametrize("names", [(), ("x",)])
@pytest.mark.parametrize("count", [1000, 200_000])
def test_a_compressed_variable_ends_where_it_claims(names, count):
    variables = {"a_long_name": np.eye(2), "x": np.arange(count, dtype=float)[None]}
    oc.save("file", variables, "v7")
    assert bits(oc.load("file", *names, squeeze=False).x) == bits(variables["x"])
    oc.save("file", {"x": variables["x"]}, "v7")
    content = Path("file").read_bytes()
    packed = zlib.compress(zlib.decompress(content[136:]) + bytes(64), 1)
    with pytest.raises(oc.OctaveError, match="more than it claims"):
        load_bytes(content[:132] + struct.pack("<I", len(packed)) + packed, *names)


def test_a_load_does_not_import_the_readers_of_tables():
    code = 'import sys, octcompat; octcompat.load("fisheriris"); print(*sys.modules)'
    modules = run_python(code).stdout.split()
    assert "octcompat.io._load" in modules
    assert "octcompat.io._layout" not in modules


@pytest.mark.parametrize("missing", [1, 48, 300])
def test_a_file_cut_inside_a_run_is_refused(missing):
    oc.save("file", {"x": matrices(200, (2, 3), "f8")}, "binary")
    Path("file").write_bytes(Path("file").read_bytes()[:-missing])
    with pytest.raises(oc.OctaveError, match="truncated"):
        oc.load("file")


def test_a_big_endian_run_stored_in_a_smaller_type():
    def header(name, kind, *shape):
        texts = len(name), name, 0, 0, 255, len(kind), kind
        return struct.pack(f">i{len(name)}siBBi{len(kind)}s3i", *texts, -2, *shape)

    element = header(b"<cell-element>", b"matrix", 1, 2) + b"\4"  # doubles, as int16
    body = b"".join(element + struct.pack(">2h", k, -k) for k in range(250))
    Path("file").write_bytes(b"Octave-1-B\1" + header(b"x", b"cell", 1, 250) + body)
    assert bits(oc.load("file").x) == bits([np.array([[k, -k]], float) for k in range(250)])


@each_format
def test_structs_that_repeat_some_of_their_fields(format):
    records = [
        {"id": np.array([[k / 2]]), "name": "n" * (k % 3), "f" * (1 + k % 20): np.eye(1 + k % 2)}
        for k in range(100)
    ]
    assert bits(round_trip(records, format)) == bits(cell(records))


@in_one_folder
@given(st.lists(st.text(" \t\0a\xe9", max_size=4), min_size=2, max_size=4))
def test_a_char_matrix_gives_its_rows_and_is_saved_as_it_was(rows):
    chars = char_matrix(rows, 9)
    loaded = round_trip(chars, "binary", squeeze=True)
    assert loaded.tolist() == [row.rstrip(" ") for row in rows]
    assert bits(round_trip(loaded, "binary")) == bits(chars)


@each_format
@pytest.mark.parametrize("shape", [(700, 130), (130, 700), (300, 5, 60)])
def test_a_large_array_in_numpys_order_is_transposed_whole(format, shape):
    array = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert bits(round_trip(array, format)) == bits(array)


@pytest.mark.parametrize("dtype", ["f8", ">f8", "f4", "i8", "u1", "?"])
def test_a_few_numbers_are_spelt_as_many_are(dtype):
    words = [0, 1, 100, 127, *[-0.0, 0.1, 1e-7, 1e16, 1e30, -10.0] * (np.dtype(dtype).kind == "f")]
    matrix = np.array([words, words[::-1]], dtype)
    assert few_numbers(matrix) == b"".join(number_rows(matrix, len(words)))


SPELLINGS = (
    st.floats(allow_nan=False, allow_infinity=False).map(repr)
    | st.from_regex(
        r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,40})?([eE][-+]?[0-2]?[0-9]{1,2})?", fullmatch=True
    )
    | st.sampled_from(["2.4703282292062327e-324", "2.4703282292062328e-324", "9007199254740993"])
)


@given(st.lists(SPELLINGS, min_size=1, max_size=30))
def test_json_rounds_as_python_does(words):
    numbers = json_numbers(",".join(words).encode(), np.dtype(float))
    expected = np.array([float(word) for word in words])
    if numbers is None:
        assert np.isinf(expected).any() or any(word.startswith("-0") for word in words)
    else:
        assert bits(numbers) == bits(expected)


def text_matrix(kind, last):
    body = " 1\n" * 299 + f" {last}\n"
    Path("file").write_text(f"# name: x\n# type: {kind}\n# ndims: 2\n 300 1\n{body}")
    return "file"


@pytest.mark.parametrize("word", ["-0", "+1", ".5", "5.", "007", "1e999", "-0.0"])
def test_numbers_that_json_lacks_or_blurs(word):
    Path("file.csv").write_text(f"a,b\n1,2\n3,{word}\n")
    found = oc.load(text_matrix("matrix", word)).x[-1], oc.readmatrix("file.csv")[-1, -1]
    assert [bits(number) for number in found] == [bits(np.float64(word))] * 2


@pytest.mark.parametrize(
    ("kind", "word"),
    [
        *(("matrix", word) for word in ("true", "null", '"1"', "[1]")),
        *(("uint8 matrix", word) for word in ("256", "-1", "1.5", "1e1", "9" * 30)),
        ("int64 matrix", str(-(2**63) - 1)),
        ("int64 matrix", str(2**63)),
        ("uint64 matrix", str(2**64)),
    ],
)
def test_json_that_is_no_such_number_is_refused(kind, word):
    with pytest.raises(oc.OctaveError, match="is not a valid"):
        oc.load(text_matrix(kind, word))


@pytest.mark.parametrize("dtype", ["u1", "i4", "i8", "u8"])
def test_the_largest_integer_of_a_class_in_a_long_text(dtype):
    largest = np.iinfo(dtype).max
    loaded = oc.load(text_matrix(f"{np.dtype(dtype)} matrix", largest)).x
    assert bits(loaded) == bits(np.array([1] * 299 + [largest], dtype))


def test_uneven_rows_are_refused_though_their_count_fits():
    Path("file.csv").write_text("1,2,3\n4,5\n6,7,8,9\n")
    with pytest.raises(oc.OctaveError, match="line 2"):
        oc.load("file.csv")
