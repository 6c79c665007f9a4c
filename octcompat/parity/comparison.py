"""Comparing a Python result with Octave's, down to the last bit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.values import as_struct, is_pandas, is_table
from octcompat.io import char_rows
from octcompat.parity.convert import stands_for_doubles, to_octave, to_python
from octcompat.parity.report import Difference, Report, likely_cause, ulps_between
from octcompat.parity.values import NUMBER_TYPES, TIME_KINDS, Value, digest_of, sample_of

_HISTORIES = re.compile(
    r"(?<!ConvergenceInfo)\.(Loss|Accuracy|Gradient|Step|TrainingLoss|TrainingAccuracy|ValidationLoss)$"
)
CLOCKS = re.compile(r"\.(TrainingHistory|ConvergenceInfo|History)\.Time$")


def compare(
    ours: object, theirs: object, *, name: str = "ans", rtol: float = 0.0, atol: float = 0.0
) -> Report:
    """Find every place where a Python result differs from Octave's.

    Bits, shapes, classes and the order of fields all count. NaN equals NaN. A 1-D array matches a
    row or a column, and int64 matches whole doubles. A model's elapsed times are left out, as
    are the `ModelParameters` that Octave lacks. A partition's test sets count, as `TestRows`.

    Parameters
    ----------
    ours, theirs
        The two results: arrays, text, lists, structs, tables or models, nested to any depth.
    name
        The start of each path in the report, such as `Mdl` in `Mdl.LayerWeights{2}(3,1)`.
    rtol, atol
        Accept numbers for which `|ours - theirs| <= atol + rtol * |theirs|`.

    Returns
    -------
    Report
        True if nothing differs. Its text lists the differences.
    """
    check_tolerances("compare", rtol, atol)
    return Report(tuple(_Comparison(rtol, atol).walk(name, ours, theirs)))


def check_tolerances(caller: str, rtol: float, atol: float) -> None:
    if not (rtol >= 0 and atol >= 0):
        raise ValueError(f"{caller}: rtol and atol must not be negative or NaN.")


def error_matches(ours: str, theirs: str) -> bool:
    """Whether our message starts with Octave's, less the usage text that Octave appends."""
    return ours.startswith(theirs.partition("  Correct usage is:")[0].partition("\n")[0].strip())


@dataclass(frozen=True)
class _Comparison:
    rtol: float
    atol: float

    def walk(self, path: str, ours: Any, theirs: Any) -> Iterator[Difference]:
        # Octave's side is a Value, or Python data in which a vector has lost its orientation.
        if isinstance(theirs, list | tuple) and _is_cell(theirs):
            yield from self._cells(path, ours, list(theirs), (1, len(theirs)))
        elif (fields := as_struct(theirs)) is not None:
            yield from self._struct(path, ours, fields, "1x1 struct")
        elif not isinstance(theirs, Value) and _is_model(theirs):
            yield from self._object(path, ours, type(theirs).__name__, properties_of(theirs))
        else:
            yield from self._value(path, ours, to_octave(theirs), _is_flat(theirs))

    def _value(self, path: str, ours: Any, theirs: Value, flat: bool) -> Iterator[Difference]:
        if theirs.size == 0 and theirs.kind != "table" and _is_empty(ours, theirs):
            return
        if theirs.kind == "function_handle":
            if not (callable(ours) or isinstance(ours, str)):
                yield _mismatch(path, ours, theirs.describe())
        elif theirs.is_object:
            yield from self._object(path, ours, theirs.kind, theirs.fields or {})
        elif theirs.kind == "table":
            yield from self._table(path, ours, theirs)
        elif theirs.kind == "categorical":
            yield from self._categorical(path, ours, theirs)
        elif theirs.kind in TIME_KINDS:
            yield from self._times(path, ours, theirs)
        elif theirs.kind in ("char", "cellstr", "string"):
            yield from self._texts(path, ours, theirs, flat)
        elif theirs.kind in NUMBER_TYPES:
            yield from self._numbers(path, ours, theirs, flat)
        elif theirs.fields is not None:
            yield from self._struct(path, ours, theirs.fields, theirs.describe())
        else:
            brackets = "{}" if theirs.kind == "cell" else "()"
            yield from self._cells(path, ours, list(theirs.items), theirs.shape, brackets)

    def _cells(
        self, path: str, ours: Any, items: list[Any], shape: tuple[int, ...], brackets: str = "{}"
    ) -> Iterator[Difference]:
        if isinstance(ours, np.ndarray) and ours.dtype.kind in "OU":
            ours = list(ours.ravel(order="F"))
        elif isinstance(ours, list) and len(shape) == 2 and len(ours) == shape[0] != len(items):
            ours = list(_columns_first(ours, shape[1]))
        if not isinstance(ours, list | tuple) or len(ours) != len(items):
            yield _mismatch(path, ours, f"{'x'.join(map(str, shape))} cell")
            return
        for index, pair in enumerate(zip(ours, items, strict=True)):
            place = subscript(index, shape)
            yield from self.walk(f"{path}{brackets[0]}{place}{brackets[1]}", *pair)

    def _struct(
        self, path: str, ours: Any, theirs: Mapping[str, Any], described: str
    ) -> Iterator[Difference]:
        fields = as_struct(ours)
        if fields is None:
            yield _mismatch(path, ours, described)
            return
        if path.endswith(".ModelParameters"):  # ours also holds the settings that only MATLAB has
            fields = {name: value for name, value in fields.items() if name in theirs}
        if list(fields) != list(theirs):
            what = "field order" if set(fields) == set(theirs) else "fields"
            yield Difference(path, what, list(fields), list(theirs))
        for name in theirs:
            if name in fields:
                yield from self.walk(f"{path}.{name}", fields[name], theirs[name])

    def _object(
        self, path: str, ours: Any, kind: str, properties: Mapping[str, Any]
    ) -> Iterator[Difference]:
        if type(ours).__name__ != kind:
            yield _mismatch(path, ours, kind)
            return
        for name, theirs in properties.items():
            if name == "TestRows":
                yield from self.walk(f"{path}.{name}", _test_rows(ours), theirs)
            elif hasattr(ours, name):
                yield from self.walk(f"{path}.{name}", getattr(ours, name), theirs)
            else:
                yield Difference(f"{path}.{name}", "property", "absent", "present")

    def _table(self, path: str, ours: Any, theirs: Value) -> Iterator[Difference]:
        if is_table(ours):
            columns = {str(name): ours[name] for name in ours}
            yield from self._struct(path, columns, theirs.fields or {}, theirs.describe())
        else:
            yield _mismatch(path, ours, theirs.describe())

    def _categorical(self, path: str, ours: Any, theirs: Value) -> Iterator[Difference]:
        if not _is_categorical(ours):
            yield _mismatch(path, ours, theirs.describe())
            return
        converted = to_octave(ours)
        names = to_python(converted["categories"])
        yield from self.walk(f"categories({path})", names, theirs["categories"])
        yield from self.walk(f"isordinal({path})", converted["ordinal"].array, theirs["ordinal"])
        yield from self.walk(path, converted["codes"].array.ravel(), theirs["codes"])

    def _times(self, path: str, ours: Any, theirs: Value) -> Iterator[Difference]:
        if np.asarray(ours).dtype.kind == ("m" if theirs.kind == "duration" else "M"):
            seconds = to_octave(ours)["seconds"].array.reshape(np.shape(ours))
            yield from self.walk(f"seconds({path})", seconds, theirs["seconds"])
        else:
            yield _mismatch(path, ours, theirs.describe())

    def _texts(self, path: str, ours: Any, theirs: Value, flat: bool) -> Iterator[Difference]:
        if isinstance(ours, str) and theirs.kind == "char" and theirs.shape[0] <= 1:
            text = to_python(theirs)
            # A function handle shows as its source text in Octave, and as @name here.
            is_handle = path.endswith("Transform") and ours.startswith("@")
            if ours != text and not (is_handle and (text.startswith("@") or text == ours[1:])):
                yield Difference(path, "text", ours, text)
            return
        if theirs.kind == "char":  # one text per row, padded with spaces
            wanted = np.array(char_rows(theirs.array), object)[:, None]
        elif theirs.size == 0:
            wanted = np.empty(theirs.shape, object)
        else:
            wanted = (theirs["text"] if theirs.kind == "string" else theirs).array
        got = _as_texts(ours)
        if got is None or (isinstance(ours, str) and theirs.kind != "string"):
            yield _mismatch(path, ours, theirs.describe())
        elif not _fits(got.shape, wanted.shape, flat):
            yield _wrong_shape(path, got, wanted.shape, wanted)
        else:
            got = got.reshape(wanted.shape)
            yield from _unequal(path, got, wanted, got != wanted)

    def _numbers(self, path: str, ours: Any, theirs: Value, flat: bool) -> Iterator[Difference]:
        got, dtype = _as_numbers(ours), NUMBER_TYPES[theirs.kind]
        if got is None or not (
            got.dtype == dtype or (dtype == np.float64 and stands_for_doubles(got))
        ):
            yield _mismatch(path, ours, theirs.describe())
            return
        if not _fits(got.shape, theirs.shape, flat):
            yield _wrong_shape(path, got, theirs.shape, theirs.data)
            return
        got = got.reshape(theirs.shape).astype(dtype, copy=False)
        if CLOCKS.search(path):
            return
        if theirs.digest is None:
            yield from _unequal(path, got, theirs.array, self._apart(got, theirs.array))
        elif digest_of(got) == theirs.digest:
            return
        elif theirs.sample is None or not (self.rtol or self.atol):
            yield Difference(path, "digest", digest_of(got), theirs.digest)
        elif (apart := self._apart(sample := sample_of(got), theirs.sample)).any():
            yield Difference(path, "sample", sample[apart].item(0), theirs.sample[apart].item(0))

    def _apart(self, ours: NDArray[Any], theirs: NDArray[Any]) -> Any:
        if ours.dtype.kind == "c":
            return self._apart(ours.real, theirs.real) | self._apart(ours.imag, theirs.imag)
        if self.rtol or self.atol:
            return ~np.isclose(ours, theirs, self.rtol, self.atol, equal_nan=True)
        if ours.dtype.kind != "f":
            return ours != theirs
        unequal = (ours != theirs) | (np.signbit(ours) != np.signbit(theirs))
        return unequal & ~(np.isnan(ours) & np.isnan(theirs))


def _unequal(
    path: str, ours: NDArray[Any], theirs: NDArray[Any], apart: NDArray[np.bool_]
) -> Iterator[Difference]:
    if not apart.any():
        return
    index = int(np.argmax(apart.ravel(order="F")))
    first = np.unravel_index(index, theirs.shape, order="F")
    is_text = theirs.dtype == object
    place = subscript(index, theirs.shape)
    ulps = ulps_between(ours[apart], theirs[apart]) if theirs.dtype.kind == "f" else None
    is_history = _HISTORIES.search(path) and _is_vector(theirs.shape)
    yield Difference(
        f"{path}{{{place}}}" if is_text else f"{path}({place})" if theirs.size > 1 else path,
        "text" if is_text else "value",
        ours.item(first),
        theirs.item(first),
        count=int(apart.sum()),
        total=theirs.size,
        ulps=None if ulps is None else ulps_between(ours[first], theirs[first]).item(),
        most_ulps=None if ulps is None else ulps.max().item(),
        epoch=index + 1 if is_history else None,
        cause=likely_cause(path, ours, theirs, apart),
    )


def _wrong_shape(
    path: str, ours: NDArray[Any], shape: tuple[int, ...], theirs: NDArray[Any] | None
) -> Difference:
    cause, epoch = None, None
    if ours.ndim == 2 and ours.shape[::-1] == shape:
        cause = "the matrix is transposed"
    elif theirs is not None and ours.ndim <= 1 and _HISTORIES.search(path):
        shared = min(ours.size, theirs.size)
        parted = np.flatnonzero(ours.ravel()[:shared] != theirs.ravel()[:shared])
        epoch = int(parted[0] if parted.size else shared) + 1
    return Difference(path, "shape", ours.shape, shape, cause=cause, epoch=epoch)


def _mismatch(path: str, ours: Any, theirs: str) -> Difference:
    described = type(ours).__name__
    if isinstance(ours, np.ndarray):
        described = f"{ours.dtype} array of shape {ours.shape}"
    elif isinstance(ours, list | tuple):
        described = f"{described} of {len(ours)}"
    return Difference(path, "class", described, theirs)


def subscript(index: int, shape: tuple[int, ...]) -> str:
    if _is_vector(shape):
        return str(index + 1)
    return ",".join(str(part + 1) for part in np.unravel_index(index, shape, order="F"))


def _is_vector(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and (1 in shape or shape == (0, 0))


def _is_flat(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return not any(isinstance(item, list | tuple) for item in value)
    return getattr(value, "ndim", 2) == 1


def _fits(ours: tuple[int, ...], theirs: tuple[int, ...], either_way: bool) -> bool:
    while len(ours) > 2 and ours[-1] == 1:
        ours = ours[:-1]
    if len(ours) < 2 or (either_way and _is_vector(ours)):
        return _is_vector(theirs) and np.prod(ours) == np.prod(theirs)
    return ours == theirs


def _is_empty(ours: Any, theirs: Value) -> bool:
    """Octave's `[]` and `{}` mean "nothing" whatever the type, so any empty value will do."""
    if theirs.shape != (0, 0):
        return False
    if isinstance(ours, np.ndarray):
        return ours.shape in ((0,), (0, 0))
    return ours is None or (isinstance(ours, list | tuple | str) and len(ours) == 0)


def _is_categorical(value: object) -> bool:
    return getattr(getattr(value, "dtype", None), "name", "") == "category"


def _is_model(value: object) -> bool:
    return type(value).__module__.startswith(("octcompat.models", "octcompat.stats"))


def properties_of(model: object) -> dict[str, Any]:
    shown = {name: getattr(model, name) for name in dir(model) if name[0].isupper()}
    return shown | {"TestRows": _test_rows(model)} if "NumTestSets" in shown else shown


def _test_rows(partition: Any) -> list[NDArray[Any]]:
    """The rows of a partition's test sets, as live/mfiles/octcompat_encode.m lists them."""
    return [np.flatnonzero(partition.test(i + 1)) + 1 for i in range(partition.NumTestSets)]


def _is_cell(items: list[Any] | tuple[Any, ...]) -> bool:
    """Whether a sequence stands for neither a matrix nor a cellstr."""
    if isinstance(items, tuple) or not all(np.isscalar(x) or isinstance(x, list) for x in items):
        return True
    return to_octave(items).kind == "cell"


def _columns_first(rows: list[Any], width: int) -> Iterator[Any]:
    if all(isinstance(row, list) and len(row) == width for row in rows):
        for column in zip(*rows, strict=True):
            yield from column


def _as_numbers(value: Any) -> NDArray[Any] | None:
    if hasattr(value, "toarray"):
        value = value.toarray()
    if is_pandas(value, "Series") and value.dtype == object:  # a table variable of several columns
        value = list(value)
    if is_pandas(value, "Categorical", "DataFrame"):
        return None
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        return None
    return array if array.dtype.kind in "fiubc" else None


def _as_texts(value: Any) -> NDArray[Any] | None:
    if _is_categorical(value):
        return None
    if is_pandas(value, "Series", "Index"):
        value = np.where(value.isna(), "", value.to_numpy(object))
    array = np.array(value, dtype=object)
    array[np.equal(array, np.array(None))] = ""  # a missing string
    return array if all(isinstance(item, str) for item in array.flat) else None
