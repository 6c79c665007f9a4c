"""From exact values to everyday ones. Readers use the parts of `simplify` as they go."""

from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numpy as np

from octcompat._octave.values import is_pandas
from octcompat.io._everyday import CHAR_COLUMNS, NETWORK_VECTORS, is_trained_network
from octcompat.io._values import (
    CHAR,
    Array,
    Shape,
    StructArray,
    are_all_text,
    cell,
    char_rows,
    elements_of,
    is_octave_number,
)

# A fixed-width array pads every string to the longest. Past this, the padding is not worth it.
_PADDING_RATIO = 16
_PADDING_ALWAYS_ALLOWED = 2**22


def simplify(value: Any) -> Any:
    """Make vectors 1-D, 1x1 arrays scalars, vector cells lists, and text arrays of `str`."""
    if not isinstance(value, np.ndarray):
        if isinstance(value, SimpleNamespace):
            fields = {name: simplify(field) for name, field in vars(value).items()}
            return SimpleNamespace(**as_trained(fields))
        if isinstance(value, StructArray):
            return StructArray(map(simplify, value), value.shape, value.fields)
        is_times = type(value) is not str and is_pandas(value, "DatetimeIndex")
        return value[0] if is_times and len(value) == 1 else value
    kind = value.dtype.kind
    if kind == "O" or (kind == "T" and value.size > 1 and not np.isnan(value).any()):
        return simple_cell(_simple_elements(elements_of(value)), value.shape)
    if kind == "S" and value.dtype == CHAR:
        return _simple_chars(value)
    if (shape := value.shape) == (1, 1):
        return value[0, 0]
    return value.reshape(-1) if len(shape) == 2 and 1 in shape else value


def simplify_element(value: Any) -> Any:
    """Directly inside a cell, numeric arrays keep their shapes."""
    is_kept = type(value) is str or (isinstance(value, np.ndarray) and value.dtype.kind in "fciub")
    return value if is_kept else simplify(value)


def _simple_elements(elements: list[Any]) -> list[Any]:
    types = set(map(type, elements))
    dtypes = set(map(attrgetter("dtype"), elements)) if types == {np.ndarray} else {CHAR}
    is_done = types == {str} or all(map(is_octave_number, dtypes))
    return elements if is_done else list(map(simplify_element, elements))


def simple_cell(elements: list[Any], shape: Shape) -> Any:
    """A cell of elements that are simplified already."""
    is_vector = len(shape) == 2 and 1 in shape
    if elements and type(elements[0]) is type(elements[-1]) is str and are_all_text(elements):
        texts = _text_array(elements, {})
        return texts if is_vector else texts.reshape(shape, order="F")
    return elements if is_vector or shape == (0, 0) else cell(elements, shape)


def as_trained(fields: dict[str, Any]) -> dict[str, Any]:
    """Make a network's simplified fields as `fcnntrain` returns them, even after one epoch."""
    if is_trained_network(fields):
        for name in NETWORK_VECTORS:
            if isinstance(value := fields.get(name), np.generic) and value.dtype.kind in "fciub":
                fields[name] = value.reshape(1)
        codes = fields["Activations"]
        is_double = isinstance(codes, np.ndarray) and codes.dtype == float
        if is_double and np.isin(codes, np.arange(256)).all():
            fields["Activations"] = codes.astype(np.int64)
    return fields


def _simple_chars(chars: Array) -> Any:
    if chars.ndim > 2:
        return chars
    if chars.size == 0:
        return ""
    codes, metadata = chars.T.view(np.int8), {CHAR_COLUMNS: chars.shape[1]}
    if codes.size > _PADDING_ALWAYS_ALLOWED or codes.min() <= 0:  # vast, or not plain ASCII
        return _text_array(char_rows(chars), metadata)
    # Blanks at the end become NULs. On a tall matrix this is quicker than `np.strings.rstrip`.
    places = np.arange(1, len(codes) + 1, dtype=np.min_scalar_type(len(codes)))[:, None]
    lengths = np.maximum.reduce((codes != ord(" ")).view(np.uint8) * places)
    width = lengths.item(lengths.argmax()) or 1
    kept = codes[:width] * (places[:width] <= lengths).view(np.int8)
    return kept.T.astype(np.uint32, order="C").view(np.dtype(f"U{width}", metadata=metadata))[:, 0]


def _text_array(strings: list[str], metadata: dict[str, int]) -> Array:
    """An array of str: fixed-width, unless that would waste memory or drop trailing NULs."""
    width, joined = max(map(len, strings)), "".join(strings)
    allowed = max(_PADDING_RATIO * (len(joined) + len(strings)), _PADDING_ALWAYS_ALLOWED)
    fits = width * len(strings) <= allowed and "\0" not in joined
    code = f"U{max(width, 1)}" if fits else "O"
    return np.array(strings, np.dtype(code, metadata=metadata) if metadata else code)
