"""Truncated, corrupt and hostile files give an error that names the cause, and nothing else."""

import contextlib
import gzip
import random
import re
import tracemalloc
import zlib
from pathlib import Path
from struct import pack

import numpy as np
import pytest
import scipy.io

import octcompat as oc
from tests.io.support import FORMATS, binary_variable, bits, every_kind, load_bytes, round_trip

PACKED_TEXT = b"""
# name: r\n# type: double_range\n# base, limit, increment\n0 0.3 0.1
# name: d\n# type: diagonal matrix\n# rows: 2\n# columns: 3\n1\n2
# name: p\n# type: permutation matrix\n# size: 2\n# orient: c\n2\n1
# name: f\n# type: function handle\n@<anonymous>\n@(x) a\n# length: 1\n# name: a\n# type: bool\n1
# name: i\n# type: lazy_index\n# name: index_value\n# type: scalar\n1
"""


def binary(kind, body):
    return b"Octave-1-L\0" + binary_variable("<", b"x", kind, body)


def text(kind, body):
    return f"# name: x\n# type: {kind}\n{body}\n".encode()


def mat(kind, shape, body, claimed=None):
    header = pack("<4I2I2i", 6, 8, kind, 0, 5, 8, *shape) + pack("<HH4s", 1, 1, b"x")
    packed = zlib.compress(pack("<II", 14, claimed or len(header + body)) + header + body)
    return b"MATLAB 5.0".ljust(124) + b"\0\1IM" + pack("<II", 15, len(packed)) + packed


def sample(format):
    """A valid file, in a form in which changing a byte reaches the parser."""
    if format == "v4":
        plain = {"a": np.eye(2) * 1j, "t": "text", "s": every_kind()["thin"]}
        scipy.io.savemat("sample", plain, appendmat=False, format="4")
    else:
        oc.save("sample", every_kind(), format)
    content = Path("sample").read_bytes()
    if format == "v7":
        content, rest = content[:128], content[128:]
        while rest:
            inflater = zlib.decompressobj()
            content, rest = content + inflater.decompress(rest[8:]), inflater.unused_data
    if format == "binary":
        content += binary_variable("<", b"r", b"range", pack("<B3d", 7, 0, 3, 1))
        content += binary_variable("<", b"d", b"diagonal matrix", pack("<2iBd", 1, 2, 7, 3))
        content += binary_variable("<", b"p", b"permutation matrix", pack("<iB2q", 2, 1, 1, 0))
        content += binary_variable("<", b"f", b"function handle", pack("<i3s", 3, b"sin"))
    return content + PACKED_TEXT if format == "text" else content


def mutated(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(data))
        match rng.randrange(6):
            case 0:
                data[at] = rng.choice(b"\0\1\2\5\x0e\x7f\x80\xff\n #-.09")
            case 1:
                data[at] ^= 1 << rng.randrange(8)
            case 2:
                data[at : at + 4] = pack("<i", rng.choice([0, -1, -3, 99, 2**31 - 1, -(2**31)]))
            case 3:
                del data[at : at + rng.randrange(1, 20)]
            case 4:
                data[at:at] = content[(start := rng.randrange(len(content))) : start + 40]
            case 5 if number := re.compile(rb"\d+").search(bytes(data), at):
                word = rng.choice(
                    [b"0", b"1", b"-1", b"NaN", b"Inf", b"1e99", b"9" * 18, b"9" * 30]
                )
                data[number.start() : number.end()] = word
    return bytes(data)


def count_refused(content, mutations):
    rng, refused = random.Random(0), 0
    for _ in range(mutations):
        try:
            load_bytes(mutated(content, rng), max_unpacked=10**6)
        except oc.OctaveError:
            refused += 1
    return refused


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("format", [*FORMATS, "v4"])
def test_fuzzed_files_load_or_are_refused(format):
    assert 300 < count_refused(sample(format), 1200) < 1200


@pytest.mark.parametrize("format", [*FORMATS, "v4"])
def test_a_truncated_file_never_gives_part_of_a_variable(format):
    content = sample(format).removesuffix(PACKED_TEXT)
    whole = vars(load_bytes(content, squeeze=False))
    for length in range(len(content)):
        with contextlib.suppress(oc.OctaveError):
            # A cut between two variables leaves a valid file.
            for name, value in vars(load_bytes(content[:length], squeeze=False)).items():
                assert bits(value) == bits(whole[name]), length


HUGE = 2**31 - 1
BAD_VARIABLES = [
    (binary(b"matrix", pack("<3iB", -2, HUGE, 1000, 7)), "claims 17,179,869,176,000 more bytes"),
    (binary(b"cell", pack("<3i", -2, HUGE, 1)), "truncated or corrupt"),
    (binary(b"string", pack("<3i", -2, 1, HUGE)), "truncated or corrupt"),
    (binary(b"scalar struct", pack("<i", HUGE)), "truncated or corrupt"),
    (binary(b"matrix", pack("<3iB", -2, -1, 1, 7)), "claims the size -1x1"),
    (binary(b"matrix", pack("<5iB", -4, 0, HUGE, HUGE, HUGE, 7)), "claims the size"),
    (binary(b"matrix", pack("<i", -HUGE)), "the limit is 32"),
    (binary(b"scalar", b"\x63"), "99 is not a storage type"),
    (binary(b"struct", pack("<4i", -2, HUGE, 1, 0)), "unpacks to more than"),
    (binary(b"octave_java", b""), "type 'octave_java' is not supported"),
    (binary(b"sparse matrix", pack("<7iBd", -2, 1, 1, 1, 0, 1, 5, 7, 1)), "indices"),
    (text("matrix", f"# rows: {HUGE}\n# columns: 1000\n1"), "truncated or corrupt"),
    (text("matrix", "# rows: 1\n# columns: 3\n1 2\n# name: y"), "expected 3 numbers but found 2"),
    (text("matrix", "# rows: 1\n# columns: 1\n1 2"), "over the 1 numbers"),
    (text("matrix", "# rows: 1\n# columns: 2\n1 2x"), "'2x' is not a valid float64"),
    (text("matrix", "# rows: 1\n# columns: 999\n" + "1 " * 998 + "1-2"), "'1-2' is not a valid"),
    (text("matrix", "# rows: two"), "rows is 'two', not a count"),
    (text("scalar", "1_0"), "'1_0' is not a valid"),
    (text("scalar", "3.14")[:-2], "last line has no line end"),
    (text("int8 scalar", "300"), "'300' is not a valid int8"),
    (text("string", "# elements: 1\n# length: 2\nabcd"), "found 'cd'"),
    (text("string", "# elements: 2\n# length: 1\na\n# length: 2\nbc"), "uneven rows"),
    (text("cell", "# rows: 1\n# columns: 1\n# name: y\n# type: scalar\n1"), "ends early, at 'y'"),
    (text("double_range", "0 1e15 1"), "unpacks to more than"),
    (text("double_range", "0 1e308 1"), "unpacks to more than"),  # its bytes overflow a float
    (text("double_range", "0 Inf 1"), "no finite length"),
    (text("diagonal matrix", f"# rows: 1\n# columns: {HUGE}\n1"), "unpacks to more than"),
    (text("permutation matrix", "# size: 2\n# orient: c\n1\n1"), "repeats or skips"),
    (text("sparse matrix", f"# nnz: 0\n# rows: 1\n# columns: {HUGE}"), "unpacks to more than"),
    (text("sparse matrix", "# nnz: 1\n# rows: 1\n# columns: 1\n2 1 1"), "out of range"),
    (mat(6, (HUGE, 1), pack("<IId", 9, 8, 1)), "1 numbers do not fill"),
    (mat(6, (1, 1), pack("<II", 9, HUGE)), "truncated or corrupt"),
    (mat(1, (HUGE, 1), b""), "truncated or corrupt"),
    (mat(6, (1, 1), bytes(10**5), claimed=2**32 - 1), "unpacks to more than the limit"),
    (mat(6, (1, 1), bytes(10**7), claimed=56), "unpacks to more than it claims"),
    (mat(4, (1, 1), pack("<HHI", 17, 2, 0xD800)), "not valid Unicode"),
    (pack("<5i2s", 0, HUGE, 9, 0, 2, b"x"), "truncated or corrupt"),
]


@pytest.mark.parametrize(("content", "cause"), BAD_VARIABLES, ids=range(len(BAD_VARIABLES)))
def test_the_error_names_file_variable_and_cause_before_allocating(content, cause):
    tracemalloc.start()
    try:
        with pytest.raises(
            oc.OctaveError, match=f"^load: cannot read variable 'x' in 'file'.*{cause}"
        ):
            load_bytes(content)
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()


BAD_FILES = [
    (b"", "no variables and no numbers"),
    (b"\x89HDF\r\n\x1a\n", "-hdf5 format is not supported"),
    (b"\x89PNG\r\n\x1a\n\0\0", "unable to determine file format"),
    (b"MATLAB 5.0 MAT-file", "header of this MAT file"),
    (b"Octave-1-L\3", "floating-point format is unknown"),
    ("1 2".encode("utf-16"), "UTF-16"),
    (gzip.compress(b"1 2\n" * 99)[:-5], "gzip data is truncated"),
    (b"1 2\n% note\n3\n", "line 3 has 1 numbers, but the first row has 2"),
    (b"x,y\n1,2\n", "'x' on line 1 is not a number. readmatrix"),
    (b"1 2; 3 4\n", "semicolons on line 1 may end rows"),
    (b"1,5;2,5\n", "may be decimal marks"),
    (b"1,5\t2\n", "may be decimal marks"),
]


@pytest.mark.parametrize(("content", "cause"), BAD_FILES, ids=range(len(BAD_FILES)))
def test_the_error_names_file_and_cause(content, cause):
    with pytest.raises(oc.OctaveError, match=f"^load: cannot read 'file': .*{cause}"):
        load_bytes(content)


def test_the_unpacked_size_is_limited_and_the_limit_can_be_raised():
    oc.save("zeros", {"x": np.zeros(10**5)}, "v7")
    oc.save("plain", {"x": np.zeros(10**5)}, "binary")
    for content in (Path("zeros").read_bytes(), gzip.compress(Path("plain").read_bytes())):
        with pytest.raises(oc.OctaveError, match=r"limit of 500,000 bytes \(max_unpacked=\)"):
            load_bytes(content, max_unpacked=500_000)
        assert load_bytes(content, max_unpacked=10**6).x.size == 10**5


def test_a_huge_variable_that_is_not_asked_for_is_not_unpacked():
    assert load_bytes(text("range", "0 1e15 1") + b"# name: y\n# type: scalar\n2\n", "y").y == 2


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("wrap", [lambda v: [v, "b"], lambda v: {"a": v}], ids=["cell", "struct"])
def test_nesting_up_to_the_limit_works(format, wrap):
    value = "leaf"
    for _ in range(100):
        value = wrap(value)
    assert "leaf" in repr(round_trip(value, format, squeeze=True))
    with pytest.raises(oc.OctaveError, match="more than 100 levels"):
        oc.save("file", {"x": wrap(wrap(value))}, format)


def test_deeper_nesting_is_refused():
    level = "# rows: 1\n# columns: 1\n# name: <cell-element>\n# type: cell\n"
    element = binary_variable("<", b"<cell-element>", b"cell", b"")
    inner = pack("<2I4I2I2i2I", 14, 999, 6, 8, 1, 0, 5, 8, 1, 1, 1, 0)
    for content in (
        text("cell", level * 5000),
        binary(b"cell", (pack("<3i", -2, 1, 1) + element) * 5000),
        mat(1, (1, 1), inner * 5000),
    ):
        with pytest.raises(oc.OctaveError, match="nests more than 100 levels"):
            load_bytes(content)
