"""What the MAT formats share: their codes, and their text, which counts UTF-16 units."""

from enum import IntEnum

import numpy as np

from octcompat.io._values import Array, FileError, char_matrix, char_value


class Tag(IntEnum):
    """How the bytes of a data element are to be read."""

    INT8 = 1
    UINT8 = 2
    UINT16 = 4
    INT32 = 5
    UINT32 = 6
    MATRIX = 14
    COMPRESSED = 15
    UTF8 = 16
    UTF16 = 17
    UTF32 = 18


class Kind(IntEnum):
    """The classes of array that are not plain numbers."""

    CELL = 1
    STRUCT = 2
    OBJECT = 3
    CHAR = 4
    SPARSE = 5
    FUNCTION = 16
    OPAQUE = 17


NUMBER_TAGS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
NUMBER_TAGS |= {12: "i8", 13: "u8"}
NUMBER_KINDS = dict(enumerate(["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], 6))
COMPLEX_FLAG = 0x800
LOGICAL_FLAG = 0x200


def text_from_units(units: Array) -> Array | str:
    """The exact value of an array of UTF-16 units or of code points. Octave's chars are UTF-8."""
    if units.size == 0 or units.max() < 0x80:
        return char_value(units.astype(np.uint8))
    size = 2 if units.max() <= 0xFFFF else 4
    lines = np.moveaxis(units.astype(f"<u{size}"), 1, -1)
    try:
        rows = [
            row.tobytes().decode(f"utf-{8 * size}-le") for row in lines.reshape(-1, units.shape[1])
        ]
    except UnicodeDecodeError:
        raise FileError("the file is corrupt: its text is not valid Unicode") from None
    if len(rows) == 1:
        return str(rows[0])
    chars = char_matrix([row.rstrip(" ") for row in rows], units.shape[1])
    return np.moveaxis(chars.reshape(*lines.shape[:-1], -1), -1, 1)
