"""Expressions: each is offered to the plain rules, and else written in general form."""

import ast
from dataclasses import replace

from octcompat import core
from octcompat.port.emit import growth, indexing, library, numbers, printing
from octcompat.port.emit.calls import LOGICAL, Calls, is_literal, is_variadic, uses
from octcompat.port.emit.code import (
    FLAT,
    GRID,
    VECTOR,
    Code,
    Digits,
    Listed,
    Share,
    call,
    fill,
    listed,
    number,
)
from octcompat.port.emit.context import Gap, Level, inner
from octcompat.port.flow import Variable
from octcompat.port.kinds import Kind
from octcompat.port.program import BuiltIn
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

_COMPARISONS = {"lt": (0, "is"), "le": (1, "is"), "ge": (0, "is not"), "gt": (1, "is not")}


class Expressions(Calls):
    def start(self) -> None:
        """Gather what the text alone tells."""
        self.piles: dict[Variable, growth.Pile] = {}
        self.lambdas, self.counts_arguments = {}, set()
        self.takes_nargout = {f for f in self.program.functions if uses(f, "nargout", "isargout")}
        for node in self.program.sites:
            if isinstance(node, tree.Expression):
                found = [one for one in node.children() if isinstance(one, tree.Expression)]
                self.inputs.setdefault(node, [one for one in found if self.is_watched(one)])
            if not isinstance(node, tree.Assign):
                continue
            for target in node.targets:
                is_part = isinstance(target, tree.Step)
                found = [*target.children(), node.value] if is_part else as_call(node.value)[1]  # type: ignore[list-item]
                if is_part or len(node.targets) > 1:
                    self.inputs[target] = [one for one in found if self.is_watched(one)]
            variable = self.flow.variables.get(node.targets[0])
            if (
                isinstance(node.value, tree.Lambda)
                and variable
                and len(variable.targets) == 1
                and not variable.keyword
                and self.called.issuperset(variable.uses)
            ):
                self.lambdas[variable] = node.value

    def value(self, node: tree.Expression) -> Code:
        if node not in self.codes:
            code = self._translated(node)
            if self.is_watching and self.is_watched(node):
                code = self.for_core(code)
                code = replace(code, syntax=self.watched(node, code.syntax), upright=None)
            self.codes[node] = replace(code, node=node)
        return self.codes[node]

    def _translated(self, node: tree.Expression) -> Code:
        match node:
            case tree.Number(complex()):
                return Code(Digits(node.text))
            case tree.Number():
                return numbers.constant(number(node.text), node)
            case tree.Operation(_, [tree.Number(float(), text)]) if is_literal(node):
                return numbers.constant(number("-" * (node.name == "uminus") + text), node)
            case tree.Text():
                return printing.text(node.value, node)
            case tree.Matrix():
                return numbers.matrix(self, node)
            case tree.Colon():
                return printing.text(":", node)
            case tree.End():
                return indexing.end(self, node)
            case tree.CellArray():
                return self._cell(node)
            case tree.ShortCircuit():
                return Code(self._short_circuit(node, as_value=True), LOGICAL, is_int=False)
            case tree.Handle():
                return self._handle(node)
            case tree.Lambda():
                signature, body = self.function_of(node)
                syntax = fill(f"lambda {signature}: {{0}}", body)
                if self.is_shown(node):
                    syntax = call("core.named", syntax, ast.Constant(node.text))
                return Code(syntax, self.kinds(node))
            case tree.Name() if variable := self.flow.variables.get(node):
                return self.variable(variable, node)
            case tree.Ignored():
                raise Gap("'~' where a value is needed.")
        if made := library.plain(self, node) or library.method(self, node):
            return made
        if isinstance(node, tree.Operation):
            return self._operation(node)
        if self.built_in(node) in ("cell2mat", "char") and (made := self._only_content(node)):
            return replace(made, kinds=self.kinds(node))
        if self.is_call(node):
            return self._call(node)
        assert isinstance(node, tree.Step)
        if self.is_handle_call(node):
            return self._handle_call(node)
        plain = (
            (self._item(node) or indexing.element(self, node)) if type(node) is tree.Index else None
        )
        return (
            plain
            or indexing.member(self, node)
            or indexing.general(self, node, self.arguments(node.arguments), several=False)
        )

    def variable(self, variable: Variable, node: tree.Node) -> Code:
        code = self.held(variable, ast.Name(self.name(variable)), node)
        is_list = self.pile_at(variable, self.flow.owners[node])
        return self.gathered(variable, code.kinds) if is_list else code

    def pile_at(self, variable: Variable | None, statement: tree.Statement) -> growth.Pile | None:
        """How a variable is held at a statement, if it is a list there."""
        if not (variable and (pile := self.piles.get(variable)) and self.storage(variable).is_list):
            return None
        order = self.flow.order
        is_before = statement is not variable.routine and order[statement] <= order[pile.last]
        is_list = is_before or pile.last in self.flow.ancestors[statement]
        return pile if is_list or not pile.becomes_array else None

    def gathered(self, variable: Variable, kinds: frozenset[Kind]) -> Code:
        """The array that a list stands for."""
        storage, name = self.storage(variable), ast.Name(self.name(variable))
        is_int = True if storage.is_int else None if storage.may_be_int else False
        if (items := self.piles[variable].items) != "numbers":
            return Code(
                call(f"np.{'array' if items == 'rows' else 'column_stack'}", name),
                kinds,
                GRID,
                is_int,
            )
        shape = "c" if any(kind.shape == "c" for kind in storage.kinds) else "r"
        kinds |= {Kind("real", shape, all(kind.is_whole for kind in kinds))}
        return Code(Listed(fill("np.array"), [name], []), kinds, VECTOR, is_int)

    def _only_content(self, node: tree.Expression) -> Code | None:
        """`cell2mat (c(i))`, or `char (c(i))` of a text, which is `c{i}`."""
        match as_call(node)[1]:
            case [tree.Index() as part] if not self.is_call(part) and self.cases(part):
                is_one = self.value(part).is_always("cell", "s") and (
                    self.built_in(node) != "char" or all(k.holds_text for k in self.kinds(part))
                )
                return indexing.member(self, part, "cell") if is_one else None
        return None

    def _item(self, node: tree.Step) -> Code | None:
        """A row of a list of rows, or an element of one."""
        variable = self.flow.variables.get(node.base)
        pile = self.pile_at(variable, self.statement)
        if not (variable and pile) or pile.items == "numbers":
            return None
        syntax: ast.expr = ast.Name(self.name(variable))
        for one in growth.item_of(self, node.base, pile.items) or ():
            syntax = fill("{0}[{1}]", syntax, indexing.subscript(self, one))  # type: ignore[arg-type]
        return Code(syntax, self.kinds(node), FLAT, shares=frozenset({Share(None)}))

    # Conditions.

    def condition(self, node: tree.Expression) -> ast.expr:
        """What `if` can test."""
        if isinstance(node, tree.ShortCircuit):
            return self._short_circuit(node, as_value=False)
        code = self.value(node)
        is_sure = self.cases(node) or is_literal(node) or not isinstance(node, tree.Name)
        if code.is_scalar and is_sure:
            return code.syntax
        if self.cases(node) and all(k.is_number and not k.is_empty for k in code.kinds):
            return call("np.all", code)
        return call("core.truth", code)

    def _short_circuit(self, node: tree.ShortCircuit, as_value: bool) -> ast.expr:
        sides = node.left, node.right
        seen = [one for one in sides if not isinstance(one, tree.ShortCircuit)]
        if node.is_elementwise and not self._is_of_scalars(node.left):
            return call("core.truth", self._elementwise(node))
        tests = [self.condition(one) for one in sides]
        sign = ast.And() if node.name == "and" else ast.Or()
        # `ast.unparse` would bracket every test after the first, so they are joined here.
        mixed = [x for x in tests if isinstance(x, ast.BoolOp) and type(x.op) is not type(sign)]
        texts = [f"({ast.unparse(x)})" if x in mixed else ast.unparse(x) for x in tests]
        made = ast.BoolOp(sign, [ast.Name(f" {node.name} ".join(texts))])
        is_logical = all(
            self.value(one).is_always("logical") or not self.value(one).is_scalar for one in seen
        )
        return made if not as_value or (is_logical and len(seen) == 2) else call("bool", made)

    def _is_of_scalars(self, node: tree.Expression) -> bool:
        if isinstance(node, tree.ShortCircuit):
            return not node.is_elementwise or all(map(self._is_of_scalars, (node.left, node.right)))
        return self.value(node).is_scalar

    def _elementwise(self, node: tree.Expression) -> ast.expr:
        if not (isinstance(node, tree.ShortCircuit) and node.is_elementwise):
            return self.for_core(self.value(node)).syntax
        template = f"core.{'both' if node.name == 'and' else 'either'}({{0}}, lambda: {{1}})"
        return fill(template, self._elementwise(node.left), self._elementwise(node.right))

    # Operators.

    def _operation(self, node: tree.Operation) -> Code:
        name, operands = node.name, node.operands
        if name == "is_set":
            variable = self.flow.variables[operands[0]]
            is_never_set = not variable.targets
            syntax = fill(
                "False" if is_never_set else "{0} is not None", ast.Name(self.name(variable))
            )
            return Code(syntax, LOGICAL, is_int=False)
        if name == "matches":
            return self._matches(*operands)
        if name == "save":
            return self._save(operands)
        if name not in core.FUNCTIONS:
            raise Gap(f"{name}.")
        if made := self._count_of_arguments(name, operands):
            return Code(made, LOGICAL, is_int=False)
        if (
            name == "not"
            and self.value(operands[0]).is_scalar
            and not self.is_watching
            and (not isinstance(operands[0], tree.Name) or self.cases(node))
        ):
            return Code(fill("not {0}", self.value(operands[0])), LOGICAL, is_int=False)
        return self.built_in_call(node, BuiltIn(name, "core", core.FUNCTIONS[name]), operands)

    def count_required(self, function: tree.Function) -> int:
        """How many parameters get no default: those that every call gives, and nothing tests."""
        counts = [len(function.parameters), *self.program.argument_counts.get(function, [])]
        tests = [k for k, one in enumerate(function.parameters)
                 if self.flow.tested.intersection(self.flow.variables[one].uses)]  # fmt: skip
        for node in function.walk():
            match node:
                case tree.Operation(name, [tree.Name("nargin"), tree.Number(float(count))]):
                    is_below = name in ("lt", "ge", "ne") or count == len(function.parameters)
                    tests.append(int(count) - is_below)
        is_free = uses(function, "nargin") and (not tests or function in self.escaping)
        return max(min(*counts, *tests, 0 if is_free else counts[0]), 0)

    def _count_of_arguments(self, name: str, operands: list[tree.Expression]) -> ast.expr | None:
        """`nargin < 3` as `c is None`."""
        untouched = self.flow.untouched.get(operands[0]) if len(operands) == 2 else None
        count = tree.constant(operands[-1]) if operands else None
        if untouched is None or count is None or count % 1 or is_variadic(self.routine):
            return None
        parameters = self.routine.parameters
        if name == "eq" and (
            count == len(parameters) or count <= self.count_required(self.routine)
        ):
            name = "ge" if count == len(parameters) else "le"
        shift, sign = _COMPARISONS.get(name, (0, ""))
        if not (sign and 0 < count + shift <= len(parameters)):
            return None
        parameter = parameters[int(count) + shift - 1]
        if parameter.name not in untouched:
            return None
        return fill(f"{{0}} {sign} None", ast.Name(self.name(self.flow.variables[parameter])))

    def _matches(self, subject: tree.Expression, case: tree.Expression) -> Code:
        rows = case.rows if isinstance(case, tree.CellArray) else [[case]]
        left, choices = self.value(subject), [self.value(one) for row in rows for one in row]
        is_text = all(code.is_always("text", "sr") for code in (left, *choices))
        is_sure = is_text or all(code.is_scalar for code in (left, *choices))
        if is_sure and choices and self.level is not Level.GENERAL:
            right = (
                choices[0].syntax if len(choices) == 1 else ast.Tuple([c.syntax for c in choices])
            )
            syntax = fill("{0} == {1}" if len(choices) == 1 else "{0} in {1}", left, right)
        else:
            syntax = call("core.matches", self.for_core(left), self.for_core(self.value(case)))
        return Code(syntax, LOGICAL, is_int=False)

    def _save(self, operands: list[tree.Expression]) -> Code:
        form, file, *names = operands
        assert isinstance(form, tree.Text)
        values = [self.for_core(self.value(name)).syntax for name in names]
        if form.value == "ascii":
            template = 'np.savetxt({0}, np.vstack({1}), fmt=" %.8e", delimiter="")'
            return Code(fill(template, self.value(file), listed(values)))
        variables = ast.Dict([ast.Constant(as_call(name)[0]) for name in names], values)
        options = {"format": ast.Constant(form.value)} if form.value else {}
        module = self.program.built_ins["save"].module
        return Code(call(f"{module}.save", self.value(file), variables, **options))

    def _cell(self, node: tree.CellArray) -> Code:
        rows = [self.arguments(row, takes_lists=True, is_kept=True) for row in node.rows]
        items = [code for row in rows for code in row]
        is_own = all(x.kinds and not (x.shares or self.may_be_int_array(x)) for x in items)
        shares = frozenset() if is_own else inner(share for x in items for share in x.shares)
        texts = [code.is_always("text") for row in rows for code in row]
        kinds = self.kinds(node)
        if len(rows) == 1 and not any(isinstance(x.syntax, ast.Starred) for x in rows[0]):
            # To core, a list of numbers alone is a row of numbers.
            is_cell = any(texts) or any(
                code.kinds and all(k.shape in "rcmn" or k.type == "handle" for k in code.kinds)
                for code in rows[0]
            )
            syntax = listed(rows[0]) if is_cell else call("core.Cell", listed(rows[0]))
            return Code(syntax, kinds, shares=shares)
        syntax = call("core.cell_array", *map(listed, rows)) if rows else call("core.Cell")
        return Code(syntax, kinds, shares=shares)
