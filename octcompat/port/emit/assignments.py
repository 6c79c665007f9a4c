"""Assignments, and the variables that are built up piece by piece."""

import ast
from dataclasses import replace

from octcompat.port.emit import indexing, numbers
from octcompat.port.emit.calls import gives_tuple
from octcompat.port.emit.code import Code, call
from octcompat.port.emit.context import Gap, inner
from octcompat.port.emit.expressions import Expressions
from octcompat.port.flow import Variable
from octcompat.port.lowering import as_call
from octcompat.port.program import BuiltIn
from octcompat.port.syntax import tree


class Assignments(Expressions):
    def start(self) -> None:
        super().start()
        self.starts: dict[tree.Statement, list[Variable]] = {}
        for variable in dict.fromkeys(self.flow.variables.values()):
            self._plan(variable)

    def _plan(self, variable: Variable) -> None:
        owners = [self.flow.owners[one] for one in (*variable.targets, *variable.uses)]
        is_built_up = any(one in variable.uses for one in variable.targets)
        is_tested = any(self.flow.tested.intersection(variable.uses))
        is_output = isinstance(variable.routine, tree.Function) and (
            gives_tuple(variable.routine) and any(
                one in self.flow.results.get(self.flow.owners[one], ()) for one in variable.uses
            )
        )  # fmt: skip
        if variable.may_be_unset and (is_built_up or is_output or (is_tested and variable.targets)):
            first = min(
                owners, key=lambda owner: (owner is variable.routine, self.flow.order[owner])
            )
            self.starts.setdefault(self.flow.outermost[first], []).append(variable)
        self.storage(variable).is_list = not is_tested and self._only_grows(variable)

    def _only_grows(self, variable: Variable) -> bool:
        """Whether it starts empty and then only gains numbers at its end."""
        kinds, appends = self.storage(variable).kinds, 0
        shapes = {kind.shape for kind in kinds} - {"s", "e"}
        if variable.keyword or shapes not in ({"r"}, {"c"}) or {k.type for k in kinds} != {"real"}:
            return False
        for target in variable.targets:
            self.statement = node = self.flow.owners[target]
            if not isinstance(node, tree.Assign) or len(node.targets) > 1:
                return False
            is_empty = isinstance(node.value, tree.Matrix) and not node.value.rows
            if self._appended(node):
                appends += 1
            elif not (is_empty and node.targets[0] is target):
                return False
        return bool(appends)

    def _appended(self, node: tree.Assign) -> tree.Expression | None:
        """The number that `x(end + 1) = v` or `x = [x, v]` adds to a vector."""
        target, value = node.targets[0], node.value
        if isinstance(target, tree.Index) and isinstance(target.base, tree.Name):
            is_one = indexing.growths(self, target) == {"one"}
            is_one &= all(k.shape == "s" for one in target.arguments for k in self.kinds(one))
            new = value if is_one and not any(map(tree.is_range, target.arguments)) else None
        else:
            match value:
                case tree.Operation("horzcat" | "vertcat", [first, new]) if self.cases(value):
                    is_same = self.flow.variables.get(first) is self.flow.variables.get(target)
                    new = new if is_same else None
                case _:
                    new = None
        kinds = self.kinds(new) if new else ()
        is_number = kinds and all(kind[:2] == ("real", "s") for kind in kinds)
        return new if is_number or tree.constant(new) is not None else None

    def _watch(self, target: tree.Expression) -> list[str]:
        variable = self.flow.variables.get(target)
        if not (self.is_watching and variable):
            return []
        return [ast.unparse(self.watched(target, ast.Name(self.name(variable))))]

    def _start_lines(self, node: tree.Statement) -> list[str]:
        return [self._started(variable) for variable in self.starts.get(node, ())]

    def _started(self, variable: Variable) -> str:
        """The line that gives a variable the value that it is built up from."""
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
        name, storage = self.name(variable), self.storage(variable)
        if storage.is_list and (new := self._appended(node)):
            code = self.laid_out(self.value(new))
            self.decide(storage, is_int=storage.is_int and bool(code.is_int))
            self.decide(storage, may_be_int=storage.may_be_int or code.is_int is not False)
            return [f"{name}.append({code})"]
        if storage.is_list:
            return [f"{name} = []"]
        if isinstance(target, tree.Step):
            return self._assign_part(node, target, variable)
        if isinstance(node.value, tree.Lambda) and name.isidentifier():
            signature, body = self.function_of(node.value)
            return [
                f"def {name}({signature}):",
                f"    return {ast.unparse(body)}",
                *self._watch(target),
            ]
        code = self.stored(variable, self.value(node.value))
        if str(code) == name:  # a row has become a column, or the reverse
            return self._watch(target)
        return [_assigned(ast.Name(name), code, node.is_update), *self._watch(target)]

    def _assign_part(self, node: tree.Assign, target: tree.Step, variable: Variable) -> list[str]:
        name, storage, depth = (
            self.name(variable),
            self.storage(variable),
            indexing.depth_of(target),
        )
        is_deletion = isinstance(target, tree.Index) and getattr(node.value, "rows", None) == []
        is_deletion &= isinstance(node.value, tree.Matrix)
        value, spare = self.value(node.value), self.depth(variable) - depth
        if is_deletion and self.cases(target) and (made := indexing.deleted(self, target)):
            return [f"{name} = {self.stored(variable, replace(made, node=target))}"]
        if not is_deletion and (base := indexing.holder(self, target)):
            if sides := indexing.assigned_element(self, target, base, value):
                self.change(variable, depth)
                if depth == 1 and not (value.is_int or value.is_always("logical")):
                    self.decide(storage, is_int=False)
                return [_assigned(*sides, node.is_update)]
            is_blank = (
                all(k.type != "nothing" for k in base.kinds) or self.blanks.get(variable) != "None"
            )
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

    def _unpack(self, node: tree.Assign) -> list[str]:
        targets, callee = node.targets, self.callee(node.value)
        name, arguments = as_call(node.value)
        variables = [self.flow.variables.get(one) for one in targets]
        names = [self.name(variable) if variable else "_" for variable in variables]
        if (
            isinstance(callee, BuiltIn)
            and not any(map(self.is_spread, arguments))
            and (found := numbers.several(self, name, arguments, targets))
        ):
            made = [self.stored(v, code) for v, code in zip(variables, found) if v and code]  # noqa: B905
            right = ast.unparse(both := numbers.gathered(made) if made[1:] else made[0].syntax)
            left = ", ".join(name for name, code in zip(names, found, strict=True) if code)
            return [f"{left} = {right[1:-1] if isinstance(both, ast.Tuple) else right}"]
        codes = [
            Code(ast.Name(name), self.kinds(one), shares=inner(()), node=one)
            for name, one in zip(names, targets, strict=True)
        ]
        if isinstance(callee, tree.Function):
            is_open = callee.outputs[-1:] and callee.outputs[-1].name == "varargout"
            if len(targets) > len(callee.outputs) and not is_open:
                raise Gap(f"a call of {name} for more outputs than it has.")
            syntax = self.own_call(callee, node.value, len(targets))
            codes = [self.result(callee, k, c.syntax, targets[k]) for k, c in enumerate(codes)]
            spare = ["*_"] if is_open else ["_"] * (len(callee.outputs) - len(targets))
        else:
            syntax, spare = self.several_outputs(node.value, len(targets)), []
            if not isinstance(callee, BuiltIn) or name in ("deal", "feval"):
                is_part = not callee and isinstance(node.value, tree.Step)
                base = self.value(node.value.base).shares if is_part else frozenset()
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
