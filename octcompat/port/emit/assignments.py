"""Assignments, and the variables that are built up piece by piece."""

import ast
from dataclasses import replace

from octcompat.port.emit import growth, indexing, library, numbers
from octcompat.port.emit.calls import gives_tuple, is_literal
from octcompat.port.emit.code import (
    FLAT,
    GRID,
    VECTOR,
    Code,
    as_int,
    call,
    converted,
    fill,
    integer,
    shifted,
)
from octcompat.port.emit.context import Gap, Level, inner
from octcompat.port.emit.expressions import Expressions
from octcompat.port.flow import Variable
from octcompat.port.kinds import Kind
from octcompat.port.program import BuiltIn
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

_COMPOUND = tree.For | tree.While | tree.If | tree.Try
_LONGEST_REPEATED = 24  # characters of an expression that may be written twice


class Assignments(Expressions):
    def start(self) -> None:
        super().start()
        self.starts: dict[tree.Statement, list[Variable]] = {}
        self.started: set[Variable] = set()
        self.rooms: dict[Variable, growth.Room] = {}
        for variable in dict.fromkeys(self.flow.variables.values()):
            self._plan(variable)

    def _plan(self, variable: Variable) -> None:
        flow = self.flow
        owners = [flow.owners[one] for one in (*variable.targets, *variable.uses)]
        first = min(owners, key=lambda owner: (owner is variable.routine, flow.order[owner]))
        is_built_up = not set(variable.uses).isdisjoint(variable.targets)
        is_tested = variable.targets and not flow.tested.isdisjoint(variable.uses)
        is_output = any(one in flow.results.get(flow.owners[one], ()) for one in variable.uses)
        is_output = is_output and gives_tuple(variable.routine)  # type: ignore[arg-type]
        if variable.may_be_unset and (is_built_up or is_output or is_tested):
            self.started.add(variable)
            if variable.starts_unset:
                self.starts.setdefault(flow.outermost(first), []).append(variable)
        self.statement = first
        if any(self.levels.get(owner) is Level.GENERAL for owner in owners):
            return
        if is_built_up and (room := growth.room(self, variable, flow.outermost(first))):
            self.rooms[variable] = room
            self.assume(variable, room.kind)
        elif len(variable.targets) + variable.may_be_unset > 1 and (
            pile := growth.pile(self, variable)
        ):
            self.piles[variable], self.storage(variable).is_list = pile, True

    def _made_room(self, variable: Variable) -> str:
        room = self.rooms[variable]
        sizes = [
            shifted(as_int(self.value(limit)).syntax, add) if limit else integer(add)
            for limit, add in room.sizes
        ]
        syntax = call("np.zeros", ast.Tuple(sizes) if sizes[1:] else sizes[0])
        code = Code(syntax, frozenset({room.kind}), GRID if sizes[1:] else VECTOR, is_int=False)
        return f"{self.name(variable)} = {self.stored(variable, code)}"

    def _piled(self, node: tree.Assign, variable: Variable) -> str:
        """An assignment to an array that is a list so far."""
        name, storage, target = self.name(variable), self.storage(variable), node.targets[0]
        if growth.is_blank(node.value):
            return f"{name} = []"
        found = growth.appended(self, node)
        code = self.owned(self.laid_out(self.value(found[1] if found else node.value), FLAT))
        self.decide(storage, is_int=storage.is_int and bool(code.is_int))
        self.decide(storage, may_be_int=storage.may_be_int or code.is_int is not False)
        if found or not isinstance(target, tree.Index):
            return f"{name}.append({code})" if found else f"{name} = [{code}]"
        place = fill("{0}[{1}]", ast.Name(name), indexing.subscript(self, target.arguments[0]))  # type: ignore[arg-type]
        return _assigned(place, code, node.is_update)

    def _end_lines(self, node: tree.Statement) -> list[str]:
        """The lines that make arrays of the lists that a statement has finished."""
        lines = []
        for variable, pile in self.piles.items() if isinstance(node, _COMPOUND) else ():
            if pile.last is node and pile.becomes_array and self.storage(variable).is_list:
                made = self.stored(variable, self.gathered(variable, self.final_kinds(variable)))
                lines.append(f"{self.name(variable)} = {made}")
        return lines

    def final_kinds(self, variable: Variable) -> frozenset[Kind]:
        kinds = self.storage(variable).kinds
        late = [one for one in variable.uses if not self.pile_at(variable, self.flow.owners[one])]
        largest = max(kinds, key=lambda kind: "esrcmn".index(kind.shape))
        return frozenset().union(*map(self.kinds, late)) or frozenset({largest})

    def _watch(self, target: tree.Expression) -> list[str]:
        variable = self.flow.variables.get(target)
        if not (self.is_watching and variable):
            return []
        return [ast.unparse(self.watched(target, ast.Name(self.name(variable))))]

    def _start_lines(self, node: tree.Statement) -> list[str]:
        return [self._started(variable) for variable in self.starts.get(node, ())]

    def _started(self, variable: Variable) -> str:
        """The line that gives a variable the value that it is built up from."""
        if variable in self.rooms:
            return self._made_room(variable)
        owners = [self.flow.owners[one] for one in variable.targets if one in variable.uses]
        value = "[]" if self.storage(variable).is_list else "None"
        is_tested = self.flow.tested.intersection(variable.uses)
        steps = [node.targets[0] for node in owners if isinstance(node, tree.Assign)]
        while any(isinstance(getattr(step, "base", None), tree.Step) for step in steps):
            steps = [step.base if isinstance(step.base, tree.Step) else step for step in steps]  # type: ignore[attr-defined]
        if not is_tested and steps and all(isinstance(step, tree.Field) for step in steps):
            value = "SimpleNamespace()"
        elif variable.name == "varargout" or (
            not is_tested and steps and all(isinstance(step, tree.Braces) for step in steps)
        ):
            value = "core.Cell()"
        self.blanks[variable] = value
        return f"{self.name(variable)} = {value}"

    def _assign(self, node: tree.Assign) -> list[str]:
        target = node.targets[0]
        if len(node.targets) > 1:
            return self._unpack(node)
        if isinstance(target, tree.Ignored):
            return [str(self.value(node.value))]
        variable = self.flow.variables[tree.root(target)]
        name = self.name(variable)
        if self.pile_at(variable, node):
            return [self._piled(node, variable)]
        if variable in self.rooms and self.rooms[variable].start is node:
            return [self._made_room(variable)]
        if isinstance(target, tree.Step):
            return self._assign_part(node, target, variable)
        if (
            type(node.value) is tree.Lambda
            and name.isidentifier()
            and not self.is_shown(node.value)
        ):
            signature, body = self.function_of(node.value)
            return [
                f"def {name}({signature}):",
                f"    return {ast.unparse(body)}",
                *self._watch(target),
            ]
        code = self.value(node.value)
        is_taken = not isinstance(node.value, tree.Operation | tree.Name) or is_literal(node.value)
        if variable.counts and is_taken and code.is_scalar and code.is_whole:
            code = as_int(code) if code.is_always("real") else code
        is_dead = not variable.uses and self.routine.name and not variable.keyword
        code = code if is_dead else self.stored(variable, code)
        if str(code) == name:  # a row has become a column, or the reverse
            return self._watch(target)
        return [_assigned(ast.Name(name), code, node.is_update), *self._watch(target)]

    def _assign_part(self, node: tree.Assign, target: tree.Step, variable: Variable) -> list[str]:
        name, storage = self.name(variable), self.storage(variable)
        depth = indexing.depth_of(target)
        is_deletion = isinstance(target, tree.Index) and growth.is_blank(node.value)
        if made := library.with_variable(self, target, node.value):
            return [f"{name} = {self.stored(variable, made)}"]
        value, spare = self.value(node.value), self.depth(variable) - depth
        if is_deletion and self.cases(target) and (made := indexing.deleted(self, target)):
            return [f"{name} = {self.stored(variable, replace(made, node=target))}"]
        is_ordered = not (self.is_pure(target) or self.is_pure(node.value))  # Python starts right
        if not (is_deletion or is_ordered) and (base := indexing.holder(self, target)):
            if sides := indexing.assigned_element(self, target, base, value):
                self.change(variable, depth)
                if depth == 1 and not (value.is_int or value.is_always("logical")):
                    self.decide(storage, is_int=False)
                return [_assigned(*sides, node.is_update)]
            is_blank = (
                all(k.type != "nothing" for k in base.kinds) or self.blanks.get(variable) != "None"
            )
            is_growing = isinstance(target, tree.Braces) and growth.growths(self, target) != {""}
            is_blank &= not is_growing or growth.is_next(self, node, target.arguments)
            kept = None if isinstance(target, tree.Index) else self.kept(value, spare)
            if kept and is_blank and (line := indexing.assigned_member(self, target, base, kept)):
                self.change(variable, depth)
                self.decide(storage, is_borrowed=storage.is_borrowed or bool(kept.shares))
                return [line]
        return self._assign_in_general(node, target, variable, is_deletion)

    def _assign_in_general(
        self, node: tree.Assign, target: tree.Step, variable: Variable, is_deletion: bool
    ) -> list[str]:
        storage, depth = self.storage(variable), indexing.depth_of(target)
        start = self.for_core(self.value(tree.root(target)))
        parts, options = indexing.path(self, target), {}
        is_of_numbers = depth == 1 and isinstance(target, tree.Index)
        if not is_deletion:
            value = self.value(node.value)
            is_of_numbers &= all(kind.is_number for kind in storage.kinds)
            is_kept = not is_of_numbers or (not storage.kinds and not value.kinds)
            made = (
                self.kept(value, self.depth(variable) - depth) if is_kept else self.for_core(value)
            )
            parts.append(made.syntax)
            self.decide(storage, is_borrowed=storage.is_borrowed or bool(is_kept and made.shares))
            if depth == 1 and self.flow.loops[node] and not isinstance(target, tree.Field):
                self.change(variable, 1)
                options["overwrite"] = ast.Constant(True)
        syntax = call(f"core.{'remove' if is_deletion else 'assign'}", start, *parts, **options)
        kinds = self.kinds(target) if depth == 1 else storage.kinds
        # One value may have filled several cells.
        shares = inner(()) if isinstance(target, tree.Index) and not is_of_numbers else frozenset()
        code = self.stored(variable, Code(syntax, kinds, is_int=False, shares=shares))
        if self.is_watching:
            site, holder = self.program.sites[target], self.value(target.base)
            if not self.is_pure(target.base):
                return [f"{self.name(variable)} = {code}"]
            return [
                f"_observer.before({site}, lambda: {holder}, {depth > 1})",
                f"{self.name(variable)} = {code}",
                f"_observer.after({site}, lambda: {holder})",
            ]
        return [f"{self.name(variable)} = {code}"]

    def _unpacked_plainly(
        self, node: tree.Assign, name: str, arguments: list[tree.Expression]
    ) -> list[str] | None:
        """`[m, i] = max (x)` and the like, as one expression for each output."""
        variables = [self.flow.variables.get(one) for one in node.targets]
        wanted = {
            k: variable for k, variable in enumerate(variables)
            if variable and (variable.uses or not self.routine.name or name == "size")
        }  # fmt: skip
        codes, lines = [self.value(one) for one in arguments], []
        is_long = codes and len(str(codes[0])) > _LONGEST_REPEATED and name != "meshgrid"
        if len(wanted) > 1 and (is_long or not all(map(self.is_pure, arguments))):
            if not all(map(self.is_pure, arguments[1:])):
                return None
            first = converted(codes[0], FLAT) or codes[0]
            lines = [f"{self.spare_name('values')} = {first}"]
            codes[0] = replace(first, syntax=ast.Name(self.spare_name("values")), upright=None)
        if not (found := numbers.several(self, name, codes, node.targets, list(wanted))):
            return None
        made = [self.stored(*pair) for pair in zip(wanted.values(), found, strict=True)]
        right = ast.unparse(both := numbers.gathered(made) if made[1:] else made[0].syntax)
        left = ", ".join(map(self.name, wanted.values()))
        return [*lines, f"{left} = {right[1:-1] if isinstance(both, ast.Tuple) else right}"]

    def _is_int(self, node: tree.Assign, target: tree.Expression) -> bool | None:
        """Whether an output of a built-in function is held as integers."""
        ints = {kind.is_int for kind in self.kinds(target)}
        is_own = self.built_in(node.value) not in ("", "deal", "feval")
        return ints.pop() if is_own and len(ints) == 1 else None

    def _unpack(self, node: tree.Assign) -> list[str]:
        targets, callee = node.targets, self.callee(node.value)
        name, arguments = as_call(node.value)
        variables = [self.flow.variables.get(one) for one in targets]
        names = [self.name(variable) if variable else "_" for variable in variables]
        is_simple = isinstance(callee, BuiltIn) and not any(map(self.is_spread, arguments))
        if is_simple and (lines := self._unpacked_plainly(node, name, arguments)):
            return lines
        codes = [
            Code(
                ast.Name(name),
                self.kinds(one),
                is_int=self._is_int(node, one),
                shares=inner(()),
                node=one,
            )
            for name, one in zip(names, targets, strict=True)
        ]
        if isinstance(callee, tree.Function):
            is_open = callee.outputs[-1:] and callee.outputs[-1].name == "varargout"
            if len(targets) > len(callee.outputs) and not is_open:
                raise Gap(f"a call of {name} for more outputs than it has.")
            syntax = self.own_call(callee, node.value, len(targets))
            codes = [self.result(callee, k, c.syntax, targets[k]) for k, c in enumerate(codes)]
            spare = ["*_"] if is_open else ["_"] * (len(callee.outputs) - len(targets))
        elif plain := library.outputs(self, node.value, targets):
            syntax, spare = plain[0], []
            codes = [replace(a, syntax=b.syntax) for a, b in zip(plain[1], codes, strict=True)]
        else:
            syntax, spare = self.several_outputs(node.value, len(targets)), []
            if not isinstance(callee, BuiltIn) or name in ("deal", "feval"):
                whole = None if callee else getattr(node.value, "base", None)
                base = self.value(whole).shares if whole else frozenset()
                codes = [replace(code, shares=indexing.deeper(base)) for code in codes]
        lines = [f"{', '.join(names + spare)} = {ast.unparse(syntax)}"]
        for variable, target, code in zip(variables, targets, codes, strict=True):
            if variable and (made := self.stored(variable, code)).syntax is not code.syntax:
                lines.append(f"{code} = {made}")
            lines += self._watch(target)
        return lines


def _assigned(place: ast.expr, value: Code, is_update: bool) -> str:
    left, right = ast.unparse(place), value.syntax
    is_in_place = isinstance(place, ast.Subscript) and value.is_int is False
    if (
        is_update
        and (value.is_scalar or is_in_place)
        and isinstance(right, ast.BinOp)
        and ast.unparse(right.left) == left
        and not isinstance(right.op, ast.MatMult)
    ):
        return ast.unparse(ast.AugAssign(place, right.op, right.right))  # type: ignore[arg-type]
    return f"{left} = {value}"
