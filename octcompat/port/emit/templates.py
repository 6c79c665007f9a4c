"""Choosing a plain spelling that suits every case that the run saw.

A rule offers templates for one case. NumPy itself, on tiny stand-in arrays, then tells how each one
holds its result: in how many dimensions, in which type, and whether as a view.
"""

import ast
import functools
import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from octcompat import core
from octcompat.port.emit.code import (
    CANONICAL,
    FLAT,
    FOR_CORE,
    Code,
    Listed,
    as_float,
    converted,
    fill,
    flattened,
    has_layout,
    written,
)
from octcompat.port.emit.context import Context
from octcompat.port.kinds import Kind
from octcompat.port.syntax import tree


class Operand(NamedTuple):
    """An operand in one case. `constant` is its value, if that is written out."""

    kind: Kind
    rank: int
    is_int: bool | None = None
    constant: float | str | None = None
    is_slice: bool = False

    @property
    def shape(self) -> str:
        return self.kind.shape

    @property
    def is_flat_column(self) -> bool:
        return self.shape == "c" and self.rank == 1

    def fits(self, letter: str) -> bool:
        """Whether it is what a letter of `core.Spelling` asks for."""
        kind, rank = self.kind, self.rank
        if letter.startswith('"'):
            return self.constant == letter.strip('"')
        if letter in "tc":
            is_row = kind.shape in "sre" and (letter == "c" or kind.holds_text)
            return kind.type == ("text" if letter == "t" else "cell") and is_row
        if letter == "[]" or letter.isdigit():
            return kind.shape == "e" if letter == "[]" else self.constant == int(letter)
        if kind.type == "cell":
            return False
        return kind.is_number and kind.shape != "e" and {
            "s": rank == 0, "n": rank == 0 and kind.is_whole, "v": rank == 1,
            "r": rank == 1 and kind.shape != "c", "k": rank == 1 and kind.shape != "r",
            "m": kind.shape == "m", "a": rank == 2, "x": True, "b": kind.type == "logical",
        }[letter]  # fmt: skip


Rule = Callable[[Kind, Sequence[Operand]], Iterable[str]]


def broadcast_alike(operands: Iterable[Operand]) -> bool:
    """Whether NumPy pairs up the elements as Octave does."""
    arrays = [one for one in operands if one.rank and one.kind.is_number]
    if any(one.is_flat_column for one in arrays):
        return all(one.rank == 1 and one.shape != "r" for one in arrays)
    return all(one.rank <= 2 for one in arrays) or len({one.rank for one in arrays}) == 1


class _Held(NamedTuple):
    type: str
    rank: int
    is_int: bool
    views: frozenset[int]


def _stand_in(operand: Operand, is_int: bool, size: int, is_subscript: bool) -> object:
    kind = operand.kind
    if operand.is_slice:
        return slice(None)
    if kind.shape == "e" and kind.is_number:
        return []
    if kind.type == "text" or (kind.type == "cell" and kind.shape in "sre"):
        return "ab" if kind.type == "text" else ["a", "b"]
    shape = {"s": (1, 1), "r": (1, size), "c": (size, 1)}.get(kind.shape, (size,) * kind.dimensions)
    dtype = {"logical": bool, "cell": object}.get(kind.type, int if is_int else float)
    made = np.full(shape, 0 if is_subscript and dtype is int else size, dtype)
    if kind.shape == "m" and dtype is not bool and not is_subscript:
        made[0, 0] = 1  # so that it has an inverse
    return made if operand.rank > 1 else made.ravel() if operand.rank else made[0, 0]


@functools.cache
def _tried(template: str, operands: tuple[Operand, ...], as_ints: bool) -> _Held | None:
    size = 1 if "reshape" in template else 2
    is_indexing = template.startswith(("{0}[", "{0}.T[", "{0}.T.flat[", "np.delete"))
    values = [
        _stand_in(x, x.is_int or (x.is_int is None and as_ints and x.kind.is_whole), size,
                  k > 0 and is_indexing)
        for k, x in enumerate(operands)
    ]  # fmt: skip
    # Whether `ravel` gives a view depends on the order in memory, so both are tried.
    values = [x.copy("F") if not as_ints and isinstance(x, np.ndarray) else x for x in values]
    if not as_ints:  # a scalar may be Python's or NumPy's, so each trial takes one sort
        values = [x.item() if isinstance(x, np.generic) else x for x in values]
    names = {f"_{k}": one for k, one in enumerate(values)}
    try:
        with warnings.catch_warnings(action="ignore"):  # the template is ours, never the user's
            found = eval(template.format(*names), {"np": np, "math": math, "core": core} | names)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return None
    if isinstance(found, str):
        return _Held("text", 0, False, frozenset())
    a = np.asarray(found)
    kind = "real" if a.dtype in (np.float64, np.intp) else {"b": "logical"}.get(a.dtype.kind, "")
    views = {k for k, x in enumerate(values) if x is found or np.may_share_memory(a, x)}
    return _Held(
        "cell" if a.dtype == object else kind, a.ndim, a.dtype == np.intp, frozenset(views)
    )


def _unnumbered(operand: Operand) -> Operand:
    return operand._replace(constant=None)


def _suits(held: _Held | None, result: Kind, operands: Sequence[Operand]) -> bool:
    if held is None or held.type != result.type or (held.is_int and not result.is_whole):
        return False
    if result.type == "text":
        return result.shape in "sre"
    if not result.is_finite and not any(one.rank or not one.kind.is_finite for one in operands):
        return not operands  # Python's own numbers raise where Octave gives Inf or NaN
    if result.shape in "mn":
        return held.rank == result.dimensions
    return result.shape != "e" and held.rank <= 2 and (held.rank > 0 or result.shape == "s")


def operand_cases(
    context: Context, node: tree.Node, codes: Sequence[Code]
) -> Iterator[tuple[Kind, tuple[Operand, ...]]]:
    """For each case of `node`, its kind and that of each of some codes for its inputs."""
    inputs = context.inputs.get(node, [])
    places = {one: k for k, one in enumerate(inputs, 1)}
    for case in context.cases(node):
        operands = []
        for code in codes:
            kind = case[places[code.node]] if code.node in places else min(code.kinds)
            if kind.type == "logical" and code.is_always("real"):  # it has been converted
                kind = kind._replace(type="real")
            is_slice = isinstance(code.syntax, ast.Slice)
            operands.append(Operand(kind, code.rank(kind), code.is_int, _constant(code), is_slice))
        yield case[0], tuple(operands)


def _constant(code: Code) -> float | str | None:
    return code.node.value if isinstance(code.node, tree.Text) else written(code.syntax)


def _spelled(context: Context, node: tree.Node, codes: Sequence[Code], rule: Rule) -> Code | None:
    cases = list(operand_cases(context, node, codes))
    offers = [list(rule(*case)) for case in cases]
    for template in offers[0]:
        if not all(template in offer for offer in offers):
            continue
        tried = [
            (result, operands, _tried(template, tuple(map(_unnumbered, operands)), ints))
            for result, operands in cases
            for ints in (True, False)
        ]  # fmt: skip
        if not all(_suits(held, result, operands) for result, operands, held in tried):
            continue
        found = [(result, held) for result, _, held in tried if held]
        ranks = {(result.shape, held.rank) for result, held in found if has_layout(result)}
        if len(ranks) > len(dict(ranks)):
            continue
        ints = {held.is_int for _, held in found}
        views = frozenset().union(*(held.views for _, held in found))
        shares = frozenset().union(*(codes[k].shares for k in views))
        syntax, layout = fill(template, *codes), {**CANONICAL, **dict(ranks)}
        is_int = ints.pop() if len(ints) == 1 else None
        return Code(syntax, context.kinds(node), layout, is_int, shares, node)
    return None


def _forms(codes: Sequence[Code], fixed: int) -> Iterator[list[Code]]:
    """The operands as they are, then with columns 1-D or 2-D, then with logicals as numbers."""
    logicals = [k for k, code in enumerate(codes) if code.is_always("logical") and k >= fixed]
    for floats in (logicals[:count] for count in sorted({0, 1, len(logicals)})):
        given = [as_float(code) if k in floats else code for k, code in enumerate(codes)]
        yield given
        for layout in (FLAT, FOR_CORE):
            made = given[:fixed] + [converted(code, layout) or code for code in given[fixed:]]
            if any(one is not other for one, other in zip(made, given, strict=True)):
                yield made


def spell(
    context: Context, node: tree.Node, codes: Sequence[Code], rule: Rule, fixed: int = 0
) -> Code | None:
    """The plain spelling of `node`, if there is one. The first `fixed` codes are not converted."""
    if not context.cases(node) or not all(code.kinds for code in codes):
        return None
    best = None
    for form in _forms(codes, fixed):
        made = _spelled(context, node, form, rule)
        if made and node in context.stiff and converted(made, CANONICAL) is None:
            continue
        if made and (not best or not made.layout["s"]):
            best = made, form
            if not made.layout["s"]:  # else a later form may give a true scalar
                break
    if best is None:
        return None
    made, form = best
    for given, used in zip(codes, form, strict=True):
        variable = context.flow.variables.get(given.node)  # type: ignore[arg-type]
        is_broadcast = isinstance(made.syntax, ast.BinOp)  # `b[:, None]` is at home there
        if variable and used.layout["c"] > given.layout["c"] and not is_broadcast:
            context.conversions[variable] += 1
    if isinstance(made.syntax, ast.Subscript) and isinstance(base := made.syntax.value, Listed):
        made.syntax.value = base.args[0] if made.is_scalar else base
    if made.is_always(min(made.kinds).type, "c") and (flat := flattened(made.syntax)):
        return replace(made, syntax=flat, layout=FLAT, upright=made.syntax)
    return made
