"""Categoricals, which functions work on as codes, and strings, which they work on as cellstr."""

from collections.abc import Callable, Sequence

import numpy as np

from octcompat._octave.calls import parse_options
from octcompat._octave.errors import OctaveError
from octcompat.core.formatting import num2str
from octcompat.core.indexing import remove
from octcompat.core.registry import function, method, row
from octcompat.core.strings import str2double, strcat, strcmp
from octcompat.core.values import (
    CLASSES,
    Array,
    Cell,
    String,
    Value,
    array,
    categories_of,
    category_names,
    category_texts,
    cells,
    class_name,
    codes,
    elements,
    is_cellstr,
    object_class,
    reals,
    texts,
    value,
)

_Plain = Callable[..., Value]
_ORDERING = ("lt", "le", "gt", "ge", "min", "max")
_JOINING = ("horzcat", "vertcat", "cat", "union", "assign")
_GIVING_ELEMENTS = (*_JOINING, "unique", "sort", "mode", "intersect", "setdiff", "min", "max")


def category_name(x: Value) -> str:
    """The name that Octave's `categorical` gives a value."""
    if isinstance(x, bool | np.bool_):
        return str(x).lower()
    return str(num2str(x) if isinstance(x, int | float | complex) else x)


def _labels(caller: str, x: Value) -> Value:
    """Text as a cell of str; numbers and logicals as they are."""
    if object_class(x) == "categorical":
        return category_texts(x, "")
    return texts(caller, x) if (a := array(x)).dtype.kind in "OS" else a


def _places(labels: Array, levels: Sequence[Value]) -> Array:
    import pandas as pd

    found = pd.Index(list(levels), dtype=object).get_indexer(pd.Index(labels.ravel(), dtype=object))
    return np.where(found < 0, np.nan, found + 1.0).reshape(labels.shape)


def _from_codes(a: Array, names: list[str], is_ordinal: bool) -> Value:
    import pandas as pd

    dtype = np.dtype("O", metadata={"categories": pd.CategoricalDtype(names, is_ordinal)})
    return np.array([None, *names], dtype)[np.nan_to_num(a).astype(int)]


@function()
def categorical(x: Value, *more: Value, **options: Value) -> Value:
    """A categorical of text or numbers. The values that count, their names and `Ordinal` follow."""
    count = next((k for k, given in enumerate(more) if isinstance(given, str)), len(more))
    is_ordinal = parse_options("categorical", more[count:], options, ["Ordinal"]).get("Ordinal")
    labels = _labels("categorical", x)
    if count:
        levels = elements(_labels("categorical", more[0]))
    elif object_class(x) == "categorical":
        levels = category_names(x)
    else:
        levels = sorted(level for level in set(elements(labels)) if level == level != "")
    names = (
        elements(texts("categorical", more[1])) if count > 1 else list(map(category_name, levels))
    )
    if not len(levels) == len(set(levels)) == len(names) or count > 2:
        raise OctaveError("categorical: give distinct values, and one name for each.")
    distinct = list(dict.fromkeys(names))
    if count < 2 and distinct != names:
        raise OctaveError("categorical: some of the numbers are too close to get distinct names.")
    merged = np.append(np.nan, _places(np.array(names, object), distinct))
    places = np.nan_to_num(_places(labels, levels)).astype(int)
    return _from_codes(merged[places], distinct, bool(is_ordinal))


def _required(caller: str, x: Value) -> list[str]:
    if object_class(x) != "categorical":
        raise OctaveError(f"{caller}: needs a categorical, not a {class_name(array(x))}.")
    return category_names(x)


@function()
def categories(x: Value) -> Value:
    """The names of the categories, as a column."""
    return cells(names := _required("categories", x), (len(names), 1))


@function()
def countcats(x: Value) -> Value:
    """How often each category occurs in a vector, or in each column."""
    count, a = len(_required("countcats", x)), np.nan_to_num(codes(x)).astype(int)
    is_row = len(a) == 1 < a.size
    counts = np.array([np.bincount(line, minlength=count + 1)[1:] for line in (a.T, a)[is_row]])
    return counts if is_row else counts.T


@function()
def removecats(x: Value) -> Value:
    """Without the categories that do not occur."""
    used = set(category_texts(x).flat) if _required("removecats", x) else set()
    kept = Cell(name for name in category_names(x) if name in used)
    return categorical(x, kept, Ordinal=categories_of(x).ordered)


iscategorical = row(
    "iscategorical", lambda x: np.bool_(object_class(x) == "categorical"), "Whether `x` is one."
)
isundefined = row("isundefined", lambda x: np.isnan(codes(categorical(x))), "Where none applies.")
method("categorical", *CLASSES.keys() - {"char", "logical"})(lambda _, plain, x: plain(codes(x)))
method("categorical", "cellstr", "char")(lambda _, plain, x: plain(category_texts(x)))


@method("categorical", "eq", "ne", "isequal", "isequaln", "ismember", *_ORDERING, *_GIVING_ELEMENTS)
def _on_codes(name: str, plain: _Plain, *args: Value, **options: Value) -> Value:
    """Call a function on the codes that its operands have among all their categories."""
    count = dict.fromkeys(("horzcat", "vertcat", "cat", "isequal", "isequaln"), len(args))
    count |= dict.fromkeys(("unique", "sort", "mode"), 1)
    span = slice(name == "cat", count.get(name, 2))
    operands = [x for x in args[span] if array(x).size or object_class(x)]
    own = [x for x in operands if object_class(x) == "categorical"]
    if not own:
        return plain(*args, **options)
    for x in operands:
        if not (isinstance(x, str) or object_class(x) or is_cellstr(array(x))):
            if name.startswith("isequal"):
                return np.False_
            raise OctaveError(f"{name}: a categorical does not mix with {class_name(array(x))}.")
    names = [level for x in (*own, *map(categorical, operands)) for level in category_names(x)]
    names = list(dict.fromkeys(names))
    is_ordinal = categories_of(own[0]).ordered
    if name in _ORDERING and not is_ordinal:
        raise OctaveError(f"categorical.{name}: categorical array is not ordinal.")
    if is_ordinal and name in (*_ORDERING, *_JOINING) and names != category_names(own[0]):
        raise OctaveError(f"{name}: an ordinal categorical has only its own categories.")
    given = list(args)
    given[span] = [_places(_labels(name, x), names) for x in args[span]]
    found = plain(*given, **options)
    if name not in _GIVING_ELEMENTS:
        return found
    first, *rest = found if type(found) is tuple else (found,)
    return (_from_codes(array(first), names, is_ordinal), *rest)


@method("categorical", "assign")
def _assign(name: str, plain: _Plain, x: Value, path: Sequence[Value], new: Value) -> Value:
    if new is remove:
        return plain(x, path, new)
    return value(_on_codes(name, lambda a, b: plain(a, path, b), x, new)[0])


@function()
def string(x: Value) -> Value:
    """Text, or a cell of it, for which `==`, `!=` and `+` act on whole texts, as in MATLAB."""
    labels = _labels("string", x)
    if labels.dtype.kind != "O" and labels.dtype != bool:
        labels = reals("string", labels)
    return cells([String(category_name(label)) for label in elements(labels)], labels.shape)


def _spread(name: str, plain: _Plain, *args: Value, **options: Value) -> Value:
    return plain(*(Cell([x]) if type(x) is String else x for x in args), **options)


method("string", "size", "numel", "length", "isempty", "isscalar", "repmat", "index")(_spread)
method("string", "horzcat", "vertcat")(lambda _, plain, *parts: plain(*map(_strings, parts)))
method("string", "strcat")(lambda _, plain, *parts: string(plain(*map(_strings, parts))))
method("string", "eq")(lambda _, plain, a, b: strcmp(string(a), string(b)))
method("string", "ne")(lambda _, plain, a, b: ~strcmp(string(a), string(b)))
method("string", "plus")(lambda _, plain, *parts: strcat(*map(string, parts)))
method("string", "isstring")(lambda *_: np.True_)
method("string", "class")(lambda *_: "string")
method("string", "cellstr")(lambda _, plain, x: np.frompyfunc(str, 1, 1)(texts("cellstr", x)))
method("string", "double")(lambda _, plain, x: str2double(x))


def _strings(x: Value) -> Value:
    return Cell([found]) if type(found := string(x)) is String else found
