"""What a run observed: the kinds of value that each place in a script gave.

The watched program calls an `Observer` around each expression. Only kinds are kept, never values.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from octcompat._octave.values import is_pandas
from octcompat.core.values import Value, array, class_name, is_cell

_VISITS = 200  # later visits to a place are looked at only if the size has changed
_LARGEST_WHOLE = 2**53
LARGE = 10**6


class Kind(NamedTuple):
    """What matters of a value for the way to write it.

    Attributes
    ----------
    type
        "real" (double), "logical", "text", "cell", "struct", "handle", "table", "categorical" or
        "object"; "other" for integers, singles and complex numbers; "nothing" for a variable with
        no value; "several" for the values of `c{:}` or the outputs of a call.
    shape
        "s" for 1 x 1, "r" a row, "c" a column, "m" a matrix, "n" N-D, and "e" for 0 x 0.
    growth
        Of what an assignment changed: "" if it kept its size, "one" if a vector gained an element,
        "row", "column" or "both" if a matrix gained as many as a row or column has, else "more".
    """

    type: str
    shape: str = "s"
    is_whole: bool = False
    has_nan: bool = False
    is_finite: bool = True
    is_empty: bool = False
    holds_text: bool = False
    dimensions: int = 2
    is_int: bool = False  # held as integers
    is_square: bool = False
    is_large: bool = False  # %g would round it
    growth: str = ""

    @property
    def is_number(self) -> bool:
        return self.type in ("real", "logical")


NOTHING = Kind("nothing")
Case = tuple[Kind, ...]  # of a result, then of its inputs at that visit
_TYPES = {"double": "real", "logical": "logical", "char": "text", "function_handle": "handle"}
_TYPES |= {"cell": "cell", "struct": "struct"}


def kind_of(x: Value) -> Kind:
    if isinstance(x, float | int) and not isinstance(x, bool):
        is_whole = abs(x) < _LARGEST_WHOLE and x % 1 == 0
        found = Kind("real", "s", bool(is_whole), bool(x != x), math.isfinite(x))
        return found._replace(is_int=type(x) is int, is_large=bool(abs(x) >= LARGE))
    if x is None or type(x) in (tuple, SimpleNamespace):
        return NOTHING if x is None else Kind("several" if type(x) is tuple else "struct")
    if type(x) is not np.ndarray and is_pandas(x, "DataFrame", "Categorical", "Series"):
        return Kind("table", "m") if x.ndim == 2 else Kind("categorical", "c")
    a = array(x)
    shape = "n" if a.ndim > 2 else "e" if not any(a.shape) else "mcrs"[
        2 * (len(a) == 1) + (a.shape[1] == 1)
    ]  # fmt: skip
    other = "object" if a.dtype.kind == "O" else "other"
    name = other if a.dtype.kind == "c" else _TYPES.get(class_name(a), other)
    found = Kind(name, shape, name == "logical", is_empty=not a.size, dimensions=a.ndim)
    if is_cell(a):
        found = found._replace(shape="m") if a.shape == (1, 0) else found  # which is not a list
        is_text = all(isinstance(item, str) for item in a.flat)
        return found._replace(holds_text=is_text, has_nan=is_text and not all(a.flat))
    if name != "real":
        return found._replace(holds_text=isinstance(x, str) and x.isascii())
    largest = max(a.max(initial=0), -a.min(initial=0))
    is_whole = largest < _LARGEST_WHOLE and not (a.flat[:8] % 1).any() and (a == np.trunc(a)).all()
    return found._replace(
        is_whole=bool(is_whole),
        is_large=bool(largest >= LARGE),
        has_nan=math.isnan(largest),
        is_finite=math.isfinite(largest),
        is_square=shape == "m" and len(a) == a.shape[1],
        is_int=getattr(x, "dtype", None) == np.intp,
    )


@dataclass
class Observations:
    """By the number of each place. `question` is an `Ask` that stopped the run, with its answer."""

    cases: dict[int, set[Case]] = field(default_factory=dict)
    reached: set[int] = field(default_factory=set)
    question: tuple[int, str] | None = None
    drawn: dict[int, set[Hashable]] = field(default_factory=dict)  # see `drawings`
    visits: Counter[int] = field(default_factory=Counter)  # of the calls that draw
    drawing_cost: int = 0

    def update(self, other: "Observations") -> None:
        self.reached |= other.reached
        self.visits += other.visits
        for site, facts in other.drawn.items():
            self.drawn.setdefault(site, set()).update(facts)
        for site, cases in other.cases.items():
            self.cases.setdefault(site, set()).update(cases)


class Observer:
    def __init__(self, inputs: Mapping[int, Sequence[int]], count: int) -> None:
        self.seen = Observations()
        self.reach = self.seen.reached.add
        self._inputs = inputs
        self._users: dict[int, list[int]] = {}
        for site, found in inputs.items():
            for one in found:
                self._users.setdefault(one, []).append(site)
        self._left = [_VISITS] * count
        self._sizes: list[object] = [None] * count
        self._last = [NOTHING] * count
        self._known: dict[tuple[int, object], Kind] = {}
        self._before: dict[int, Value] = {}

    def see(self, site: int, x: Value) -> Value:
        size = x.shape if type(x) is np.ndarray else type(x)
        if self._left[site] > 0 or size != self._sizes[site]:
            self._sizes[site] = size
            sort: tuple[int, object] = (site, size)
            if type(x) is np.ndarray:
                sort = (site, (x.dtype.char, *[min(n, 2) for n in x.shape]))
            if self._left[site] > 0 or sort not in self._known:
                self._left[site] -= 1 + (x.size >> 12 if type(x) is np.ndarray else 0)
                self._known[sort] = kind_of(x)
            self._note(site, self._known[sort])
        return x

    def _note(self, site: int, kind: Kind) -> None:
        if kind != self._last[site]:
            self._last[site] = kind
            for user in self._users.get(site, ()):
                self._sizes[user] = None  # so that it notes the new case
        case = (kind, *[self._last[one] for one in self._inputs.get(site, ())])
        self.seen.cases.setdefault(site, set()).add(case)

    def spread(self, site: int, items: list[Value]) -> list[Value]:
        self.see(site, items[0] if len(items) == 1 else tuple(items))
        return items

    def before(self, site: int, holder: Callable[[], Value], is_nested: bool) -> None:
        """Look at what an assignment is about to change a part of, which may not exist yet."""
        if not is_nested or self._left[site] > 0:
            try:
                found = holder()
            except ValueError:
                found = None
            self._before[site] = _size(found), NOTHING if found is None else self._holder(site)

    def _holder(self, site: int) -> Kind:
        return self._last[self._inputs[site][0]]

    def after(self, site: int, holder: Callable[[], Value]) -> None:
        if site not in self._before:
            return
        size, before = self._before.pop(site)
        try:
            grown = _size(found := holder()) - size
        except ValueError:
            return self._note(site, NOTHING)
        if grown or self._left[site] > 0 or self._sizes[site] is None:
            self._sizes[site] = ()
            self._left[site] -= 1
            after, self._last[self._inputs[site][0]] = self._holder(site), before
            self._note(site, after._replace(growth=_growth(found, grown) if grown else ""))
            self._last[self._inputs[site][0]] = after

    def ask(self, site: int, found: str, expected: str | None) -> None:
        if found != expected:
            self.seen.question = site, found
            raise SystemExit


def _growth(x: Value, count: int) -> str:
    if count == 1:
        return "one"
    rows, columns, *more = array(x).shape
    return (
        "more"
        if more
        else ("more", "row", "column", "both")[(count == columns) + 2 * (count == rows)]
    )


def _size(x: Value) -> int:
    if isinstance(x, list | str):
        return len(x)
    return 0 if x is None else int(x.size) if isinstance(x, np.ndarray) else 1


def names_loaded(content: object) -> str:
    """The answer to a `load`: the variables' names, or "=" for plain numbers."""
    return " ".join(vars(content)) if isinstance(content, SimpleNamespace) else "="
