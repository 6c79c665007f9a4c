"""Plain rules for tables, models and the functions of `octcompat` itself."""

import ast
import functools
import keyword
from collections.abc import Sequence
from dataclasses import replace

from octcompat import general
from octcompat.port.emit import indexing
from octcompat.port.emit.code import (
    CANONICAL,
    FLAT,
    GRID,
    VECTOR,
    Code,
    Layout,
    Share,
    as_int,
    call,
    converted,
    fill,
    listed,
)
from octcompat.port.emit.context import Context, Level
from octcompat.port.flow import Variable
from octcompat.port.kinds import Kind
from octcompat.port.program import BuiltIn
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call


def _by_name(table: dict[str, str]) -> dict[str, str]:
    return {name: key for key, names in table.items() for name in names.split()}


# How `oc` holds each output or property: as a vector, a grid, a scalar or an object.
_LAYOUTS: dict[str, Layout] = {"v": VECTOR, "g": GRID, "s": FLAT, "o": CANONICAL}
_OUTPUTS = _by_name({
    "o": "fitcnet fitrnet fcnntrain compact crossval cvpartition repartition summary loadmodel "
    "savemodel gscatter confusionchart sortClasses plotPartialDependence",
    "s": "loss edge resubLoss resubEdge kfoldLoss kfoldEdge",
    "vgg": "predict resubPredict kfoldPredict fcnnpredict",
    "vvv": "test training margin resubMargin kfoldMargin grp2idx dividerand",
    "gv": "confusionmat",
    "gvv": "partialDependence zscore",
    "vvvsv": "perfcurve",
})  # fmt: skip
_PROPERTIES = _by_name({
    "v": "Y W RowsUsed ClassNames PredictorNames ExpandedPredictorNames CategoricalPredictors Mu "
    "Sigma Prior LayerSizes Activations ClassLabels",
    "g": "X Cost NormalizedValues",
    "s": "NumObservations NumPredictors NumTestSets KFold TrainSize TestSize IterationLimit",
    "o": "ResponseName ScoreTransform ResponseTransform OutputLayerActivation Solver Type "
    "Partition TrainingHistory ConvergenceInfo",
})  # fmt: skip
# How many arguments come before any name and value. By default it is two.
_LEADING = _by_name({"1": "cvpartition crossval kfoldLoss kfoldEdge resubLoss", "99": "fcnntrain"})
_LEADING |= dict.fromkeys(
    ("fcnnpredict", "gscatter", "zscore", "test", "training", "savemodel"), "99"
)
_NAMED_AFTER_ARGUMENTS = ("table", "array2table", "cell2table", "addvars")
_READ_ONLY = frozenset({Share(None)})


def plain(context: Context, node: tree.Expression) -> Code | None:
    """The plain form of a call, an operator or an index, which is asked for before any other."""
    if not context.cases(node):
        return None
    if found := outputs(context, node, [node]):
        made: Code | None = replace(found[1][0], syntax=found[0])
    elif isinstance(node, tree.Operation):
        made = _compared(context, node, node.name, node.operands)
    elif name := context.built_in(node):
        made = _built_in(context, node, name, as_call(node)[1])
    elif isinstance(node, tree.Step) and not context.callee(node):
        made = _part(context, node)
    else:
        return None
    return made if made and (node not in context.stiff or converted(made, CANONICAL)) else None


def _held(context: Context, node: tree.Node, syntax: ast.expr, letter: str) -> Code | None:
    """A value as `oc` or pandas gives it, unless the other rules would mistake it."""
    kinds = context.kinds(node)
    for kind in kinds:
        is_known = kind.is_number and letter != "o" and kind.shape != "e"
        if kind.type == "cell":  # an array of `str`, which would cut a longer text short
            is_known = kind.holds_text and not kind.is_empty and not _assigns_to_cells(context)
        elif not kind.is_number:
            is_known = kind.type != "text" or kind.shape in "sr"
        if not is_known:
            return None
    return Code(syntax, kinds, _LAYOUTS[letter], node=node)


@functools.lru_cache(1)
def _assigns_to_cells(context: Context) -> bool:
    return any(
        kind.type == "cell" and kind.holds_text
        for node in context.program.sites if isinstance(node, tree.Assign)
        for target in node.targets if isinstance(target, tree.Index | tree.Braces)
        for kind in context.kinds(target.base)
    )  # fmt: skip


@functools.lru_cache(1)
def _takes_rows_from_cells(context: Context) -> bool:
    items = (node for node in context.program.sites if isinstance(node, tree.Braces))
    return any(kind[:2] == ("real", "r") for node in items for kind in context.kinds(node))


def _has(context: Context, node: tree.Expression, type: str, shapes: str = "srcm") -> bool:
    kinds = context.value(node).kinds if isinstance(node, tree.Text) else context.kinds(node)
    return bool(kinds) and all(kind.type == type and kind.shape in shapes for kind in kinds)


def _is_texts(context: Context, node: tree.Expression, shapes: str = "src") -> bool:
    return _has(context, node, "cell", shapes) and all(k.holds_text for k in context.kinds(node))


def _flat(context: Context, node: tree.Expression) -> Code:
    code = context.value(node)
    match node, code.syntax:
        case tree.Matrix(), ast.Call(_, [ast.List() as items], []) if code.is_always("real", "r"):
            whole = as_int(code).syntax if code.is_whole else None
            return replace(code, syntax=whole.args[0] if isinstance(whole, ast.Call) else items)
    return converted(code, FLAT) or code


def _word(node: tree.Expression) -> str:
    return node.value if isinstance(node, tree.Text) else ""


# Calls of `oc`, and of methods.


def method(context: Context, node: tree.Expression) -> Code | None:
    """`x.name` before brackets, where `x` may be an object whose method must wait for them."""
    if not isinstance(node, tree.Field) or _word(node.arguments[0]) not in general.FUNCTIONS:
        return None
    kinds = context.kinds(node.base)
    if (kinds and all(k.type != "object" for k in kinds)) or node not in context.called:
        return None
    base, name = context.for_core(context.value(node.base)), context.value(node.arguments[0])
    shares = indexing.deeper(base.shares)
    return Code(call("general.method", base, name), context.kinds(node), shares=shares)


def outputs(
    context: Context, node: tree.Expression, targets: Sequence[tree.Expression]
) -> tuple[ast.expr, list[Code]] | None:
    """A call of a function or a method of `oc`, and how each of its results is held."""
    callee, arguments, owner = context.callee(node), as_call(node)[1], None
    name = callee.name if isinstance(callee, BuiltIn) and callee.module == "general" else ""
    field = node.base if isinstance(node, tree.Index) else node
    if isinstance(field, tree.Field) and _has(context, field.base, "object", "s"):
        name, owner = _word(field.arguments[0]), field.base
        arguments = [] if field is node else node.arguments  # type: ignore[attr-defined]
    letters = _OUTPUTS.get(name, "")
    is_seen = any(map(context.cases, targets or arguments))
    if not (letters and is_seen) or len(targets) > len(letters):
        return None
    kinds = frozenset().union(*map(context.kinds, arguments))
    if any(k.type in ("handle", "several") or (k.type == "object" and k.shape != "s")
           or (k.type == "text" and k.shape in "cm") for k in kinds):  # fmt: skip
        return None
    if not _is_as_usual(context, name, arguments, targets):
        return None
    results = [
        _held(context, one, ast.Name("_"), letter)
        for one, letter in zip(targets, letters, strict=False)
    ]
    if len(held := list(filter(None, results))) < len(targets):
        return None
    count, options = len(arguments), dict[str, Code | ast.expr]()
    while count - 2 + bool(owner) >= int(_LEADING.get(name, 2)):
        word = _word(arguments[count - 2]) if count > 1 else ""
        if (
            not (word.isascii() and word.isidentifier())
            or keyword.iskeyword(word)
            or word in options
        ):
            break
        options, count = {word: _flat(context, arguments[count - 1])} | options, count - 2
    options |= {"nargout": ast.Constant(len(targets))} if len(targets) > 1 else {}
    made = call(f"oc.{name}", *(_flat(context, one) for one in arguments[:count]), **options)
    if owner and isinstance(made, ast.Call):
        made.func = ast.Attribute(context.value(owner).syntax, name)
    return made, held


def _is_as_usual(
    context: Context, name: str, arguments: list[tree.Expression], targets: Sequence[tree.Node]
) -> bool:
    """Whether the results are held as `_OUTPUTS` says."""
    if name == "zscore":
        return len(arguments) < 3 and _has(context, arguments[0], "real", "m")
    if name.startswith("fcnn"):  # a layer of one neuron is a row, which `oc` keeps 2-D
        return not _takes_rows_from_cells(context)
    if name == "kfoldPredict":  # logical labels with gaps are pandas' own
        return not any(k.has_nan for one in targets[:1] for k in context.kinds(one))
    is_each = "individual" in [_word(one).lower() for one in arguments]
    return not (is_each and any(k.shape == "s" for one in targets for k in context.kinds(one)))


# Parts of objects, tables and categoricals.


def _part(context: Context, node: tree.Step) -> Code | None:
    base, word = node.base, _word(node.arguments[0]) if node.arguments else ""
    inner = _word(base.arguments[0]) if isinstance(base, tree.Field) else ""
    made = None
    if isinstance(node, tree.Field) and _is_loaded_flat(context, context.flow.variables.get(base)):
        made = _held(context, node, ast.Attribute(context.value(base).syntax, word), "s")
    elif isinstance(base, tree.Field) and _has(context, base.base, "table"):
        if (inner, word) == ("Properties", "VariableNames"):
            syntax = fill("{0}.columns.tolist()", context.value(base.base))
            return Code(syntax, context.kinds(node))
    elif isinstance(base, tree.Field) and _has(context, base.base, "object", "s"):
        is_item = isinstance(node, tree.Braces) and len(node.arguments) == 1
        if is_item and inner in ("LayerWeights", "LayerBiases", "Trained"):
            place, owner = indexing.subscript(context, node.arguments[0]), context.value(base.base)
            if place and place.is_scalar:
                made = _held(context, node, fill(f"{{0}}.{inner}[{{1}}]", owner, place), "g")
    if isinstance(node, tree.Field) and _has(context, base, "object", "s") and word in _PROPERTIES:
        syntax = ast.Attribute(context.value(base).syntax, word)
        made = _held(context, node, syntax, _PROPERTIES[word])
        made = made and replace(made, is_int=True if _PROPERTIES[word] == "s" else None)
    elif isinstance(node, tree.Field) and _has(context, base, "table"):
        is_column = all(kind.shape in "sc" for kind in context.kinds(node))
        if (
            is_column
            and _has(context, node.arguments[0], "text")
            and word not in ("Properties", "Row", "Variables")
        ):
            ending = ".array" if _has(context, node, "categorical") else ".to_numpy()"
            ending = ".to_numpy(na_value='')" if _is_texts(context, node) else ending
            parts = context.value(base), context.value(node.arguments[0])
            column = fill(f"{{0}}[{{1}}]{ending}", *parts)
            is_text = _is_texts(context, node)  # as objects, so of any length
            made = (
                Code(column, context.kinds(node), VECTOR)
                if is_text
                else _held(context, node, column, "v")
            )
    elif _has(context, base, "table") and len(node.arguments) == 2:
        if (chosen := _selection(context, base, *node.arguments)) is None:
            return None
        return (
            _numbers(context, node, chosen)
            if isinstance(node, tree.Braces)
            else Code(chosen, context.kinds(node))
        )
    elif _has(context, base, "categorical") and _has(context, node, "categorical"):
        is_of_rows = node.arguments and all(type(x) is tree.Colon for x in node.arguments[1:])
        if is_of_rows and (rows := _places(context, node.arguments[0])):
            return Code(fill("{0}[{1}]", context.value(base), rows), context.kinds(node))
    return made and replace(made, shares=_READ_ONLY)


def _is_loaded_flat(context: Context, variable: Variable | None) -> bool:
    """Whether it holds a file of which only numbers and columns of text are read, each by name."""
    if not variable or len(variable.targets) != 1 or variable.keyword:
        return False
    loading = getattr(context.flow.owners[variable.targets[0]], "value", None)
    if not loading or context.built_in(loading) != "load" or not variable.uses:
        return False
    for statement in (loading, *variable.uses):
        owner = context.flow.owners.get(statement, context.flow.owners[variable.targets[0]])
        if context.levels.get(owner) is Level.GENERAL or not isinstance(owner, tree.Assign):
            return False
        if statement is loading:
            continue
        part = owner.value
        name = (
            _word(part.arguments[0])
            if isinstance(part, tree.Field) and part.base is statement
            else ""
        )
        is_known = _has(context, part, "real", "srcmn") or _is_texts(context, part, "c")
        if keyword.iskeyword(name) or not (
            name and is_known and _held(context, part, ast.Name("_"), "s")
        ):
            return False
    return True


def _places(context: Context, node: tree.Expression) -> Code | None:
    """A subscript for pandas, with which even one row stays a table."""
    found = indexing.subscript(context, node)
    if found is None or any(found.rank(kind) > 1 for kind in found.kinds):
        return None
    return replace(found, syntax=listed([found])) if found.is_scalar else found


def _selection(
    context: Context, base: tree.Expression, rows: tree.Expression, columns: tree.Expression
) -> ast.expr | None:
    is_named = _is_texts(context, columns) or _has(context, columns, "text", "sr")
    down = _places(context, rows)
    across = _flat(context, columns) if is_named else _places(context, columns)
    if not (down and across):
        return None
    made = context.value(base).syntax
    if not is_named and not isinstance(columns, tree.Colon):
        return fill("{0}.iloc[{1}, {2}]", made, down, across)
    if not isinstance(rows, tree.Colon):
        made = fill("{0}[{1}]" if down.is_always("logical") else "{0}.iloc[{1}]", made, down)
    if is_named:
        return fill("{0}[[{1}]]" if across.is_always("text") else "{0}[{1}]", made, across)
    return made


def _numbers(context: Context, node: tree.Expression, table: ast.expr) -> Code | None:
    if not _has(context, node, "real"):
        return None
    return Code(fill("{0}.to_numpy(float)", table), context.kinds(node), GRID, False, _READ_ONLY)


def _is_column(context: Context, node: tree.Expression) -> bool:
    types = ("real", "logical", "categorical")
    return _is_texts(context, node, "c") or any(_has(context, node, one, "c") for one in types)


def with_variable(context: Context, target: tree.Step, value: tree.Expression) -> Code | None:
    """The plain form of a table after `T.name = value`."""
    name = _word(target.arguments[0]) if isinstance(target, tree.Field) else ""
    is_usable = (
        name.isidentifier() and not keyword.iskeyword(name) and name not in ("self", "Variables")
    )
    if not (is_usable and context.cases(value) and isinstance(target.base, tree.Name)):
        return None
    if not (_has(context, target.base, "table") and _is_column(context, value)):
        return None
    syntax = fill(f"{{0}}.assign({name}={{1}})", context.value(target.base), _flat(context, value))
    return Code(syntax, frozenset({Kind("table", "m")}))


# Functions and operators of `core` that pandas or an array of `str` has too.


def _compared(
    context: Context, node: tree.Expression, name: str, sides: list[tree.Expression]
) -> Code | None:
    if (
        name not in ("eq", "ne", "strcmp")
        or len(sides) != 2
        or not _has(context, node, "logical", "c")
    ):
        return None
    for one in sides:
        is_array = (
            _is_texts(context, one, "c") if name == "strcmp" else _has(context, one, "categorical")
        )
        if not (is_array or _has(context, one, "text", "sr")):
            return None
    codes = [_flat(context, one) for one in sides]
    if any(kind.type == "cell" and code.rank(kind) > 1 for code in codes for kind in code.kinds):
        return None
    syntax = fill("{0} != {1}" if name == "ne" else "{0} == {1}", *codes)
    return Code(syntax, context.kinds(node), FLAT, False)


def _built_in(
    context: Context, node: tree.Expression, name: str, arguments: list[tree.Expression]
) -> Code | None:
    kinds, count = context.kinds(node), len(arguments)
    if count == 1 and _has(context, arguments[0], "table"):
        table = context.value(arguments[0])
        if template := {"height": "len({0})", "width": "{0}.shape[1]"}.get(name):
            return Code(fill(template, table), kinds, is_int=True)
        return _numbers(context, node, table.syntax) if name == "table2array" else None
    target = context.statement.targets[0] if isinstance(context.statement, tree.Assign) else node
    if name == "load" and _is_loaded_flat(context, context.flow.variables.get(target)):
        return Code(call("oc.load", *map(context.value, arguments)), kinds)
    if name == "load" and _has(context, node, "real", "rcm"):
        return Code(call("oc.load", *map(context.value, arguments)), kinds, FLAT, is_int=False)
    if name == "readtable" and count == 1:
        return Code(call("oc.readtable", context.value(arguments[0])), kinds)
    if name == "categorical" and count == 1:
        is_whole = _has(context, arguments[0], "real", "c") and context.value(arguments[0]).is_whole
        is_text = _is_texts(context, arguments[0], "c")
        if is_whole or (is_text and not any(k.has_nan for k in context.kinds(arguments[0]))):
            return Code(call("pd.Categorical", _flat(context, arguments[0])), kinds)
    is_named = count > 2 and _word(arguments[-2]).lower() == "variablenames"
    columns, names = (arguments[:-2], arguments[-1]) if is_named else (arguments, None)
    if name == "array2table" and names and count == 3 and _has(context, columns[0], "real", "m"):
        matrix = context.owned(context.value(columns[0]))
        return Code(call("pd.DataFrame", matrix, columns=_flat(context, names)), kinds)
    if name == "table" and columns and all(_is_column(context, one) for one in columns):
        keys = [_word(one) for row in getattr(names, "rows", ()) for one in row]
        keys = keys if names else _input_names(context, columns)
        if all(keys) and len(set(keys)) == len(columns):
            values = [_flat(context, one).syntax for one in columns]
            return Code(call("pd.DataFrame", ast.Dict([*map(ast.Constant, keys)], values)), kinds)
    return _compared(context, node, name, arguments)


def _input_names(context: Context, arguments: Sequence[tree.Expression]) -> list[str]:
    return [as_call(one)[0] if one in context.flow.variables else "" for one in arguments]


def options(context: Context, name: str, arguments: list[tree.Expression]) -> dict[str, ast.expr]:
    """What `core` must be told, where Octave looks at the text of a call."""
    if name not in _NAMED_AFTER_ARGUMENTS or any("VariableNames" in _word(x) for x in arguments):
        return {}
    names = " ".join(_input_names(context, arguments)).rstrip().split(" ")
    return {"inputnames": listed(map(ast.Constant, names))} if any(names) else {}


def opening(context: Context, script: tree.Function) -> list[str]:
    """The statistics package changes the display of cells, so a script that shows one loads it."""
    routines = [one for one in context.program.used_by(script) if isinstance(one, tree.Function)]
    shown = [
        part
        for routine in (script, *routines) for node in routine.walk()
        if isinstance(node, tree.Evaluate)
        for part in [node.value] * node.is_shown
        + as_call(node.value)[1] * ("disp" in context.built_in(node.value))
    ]  # fmt: skip
    is_needed = any(
        kind.type in ("cell", "several") for one in shown for kind in context.kinds(one)
    )
    is_needed |= bool(shown) and not context.seen.reached
    return ['core.pkg("load", "statistics")'] * (
        is_needed and context.program.loads_statistics(script)
    )
