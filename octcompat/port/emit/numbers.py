"""Plain rules for operators, concatenation, ranges and the functions of `core`."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from octcompat import core
from octcompat.port.emit.code import (
    CANONICAL,
    FLAT,
    GRID,
    Code,
    as_float,
    as_int,
    call,
    converted,
    fill,
    listed,
    number,
    shifted,
    written,
)
from octcompat.port.emit.context import Context, Level
from octcompat.port.emit.templates import Operand, Rule, broadcast_alike, operand_cases, spell
from octcompat.port.kinds import LARGE, Kind
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

# Whole numbers add and multiply without rounding, in any order.
_EXACT_IF_WHOLE = ("sum", "sumsq", "mean", "prod", "mtimes", "dot", "trace", "mod", "power")
_SAFE_ON_SCALARS = ("lt", "le", "gt", "ge", "eq", "ne", "plus", "minus", "mtimes")
_SKIP_NAN = ("max", "min", "unique", "median", "ismember", "setdiff", "any", "sign")
# These treat a row and a column alike, so `core` can be given a 1-D column.
_EITHER_WAY = ("round", "mod", "rem", "nthroot", "erf", "mode", "range", "factorial", "gamma")
_TAKE_COUNTS = ("zeros", "ones", "true", "false", "NaN", "nan", "Inf", "inf", "eye")
# Where the counts start, among the arguments of each function that has some.
_FIRST_COUNTS = dict.fromkeys(_TAKE_COUNTS, 0) | {"linspace": 2, "logspace": 2}
_FIRST_COUNTS |= dict.fromkeys(("reshape", "repmat", "circshift", "mpower"), 1)


def constant(syntax: ast.expr, node: tree.Node | None = None) -> Code:
    value = written(syntax)
    assert value is not None
    kind = Kind("real", is_whole=value % 1 == 0 and abs(value) < 2**53)
    kind = kind._replace(is_large=abs(value) >= LARGE)
    return Code(syntax, frozenset({kind}), is_int=isinstance(value, int), node=node)


def matrix(context: Context, node: tree.Matrix) -> Code:
    if not node.rows:
        return Code(listed([]), frozenset({Kind("real", "e", True, is_empty=True)}), node=node)
    rows = [[number(text) for text in row] for row in node.rows]
    values = [written(item) or 0 for row in rows for item in row]
    shape = "r" if len(rows) == 1 else "c" if len(rows[0]) == 1 else "m"
    kind = Kind("real", shape, all(value % 1 == 0 and abs(value) < 2**53 for value in values))
    is_int = all(isinstance(value, int) for value in values)
    targets = getattr(context.statement, "targets", [])
    counts = any(getattr(context.flow.variables.get(one), "counts", False) for one in targets)
    if is_int and not counts:  # so that a fraction assigned to an element is never cut off
        rows[0][0], is_int = number(repr(float(values[0]))), False
    nested = call("np.array", listed(map(listed, rows)))
    if shape == "m":
        return Code(nested, frozenset({kind}), is_int=is_int, node=node)
    flat = call("np.array", listed(item for row in rows for item in row))
    upright = nested if shape == "c" else None
    return Code(flat, frozenset({kind}), FLAT, is_int, node=node, upright=upright)


def _is_at_an_edge(name: str, result: Kind, operands: Sequence[Operand]) -> bool:
    """Whether it is a case in which NumPy's function parts from Octave's."""
    if name in ("linspace", "logspace", "polyval", "corrcoef") and not result.is_finite:
        return True
    if name in ("length", "corrcoef"):
        return operands[0].kind.is_empty and operands[0].rank > 1
    is_negative = result.is_empty and 0 not in [one.constant for one in operands]  # or may be
    return name in _FIRST_COUNTS and (is_negative or ("space" in name and result.shape == "s"))


def _from_table(context: Context, name: str) -> Rule:
    row = core.FUNCTIONS[name]

    def rule(result: Kind, operands: Sequence[Operand]) -> Iterator[str]:
        places = ", ".join(f"{{{k}}}" for k in range(len(operands)))
        is_either_way = name in _EITHER_WAY and all(one.fits("x") for one in operands)
        if name in _SKIP_NAN and any(x.kind.has_nan or x.kind.is_empty for x in operands[:1]):
            return
        if name in _SKIP_NAN and any(one.kind.has_nan for one in operands):
            return
        if _is_at_an_edge(name, result, operands):
            return
        if name == "mtimes" and context.level and all(map(Operand.fits, operands, "rk")):
            is_whole = result.is_whole and all(one.kind.is_whole for one in operands)
            yield from ["core.dot({0}, {1})"] * (not is_whole)
        if name == "mldivide" and operands[0].kind.is_square and not context.level:
            yield from ["np.linalg.solve({0}, {1})"] * (operands[1].shape in "cm")
        if name in ("eq", "ne") and all(one.kind[:2] == ("text", "s") for one in operands):
            yield "{0} == {1}" if name == "eq" else "{0} != {1}"
        for kinds, template, is_exact in row.spellings:
            if len(kinds) != len(operands) or not all(map(Operand.fits, operands, kinds)):
                continue
            paired = [one for one, letter in zip(operands, kinds, strict=True) if letter in "xb"]
            if not broadcast_alike(paired) or ("~" in template and not operands[0].rank):
                continue
            is_mixed = len({(one.kind.type, one.is_int) for one in operands}) > 1
            if is_mixed and template in ("max({0}, {1})", "min({0}, {1})"):
                continue  # the type of the result would depend on the values
            is_whole = name in _EXACT_IF_WHOLE and all(one.kind.is_whole for one in operands)
            is_exact |= is_whole and (result.is_whole or name == "mean")
            if is_exact or context.level is Level.PLAIN:
                yield template
            is_either_way |= set(kinds) <= set("xvs") and name not in ("transpose", "ctranspose")
        if is_either_way and any(x.is_flat_column for x in operands) and broadcast_alike(operands):
            yield f"core.{row.attribute}({places})"

    return rule


def _joining(name: str) -> Rule:
    along = "r" if name == "horzcat" else "c"

    def rule(result: Kind, operands: Sequence[Operand]) -> Iterator[str]:
        items = ", ".join(f"{{{k}}}" for k in range(len(operands)))
        if len(operands) == 2 and operands[0].shape == "e" and operands[0].kind.type == "real":
            is_vector = operands[1].fits("x") and operands[1].shape in ("s", along)
            yield from ["np.append({0}, {1})"] * is_vector
        if not all(one.fits("x") and one.rank <= 2 for one in operands):
            return
        if len(operands) == 1:
            yield "{0}"
        elif all(one.rank <= 1 and one.shape in ("s", along) for one in operands):
            ranks = [one.rank for one in operands]
            if not any(ranks):
                yield f"np.array([{items}])"
            elif all(ranks):
                yield f"np.concatenate([{items}])"
            yield "np.append({0}, {1})" if len(ranks) == 2 else f"np.hstack([{items}])"
        elif any(one.kind.is_empty and one.shape != "m" for one in operands):
            return  # Octave passes over an empty vector
        elif along == "c" and not any(one.is_flat_column for one in operands):
            if result.shape != "c" or all(one.rank == 2 for one in operands):
                yield f"np.vstack([{items}])"
        elif along == "r" and all(one.rank == 2 or one.is_flat_column for one in operands):
            is_upright = all(one.rank == 2 for one in operands)
            yield f"np.{'hstack' if is_upright else 'column_stack'}([{items}])"

    return rule


def _range(context: Context, node: tree.Node, codes: Sequence[Code]) -> Code | None:
    kinds = context.kinds(node)
    if not all(code.is_scalar for code in codes) or not all(k.type == "real" for k in kinds):
        return None
    layout = {**CANONICAL, "s": 1}
    if bounds := range_bounds(codes):
        return Code(call("np.arange", *bounds), kinds, layout, True, node=node)
    numbers = [written(code.syntax) for code in codes]
    if None in numbers or context.level is not Level.PLAIN:
        return None
    values = core.colon(*numbers)
    if getattr(values, "size", 0) < 2 or abs(values[-1] - numbers[-1]) > 1e-12 * abs(values[-1]):
        return None
    count = ast.Constant(len(values))
    return Code(call("np.linspace", codes[0], codes[-1], count), kinds, is_int=False, node=node)


def range_bounds(codes: Sequence[Code]) -> list[ast.expr] | None:
    """The arguments of `range` for `first:limit` or `first:step:limit`, if it holds integers."""
    first, *step, limit = codes
    if not all(code.is_scalar and code.is_whole for code in (first, *step)):
        return None
    stride = written(step[0].syntax) if step else 1
    if step and stride is None and step[0].is_int and limit.is_scalar and limit.is_whole:
        stop = fill("{0} + np.sign({1})", as_int(limit), step[0])
        return [as_int(first).syntax, stop, step[0].syntax]
    if not (stride and limit.is_scalar and all(kind.is_finite for kind in limit.kinds)):
        return None
    if not limit.is_whole:
        rounding = call("math.floor" if stride > 0 else "math.ceil", limit)
        limit = replace(limit, syntax=rounding, is_int=True)
    stop = shifted(as_int(limit).syntax, 1 if stride > 0 else -1)
    return [as_int(first).syntax, stop, *([as_int(step[0]).syntax] if stride != 1 else [])]


def _sized_alike(
    context: Context, node: tree.Node, name: str, arguments: list[tree.Expression]
) -> Code | None:
    """`zeros (size (x))` and the like, which are held as `x` is."""
    measured = as_call(arguments[-1])[1]
    if context.built_in(arguments[-1]) != "size" or len(measured) != 1:
        return None
    like, first, kinds = (
        context.value(measured[0]),
        context.value(arguments[0]),
        context.kinds(node),
    )
    if not (like.kinds and all(kind.is_number and kind.shape != "e" for kind in like.kinds)):
        return None
    is_array = all(like.rank(kind) for kind in like.kinds)
    shape = fill("{0}.shape" if is_array else "np.shape({0})", like)
    if name in ("zeros", "ones") and len(arguments) == 1:
        owner = context.parents.get(node)
        target = context.flow.variables.get(getattr(owner, "targets", [node])[0])
        is_safe = is_array or (target and not target.uses)  # a 0-D array can be changed in place
        syntax = fill(f"np.{name}({{0}}){'[()]' * (not is_safe)}", shape)
        return Code(syntax, kinds, like.layout, False, node=node)
    if name in ("rand", "randn") and len(arguments) == 1 and like.is_always("real", "m"):
        return Code(call(f"oc.{name}", ast.Starred(shape)), kinds, is_int=False, node=node)
    if name == "reshape" and len(arguments) == 2 and is_array and first.is_always("real", "rcmn"):
        syntax = fill('{0}.reshape({1}, order="F")', first, shape)
        return Code(syntax, kinds, like.layout, first.is_int, first.shares, node)
    return None


def _drawn(context: Context, node: tree.Node, name: str, codes: Sequence[Code]) -> Code | None:
    kinds, lead = context.kinds(node), int(name == "randi")
    sizes = codes[lead:]
    if name == "rng":
        options = {"dialect": ast.Constant("matlab")} if context.is_matlab else {}
        is_simple = all(code.is_scalar or code.is_always("text") for code in codes)
        return Code(call("oc.rng", *codes, **options), node=node) if is_simple else None
    if not kinds or not all(code.is_scalar for code in sizes) or len(sizes) > 2:
        return None
    if not all(kind.type == "real" and not kind.is_empty for kind in kinds):
        return None
    if name == "randperm":
        return Code(call("oc.randperm", *codes), kinds, {**CANONICAL, "s": 1}, True, node=node)
    if all(written(size.syntax) == 1 for size in sizes):
        return Code(call(f"oc.{name}", *codes[:lead]), kinds, is_int=bool(lead), node=node)
    made = Code(call(f"oc.{name}", *codes), kinds, GRID, bool(lead), node=node)
    is_vector = 1 in [written(size.syntax) for size in sizes]
    flat = converted(made, FLAT) if is_vector else None
    return (
        replace(flat, upright=flat.upright if flat.is_always("real", "c") else None)
        if flat
        else made
    )


def plain(
    context: Context, node: tree.Node, name: str, arguments: list[tree.Expression]
) -> Code | None:
    """The plain form of an operator, or of a function of `core` with one output."""
    codes = [context.value(one) for one in arguments]
    if arguments and context.cases(node) and (made := _sized_alike(context, node, name, arguments)):
        return made
    if name in ("rand", "randn", "randi", "randperm", "rng"):
        return _drawn(context, node, name, codes) if context.level < Level.GENERAL else None
    if not context.cases(node) and (made := _of_scalars(context, node, name, codes)):
        return made
    if not context.cases(node):
        is_named_value = not codes and name in core.FUNCTIONS
        rows = [x for x in core.FUNCTIONS[name].spellings if not x.kinds] if is_named_value else []
        return Code(fill(rows[0].template), context.kinds(node), node=node) if rows else None
    if name == "isfield" and codes[0].is_always("struct", "s") and type(arguments[-1]) is tree.Text:
        is_ours = not arguments[-1].value.startswith("_")
        return Code(call("hasattr", *codes), context.kinds(node), node=node) if is_ours else None
    if name == "colon":
        return _range(context, node, codes)
    if name in ("horzcat", "vertcat"):
        return _nested(spell(context, node, codes, _joining(name))) if codes else None
    if (
        name == "isempty"
        and all(k.type in ("real", "logical") for k in codes[0].kinds)
        and any(kind.shape == "e" for kind in codes[0].kinds)
    ):
        return Code(fill("np.size({0}) == 0", codes[0]), context.kinds(node), node=node)
    if (first := _FIRST_COUNTS.get(name)) is not None:
        is_count = [k >= first and c.is_scalar and c.is_whole for k, c in enumerate(codes)]
        if name != "mpower" or not codes[0].is_scalar:
            codes = [as_int(c) if counts else c for c, counts in zip(codes, is_count, strict=True)]
    if name in ("prod", "cumprod") and codes[0].is_int is not False and codes[0].is_whole:
        codes[0] = as_float(codes[0])  # integers would wrap round
    if name in ("power", "mpower") and _needs_float_base(context, node, codes):
        codes[0] = as_float(codes[0])
    return (
        spell(context, node, codes, _from_table(context, name)) if name in core.FUNCTIONS else None
    )


def _of_scalars(context: Context, node: tree.Node, name: str, codes: Sequence[Code]) -> Code | None:
    """A comparison or a sum in the part of a condition that the run never needed."""
    is_test = isinstance(context.statement, tree.Branch | tree.While)
    if not (is_test and name in _SAFE_ON_SCALARS and context.level < Level.GENERAL):
        return None
    is_branch = isinstance(context.statement, tree.Branch)
    owner = context.flow.ancestors[context.statement][-1] if is_branch else context.statement
    if not (context.is_reached(owner) and all(x.is_scalar and x.is_always("real") for x in codes)):
        return None
    kind = Kind("real") if name in ("plus", "minus", "mtimes") else Kind("logical", is_whole=True)
    syntax = fill(core.FUNCTIONS[name].spellings[0].template, *codes)
    return Code(syntax, frozenset({kind}), node=node)


def _needs_float_base(context: Context, node: tree.Node, codes: Sequence[Code]) -> bool:
    """NumPy refuses an integer to a negative power, and lets a large power wrap round."""
    if len(codes) != 2 or not all(code.kinds for code in codes):
        return False
    return any(
        all(x.kind.is_whole and (x.is_int is not False or x.fits("b")) for x in operands)
        and not (result.is_whole and 0 < (written(codes[1].syntax) or 0) <= 3)
        for result, operands in operand_cases(context, node, codes)
    )


def _nested(code: Code | None) -> Code | None:
    """`np.vstack` of rows that are each written out, as one `np.array`."""
    match code and code.syntax:
        case ast.Call(ast.Attribute(_, "vstack"), [ast.List(rows)]) if code:
            lists = [row.args[0] for row in rows if isinstance(row, ast.Call)
                     and ast.unparse(row.func) == "np.array" and not row.keywords
                     and isinstance(row.args[0], ast.List)
                     and not isinstance(row.args[0].elts[0], ast.List)]  # fmt: skip
            if len(lists) == len(rows):
                return replace(code, syntax=call("np.array", listed(lists)))
    return code


# For each function, the letters of its arguments and a template for each output.
_SEVERAL: dict[str, list[tuple[str, tuple[str, ...]]]] = {
    "size": [
        ("a", ("len({0})", "{0}.shape[1]")),
        ("k", ("len({0})", "1")),
        ("r", ("1", "len({0})")),
    ],
    "sort": [
        *((x, ("np.sort({0})", 'np.argsort({0}, kind="stable") + 1')) for x in ("v", 'v "ascend"')),
        ('v "descend"', ("np.sort({0})[::-1]", 'np.argsort(-{0}, kind="stable") + 1')),
    ],
    "meshgrid": [
        ("v v", ("np.meshgrid({0}, {1})[0]", "np.meshgrid({0}, {1})[1]")),
        ("v", ("np.meshgrid({0}, {0})[0]", "np.meshgrid({0}, {0})[1]")),
    ],
    "find": [("m", ("np.nonzero({0}.T)[1] + 1", "np.nonzero({0}.T)[0] + 1"))],
    **{
        name: [
            (letters, (f"np.{name}({{0}}{axis})", f"np.arg{name}({{0}}{axis}) + 1"))
            for letters, axis in (
                *(("v", ""), ("s", ""), ("k [] 1", ""), ("r [] 2", "")),
                *(("m", ", axis=0"), ("a [] 1", ", axis=0"), ("a [] 2", ", axis=1")),
            )
        ]
        for name in ("max", "min")
    },
}


def several(
    context: Context,
    name: str,
    codes: list[Code],
    targets: list[tree.Expression],
    positions: list[int],
) -> list[Code] | None:
    """A plain expression for each of the outputs at some positions."""
    made = []
    for position in positions:

        def rule(_: Kind, operands: Sequence[Operand], position: int = position) -> Iterator[str]:
            is_clean = name == "size" or not any(x.kind.has_nan for x in operands)
            for letters, templates in _SEVERAL.get(name, ()) if is_clean else ():
                kinds = letters.split()
                is_alike = len(kinds) == len(operands) and len(templates) == len(targets)
                if is_alike and all(map(Operand.fits, operands, kinds)):
                    yield templates[position]

        if not (code := spell(context, targets[position], codes, rule)):
            return None
        made.append(code)
    return made


def gathered(codes: Sequence[Code]) -> ast.expr:
    """The right side for some outputs, with `len(x), x.shape[1]` as `x.shape`, and the like."""
    match [code.syntax for code in codes]:
        case [ast.Call(ast.Name("len")), ast.Subscript(ast.Attribute(_, "shape") as shape)]:
            return shape
        case [ast.Subscript(ast.Call() as first, ast.Constant(0)), ast.Subscript(ast.Call())]:
            return first
    return ast.Tuple([code.syntax for code in codes])
