"""Reading MAT v4, a series of matrices with a header of five integers each.

SciPy's reader is no substitute: it joins complex parts by arithmetic, so 1 + Inf i becomes NaN.
"""

import struct
from typing import Any

import numpy as np

from octcompat.io._expand import join_complex, sparse_from_triples
from octcompat.io._source import Request, Source, checked_shape
from octcompat.io._values import Array, FileError, char_value, decode

_HEADER_BYTES = 20
_STORAGE_TYPES = ("f8", "f4", "i4", "i2", "u2", "u1")
_TEXT, _SPARSE = 1, 2


def byte_order(header: bytes) -> str | None:
    """The byte order, "<" or ">", if `header` starts a v4 matrix."""
    for machine, order in enumerate("<>" if len(header) >= _HEADER_BYTES else ""):
        code, _, _, is_complex, name_length = struct.unpack_from(f"{order}5I", header)
        storage, layout = divmod(code - 1000 * machine, 10)
        is_known = 0 <= storage < len(_STORAGE_TYPES) and layout <= _SPARSE
        if is_known and is_complex <= 1 and 0 < name_length < 2**16:
            return order
    return None


def read_mat4(source: Source, request: Request) -> dict[str, Any]:
    variables = {}
    while source.remaining():
        header = source.read(_HEADER_BYTES)
        order = byte_order(header)
        if order is None:
            raise FileError("the file is corrupt: what follows is not a MAT v4 matrix")
        code, rows, columns, is_complex, name_length = struct.unpack(f"{order}5i", header)
        name = decode(source.read(name_length).partition(b"\0")[0])
        is_wanted = request.begin(name)
        shape = checked_shape((rows, columns))
        stored = np.dtype(order + _STORAGE_TYPES[code // 10 % 10])
        parts = [
            source.read_array(stored, rows * columns).astype(float, copy=False)
            for _ in range(1 + is_complex)
        ]
        matrix = (join_complex(*parts) if is_complex else parts[0]).reshape(shape, order="F")
        if is_wanted:
            variables[name] = _value(request, code % 10, matrix)
    return variables


def _value(request: Request, layout: int, matrix: Array) -> Any:
    if layout == _TEXT:
        codes = matrix.real
        if not ((codes >= -128) & (codes <= 255)).all():
            raise FileError("the file is corrupt: its text has codes that are not bytes")
        return char_value(codes.astype(np.int16).astype(np.uint8))
    if layout != _SPARSE:
        return matrix
    # Each row is an entry, except the last, which holds the size.
    table = matrix.real
    if not (len(table) and table.shape[1] in (3, 4) and np.isfinite(table[-1, :2]).all()):
        raise FileError("the file is corrupt: a sparse matrix has no size")
    shape = checked_shape([int(size) for size in table[-1, :2]])
    parts = table[:-1, 2:].T
    values = join_complex(*parts) if len(parts) == 2 else parts[0].copy()
    return sparse_from_triples(request, shape, table[:-1, :2], values)
