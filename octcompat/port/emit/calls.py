"""Calls of built-in functions, of the script's own and of handles; and the making of handles."""

import ast
import functools
from collections.abc import Sequence
from dataclasses import replace

from octcompat.port.emit import indexing, library, numbers, plots, printing, provenance
from octcompat.port.emit.code import (
    CANONICAL,
    Code,
    Share,
    call,
    converted,
    fill,
    integer,
)
from octcompat.port.emit.context import Context, Gap, inner
from octcompat.port.flow import Routine, Variable
from octcompat.port.kinds import Kind
from octcompat.port.program import CONSTANTS, BuiltIn
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

LOGICAL = frozenset({Kind("logical", is_whole=True)})
_KEEP_ARGUMENTS = ("struct", "setfield", "deal", "subsasgn", "horzcat", "vertcat", "optimset")
_GIVE_A_PART = ("getfield", "deal", "subsref", "feval", "optimget", "merge", "ifelse")
# Here `s.name` and `c{i}` may stand for several values. Elsewhere that is a clear error.
_TAKE_LISTS = ("horzcat", "vertcat", "cat", "deal", "char", "blkdiag", *printing.TEMPLATES)


def is_literal(node: tree.Node) -> bool:
    is_number = tree.constant(node) is not None
    return is_number or isinstance(node, tree.Number | tree.Text | tree.Matrix | tree.Colon)


def uses(routine: tree.Node, *names: str) -> bool:
    return any(isinstance(node, tree.Name) and node.name in names for node in routine.walk())


def gives_tuple(function: tree.Function) -> bool:
    return len(function.outputs) > 1 or any(one.name == "varargout" for one in function.outputs)


def is_variadic(routine: Routine) -> bool:
    return [one.name for one in routine.parameters[-1:]] == ["varargin"]


class Calls(Context):
    lambdas: dict[Variable, tree.Lambda]  # those that are only ever called by name
    counts_arguments: set[tree.Function]
    takes_nargout: set[tree.Function]

    def is_watched(self, node: tree.Node) -> bool:
        return not is_literal(node) and not isinstance(node, tree.End | tree.Ignored)

    def watched(self, node: tree.Node, syntax: ast.expr, method: str = "_see") -> ast.expr:
        is_wrapped = self.is_watching and self.is_watched(node)
        return call(method, integer(self.program.sites[node]), syntax) if is_wrapped else syntax

    def is_call(self, node: tree.Expression) -> bool:
        """Whether it calls a function by its name."""
        start = node.base if isinstance(node, tree.Index) else node
        return isinstance(start, tree.Name) and start not in self.flow.variables

    def is_handle_call(self, node: tree.Expression) -> bool:
        if not isinstance(node, tree.Index) or self.is_call(node):
            return False
        if self.flow.variables.get(node.base) in self.lambdas:
            return True
        return bool(self.cases(node.base)) and self.value(node.base).is_always("handle")

    def is_spread(self, node: tree.Expression, takes_lists: bool = False) -> bool:
        if not isinstance(node, tree.Braces | tree.Field):
            return False
        if kinds := self.kinds(node):
            return any(kind.type == "several" for kind in kinds)
        is_many = any(
            isinstance(one, tree.Colon | tree.Matrix) or tree.is_range(one)
            for one in node.arguments
        )
        return is_many or (takes_lists and not isinstance(node.arguments[0], tree.Number))

    def spread(self, node: tree.Expression) -> ast.expr:
        """The list of values of `c{...}` or `s.name`."""
        assert isinstance(node, tree.Step)
        base = self.value(node.base)
        is_whole_cell = [type(one) for one in node.arguments] == [tree.Colon]
        if is_whole_cell and self.cases(node) and base.is_always("cell", "sre"):
            return base.syntax
        made = indexing.general(self, node, self.arguments(node.arguments), several=True)
        return self.watched(node, made.syntax, "_observer.spread")

    def arguments(
        self, nodes: Sequence[tree.Expression], takes_lists: bool = False, is_kept: bool = False
    ) -> list[Code]:
        """Arguments in core's layout, with `*` before any that stands for several."""
        made = []
        for node in nodes:
            if self.is_spread(node, takes_lists):
                shares = indexing.deeper(self.value(node.base).shares)  # type: ignore[attr-defined]
                made.append(Code(ast.Starred(self.spread(node)), shares=shares))
            else:
                made.append((self.kept if is_kept else self.for_core)(self.value(node)))
        return made

    def _call(self, node: tree.Expression) -> Code:
        name, arguments = as_call(node)
        callee = self.callee(node)
        if isinstance(callee, BuiltIn):
            return self.built_in_call(node, callee, arguments)
        if callee:
            if not callee.outputs and getattr(self.statement, "value", None) is not node:
                raise Gap(f"the value of {name}, which returns none.")
            made = self.own_call(callee, node, 1)
            if not callee.outputs:
                return Code(made)
            return self.result(
                callee, 0, fill("{0}[0]", made) if gives_tuple(callee) else made, node
            )
        return self._special(name, arguments, node)

    def _special(self, name: str, arguments: list[tree.Expression], node: tree.Node) -> Code:
        codes = [self.value(one) for one in arguments]
        if name in ("exit", "quit"):
            return Code(call("sys.exit", *[call("int", code) for code in codes[:1]]))
        if name == "mfilename":
            template = "str(Path(__file__).with_suffix(''))" if codes else "Path(__file__).stem"
            return Code(fill(template), self.kinds(node))
        if name == "print_usage":
            return Code(call("core.error", ast.Constant(f"Invalid call to {self.routine.name}")))
        if name == "isargout" and codes:
            return Code(call("core.le", codes[0], ast.Name("nargout")))
        if codes:
            raise Gap(f"{name} with arguments.")
        if name == "nargin":
            self.decide(self, counts_arguments=self.counts_arguments | {self.routine})
        if name in ("nargin", "nargout"):
            return Code(ast.Name(name), frozenset({Kind("real", is_whole=True)}), is_int=True)
        kinds = frozenset({Kind("real")}) if name in ("pi", "e") else self.kinds(node)
        return Code(fill(CONSTANTS[name]), kinds, is_int=name.startswith("std"))

    def built_in_call(
        self, node: tree.Node, callee: BuiltIn, arguments: list[tree.Expression], nargout: int = 1
    ) -> Code:
        name = callee.name
        if name in ("true", "false") and not arguments:
            return Code(fill(name.title()), LOGICAL, is_int=False)
        is_alone = isinstance(self.statement, tree.Evaluate) and self.statement.value is node
        if name == "disp" and not is_alone and not isinstance(self.parents.get(node), tree.Lambda):
            return Code(call("core.shown", *self.arguments(arguments)), self.kinds(node))
        takes_lists = name in _TAKE_LISTS
        is_spread = any(self.is_spread(one, takes_lists) for one in arguments)
        if callee.module == "core" and nargout <= 1 and not is_spread:
            if made := printing.plain(self, node, name, arguments):
                return made
            if (made := numbers.plain(self, node, name, arguments)) and (
                node not in self.stiff or converted(made, CANONICAL)
            ):
                return made
        kinds = self.kinds(node)
        is_of_numbers = kinds and all(k.is_number or k.type in ("text", "other") for k in kinds)
        is_kept = name in _KEEP_ARGUMENTS and not is_of_numbers and not name.endswith("cat")
        codes = self.arguments(arguments, takes_lists, is_kept)
        for k, one in enumerate(arguments[:2] if name in printing.TEMPLATES else []):
            is_first = k == 0 or (not isinstance(arguments[0], tree.Text) and name == "fprintf")
            if isinstance(one, tree.Text) and is_first:
                codes[k] = printing.template(one)
        options = {"nargout": integer(nargout)} if nargout != 1 else {}
        options |= library.options(self, name, arguments)
        if name in ("disp", "display") and arguments:
            options |= provenance.options(self, arguments[0])
        if name == "rng" and self.is_matlab:
            options["dialect"] = ast.Constant("matlab")
        syntax = call(f"{callee.module}.{callee.row.attribute}", *codes, **options)
        syntax = plots.general(self, node, name, syntax)
        given = frozenset(share for code in codes for share in code.shares)
        shares = frozenset() if is_of_numbers else inner(given)
        if name in _GIVE_A_PART:
            shares = given | indexing.deeper(given)
        ints = {kind.is_int for kind in kinds}
        is_int = ints.pop() if len(ints) == 1 and name not in _GIVE_A_PART else None
        return Code(syntax, kinds, is_int=is_int, shares=shares, node=node)

    def own_call(self, function: Routine, node: tree.Expression, nargout: int) -> ast.expr:
        """A call of one of the script's functions, which gives all its outputs."""
        arguments = as_call(node)[1]
        fixed = function.parameters[: -1 if is_variadic(function) else None]
        if len(arguments) > len(fixed) and not is_variadic(function):
            raise Gap(f"a call of {as_call(node)[0]} with more arguments than it takes.")
        if any(self.is_spread(one) for one in arguments[: len(fixed)]):
            self.escape(function)
        codes = self.arguments(arguments[len(fixed) :], takes_lists=True, is_kept=True)
        for parameter, one in reversed(list(zip(fixed, arguments, strict=False))):
            variable = self.flow.variables[parameter]
            is_spread = self.is_spread(one)
            made = self.arguments([one])[0] if is_spread else self.value(one)
            codes.insert(0, made if is_spread else self.stored(variable, made, is_argument=True))
        if isinstance(function, tree.Lambda):
            name = self.name(self.flow.variables[node.base])  # type: ignore[attr-defined]
        else:
            name = self.function_name(function)
        is_told = function in self.takes_nargout and nargout != 1
        return call(name, *codes, **{"nargout": integer(nargout)} if is_told else {})

    def result(self, function: Routine, position: int, syntax: ast.expr, node: tree.Node) -> Code:
        """An output of a call of one of the script's functions."""
        names = [one.name for one in getattr(function, "outputs", [])]
        if "varargout" in names[: position + 1]:
            return Code(syntax, self.kinds(node), shares=self._passed_through(node), node=node)
        output = self.output(function, position)
        shares = self._passed_through(node) if self.storage(output).is_borrowed else frozenset()
        return replace(self.held(output, syntax, node), shares=shares)

    def _passed_through(self, node: tree.Node) -> frozenset[Share]:
        """What an output may share: an argument, a part of one, or one that it has wrapped."""
        source = getattr(self.statement, "value", node) if isinstance(node, tree.Name) else node
        arguments = [one for one in getattr(source, "arguments", ()) if not self.is_spread(one)]
        given = frozenset(share for one in arguments for share in self.value(one).shares)
        is_flat = self.kinds(node) and all(kind.is_number for kind in self.kinds(node))
        wrapped = {Share(one.variable, one.level - 2) for one in given if not is_flat}
        return given | indexing.deeper(given) | wrapped

    def _handle_call(self, node: tree.Expression) -> Code:
        assert isinstance(node, tree.Index)
        function = self.lambdas.get(self.flow.variables.get(node.base))  # type: ignore[arg-type]
        if function and function not in self.escaping:
            return self.result(function, 0, self.own_call(function, node, 1), node)
        handle, codes = self.value(node.base), self.arguments(node.arguments)
        if self.has_tuple_handles:
            syntax = call("core.feval", handle, *codes)
        else:
            syntax = ast.Call(handle.syntax, [code.syntax for code in codes], [])
        is_box = any(kind.type in ("cell", "struct") for kind in self.kinds(node))
        shares = self._passed_through(node) if is_box else inner(())
        return Code(syntax, self.kinds(node), shares=shares)

    def several_outputs(self, node: tree.Expression, count: int) -> ast.expr:
        """The tuple of `count` outputs of what is not one of the script's functions."""
        if isinstance(callee := self.callee(node), BuiltIn):
            return self.built_in_call(node, callee, as_call(node)[1], count).syntax
        if isinstance(node, tree.Braces | tree.Field) and not isinstance(node, tree.Index):
            return fill("{0}[:{1}]", self.spread(node), integer(count))
        if not isinstance(node, tree.Index) or self.is_call(node):
            raise Gap(f"{count} outputs of what has only one.")
        if function := self.lambdas.get(self.flow.variables.get(node.base)):  # type: ignore[arg-type]
            self.escape(function)
        codes = [self.value(node.base), *self.arguments(node.arguments)]
        return call("core.feval", *codes, nargout=integer(count))

    # Handles.

    def _handle(self, node: tree.Handle) -> Code:
        callee = self.callee(node.target)
        if isinstance(callee, BuiltIn):
            return Code(fill(f"{callee.module}.{callee.row.attribute}"), self.kinds(node))
        if callee is None:
            raise Gap(f"a handle to {node.target.name}.")
        self.escape(callee)
        if gives_tuple(callee):
            self.decide(self, has_tuple_handles=True)
        return Code(ast.Name(self.function_name(callee)), self.kinds(node))

    def is_shown(self, node: tree.Lambda) -> bool:
        """Whether the text of an anonymous function may be asked for."""
        owner = self.parents[node]
        variable = self.flow.variables.get(owner.targets[0]) if type(owner) is tree.Assign else None
        users = [self.parents.get(one, one) for one in variable.uses] if variable else [owner]
        is_printed = any(type(x) is tree.Evaluate or self.built_in(x) == "disp" for x in users)
        return is_printed or (node not in self.lambdas.values() and self.reads_handles)

    @functools.cached_property
    def reads_handles(self) -> bool:
        return bool(self.program.calls("func2str"))

    def function_of(self, node: tree.Lambda) -> tuple[str, ast.expr]:
        """The parameters and the body of an anonymous function."""
        if node not in self.lambdas.values():
            self.escape(node)
        variables = [self.flow.variables[one] for one in node.parameters]
        output = self.output(node, 0)
        for variable in (*variables, output) if node in self.escaping else ():
            self.release(variable)
        names = [self.name(variable) for variable in variables]
        options = self._captured(node)
        if is_variadic(node):
            self.release(variables[-1])
            names[-1] = f"*{names[-1]}"
        if body := self._passing_outputs_on(node):
            options += ["nargout=1"] * ("nargout" in ast.unparse(body))
        else:
            code = self.stored(output, self.value(node.body))
            body = (self.owned(code, 1) if node in self.escaping else code).syntax
        if is_variadic(node):
            body = fill(f"(lambda {names[-1][1:]}: {{0}})(core.Cell({names[-1][1:]}))", body)
        return ", ".join(
            [*names, *["*"] * (bool(options) and not is_variadic(node)), *options]
        ), body

    def _passing_outputs_on(self, node: tree.Lambda) -> ast.expr | None:
        """The body, for a handle that may be asked for several outputs."""
        body, callee = node.body, self.callee(node.body)
        kinds = self.kinds(body)
        is_needed = not kinds or any(kind.type == "several" for kind in kinds)
        is_needed |= (is_prediction := self._predicts(body))
        if node not in self.escaping or not is_needed or not isinstance(body, tree.Index):
            return None
        if isinstance(callee, tree.Function):
            if not gives_tuple(callee):
                return None
            for position in range(len(callee.outputs)):
                self.release(self.output(callee, position))
            made = self.own_call(callee, body, 1)
            if callee in self.takes_nargout:
                made.keywords = [ast.keyword("nargout", ast.Name("nargout"))]  # type: ignore[attr-defined]
            self.decide(self, has_tuple_handles=True)
            return self.watched(body, made)
        if callee and callee.row.outputs < 2:
            return None
        if callee:
            made = self.built_in_call(body, callee, body.arguments, 2).syntax
            made.keywords[0].value = ast.Name("nargout")  # type: ignore[attr-defined]
        elif self.is_call(body):
            return None
        else:
            if function := self.lambdas.get(self.flow.variables.get(body.base)):  # type: ignore[arg-type]
                self.escape(function) if kinds or not self.seen.reached else None
            handle, codes = self.for_core(self.value(body.base)), self.arguments(body.arguments)
            if is_prediction:
                self.escape(function) if function else None
                return self.watched(body, call(str(handle), *codes, nargout=ast.Name("nargout")))
            several = call("core.feval", handle, *codes, nargout=ast.Name("nargout"))
            return fill(
                "{0} if nargout > 1 else {1}",
                self.watched(body, several),
                self.laid_out(self.value(body)),
            )
        return self.watched(body, made)

    def _predicts(self, body: tree.Expression) -> bool:
        """Whether it ends in `predict`, as an export's `predictFcn` does, which gives scores."""
        for _ in self.lambdas:
            if inner := self.lambdas.get(self.flow.variables.get(getattr(body, "base", body))):  # type: ignore[arg-type]
                body = inner.body
            else:
                break
        return isinstance(body, tree.Index) and self.built_in(body) == "predict"

    def _captured(self, node: tree.Lambda) -> list[str]:
        """Defaults that keep the present value of each variable that is later given another."""
        inside, start = set(node.walk()), self.flow.earliest(self.statement)
        found: dict[str, str] = {}
        holders = map(
            self.flow.variables.get, map(tree.root, getattr(self.statement, "targets", []))
        )
        is_kept = any(one and self.outlives(one) for one in holders)  # past the caller's changes
        for one in node.body.walk():
            variable = self.flow.variables.get(one)
            if not variable or variable.routine in inside:
                continue
            if variable.keyword:
                raise Gap(
                    f"a handle that uses the {variable.keyword} {variable.name}. Copy it first."
                )
            is_assigned_later = any(
                self.flow.order[self.flow.owners[target]] >= start
                for target in self.flow.assignments[variable.routine, variable.name]
            )
            kinds = self.storage(variable).kinds
            is_given = self.storage(variable).is_borrowed or isinstance(
                variable.routine, tree.Lambda
            )
            is_given &= not kinds or any(k.shape != "s" or not k.is_number for k in kinds)
            if is_given and (is_kept or isinstance(variable.routine, tree.Lambda)):
                found[self.name(variable)] = f"core.copy({self.name(variable)})"
            elif is_assigned_later:
                name = self.name(variable)
                is_changed = self.depth(variable) or self.storage(variable).is_list
                found[name] = f"core.copy({name})" if is_changed else name
        return [f"{name}={value}" for name, value in found.items()]
