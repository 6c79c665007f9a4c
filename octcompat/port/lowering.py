"""Rewrites statements in terms of fewer, so that the later steps meet only those.

`switch`, `do`, `+=` and a missing semicolon become ordinary statements. So do the functions that
reach into a workspace or the path, such as `load`, `save`, `eval` and `addpath`.
"""

import copy
import fnmatch
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from octcompat import core, general
from octcompat._octave.errors import OctaveError
from octcompat.io import load
from octcompat.port.kinds import names_loaded
from octcompat.port.sources import SearchPath, Source
from octcompat.port.syntax import tree
from octcompat.port.syntax.scanner import ScriptSyntaxError
from octcompat.port.syntax.spelling import spelled
from octcompat.port.syntax.statements import parse

# They act on Octave's window, pager, packages or debugger, so a Python program has no use for them.
_SESSION = frozenset(
    """clc home more pkg echo beep diary profile dbstop dbclear commandwindow workspace rehash
    page_screen_output page_output_immediately confirm_recursive_rmdir rmpath mlock munlock
    startup""".split()  # noqa: SIM905
)
# With no output asked for, these give no `ans`.
SILENT = {"tic", "toc", "hist", "rng", "format", "warning", "cd", "mkdir", "pause"}
SILENT |= {"head", "tail", "tabulate", "confusionchart", "gscatter", "plotPartialDependence"}
_TAKES_A_FUNCTION = ("feval", "str2func", "cellfun", "arrayfun", "fminunc", "fminsearch", "fzero")
_SAVE_FORMATS = {"-text": "text", "-binary": "binary", "-mat": "v7", "-v7": "v7", "-v6": "v7"}
_DEEPEST_INCLUSION = 20

Answers = Mapping[tree.Place, str | None]


def call(name: str, *arguments: tree.Expression) -> tree.Expression:
    return tree.Index(tree.Name(name), list(arguments))


def as_call(node: tree.Node) -> tuple[str, list[tree.Expression]]:
    """The name and arguments of `name (arguments)` or of a name alone."""
    if isinstance(node, tree.Index) and isinstance(node.base, tree.Name):
        return node.base.name, node.arguments
    return (node.name if isinstance(node, tree.Name) else ""), []


def assigned_names(node: tree.Node) -> Iterator[str]:
    for one in node.walk():
        targets: list[tree.Expression] = []
        if isinstance(one, tree.Assignment | tree.Assign | tree.Unsupported):
            targets = [*one.targets]
        elif isinstance(one, tree.For | tree.Declare):
            targets = [one.target]
        elif isinstance(one, tree.Function | tree.Lambda):
            targets = [*one.parameters]
        elif isinstance(one, tree.Try) and one.error:
            targets = [one.error]
        yield from (start.name for start in map(tree.root, targets) if isinstance(start, tree.Name))


def _words(arguments: list[tree.Expression]) -> list[str] | None:
    words = [one.value for one in arguments if isinstance(one, tree.Text)]
    return words if len(words) == len(arguments) else None


def _without_options(arguments: list[tree.Expression]) -> list[tree.Expression]:
    return [one for one in arguments if not (_words([one]) or [""])[0].startswith("-")]


def _names_in(node: tree.Node) -> set[str]:
    return {one.name for one in node.walk() if isinstance(one, tree.Name)}


def _returns(block: tree.Block) -> bool:
    return any(getattr(x, "keyword", "") == "return" for one in block for x in one.walk())


class _Refusal(Exception):
    pass


@dataclass
class Lowering:
    """Lowers one script or function. `answers` holds what runs have told each `Ask`."""

    routine: tree.Function
    source: Source
    path: SearchPath
    answers: Answers
    packages: set[str] = field(default_factory=set)
    joinings: set[tree.Node] = field(default_factory=set)

    def lowered(self) -> tree.Block:
        self._variables = set(assigned_names(self.routine))
        self._mentioned = _names_in(self.routine)
        self._so_far = dict.fromkeys(one.name for one in self.routine.parameters)
        self._evaluated: dict[str, str] = {}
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
            except _Refusal as refusal:
                targets = [tree.Name(name) for name in dict.fromkeys(assigned_names(statement))]
                made.append(tree.Unsupported(statement.place, str(refusal), targets))
        return made

    def _temporary(self, stem: str) -> str:
        while stem in self._mentioned:
            stem += "_"
        self._mentioned.add(stem)
        self._variables.add(stem)
        return stem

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
                raise _Refusal("a loop whose variable is indexed. Give it a name of its own.")
            case tree.Try():
                changed = {name for one in node.handler for name in assigned_names(one)}
                is_late = any(one.name in changed for one in self.routine.outputs)
                if node.is_cleanup and is_late and _returns(node.body):
                    raise _Refusal(
                        "a cleanup that changes an output after return. Drop the return."
                    )
                node.body, node.handler = self._block(node.body), self._block(node.handler)
                node.handler[:0] = [] if node.is_cleanup else [tree.Failure(place)]
            case tree.Declare(keyword="persistent") if not self.routine.name:
                raise _Refusal("persistent in a script.")
            case tree.Declare():
                self._so_far[node.target.name] = None
                node.initial = node.initial and self._rewritten(node.initial)
            case tree.Function():
                raise _Refusal("a function inside another, or in a block. Move it to the top.")
        return [node]

    def _switch(self, node: tree.Switch) -> tree.Block:
        made, subject = list(node.comments), node.subject
        if as_call(subject)[0] not in self._variables or isinstance(subject, tree.Index):
            made.append(
                tree.Evaluate(node.place, tree.Assignment([self._fresh("choice")], subject))
            )
            subject = made[-1].value.targets[0]  # type: ignore[attr-defined]
        for branch in node.branches:
            if branch.test:
                branch.test = tree.Operation("matches", [copy.copy(subject), branch.test])
        if node.branches and not node.branches[0].test:
            return self._block([*made, *node.branches[0].body])
        return self._block([*made, tree.If(node.place, node.branches)] if node.branches else made)

    def _fresh(self, stem: str) -> tree.Name:
        return tree.Name(self._temporary(stem))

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
                    raise _Refusal(f"eval of {text!r}, which is not one value.")
        names = [start.name for start in map(tree.root, node.targets) if type(start) is tree.Name]
        is_new = names and names[0] not in self._so_far and place not in self._in_loops
        if is_new and not self._depth and self._is_built_in("zeros") and self._is_built_in("ones"):
            _make_whole(node)
        self._so_far |= dict.fromkeys(names)
        if type(node.targets[0]) is tree.Index and _words([node.value]) == [""]:
            node.value = tree.Matrix([])  # which deletes too
        if node.operator:
            made += self._subscripts_apart(place, node.targets[0])
            node.value = tree.Operation(node.operator, [copy.deepcopy(node.targets[0]), node.value])
        for k, target in enumerate(node.targets):
            if isinstance(target, tree.Braces) and any(map(tree.is_range, target.arguments)):
                raise _Refusal("assignment to several cells at once. Assign each in turn.")
            if type(target) is tree.Name and (target.name, []) in map(
                as_call, node.targets[k + 1 :]
            ):
                node.targets[k] = tree.Ignored()
            if isinstance(target, tree.Step) and len(node.targets) > 1:
                if _names_in(target) & {
                    name for name in names if name != as_call(tree.root(target))[0]
                }:
                    raise _Refusal("a subscript that the same line assigns. Use two lines.")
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
                if has_end and any(name.startswith("rand") for name in _names_in(subscript)):
                    raise _Refusal("an update at a place drawn with 'end'. Name the place first.")
                if _names_in(subscript) - self._variables and not has_end:
                    target.arguments[k] = held = self._fresh("where")
                    made.append(tree.Assign(place, self._rewritten(subscript), [copy.copy(held)]))
            target = target.base
        return made

    def _is_built_in(self, name: str) -> bool:
        is_own = name in self.source.functions or self.path.locate(name, self.source)
        return name not in self._variables and not is_own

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
            self.packages |= set(_words(arguments) or ()) if name == "pkg" else set()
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

    def _read(self, file: Path) -> Source:
        try:
            return self.path.source(file)
        except (ScriptSyntaxError, OSError) as error:
            raise _Refusal(str(error)) from None

    def _inserted(self, block: tree.Block) -> tree.Block:
        """Statements from elsewhere that run in this workspace."""
        holder = tree.Function(self.routine.place, "", [], [], block)
        self._variables |= set(assigned_names(holder))
        self._mentioned |= _names_in(holder)
        if self._depth == _DEEPEST_INCLUSION:
            raise _Refusal(f"scripts that run each other over {_DEEPEST_INCLUSION} deep.")
        self._depth += 1
        made = self._block(block)
        self._depth -= 1
        return made

    def _included(self, file: Path) -> tree.Block:
        other = self._read(file)
        if _returns(other.statements):
            raise _Refusal(
                f"a call of the script {file.name}, which returns early. Use a function."
            )
        self.source.functions |= other.functions
        self.source.notes |= other.notes
        return self._inserted(copy.deepcopy(other.statements))

    def _run(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        name = "".join(_words(arguments) or ()).removesuffix(".m")
        if not (file := self.path.locate(name, self.source)):
            raise _Refusal("run of anything but a script on the path, by its written name.")
        return self._included(file)

    def _parsed(self, text: str, place: tree.Place) -> tree.Block:
        try:
            block = [one for one in parse(text, "eval") if not isinstance(one, tree.Comment)]
        except OctaveError as error:
            raise _Refusal(str(error)) from None
        for node in (one for statement in block for one in statement.walk()):
            if isinstance(node, tree.Statement):
                node.place = place
        return block

    def _evaluated_text(
        self, place: tree.Place, arguments: list[tree.Expression]
    ) -> tuple[tree.Block, str | None]:
        if len(arguments) != 1:
            raise _Refusal("eval with a second text. Use try and catch.")
        if isinstance(arguments[0], tree.Text):
            return [], arguments[0].value
        # A text that one place has shown serves others that take the same variable.
        variable = arguments[0].name if isinstance(arguments[0], tree.Name) else ""
        text = self.answers.get(place, self._evaluated.get(variable))
        if text is None and place in self.answers:
            raise _Refusal("eval of a text that changes. Use a cell, a struct or a handle.")
        if text and variable:
            self._evaluated[variable] = text
        return [tree.Ask(place, "eval", self._rewritten(arguments[0]), text)], text

    def _eval(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        made, text = self._evaluated_text(place, arguments)
        return made + self._inserted(self._parsed(text or "", place))

    def _clear(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        if (words := _words(arguments)) is None or {"-regexp", "-r"} & set(words):
            raise _Refusal("clear of anything but names that are written out.")
        names = [w for w in words if w[:1] != "-" and w not in ("all", "variables", "global")]
        is_inverse = not names or bool({"-except", "-x", "-exclusive"} & set(words))
        for name in list(self._so_far):
            if any(fnmatch.fnmatchcase(name, pattern) for pattern in names) != is_inverse:
                del self._so_far[name]
        return [tree.Clear(place, names, is_inverse)]

    def _load(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        arguments = _without_options(arguments)
        words, loading = _words(arguments), call("load", *map(self._rewritten, arguments))
        answer, made = self.answers.get(place), list[tree.Statement]()
        if answer is None and place in self.answers:
            raise _Refusal("load of files whose variables differ. Use S = load (file).")
        if words:
            near = self.path.folder / words[0]
            for file in (near, words[0] if Path(words[0]).stem == words[0] else near):
                try:
                    answer = answer or names_loaded(load(file, *words[1:]))
                except (OctaveError, OSError):
                    continue
        if not (answer and words):
            made.append(tree.Ask(place, "load", copy.deepcopy(loading), answer))
        if answer is None:
            return made
        if answer == "=":  # plain numbers, which take the file's name
            if not words:
                raise _Refusal("load of a text file by a computed name. Use X = load (file).")
            name = re.sub(r"\W", "_", re.sub(r"^(?=\d)", "X", Path(words[0]).stem), flags=re.ASCII)
            self._variables.add(name)
            return made + self._assignment(
                place, tree.Assignment([tree.Name(name)], loading), False
            )
        is_saved = "save" in self._mentioned  # which names variables as text, or takes them all
        names = [name for name in answer.split() if is_saved or name in self._mentioned]
        held = self._temporary("loaded" if "data" in self._mentioned else "data")
        self._mentioned.remove(held)  # the next load may have it too
        self._variables |= set(names)
        self._so_far |= dict.fromkeys(names)
        made.append(tree.Assign(place, loading, [tree.Name(held)]))
        fields = [tree.Field(tree.Name(held), [tree.Text(name)]) for name in names]
        return made + [
            tree.Assign(place, part, [tree.Name(name)])
            for name, part in zip(names, fields, strict=True)
        ]

    def _save(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        options = [w.lower() for one in arguments if (w := (_words([one]) or [""])[0])[:1] == "-"]
        rest = [one for one in arguments if (_words([one]) or [""])[0].lower() not in options]
        patterns = _words(rest[1:])
        if not rest or patterns is None or set(options) - {*_SAVE_FORMATS, "-ascii", "-v7.3"}:
            raise _Refusal("save with these arguments. Use octcompat.save(file, variables).")
        names = [
            name
            for pattern in patterns or ["*"]
            for name in (fnmatch.filter(self._so_far, pattern) if "*" in pattern else [pattern])
        ]
        form = "ascii" if "-ascii" in options else _SAVE_FORMATS.get("".join(options[:1]), "")
        operands = [tree.Text(form), self._rewritten(rest[0]), *map(tree.Name, names)]
        return [tree.Evaluate(place, tree.Operation("save", operands))]

    def _addpath(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        for argument in reversed(arguments):
            name, inner = as_call(argument)
            for folder in re.split("[;:]", _folder(inner[0] if name == "genpath" else argument)):
                if not folder.startswith("-"):
                    self.path.add(folder, is_tree=name == "genpath")
        return []

    def _narginchk(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        checks = [("lt", "not enough"), ("gt", "too many")]
        if not any(one.name == "varargin" for one in self.routine.parameters):
            del checks[1]  # Python makes this one
        branches = []
        for (sign, words), limit in zip(checks, arguments, strict=False):
            stop = tree.Evaluate(place, call("error", tree.Text(f"{words} input arguments")))
            test = tree.Operation(sign, [tree.Name("nargin"), limit])
            branches.append(tree.Branch(place, test, [stop]))
        return [tree.If(place, branches)] if branches else []

    def _rewritten(self, node: tree.Expression) -> tree.Expression:
        """An expression, with what can be settled from the text alone."""
        if isinstance(node, tree.Lambda) and not node.text:
            node.text = spelled(tree.Lambda(node.parameters, node.body))
        for key, part in vars(node).items():
            if isinstance(part, tree.Expression):
                setattr(node, key, self._rewritten(part))
            elif key in ("operands", "arguments", "rows") and not isinstance(node, tree.Matrix):
                for items in part if key == "rows" else [part]:
                    items[:] = map(self._rewritten, items)
        if isinstance(node, tree.Assignment):
            raise _Refusal("an assignment inside an expression. Give it a line of its own.")
        if isinstance(node, tree.Operation) and node.name == "horzcat":
            quotes = {getattr(one, "is_double_quoted", None) for one in node.operands}
            if quotes in ({True}, {False}):
                return tree.Text("".join(_words(node.operands) or ()), bool(quotes.pop()))
        if isinstance(node, tree.Operation) and node.name == "plus" and self._joins_strings(node):
            return node
        if isinstance(node, tree.Field) and as_call(node.base)[0] == "containers":
            return tree.Name(".".join(["containers", *(_words(node.arguments) or ())]))
        name, arguments = as_call(node)
        if name == "load" and self._is_built_in(name):  # the content tells the format
            arguments[:] = _without_options(arguments)
        if name == "celldisp" and len(arguments) == 1:
            arguments.append(tree.Text(as_call(arguments[0])[0]))
        if name == "bsxfun" and len(arguments) == 3 and isinstance(arguments[0], tree.Handle):
            inner = arguments[0].target.name  # what is built in broadcasts by itself
            if self._is_built_in(name) and self._is_built_in(inner):
                return call(inner, *arguments[1:])
        first = (_words(arguments[:1]) or [""])[0]
        if not first or not self._is_built_in(name):
            return node
        is_own = first not in self._variables and not self._is_built_in(first)
        if name == "exist" and _words(arguments[1:]) in ([], ["var"]):
            if first in self._variables or _words(arguments[1:]):
                return tree.Operation("is_set", [tree.Name(first)])
        elif name in _TAKES_A_FUNCTION and (is_own or (name == "feval" and first.isidentifier())):
            if name == "feval" and first not in self._variables:
                return call(first, *arguments[1:])
            arguments[0] = tree.Handle(tree.Name(first))
            return arguments[0] if name == "str2func" else node
        if name == "inline" or (name == "str2func" and first.startswith("@")):
            return self._inline(first, _words(arguments[1:]) or [])
        if name in ("exist", "which") and (is_own or first in general.FUNCTIONS):
            return tree.Number(2.0, "2") if name == "exist" else tree.Text(f"{first}.m")
        return node

    def _joins_strings(self, node: tree.Operation) -> bool:
        """`"Loss: " + x` is MATLAB's way to join texts, where Octave adds character codes."""
        is_text = [
            one in self.joinings
            or (isinstance(one, tree.Text) and one.is_double_quoted and len(one.value) > 1)
            for one in node.operands
        ]
        if not any(is_text) or any(tree.constant(one) == 0 for one in node.operands):
            return False
        parts = [
            one if sure or isinstance(one, tree.Text) else call("num2str", one)
            for one, sure in zip(node.operands, is_text, strict=True)
        ]
        node.name, node.operands = "horzcat", parts
        self.joinings.add(node)
        return True

    def _inline(self, text: str, parameters: list[str]) -> tree.Expression:
        match self._parsed(text, self.routine.place):
            case [tree.Evaluate(value=tree.Lambda() | tree.Handle() as handle)]:
                return self._rewritten(handle)
            case [tree.Evaluate(value=body)]:
                calls = {as_call(one)[0] for one in body.walk() if isinstance(one, tree.Index)}
                free = sorted(_names_in(body) - calls - {"pi", "e", "i", "j", "eps", "Inf", "NaN"})
                names = [tree.Name(name) for name in parameters or free or ["x"]]
                return tree.Lambda(names, self._rewritten(body))
        raise _Refusal(f"a function made of the text {text!r}. Use @(x) ...")


def _folder(node: tree.Expression) -> str:
    """A folder that the text alone tells, relative to the script's."""
    name, arguments = as_call(node)
    if isinstance(node, tree.Text):
        return node.value
    if isinstance(node, tree.Operation) and node.name == "horzcat":
        name, arguments = "strcat", node.operands
    if name in ("fullfile", "strcat"):
        return ("/" * (name == "fullfile")).join(map(_folder, arguments))
    if name == "fileparts" and arguments and as_call(arguments[0])[0] in ("mfilename", "which"):
        return "."
    if name in ("pwd", "cd", "filesep") and not arguments:
        return "/" if name == "filesep" else "."
    raise _Refusal("addpath of a computed folder. Write the folder out.")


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
