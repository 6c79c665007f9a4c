"""A piece of Python, with what is known of how it holds its value, and the ways to convert it."""

import ast
import copy
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from octcompat.port.flow import Variable
from octcompat.port.kinds import Kind
from octcompat.port.syntax import tree

# The number of NumPy dimensions in which each shape is held.
Layout: TypeAlias = Mapping[str, int]
CANONICAL: Layout = {"s": 0, "r": 1, "c": 2}  # core's rule
FLAT: Layout = {"s": 0, "r": 1, "c": 1}
VECTOR: Layout = {"s": 1, "r": 1, "c": 1}  # for a list whose length is sometimes 1
GRID: Layout = {"s": 2, "r": 2, "c": 2}  # for a matrix that happens to have one row
FOR_CORE: Layout = {"c": 2}  # core reads a scalar or a row in any number of dimensions


class Share(NamedTuple):
    """A value is the object `level` steps inside a variable or, if `is_inner`, holds parts of it.

    With no variable, the owner is unknown, but changes nothing.
    """

    variable: Variable | None
    level: int = 0
    is_inner: bool = False


@dataclass(frozen=True)
class Code:
    """Attributes
    ----------
    kinds
        What it was seen to give; nothing if that is unknown.
    is_int
        Whether its numbers are held as integers; None if they may be.
    node
        What it translates.
    upright
        The same value with a column as n x 1, if that has a better spelling than `x[:, None]`.
    """

    syntax: ast.expr
    kinds: frozenset[Kind] = frozenset()
    layout: Layout = field(default_factory=lambda: CANONICAL)
    is_int: bool | None = None
    shares: frozenset[Share] = frozenset()
    node: tree.Node | None = None
    upright: ast.expr | None = None

    def __str__(self) -> str:
        return ast.unparse(self.syntax)

    def rank(self, kind: Kind) -> int:
        if has_layout(kind):
            return self.layout.get(kind.shape, CANONICAL[kind.shape])
        return 1 if kind.type == "cell" and kind.shape in "sre" else kind.dimensions

    def then(self, template: str) -> "Code":
        return replace(self, syntax=fill(template, self), upright=None)

    def is_always(self, type: str, shapes: str = "srcmne") -> bool:
        return bool(self.kinds) and all(k.type == type and k.shape in shapes for k in self.kinds)

    @property
    def is_scalar(self) -> bool:
        """Whether it is always a Python or NumPy scalar."""
        return bool(self.kinds) and all(k.is_number and not self.rank(k) for k in self.kinds)

    @property
    def is_whole(self) -> bool:
        return bool(self.kinds) and all(kind.is_whole for kind in self.kinds)


def has_layout(kind: Kind) -> bool:
    if kind.type == "cell":
        return kind.shape == "c"
    return kind.type in ("real", "logical", "other") and kind.shape in "src"


class Digits(ast.Name):
    """A float as the script spells it."""


class Listed(ast.Call):
    """`np.array(x)` of a list, where the list alone often does."""


Digits.__name__, Listed.__name__ = "Name", "Call"  # by which `ast.unparse` knows them


@functools.cache
def _parsed(template: str, count: int) -> ast.expr:
    text = template.format(*(f"_{k}" for k in range(count)))
    return ast.parse(text, mode="eval").body


def fill(template: str, *parts: Code | ast.expr) -> ast.expr:
    """A template such as `{0} @ {1}` with its places filled. Brackets come where they must."""
    places = {f"_{k}": p.syntax if isinstance(p, Code) else p for k, p in enumerate(parts)}

    def built(node: object) -> object:
        if isinstance(node, list):
            return [built(item) for item in node]
        if isinstance(node, ast.Name) and node.id in places:
            return places[node.id]
        if not isinstance(node, ast.expr | ast.keyword):
            return node
        made = copy.copy(node)
        vars(made).update((name, built(part)) for name, part in ast.iter_fields(node))
        return _tidied(made)

    made: ast.expr = built(_parsed(template, len(parts)))  # type: ignore[assignment]
    return made


def _tidied(node: ast.AST) -> ast.AST:
    match node:
        case ast.Call(
            ast.Attribute(ast.Name("np"), "sum" | "mean" | "max" | "min" | "any" | "all"),
            [ast.Call(ast.Attribute(whole, "ravel"), [])],
            [],
        ):
            node.args = [whole]
        case ast.Call(ast.Name("len") | ast.Attribute(ast.Name("np" | "plt" | "core"))):
            node.args = [x.args[0] if isinstance(x, Listed) else x for x in node.args]
        case ast.UnaryOp(
            ast.Not(), ast.Compare(left, [ast.Eq() | ast.Is() | ast.In() as sign], rest)
        ):
            opposite = {ast.Eq: ast.NotEq, ast.Is: ast.IsNot, ast.In: ast.NotIn}[type(sign)]
            return ast.Compare(left, [opposite()], rest)
        case ast.UnaryOp(ast.Not(), ast.Call(ast.Name("bool"), [test])):
            return ast.UnaryOp(ast.Not(), test)
        case ast.Subscript(
            ast.Call(ast.Attribute(ast.Name("np"), "zeros" | "ones") as maker, [count], []),
            ast.Constant(None),
        ) if not isinstance(count, ast.Tuple | ast.Attribute):
            return ast.Call(maker, [ast.Tuple([ast.Constant(1), count])], [])
        case ast.UnaryOp(ast.Not(), ast.Compare(left, [ast.IsNot()], rest)):
            return ast.Compare(left, [ast.Is()], rest)
    return node


def call(function: str, *parts: Code | ast.expr, **options: Code | ast.expr) -> ast.expr:
    places = [f"{{{k}}}" for k in range(len(parts))]
    places += [f"{name}={{{k}}}" for k, name in enumerate(options, len(parts))]
    return fill(f"{function}({', '.join(places)})", *parts, *options.values())


def listed(parts: Iterable[Code | ast.expr]) -> ast.List:
    return ast.List([part.syntax if isinstance(part, Code) else part for part in parts])


def integer(n: int) -> ast.expr:
    return ast.Constant(n) if n >= 0 else ast.UnaryOp(ast.USub(), ast.Constant(-n))


def number(text: str) -> ast.expr:
    """A real number from a script."""
    if text.startswith("-"):
        return ast.UnaryOp(ast.USub(), number(text[1:]) if float(text) else Digits("0.0"))
    if text.isdigit() and len(text) < 16:
        return ast.Constant(int(text))
    return Digits(f"{text}.0" if text.isdigit() else text)


def written(node: ast.expr) -> float | None:
    """The value of a number that is written out."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return found if (found := written(node.operand)) is None else -found
    if isinstance(node, Digits):
        return float(node.id)
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None


def _items(node: ast.expr) -> list[float] | None:
    """The numbers of a vector that is written out."""
    match node:
        case ast.Call(ast.Attribute(ast.Name("np"), "array"), [ast.List(items)], []):
            found = [x for x in map(written, items) if x is not None]
            return found if len(found) == len(items) else None
    return None


def shifted(node: ast.expr, by: int) -> ast.expr:
    """`node + by`, for whole numbers, with the constants gathered."""
    if (found := written(node)) is not None:
        return integer(int(found) + by)
    if (items := _items(node)) is not None:
        return listed(integer(int(item) + by) for item in items)
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, ast.Constant(int(n))):
            node, by = left, by + (n if isinstance(sign, ast.Add) else -n)
        case ast.BinOp(ast.Constant(int(n)), ast.Add(), right):
            node, by = right, by + n
        case ast.Call(ast.Attribute(ast.Name("np"), "arange"), [first, stop], []):
            return call("np.arange", shifted(first, by), shifted(stop, by))
    return fill("{0} + {1}" if by > 0 else "{0} - {1}", node, integer(abs(by))) if by else node


def as_int(code: Code) -> Code:
    """Whole numbers, held as integers. A scalar that is not whole loses its fraction."""
    if code.is_int and not code.is_always("logical"):
        return code
    syntax = code.syntax
    if (found := written(syntax)) is not None:
        syntax = integer(int(found))
    elif (items := _items(syntax)) is not None:
        syntax = call("np.array", listed(integer(int(item)) for item in items))
    elif code.is_scalar:
        syntax = call("int", syntax)
    else:
        syntax = fill("{0}.astype(int)" if _is_array(code) else "np.int64({0})", code)
    return replace(code, syntax=syntax, is_int=True, upright=None, shares=frozenset())


def as_float(code: Code) -> Code:
    """Numbers or logicals, held as floats in an array of their own."""
    if (found := written(code.syntax)) is not None:
        syntax: ast.expr = number(repr(float(found)))
    elif code.is_scalar:
        syntax = call("float", code)
    elif isinstance(made := code.syntax, ast.Call) and ast.unparse(made.func) in _TAKE_A_TYPE:
        syntax = ast.Call(made.func, made.args, [ast.keyword("dtype", ast.Name("float"))])
    else:
        syntax = fill("{0}.astype(float)" if _is_array(code) else "np.multiply({0}, 1.0)", code)
    kinds = frozenset(k._replace(type="real") if k.is_number else k for k in code.kinds)
    return Code(syntax, kinds, code.layout, False, node=code.node)


_TAKE_A_TYPE = ("np.array", "np.arange")


def _is_array(code: Code) -> bool:
    return all(kind.is_number and kind.shape != "e" and code.rank(kind) for kind in code.kinds)


def flattened(node: ast.expr) -> ast.expr | None:
    """A column as 1-D, where that takes less to write."""
    match node:
        case ast.Subscript(base, ast.Tuple([ast.Slice(None, None, None), ast.Constant(None)])):
            return base
        case ast.Call(function, args, [*others, ast.keyword("keepdims")]):
            return ast.Call(function, args, others)
        case ast.Call(
            ast.Attribute(ast.Name("np")) as function,
            [ast.Tuple([rows, ast.Constant(1)]), *rest],
            [],
        ) if function.attr in ("zeros", "ones", "full"):
            return ast.Call(function, [rows, *rest], [])
    return None


# A template, the shapes that it is for, and the ranks that it makes of ranks 0, 1 and 2.
_CONVERSIONS: tuple[tuple[str, str, tuple[int | None, ...]], ...] = (
    ("{0}.ravel()", "src", (None, 1, 1)),
    ("{0}[:, None]", "sc", (None, 2, None)),
    ("{0}[None]", "sr", (None, 2, None)),
    ("{0}.item()", "s", (None, 0, 0)),
    ("np.ravel({0})", "src", (1, 1, 1)),
    ("np.reshape({0}, (-1, 1))", "sc", (2, 2, 2)),
    ("np.atleast_2d({0})", "srm", (2, 2, 2)),
    ("np.squeeze({0})", "rcm", (None, 1, 1)),
)


def converted(code: Code, layout: Layout) -> Code | None:
    """The value in another layout, or None if no one conversion suits all its kinds."""
    wanted = {k: layout[k.shape] for k in code.kinds if has_layout(k) and k.shape in layout}
    if all(code.rank(kind) == rank for kind, rank in wanted.items()):
        return code
    if code.upright and all(k.shape == "c" and rank == 2 for k, rank in wanted.items()):
        return replace(code, syntax=code.upright, layout=CANONICAL, upright=None)
    if not all(has_layout(kind) or kind.shape == "m" for kind in code.kinds):
        return None
    for template, shapes, ranks in _CONVERSIONS:
        found = {k: ranks[code.rank(k)] for k in code.kinds if k.shape in shapes}
        is_possible = len(found) == len(code.kinds) and None not in found.values()
        if is_possible and all(found[kind] == rank for kind, rank in wanted.items()):
            made = {**code.layout, **{kind.shape: found[kind] or 0 for kind in found}}
            is_flattening = template == "{0}.ravel()" and code.rank(next(iter(found))) == 2
            syntax = (is_flattening and flattened(code.syntax)) or fill(template, code)
            return replace(
                code, syntax=syntax, layout=made, upright=code.syntax if is_flattening else None
            )
    return None
