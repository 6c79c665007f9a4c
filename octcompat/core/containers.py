"""Cells, structs, and functions that call a function."""

import inspect
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from octcompat._octave.calls import TOO_MANY_OUTPUTS, parse_options
from octcompat._octave.errors import OctaveError
from octcompat.core.environment import from_exact
from octcompat.core.indexing import assign, field, in_field_order, index
from octcompat.core.operators import aligned, concatenate, truth
from octcompat.core.registry import ANY_NUMBER, FUNCTIONS, function, row
from octcompat.core.values import (
    CLASSES,
    DOUBLE,
    REAL_SCALARS,
    Array,
    Value,
    array,
    as_cell,
    canonical,
    cells,
    class_name,
    elements,
    field_names,
    fields_of,
    is_cell,
    is_struct,
    padded,
    size_text,
    structs,
    text,
    texts,
    trimmed,
    value,
    whole,
    wholes,
)


def as_function(caller: str, f: Value) -> Callable[..., Value]:
    """A function, or the one of `core` with that name."""
    if callable(f):
        return f  # type: ignore[no-any-return]
    if not isinstance(f, str):
        raise OctaveError(f"{caller}: argument must be a string or function handle")
    if (name := f.removeprefix("@")) not in FUNCTIONS:
        raise OctaveError(
            f"{caller}: function '{name}' not found. Text is never run: pass a Python function."
        )
    return FUNCTIONS[name].call


def outputs_of(f: Callable[..., Value], args: Sequence[Value], nargout: int) -> tuple[Value, ...]:
    """Call a function for `nargout` outputs. One without that keyword returns a tuple of them."""
    if nargout < 2:
        result = f(*args)
        return result[:1] if type(result) is tuple else (result,)
    found = f(*args, nargout=nargout) if _takes_nargout(f) else f(*args)
    if type(found) is not tuple or len(found) < nargout:
        raise OctaveError(TOO_MANY_OUTPUTS)
    return found[:nargout]


def _takes_nargout(f: Callable[..., Value]) -> bool:
    spec = inspect.getfullargspec(inspect.unwrap(f))
    return "nargout" in spec.kwonlyargs + spec.args or spec.varkw is not None


@function(ANY_NUMBER, calls_back=True)
def feval(f: Value, *args: Value, nargout: int = 1) -> Value:
    """Call a function, or the one of `core` with that name."""
    return outputs_of(as_function("feval", f), args, nargout)


str2func = row("str2func", lambda name: as_function("str2func", name), "The function of that name.")


@function()
def cast(x: Value, kind: Value, like: Value = None) -> Value:
    """`x` in a class, or after `"like"` in that of another value."""
    if (name := class_name(array(like)) if text("cast", kind) == "like" else kind) not in CLASSES:
        raise OctaveError(f"cast: type conversion to '{name}' is not supported")
    return FUNCTIONS[name].call(x)


@function()
def func2str(f: Value) -> Value:
    """The name of a function. A lambda has no Octave text."""
    return getattr(as_function("func2str", f), "__name__", "<function>").removesuffix("_")


@function(ANY_NUMBER)
def deal(x: Value, *more: Value, nargout: int = 1) -> Value:
    """The arguments as outputs, or one argument as every output."""
    if more and len(more) + 1 != nargout:
        raise OctaveError("deal: nargin > 1 and nargin != nargout")
    return tuple(map(canonical, (x, *more) if more else (x,) * max(nargout, 1)))


def _singly(a: Array) -> list[Value]:
    """Each element as a value of its own."""
    flat = a.ravel("F")
    return list(flat) if a.dtype is DOUBLE else [value(flat[k : k + 1]) for k in range(a.size)]


def _mapped(
    caller: str, f: Value, args: Sequence[Value], options: dict[str, Value], nargout: int
) -> Value:
    count = next(
        (k for k in range(1, len(args) - 1) if isinstance(args[k], str) and _is_option(args[k])),
        len(args),
    )
    pairs = [
        _is_option(x) if k % 2 == 0 and isinstance(x, str) else x
        for k, x in enumerate(args[count:])
    ]
    settings = parse_options(caller, pairs, options, _OPTIONS)
    call = as_function(caller, f)
    arrays = list(map(as_cell if caller == "cellfun" else array, args[:count]))
    if caller == "cellfun" and not all(map(is_cell, arrays)):
        raise OctaveError("cellfun: arguments must be cells")
    shape = next((a.shape for a in arrays if a.size != 1), (1, 1))
    if any(a.size != 1 and a.shape != shape for a in arrays):
        what = (
            "input cell dimensions mismatch"
            if caller == "cellfun"
            else "all the input arguments must have the same size and shape"
        )
        raise OctaveError(f"{caller}: {what}")
    inputs = [
        list(map(canonical, elements(a))) if caller == "cellfun" else _singly(a) for a in arrays
    ]
    total, results = np.prod(shape, dtype=int), []
    for number, items in enumerate(
        zip(*(x * total if len(x) == 1 else x for x in inputs), strict=True), 1
    ):
        try:
            results.append(outputs_of(call, items, nargout))
        except OctaveError as error:
            if "ErrorHandler" not in settings:
                raise
            fault = {
                "message": str(error),
                "identifier": getattr(error, "identifier", ""),
                "index": number,
            }
            results.append(
                outputs_of(settings["ErrorHandler"], (canonical(fault), *items), nargout)
            )
    if results and results[0][0] is None:  # called for its effect
        return None
    outputs = [[found[k] for found in results] for k in range(max(nargout, 1))]
    if truth(settings.get("UniformOutput", True)):
        return tuple(_uniform(caller, items).reshape(shape, order="F") for items in outputs)
    return tuple(cells(list(map(canonical, items)), shape) for items in outputs)


_OPTIONS = ("UniformOutput", "ErrorHandler")


def _is_option(word: str) -> str:
    """The option that a word of two letters or more begins, or else nothing."""
    return next(
        (name for name in _OPTIONS if len(word) > 1 and name.lower().startswith(word.lower())), ""
    )


def _uniform(caller: str, items: list[Value]) -> Array:
    kinds = set(map(type, items))
    if kinds <= REAL_SCALARS or kinds <= {bool, np.bool_}:
        return np.array(items, DOUBLE if kinds <= REAL_SCALARS else bool)
    arrays = [array(item) for item in items]
    if any(a.size != 1 for a in arrays):
        raise OctaveError(
            f"{caller}: all values must be scalars when UniformOutput = true. Use "
            "UniformOutput=False."
        )
    if len(set(map(class_name, arrays))) > 1:
        raise OctaveError(
            f"{caller}: all values should be of the same type when UniformOutput = true"
        )
    return concatenate("vertcat", 0, arrays)


@function(ANY_NUMBER, calls_back=True)
def cellfun(f: Value, c: Value, *more: Value, nargout: int = 1, **options: Value) -> Value:
    """Call a function on each element of cells. Takes `UniformOutput` and `ErrorHandler`."""
    if isinstance(f, str) and f in ("size", "isclass") and more:
        return _mapped(
            "cellfun", lambda x: feval(f if f == "size" else "isa", x, more[0]), [c], {}, 1
        )
    return _mapped("cellfun", f, (c, *more), options, nargout)


@function(ANY_NUMBER, calls_back=True)
def arrayfun(f: Value, x: Value, *more: Value, nargout: int = 1, **options: Value) -> Value:
    """Call a function on each element of arrays. Takes `UniformOutput` and `ErrorHandler`."""
    return _mapped("arrayfun", f, (x, *more), options, nargout)


@function(calls_back=True)
def structfun(f: Value, s: Value, *more: Value, **options: Value) -> Value:
    """Call a function on each field. With `UniformOutput=False` the result is a struct."""
    names = field_names(_structs("structfun", s, "S must be a scalar struct"))
    found = _mapped("cellfun", f, (struct2cell(s), *more), options, 1)[0]
    return (
        structs([dict(zip(names, elements(found), strict=True))], (1, 1), names)
        if is_cell(found)
        else found
    )


@function(calls_back=True)
def bsxfun(f: Value, x: Value, y: Value) -> Value:
    """Call a function of two arrays, with their dimensions of size 1 stretched to match."""
    call, a, b = as_function("bsxfun", f), array(x), array(y)
    try:
        a, b = aligned("bsxfun", a, b)
    except OctaveError:
        sizes = f"{size_text(a.shape)} and {size_text(b.shape)}"
        raise OctaveError(f"bsxfun: nonconformant dimensions: {sizes}") from None
    if not getattr(call, "__module__", "").startswith("octcompat.core"):  # ours broadcast
        a, b = (z.copy() for z in np.broadcast_arrays(a, b))
    return array(call(value(a), value(b)))


def _structs(caller: str, s: Value, complaint: str = "argument must be a struct") -> Array:
    if not is_struct(a := array(s)):
        raise OctaveError(f"{caller}: {complaint}")
    return a


@function()
def struct(*pairs: Value, **named: Value) -> Value:
    """A struct from names and values. Cells among the values make a struct array."""
    if len(pairs) == 1 and hasattr(pairs[0], "_saved"):  # an object, as its file has it
        return from_exact(pairs[0]._saved)
    if len(pairs) == 1 and (is_struct(a := array(pairs[0])) or a.shape == (0, 0)):
        return a if is_struct(a) else structs([], (0, 0), ())
    if len(pairs) % 2 or not all(isinstance(name, str) for name in pairs[::2]):
        raise OctaveError('struct: additional arguments must occur as "field", VALUE pairs')
    given = {
        name: array(x) if is_cell(array(x)) else cells([x], (1, 1))
        for name, x in [*zip(pairs[::2], pairs[1::2], strict=True), *named.items()]
    }
    sized = [(2 * k + 2, a) for k, a in enumerate(given.values()) if a.size != 1] or [(0, array(0))]
    first, template = sized[0]
    for position, a in sized:
        if a.shape != template.shape:
            raise OctaveError(
                f"struct: dimensions of parameter {first} do not match those of parameter "
                f"{position}"
            )
    columns = {name: list(map(canonical, elements(a))) for name, a in given.items()}
    items = [{name: x[k % len(x)] for name, x in columns.items()} for k in range(template.size)]
    return structs(items, template.shape, given)


@function()
def fieldnames(s: Value) -> Value:
    """The names of the fields, as a column."""
    names = field_names(_structs("fieldnames", s, "Invalid input argument"))
    return cells(names, (len(names), 1))


numfields = row(
    "numfields",
    lambda s: len(field_names(array(s))) if is_struct(array(s)) else 0,
    "The number of fields.",
)


@function()
def isfield(s: Value, name: Value) -> Value:
    """Whether a struct has a field, or each of a cell of them."""
    known = field_names(a) if is_struct(a := array(s)) else ()
    names = array(name) if is_struct(a) and is_cell(array(name)) else cells([name], (1, 1))
    found = [isinstance(x, str) and x in known for x in elements(names)]
    return np.array(found, bool).reshape(names.shape, order="F")


@function()
def rmfield(s: Value, name: Value) -> Value:
    """A struct without a field, or without a cell of them."""
    a, unwanted = (
        _structs("rmfield", s, "first argument must be a struct"),
        elements(texts("rmfield", name)),
    )
    for one in unwanted:
        if one not in field_names(a):
            raise OctaveError(f"rmfield: structure does not contain remove field {one}")
    return in_field_order(a, [one for one in field_names(a) if one not in unwanted])


orderfields = row(
    "orderfields",
    lambda s: in_field_order(a := _structs("orderfields", s), sorted(field_names(a))),
    "A struct with its fields sorted.",
)


def _steps(path: Sequence[Value]) -> list[Value]:
    return [
        step
        if isinstance(step, str)
        else tuple(step if isinstance(step, list) else elements(array(step)))
        for step in path
    ]


@function()
def getfield(s: Value, name: Value, *more: Value) -> Value:
    """`s.(name)`, followed by further names or cells of subscripts."""
    for step in _steps((name, *more)):
        s = field(s, step) if isinstance(step, str) else index(s, *step)
    return s


@function()
def setfield(s: Value, name: Value, new: Value, *more: Value) -> Value:
    """`s` after `s.(name) = new`. Further names or cells of subscripts may precede the value."""
    *path, last = name, new, *more
    return assign(s, *_steps(path), last)


@function()
def struct2cell(s: Value) -> Value:
    """The values of the fields, with a row for each field."""
    names = field_names(a := _structs("struct2cell", s, "argument must be of type structure"))
    return cells(
        [fields_of(item)[name] for item in elements(a) for name in names],
        trimmed((len(names), *a.shape)),
    )


@function()
def cell2struct(c: Value, names: Value, dim: Value = 1) -> Value:
    """A struct array whose fields run along a dimension of a cell."""
    if not is_cell(a := array(c)):
        raise OctaveError("cell2struct: argument CELL must be of type cell array")
    keys, axis = elements(texts("cell2struct", names)), whole("cell2struct", dim) - 1
    if axis < 0 or padded(a, axis + 1).shape[axis] != len(keys):
        raise OctaveError("cell2struct: number of FIELDS does not match dimension")
    moved = np.moveaxis(padded(a, axis + 1), axis, -1)
    rest = moved.shape[:-1]
    items = [dict(zip(keys, moved[place[::-1]], strict=True)) for place in np.ndindex(rest[::-1])]
    return structs(items, (*rest, 1), dict.fromkeys(keys))


def _blocks(a: Array, lengths: list[list[int]]) -> Array:
    ends = [list(itertools.accumulate(sizes, initial=0)) for sizes in lengths]
    spans = [list(itertools.starmap(slice, itertools.pairwise(marks))) for marks in ends]
    items = [value(a[key[::-1]].copy()) for key in itertools.product(*spans[::-1])]
    return cells(items, tuple(map(len, lengths)))


@function()
def num2cell(x: Value, dims: Value = None) -> Value:
    """A cell of the elements, or of the runs along some dimensions."""
    a, whole_sides = array(x), wholes("num2cell", dims)
    if not whole_sides:
        return cells(_singly(a), a.shape)
    return _blocks(a, [[n] if k in whole_sides else [1] * n for k, n in enumerate(a.shape, 1)])


@function()
def mat2cell(x: Value, rows: Value, *more: Value) -> Value:
    """A cell of blocks with the given heights, widths and so on."""
    a = padded(array(x), len(more) + 1)
    lengths = [wholes("mat2cell", sizes) for sizes in (rows, *more)]
    for k, (sizes, n) in enumerate(zip(lengths, a.shape, strict=False), 1):
        if sum(sizes) != n:
            raise OctaveError(
                f"mat2cell: dimension vectors for dimension {k} must sum to {n} (instead of "
                f"{sum(sizes)})"
            )
    return _blocks(a, lengths + [[n] for n in a.shape[len(lengths) :]])


@function()
def cell2mat(c: Value) -> Value:
    """The arrays in a cell, joined as they lie."""
    if not is_cell(a := array(c)):
        raise OctaveError("cell2mat: C must be a cell array")
    parts = [array(x) for x in elements(a)]
    if len({"f" if z.dtype.kind in "fciu" else class_name(z) for z in parts}) > 1:
        raise OctaveError("cell2mat: wrong type elements or mixed cells, structs, and matrices")
    for axis, count in enumerate(a.shape if parts else ()):
        parts = [
            concatenate("cat", axis, parts[k : k + count]) for k in range(0, len(parts), count)
        ]
    return parts[0] if parts else np.empty(a.shape)


_SOLVER_OPTIONS = (
    "AutoScaling ComplexEqn Display FinDiffType FunValCheck GradObj Jacobian "
    "MaxFunEvals MaxIter OutputFcn TolFun TolX TypicalX Updating Algorithm"
)
_NEWER_NAMES = {"maxiterations": "MaxIter", "maxfunctionevaluations": "MaxFunEvals"}
_NEWER_NAMES |= {"specifyobjectivegradient": "GradObj", "steptolerance": "TolX"}
_NEWER_NAMES |= dict.fromkeys(("optimalitytolerance", "functiontolerance"), "TolFun")


def _option_name(caller: str, name: Value) -> str:
    spellings = {known.lower(): known for known in _SOLVER_OPTIONS.split()} | _NEWER_NAMES
    return spellings.get((given := text(caller, name)).lower(), given)


@function()
def optimset(*pairs: Value, **named: Value) -> Value:
    """A struct of a solver's options, from names and values that may follow older options."""
    has_older = bool(pairs) and is_struct(array(pairs[0]))
    found, rest = dict(fields_of(pairs[0])) if has_older else {}, pairs[has_older:]
    if len(rest) == 1 and is_struct(array(rest[0])):
        rest = tuple(itertools.chain(*fields_of(rest[0]).items()))
    if len(rest) % 2:
        raise OctaveError("Invalid call to optimset. Names and values come in pairs.")
    for name, x in [*zip(rest[::2], rest[1::2], strict=True), *named.items()]:
        found[_option_name("optimset", name)] = canonical(x)
    return structs([found], (1, 1), found)


@function()
def optimget(options: Value, name: Value, default: Value = None) -> Value:
    """One of a solver's options, or the default if it is missing or empty."""
    found = fields_of(_structs("optimget", options).item()).get(_option_name("optimget", name))
    return canonical(found if array(found).size else default)
