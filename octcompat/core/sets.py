"""Distinct values, membership, and accumulating by subscript."""

import math
from collections.abc import Sequence

import numpy as np

from octcompat._engine.effort import quiet
from octcompat._octave.errors import OctaveError
from octcompat.core.arrays import sub2ind
from octcompat.core.containers import as_function
from octcompat.core.indexing import offsets
from octcompat.core.operators import concatenate
from octcompat.core.reductions import in_order, sort_keys, stable_order
from octcompat.core.registry import function
from octcompat.core.values import (
    DOUBLE,
    Array,
    Value,
    array,
    cast,
    cells,
    check_room,
    elements,
    is_cell,
    is_cellstr,
    numbers,
    texts,
    value,
    wholes,
)


def _flags(caller: str, options: Sequence[Value], *valid: str) -> set[str]:
    if not all(isinstance(option, str) and option in valid for option in options):
        raise OctaveError(f"{caller}: invalid option. Use {', '.join(map(repr, valid))}.")
    return set(options)


def _members(caller: str, x: Value, by_rows: bool) -> Array:
    """The elements as a column, or the rows."""
    a = array(x)
    if a.dtype.kind == "O" and not is_cellstr(a):
        raise OctaveError(f"{caller}: X must be an array or cell array of strings")
    if by_rows and (a.ndim > 2 or is_cell(a)):
        raise OctaveError(f'{caller}: "rows" needs a matrix that is not a cell')
    return a if by_rows else a.reshape(-1, 1, order="F")


def _groups(members: Array, last: bool = False) -> tuple[Array, Array]:
    """Where each distinct row first or last stands, in ascending order, and each row's group."""
    keys = sort_keys("unique", members)
    if keys.shape[1] == 1:
        order = np.argsort(keys[:, 0]) if not np.isnan(keys).any() else stable_order(keys[:, 0])
    else:
        order = np.lexsort(keys.T[::-1]) if keys.size else np.arange(len(keys))
    ordered, is_first = keys[order], np.ones(len(keys), bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(1)
    groups = np.empty(len(keys), np.intp)
    groups[order] = is_first.cumsum() - 1
    return (np.maximum if last else np.minimum).reduceat(order, is_first.nonzero()[0]), groups


@function(3)
def unique(x: Value, *options: Value, nargout: int = 1) -> Value:
    """The distinct values, where each first stands, and each element's place among them."""
    flags = _flags("unique", options, "rows", "first", "last", "sorted", "stable")
    a, members = array(x), _members("unique", x, "rows" in flags)
    is_row = a.ndim == 2 and len(a) == 1 and "rows" not in flags
    if not a.size:
        return a if a.shape == (0, 0) or "rows" in flags else members, array(None), array(None)
    if nargout < 2 and not flags and a.dtype is DOUBLE:
        ordered = in_order(members)[:, 0]
        found = ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])]
        return found if is_row else found[:, None]
    places, groups = _groups(members, "last" in flags)
    if "stable" in flags:
        order = np.argsort(places)
        places, groups = places[order], np.argsort(order)[groups]
    return (
        members[places].T if is_row else members[places],
        places[:, None] + 1,
        groups[:, None] + 1,
    )


def _both(caller: str, x: Value, y: Value, by_rows: bool) -> tuple[Array, int]:
    """The members of both in one array, and how many are from `x`."""
    a, b = array(x), array(y)
    if is_cell(a) or is_cell(b):
        a, b = (
            z
            if is_cell(z)
            else texts(caller, value(z))
            if z.size or z.dtype.kind == "S"
            else cells([], (0, 0))
            for z in (a, b)
        )
    a, b = _members(caller, a, by_rows), _members(caller, b, by_rows)
    if a.size and b.size and a.shape[1] != b.shape[1]:
        raise OctaveError(f"{caller}: number of columns in A and B must match")
    if caller == "ismember" and not is_cell(a):
        a, b = numbers(caller, a), numbers(caller, b)
        a, b = (
            z.astype(DOUBLE) if z.dtype.kind in "iu" and a.dtype != b.dtype else z for z in (a, b)
        )
    return concatenate(
        "vertcat", 0, [a, b] if (a.size and b.size) or not by_rows else [a if a.size else b]
    ), len(a)


def _matches(members: Array, count: int) -> Array:
    """For each of the first `count` members, where it last stands among the rest, or 0."""
    places, groups = _groups(members, last=True)
    found: Array = np.maximum(places[groups[:count]] + 1 - count, 0)
    return found


@function(2)
def ismember(x: Value, s: Value, *options: Value, nargout: int = 1) -> Value:
    """Which elements of `x` are in `s`, and where."""
    by_rows, a, b = bool(_flags("ismember", options, "rows")), array(x), array(s)
    if nargout < 2 and not by_rows and a.dtype is b.dtype is DOUBLE:
        return np.isin(a, b)
    places = _matches(*_both("ismember", a, b, by_rows))
    places = places.reshape(
        (-1, 1) if by_rows or (is_cell(b) and not is_cell(a) and a.dtype.kind == "S") else a.shape,
        order="F",
    )
    return places > 0, places


def _combined(caller: str, x: Value, y: Value, options: Sequence[Value]) -> tuple[Array, ...]:
    """A set operation's members, and where they stand in `x` and in `y`."""
    flags = _flags(caller, options, "rows", "sorted", "stable")
    members, count = _both(caller, x, y, "rows" in flags)
    places, groups = _groups(members)
    in_second = np.full(len(places), -1)
    in_second[groups[count:][::-1]] = np.arange(len(members) - count)[::-1]
    in_x, in_y = places < count, in_second >= 0
    kept = {
        "union": in_x | in_y,
        "intersect": in_x & in_y,
        "setdiff": ~in_y,
        "setxor": in_x != in_y,
    }[caller].nonzero()[0]
    if "stable" in flags:
        kept = kept[np.argsort(places[kept])]
    found, a, b = members[places[kept]], array(x), array(y)
    if caller == "setdiff" and not is_cell(found):
        found = cast(found, a.dtype)
    is_row = all(z.ndim == 2 and len(z) == 1 for z in ([a] if caller == "setdiff" else [a, b]))
    if "rows" not in flags and is_row:
        found = found.T
    if (caller == "intersect" and not (a.size and b.size)) or (
        not found.size and a.shape == (0, 0)
    ):
        found = found.reshape(0, 0)
    from_y = kept if caller == "intersect" else kept[~in_x[kept]]
    return found, places[kept[in_x[kept]], None] + 1, in_second[from_y, None] + 1


@function(3)
def union(x: Value, y: Value, *options: Value, nargout: int = 1) -> Value:
    """What is in either, and where it stands in each."""
    return _combined("union", x, y, options)


@function(3)
def intersect(x: Value, y: Value, *options: Value, nargout: int = 1) -> Value:
    """What is in both, and where it stands in each."""
    return _combined("intersect", x, y, options)


@function(2)
def setdiff(x: Value, y: Value, *options: Value, nargout: int = 1) -> Value:
    """What is in `x` and not in `y`, and where it stands."""
    return _combined("setdiff", x, y, options)


@function(3)
def setxor(x: Value, y: Value, *options: Value, nargout: int = 1) -> Value:
    """What is in just one, and where it stands in each."""
    return _combined("setxor", x, y, options)


@function(calls_back=True)
def accumarray(
    subs: Value, vals: Value, size: Value = None, func: Value = None, fill: Value = 0
) -> Value:
    """An array in which each element sums the values with its subscripts, or is `func` of them."""
    given = array(subs)
    columns = (
        [numbers("accumarray", z).ravel("F") for z in elements(given)]
        if is_cell(given)
        else list(numbers("accumarray", given).T)
    )
    values = numbers("accumarray", vals).ravel("F")
    if values.size not in (1, len(columns[0]) if columns else 0):
        hint = " A 1-D SUBS is a row: give subs[:, None]." if len(given) == 1 else ""
        raise OctaveError(f"accumarray: dimension mismatch{'.' if hint else ''}{hint}")
    shape = wholes("accumarray", size) or [
        int(quiet().run(offsets, column, 0, 1).max(initial=-1)) + 1 for column in columns
    ]
    shape = shape + [1] * (2 - len(shape)) if columns else [0, 0]
    check_room("accumarray", tuple(shape))
    places = np.ravel(sub2ind(shape, *columns)) - 1 if columns else np.empty(0, int)
    values, count = np.broadcast_to(values, places.shape), math.prod(shape)
    if func is None or (not callable(func) and not array(func).size):
        out = np.bincount(places, values.real, count) + (
            1j * np.bincount(places, values.imag, count) if values.dtype.kind == "c" else 0.0
        )
        out = out.astype(values.dtype) if values.dtype.char == "f" else out
        if array(fill).any() or np.isnan(array(fill)).any():
            out[np.bincount(places, minlength=count) == 0] = fill
        return out.reshape(shape, order="F")
    order = np.argsort(places, kind="stable")
    used, starts = np.unique(places[order], return_index=True)
    call = as_function("accumarray", func)
    parts = np.split(values[order, None], starts[1:]) if len(used) else []
    results = concatenate("vertcat", 0, [call(value(part)) for part in parts])
    if results.size != len(used):
        raise OctaveError("accumarray: the function must return a scalar")
    out = np.empty(count, results.dtype)
    out.fill(
        array(None)
        if is_cell(results)
        else cast(array(fill), results.dtype).item()
        if array(fill).size
        else 0
    )
    out[used] = results.ravel()
    return out.reshape(shape, order="F")


@function()
def sparse(first: Value, *more: Value) -> Value:
    """The full matrix that Octave's `sparse` stands for."""
    if len(more) < 2:
        return accumarray(np.empty((0, 2)), 0, [first, *more]) if more else array(first)
    parts = [numbers("sparse", z).ravel("F") for z in (first, *more[:2])]
    if len({z.size for z in parts} - {1}) > 1:
        raise OctaveError("sparse: dimension mismatch")
    rows, columns, values = np.broadcast_arrays(*parts)
    out = array(accumarray(np.column_stack([rows, columns]), values, list(more[2:4]) or None))
    return out != 0 if array(more[1]).dtype == bool else out
