"""What each name stands for: a function, or one of the variables that share the name.

Assignments that can reach the same use make one `Variable`. So a script that uses `x` first for a
column and later for a matrix has two, and each can be held in the form that suits it.
"""

import fnmatch
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call, assigned_names

Routine: TypeAlias = tree.Function | tree.Lambda  # a script is a function with no name
_TAKES_COUNTS = ("zeros", "ones", "rand", "randn", "eye", "repmat", "reshape")


@dataclass(eq=False)
class Variable:
    name: str
    routine: Routine
    keyword: str = ""  # "global" or "persistent"
    targets: list[tree.Name] = field(default_factory=list)  # where it is assigned, in any part
    uses: list[tree.Name] = field(default_factory=list)
    may_be_unset: bool = False
    starts_unset: bool = False  # and not only after a `clear` in some block
    counts: bool = False  # it is used in a subscript, a range or a size


@dataclass(eq=False)
class _Definition:
    """An assignment; or, with `joined`, where paths meet; or, with neither, no value."""

    target: tree.Name | None = None
    joined: list["_Definition"] | None = None
    keyword: str = ""
    leader: "_Definition | None" = None

    def root(self) -> "_Definition":
        top = self
        while top.leader:
            top.leader = top.leader.leader or top.leader
            top = top.leader
        return top

    @property
    def is_unset(self) -> bool:
        return self.target is None and self.joined is None


_State: TypeAlias = dict[str, _Definition]


@dataclass
class Flow:
    """Facts about all the routines of a program."""

    variables: dict[tree.Node, Variable] = field(default_factory=dict)  # by `Name`
    results: dict[tree.Node, list[tree.Name]] = field(
        default_factory=dict
    )  # by `return` or function
    ends: dict[tree.Node, tuple[tree.Step, int]] = field(default_factory=dict)
    untouched: dict[tree.Node, set[str]] = field(default_factory=dict)  # parameters, by `nargin`
    owners: dict[tree.Node, tree.Statement] = field(default_factory=dict)  # by `Name`
    order: dict[tree.Node, int] = field(default_factory=dict)  # by statement
    loops: dict[tree.Node, list[tree.Statement]] = field(default_factory=dict)  # outermost first
    ancestors: dict[tree.Node, list[tree.Statement]] = field(default_factory=dict)  # likewise
    blocks: dict[tree.Node, tree.Block] = field(default_factory=dict)  # in which each stands
    lasts: dict[tree.Node, int] = field(default_factory=dict)  # the order of each one's last part
    jumps: set[tuple[tree.Node, str]] = field(default_factory=set)  # that cut a loop's turn short
    tested: set[tree.Node] = field(default_factory=set)  # the names given to `exist`
    assignments: dict[tuple[Routine, str], list[tree.Name]] = field(default_factory=dict)
    cleared: dict[tree.Node, list[Variable]] = field(default_factory=dict)
    globals: dict[str, Variable] = field(default_factory=dict)

    def earliest(self, statement: tree.Statement) -> int:
        """The first statement that can run after this one has started, which a loop moves back."""
        return self.order[[*self.loops[statement], statement][0]]

    def outermost(self, statement: tree.Statement) -> tree.Statement:
        return [*self.ancestors[statement], statement][0]

    def add(self, routine: tree.Function, meet_function: Callable[[tree.Name], None]) -> None:
        _Walk(self, routine, meet_function).run()


class _Walk:
    def __init__(
        self, flow: Flow, routine: tree.Function, meet_function: Callable[[tree.Name], None]
    ) -> None:
        self.flow, self.routine, self.meet_function = flow, routine, meet_function
        self.scope: Routine = routine
        self.statement: tree.Statement = routine
        self.state: _State = {}
        self.is_dead = False
        self.loops: list[tree.Statement] = []
        self.open: list[tree.Statement] = []
        self.exits: list[tuple[set[str], list[_State], list[_State]]] = []  # breaks, continues
        self.log: list[tuple[str, _Definition]] = []
        self.made: list[tuple[_Definition, Routine]] = []
        self.reads: list[tuple[tree.Name, _Definition, bool]] = []
        self.clearings: list[tuple[tree.Statement, _Definition]] = []
        self.index: tuple[tree.Step, int] | None = None
        self.counts = False

    def run(self) -> None:
        self._enter(self.routine)
        for parameter in self.routine.parameters:
            self._define(parameter)
        self.given = dict(self.state)
        self._block(self.routine.body)
        if not self.is_dead:
            self.statement = self.routine
            self._return(self.routine)
        self._gather()

    def _enter(self, statement: tree.Statement) -> None:
        self.statement = statement
        self.flow.order[statement] = len(self.flow.order)
        self.flow.loops[statement] = self.loops
        self.flow.ancestors[statement] = list(self.open)

    def _current(self, name: str) -> _Definition:
        return self.state.setdefault(name, _Definition())

    def _define(self, target: tree.Name, keyword: str = "") -> None:
        before = self._current(target.name)
        made = _Definition(target, keyword=keyword or before.keyword)
        if before.keyword:
            made.leader = before.root()
        self.state[target.name] = made
        self.flow.owners[target] = self.statement
        self.flow.assignments.setdefault((self.scope, target.name), []).append(target)
        self.log.append((target.name, made))
        self.made.append((made, self.scope))

    def _read(self, node: tree.Name) -> None:
        self.flow.owners[node] = self.statement
        self.reads.append((node, self._current(node.name), self.counts))

    def _return(self, node: tree.Statement) -> None:
        self.flow.results[node] = [tree.Name(output.name) for output in self.routine.outputs]
        for name in self.flow.results[node]:
            self._read(name)

    def _expression(self, node: tree.Node) -> None:
        if isinstance(node, tree.Name) and not self._current(node.name).is_unset:
            self._read(node)
        elif isinstance(node, tree.Name | tree.Handle):
            name = node if isinstance(node, tree.Name) else node.target
            self.flow.owners[name] = self.statement
            if name.name == "nargin":
                self.flow.untouched[name] = {n for n, d in self.given.items() if self.state[n] is d}
            self.meet_function(name)
        elif isinstance(node, tree.Operation) and node.name == "is_set":
            self.flow.tested.add(node.operands[0])
            self._read(node.operands[0])  # type: ignore[arg-type]
        elif isinstance(node, tree.End) and self.index:
            self.flow.ends[node] = self.index
        elif isinstance(node, tree.Step):
            self._expression(node.base)
            self._subscripts(node)
        elif isinstance(node, tree.Lambda):
            outer = self.scope, self.index, self.counts
            hidden = self._snapshot(one.name for one in node.parameters)
            self.scope, self.index, self.counts = node, None, False
            for parameter in node.parameters:
                del self.state[parameter.name]
                self._define(parameter)
                self.log.pop()
            self._expression(node.body)
            self.state |= hidden
            self.scope, self.index, self.counts = outer
        else:
            counts, self.counts = self.counts, self.counts or tree.is_range(node)
            self.counts &= getattr(node, "name", "") not in ("lt", "le", "gt", "ge", "eq", "ne")
            for child in node.children():
                self._expression(child)
            self.counts = counts

    def _subscripts(self, node: tree.Step, is_target: bool = False) -> None:
        outer = self.index, self.counts
        name = node.base.name if isinstance(node.base, tree.Name) else ""
        is_call = name and not is_target and self._current(name).is_unset
        owner = self.flow.owners.get(target := self._current(name).target)  # type: ignore[arg-type]
        if isinstance(owner, tree.Assign) and target in owner.targets:
            is_call = is_call or isinstance(owner.value, tree.Lambda | tree.Handle)
        self.counts = name in _TAKES_COUNTS or not is_call
        for k, argument in enumerate(node.arguments):
            if not (is_call or isinstance(node, tree.Field)):
                self.index = node, k
            self._expression(argument)
        self.index, self.counts = outer

    def _assign(self, target: tree.Expression) -> None:
        start = tree.root(target)
        if not isinstance(start, tree.Name):
            return
        before = self._current(start.name)
        if is_partial := start is not target:
            self._read(start)
        while isinstance(target, tree.Step):
            self._subscripts(target, is_target=True)
            target = target.base
        self._define(start)
        if is_partial:
            self.state[start.name].leader = before.root()

    def _snapshot(self, names: Iterable[str]) -> _State:
        return {name: self._current(name) for name in names}

    def _join(self, states: list[_State]) -> None:
        """Go on from any of some states. With none, what follows cannot be reached."""
        self.is_dead = not states
        for name in states[0] if states else ():
            found = list(dict.fromkeys(state[name] for state in states))
            keyword = max(one.keyword for one in found)
            is_one = len(found) == 1 or all(one.is_unset for one in found)
            self.state[name] = found[0] if is_one else _Definition(None, found, keyword)

    def _path(self, block: tree.Block, start: _State) -> list[_State]:
        self.state |= start
        self.is_dead = False
        self._block(block)
        return [] if self.is_dead else [self._snapshot(start)]

    def _changed(self, node: tree.Statement) -> _State:
        names = dict.fromkeys(assigned_names(node))
        if any(isinstance(one, tree.Clear) for one in node.walk()):
            names |= {name: None for name, one in self.state.items() if not one.is_unset}
        return self._snapshot(names)

    def _block(self, block: tree.Block) -> None:
        for node in block:
            self._enter(node)
            self.flow.blocks[node] = block
            self.open.append(node)
            match node:
                case tree.Assign():
                    self._expression(node.value)
                    for target in node.targets:
                        self._assign(target)
                case tree.Evaluate() | tree.Ask():
                    self._expression(node.value)
                    self.is_dead |= as_call(node.value)[0] in ("error", "print_usage")
                case tree.Unsupported():
                    for name in node.targets:
                        self._define(name)
                case tree.Declare():
                    if node.initial:
                        self._expression(node.initial)
                    self._define(node.target, node.keyword)
                case tree.Clear():
                    self._clear(node)
                case tree.Jump():
                    self._jump(node)
                case tree.If():
                    self._if(node)
                case tree.For() | tree.While():
                    self._loop(node)
                case tree.Try():
                    self._try(node)
            self.flow.lasts[self.open.pop()] = len(self.flow.order) - 1

    def _clear(self, node: tree.Clear) -> None:
        for name, found in self.state.items():
            is_named = any(fnmatch.fnmatchcase(name, pattern) for pattern in node.patterns)
            if is_named != node.is_inverse and not found.is_unset:
                self.state[name] = _Definition()
                self.clearings.append((node, self.state[name]))

    def _jump(self, node: tree.Jump) -> None:
        left = self.loops if node.keyword == "return" else self.loops[-1:]
        self.flow.jumps |= {(loop, node.keyword) for loop in left}
        if node.keyword == "return" or not self.exits:
            self._return(node)
        else:
            names, breaks, continues = self.exits[-1]
            (breaks if node.keyword == "break" else continues).append(self._snapshot(names))
        self.is_dead = True

    def _if(self, node: tree.If) -> None:
        start, ends = self._changed(node), []
        for branch in node.branches:
            self.state |= start
            self._enter(branch)
            if branch.test:
                self._expression(branch.test)
            ends += self._path(branch.body, start)
        self.state |= start
        self._join([*ends, start] if node.branches[-1].test else ends)

    def _loop(self, node: tree.For | tree.While) -> None:
        if isinstance(node, tree.For):
            self._expression(node.values)
        before = self._changed(node)
        top = {name: _Definition(None, [one], one.keyword) for name, one in before.items()}
        self.state |= top
        self.loops = self.flow.loops[node] = [*self.loops, node]
        self.exits.append((set(top), [], []))
        if isinstance(node, tree.For):
            self._assign(node.target)
        else:
            self._expression(node.test)
        ends = self._path(node.body, self._snapshot(top))
        _, breaks, continues = self.exits.pop()
        self.loops = self.loops[:-1]
        for name, one in top.items():
            one.joined += [state[name] for state in (*ends, *continues)]  # type: ignore[operator]
        self._join([top, *breaks])

    def _try(self, node: tree.Try) -> None:
        start, count = self._changed(node), len(self.log)
        ends = self._path(node.body, start)
        any_time = {name: [one] for name, one in start.items()}
        for name, one in self.log[count:]:
            any_time[name].append(one)
        for name, found in any_time.items():
            self.state[name] = _Definition(None, found, found[0].keyword) if found[1:] else found[0]
        if node.error:
            self.statement = node
            self._define(node.error)
        handled = self._path(node.handler, self._snapshot(start))
        self._join(handled if node.is_cleanup else ends + handled)

    def _gather(self) -> None:
        """Join the definitions that reach a common use, and make a variable of each group."""
        waiting, seen = [found for _, found, _ in self.reads], set()
        while waiting:
            if (one := waiting.pop()) not in seen:
                seen.add(one)
                for other in one.joined or ():
                    waiting.append(other)
                    if other.root() is not one.root():
                        other.root().leader = one.root()
        groups: dict[_Definition, Variable] = {}
        for one, scope in self.made:
            if one.target and one.keyword == "global":
                shared = Variable(one.target.name, scope, "global")
                groups[one.root()] = self.flow.globals.setdefault(one.target.name, shared)
        for one, scope in self.made:
            assert one.target
            variable = groups.setdefault(one.root(), Variable(one.target.name, scope))
            variable.keyword = variable.keyword or one.keyword
            variable.targets.append(one.target)
            self.flow.variables[one.target] = variable
        for node, one, counts in self.reads:
            variable = groups.setdefault(one.root(), Variable(node.name, self.routine))
            variable.uses.append(node)
            variable.counts |= counts
            self.flow.variables[node] = variable
        nested = {one for statement, one in self.clearings if self.flow.ancestors[statement]}
        for one in seen:
            groups[one.root()].starts_unset |= one.is_unset and one not in nested
            groups[one.root()].may_be_unset |= one.is_unset and not groups[one.root()].keyword
        for statement, one in self.clearings:
            if one in seen:
                self.flow.cleared.setdefault(statement, []).append(groups[one.root()])
