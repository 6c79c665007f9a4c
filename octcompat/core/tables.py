"""Tables, which are DataFrames: making, indexing, joining, reading and writing them."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

import octcompat.io as io
from octcompat._octave.calls import parse_options
from octcompat._octave.errors import OctaveError
from octcompat._octave.values import is_table
from octcompat.core.arrays import isequal, isequaln
from octcompat.core.containers import feval
from octcompat.core.indexing import assign, assigned, braces, index, is_field, positions, remove
from octcompat.core.operators import horzcat, vertcat
from octcompat.core.reductions import sortrows
from octcompat.core.registry import function, method, row
from octcompat.core.sets import unique
from octcompat.core.showing import shown
from octcompat.core.values import (
    CHAR,
    Array,
    Cell,
    Value,
    array,
    canonical,
    cells,
    codes,
    elements,
    field_names,
    floats,
    is_cell,
    is_cellstr,
    is_struct,
    is_vector,
    object_class,
    row_names,
    text,
    texts,
    value,
    variable,
    variables,
    whole,
)
from octcompat.io._values import struct

_Plain = Callable[..., Value]


def _frame(caller: str, names: Sequence[str], columns: Sequence[Value], rows: Value = ()) -> Value:
    import pandas as pd

    arrays = [texts(caller, x) if array(x).dtype == CHAR else array(x) for x in columns]
    if len({a.size for a in arrays}) == 1 and all(map(is_vector, arrays)):
        arrays = [a.reshape(-1, 1) for a in arrays]
    heights = {*map(len, arrays), *([len(rows)] if len(rows) else [])}
    if not len(names) == len(set(names)) == len(arrays) or len(heights) > 1:
        raise OctaveError(f"{caller}: give vectors of one length, and a different name for each")
    made = {name: _column(caller, a) for name, a in zip(names, arrays, strict=True)}
    return pd.DataFrame(made, list(rows) or None, copy=True)


def _column(caller: str, a: Array) -> Value:
    """A variable as pandas holds it. The rows of a matrix are tuples."""
    if a.shape[1:] == (1,) or not len(a):
        return value(a.reshape(-1, 1)) if object_class(a) == "categorical" else a.ravel()
    if a.ndim > 2 or a.dtype.kind == "O":
        raise OctaveError(f"{caller}: a variable must be a column, or a matrix of numbers.")
    return cells(list(map(tuple, a)), (len(a),))


def _named(
    caller: str, columns: Sequence[Value], names: Sequence[str], pairs: Value, options: Value
) -> Value:
    """A table with `VariableNames` and `RowNames`, or else `names` where those are not empty."""
    given = parse_options(caller, pairs, options, ("VariableNames", "RowNames"))
    given = {key: elements(texts(caller, x)) for key, x in given.items() if array(x).size}
    usual = [(k < len(names) and names[k]) or f"Var{k + 1}" for k in range(len(columns))]
    return _frame(caller, given.get("VariableNames", usual), columns, given.get("RowNames", ()))


def _required(caller: str, x: Value) -> Value:
    if not is_table(x):
        raise OctaveError(f"{caller}: the first argument must be a table.")
    return x


def _stacked(items: Sequence[Value]) -> Value:
    """The variable that holds these values: a column if each is one number or category."""
    kinds = {object_class(a) or a.dtype.kind if a.size == 1 else "O" for a in map(array, items)}
    is_column = kinds <= {*"fiubc"} or kinds == {"categorical"}
    return vertcat(*items) if is_column else cells(items, (len(items), 1))


def _split(x: Value) -> list[Array]:
    return [column[:, None] for column in array(x).T]


@function()
def table(*args: Value, inputnames: Sequence[str] = (), **options: Value) -> Value:
    """A DataFrame of some columns. `inputnames` has the names that Octave would see them under."""
    is_option = [isinstance(x, str) and x.lower() in ("variablenames", "rownames") for x in args]
    count = [*is_option, True].index(True)
    return _named("table", args[:count], inputnames, args[count:], options)


@function()
def array2table(x: Value, *pairs: Value, inputnames: Sequence[str] = (), **options: Value) -> Value:
    """A table of the columns of a matrix."""
    stem, columns = [*inputnames, ""][0], _split(x)
    names = [stem and f"{stem}{k + 1 if len(columns) > 1 else ''}" for k in range(len(columns))]
    return _named("array2table", columns, names, pairs, options)


@function()
def cell2table(x: Value, *pairs: Value, inputnames: Sequence[str] = (), **options: Value) -> Value:
    """A table of the columns of a cell."""
    if not is_cell(array(x)):
        raise OctaveError("cell2table: input array must be a 2-D cell array.")
    names = array2table(x, inputnames=inputnames).columns.tolist()
    return _named("cell2table", [_stacked(elements(a)) for a in _split(x)], names, pairs, options)


@function()
def struct2table(s: Value) -> Value:
    """A table of a struct of columns, or with a row for each element of a struct array."""
    if not is_struct(a := array(s)):
        raise OctaveError("struct2table: input array must be a structure.")
    columns = [[vars(item)[name] for item in elements(a)] for name in field_names(a)]
    return _frame("struct2table", field_names(a), [_stacked(x) if x[1:] else x[0] for x in columns])


@function()
def table2array(T: Value) -> Value:
    """The variables side by side."""
    columns = list(variables(_required("table2array", T)).values())
    if any(is_cell(array(x)) for x in columns):
        return table2cell(T)
    return horzcat(*columns)


@function()
def table2cell(T: Value) -> Value:
    """A cell with a value for each row and variable."""
    columns = map(array, variables(_required("table2cell", T)).values())
    items = [a[k, 0] if is_cell(a) else value(a[k : k + 1]) for a in columns for k in range(len(a))]
    return cells(items, T.shape)


istable = row("istable", lambda x: np.bool_(is_table(x)), "Whether `x` is a table.")
height = row("height", lambda x: len(x if is_table(x) else array(x)), "The number of rows.")
width = row("width", lambda x: (x if is_table(x) else array(x)).shape[1], "The number of columns.")
removevars = row(
    "removevars", lambda T, which: remove(_required("removevars", T), (":", which)), "Drop some."
)


@function()
def addvars(T: Value, *args: Value, inputnames: Sequence[str] = ()) -> Value:
    """With more variables. `"Before"` or `"After"` says where, and `"NewVariableNames"` as what."""
    words = ("Before", "After", "NewVariableNames")
    count = next((k for k, x in enumerate(args) if isinstance(x, str)), len(args))
    given, old = parse_options("addvars", args[count:], {}, words), width(_required("addvars", T))
    usual = [name or f"Var{old + k + 1}" for k, name in enumerate([*inputnames[1:], *[""] * count])]
    new = table(*args[:count], VariableNames=given.get(words[2], usual[:count]))
    at = next((_place(T, given[x]) + k for k, x in enumerate(words[:2]) if x in given), old)
    return horzcat(T.iloc[:, :at], new, T.iloc[:, at:])


@function(calls_back=True)
def varfun(f: Value, T: Value, *pairs: Value) -> Value:
    """A function of each variable, or of the `"InputVariables"`. `"OutputFormat"` may follow."""
    given = parse_options("varfun", pairs, {}, ("InputVariables", "OutputFormat"))
    chosen = variables(index(_required("varfun", T), ":", given.get("InputVariables", ":")))
    found = [feval(f, x) for x in chosen.values()]
    if (form := text("varfun", given.get("OutputFormat", "table"))) != "table":
        return Cell(found) if form == "cell" else horzcat(*found)
    stem = name if (name := getattr(f, "__name__", "")).isidentifier() else "Fun"
    return _frame("varfun", [f"{stem}_{name}" for name in chosen], found)


def _end_of(name: str, pick: Callable[[Array, int], Array]) -> _Plain:
    def body(x: Value, count: Value = 8, *, nargout: int = 1) -> Value:
        found = index(x, pick(np.arange(1, height(x) + 1), whole(name, count)), ":")
        if nargout:
            return found
        return print(shown(found).partition("\n\n")[2] if is_table(x) else shown(found), end="")

    body.__name__ = body.__qualname__ = name
    body.__doc__ = "Some rows from one end, printed if `nargout` is 0."
    return function(2)(body)


head = _end_of("head", lambda rows, count: rows[:count])
tail = _end_of("tail", lambda rows, count: rows[::-1][:count][::-1])


@function()
def ismissing(x: Value) -> Value:
    """Where there is NaN, empty text in a cell, or no category."""
    if is_table(x):
        return np.column_stack(
            [array(ismissing(v)).any(1) for v in variables(x).values()] or [np.empty(0, bool)]
        )
    a = codes(x) if object_class(x) == "categorical" else array(x)
    if is_cellstr(a):
        return texts("ismissing", a) == ""
    return np.isnan(a) if a.dtype.kind in "fc" else np.zeros(a.shape, bool)


@function(2)
def rmmissing(x: Value, *pairs: Value, nargout: int = 1, **options: Value) -> Value:
    """Without the rows that lack a value, or those elements of a vector; and which they are."""
    given = parse_options("rmmissing", pairs, options, ("DataVariables", "MinNumMissing"))
    gaps = array(ismissing(index(x, ":", given.get("DataVariables", ":"))))
    if len(gaps) == 1 and not is_table(x):
        return index(x, ~gaps), gaps
    dropped = gaps.sum(1, keepdims=True) >= whole("rmmissing", given.get("MinNumMissing", 1))
    return index(x, ~dropped, ":"), dropped


@function()
def readtable(path: Value, *pairs: Value, **options: Value) -> Value:
    """`octcompat.readtable`."""
    return io.readtable(path, *pairs, **options)


@function(0)
def writetable(T: Value, path: Value, *pairs: Value, **options: Value) -> Value:
    """Write a table as delimited text, to 15 significant digits."""
    usual = {"Delimiter": ",", "WriteVariableNames": True, "WriteRowNames": False}
    given = usual | parse_options("writetable", pairs, options, usual)
    if not str(path).lower().endswith((".csv", ".txt", ".dat")):
        raise OctaveError("writetable: only .csv, .txt and .dat files are written. Use T.to_excel.")
    marks = {"comma": ",", "space": " ", "tab": "\t", "\\t": "\t", "semi": ";", "bar": "|"}
    mark, frame = text("writetable", given["Delimiter"]), _required("writetable", T).copy()
    for name in frame.select_dtypes(["number", "bool"], ["timedelta"]):
        numbers = [f"{x:.15g}" if isinstance(x, float) else f"{x:d}" for x in frame[name].tolist()]
        frame[name] = [x.replace("nan", "NaN").replace("inf", "Inf") for x in numbers]
    try:
        frame.to_csv(
            path, sep=marks.get(mark, mark), header=bool(given["WriteVariableNames"]),
            index=bool(given["WriteRowNames"] and row_names(T)), index_label="Row",
        )  # fmt: skip
    except OSError as failure:
        raise OctaveError(f"writetable: cannot write {path}: {failure}") from None


def _is_names(subscript: Value) -> bool:
    if isinstance(subscript, str) or callable(subscript):
        return is_field(subscript)
    return isinstance(subscript, list | np.ndarray) and is_cell(array(subscript))


def _places(T: Value, subscripts: Sequence[Value], grows: bool = False) -> list[Array]:
    """The rows and the variables that two subscripts name, counted from 0."""
    if len(subscripts) != 2:
        raise OctaveError("table.subsref: '()' indexing of table requires exactly two arguments.")
    numbered = list(subscripts)
    for axis, what in enumerate(("row", "variable")):
        if _is_names(subscripts[axis]):
            known = {str(name): k + 1 for k, name in enumerate(T.axes[axis].tolist())}
            wanted = elements(texts("table", subscripts[axis]))
            if absent := [name for name in wanted if name not in known]:
                raise OctaveError(f"table: no such {what} in table: '{absent[0]}'")
            numbered[axis] = [known[name] for name in wanted]
    return positions(T.shape, numbered, grows)


def _place(T: Value, name: Value) -> int:
    return int(_places(T, ([], name if isinstance(name, str) else whole("table", name)))[1][0])


@method("table", "index")
def _index(name: str, plain: _Plain, T: Value, *subscripts: Value) -> Value:
    rows, columns = _places(T, subscripts)
    if len(set(columns.tolist())) < len(columns):
        raise OctaveError("table: a variable is named twice.")
    found = T.take(columns, axis=1).take(rows)
    return found if row_names(T) else found.reset_index(drop=True)


method("table", "contents")(lambda _, plain, T, *subscripts: [table2array(index(T, *subscripts))])
method("table", "class")(lambda *_: "table")
method("table", "isa")(lambda _, plain, T, kind: texts("isa", kind) == "table")
method("table", "isnumeric", "isfloat", "isreal", "islogical", "iscell", "iscellstr")(
    lambda *_: np.False_
)


def _properties(T: Value) -> Value:
    rows, usual = row_names(T), {"Description": "", "UserData": None, "VariableUnits": Cell()}
    kept = {name: canonical(T.attrs.get(name, empty)) for name, empty in usual.items()}
    names = {"VariableNames": Cell(map(str, T.columns))}
    return struct(kept | names | {"RowNames": value(cells(rows, (len(rows), len(rows) and 1)))})


@method("table", "fields")
def _field(_: str, plain: _Plain, T: Value, name: Value) -> Value:
    if isinstance(name, str) and name in {"Properties", "Variables", "Row"} - {*T.columns}:
        if name == "Variables":
            return [table2array(T)]
        return [_properties(T).RowNames if name == "Row" else _properties(T)]
    return [variable(T.iloc[:, _place(T, name)])]


@method("table", "assign")
def _assign(_: str, plain: _Plain, T: Value, path: Sequence[Value], new: Value) -> Value:
    (step, *rest), columns, names = path, variables(T), row_names(T)
    if not isinstance(step, str | tuple):  # `T.(k)`
        step = str(T.columns[_place(T, step)])
    if is_field(step) and step == "Properties":
        given = dict(vars(assigned(_properties(T), rest, new)))
        naming = {name: given.pop(name) for name in ("VariableNames", "RowNames")}
        (made := _named("table", list(columns.values()), (), (), naming)).attrs = given
        return made
    if is_field(step):
        if not rest and (new is remove or (not is_table(new) and array(new).shape == (0, 0))):
            return removevars(T, step)
        if step == "Variables" and step not in columns:
            return assign(T, braces(":", ":"), assigned(table2array(T), rest, new))
        found = assigned(columns.get(step), rest, new)
        is_spread = array(found).size == 1 and columns and not rest
        columns[step] = index(found, np.ones((len(T), 1))) if is_spread else found
    elif rest or not isinstance(step, tuple):
        raise OctaveError("table.subsasgn: assign to T.name, T(rows, names) or T{rows, names}.")
    elif new is remove:
        axis = int(not (isinstance(step[-1], str) and step[-1] == ":"))
        kept = np.ones(T.shape[axis], bool)
        kept[(found := _places(T, step))[axis]] = False
        if len(found[1 - axis]) < T.shape[1 - axis]:
            raise OctaveError("a null assignment can only have one non-colon index")
        return index(T, *((kept, ":"), (":", kept))[axis])
    else:
        _store(T, columns, step, new)
    (made := _frame("table.subsasgn", list(columns), list(columns.values()), names)).attrs = T.attrs
    return made


def _store(T: Value, columns: dict[str, Value], step: Sequence[Value], new: Value) -> None:
    rows, chosen = _places(T, step, grows=True)
    if type(step) is tuple and not is_table(new):
        new = cell2table(new)
    parts = list(variables(new).values()) if is_table(new) else _split(new)
    if len(parts) not in (1, len(chosen)) or chosen.max(initial=-1) >= len(columns):
        raise OctaveError("table.subsasgn: give a value for each variable. T.name = x adds one.")
    for k, name in enumerate(np.array(list(columns))[chosen].tolist()):
        columns[name] = assign(columns[name], (rows + 1, 1), parts[k % len(parts)])


@method("table", "horzcat", "vertcat")
def _joined(name: str, plain: _Plain, *parts: Value) -> Value:
    tables = [x for x in parts if (x.shape[1] if is_table(x) else array(x).size)] or [table()]
    first = next(x for x in (*tables, *parts) if is_table(x))
    naming = {"VariableNames": first.columns.tolist()} if name == "vertcat" else {}
    found = [variables(x if is_table(x) else cell2table(x, **naming)) for x in tables]
    if name == "horzcat":
        pairs = [pair for one in found for pair in one.items()]
        rows = max((row_names(x) for x in parts if is_table(x)), key=len)
        return _frame(name, [pair[0] for pair in pairs], [x for _, x in pairs], rows)
    if any(one.keys() != found[0].keys() for one in found):
        raise OctaveError("table.vertcat: input tables must have identical variable names.")
    rows = [label for x in tables if is_table(x) for label in row_names(x)]
    return _frame(name, [*found[0]], [vertcat(*(one[k] for one in found)) for k in found[0]], rows)


def _ranks(columns: Mapping[str, Value]) -> Value:
    """A matrix whose rows sort as those of a table do."""
    ranks = [unique(x, nargout=3)[2] if is_cell(array(x)) else x for x in columns.values()]
    return horzcat(*(codes(x) if object_class(x) else array(x) * 1.0 for x in ranks))


@method("table", "sortrows")
def _sortrows(_: str, plain: _Plain, T: Value, by: Value = ":", *way: Value, **__: Value) -> Value:
    is_named = isinstance(by, str) or _is_names(by)
    keys = index(_required("sortrows", T), ":", by if is_named else np.abs(floats("sortrows", by)))
    signs = np.ones(1) if is_named else np.sign(floats("sortrows", by)).ravel()
    for words in (elements(texts("sortrows", x)) for x in way):
        if {*words} - {"ascend", "descend"}:
            raise OctaveError("sortrows: a table's direction is 'ascend' or 'descend'.")
        signs = np.where(np.array(words) == "ascend", 1.0, -1.0)
    order = sortrows(_ranks(variables(keys)), signs * np.arange(1, keys.shape[1] + 1), nargout=2)[1]
    return index(T, order, ":"), order


@method("table", "isequal", "isequaln")
def _equal(name: str, plain: _Plain, *xs: Value) -> Value:
    parts = [Cell([*variables(x).items(), row_names(x)]) if is_table(x) else x for x in xs]
    return (isequal if name == "isequal" else isequaln)(*parts)
