"""An Octave value with its class, size and bits, and its form as JSON.

oct2py's own conversions lose shapes, classes and text, so values cross to Octave and into
recordings in this form. The other end is octcompat_encode.m and _decode.m in live/mfiles/.
"""

import base64
import hashlib
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octcompat.io._values import decode, encode

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMBER_TYPES: dict[str, np.dtype[Any]] = {
    "double": np.dtype("f8"),
    "single": np.dtype("f4"),
    "complex double": np.dtype("c16"),
    "complex single": np.dtype("c8"),
    "logical": np.dtype(bool),
    **{name: np.dtype(name) for name in _INTEGERS},
}
TIME_KINDS = ("duration", "datetime")
_BUILT_IN = {
    *(*NUMBER_TYPES, *TIME_KINDS),
    *("char", "cellstr", "cell", "struct", "categorical", "string", "table"),
}
_SAMPLED = 6
_GOLDEN = 0.6180339887498949  # its multiples spread evenly, and follow no row or column


@dataclass(frozen=True, eq=False)
class Value:
    """A value exactly as Octave holds it.

    Attributes
    ----------
    kind
        Octave's class. A cell that holds only text is a `cellstr`.
    shape
        Octave's `size`.
    data
        The elements of an array: numbers, the bytes of a char array, or the texts of a cellstr.
    items
        The elements of a cell or a struct array, in column-major order.
    fields
        The fields of a struct, the variables of a table or the properties of an object.
    digest, sample
        Stand in for `data` where a recording leaves a large array out: see `with_digests`.
    pointer
        The number under which a live session keeps this object.
    identity
        A hash by which a recording recognises this object when it is used again.
    """

    kind: str
    shape: tuple[int, ...]
    data: NDArray[Any] | None = None
    items: tuple["Value", ...] = ()
    fields: Mapping[str, "Value"] | None = None
    digest: str | None = None
    sample: NDArray[np.float64] | None = field(default=None, repr=False)
    pointer: int | None = field(default=None, repr=False)
    identity: str | None = field(default=None, repr=False)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_object(self) -> bool:
        return self.kind not in _BUILT_IN

    @property
    def array(self) -> NDArray[Any]:
        """`data`, for a value that is known to have it."""
        if self.data is None:
            raise ValueError(f"this {self.describe()} holds no array")
        return self.data

    def __getitem__(self, name: str) -> "Value":
        return (self.fields or {})[name]

    def children(self) -> tuple["Value", ...]:
        return self.items or tuple((self.fields or {}).values())

    def describe(self) -> str:
        return f"{'x'.join(map(str, self.shape))} {self.kind}"

    def map_children(self, change: Callable[["Value"], "Value"]) -> "Value":
        fields = self.fields and {name: change(child) for name, child in self.fields.items()}
        return replace(self, items=tuple(map(change, self.items)), fields=fields)


def digest_of(array: NDArray[Any]) -> str:
    """A fingerprint of an array's bits, in which every NaN counts as the same."""
    if array.dtype.kind == "f":
        array = np.where(np.isnan(array), array.dtype.type(np.nan), array)
    return hashlib.sha256(array.tobytes(order="F")).hexdigest()[:24]


def sample_of(array: NDArray[Any]) -> NDArray[np.float64]:
    """A few elements, then three means in which every element counts according to its place.

    The means are of positive terms, so arrays that agree within a tolerance have samples that do.
    """
    flat = array.ravel(order="F").astype(np.float64)
    places = (np.arange(_SAMPLED) * _GOLDEN % 1 * flat.size).astype(np.intp)
    shares = np.linspace(0.5, 1, flat.size) / flat.size
    is_finite = np.isfinite(flat)
    finite = np.where(is_finite, flat, 0)
    parts = (np.maximum(finite, 0), np.maximum(-finite, 0), ~is_finite)
    return np.append(flat[places], [math.fsum((part * shares).tolist()) for part in parts])


def with_digests(value: Value, largest: int) -> Value:
    """`value` with each array of more than `largest` numbers replaced by its digest.

    A digest can only confirm identical bits, so floats keep a sample for checks with a tolerance.
    """
    if value.kind in NUMBER_TYPES and value.data is not None and value.size > largest:
        sample = sample_of(value.data) if value.data.dtype.kind == "f" else None
        return replace(value, data=None, digest=digest_of(value.data), sample=sample)
    return value.map_children(lambda child: with_digests(child, largest))


def to_json(value: Value, store: Callable[[str], object] = str) -> dict[str, Any]:
    """The value as JSON data. `store` may swap an array's text for a reference to it."""
    node: dict[str, Any] = {"kind": value.kind, "shape": list(value.shape)}
    if value.identity is not None:
        node["identity"] = value.identity
    if value.pointer is not None:
        node["pointer"] = value.pointer
    elif value.digest is not None:
        node["digest"] = value.digest
        if value.sample is not None:
            node["sample"] = store(base64.b64encode(value.sample.tobytes()).decode())
    elif value.data is not None:
        node["data"] = store(base64.b64encode(_pack(value.kind, value.data)).decode())
    else:
        if value.fields is not None:
            node["names"] = list(value.fields)
        node["items"] = [to_json(child, store) for child in value.children()]
    return node


def from_json(node: Mapping[str, Any], fetch: Callable[[Any], bytes] = base64.b64decode) -> Value:
    """The reverse of `to_json`. `fetch` gives the bytes that a `data` entry stands for."""
    kind, shape = str(node["kind"]), tuple(map(int, node["shape"]))
    if "digest" in node:
        sample = np.frombuffer(fetch(node["sample"])) if "sample" in node else None
        return Value(kind, shape, digest=node["digest"], sample=sample)
    if "data" in node:
        elements = _unpack(kind, fetch(node["data"]), math.prod(shape))
        return Value(kind, shape, elements.reshape(shape, order="F"))
    children = tuple(from_json(child, fetch) for child in node["items"])
    if "names" not in node:
        return Value(kind, shape, items=children)
    fields = dict(zip(node["names"], children, strict=True))
    return Value(
        kind, shape, fields=fields, pointer=node.get("pointer"), identity=node.get("identity")
    )


def _pack(kind: str, data: NDArray[Any]) -> bytes:
    if kind != "cellstr":
        return data.tobytes(order="F")
    texts = [encode(text) for text in data.ravel(order="F")]
    return np.array([len(text) for text in texts], np.uint32).tobytes() + b"".join(texts)


def _unpack(kind: str, data: bytes, count: int) -> NDArray[Any]:
    if kind != "cellstr":
        return np.frombuffer(data, np.uint8 if kind == "char" else NUMBER_TYPES[kind])
    ends = (4 * count + np.cumsum(np.frombuffer(data, np.uint32, count), dtype=np.int64)).tolist()
    starts = [4 * count, *ends]
    return np.array([decode(data[a:b]) for a, b in zip(starts, ends, strict=False)], object)
