"""The functions that reach into a workspace or the path, as ordinary statements."""

import copy
import fnmatch
import re
from pathlib import Path

from octcompat._octave.errors import OctaveError
from octcompat.io import load
from octcompat.port.kinds import names_loaded
from octcompat.port.lowering.expressions import (
    Expressions,
    Refusal,
    names_in,
    without_options,
    words_of,
)
from octcompat.port.sources import Source
from octcompat.port.syntax import tree
from octcompat.port.syntax.scanner import ScriptSyntaxError
from octcompat.port.syntax.tree import as_call, assigned_names, call

_SAVE_FORMATS = {"-text": "text", "-binary": "binary", "-mat": "v7", "-v7": "v7", "-v6": "v7"}
_DEEPEST_INCLUSION = 20


def returns(block: tree.Block) -> bool:
    return any(getattr(x, "keyword", "") == "return" for one in block for x in one.walk())


class Workspace(Expressions):
    _so_far: dict[str, None]  # the variables that the text has assigned up to here, in order
    _evaluated: dict[str, str]
    _depth: int

    def _block(self, block: tree.Block) -> tree.Block:
        raise NotImplementedError

    def _assignment(self, place: tree.Place, node: tree.Assignment, is_shown: bool) -> tree.Block:
        raise NotImplementedError

    def _read(self, file: Path) -> Source:
        try:
            return self.path.source(file)
        except (ScriptSyntaxError, OSError) as error:
            raise Refusal(str(error)) from None

    def _inserted(self, block: tree.Block) -> tree.Block:
        """Statements from elsewhere that run in this workspace."""
        holder = tree.Function(self.routine.place, "", [], [], block)
        self._variables |= set(assigned_names(holder))
        self._mentioned |= names_in(holder)
        if self._depth == _DEEPEST_INCLUSION:
            raise Refusal(f"scripts that run each other over {_DEEPEST_INCLUSION} deep.")
        self._depth += 1
        made = self._block(block)
        self._depth -= 1
        return made

    def _included(self, file: Path) -> tree.Block:
        other = self._read(file)
        if returns(other.statements):
            raise Refusal(f"a call of the script {file.name}, which returns early. Use a function.")
        self.source.functions |= other.functions
        self.source.notes |= other.notes
        return self._inserted(copy.deepcopy(other.statements))

    def _run(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        name = "".join(words_of(arguments) or ()).removesuffix(".m")
        if not (file := self.path.locate(name, self.source)):
            raise Refusal("run of anything but a script on the path, by its written name.")
        return self._included(file)

    def _evaluated_text(
        self, place: tree.Place, arguments: list[tree.Expression]
    ) -> tuple[tree.Block, str | None]:
        if len(arguments) != 1:
            raise Refusal("eval with a second text. Use try and catch.")
        if isinstance(arguments[0], tree.Text):
            return [], arguments[0].value
        # A text that one place has shown serves others that take the same variable.
        variable = arguments[0].name if isinstance(arguments[0], tree.Name) else ""
        text = self.answers.get(place, self._evaluated.get(variable))
        if text is None and place in self.answers:
            raise Refusal("eval of a text that changes. Use a cell, a struct or a handle.")
        if text and variable:
            self._evaluated[variable] = text
        return [tree.Ask(place, "eval", self._rewritten(arguments[0]), text)], text

    def _eval(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        made, text = self._evaluated_text(place, arguments)
        return made + self._inserted(self._parsed(text or "", place))

    def _clear(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        if (words := words_of(arguments)) is None or {"-regexp", "-r"} & set(words):
            raise Refusal("clear of anything but names that are written out.")
        names = [w for w in words if w[:1] != "-" and w not in ("all", "variables", "global")]
        is_inverse = not names or bool({"-except", "-x", "-exclusive"} & set(words))
        for name in list(self._so_far):
            if any(fnmatch.fnmatchcase(name, pattern) for pattern in names) != is_inverse:
                del self._so_far[name]
        return [tree.Clear(place, names, is_inverse)]

    def _load(self, place: tree.Place, arguments: list[tree.Expression]) -> tree.Block:
        arguments = without_options(arguments)
        words, loading = words_of(arguments), call("load", *map(self._rewritten, arguments))
        answer, made = self.answers.get(place), list[tree.Statement]()
        if answer is None and place in self.answers:
            raise Refusal("load of files whose variables differ. Use S = load (file).")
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
                raise Refusal("load of a text file by a computed name. Use X = load (file).")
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
        options = [w.lower() for one in arguments if (w := (words_of([one]) or [""])[0])[:1] == "-"]
        rest = [one for one in arguments if (words_of([one]) or [""])[0].lower() not in options]
        patterns = words_of(rest[1:])
        if not rest or patterns is None or set(options) - {*_SAVE_FORMATS, "-ascii", "-v7.3"}:
            raise Refusal("save with these arguments. Use octcompat.save(file, variables).")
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
    raise Refusal("addpath of a computed folder. Write the folder out.")
