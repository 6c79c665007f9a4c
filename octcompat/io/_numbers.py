"""Numbers as text, in both directions, without losing a bit."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from octcompat.io._blocks import row_major_blocks
from octcompat.io._values import Array, FileError, decode

# Octave's NA, "not available", is one particular NaN.
_NA_BITS = {8: 0x7FF840F440000000, 4: 0x7FC207A2}
_TO_BLANKS = bytes.maketrans(b"\t\r\n(,)", b"      ")
_FEW_BYTES = 400
_NEGATIVE_ZERO = re.compile(rb"-0(?![.\d])")  # to JSON an integer, which has no such sign
_WIDEST = {"f": np.float64, "i": np.int64, "u": np.uint64, "b": np.uint64}


def _bits(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")


def parse_numbers(text: bytes, dtype: np.dtype[Any]) -> Array:
    """The real numbers in `text`. Brackets and commas count as blanks, for complex pairs."""
    text = text.translate(_TO_BLANKS)
    has_na = dtype.kind == "f" and b"A" in text
    if has_na:  # carry NA through the parser as the only negative NaN
        text = (text + b" ").replace(b"-N", b"N").replace(b"-n", b"n").replace(b"NA ", b"-nan ")
    try:
        numbers = _parse(text, dtype)
    except (ValueError, OverflowError):
        raise FileError(
            f"{_first_non_number(text, dtype)!r} is not a valid {dtype} number"
        ) from None
    return mark_na(numbers) if has_na else numbers


def mark_na(numbers: Array) -> Array:
    """Turn each negative NaN into NA, in place."""
    _bits(numbers)[np.isnan(numbers) & np.signbit(numbers)] = _NA_BITS[numbers.itemsize]
    return numbers


def _parse(text: bytes, dtype: np.dtype[Any]) -> Array:
    if b"_" in text:  # Python would read 1_0 as 10
        raise ValueError
    if len(text) >= _FEW_BYTES and dtype.kind != "f" and text.translate(None, b" ").isdigit():
        wide = np.fromstring(text, np.uint64, sep=" ")  # too long a number gives the largest
        if wide.max() < min(np.iinfo(dtype).max + 1, 2**63):
            return wide.astype(dtype)
    if len(text) >= _FEW_BYTES and (dtype.kind == "f" or dtype.itemsize < 8):
        codes = np.frombuffer(listed := bytearray(text.rstrip()), np.uint8)
        is_blank = codes == ord(" ")
        codes[1:] += (is_blank[1:] > is_blank[:-1]) * np.uint8(ord(",") - ord(" "))
        if (numbers := json_numbers(listed, dtype)) is not None:
            return numbers
    return np.array(list(map(float if dtype.kind == "f" else int, text.split())), dtype)


def json_numbers(listed: bytes | bytearray, dtype: np.dtype[Any]) -> Array | None:
    """Numbers between commas, if JSON spells them all. orjson is as exact as NumPy, and quicker."""
    import orjson

    if listed.translate(None, b"0123456789, -" + b"+.eE" * (dtype.kind == "f")):
        return None
    try:
        parsed = orjson.loads(b"[" + listed + b"]")
    except orjson.JSONDecodeError:
        return None
    numbers = np.fromiter(parsed, dtype, len(parsed))
    return numbers if numbers.all() or not _NEGATIVE_ZERO.search(listed) else None


def _first_non_number(text: bytes, dtype: np.dtype[Any]) -> str:
    for word in text.split():
        try:
            _parse(word, dtype)
        except (ValueError, OverflowError):
            return decode(word[:40])
    return decode(text[:40])


def number_rows(array: Array, columns: int) -> Iterator[Any]:
    """Buffers of text that hold `array`, last index fastest, `columns` numbers to a line."""
    written = 0
    for block in row_major_blocks(array):
        text = number_lines(block)
        if columns == 1 or columns == block.size == array.size:
            yield text.replace(b"\n", b" ", columns - 1)
        else:
            characters = np.frombuffer(text.replace(b"\n", b" "), np.uint8).copy()
            ends = np.flatnonzero(characters == ord(" "))
            characters[ends[(-written - 1) % columns :: columns]] = ord("\n")
            yield characters.data
        written += block.size


def few_numbers(matrix: Array) -> bytes | None:
    """A small real matrix as `number_rows` writes it, or None unless all of it is finite."""
    import orjson

    listed = orjson.dumps((matrix * 1 if matrix.dtype.kind == "b" else matrix).tolist())
    text = listed[2:-2].replace(b"],[", b"\n").replace(b",", b" ") + b"\n"
    return None if b"n" in text else text.replace(b".0 ", b" ").replace(b".0\n", b"\n")


def number_lines(numbers: Array) -> bytes:
    """A contiguous 1-D array as text, one number to a line, in the fewest digits that give it back.

    JSON spells finite numbers as Octave reads them, and orjson is many times faster than `%`.
    """
    import orjson

    numbers = numbers.astype(numbers.dtype.newbyteorder("="), copy=False)
    if numbers.dtype.kind == "c":
        parts = number_lines(numbers.view(numbers.real.dtype)).split()
        return b"(%b,%b)\n" * numbers.size % tuple(parts)
    if not numbers.size:
        return b""
    with np.errstate(invalid="ignore"):  # a signalling NaN
        wide = numbers.astype(_WIDEST[numbers.dtype.kind], "C", copy=not numbers.flags.aligned)
    listed = orjson.dumps(wide, option=orjson.OPT_SERIALIZE_NUMPY)
    text = (listed[1:-1].replace(b",", b"\n") + b"\n").replace(b".0\n", b"\n")
    if b"n" not in text:
        return text
    odd = numbers[~np.isfinite(wide)]
    is_na = _bits(odd) == _NA_BITS[odd.itemsize]
    words = np.select([is_na, np.isnan(odd), np.signbit(odd)], [b"NA", b"NaN", b"-Inf"], b"Inf")
    return text.replace(b"null", b"%b") % tuple(words.tolist())
