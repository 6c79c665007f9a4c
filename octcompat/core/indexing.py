"""Indexing with `()`, `{}` and fields; assignment, growth and deletion; `end`; `for`.

A subscript is a number, an array, a mask, `":"`, or depends on `end`. A path such as
`s.W{k}(i, :)` is a run of steps: `"W", braces(k), (i, ":")`.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import NamedTuple, TypeAlias

import numpy as np

from octcompat._engine.effort import quiet
from octcompat._octave.errors import OctaveError
from octcompat.core.objects import is_object, member, with_member
from octcompat.core.registry import ANY_NUMBER, dispatched, function
from octcompat.core.values import (
    CELL,
    DOUBLE,
    LOGICAL,
    REAL_SCALARS,
    Array,
    Cell,
    Shape,
    Value,
    array,
    canonical,
    cast,
    cells,
    check_room,
    elements,
    field_names,
    fields_of,
    filled,
    folded,
    is_cell,
    is_struct,
    is_vector,
    object_class,
    size_text,
    structs,
    text,
    trimmed,
    type_name,
    value,
)
from octcompat.io import StructArray
from octcompat.io._values import struct

_ALL = slice(None)
_Subscripts: TypeAlias = Sequence[Value]
# `plot.figures` adds what finds a graphics handle's `get` and `set`, for `ax.FontSize = 12`.
HANDLE_FIELDS: list[Callable[[Value], Sequence[Callable[..., Value]] | None]] = []


class Deferred:
    """A subscript that waits for the value of `end`. It takes `+`, `-`, `*`, `/` and `colon`."""

    __array_ufunc__ = None  # so that an array on the left gives way

    def __init__(self, compute: Callable[[int], Value]) -> None:
        self.compute = compute

    @staticmethod
    def of(call: Callable[..., Value], *parts: Value) -> "Deferred":
        return Deferred(
            lambda last: call(*(p.compute(last) if type(p) is Deferred else p for p in parts))
        )

    def __array__(self, *_: object, **__: object) -> Array:
        raise OctaveError(
            "'end' takes only +, -, *, / and colon. For more, make the subscript a function: "
            "lambda end: core.floor(end / 2)."
        )

    def __add__(self, other: Value) -> "Deferred":
        return self.of(operator.add, self, other)

    def __sub__(self, other: Value) -> "Deferred":
        return self.of(operator.sub, self, other)

    def __rsub__(self, other: Value) -> "Deferred":
        return self.of(operator.sub, other, self)

    def __mul__(self, other: Value) -> "Deferred":
        return self.of(operator.mul, self, other)

    def __truediv__(self, other: Value) -> "Deferred":
        return self.of(operator.truediv, self, other)

    __radd__, __rmul__ = __add__, __mul__


end = Deferred(lambda last: last)
"""The last index. For more than arithmetic, give a function: `lambda end: core.min(end, 5)`."""


class _Braces(tuple[Value, ...]):
    __slots__ = ()


def braces(*subscripts: Value) -> tuple[Value, ...]:
    """The step `{i, j}` of a path, for `assign` and `remove`."""
    return _Braces(subscripts)


class _Places(NamedTuple):
    """A subscript, counted from 0."""

    where: Value  # a slice or a vector
    shape: Shape
    reach: int  # the largest, counted from 1

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def _label(found: object, position: int, count: int) -> str:
    return f"index ({','.join(str(found) if k == position else '_' for k in range(count))})"


def _places(subscript: Value, extent: int, position: int, count: int) -> _Places:
    if type(subscript) is Deferred:
        subscript = subscript.compute(extent)
    elif callable(subscript):
        subscript = subscript(extent)
    if type(subscript) in REAL_SCALARS and 1 <= subscript < 2**63 and subscript % 1 == 0:
        return _Places(slice(int(subscript) - 1, int(subscript)), (1, 1), int(subscript))
    if type(subscript) in (str, slice) and subscript in (":", _ALL):
        return _Places(_ALL, (extent, 1), extent)
    if type(subscript) is slice:
        raise OctaveError("index: a Python slice counts from 0. Use core.colon(first, last).")
    is_whole = type(subscript) is np.ndarray and subscript.dtype.kind == "i" and subscript.ndim == 1
    given = subscript[None] if is_whole else array(subscript)
    if given.dtype.kind == "b":
        where = given.ravel("F").nonzero()[0]
        shape: Shape = (len(where), 1) if given.size > 1 or given.shape[1] == 1 else (0, 0)
        if given.size == 1:
            shape = (len(where), len(where))
        elif sum(n != 1 for n in given.shape) == 1:
            shape = tuple(1 if n == 1 else len(where) for n in given.shape)
        return _Places(where, shape, int(where[-1]) + 1 if len(where) else 0)
    where = offsets(given, position, count).ravel("F")
    return _Places(where, given.shape, int(where[where.argmax()]) + 1 if len(where) else 0)


def offsets(given: Array, position: int, count: int) -> Array:
    """The numbers of one of `count` subscripts, counted from 0."""
    wrong = f"<{type_name(given)}>" if given.dtype.kind in "Oc" else ""
    if not wrong:
        given = cast(given, DOUBLE) if given.dtype.kind == "S" else given
        found = given.astype(np.intp)
        is_wrong = found < 1 if given.dtype.kind != "f" else (found != given) | (found < 1)
        if not np.count_nonzero(is_wrong):
            found -= 1
            return found
        wrong = f"{given.T[is_wrong.T][0]:g}".replace("nan", "NaN").replace("inf", "Inf")
    raise OctaveError(
        f"{_label(wrong, position, count)}: "
        "subscripts must be either integers 1 to (2^63)-1 or logicals"
    )


def out_of_bound(reach: int, position: int, extents: Sequence[int], shape: Shape) -> OctaveError:
    bound = f"out of bound {extents[position]} (dimensions are {size_text(shape)})"
    return OctaveError(f"{_label(reach, position, len(extents))}: {bound}")


def _resolved(shape: Shape, subscripts: _Subscripts) -> tuple[Shape, list[_Places]]:
    count = len(subscripts)
    extents = folded(shape, count)
    return extents, [_places(subscripts[k], extents[k], k, count) for k in range(count)]


def positions(shape: Shape, subscripts: _Subscripts, grows: bool = False) -> list[Array]:
    """What each subscript names, counted from 0. Only if the array `grows` may rows be new."""
    extents, found = quiet().run(_resolved, shape, subscripts)
    for k, one in enumerate(found):
        if one.reach > extents[k] and (k or not grows):
            raise out_of_bound(one.reach, k, extents, shape)
    return [np.arange(one.reach)[one.where] for one in found]


def _select(a: Array, subscripts: _Subscripts) -> Array:
    """`a(subscripts)`, which may share memory with `a`."""
    if not subscripts:
        return a
    extents, places = _resolved(a.shape, subscripts)
    for k, found in enumerate(places):
        if found.reach > extents[k]:
            raise out_of_bound(found.reach, k, extents, a.shape)
    if len(places) > 1:
        check_room("index", tuple([found.size for found in places]))
        a = a.reshape(extents, order="F")
        a = a[tuple([p.where if type(p.where) is slice else _ALL for p in places])]
        for k, found in enumerate(places):
            if type(found.where) is not slice:
                if a.flags.f_contiguous:  # `take` is quickest, but copies what is not in C order
                    a = a.T.take(found.where, a.ndim - 1 - k).T
                else:
                    a = a[(_ALL,) * k + (found.where,)]
        return a
    where, shape, _ = places[0]
    if where is not _ALL and sum(n != 1 for n in a.shape) == 1 == sum(n != 1 for n in shape):
        shape = tuple(1 if n == 1 else math.prod(shape) for n in a.shape)
    is_few = not a.flags.f_contiguous and 8 * math.prod(shape) < a.size
    return (a.T.flat if is_few else a.ravel("F"))[where].reshape(shape, order="F")


_select_for_users = function(listed=False)(lambda x, subscripts: _select(array(x), subscripts))


def _position(subscript: Value, extent: int, spare: int = 0) -> int:
    """Where a whole number points, counted from 0, if at most `spare` past the end. Else -1."""
    if type(subscript) is Deferred:
        subscript = subscript.compute(extent)
    last = extent + spare
    if type(subscript) is int:
        return subscript - 1 if 0 < subscript <= last else -1
    if type(subscript) in REAL_SCALARS and 0 < subscript <= last and subscript == int(subscript):
        return int(subscript) - 1
    return -1


def _simple_key(x: Value, subscripts: _Subscripts) -> Value:
    """NumPy's key for an element, a column or some rows of a matrix of doubles. Else None."""
    if type(x) is not np.ndarray or x.dtype is not DOUBLE or not 0 < x.ndim < 3:
        return None
    if type(first := subscripts[0] if subscripts else None) is np.ndarray:
        is_of_rows = (
            len(subscripts) == 2 == x.ndim and type(subscripts[1]) is str and subscripts[1] == ":"
        )
        is_of_vector = len(subscripts) == 1 and len(x) == x.size > 1
        if (
            (is_of_rows or is_of_vector)
            and first.dtype == np.intp
            and first.ndim == 1
            and len(first) > 1
        ):
            is_inside = first[first.argmin()] > 0 and first[first.argmax()] <= len(x)
            return first - 1 if is_inside else None
        return None
    if len(subscripts) == 1:
        if (k := _position(first, x.size)) < 0:
            return None
        return k if x.ndim == 1 else (k % len(x), k // len(x))
    if len(subscripts) != 2 or x.ndim != 2:
        return None
    (first, second), (rows, columns) = subscripts, x.shape
    if type(first) is str:
        j = _position(second, columns)
        return (_ALL, j, None) if first == ":" and j >= 0 and rows > 1 else None
    if (i := _position(first, rows)) < 0:
        return None
    if type(second) is str:
        return (i, _ALL) if second == ":" and columns > 1 else None
    return (i, j) if (j := _position(second, columns)) >= 0 else None


def _is_mask_of(subscript: Value, x: Value) -> bool:
    if type(subscript) is not np.ndarray or type(x) is not np.ndarray or x.dtype is not DOUBLE:
        return False
    return (
        subscript.dtype is LOGICAL and subscript.shape == x.shape and 0 < x.ndim < 3 and len(x) > 1
    )


def index(x: Value, *subscripts: Value) -> Value:
    """`x(i, j, ...)`. If `x` is a function, this calls it.

    Examples
    --------
    >>> index([[1, 2, 3], [4, 5, 6]], end, ":")
    array([4., 5., 6.])
    """
    if (key := _simple_key(x, subscripts)) is not None:
        if type(key) is np.ndarray:
            return x.take(key, 0) if x.flags.c_contiguous else x.T.take(key, -1).T
        return found.copy() if type(found := x[key]) is np.ndarray else found
    if len(subscripts) == 1 and _is_mask_of(subscripts[0], x):
        found = (
            x.T[mask.T]
            if (mask := subscripts[0]).size < 256
            else x.ravel("F").compress(mask.ravel("F"))
        )
        return found[0] if len(found) == 1 else found if x.ndim == 1 else found[:, None]
    if callable(x):
        made = x(*subscripts)
        return next(iter(made), None) if type(made) is tuple else made
    is_of_structs = type(x) is StructArray and len(subscripts) == 1
    if is_of_structs and (k := _position(subscripts[0], len(x))) >= 0:
        return struct(fields_of(x[k]))
    return dispatched("index", _index, (x,))(x, *subscripts)


def _index(x: Value, *subscripts: Value) -> Value:
    return _select_for_users(x, subscripts)


def _cannot_index(a: Array, bracket: str) -> OctaveError:
    kind = "struct" if is_struct(a) else type_name(a)
    return OctaveError(f"{kind} cannot be indexed with {bracket}")


def _in_column_cell(c: Value, subscripts: _Subscripts) -> int:
    """The row that one whole number names in a cell of one column. Else -1."""
    is_cell_array = type(c) is np.ndarray and c.dtype is CELL and c.shape[1:] == (1,)
    return _position(subscripts[0], len(c)) if is_cell_array and len(subscripts) == 1 else -1


def contents(c: Value, *subscripts: Value) -> list[Value]:
    """`c{i, j, ...}` as a list, to spread with `*` among arguments or to unpack."""
    if type(c) is Cell and len(subscripts) == 1 and (k := _position(subscripts[0], len(c))) >= 0:
        return [canonical(c[k])]
    if (k := _in_column_cell(c, subscripts)) >= 0:
        return [canonical(c[k, 0])]
    return dispatched("contents", _contents, (c,))(c, *subscripts)  # type: ignore[no-any-return]


def _contents(c: Value, *subscripts: Value) -> list[Value]:
    if not is_cell(a := array(c)):
        raise _cannot_index(a, "{")
    return [canonical(item) for item in elements(quiet().run(_select, a, subscripts))]


def fields(s: Value, name: Value) -> list[Value]:
    """`s.name` as a list, with a value for each element of a struct array."""
    return dispatched("fields", _fields, (s,))(s, name)  # type: ignore[no-any-return]


def _fields(s: Value, name: Value) -> list[Value]:
    name = text("dynamic structure field names", name)
    if is_struct(a := array(s)):
        if name not in field_names(a):
            raise OctaveError(f"structure has no member '{name}'")
        return [canonical(vars(item)[name]) for item in elements(a)]
    if is_object(s):
        return [member(s, name)]
    if handle := _handle_fields(s):
        return [handle[0](name)]
    raise _cannot_index(a, ".")


def _handle_fields(x: Value) -> Sequence[Callable[..., Value]] | None:
    return HANDLE_FIELDS[0](x) if HANDLE_FIELDS and type(x) in REAL_SCALARS else None


def _only(found: list[Value]) -> Value:
    if not found:
        raise OctaveError("indexing produces no results")
    if len(found) > 1:
        raise OctaveError(
            f"indexing produces {len(found)} values where one is wanted. "
            "core.contents and core.fields give them all."
        )
    return found[0]


def content(c: Value, *subscripts: Value) -> Value:
    """`c{i, j, ...}`, where that is one value."""
    return _only(contents(c, *subscripts))


def field(s: Value, name: Value) -> Value:
    """`s.name` or `s.(name)`, where that is one value."""
    if type(s) is SimpleNamespace and type(name) is str and name in vars(s):
        return canonical(vars(s)[name])
    return _only(fields(s, name))


def each(x: Value) -> Iterator[Value]:
    """What `for k = x` visits: each column, which of a row is each element."""
    a = array(x)
    if a.dtype is DOUBLE and a.shape == (1, a.size):
        return iter(a.flatten())
    columns = a.reshape(folded(a.shape, 2), order="F").copy("F")
    return (value(columns[:, k : k + 1]) for k in range(columns.shape[1]))


def assign(x: Value, *path_and_value: Value, overwrite: bool = False) -> Value:
    """`x` as it is after `x<path> = value`, grown if need be. None stands for a new variable.

    Parameters
    ----------
    x
        The variable.
    *path_and_value
        The steps of the path, then the value. A str is a field, `braces(i, j)` is `{i, j}`, a tuple
        is `(i, j)`, and anything else is a lone subscript.
    overwrite
        Allow the array `x` itself to be changed and returned, which saves copying it in a loop.
        Only for an array that nothing else refers to.

    Examples
    --------
    >>> assign([1, 2], end + 1, 7)
    array([1., 2., 7.])
    >>> assign(None, "W", braces(1), (1, 2), 5)
    namespace(W=[array([0., 5.])])
    """
    if len(path_and_value) < 2:
        raise OctaveError("assign: give a variable, the steps of a path, and a value.")
    step, new = path_and_value[0], path_and_value[-1]
    if len(path_and_value) == 2 and type(step) is not _Braces and type(x) is np.ndarray:
        is_onto_row = type(new) in REAL_SCALARS and x.dtype is DOUBLE and x.ndim == 1 < len(x)
        if is_onto_row and _position(step, len(x), spare=1) == len(x):
            return np.concatenate((x, (new,)), dtype=DOUBLE)
        is_mask = type(new) in REAL_SCALARS and _is_mask_of(step, x) and x.size < 256
        key = step if is_mask else _simple_key(x, step if type(step) is tuple else (step,))
        is_same = type(new) is np.ndarray and new.dtype is DOUBLE and key is not None
        if key is not None and (
            type(new) in REAL_SCALARS or (is_same and new.shape == x[key].shape)
        ):
            x = x if overwrite and x.flags.writeable else x.copy("K")
            x[key] = new
            return x if len(x) > 1 else value(x)
    return quiet().run(assigned, x, path_and_value[:-1], new, overwrite)


def remove(x: Value, *path: Value) -> Value:
    """`x` as it is after `x<path> = []`, where the last step is `(...)`."""
    is_of_table = len(path) == 1 and object_class(x) == "table"
    if not path or type(path[-1]) is _Braces or (is_field(path[-1]) and not is_of_table):
        raise OctaveError("remove: the path must end with the subscripts of what to delete.")
    return quiet().run(assigned, x, path, remove, False)


def is_field(step: Value) -> bool:
    return isinstance(step, str) and step != ":"


def assigned(x: Value, path: Sequence[Value], new: Value, overwrite: bool = False) -> Value:
    """`x` after `x<path> = new`, where `remove` as the new value deletes."""
    if not path:
        return canonical(new)
    if object_class(x) or (object_class(new) == "categorical" and _is_last_place(x, path)):
        return dispatched("assign", _assign, (x if object_class(x) else new,))(x, path, new)
    return _assign(x, path, new, overwrite)


def _is_last_place(x: Value, path: Sequence[Value]) -> bool:
    """Whether the path is `(...)` alone, of a variable that is still empty."""
    is_round = len(path) == 1 and type(path[0]) is not _Braces and not is_field(path[0])
    return is_round and not (a := array(x)).size and not is_cell(a)


def _assign(x: Value, path: Sequence[Value], new: Value, overwrite: bool = False) -> Value:
    step, rest = path[0], path[1:]
    if is_field(step):
        return _assign_field(x, step, rest, new)
    subscripts = step if isinstance(step, tuple) else (step,)
    is_of_row_cell = type(step) is _Braces and type(x) is Cell and len(step) == 1
    if is_of_row_cell and (k := _position(step[0], len(x), spare=1)) >= 0:
        item = assigned(x[k] if k < len(x) else None, rest, new)
        x = x if overwrite else Cell(x)
        x[k : k + 1] = [item]
        return x
    if type(step) is _Braces and (k := _in_column_cell(x, step)) >= 0 and len(x) > 1:
        item = assigned(x[k, 0], rest, new)
        x = x if overwrite and x.flags.writeable else x.copy()
        x[k, 0] = item
        return x
    a = array(x)
    if type(step) is _Braces:
        if not is_cell(a) and a.size:
            raise _cannot_index(a, "{")
        a = a if is_cell(a) else np.empty(a.shape, CELL)
        if any(found.size != 1 for found in _resolved(a.shape, step)[1] if found.where is not _ALL):
            raise OctaveError("invalid number of output arguments for expression X{...} = ...")
        source = cells([assigned(_existing(a, step) if rest else None, rest, new)], (1, 1))
    elif rest and a.dtype is DOUBLE and a.size and _handle_fields(_existing(a, subscripts)):
        assigned(_existing(a, subscripts), rest, new)
        return x
    elif rest:
        if not (is_field(rest[0]) and (is_struct(a) or not a.size)):
            raise _cannot_index(a, "." if is_field(rest[0]) else "() followed by () or {}")
        source = array(assigned(_existing(a, subscripts), rest, new))
        if is_struct(a):  # a field that is new to one element is new to all
            names = tuple(dict.fromkeys(field_names(a) + field_names(source)))
            a, source = in_field_order(a, names), in_field_order(source, names)
    elif new is remove:
        return value(_without(a, subscripts))
    else:
        source = array(new)
        if x is None:
            a = np.empty((0, 0), source.dtype)
        if is_cell(a) and not is_cell(source):
            source = cells([canonical(new)], (1, 1))
    return value(_stored(a, subscripts, source, overwrite and a.flags.writeable))


def _assign_field(x: Value, name: str, rest: Sequence[Value], new: Value) -> Value:
    if handle := _handle_fields(x):
        handle[1](name, assigned(handle[0](name) if rest else None, rest, new))
        return x
    if not isinstance(x, SimpleNamespace | Mapping):
        if is_object(x):
            return with_member(x, name, assigned(member(x, name), rest, new) if rest else new)
        a = array(x)
        if is_struct(a) and a.size > 1:
            raise OctaveError("invalid number of output arguments for expression X.name = ...")
        if a.size and not is_struct(a):
            raise _cannot_index(a, ".")
        x = a.item() if a.size else dict.fromkeys(field_names(a), array(None))
    members = dict(fields_of(x))
    members[name] = assigned(members.get(name), rest, new)
    return struct(members)


def _existing(a: Array, subscripts: _Subscripts) -> Value:
    """The one element that the subscripts name, or None if `a` does not reach that far."""
    extents, places = _resolved(a.shape, subscripts)
    if any(found.size != 1 for found in places):
        raise OctaveError("invalid number of output arguments for expression X(...).name = ...")
    if any(found.reach > extent for found, extent in zip(places, extents, strict=True)):
        return None
    return _select(a, subscripts).item()


def in_field_order(a: Array, names: Sequence[str]) -> Array:
    """A struct array with just these fields. New ones are empty."""
    if field_names(a) == tuple(names):
        return a
    items = [{name: vars(item).get(name, array(None)) for name in names} for item in elements(a)]
    return structs(items, a.shape, names)


def _in_one_class(a: Array, source: Array) -> tuple[Array, Array]:
    if a.dtype.kind != "O" and source.dtype.kind != "O":
        # The array keeps its class, with two exceptions, and may become complex.
        if (
            a.dtype.kind + source.dtype.kind in ("Si", "Su")
            or a.dtype.char + source.dtype.char == "?f"
        ):
            a = cast(a, DOUBLE)
        source = cast(source, a.dtype)
        return cast(a, source.dtype) if source.dtype.kind == "c" else a, source
    if is_struct(a) and is_struct(source) and (a.size or field_names(a)):
        if set(field_names(a)) != set(field_names(source)):
            raise OctaveError("incompatible fields in struct assignment")
        return a, in_field_order(source, field_names(a))
    if not a.size:
        return np.empty(a.shape, source.dtype), source
    if is_cell(a):
        return a, source
    raise OctaveError(
        f"operator = undefined for '{type_name(a)}' by '{type_name(source)}' operations"
    )


def _stored(a: Array, subscripts: _Subscripts, source: Array, overwrite: bool) -> Array:
    if not subscripts:
        raise OctaveError("invalid empty index in indexed assignment")
    given, (a, source) = a, _in_one_class(a, source)
    extents, places = _resolved(a.shape, subscripts)
    if len(places) > 1 and not any(a.shape):
        extents, places = (0,) * len(places), _with_colons_sized(places, source)
    counts = [found.size for found in places]
    if len(places) == 1:
        fits = counts[0] == source.size
    else:
        fits = [n for n in counts if n != 1] == [n for n in source.shape if n != 1]
    if source.size != 1 and not fits:
        if len(places) > 1 and not source.size and 0 in counts:
            return a.copy()
        sizes = f"op1 is {size_text(trimmed([*counts, 1]))}, op2 is {size_text(source.shape)}"
        hint = " To delete, use core.remove." if source.shape == (0, 0) else ""
        raise OctaveError(f"=: nonconformant arguments ({sizes}){hint}")
    needed = tuple(max(found.reach, extent) for found, extent in zip(places, extents, strict=True))
    if needed != extents:
        a = _grown(a, needed)
    elif a is given and not overwrite:
        a = a.copy("F" if len(places) != a.ndim else "K")
    if len(places) == 1:
        target = a.T.reshape(-1) if a.flags.f_contiguous else a.T.flat
        target[places[0].where] = source.ravel("F")
        return a
    keys = [found.where for found in places]
    if sum(type(key) is not slice for key in keys) > 1:
        keys = list(np.ix_(*(np.arange(n)[key] for key, n in zip(keys, needed, strict=True))))
    view = a.reshape(needed, order="F")
    view[tuple(keys)] = source.reshape(counts if fits else [1] * len(counts), order="F")
    return view.reshape(a.shape, order="F")


def _with_colons_sized(places: list[_Places], source: Array) -> list[_Places]:
    """In an array of no size, each colon takes its length from what is assigned."""
    spanning = [k for k, found in enumerate(places) if found.where is _ALL or found.size != 1]
    is_whole = len(spanning) == source.ndim or all(found.where is _ALL for found in places)
    lengths = source.shape if is_whole else [n for n in source.shape if n != 1]
    sized = list(places)
    for k, length in zip(spanning, itertools.chain(lengths, itertools.repeat(1)), strict=False):
        if places[k].where is _ALL:
            sized[k] = _Places(_ALL, (length, 1), length)
    return sized


def _grown(a: Array, needed: Shape) -> Array:
    if len(needed) == 1 and a.ndim == 2 and (len(a) <= 1 or a.shape[1] == 1):
        needed = (1, *needed) if len(a) <= 1 else (*needed, 1)
    if len(needed) < (a.ndim if a.size else 2):
        raise OctaveError(
            "Invalid resizing operation or ambiguous assignment to an out-of-bounds array element"
        )
    grown, old = filled(needed, a.dtype), folded(a.shape, len(needed))
    if a.size:
        grown[tuple(map(slice, old))] = a.reshape(old)
    return grown


def _without(a: Array, subscripts: _Subscripts) -> Array:
    count = len(subscripts)
    extents = (a.size,) if count == 1 else folded(a.shape, max(count, a.ndim))
    places = [_places(one, folded(a.shape, count)[k], k, count) for k, one in enumerate(subscripts)]
    partial = [k for k, found in enumerate(places) if found.where is not _ALL]
    if not partial:
        return np.empty((0, 0), a.dtype) if count == 1 else a[:0].copy()
    if len(partial) > 1:  # a subscript that names every place counts as a colon
        if any(not found.size for found in places):
            return a.copy()
        covering = [k for k in partial if _covers(places[k], extents[k])]
        partial = [k for k in partial if k not in covering] or partial[:1]
        if len(partial) > 1:
            raise OctaveError("a null assignment can only have one non-colon index")
    axis = partial[0]
    where, _, reach = places[axis]
    if reach > extents[axis]:
        raise OctaveError(
            f"A({'I' if count == 1 else '..,I,..'}) = []: index out of bounds: "
            f"value {reach} out of bound {extents[axis]}"
        )
    if not reach:
        return a.copy()
    kept = np.ones(extents[axis], bool)
    kept[where] = False
    if count > 1:
        return a.reshape(extents)[(_ALL,) * axis + (kept,)]
    is_run = np.count_nonzero(np.diff(kept, prepend=True, append=True)) == 2
    is_column = len(a) != 1 if is_vector(a) else not is_run
    return a.ravel("F")[kept].reshape((-1, 1) if is_column else (1, -1))


def _covers(places: _Places, extent: int) -> bool:
    return (
        places.reach == extent == places.size
        and len(set(np.arange(extent)[places.where])) == extent
    )


def _path(caller: str, steps: Value) -> list[Value]:
    if not is_struct(a := array(steps)) or set(field_names(a)) != {"type", "subs"}:
        raise OctaveError(
            f'{caller}: IDX argument must be a struct array with fields "type" and "subs"'
        )
    path: list[Value] = []
    for step in elements(a):
        if step.type not in ("()", "{}", "."):
            raise OctaveError(f'{caller}: type string must be "()", "{{}}", or "."')
        parts = [step.subs] if isinstance(step.subs, str) else contents(step.subs, ":")
        path.append(
            parts[0] if step.type == "." else (tuple if step.type == "()" else _Braces)(parts)
        )
    return path


@function(ANY_NUMBER, calls_back=True)
def subsref(x: Value, steps: Value, *, nargout: int = 1) -> Value:
    """Index with a path from `substruct`."""
    found = [canonical(x)]
    for step in _path("subsref", steps):
        x = _only(found)
        if type(step) is tuple:
            found = [index(x, *step)]
        else:
            found = contents(x, *step) if type(step) is _Braces else fields(x, step)
    return tuple(found)


@function()
def subsasgn(x: Value, steps: Value, new: Value) -> Value:
    """Assign with a path from `substruct`. Assigning `[]` after `()` deletes."""
    path = _path("subsasgn", steps)
    is_deletion = (
        type(path[-1]) is tuple and array(new).shape == (0, 0) and array(new).dtype == DOUBLE
    )
    return assigned(x, path, remove if is_deletion else new)


@function()
def substruct(kind: Value, subscripts: Value, *more: Value) -> Value:
    """A path for `subsref` and `subsasgn`, from pairs such as `"()", Cell([1, ":"])`."""
    if len(more) % 2:
        raise OctaveError("Invalid call to substruct. Its arguments come in pairs.")
    pairs = zip((kind, *more[::2]), (subscripts, *more[1::2]), strict=True)
    items = [{"type": a, "subs": Cell(b) if type(b) is list else b} for a, b in pairs]
    return structs(items, (1, len(items)), ("type", "subs"))
