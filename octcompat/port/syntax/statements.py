"""Statements, blocks and functions."""

import re
from collections.abc import Collection

from octcompat.port.syntax import tree
from octcompat.port.syntax.expressions import KEYWORDS, OPERATOR, ExpressionParser
from octcompat.port.syntax.scanner import NAME, ScriptSyntaxError

_CONSTANTS = ("e", "pi", "I", "i", "J", "j", "Inf", "inf", "NaN", "nan")  # never commands
_AFTER_COMMAND = re.compile(r"\w+[ \t]+(?![ \t(;,%#\n]|\.\.\.|=[^=])")
_COMMAND_PIECE = re.compile(r"""\([^()\n]*\)|(?:(?!\.\.\.)[^\s,;%#'"(])+|\(""")
_ERROR_NAME = re.compile(r"[ \t]+[A-Za-z_]\w*(?=[ \t]*[;,\n%#])", re.ASCII)
_EMPTY_LINE = re.compile(r"\n(?:[ \t]*\n)+")
_FUNCTION_NAME = re.compile(r"[A-Za-z_][\w.]*", re.ASCII)
_ARGUMENTS_BLOCK = re.compile(
    r"arguments[ \t]*(?:\(\w+\))?[ \t]*(?:%.*)?\n(?:.*\n){0,199}?[ \t]*end(?:arguments)?\b"
)
_SHELL_ESCAPE = re.compile(r"![A-Za-z][\w.]* +[\w-].*")


def parse(text: str, file: str) -> tree.Block:
    """The statements of a file whose lines end in a line feed."""
    try:
        return _Parser(text, file, nests=False).block(("",))
    except ScriptSyntaxError as error:
        # Only the count of `end`s tells a nested function from the next one.
        try:
            return _Parser(text, file, nests=True).block(("",))
        except ScriptSyntaxError:
            raise error from None


class _Parser(ExpressionParser):
    def __init__(self, text: str, file: str, nests: bool) -> None:
        super().__init__(text, file)
        self.nests = nests

    def block(self, closers: Collection[str]) -> tree.Block:
        """Statements up to one of some keywords, which is not passed. "" is the end of the file."""
        found: tree.Block = []
        is_after_code = self.at > 0
        self.descend()
        while True:
            self.skip()
            found += self._inner_comments()
            if self.is_at_comment():
                before = found[-1].place.source if found and is_after_code else ""
                found += (notes := self.comments(is_trailing=is_after_code))
                for note in notes:
                    note.before = before.rstrip(";,")
            elif self.peek() == "\n":
                if self.take(_EMPTY_LINE):
                    found.append(tree.Comment(self.place(self.at), None))
                else:
                    self.accept("\n")
                is_after_code = False
            elif self.accept(";") or self.accept(","):
                continue
            elif (word := self.word()) in closers and (word or not self.peek()):
                self.depth -= 1
                return found
            elif not self.peek():
                self.unexpected("'end'")
            else:
                made = self._statements(word)
                found += [*self._inner_comments(), *made]
                is_after_code = not isinstance(made[-1], _COMPOUND)

    def _inner_comments(self) -> list[tree.Comment]:
        found, self.inner_comments = self.inner_comments, []
        return found

    def _closed(self, keyword: str, *others: str) -> tuple[tree.Block, str]:
        """A block, and the keyword that ends it."""
        return self.block(("end", keyword, *others)), self.take(NAME)

    def _statements(self, word: str) -> tree.Block:
        start = self.at
        if word == "classdef":
            self.fail("classdef is not translated. Write it as a Python class.")
        if self.take(_ARGUMENTS_BLOCK):
            return [tree.Unsupported(self.place(start), "an arguments block. Use nargin.")]
        if self.take(_SHELL_ESCAPE):
            return [tree.Evaluate(self.place(start), tree.Name("system"))]
        if word not in KEYWORDS:
            value = self._command(word) or self.expression()
            self.skip()
            is_shown = not self.accept(";")
            if is_shown and self.peek() not in ",\n%#" and self.word() not in KEYWORDS:
                self.unexpected("the end of the statement")
            return [tree.Evaluate(self.place(start), value, is_shown)]
        if word in ("global", "persistent"):
            return self._declarations(self.take(NAME), start)
        if word in ("break", "continue", "return"):
            self.take(NAME)
            return [tree.Jump(self.place(start), word)]
        readers = {
            **{"if": self._if, "switch": self._switch, "for": self._for, "parfor": self._for},
            **{"while": self._while, "do": self._do, "function": self._function},
            **{"try": self._try, "unwind_protect": self._unwind},
        }
        if word not in readers:
            self.unexpected("a statement")
        self.take(NAME)
        return [readers[word](start)]

    def _command(self, word: str) -> tree.Expression | None:
        """`hold on`, as the call `hold ('on')`."""
        head = self.match(_AFTER_COMMAND)
        if not (word and head) or word in self.variables or word in _CONSTANTS:
            return None
        sign = OPERATOR.match(self.text, self.at + len(head))
        if sign and (self.text[sign.end()] in " \t" or sign[0][1:] == "="):
            return None
        self.at += len(head)
        words: list[tree.Expression] = []
        while self.skip() is not None and self.peek() not in ";,\n%#":
            pieces = []
            while (is_quoted := self.peek() in ("'", '"')) or self.match(_COMMAND_PIECE):
                pieces.append(self.quoted().value if is_quoted else self.take(_COMMAND_PIECE))
            if not pieces:
                self.unexpected("a word")
            words.append(tree.Text("".join(pieces)))
        return tree.Index(tree.Name(word), words)

    def _declarations(self, keyword: str, start: int) -> tree.Block:
        found: tree.Block = []
        while self.skip() is not None and (name := self.take(NAME)):
            self.variables.add(name)
            self.skip()
            initial = self.expression() if self.accept("=") else None
            found.append(tree.Declare(self.place(start), keyword, initial, tree.Name(name)))
        return found or self.unexpected("a name")

    def _branch(self, start: int, has_test: bool, *closers: str) -> tuple[tree.Branch, str]:
        test = self.expression() if has_test else None
        place, notes = self.place(start), self._inner_comments()
        body, closer = self._closed(*closers)
        return tree.Branch(place, test, [*notes, *body]), closer

    def _if(self, start: int) -> tree.Statement:
        branches, word, at = [], "if", start
        while word in ("if", "elseif", "else"):
            more = () if word == "else" else ("elseif", "else")
            branch, word = self._branch(at, word != "else", "endif", *more)
            branches.append(branch)
            at = self.at - len(word)
        return tree.If(self.place(start), branches)

    def _switch(self, start: int) -> tree.Statement:
        subject, branches = self.expression(), []
        closers = ("endswitch", "case", "otherwise")
        comments, word = self._closed(*closers)
        if not all(isinstance(one, tree.Comment) for one in comments):
            self.fail("syntax error: a statement comes before the first case", start)
        while word in closers[1:]:
            branch, word = self._branch(self.at - len(word), word == "case", *closers)
            branches.append(branch)
        branches.sort(key=lambda branch: branch.test is None)
        return tree.Switch(self.place(start), subject, comments, branches)

    def _for(self, start: int) -> tree.Statement:
        self.skip()
        mark = self.at
        head = self._arguments_of_loop() if self.accept("(") else self.expression()
        if not isinstance(head, tree.Assignment) or head.operator:
            self.fail("syntax error: a for loop needs 'variable = values'", mark)
        body, _ = self._closed("endfor", "endparfor")
        if len(head.targets) > 1:
            return tree.Unsupported(self.place(start), "a loop over a struct. Use fieldnames.")
        return tree.For(self.place(start), head.value, head.targets[0], body)

    def _arguments_of_loop(self) -> tree.Expression:
        self.bracket = "("
        head = self.expression()
        self.skip(over_lines=True)
        if self.accept(","):  # parfor's count of workers
            self.expression()
        if not self.accept(")"):
            self.unexpected("')'")
        self.bracket = ""
        return head

    def _while(self, start: int) -> tree.Statement:
        test = self.expression()
        body, _ = self._closed("endwhile")
        return tree.While(self.place(start), test, body)

    def _do(self, start: int) -> tree.Statement:
        body = self.block(("until",))
        self.take(NAME)
        test = self.expression()
        return tree.While(self.place(start), test, body, is_test_last=True)

    def _try(self, start: int) -> tree.Statement:
        body, word = self._closed("end_try_catch", "catch")
        error, handler = None, tree.Block()
        if word == "catch":
            if name := self.take(_ERROR_NAME).strip():
                if name in KEYWORDS:
                    self.at -= len(name)
                else:
                    error = tree.Name(name)
                    self.variables.add(name)
            handler, _ = self._closed("end_try_catch")
        return tree.Try(self.place(start), body, error, handler)

    def _unwind(self, start: int) -> tree.Statement:
        body, word = self._closed("end_unwind_protect", "unwind_protect_cleanup")
        cleanup = self._closed("end_unwind_protect")[0] if word.endswith("cleanup") else []
        return tree.Try(self.place(start), body, None, cleanup, is_cleanup=True)

    def _function(self, start: int) -> tree.Statement:
        outer, self.variables = self.variables, set()
        self.skip()
        has_list = self.peek() == "["
        outputs = self.parameters()[0] if has_list else []
        name = "" if has_list else self.take(_FUNCTION_NAME)
        self.skip()
        if self.accept("="):
            outputs = outputs if has_list else [tree.Name(name)]
            self.skip()
            name = self.take(_FUNCTION_NAME)
            self.skip()
        if not name or not all(output.name for output in outputs):
            self.unexpected("the function's name")
        self.variables |= {output.name for output in outputs}
        parameters, defaults = self.parameters() if self.peek() == "(" else ([], {})
        body = self.block(("end", "endfunction", *(() if self.nests else ("", "function"))))
        if self.word() != "function":
            self.take(NAME)
        self.variables = outer
        return tree.Function(self.place(start), name, parameters, outputs, body, defaults)


_COMPOUND = (tree.If, tree.Switch, tree.For, tree.While, tree.Try, tree.Function)
