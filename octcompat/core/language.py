"""The parts of Octave's language that a translated script needs, and that are not functions."""

import copy as _copy
import itertools
import math
from collections.abc import Callable, Iterator
from types import SimpleNamespace

import numpy as np

from octcompat.core.indexing import each
from octcompat.core.operators import and_, colon, or_, truth
from octcompat.core.showing import display
from octcompat.core.values import (
    REAL_SCALARS,
    Value,
    array,
    elements,
    folded,
    is_cell,
    numbers,
)


def last(x: Value, position: int = 1, count: int = 1) -> int:
    """What `end` stands for in the subscript at `position`, of `count` subscripts of `x`."""
    shape = x.shape if getattr(x, "ndim", 0) == 2 else array(x).shape
    return folded(shape, count)[position - 1]


def steps(first: Value, *step_and_limit: Value) -> Iterator[Value]:
    """What `for k = first:step:limit` visits. Whole numbers come one by one, even up to Inf."""
    step, limit = (1, *step_and_limit)[-2:]
    is_real = all(type(part) in REAL_SCALARS for part in (first, step, limit))
    if is_real and step and first % 1 == 0 == step % 1:
        if limit == math.copysign(math.inf, step):
            return itertools.count(float(first), float(step))
        if limit % 1 == 0:
            return map(float, range(int(first), int(limit) + (1 if step > 0 else -1), int(step)))
    return each(colon(first, step, limit))


def either(left: Value, right: Callable[[], Value]) -> Value:
    """`left | right ()` in a condition, where a true scalar settles it."""
    return True if array(left).size == 1 and truth(left) else or_(left, right())


def both(left: Value, right: Callable[[], Value]) -> Value:
    """`left & right ()` in a condition, where a false scalar settles it."""
    return False if array(left).size == 1 and not truth(left) else and_(left, right())


def matches(subject: Value, case: Value) -> bool:
    """Whether `switch (subject)` takes this `case`."""
    a, b = array(subject), array(case)
    if is_cell(b):
        return any(matches(subject, one) for one in elements(b))
    if not (a.size or b.size):
        return True
    return a.shape == b.shape and bool((numbers("switch", a) == numbers("switch", b)).all())


def answer(x: Value) -> None:
    """Show what a call with no semicolon returned, as `ans`, if it returned anything."""
    for one in x[:1] if type(x) is tuple else [x]:
        if one is not None:
            display(one, "ans")


def named(f: Callable[..., Value], text: str) -> Callable[..., Value]:
    """An anonymous function, with the text that `func2str` and `display` give for it."""
    f.__name__ = text
    return f


def caught(error: BaseException) -> SimpleNamespace:
    """The struct that `catch err` makes of an exception."""
    stack = SimpleNamespace(file="", name="", line=-1, column=-1)
    return SimpleNamespace(
        message=str(error), identifier=getattr(error, "identifier", ""), stack=stack
    )


def copy(x: Value, levels: float = math.inf) -> Value:
    """A copy, down to some levels of cells, structs and arrays.

    No two parts of it are one array, as they can be after `copy.deepcopy`.
    """
    if not levels:
        return x
    if isinstance(x, SimpleNamespace):
        return SimpleNamespace(**{name: copy(item, levels - 1) for name, item in vars(x).items()})
    if isinstance(x, list):
        made = _copy.copy(x)
        made[:] = [copy(item, levels - 1) for item in x]
        return made
    if not isinstance(x, np.ndarray):
        return x
    if x.dtype.kind == "O":
        items = (copy(item, levels - 1) for item in x.flat)
        return np.fromiter(items, object, x.size).reshape(x.shape)
    return x.astype(float) if x.dtype == np.intp and not x.dtype.metadata else x.copy("K")
