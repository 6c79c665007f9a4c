"""Comparing exact values, and generating them."""

from pathlib import Path
from struct import pack
from types import SimpleNamespace

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

import octcompat as oc
from octcompat.io import cell
from octcompat.io._values import char_array, char_value, struct
from octcompat.parity.values import NUMBER_TYPES, Value

FIXTURES = Path(__file__).with_name("fixtures")
FORMATS = ("text", "binary", "v7")
NA = np.array(0x7FF840F440000000, np.uint64).view(np.float64)[()]
DTYPES = ["f8", "f4", "c16", "c8", "?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


def bits(value):
    """Nested tuples that are equal only for the same class, size, field order and bits."""
    if isinstance(value, oc.FunctionHandle):
        return "handle", str(value), bits(value.captured)
    if isinstance(value, str):
        return value
    if isinstance(value, SimpleNamespace | dict):
        fields = value if isinstance(value, dict) else vars(value)
        return "struct", [(name, bits(part)) for name, part in fields.items()]
    if isinstance(value, oc.StructArray):
        return "structs", value.shape, value.fields, [bits(element) for element in value]
    if isinstance(value, list):
        return "list", [bits(element) for element in value]
    if sparse.issparse(value):
        return "sparse", bits(value.toarray())
    if value.dtype == object:
        return "cell", value.shape, [bits(element) for element in value.ravel(order="F")]
    return value.dtype.str, value.shape, value.tobytes()


KINDS = {dtype: kind for kind, dtype in NUMBER_TYPES.items()}


def as_value(value):
    """An exact value as the bridge describes one, which owes nothing to Octave's save."""
    if isinstance(value, str) or getattr(value, "dtype", None) == "S1":
        chars = char_array(value)
        return Value("char", chars.shape, chars.view(np.uint8))
    if isinstance(value, oc.StructArray):
        return Value("struct", value.shape, items=tuple(map(as_value, value)))
    if hasattr(value, "toarray"):
        return as_value(value.toarray())
    if not isinstance(value, np.ndarray):
        return Value("struct", (1, 1), fields={k: as_value(v) for k, v in vars(value).items()})
    if value.dtype != object:
        return Value(KINDS[value.dtype], value.shape, value)
    items = tuple(map(as_value, value.ravel(order="F")))
    if items and all(i.kind == "char" and len(i.shape) == 2 and i.shape[0] <= 1 for i in items):
        texts = [item if isinstance(item, str) else "" for item in value.ravel(order="F")]
        return Value("cellstr", value.shape, oc.io.cell(texts, value.shape))
    return Value("cell", value.shape, items=items)


def sorted_fields(variables):
    return dict(sorted((variables if isinstance(variables, dict) else vars(variables)).items()))


def load_bytes(content, *names, **options):
    Path("file").unlink(missing_ok=True)  # overwriting would wait for the disk
    Path("file").write_bytes(content)
    return oc.load("file", *names, **options)


def binary_variable(order, name, kind, body):
    def text(data):
        return pack(f"{order}i", len(data)) + data

    code = bytes([kind]) if isinstance(kind, int) else b"\xff" + text(kind)
    return text(name) + text(b"") + b"\0" + code + body


def round_trip(value, format, squeeze=False):
    oc.save("value", {"x": value}, format)
    return oc.load("value", squeeze=squeeze).x


def every_kind():
    """A few small exact values that, between them, reach each branch of a reader."""
    return {
        "matrix": np.array([[1.5, -2e-300], [np.inf, NA]]),
        "single": np.array([[1 + 2j]], np.complex64),
        "integers": np.arange(8, dtype=np.int16).reshape(2, 2, 2),
        "flags": np.array([[True, False]]),
        "text": "caf\u00e9\n# name: x",
        "chars": oc.io.char_matrix(["ab", "c"]),
        "nested": cell(["a", "bcdefg", "hijklm", np.ones((1, 1)), np.ones((1, 1)), cell([""])]),
        "alike": cell([np.arange(k, k + 6.0).reshape(2, 3) for k in range(3)]),
        "shorts": cell([np.arange(k, k + 6, dtype="i2").reshape(2, 3) for k in range(3)]),
        "record": struct({"a": np.empty((0, 3)), "b": struct({"c": "d"})}),
        "records": oc.StructArray([struct({"k": "one"}), struct({"k": "two"})]),
        "thin": sparse.csc_array(np.array([[0, 1j], [2, 0]])),
    }


_SHAPES = arrays.array_shapes(min_dims=2, max_dims=4, min_side=0, max_side=3).filter(
    lambda shape: len(shape) == 2 or shape[-1] != 1
)
_NAMES = st.from_regex(r"[A-Za-z][A-Za-z0-9_]{0,6}", fullmatch=True)
_TEXT = st.text(st.sampled_from(" \n\r\t\0#%'\"\\a") | st.characters(codec="utf-8"), max_size=9)


def _plain(array):
    """Text has one NaN, and Octave drops an imaginary part that is all zero."""
    if array.dtype.kind in "fc":
        parts = array.view(array.real.dtype)
        parts[np.isnan(parts)] = np.nan
    return array.real.copy() if array.dtype.kind == "c" and not array.imag.any() else array


_NUMBERS = st.sampled_from(DTYPES).flatmap(lambda d: arrays.arrays(d, _SHAPES)).map(_plain)
_CHARS = arrays.arrays("u1", _SHAPES, elements=st.integers(0, 127)).map(char_value)


def _sparse(dtypes):
    shapes = arrays.array_shapes(min_dims=2, max_dims=2, max_side=4)
    dense = st.sampled_from(dtypes).flatmap(lambda dtype: arrays.arrays(dtype, shapes))
    return dense.map(_plain).map(sparse.csc_array)


@st.composite
def _containers(draw, values):
    def several(count):
        return draw(st.lists(values, min_size=count, max_size=count))

    shape = draw(_SHAPES.filter(lambda shape: np.prod(shape) <= 4))
    count = int(np.prod(shape))
    if draw(st.booleans()):
        return cell(several(count), shape)
    names = draw(st.lists(_NAMES, unique=True, min_size=count != 1, max_size=2))
    elements = [struct(zip(names, several(len(names)), strict=True)) for _ in range(count)]
    return elements[0] if count == 1 else oc.StructArray(elements, shape, names)


def exact_values(format, *, saved_by_octave=False):
    """Any value that `format` can hold."""
    leaves = _NUMBERS | _TEXT | _sparse(["f8", "c16"])
    if format != "v7" or saved_by_octave:
        leaves |= _sparse(["?"])
    if format == "text" and saved_by_octave:  # it writes a 0x3 char as 0x0
        leaves |= _CHARS.filter(lambda chars: isinstance(chars, str) or chars.size)
    else:
        leaves |= _CHARS
    return st.recursive(leaves, _containers, max_leaves=8)
