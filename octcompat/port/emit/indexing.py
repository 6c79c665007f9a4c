"""Reading and assigning with `()`, `{}` and fields."""

import ast
import keyword
from collections.abc import Iterator, Sequence
from dataclasses import replace

from octcompat.port.emit.code import (
    FLAT,
    Code,
    Share,
    as_int,
    call,
    converted,
    fill,
    integer,
    shifted,
    written,
)
from octcompat.port.emit.context import Context, Gap, inner
from octcompat.port.emit.growth import growths, moves_on
from octcompat.port.emit.numbers import range_bounds
from octcompat.port.emit.templates import Operand, operand_cases, spell
from octcompat.port.kinds import Kind
from octcompat.port.syntax import tree

_SLICE = frozenset({Kind("real", "r", True)})
_INT = frozenset({Kind("real", is_whole=True)})


def end(context: Context, node: tree.End) -> Code:
    if node not in context.flow.ends:
        raise Gap("'end' outside the subscripts of a variable.")
    step, position = context.flow.ends[node]
    if not context.is_pure(step.base):
        raise Gap("'end' in the result of a call. Assign the result to a variable first.")
    base, count = context.value(step.base), len(step.arguments)
    templates = {_extent(kind, base.rank(kind), position, count) for kind in base.kinds}
    if context.cases(node) and len(templates) == 1 and (template := templates.pop()):
        return Code(fill(template, base), _INT, is_int=True, node=node)
    place = [integer(position + 1), integer(count)] if count > 1 else []
    return Code(call("core.last", context.for_core(base), *place), _INT, is_int=True, node=node)


def _extent(kind: Kind, rank: int, position: int, count: int) -> str:
    if kind.type == "text":
        return "len({0})" if count == 1 and kind.holds_text else ""
    if not (kind.is_number or kind.type == "cell") or not rank:
        return ""
    if rank == 1:
        return "len({0})" if count == 1 or "cr"[min(position, 1)] == kind.shape else ""
    if kind.shape == "e":
        return ""
    if count == 1:
        return "{0}.size"
    return "" if rank != count else f"{{0}}.shape[{position}]" if position else "len({0})"


def _before_end(node: tree.Expression) -> int | None:
    """The k of `end - k`, or 0 for `end`."""
    match node:
        case tree.End():
            return 0
        case tree.Operation("minus", [tree.End(), tree.Number(float(k))]) if k % 1 == 0:
            return int(k)
    return None


def _slice(context: Context, node: tree.Operation) -> ast.expr | None:
    first, *_, limit = node.operands
    bounds = range_bounds([context.value(one) for one in node.operands])
    if bounds is None or (bounds[2:] and written(bounds[2]) is None):
        return None
    start, stop = (shifted(bound, -1) for bound in bounds[:2])
    if (k := _before_end(first)) is not None:
        start = integer(-1 - k)
    if (written(bounds[-1]) or 0) < 0 and bounds[2:]:  # counting down to 0 would wrap round
        is_unsure = isinstance(first, tree.Operation) or any(
            x.is_empty for x in context.kinds(node)
        )
        if (written(stop) or 0) < -1 or written(stop) is None or (is_unsure and k is None):
            return None
        return ast.Slice(
            None if k == 0 else start, None if written(stop) == -1 else stop, bounds[2]
        )
    match limit:
        case tree.Name() | tree.Operation("minus", [_, tree.Number(1.0)]):
            pass  # a count, or one less than a place
        case _ if any(kind.is_empty for kind in context.kinds(node)):
            stop = fill("max({0}, 0)", stop)
    to = stop if (k := _before_end(limit)) is None else integer(-k) if k else None
    return ast.Slice(None if written(start) == 0 else start, to, *bounds[2:])


def subscript(context: Context, node: tree.Expression, as_slice: bool = True) -> Code | None:
    """A subscript as NumPy takes it: counted from 0, and 1-D if it is a vector."""
    if isinstance(node, tree.Colon):
        return Code(ast.Slice(), _SLICE)
    if (k := _before_end(node)) is not None:
        return Code(integer(-1 - k), _INT, is_int=True)
    if (
        as_slice
        and isinstance(node, tree.Operation)
        and tree.is_range(node)
        and (found := _slice(context, node))
    ):
        return Code(found, _SLICE)
    code = converted(context.value(node), FLAT) or context.value(node)
    if code.is_always("logical", "rcm"):
        return code
    if not (code.is_always("real", "srcm") and code.is_whole):
        return None
    return replace(as_int(code), syntax=shifted(as_int(code).syntax, -1), upright=None)


def _is_all(code: Code) -> bool:
    return isinstance(part := code.syntax, ast.Slice) and not (
        part.lower or part.upper or part.step
    )


def _selections(
    base: Operand, subscripts: Sequence[Operand], alls: Sequence[bool]
) -> Iterator[str]:
    """Templates for `base(subscripts)`, each of which can also be assigned to."""
    places = [f"{{{k}}}" for k in range(1, len(subscripts) + 1)]
    arrays = [one for one in subscripts if one.rank and not one.is_slice]
    if base.kind.type == "text":
        if len(subscripts) == 1 and not arrays and not alls[0] and base.kind.holds_text:
            yield "{0}[{1}]"
    elif not (base.kind.is_number or (base.kind.type == "cell" and base.shape == "c")):
        return
    elif len(subscripts) == 1:
        mask = arrays[0] if arrays and arrays[0].kind.type == "logical" else None
        if base.rank == 1:
            yield "{0}[{1}]"
        elif base.rank == 2 and base.shape in "rc":
            yield "{0}[{1}, 0]" if base.shape == "c" else "{0}[0, {1}]"
        if base.shape == "m" and mask and mask.shape == "m":
            yield "{0}.T[{1}.T]"
        elif base.rank and not (mask and mask.shape == "m"):
            yield "{0}.T.flat[{1}]"
    elif any(one.rank > 1 for one in arrays):
        return
    elif base.rank == 1 and len(subscripts) == 2 and base.shape != "s":
        across = int(base.shape == "c")
        if alls[across] or subscripts[across].constant == 0:
            yield f"{{0}}[{places[1 - across]}]"
    elif base.rank == len(subscripts) and len(arrays) == 2 == base.rank:
        yield "{0}[np.ix_({1}, {2})]"
    elif (
        base.rank == len(subscripts)
        and len(arrays) < 2
        and (base.rank == 2 or not arrays or all(one.rank for one in subscripts))
    ):
        is_of_rows = base.rank == 2 and alls[1] and not alls[0]
        yield f"{{0}}[{', '.join(places[: 1 if is_of_rows else None])}]"


def _subscripts(context: Context, node: tree.Step) -> list[Code] | None:
    found = [code for one in node.arguments if (code := subscript(context, one))]
    return found if found and len(found) == len(node.arguments) else None


def _note_grid(context: Context, node: tree.Step, base: Code) -> None:
    if len(node.arguments) == 2 and any(k.shape in "src" for k in base.kinds):
        context.prefer_grid(node.base)


def element(context: Context, node: tree.Index) -> Code | None:
    """The plain form of `x(i, j)`."""
    base = context.value(node.base)
    if not context.cases(node) or not (found := _subscripts(context, node)):
        return None
    alls = list(map(_is_all, found))

    def rule(_: Kind, operands: Sequence[Operand]) -> Iterator[str]:
        if alls != [True]:
            yield from _selections(operands[0], operands[1:], alls)
        elif operands[0].kind.is_number:
            rank, shape = operands[0].rank, operands[0].shape
            yield from ["{0}"] * (rank < 2) + ["{0}.ravel()"] * (rank > 0 and shape in "src")
            yield from ['{0}.ravel(order="F")'] * (rank > 0) + ['np.ravel({0}, order="F")']

    if made := spell(context, node, [base, *found], rule, fixed=len(found) + 1):
        return made
    _note_grid(context, node, base)
    return None


def _attribute(base: Code, name: tree.Expression) -> ast.expr | None:
    if isinstance(name, tree.Text) and name.value.isidentifier() and name.value.isascii():
        is_safe = not keyword.iskeyword(name.value) and not name.value.startswith("__")
        return ast.Attribute(base.syntax, name.value) if is_safe else None
    return None


def _member(context: Context, node: tree.Step, base: Code, wanted: str = "") -> ast.expr | None:
    """`c[i]`, `s[i]` or `s.name`: a part that is the very object that its container holds."""
    if isinstance(node, tree.Field):
        return _attribute(base, node.arguments[0]) if base.is_always("struct", "s") else None
    found = _subscripts(context, node) or []
    scalars = [code for code in found if code.is_scalar]
    wanted = wanted or ("cell" if isinstance(node, tree.Braces) else "struct")
    if not (found and len(scalars) == len(found) and base.is_always(wanted)):
        return None
    if wanted == "struct":
        is_list = len(found) == 1 and base.is_always(wanted, "rc")
        return fill("{0}[{1}]", base, *found) if is_list else None
    ranks, shapes = {base.rank(k) for k in base.kinds}, {k.shape for k in base.kinds} - {"s", "e"}
    if ranks == {1} and len(found) == 2 and len(shapes) < 2:
        across = int(shapes == {"c"})
        found = [found[1 - across]] if written(found[across].syntax) == 0 else []
    if ranks == {2} and len(found) == 1 and shapes == {"c"}:
        return fill("{0}[{1}, 0]", base, *found)
    if ranks != {len(found)} or len(found) > 2:
        return None
    return fill("{0}[{1}]" if ranks == {1} else "{0}[{1}, {2}]", base, *found)


def deeper(shares: frozenset[Share]) -> frozenset[Share]:
    found = {Share(share.variable, share.level + 1) for share in shares}
    return frozenset(found | {Share(None)})


def member(context: Context, node: tree.Step, wanted: str = "") -> Code | None:
    """The plain form of `c{i}`, `s.name` or `s(i)`."""
    base, kinds = context.value(node.base), context.kinds(node)
    if not context.cases(node) or any(kind.type == "several" for kind in kinds):
        return None
    syntax = _member(context, node, base, wanted)
    return Code(syntax, kinds, shares=deeper(base.shares), node=node) if syntax else None


def general(context: Context, node: tree.Step, arguments: Sequence[Code], several: bool) -> Code:
    """With `several`, the list of all that `c{...}` or `s.name` gives."""
    base = context.for_core(context.value(node.base))
    name = {tree.Index: "index", tree.Braces: "content", tree.Field: "field"}[type(node)]
    shares = inner(base.shares) if name == "index" else deeper(base.shares)
    syntax = call(f"core.{name}{'s' * several}", base, *arguments)
    return Code(syntax, context.kinds(node), shares=shares, node=node)


def path(context: Context, target: tree.Expression) -> list[ast.expr]:
    """The steps of a target, as `core.assign` takes them."""
    if not isinstance(target, tree.Step):
        return []
    parts = [code.syntax for code in context.arguments(target.arguments)]
    is_text = isinstance(target.arguments[0], tree.Text) if parts else True
    is_alone = len(parts) == 1 and (isinstance(target, tree.Field) or not is_text)
    is_alone = is_alone and not isinstance(parts[0], ast.Starred)
    step = call("core.braces", *parts) if isinstance(target, tree.Braces) else None
    return [*path(context, target.base), step or (parts[0] if is_alone else ast.Tuple(parts))]


def depth_of(target: tree.Expression) -> int:
    return 1 + depth_of(target.base) if isinstance(target, tree.Step) else 0


def holder(context: Context, target: tree.Step) -> Code | None:
    """What a target is a part of, if that can be changed in place."""
    node = target.base
    while isinstance(node, tree.Step):
        if not member(context, node):
            return None
        node = node.base
    return context.value(target.base) if context.cases(target) else None


def assigned_member(context: Context, target: tree.Step, base: Code, value: Code) -> str | None:
    """The plain form of `c{i} = value` or `s.name = value`."""
    if isinstance(target, tree.Index):
        return None
    is_unset = any(case[1].type == "nothing" for case in context.cases(target))
    if is_unset and isinstance(target.base, tree.Step):
        return None
    # Assigning to a variable that has no value starts it as an empty struct or cell.
    base = replace(base, kinds=frozenset(k for k in base.kinds if k.type != "nothing"))
    if growths(context, target) == {"one"} and isinstance(target, tree.Braces):
        is_row = base.is_always("cell", "sre") and context.value(target.arguments[0]).is_scalar
        is_next = len(target.arguments) == 1 and moves_on(context, context.statement, target, ())
        return f"{base}.append({value})" if is_row and is_next else None
    if isinstance(target, tree.Braces) and growths(context, target) != {""}:
        return None
    place = _member(context, target, base)
    return f"{ast.unparse(place)} = {value}" if place else None


def assigned_element(
    context: Context, target: tree.Step, base: Code, value: Code
) -> tuple[ast.expr, Code] | None:
    """The two sides of the plain form of `x(i, j) = value`."""
    if not isinstance(target, tree.Index) or growths(context, target) != {""}:
        return None
    if not (found := _subscripts(context, target)) or not value.kinds:
        return None
    value = converted(value, FLAT) or value
    alls, offers = list(map(_is_all, found)), []
    for after, (before, *subscripts, new) in operand_cases(context, target, [base, *found, value]):
        is_kept = after.type == before.kind.type and new.kind.type in (after.type, "logical")
        is_empty = "e" in (new.shape, before.shape)
        if not (is_kept and after.is_number) or is_empty:
            return None
        # NumPy would broadcast a vector over a block, and Octave reshapes one to fit.
        rank = min(sum(bool(one.rank) for one in subscripts), before.rank)
        rank = rank if before.rank > 1 else int(any(x.rank for x in subscripts))
        if new.rank and (new.rank != rank or (rank > 1 and new.shape not in "mn")):
            return None
        offers.append(list(_selections(before, subscripts, alls)))
    for template in offers[0]:
        if all(template in offer for offer in offers):
            is_one_value = template == "{0}.T[{1}.T]" and value.is_scalar  # the order is no matter
            return fill("{0}[{1}]" if is_one_value else template, base, *found), value
    _note_grid(context, target, base)
    return None


def deleted(context: Context, target: tree.Step) -> Code | None:
    """The plain form of what is left after `x(i) = []` or `x(i, :) = []`."""
    parts = [k for k, one in enumerate(target.arguments) if not isinstance(one, tree.Colon)]
    if len(parts) != 1 or isinstance(target.base, tree.Step):
        return None
    if not (where := subscript(context, target.arguments[parts[0]], as_slice=False)):
        return None

    def rule(_: Kind, operands: Sequence[Operand]) -> Iterator[str]:
        base, count = operands[0], len(target.arguments)
        if base.kind.is_number and operands[1].rank < 2:
            if base.rank == 1 and (count == 1 or "cr"[parts[0] > 0] == base.shape):
                yield "np.delete({0}, {1})"
            elif base.rank == count == 2:
                yield f"np.delete({{0}}, {{1}}, axis={parts[0]})"

    return spell(context, target, [context.value(target.base), where], rule, fixed=2)
