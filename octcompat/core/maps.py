"""`containers.Map`, which unlike other values is changed in place and never copied."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from octcompat._octave.calls import parse_options
from octcompat._octave.errors import OctaveError
from octcompat.core.formatting import num2str
from octcompat.core.indexing import assigned
from octcompat.core.registry import FUNCTIONS, function, method
from octcompat.core.values import (
    CHAR,
    MapObject,
    Value,
    array,
    canonical,
    cells,
    class_name,
    elements,
    is_cell,
    number,
)


def _keys(caller: str, m: Value, given: Value) -> list[Value]:
    if type(m) is not MapObject:
        raise OctaveError(f"{caller}: the first argument must be a containers.Map")
    a = array(given)
    found = elements(a) if is_cell(a) or a.dtype.kind in "fiub" else [given]
    return [x if isinstance(x, str) else np.float64(number(caller, x)) for x in found]


def _item(m: MapObject, key: Value) -> Value:
    if key not in m.items:
        raise OctaveError(f"containers.Map: specified key <{num2str(key)}> does not exist")
    return m.items[key]


def _store(m: MapObject, key: Value, item: Value) -> None:
    if isinstance(key, str) != (m.KeyType == "char"):
        raise OctaveError(
            "containers.Map: specified key type does not match the type of this container"
        )
    m.items[key] = canonical(item)


@function(library=True)
def Map(*args: Value) -> Value:
    """A table of values by text or number, from keys and values or a `KeyType` and `ValueType`."""
    names, count = ("KeyType", "ValueType", "UniformValues"), 2 * bool(args)
    count = (
        0
        if count and isinstance(args[0], str) and args[0].lower() in map(str.lower, names)
        else count
    )
    given = parse_options("containers.Map", args[count:], {}, names)
    m = MapObject({}, given.get("KeyType", "char"), given.get("ValueType", "any"))
    if count:
        found, a = _keys("containers.Map", m, args[0]), array(args[1])
        items = elements(a) if is_cell(a) else list(a.ravel("F")) if len(found) > 1 else [args[1]]
        if len(items) != len(found):
            raise ValueError("the number of keys and values must match")
        m.KeyType = "char" if all(isinstance(key, str) for key in found) else "double"
        kinds = {
            class_name(z) if z.size == 1 or z.dtype == CHAR else "any" for z in map(array, items)
        }
        m.ValueType = kinds.pop() if len(kinds) == 1 and given.get("UniformValues", True) else "any"
        for key, item in zip(found, items, strict=True):
            _store(m, key, item)
    return m


FUNCTIONS["containers.Map"] = FUNCTIONS.pop("Map")


@function()
def keys(m: Value) -> Value:
    """A cell of a map's keys, in order."""
    _keys("keys", m, None)
    return cells(sorted(m.items), (1, len(m.items)))


@function()
def values_(m: Value, chosen: Value = None) -> Value:
    """A cell of a map's values, or of those for a cell of keys."""
    chosen = array(keys(m) if chosen is None else chosen)
    return cells([_item(m, key) for key in _keys("values", m, chosen)], chosen.shape)


@function()
def isKey(m: Value, key: Value) -> Value:
    """Whether a map has a key, or each of a cell of them."""
    found = np.array([one in m.items for one in _keys("isKey", m, key)], bool)
    return found.reshape((1, 1) if isinstance(key, str) else array(key).shape, order="F")


@function()
def remove_(m: Value, key: Value) -> Value:
    """Take a key, or a cell of them, out of a map."""
    for one in {one: _item(m, one) for one in _keys("remove", m, key)}:
        del m.items[one]
    return m


def _only_key(m: MapObject, subscripts: Sequence[Value]) -> Value:
    if len(subscripts) != 1 or len(found := _keys("containers.Map", m, subscripts[0])) != 1:
        raise OctaveError("containers.Map: index with one key in round brackets")
    return found[0]


@method(
    "map", "index", "assign", "fields", "numel", "length", "isempty", "class", "disp", "display"
)
def _of_map(name: str, plain: Callable[..., Value], m: Value, *args: Value) -> Value:
    if name == "index":
        return _item(m, _only_key(m, args))
    if name == "assign":
        (step, *rest), new = args
        key = _only_key(m, step if type(step) is tuple else [step])
        _store(m, key, assigned(m.items.get(key), rest, new))
        return m
    count = len(m.items)
    facts = {"Count": np.uint64(count), "KeyType": m.KeyType, "ValueType": m.ValueType}
    if name in ("disp", "display"):
        lines = "".join(f"    {key:9} : {x}\n" for key, x in facts.items())
        start, end = (f"{args[0]} =\n\n", "\n") if args else ("", "")
        return print(f"{start}  containers.Map object with properties:\n\n{lines}{end}")
    facts |= {
        "numel": count,
        "length": count,
        "isempty": np.bool_(not count),
        "class": "containers.Map",
    }
    if name != "fields":
        return facts[name]
    if args[0] in ("isKey", "remove"):
        return [functools.partial(FUNCTIONS[args[0]].call, m)]
    if args[0] not in ("keys", "values", *facts):
        raise OctaveError(f"containers.Map: unknown property '{args[0]}'")
    return [facts[args[0]] if args[0] in facts else FUNCTIONS[args[0]].call(m)]
