"""What the rules share: the observations, and the decisions on how each variable is held.

A decision can depend on a later line, so the program is written again until none changes.
"""

import ast
import builtins
import enum
import keyword
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from octcompat.port.emit.code import (
    CANONICAL,
    FLAT,
    FOR_CORE,
    GRID,
    VECTOR,
    Code,
    Layout,
    Share,
    as_float,
    converted,
    has_layout,
)
from octcompat.port.flow import Routine, Variable
from octcompat.port.kinds import NOTHING, Case, Kind, Observations
from octcompat.port.program import BuiltIn, Program
from octcompat.port.syntax import tree

MODULES = ("copy", "core", "figures", "general", "math", "np", "oc", "pd", "plt", "sys")
_WRITTEN = ("abs", "bool", "float", "hasattr", "int", "len", "max", "min", "print", "range", "str")
_RESERVED = frozenset(
    (*keyword.kwlist, *MODULES, *_WRITTEN, "Path", "SimpleNamespace", "shared", "nargin", "nargout")
) | {name for name in vars(builtins) if name.startswith("_") or name.endswith(("Error", "ception"))}
_CALL_BACK = ("feval", "cellfun", "arrayfun", "structfun")
_READ_ON = ("fgetl", "fgets", "fscanf", "fread", "textscan", "input", "toc")


class Level(enum.IntEnum):
    """How a statement may be written."""

    PLAIN = 0
    EXACT = 1  # plain only where that keeps every bit
    GENERAL = 2


class Gap(Exception):
    """A statement cannot be translated, for the reason given."""


@dataclass
class Storage:
    """How a variable is held.

    Attributes
    ----------
    is_int, may_be_int
        Whether all, and whether any, of the values assigned to it are held as integers.
    is_list
        It is a Python list while it grows.
    is_borrowed
        It may be the same object as another variable, or a view of one.
    changes
        Each change in place: the statement's order, and how many steps inside it reaches.
    """

    kinds: frozenset[Kind]
    layout: Layout = field(default_factory=lambda: FLAT)
    is_int: bool = False
    may_be_int: bool = False
    is_list: bool = False
    is_borrowed: bool = False
    changes: frozenset[tuple[int, int]] = frozenset()


class Context:
    """With `is_watching`, each expression is wrapped so that a run reports its kind."""

    def __init__(
        self,
        program: Program,
        seen: Observations | None = None,
        levels: Mapping[tree.Statement, Level] | None = None,
        *,
        is_watching: bool = False,
        is_matlab: bool = False,
    ) -> None:
        self.program, self.flow = program, program.flow
        self.seen, self.levels = Observations(), levels or {}
        self.seen.update(seen or self.seen)
        self.parents = {child: node for node in program.sites for child in node.children()}
        self.is_watching, self.is_matlab = is_watching, is_matlab
        self.statement: tree.Statement
        self.routine: tree.Function
        self.is_settled = False
        self.stiff: set[tree.Node] = set()  # expressions that must keep core's layout
        self.escaping: set[Routine] = set()  # called from where we cannot see
        self.has_tuple_handles = False
        self.called = {node.base for node in program.sites if isinstance(node, tree.Index)}
        self.plain_drawings: frozenset[int] = frozenset()  # the sites that are written for pyplot
        self.inputs: dict[tree.Node, list[tree.Expression]] = {}
        self._storage: dict[Variable, Storage] = {}
        self._outputs: dict[tuple[Routine, int], Variable] = {}
        self._names = self._function_names()
        self.begin_pass()

    def begin_pass(self) -> None:
        self.is_settled = True
        self.codes: dict[tree.Node, Code] = {}
        self.changes: dict[Variable, set[tuple[int, int]]] = {}
        self.blanks: dict[Variable, str] = {}  # what each that is built up starts as
        self.conversions: Counter[Variable] = Counter()

    def end_pass(self) -> None:
        for variable, storage in self._storage.items():
            self.decide(storage, changes=frozenset(self.changes.get(variable, ())))
        # A column is 1-D only where that saves more conversions than it costs.
        for variable, count in self.conversions.items() if self.is_settled else ():
            is_costly = 2 * count > len({*variable.uses, *variable.targets})
            storage = self.storage(variable)
            if is_costly and storage.layout is FLAT and not storage.is_list:
                self.decide(storage, layout=CANONICAL)

    def decide(self, holder: object, **decisions: object) -> None:
        for name, choice in decisions.items():
            if getattr(holder, name) != choice:
                setattr(holder, name, choice)
                self.is_settled = False

    def value(self, node: tree.Expression) -> Code:
        raise NotImplementedError

    def arguments(self, nodes: Sequence[tree.Expression]) -> list[Code]:
        raise NotImplementedError

    # What the run saw.

    @property
    def level(self) -> Level:
        return self.levels.get(self.statement, Level.PLAIN)

    def cases(self, node: tree.Node) -> list[Case]:
        """Each set of kinds of `node` and of its `inputs` that were seen together."""
        is_general = self.level is Level.GENERAL
        return [] if is_general else sorted(self.seen.cases.get(self.program.sites[node], ()))

    def kinds(self, node: tree.Node) -> frozenset[Kind]:
        found = self.seen.cases.get(self.program.sites.get(node, -1), ())
        return frozenset(case[0]._replace(growth="") for case in found)

    def assume(self, variable: Variable, kind: Kind) -> None:
        """Go on as if a variable had been seen at its full size from the start."""
        names, sites = {*variable.uses, *variable.targets}, self.program.sites
        parents = {self.parents[one] for one in names if one in self.parents}
        changed = {self.parents[one] for one in set(variable.uses).intersection(variable.targets)}
        for node in (*names, *parents, *(t for p in parents for t in self._siblings(p))):
            places = [
                node in names or node in changed,
                *(x in names for x in self.inputs.get(node, ())),
            ]
            self.seen.cases[sites[node]] = {
                tuple(kind if is_it else old for old, is_it in zip(case, places, strict=True))
                for case in self.seen.cases.get(sites[node], ())
            }
        self.storage(variable).kinds = frozenset({kind})

    def _siblings(self, node: tree.Node) -> list[tree.Expression]:
        """The targets whose cases may hold the inputs of `node`."""
        owner = node if isinstance(node, tree.Assign) else self.parents.get(node)
        return owner.targets if isinstance(owner, tree.Assign) else []

    def is_reached(self, statement: tree.Statement) -> bool:
        return self.program.sites[statement] in self.seen.reached

    # What the text says.

    def callee(self, node: tree.Node) -> tree.Function | BuiltIn | None:
        return self.program.callees.get(node.base if isinstance(node, tree.Index) else node)

    def built_in(self, node: tree.Node) -> str:
        """The name of the function that `node` calls, unless it is the user's."""
        return found.name if isinstance(found := self.callee(node), BuiltIn) else ""

    def is_pure(self, node: tree.Node) -> bool:
        """Whether it may be evaluated twice."""
        for one in node.walk():
            found = self.program.callees.get(one)
            if isinstance(found, tree.Function) or (found and found.module != "core"):
                return False
            if found and (found.is_random or found.name in _CALL_BACK + _READ_ON):
                return False
            if any(kind.type == "handle" for kind in self.kinds(one)):
                return False
        return True

    # Names.

    def _function_names(self) -> dict[tree.Function, str]:
        names: dict[tree.Function, str] = {}
        self._taken = {variable.name for variable in self.flow.variables.values()}
        self._called: dict[tree.Node, set[str]] = {}
        for function in self.program.functions:
            name = function.name if function.name.isidentifier() else "main"
            while name in _RESERVED or name in names.values():
                name += "_"
            names[function] = name
            self._called[function] = {name}
        for routine in (*self.program.scripts, *self.program.functions):
            called = (self.program.callees.get(node) for node in routine.walk())
            found = {names[one] for one in called if isinstance(one, tree.Function)}
            self._called[routine] = found if routine.name else set(names.values())
            if any(getattr(one, "keyword", "") == "persistent" for one in routine.walk()):
                self._called[routine].add(names.get(routine, ""))
        return names

    def function_name(self, function: tree.Function) -> str:
        return self._names[function]

    def spare_name(self, stem: str) -> str:
        while stem in self._taken or stem in self._names.values():
            stem += "_"
        return stem

    def name(self, variable: Variable) -> str:
        name = variable.name
        if variable.keyword:
            holder = "shared" if variable.keyword == "global" else self._names[self.routine]
            return f"{holder}.{name}{'_' * keyword.iskeyword(name)}"
        is_ours = name.startswith("_") and not name[1:].isdigit()
        if is_ours or name in _RESERVED or name in self._called[self.routine]:
            name = f"{name.lstrip('_') or 'unused'}_"
            while name in self._taken or name in self._called[self.routine] or name in _RESERVED:
                name += "_"
        return name

    # How variables are held.

    def storage(self, variable: Variable) -> Storage:
        if variable not in self._storage:
            kinds = frozenset().union(*map(self.kinds, (*variable.targets, *variable.uses)))
            kinds = frozenset(kind for kind in kinds if kind.type != "nothing")
            is_int = bool(kinds) and all(kind.type == "real" and kind.is_whole for kind in kinds)
            layout = FLAT if kinds else CANONICAL
            self._storage[variable] = Storage(kinds, layout, is_int and not variable.keyword)
        return self._storage[variable]

    def output(self, routine: Routine, position: int) -> Variable:
        """What a function returns at a position, as a variable that each `return` assigns."""
        if (routine, position) not in self._outputs:
            ends = [routine.body] if isinstance(routine, tree.Lambda) else [
                self.flow.results[node][position] for node in routine.walk()
                if node in self.flow.results
            ]  # fmt: skip
            self._outputs[routine, position] = Variable("", routine, uses=ends)  # type: ignore[arg-type]
        return self._outputs[routine, position]

    def held(self, variable: Variable, syntax: ast.expr, node: tree.Node) -> Code:
        """The value of a variable, or of an output."""
        storage = self.storage(variable)
        if node in self.stiff:
            self.decide(storage, layout=CANONICAL, is_list=False)
        kinds = self.kinds(node) or storage.kinds
        is_int = True if storage.is_int else None if storage.may_be_int else False
        return Code(syntax, kinds, storage.layout, is_int, frozenset({Share(variable)}), node)

    def release(self, variable: Variable) -> None:
        """A variable is filled or read by code that knows only core's rule."""
        storage = self.storage(variable)
        self.decide(storage, layout=CANONICAL, is_int=False, is_list=False, may_be_int=True)

    def escape(self, routine: Routine) -> None:
        if routine not in self.escaping:
            self.escaping.add(routine)
            self.is_settled = False

    def prefer_grid(self, node: tree.Node) -> None:
        """A row is indexed as the matrix that it would be with other sizes."""
        if (variable := self.flow.variables.get(node)) and self.storage(variable).layout is FLAT:
            storage = self.storage(variable)
            if all(kind.is_number and kind.shape != "e" for kind in storage.kinds):
                self.decide(storage, layout=GRID, is_list=False)

    def laid_out(self, code: Code, layout: Layout = CANONICAL) -> Code:
        """The value in core's layout. If it cannot be converted, its source is made to keep it."""
        if (made := converted(code, layout)) is None:
            self._stiffen(code.node)
        elif made is not code and (variable := self.flow.variables.get(code.node)):  # type: ignore[arg-type]
            self.conversions[variable] += not isinstance(self.statement, tree.Evaluate)
        return made or code

    def _stiffen(self, node: tree.Node | None) -> None:
        if node is not None and node not in self.stiff:
            self.stiff.add(node)
            self.is_settled = False

    def for_core(self, code: Code) -> Code:
        return self.laid_out(code, FOR_CORE)

    def stored(self, variable: Variable, code: Code, is_argument: bool = False) -> Code:
        """A value as it is to be assigned to a variable: converted, and copied if need be."""
        storage = self.storage(variable)
        made = self._fitted(storage, code)
        if made.upright and made.syntax is not code.syntax:
            self.conversions[variable] += 1
        is_changed = not is_argument and (depth := self.depth(variable))
        if not made.is_int or not made.is_always("real"):
            self.decide(storage, is_int=False)
        if is_changed and not storage.is_int and self.may_be_int_array(made):
            made = as_float(made)
        if made.is_int is not False:
            self.decide(storage, may_be_int=True)
        if is_argument:  # the function can change only a global while it runs
            is_global = any(one.variable and one.variable.keyword for one in made.shares)
            return self.owned(made) if is_global else made
        made = self.owned(made, depth)
        self.decide(storage, is_borrowed=storage.is_borrowed or bool(made.shares))
        for share in made.shares if self.outlives(variable) else ():
            if share.variable and share.variable is not variable:
                self.decide(self.storage(share.variable), is_borrowed=True)
        return made

    def outlives(self, variable: Variable) -> bool:
        """Whether its value is still there once its function has returned."""
        outputs = getattr(variable.routine, "outputs", [])
        return bool(variable.keyword) or any(one.name == variable.name for one in outputs)

    @staticmethod
    def may_be_int_array(code: Code) -> bool:
        """Whether a fraction that is assigned to an element might be cut off."""
        arrays = [k for k in code.kinds if k.type == "real" and k.shape != "e" and code.rank(k)]
        is_possible = code.is_int is not False and any(kind.is_whole for kind in arrays)
        return is_possible and code.is_always("real")

    def _fitted(self, storage: Storage, code: Code) -> Code:
        if not code.kinds:  # never reached, so in core's layout
            needed = {k.shape for k in storage.kinds if has_layout(k)}
            if all(storage.layout[shape] == CANONICAL[shape] for shape in needed):
                return code
            if storage.layout is FLAT and {kind.shape for kind in storage.kinds} == {"c"}:
                return code.then("np.squeeze({0}, axis=1)")  # which refuses anything but a column
            self.decide(storage, layout=CANONICAL, is_list=False)
            return code
        if storage.kinds:  # a line that was never reached may bring another
            self.decide(storage, kinds=storage.kinds | (code.kinds - {NOTHING}))
        if made := converted(code, storage.layout):
            return made
        is_vector = all(has_layout(k) or k.shape == "e" for k in storage.kinds)
        is_vector = is_vector and converted(code, VECTOR) is not None
        if storage.layout is CANONICAL:
            self._stiffen(code.node)
        self.decide(storage, layout=VECTOR if storage.layout is FLAT and is_vector else CANONICAL)
        return code

    # Copies.

    def change(self, variable: Variable, depth: int) -> None:
        self.changes.setdefault(variable, set()).add((self.flow.order[self.statement], depth))

    def depth(self, variable: Variable | None) -> int:
        """How far inside a variable a change in place reaches, from this statement on."""
        if variable is None:
            return 0
        start = 0 if variable.keyword else self.flow.earliest(self.statement)
        changes = self.storage(variable).changes
        return max((depth for order, depth in changes if order >= start), default=0)

    def owned(self, code: Code, depth: int = 0) -> Code:
        """A value that will be changed `depth` steps inside, or whose source will be changed."""
        needed = 0
        for share in code.shares:
            changed = self.depth(share.variable)
            reach = max(depth, changed and changed - share.level)
            needed = max(needed, reach if reach > share.is_inner else 0)
        if all(_is_immutable(kind, code) for kind in code.kinds) and code.kinds:
            return replace(code, shares=frozenset())
        if not needed:
            return code
        if code.kinds and all(k.is_number and code.rank(k) for k in code.kinds):
            return replace(code.then("{0}.copy()"), shares=frozenset())
        if needed > 1:
            return replace(code.then(f"core.copy({{0}}, {needed})"), shares=inner(code.shares))
        return replace(code.then("copy.copy({0})"), shares=inner(code.shares))

    def kept(self, code: Code, depth: int = 0) -> Code:
        """A value as it is to be put into a cell or a struct."""
        code = self.laid_out(code)
        return self.owned(
            as_float(code) if depth > 0 and self.may_be_int_array(code) else code, depth
        )


def inner(shares: Iterable[Share]) -> frozenset[Share]:
    """What a new container shares, if it holds parts of others."""
    return frozenset({Share(None, 0, True), *(share._replace(is_inner=True) for share in shares)})


def _is_immutable(kind: Kind, code: Code) -> bool:
    is_text = kind.type == "text" and kind.shape in "sre"
    return is_text or kind.type in ("handle", "nothing") or (kind.is_number and not code.rank(kind))
