"""What the text alone settles in an expression."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from octcompat import general
from octcompat._octave.errors import OctaveError
from octcompat.port.sources import SearchPath, Source
from octcompat.port.syntax import tree
from octcompat.port.syntax.spelling import spelled
from octcompat.port.syntax.statements import parse
from octcompat.port.syntax.tree import as_call, call

_TAKES_A_FUNCTION = ("feval", "str2func", "cellfun", "arrayfun", "fminunc", "fminsearch", "fzero")
Answers = Mapping[tree.Place, str | None]


def words_of(arguments: list[tree.Expression]) -> list[str] | None:
    words = [one.value for one in arguments if isinstance(one, tree.Text)]
    return words if len(words) == len(arguments) else None


def without_options(arguments: list[tree.Expression]) -> list[tree.Expression]:
    return [one for one in arguments if not (words_of([one]) or [""])[0].startswith("-")]


def names_in(node: tree.Node) -> set[str]:
    return {one.name for one in node.walk() if isinstance(one, tree.Name)}


class Refusal(Exception):
    pass


@dataclass
class Expressions:
    """One script or function. `answers` holds what runs have told each `Ask`."""

    routine: tree.Function
    source: Source
    path: SearchPath
    answers: Answers
    packages: set[str] = field(default_factory=set)
    notes: set[str] = field(default_factory=set)  # for the report
    _joinings: set[tree.Node] = field(default_factory=set)

    _variables: set[str] = field(default_factory=set)
    _mentioned: set[str] = field(default_factory=set)

    def _temporary(self, stem: str) -> str:
        while stem in self._mentioned:
            stem += "_"
        self._mentioned.add(stem)
        self._variables.add(stem)
        return stem

    def _fresh(self, stem: str) -> tree.Name:
        return tree.Name(self._temporary(stem))

    def _is_built_in(self, name: str) -> bool:
        is_own = name in self.source.functions or self.path.locate(name, self.source)
        return name not in self._variables and not is_own

    def _parsed(self, text: str, place: tree.Place) -> tree.Block:
        try:
            block = [one for one in parse(text, "eval") if not isinstance(one, tree.Comment)]
        except OctaveError as error:
            raise Refusal(str(error)) from None
        for node in (one for statement in block for one in statement.walk()):
            if isinstance(node, tree.Statement):
                node.place = place
        return block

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
            raise Refusal("an assignment inside an expression. Give it a line of its own.")
        if isinstance(node, tree.Operation) and node.name == "horzcat":
            quotes = {getattr(one, "is_double_quoted", None) for one in node.operands}
            if quotes in ({True}, {False}):
                return tree.Text("".join(words_of(node.operands) or ()), bool(quotes.pop()))
        if isinstance(node, tree.Operation) and node.name == "plus" and self._joins_strings(node):
            return node
        if isinstance(node, tree.Field) and as_call(node.base)[0] == "containers":
            return tree.Name(".".join(["containers", *(words_of(node.arguments) or ())]))
        name, arguments = as_call(node)
        if name == "load" and self._is_built_in(name):  # the content tells the format
            arguments[:] = without_options(arguments)
        if name == "celldisp" and len(arguments) == 1:
            arguments.append(tree.Text(as_call(arguments[0])[0]))
        if name == "bsxfun" and len(arguments) == 3 and isinstance(arguments[0], tree.Handle):
            inner = arguments[0].target.name  # what is built in broadcasts by itself
            if self._is_built_in(name) and self._is_built_in(inner):
                return call(inner, *arguments[1:])
        first = (words_of(arguments[:1]) or [""])[0]
        if not first or not self._is_built_in(name):
            return node
        is_own = first not in self._variables and not self._is_built_in(first)
        if name == "exist" and words_of(arguments[1:]) in ([], ["var"]):
            if first in self._variables or words_of(arguments[1:]):
                return tree.Operation("is_set", [tree.Name(first)])
        elif name in _TAKES_A_FUNCTION and (is_own or (name == "feval" and first.isidentifier())):
            if name == "feval" and first not in self._variables:
                return call(first, *arguments[1:])
            arguments[0] = tree.Handle(tree.Name(first))
            return arguments[0] if name == "str2func" else node
        if name == "inline" or (name == "str2func" and first.startswith("@")):
            return self._inline(first, words_of(arguments[1:]) or [])
        if name in ("exist", "which") and (is_own or first in general.FUNCTIONS):
            return tree.Number(2.0, "2") if name == "exist" else tree.Text(f"{first}.m")
        return node

    def _joins_strings(self, node: tree.Operation) -> bool:
        """`"Loss: " + x` is MATLAB's way to join texts, where Octave adds character codes."""
        is_text = [
            one in self._joinings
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
        self._joinings.add(node)
        self.notes.add('"text" + x joins the two, as in MATLAB. Octave adds their character codes.')
        return True

    def _inline(self, text: str, parameters: list[str]) -> tree.Expression:
        match self._parsed(text, self.routine.place):
            case [tree.Evaluate(value=tree.Lambda() | tree.Handle() as handle)]:
                return self._rewritten(handle)
            case [tree.Evaluate(value=body)]:
                calls = {as_call(one)[0] for one in body.walk() if isinstance(one, tree.Index)}
                free = sorted(names_in(body) - calls - {"pi", "e", "i", "j", "eps", "Inf", "NaN"})
                names = [tree.Name(name) for name in parameters or free or ["x"]]
                return tree.Lambda(names, self._rewritten(body))
        raise Refusal(f"a function made of the text {text!r}. Use @(x) ...")
