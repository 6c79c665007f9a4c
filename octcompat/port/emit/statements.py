"""Statements and function definitions, as lines of Python."""

import ast
import re
import textwrap
from dataclasses import replace
from typing import NamedTuple

from octcompat.port.emit import library, numbers, plots, printing, provenance
from octcompat.port.emit.assignments import Assignments
from octcompat.port.emit.calls import gives_tuple, is_variadic
from octcompat.port.emit.code import FLAT, Code, Share, call, fill, integer, listed
from octcompat.port.emit.context import Gap, Level, inner
from octcompat.port.flow import Variable
from octcompat.port.kinds import NOTHING, Kind
from octcompat.port.lowering.statements import SILENT
from octcompat.port.program import BuiltIn
from octcompat.port.syntax import tree
from octcompat.port.syntax.tree import as_call

WIDTH = 88
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_DIRECTIVE = re.compile(r"^(?=\s*(fmt|yapf|noqa|ruff|flake8|type|isort)\b\s*(:|$))", re.IGNORECASE)
_PREPARING = re.compile(r"assert |\w+ = (None|SimpleNamespace\(\)|core.Cell\(\))$")
_WRITTEN_ARRAY = re.compile(r"np\.array\(\[([][\d.e+, -]{9,})\]\)")
_ACT_ON_NARGOUT = ("toc", "head", "tail", "tabulate", "hist")


class Line(NamedTuple):
    text: str
    statement: tree.Statement | None = None


def comment(text: str) -> str:
    """A comment that is only ever text to Python and its tools."""
    text = _UNPRINTABLE.sub(" ", text).rstrip()
    if section := re.match(r"%(?: +|$)(?!%)(.*)", text):
        return f"# %% {section[1]}".rstrip()
    text = _DIRECTIVE.sub(" -", re.sub(r"^[%#](?![%#])", "", text))
    return f"#{' ' * (text[:1] not in ' ')}{text}"


def _add_remark(lines: list[Line], text: str, room: int) -> None:
    """Put a comment beside the last statement's chief line, or above it if there is no room."""
    first, place = len(lines) - 1, getattr(lines[-1].statement, "place", None)
    while place and first and getattr(lines[first - 1].statement, "place", None) is place:
        first -= 1
    chief = next((k for k in range(first, len(lines)) if not _PREPARING.match(lines[k].text)), -1)
    longer = f"{lines[chief].text}  {text}"
    if len(longer) <= room and not any("  # " in line.text for line in lines[chief:]):
        lines[chief] = lines[chief]._replace(text=longer)
    else:  # the formatter would break the code to fit the comment
        lines.insert(first, Line(text))


def _indented(lines: list[Line]) -> list[Line]:
    is_empty = all(not line.text or line.text.lstrip().startswith("#") for line in lines)
    lines = [*lines, Line("pass")] if is_empty else lines
    return [line._replace(text=line.text and f"    {line.text}") for line in lines]


class Statements(Assignments):
    def start(self) -> None:
        super().start()
        self.gaps = dict(self.program.gaps)

    # Routines.

    def script(self, routine: tree.Function) -> list[Line]:
        self.routine = routine
        return self.block(routine.body)

    def function(self, node: tree.Function) -> list[Line]:
        self.routine = self.statement = node
        variables = [self.flow.variables[one] for one in node.parameters]
        outputs = [self.output(node, k) for k in range(len(node.outputs))]
        for variable in (*variables, *outputs) if node in self.escaping else ():
            self.release(variable)
        names = [self.name(variable) for variable in variables]
        required = self.count_required(node)
        signature = [name if k < required else f"{name}=None" for k, name in enumerate(names)]
        opening = []
        if is_variadic(node):
            self.release(variables[-1])
            signature[-1] = f"*{names[-1]}"
        if node in self.takes_nargout:
            signature += ["nargout=1"] if is_variadic(node) else ["*", "nargout=1"]
        if node in self.counts_arguments:
            given = ", ".join(names[required : -1 if is_variadic(node) else None])
            counts = [f"len([x for x in [{given}] if x is not None])"] * bool(given)
            counts += [f"len({name})" for name in names[-1:] if is_variadic(node)]
            count = min(required, len(names) - is_variadic(node))
            opening.append(
                f"nargin = {' + '.join([str(count)] * bool(count or not counts) + counts)}"
            )
        if is_variadic(node):
            opening.append(f"{names[-1]} = core.Cell({names[-1]})")
        for parameter, variable, name in zip(node.parameters, variables, names, strict=True):
            opening += self._watch(parameter)
            lent = self.held(variable, ast.Name(name), parameter)
            lent = replace(lent, shares=frozenset({Share(None)}))
            if (made := self.stored(variable, lent)).syntax is not lent.syntax:
                opening.append(f"{name} = {made}")
        count = next((k for k, one in enumerate(node.body) if not _is_remark(one)), len(node.body))
        # A lone comment that runs straight into code is about that code.
        is_of_code = count == 1 and not any(map(_is_blank, node.body[1:2]))
        if is_of_code and node.name.lower() not in getattr(node.body[0], "text", "").lower():
            count = int(node.body[0].place.line == node.place.line)
        body = self.block(node.body[count:])
        self.statement = node
        while body and not body[-1].text:
            body.pop()
        closing = self._start_lines(node) + self._return(node) if node in self.flow.results else []
        heading = Line(f"def {self.function_name(node)}({', '.join(signature)}):", node)
        inside = [*_described(node.body[:count]), *(Line(text, node) for text in opening), *body]
        inside += [Line(text, node) for text in closing if text != "return"]
        notes = self.block(self.program.sources[node].notes.get(node, []))
        return [*notes, heading, *_indented(inside)]

    def _return(self, node: tree.Statement) -> list[str]:
        if not self.routine.name:
            return [*plots.closing_lines(self, self.routine), "sys.exit()"]
        made: list[ast.expr] = []
        for position, name in enumerate(self.flow.results[node]):
            variable, output = self.flow.variables[name], self.output(self.routine, position)
            if name.name == "varargout":
                made.append(ast.Starred(self.value(name).syntax))
                continue
            if not variable.targets and not gives_tuple(self.routine):
                return ["return"]
            code = self.value(name)
            if not variable.keyword:  # it ends here, so later changes to it are no matter
                is_borrowed = self.storage(variable).is_borrowed
                code = replace(code, shares=frozenset({Share(None)} if is_borrowed else ()))
            code = self.stored(output, code)
            is_unseen = self.storage(output).layout is not FLAT and self.routine in self.escaping
            made.append((self.owned(code, 1) if is_unseen else code).syntax)
        if not made:
            return ["return"]
        value = ast.unparse(ast.Tuple(made) if gives_tuple(self.routine) else made[0])
        return [f"return {value[1:-1] if len(made) > 1 else value}"]

    # Blocks.

    def block(self, block: tree.Block) -> list[Line]:
        lines: list[Line] = []
        last_line = -1
        for node in block:
            if not isinstance(node, tree.Comment):
                made = self._translated_statement(node)
                lines += made
                last_line = node.place.last_line if made else last_line
            elif node.text is None:
                lines += [Line("")] * bool(lines and lines[-1].text)
            else:
                text = comment(node.text)
                if not (node.is_trailing and last_line == node.place.line):
                    # Its statement has left no line, so the comment says what it was about.
                    about = (
                        comment(f" ({node.before})") if node.is_trailing and node.before else "#"
                    )
                    lines.append(Line(about + text[1:]))
                    continue
                _add_remark(lines, text, self._room(node))
                last_line = -1
        return lines

    def _room(self, node: tree.Statement) -> int:
        return WIDTH - 4 * (len(self.flow.ancestors[node]) + bool(self.routine.name))

    def _translated_statement(self, node: tree.Statement) -> list[Line]:
        self.statement = node
        opening = self._start_lines(node)
        if self.is_watching:
            opening.append(f"_reach({self.program.sites[node]})")
        lines = [Line(text, node) for text in opening]
        try:
            parts = [node, *getattr(node, "branches", [])]
            reasons = [reason for part in parts for reason in self.program.gaps.get(part, [])]
            if reasons and not (isinstance(node, tree.Ask) and self.is_watching):
                raise Gap(*reasons)
            lines += self._lines(node)
            self.statement = node
            return lines + [Line(text, node) for text in self._end_lines(node)]
        except Gap as gap:
            if not reasons:
                self.gaps[node] = list(gap.args)
            lines += [
                Line(f"# {_UNPRINTABLE.sub(' ', text)}") for text in node.place.source.split("\n")
            ]
            message = f"{node.place.file}, line {node.place.line}: {gap.args[0]}"
            return [*lines, Line(f"raise NotImplementedError({message!r})", node)]

    def _lines(self, node: tree.Statement) -> list[Line]:
        match node:
            case tree.If():
                return self._if(node)
            case tree.For():
                return self._for(node)
            case tree.While():
                return self._suite(
                    f"while {ast.unparse(self.condition(node.test))}:", node, node.body
                )
            case tree.Try():
                return self._try(node)
            case tree.Assign():
                texts = [line for text in self._assign(node) for line in self._tabled(node, text)]
            case tree.Evaluate():
                texts = self._evaluate(node)
            case tree.Jump():
                texts = self._return(node) if node in self.flow.results else [node.keyword]
            case tree.Clear():
                is_repeated = self.flow.outermost(node) is not node
                texts = [
                    self._started(one) for one in self.flow.cleared.get(node, ())
                    if one in self.started and (is_repeated or self._is_used_before(one, node))
                ]  # fmt: skip
            case tree.Declare():
                texts = self._declare(node)
            case tree.Ask():
                texts = self._ask(node)
            case _:
                texts = []
        return [Line(text, node) for text in texts]

    def _tabled(self, node: tree.Statement, text: str) -> list[str]:
        """Numbers that are written out, by rows. The formatter would give each a line, or none."""
        room = self._room(node)
        parts = _WRITTEN_ARRAY.split(text)
        if len(parts) != 3 or {'"', "'"} & set(text):
            return [text]
        rows = re.findall(r"\[[^][]*\]", parts[1]) or [parts[1]]
        is_table = len(rows) > 2 and len(rows) <= node.place.last_line - node.place.line + 1
        if len(text) <= room and not is_table:
            return [text]
        lines = [
            f"    {line}" for row in (rows if is_table else [parts[1]])
            for line in textwrap.wrap(f"{row},", room - 4, break_on_hyphens=False,
                                      subsequent_indent=" " * is_table)
        ]  # fmt: skip
        return [f"{parts[0]}np.array([", *lines, f"]){parts[2]}  # fmt: skip"]

    def _is_used_before(self, variable: Variable, node: tree.Statement) -> bool:
        order = self.flow.order
        return any(order[self.flow.owners[one]] < order[node] for one in variable.targets)

    def _suite(
        self, heading: str, node: tree.Statement, body: tree.Block, *opening: str
    ) -> list[Line]:
        remark = body[0] if body and isinstance(body[0], tree.Comment) else None
        if remark and remark.is_trailing and remark.text is not None:
            longer = f"{heading}  {comment(remark.text)}"
            if len(longer) <= WIDTH - 4 * (len(self.flow.ancestors[remark]) + 1):
                heading, body = longer, body[1:]
        inside = [*(Line(text, node) for text in opening), *self.block(body)]
        while inside and not inside[-1].text:
            inside.pop()
        return [Line(heading, node), *_indented(inside)]

    def _if(self, node: tree.If) -> list[Line]:
        lines: list[Line] = []
        for k, branch in enumerate(node.branches):
            self.statement = branch
            test = branch.test and ast.unparse(self.condition(branch.test))
            heading = f"{'elif' if k else 'if'} {test}:" if test else "else:"
            lines += self._suite(heading, branch, branch.body)
        return lines

    def _for(self, node: tree.For) -> list[Line]:
        variable, values = self.flow.variables[node.target], node.values
        item = Code(ast.Name(self.name(variable)), self.kinds(node.target), node=node.target)
        if isinstance(values, tree.Operation) and tree.is_range(values):
            codes = [self.value(one) for one in values.operands]
            is_sure = all(self.cases(x) or tree.constant(x) is not None for x in values.operands)
            is_sure = is_sure or (self.level < Level.GENERAL and self.is_reached(node))
            if is_sure and (bounds := numbers.range_bounds(codes)):
                kinds = frozenset({Kind("real", is_whole=True)})
                source, item = call("range", *bounds), replace(item, is_int=True, kinds=kinds)
            else:
                source = call("core.steps", *map(self.for_core, codes))
        else:
            whole = self.value(values)
            is_seen = self.cases(values) or isinstance(values, tree.Matrix)
            ranks = {whole.rank(kind) for kind in whole.kinds}
            if is_seen and whole.is_always("real", "rs") and ranks == {1}:
                source, item = self.owned(whole).syntax, replace(item, is_int=whole.is_int)
                if isinstance(values, tree.Matrix) and whole.is_whole:
                    source = listed(integer(int(float(text))) for text in values.rows[0])
                    item = replace(item, is_int=True)
            elif (
                is_seen
                and whole.is_always("real", "m")
                and not any(k.is_empty for k in whole.kinds)
            ):
                source = fill("{0}.T", self.owned(whole))
                item = replace(
                    item, layout=FLAT, is_int=whole.is_int, shares=frozenset({Share(None)})
                )
            else:
                source, item = (
                    call("core.each", self.owned(self.for_core(whole))),
                    replace(item, shares=inner(())),
                )
        made = self.stored(variable, item)
        opening = [f"{item} = {made}"] if made.syntax is not item.syntax else []
        heading = f"for {item} in {ast.unparse(source)}:"
        first = self._emptied(node, variable)
        return first + self._suite(heading, node, node.body, *opening, *self._watch(node.target))

    def _emptied(self, node: tree.For, variable: Variable) -> list[Line]:
        """A loop with no turn leaves its variable empty, for what reads it afterwards."""
        owners = {one: self.flow.owners[one] for one in variable.uses}
        later = [one for one, owner in owners.items() if node not in self.flow.ancestors[owner]]
        is_seen = any(kind.is_empty for one in later for kind in self.kinds(one))
        if not later or node in owners.values() or (self.is_reached(node) and not is_seen):
            return []
        code = numbers.matrix(self, tree.Matrix([]))
        if tree.is_range(node.values):
            code = Code(fill("np.zeros(0)"), frozenset({Kind("real", "r", True, is_empty=True)}))
        return [Line(f"{self.name(variable)} = {self.stored(variable, code)}", node)]

    def _try(self, node: tree.Try) -> list[Line]:
        lines = self._suite("try:", node, node.body)
        if node.is_cleanup:
            return lines + self._suite("finally:", node, node.handler)
        if self.gaps:  # what was not translated must not pass for the script's own error
            lines += [Line("except NotImplementedError:", node), Line("    raise", node)]
        variable = self.flow.variables.get(node.error) if node.error else None
        if not (variable and variable.uses):
            return lines + self._suite("except Exception:", node, node.handler)
        opening = f"{self.name(variable)} = core.caught(_error)"
        return lines + self._suite("except Exception as _error:", node, node.handler, opening)

    def _declare(self, node: tree.Declare) -> list[str]:
        variable = self.flow.variables[node.target]
        if node.keyword == "global" and node.initial is None:
            self.stored(variable, numbers.matrix(self, tree.Matrix([])))
            return []
        code = self.value(node.initial) if node.initial else numbers.matrix(self, tree.Matrix([]))
        name = self.name(variable)
        holder, _, attribute = name.partition(".")
        is_new = f"not hasattr({holder}, {attribute!r})"
        test = is_new if node.keyword == "persistent" else f"core.isempty({name})"
        return [f"if {test}:", f"    {name} = {self.stored(variable, code)}"]

    def _ask(self, node: tree.Ask) -> list[str]:
        if self.is_watching:
            found = f"{'_names_loaded' * (node.function == 'load')}({self.value(node.value)})"
            return [f"_observer.ask({self.program.sites[node]}, {found}, {node.answer!r})"]
        if node.function == "load":
            return []
        return [f"assert {self.value(node.value)} == {node.answer!r}  # as the next line assumes"]

    def _evaluate(self, node: tree.Evaluate) -> list[str]:
        value, callee = node.value, self.callee(node.value)
        name, arguments = as_call(value)
        if isinstance(value, tree.Name) and value in self.flow.variables:
            return [self._shown(value, name)] if node.is_shown else []
        if isinstance(callee, tree.Function):
            if node.is_shown and self._always_returns(callee) and callee not in self.takes_nargout:
                return [self._shown(value, "ans")]
            made = self.own_call(callee, value, 0)
            if not (node.is_shown and callee.outputs):
                return [ast.unparse(made)]
            self.release(self.output(callee, 0))
            return [ast.unparse(call("core.answer", made))]
        if isinstance(callee, BuiltIn):
            if callee.module == "figures" and (lines := plots.statement(self, value)) is not None:
                return lines
            if name == "error" and (line := printing.raised(self, arguments)):
                return [line]
            if name == "assert" and (line := self._asserted(arguments)):
                return [line]
            has_state = name in ("rand", "randn", "randg", "rande")
            is_seeding = has_state and isinstance([*arguments, 0][0], tree.Text)
            is_silent = callee.module == "figures" or name in SILENT or not callee.row.outputs
            if is_silent or is_seeding or not node.is_shown:
                if plain := library.outputs(self, value, []):
                    return [ast.unparse(plain[0])]
                nargout = int(name not in _ACT_ON_NARGOUT)
                return [str(self.built_in_call(value, callee, arguments, nargout))]
        if self.is_spread(value, takes_lists=False) and node.is_shown:
            return [f"for _item in {ast.unparse(self.spread(value))}:", "    core.answer(_item)"]
        if node.is_shown and self.kinds(value) and NOTHING not in self.kinds(value):
            return [self._shown(value, "ans")]
        if node.is_shown and provenance.options(self, value):
            return [self._shown(value, "ans")]
        code = self.for_core(self.value(value))
        is_void = name in ("exit", "quit", "print_usage") or getattr(value, "name", "") == "save"
        if node.is_shown and not is_void:
            return [f"core.answer({code})"]
        return [str(code)] if isinstance(code.syntax, ast.Call) else [f"_ = {code}"]

    def _asserted(self, arguments: list[tree.Expression]) -> str | None:
        if not arguments or not self.cases(arguments[0]) or arguments[2:]:
            return None
        if not self.value(arguments[0]).is_always("logical") or "%" in str(
            self.value(arguments[-1])
        ):
            return None
        message = [str(self.value(one)) for one in arguments[1:] if isinstance(one, tree.Text)]
        test = ast.unparse(self.condition(arguments[0]))
        return (
            f"assert {', '.join([test, *message])}" if len(message) == len(arguments) - 1 else None
        )

    def _shown(self, node: tree.Expression, name: str) -> str:
        shown = self.for_core(self.value(node))
        return ast.unparse(
            call("core.display", shown, ast.Constant(name), **provenance.options(self, node))
        )

    def _always_returns(self, function: tree.Function) -> bool:
        if not function.outputs or function.outputs[0].name == "varargout":
            return False
        return not any(
            self.flow.variables[one].may_be_unset for one in self.output(function, 0).uses
        )


def _is_blank(node: tree.Statement) -> bool:
    return isinstance(node, tree.Comment) and node.text is None


def _is_remark(node: tree.Statement) -> bool:
    return isinstance(node, tree.Comment) and node.text is not None


def _described(comments: tree.Block) -> list[Line]:
    """The comments that open a function, as its docstring if they need no escapes."""
    texts = [comment(getattr(one, "text", "")) for one in comments]
    if not texts or any(set('\\"') & set(text) for text in texts):
        return [Line(text) for text in texts]
    texts = [text[2:] for text in texts]
    while texts and not texts[-1]:
        texts.pop()
    if len(texts) < 2:
        return [Line(f'"""{text.strip()}"""') for text in texts]
    return [Line(text) for text in (f'"""{texts[0].strip()}', *texts[1:], '"""')]
