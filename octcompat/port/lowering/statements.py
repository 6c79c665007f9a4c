"""`switch`, `do`, `+=` and a missing semicolon, as ordinary statements."""

import copy
from collections.abc import Callable

from octcompat import core
from octcompat.port.lowering.expressions import (
    Refusal,
    names_in,
    words_of,
)
from octcompat.port.lowering.workspace import Workspace, returns
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call, assigned_names, call

# They act on Octave's window, pager, packages or debugger, so a Python program has no use for them.
_SESSION = frozenset(
    """clc home more pkg echo beep diary profile dbstop dbclear commandwindow workspace rehash
    page_screen_output page_output_immediately confirm_recursive_rmdir rmpath mlock munlock
    startup""".split()  # noqa: SIM905
)
# With no output asked for, these give no `ans`.
SILENT = {"tic", "toc", "hist", "rng", "format", "warning", "cd", "mkdir", "pause"}
SILENT |= {"head", "tail", "tabulate", "confusionchart", "gscatter", "plotPartialDependence"}


class Lowering(Workspace):
    def lowered(self) -> tree.Block:
        self._variables = set(assigned_names(self.routine))
        self._mentioned = names_in(self.routine)
        self._so_far = dict.fromkeys(one.name for one in self.routine.parameters)
        self._evaluated = {}
        self._depth = 0
        loops = [one for one in self.routine.walk() if isinstance(one, tree.For | tree.While)]
        self._in_loops = {getattr(one, "place", None) for loop in loops for one in loop.walk()}
        place, start = self.routine.place, []
        for name, default in self.routine.defaults.items():
            is_absent = tree.Operation("not", [tree.Operation("is_set", [tree.Name(name)])])
            fill = tree.Evaluate(place, tree.Assignment([tree.Name(name)], default))
            start.append(tree.If(place, [tree.Branch(place, is_absent, [fill])]))
        self.routine.defaults = {}
        return self._block([*start, *self.routine.body])

    def _block(self, block: tree.Block) -> tree.Block:
        made: tree.Block = []
        for statement in block:
            try:
                for one in _with_assignments_first(statement):
                    made += self._statement(one)
            except Refusal as refusal:
                targets = [tree.Name(name) for name in dict.fromkeys(assigned_names(statement))]
                made.append(tree.Unsupported(statement.place, str(refusal), targets))
        return made

    def _statement(self, node: tree.Statement) -> tree.Block:
        place = node.place
        match node:
            case tree.Evaluate(value=tree.Assignment() as assignment):
                return self._assignment(place, assignment, node.is_shown)
            case tree.Evaluate():
                return self._evaluation(node)
            case tree.Switch():
                return self._switch(node)
            case tree.If():
                for branch in node.branches:
                    branch.test = branch.test and self._condition(branch.test)
                    branch.body = self._block(branch.body)
            case tree.While(is_test_last=True):
                leave = tree.If(place, [tree.Branch(place, node.test, [tree.Jump(place, "break")])])
                body = [*_before_each_continue(node.body, leave), leave]
                return [tree.While(place, tree.Name("true"), self._block(body))]
            case tree.While():
                node.test, node.body = self._condition(node.test), self._block(node.body)
            case tree.For(target=tree.Name(name=name)):
                self._so_far[name] = None
                node.values, node.body = self._rewritten(node.values), self._block(node.body)
            case tree.For():
                raise Refusal("a loop whose variable is indexed. Give it a name of its own.")
            case tree.Try():
                changed = {name for one in node.handler for name in assigned_names(one)}
                is_late = any(one.name in changed for one in self.routine.outputs)
                if node.is_cleanup and is_late and returns(node.body):
                    raise Refusal("a cleanup that changes an output after return. Drop the return.")
                node.body, node.handler = self._block(node.body), self._block(node.handler)
                node.handler[:0] = [] if node.is_cleanup else [tree.Failure(place)]
            case tree.Declare(keyword="persistent") if not self.routine.name:
                raise Refusal("persistent in a script.")
            case tree.Declare():
                self._so_far[node.target.name] = None
                node.initial = node.initial and self._rewritten(node.initial)
            case tree.Function():
                raise Refusal("a function inside another, or in a block. Move it to the top.")
        return [node]

    def _switch(self, node: tree.Switch) -> tree.Block:
        made, subject = list(node.comments), node.subject
        is_path = all(isinstance(x, tree.Name | tree.Field | tree.Text) for x in subject.walk())
        if not (is_path and as_call(tree.root(subject))[0] in self._variables):
            held = self._fresh("choice")
            made.append(tree.Evaluate(node.place, tree.Assignment([held], subject)))
            subject = held
        for branch in node.branches:
            if branch.test:
                branch.test = tree.Operation("matches", [copy.deepcopy(subject), branch.test])
        if node.branches and not node.branches[0].test:
            return self._block([*made, *node.branches[0].body])
        return self._block([*made, tree.If(node.place, node.branches)] if node.branches else made)

    def _condition(self, test: tree.Expression) -> tree.Expression:
        if isinstance(test, tree.Operation) and test.name in ("and", "or"):
            left, right = map(self._condition, test.operands)
            return tree.ShortCircuit(test.name, left, right, is_elementwise=True)
        if isinstance(test, tree.ShortCircuit):
            test.left, test.right = self._condition(test.left), self._condition(test.right)
            return test
        return self._rewritten(test)

    def _assignment(self, place: tree.Place, node: tree.Assignment, is_shown: bool) -> tree.Block:
        made: tree.Block = []
        after: tree.Block = []
        name, arguments = as_call(node.value)
        if isinstance(inner := node.value, tree.Assignment):
            made, node.value = (
                self._assignment(place, inner, False),
                copy.deepcopy(inner.targets[0]),
            )
        elif name == "eval" and self._is_built_in(name):
            made, text = self._evaluated_text(place, arguments)
            if text is None:
                return made
            match self._parsed(text, place):
                case [tree.Evaluate(value=value)]:
                    node.value = value
                case _:
                    raise Refusal(f"eval of {text!r}, which is not one value.")
        names = [start.name for start in map(tree.root, node.targets) if type(start) is tree.Name]
        is_new = names and names[0] not in self._so_far and place not in self._in_loops
        if is_new and not self._depth and self._is_built_in("zeros") and self._is_built_in("ones"):
            _make_whole(node)
        self._so_far |= dict.fromkeys(names)
        if type(node.targets[0]) is tree.Index and words_of([node.value]) == [""]:
            node.value = tree.Matrix([])  # which deletes too
        if node.operator:
            made += self._subscripts_apart(place, node.targets[0])
            node.value = tree.Operation(node.operator, [copy.deepcopy(node.targets[0]), node.value])
        for k, target in enumerate(node.targets):
            if isinstance(target, tree.Braces) and any(map(tree.is_range, target.arguments)):
                raise Refusal("assignment to several cells at once. Assign each in turn.")
            if type(target) is tree.Name and (target.name, []) in map(
                as_call, node.targets[k + 1 :]
            ):
                node.targets[k] = tree.Ignored()
            if isinstance(target, tree.Step) and len(node.targets) > 1:
                if names_in(target) & {
                    name for name in names if name != as_call(tree.root(target))[0]
                }:
                    raise Refusal("a subscript that the same line assigns. Use two lines.")
                node.targets[k] = held = self._fresh(f"{as_call(tree.root(target))[0]}_part")
                after.append(tree.Assign(place, copy.copy(held), [self._rewritten(target)]))
        value, targets = self._rewritten(node.value), list(map(self._rewritten, node.targets))
        shown = [tree.Evaluate(place, tree.Name(name), True) for name in names if is_shown]
        return [*made, tree.Assign(place, value, targets, bool(node.operator)), *after, *shown]

    def _subscripts_apart(self, place: tree.Place, target: tree.Expression) -> tree.Block:
        """`x(f (1)) += 1` names its target twice, but must call `f` once."""
        made: tree.Block = []
        while isinstance(target, tree.Step):
            for k, subscript in enumerate(target.arguments):
                has_end = any(isinstance(one, tree.End) for one in subscript.walk())
                if has_end and any(name.startswith("rand") for name in names_in(subscript)):
                    raise Refusal("an update at a place drawn with 'end'. Name the place first.")
                if names_in(subscript) - self._variables and not has_end:
                    target.arguments[k] = held = self._fresh("where")
                    made.append(tree.Assign(place, self._rewritten(subscript), [copy.copy(held)]))
            target = target.base
        return made

    def _evaluation(self, node: tree.Evaluate) -> tree.Block:
        name, arguments = as_call(node.value)
        commands: dict[str, Callable[[tree.Place, list[tree.Expression]], tree.Block]] = {
            **{"clear": self._clear, "clearvars": self._clear, "load": self._load},
            **{"save": self._save, "eval": self._eval, "addpath": self._addpath},
            **{"run": self._run, "source": self._run, "narginchk": self._narginchk},
        }
        if name == "error" and arguments and as_call(arguments[0])[0] == "nargchk":
            name, arguments = "narginchk", as_call(arguments[0])[1]
        if name in commands and self._is_built_in(name):
            return commands[name](node.place, arguments)
        is_named = len(arguments) == 1 and getattr(arguments[0], "name", "") in self._variables
        if name == "display" and is_named and self._is_built_in(name):
            node.value, node.is_shown = arguments[0], True
            return [node]
        if name in _SESSION and self._is_built_in(name):
            self.packages |= set(words_of(arguments) or ()) if name == "pkg" else set()
            if name == "diary":
                self.notes.add("diary is left out. To keep a log, send the output to a file.")
            return []
        if isinstance(node.value, tree.Number) and not node.is_shown:  # the `1;` atop a script
            return []
        file = name not in self._variables and self.path.locate(name, self.source)
        if file and name not in self.source.functions and self._read(file).is_script:
            return self._included(file)
        node.value = self._rewritten(node.value)
        if "ans" in self._mentioned and self._sets_ans(node.value):
            self._variables.add("ans")
            return self._assignment(
                node.place, tree.Assignment([tree.Name("ans")], node.value), node.is_shown
            )
        return [node]

    def _sets_ans(self, node: tree.Expression) -> bool:
        name = as_call(node)[0]
        if not name or name in self._variables:
            return not isinstance(node, tree.Name)
        file = name not in self.source.functions and self.path.locate(name, self.source)
        if function := (self._read(file) if file else self.source).functions.get(name):
            return bool(function.outputs)
        return name in core.FUNCTIONS and name not in SILENT and core.FUNCTIONS[name].outputs > 0


def _make_whole(node: tree.Assignment) -> None:
    """`A(1:m, 1:n) = 0` of a new variable, as `A = zeros (m, n)`; likewise for 1."""
    match node:
        case tree.Assignment([tree.Index(tree.Name() as name, parts)], tree.Number(0 | 1), ""):
            ranges = [
                one.operands for one in parts if type(one) is tree.Operation and tree.is_range(one)
            ]
            sizes = [one[1] for one in ranges if len(one) == 2 and tree.constant(one[0]) == 1]
            if len(sizes) == len(parts) > 0:
                maker = "ones" if tree.constant(node.value) else "zeros"
                row = [tree.Number(1.0, "1")] * (len(sizes) == 1)
                node.targets, node.value = [name], call(maker, *row, *sizes)


def _with_assignments_first(node: tree.Statement) -> tree.Block:
    """`f (x, rate = 0.6)` as `rate = 0.6; f (x, rate)`, where the order is no matter."""
    holder: tree.Node = node.branches[0] if isinstance(node, tree.If) else node
    whole = getattr(holder, "test", None) or getattr(holder, "value", None)
    if not isinstance(whole, tree.Expression) or getattr(node, "is_test_last", False):
        return [node]
    names = [one.name for one in whole.walk() if isinstance(one, tree.Name)]
    made: tree.Block = []

    def lifted(part: tree.Expression, is_inner: bool = True) -> tree.Expression:
        match part:
            case tree.Assignment([tree.Name(name)], _, "") if is_inner and names.count(name) == 1:
                made.append(tree.Evaluate(node.place, part))
                return tree.Name(name)
            case tree.Assignment():
                part.value = lifted(part.value, is_inner=False)
            case tree.ShortCircuit():
                part.left = lifted(part.left)
            case tree.Step(_, items) | tree.Operation(_, items):
                items[:] = map(lifted, items)
        return part

    if isinstance(holder, tree.Branch | tree.While):
        holder.test = lifted(whole)
    else:
        lifted(whole, is_inner=False)
    if made and isinstance(node, tree.While):
        leave = tree.Branch(node.place, None, [tree.Jump(node.place, "break")])
        test = tree.If(node.place, [tree.Branch(node.place, node.test, node.body), leave])
        return [tree.While(node.place, tree.Name("true"), [*made, test])]
    return [*made, node]


def _before_each_continue(block: tree.Block, leave: tree.Statement) -> tree.Block:
    """In a `do` loop, `continue` goes to the test."""
    made: tree.Block = []
    for node in block:
        if isinstance(node, tree.Jump) and node.keyword == "continue":
            made.append(copy.deepcopy(leave))
        for part in getattr(node, "branches", [node] if isinstance(node, tree.Try) else []):
            part.body = _before_each_continue(part.body, leave)
        if isinstance(node, tree.Try):
            node.handler = _before_each_continue(node.handler, leave)
        made.append(node)
    return made
