"""Label vectors of every type, as integer codes and the distinct values that they stand for.

`as_labels(value)` is the way in, and `Labels.rebuild(codes)` the way back to the user's type.
"""

import dataclasses
import datetime
import math
import numbers
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from octcompat._octave.values import Integers, Mask, is_pandas
from octcompat.stats.naming import level_names

Kind: TypeAlias = Literal["numeric", "logical", "text", "categorical", "duration"]

MISSING = -1
UNSEEN = -2
_KINDS: dict[str, Kind] = {
    **dict.fromkeys("fiu", "numeric"),
    "b": "logical",
    "U": "text",
    "m": "duration",
}
_FEW = 500  # below this, the methods with the least set-up win


@dataclasses.dataclass(frozen=True, eq=False)
class Labels:
    """A label vector: `levels[codes]`, where a code of `MISSING` marks NaN, None, NaT or ''.

    From `as_labels`, levels are sorted, as Octave's `unique` sorts them. Those of a categorical
    are its categories in their own order, used or not.
    """

    kind: Kind
    codes: Integers
    levels: NDArray[Any]
    ordered: bool = False  # of a categorical

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> Mask:
        return self.codes < 0

    def counts(self) -> Integers:
        """How many observations each level has."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def take(self, rows: Mask | Integers) -> "Labels":
        """Some of the observations, with all of the levels."""
        return Labels(self.kind, self.codes[rows], self.levels, self.ordered)

    def with_levels(self, kept: Integers) -> "Labels":
        """Only the levels at these places, in that order. Other labels become missing."""
        new_codes = np.full(len(self.levels) + 1, MISSING)
        new_codes[kept] = np.arange(len(kept))
        return Labels(self.kind, new_codes[self.codes], self.levels[kept], self.ordered)

    def without_unused_levels(self) -> "Labels":
        counts = self.counts()
        return self if counts.all() else self.with_levels(np.flatnonzero(counts))

    def by_first_appearance(self) -> "Labels":
        """The used levels, in the order in which they occur."""
        if len(self) < _FEW:
            seen = dict.fromkeys(self.codes.tolist())
            seen.pop(MISSING, None)
            return self.with_levels(np.array(list(seen), np.int64))
        first_rows = np.full(len(self.levels) + 1, len(self))
        np.minimum.at(first_rows, self.codes, np.arange(len(self)))
        order = np.argsort(first_rows[:-1])
        return self.with_levels(order[first_rows[order] < len(self)])

    def in_group_order(self) -> "Labels":
        """Levels as `grp2idx` numbers them: text by first appearance, and the rest as they are."""
        return self.by_first_appearance() if self.kind == "text" else self

    def codes_in(self, levels: NDArray[Any]) -> Integers:
        """Each label's place among other levels: `MISSING`, or `UNSEEN` if it is none of them."""
        own = self.levels
        if own.dtype.kind == levels.dtype.kind == "m":
            unit = np.promote_types(own.dtype, levels.dtype)
            own, levels = own.astype(unit), levels.astype(unit)
        places = {level: place for place, level in enumerate(levels.tolist())}
        translated = np.array([*(places.get(level, UNSEEN) for level in own.tolist()), MISSING])
        return translated[self.codes]

    def names(self) -> NDArray[np.str_]:
        """The levels as Octave prints them."""
        return level_names(self.levels)

    def rebuild(self, codes: Integers | None = None) -> Any:
        """Labels of the original type for these codes; by default, each level once."""
        if codes is None:
            codes = np.arange(len(self.levels))
        if self.kind == "categorical":
            import pandas as pd

            categories = pd.Index(self.levels, copy=True, tupleize_cols=False)
            return pd.Categorical.from_codes(codes, categories, ordered=self.ordered)
        if codes.size == 0 or codes.min() >= 0:
            return self.levels.take(codes)
        blank: Any = {"text": "", "duration": np.timedelta64("NaT")}.get(self.kind, math.nan)
        return np.append(self.levels, blank).take(codes)


def as_labels(value: object) -> Labels | None:
    """A scalar, a row, a column or a 1-D sequence of labels; None for anything else."""
    array = label_array(value)
    return encode(array) if is_vector(array) else None


def is_vector(array: Any) -> bool:
    return bool(array.ndim < 2 or (array.ndim == 2 and 1 in array.shape))


def label_array(value: Any) -> Any:
    """`value` as a NumPy or pandas array of its own shape, with no element changed in type."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, list | tuple):
        if value and isinstance(value[0], np.ndarray):  # a cell of matrices
            return np.fromiter(value, object, len(value))
        if not (value and isinstance(value[0], str)):
            try:
                array = np.array(value)
            except ValueError:  # ragged
                return np.fromiter(value, object, len(value))
            if array.dtype.kind != "U":  # to which NumPy would turn numbers and NaN as well
                return array
        return np.array(value, object)
    if is_pandas(value, "DataFrame"):
        return label_array(value.iloc[:, 0]) if value.shape[1] == 1 else value.to_numpy()
    if is_pandas(value, "Series", "Index"):
        if value.dtype.kind == "m":
            return value.to_numpy().astype(np.promote_types(value.to_numpy().dtype, "m8[us]"))
        return value.to_numpy() if isinstance(value.dtype, np.dtype) else value.array
    if hasattr(value, "factorize"):  # a pandas array
        return value
    if isinstance(value, np.ma.MaskedArray):
        return np.array(value.tolist(), object)  # masked entries become None
    return value.toarray() if hasattr(value, "toarray") else np.asarray(value)


def observation_array(value: object) -> Any:
    """Like `label_array`, where Octave takes each character of a lone string as an observation."""
    return label_array(list(value) if isinstance(value, str) else value)


def take_rows(data: Any, rows: Integers) -> Any:
    """A copy of some rows, by position, in the container that `data` is. Lists become arrays."""
    if is_pandas(data, "DataFrame", "Series", "Index"):
        return data.take(rows)
    if hasattr(data, "tocsr"):  # not every sparse format can be indexed
        return data.tocsr()[rows]
    if not getattr(data, "shape", ()):
        data = np.atleast_1d(plain_text(observation_array(data)))
    is_row_major = type(data) is np.ndarray and data.flags.c_contiguous
    return data.take(rows, axis=0) if is_row_major else data[rows]  # the quicker of the two


def plain_text(array: Any) -> Any:
    """An array of objects that are all text as an array of str. Any other stays as it is."""
    has_objects = isinstance(array, np.ndarray) and array.dtype == object and array.size
    if has_objects and set(map(type, array.flat)) <= {str, np.str_}:
        return array.astype(np.str_)
    return array


def encode(array: Any) -> Labels | None:
    """The elements of a `label_array`, or None if they are not labels of one supported type."""
    if not isinstance(array, np.ndarray):
        return _encode_pandas(array)
    values = array.ravel()
    if values.dtype.kind in "OT":
        return _encode_objects(values.tolist())
    kind = _KINDS.get(values.dtype.kind)
    if kind is None:
        return None
    return _encode_text(values) if kind == "text" else Labels(kind, *encode_numbers(values))


def _encode_pandas(array: Any) -> Labels | None:
    if is_pandas(array, "Categorical"):
        levels = array.categories.to_numpy(copy=True)
        if levels.dtype == object and all(isinstance(level, str) for level in levels):
            levels = levels.astype(np.str_)
        return Labels("categorical", array.codes.astype(np.int64), levels, bool(array.ordered))
    codes, distinct = array.factorize()
    return _spread(encode(np.asarray(distinct)), codes)


def _spread(distinct: Labels | None, places: Integers) -> Labels | None:
    """Labels for all observations, from those of the distinct values and each one's place."""
    if distinct is None:
        return None
    return Labels(distinct.kind, np.append(distinct.codes, MISSING)[places], distinct.levels)


def _encode_objects(items: list[Any]) -> Labels | None:
    try:
        distinct = dict.fromkeys(items, MISSING)
    except TypeError:  # not hashable, so not a label
        return None
    present = [item for item in distinct if not is_missing(item)]
    if all(isinstance(item, str) for item in present):
        present.sort()
        labels = Labels("text", np.arange(len(present)), np.array(present, np.str_))
    else:
        if all(isinstance(item, datetime.timedelta | np.timedelta64) for item in present):
            values = np.array([getattr(item, "asm8", item) for item in present], np.timedelta64)
        elif all(isinstance(item, numbers.Real | np.bool_) for item in present):
            values = np.array(present)
        else:
            return None
        if values.dtype.kind not in _KINDS:
            return None
        labels = Labels(_KINDS[values.dtype.kind], *encode_numbers(values))
    distinct.update(zip(present, labels.codes.tolist(), strict=True))
    codes = np.fromiter(map(distinct.__getitem__, items), np.int64, len(items))
    return Labels(labels.kind, codes, labels.levels)


def is_missing(item: object) -> bool:
    if isinstance(item, str):
        return not item
    if isinstance(item, float | np.floating | np.timedelta64):
        return bool(item != item)
    return item is None or type(item).__name__ in ("NAType", "NaTType")


def _encode_text(values: NDArray[np.str_]) -> Labels | None:
    """Group equal strings by a hash of their characters, which spares making Python strings."""
    if len(values) >= _FEW and values.itemsize:
        characters = values.view(np.uint32).reshape(len(values), -1)
        weights = np.cumprod(np.full(characters.shape[1], 2654435761, np.uint32), dtype=np.uint32)
        places, hashes = encode_numbers(np.einsum("ij,j->i", characters, weights))
        examples = np.empty(len(hashes), np.int64)
        examples[places] = np.arange(len(values))
        distinct = values[examples]
        if np.array_equal(distinct.take(places).view(np.uint32), characters.ravel()):
            return _spread(_encode_objects(distinct.tolist()), places)
    return _encode_objects(values.tolist())


def encode_numbers(values: NDArray[Any]) -> tuple[Integers, NDArray[Any]]:
    """Codes and sorted levels of numbers, booleans or durations."""
    codes, levels = (len(values) >= _FEW and _encode_by_counting(values)) or _encode_sorted(values)
    if values.dtype.kind == "f" and len(zeros := (values == 0).nonzero()[0]):
        levels[codes[zeros[-1]]] = values[zeros[-1]]  # Octave keeps the sign of the last zero
    return codes, levels


def _encode_by_counting(values: NDArray[Any]) -> tuple[Integers, NDArray[Any]] | None:
    """Linear time, for whole numbers that lie close together."""
    if values.dtype.kind == "m":
        return None
    low, high = float(values.min()), float(values.max())
    if not (high - low < 4 * len(values) and abs(low) < 2**52):
        return None
    offsets = values.astype(np.int64)
    if values.dtype.kind == "f" and (offsets != values).any():
        return None
    offsets -= int(low)
    used = np.bincount(offsets) > 0
    return (used.cumsum() - 1)[offsets], (np.flatnonzero(used) + int(low)).astype(values.dtype)


def _encode_sorted(values: NDArray[Any]) -> tuple[Integers, NDArray[Any]]:
    ascending = np.sort(values)
    is_level = ascending == ascending  # NaN and NaT are not, and sort last
    is_level[1:] &= ascending[1:] != ascending[:-1]
    levels = ascending[is_level]
    if len(levels) >= _FEW:  # a search among so many is slower than a second sort
        present = np.flatnonzero(values == values)
        codes = np.full(len(values), MISSING)
        codes[present[values[present].argsort()]] = is_level[: len(present)].cumsum() - 1
        return codes, levels
    codes = levels.searchsorted(values).astype(np.int64, copy=False)
    if len(values) and ascending[-1] != ascending[-1]:
        codes[codes == len(levels)] = MISSING
    return codes, levels
