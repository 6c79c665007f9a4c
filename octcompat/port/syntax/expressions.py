"""Expressions. Inside `[]` and `{}` a blank can part two elements, so brackets are tracked."""

import re

from octcompat.port.syntax import tree
from octcompat.port.syntax.scanner import NAME, Scanner

KEYWORDS = frozenset(
    """break case catch continue do else elseif end end_try_catch end_unwind_protect endfor
    endfunction endif endparfor endswitch endwhile for function global if otherwise parfor
    persistent return switch try until unwind_protect unwind_protect_cleanup while""".split()  # noqa: SIM905
)
_LEVELS: list[dict[str, str]] = [
    {"||": "or"},
    {"&&": "and"},
    {"|": "or"},
    {"&": "and"},
    {"==": "eq", "!=": "ne", "~=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"},
    {":": "colon"},
    {"+": "plus", "-": "minus", ".+": "plus", ".-": "minus"},  # dotted up to Octave 8
    {"*": "mtimes", "/": "mrdivide", "\\": "mldivide", ".*": "times", "./": "rdivide"},
    {"^": "mpower", "**": "mpower", ".^": "power", ".**": "power"},
]
_LEVELS[-2][".\\"] = "ldivide"
BINARY = {sign: (k, name) for k, level in enumerate(_LEVELS) for sign, name in level.items()}
_RANGE, _POWER = BINARY[":"][0], BINARY["^"][0]
_PREFIXES = {"-": "uminus", "+": "uplus", "!": "not", "~": "not"}
OPERATOR = re.compile(r"\|\||&&|[=!~<>]=|(?:\.?\*\*|\.?[-+*/\\^]|[|&])=?|[<>:=]")
_STEP = re.compile(r"(\+\+|--)(?=[ \t]*[;,)\]}<>=\n%#])")
_LONE_SIGN = re.compile(r"[:~!](?=\s*[,)\]}])|~(?=[ \t]+[A-Za-z~][^\]\n]{0,999}\][ \t]*=[^=])")
_OPTION = re.compile(r"[A-Z]\w+[ \t]*=(?!=)", re.ASCII)  # MATLAB's Name=value
_DOTTED_NAME = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", re.ASCII)


class ExpressionParser(Scanner):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        self.bracket = ""  # the innermost that is open
        self.subscripts = 0  # how many are open, since `end` is a value only inside one
        self.variables: set[str] = set()

    def expression(self) -> tree.Expression:
        left = self._binary(0)
        sign = self._operator()
        if not sign.endswith("=") or sign in BINARY:
            return left
        targets = [left]
        if isinstance(left, tree.Operation) and left.name == "horzcat":
            targets = left.operands
        self._check_targets(targets)
        self.skip()
        self.accept(sign)
        self.descend()
        value = self.expression()
        self.depth -= 1
        return tree.Assignment(targets, value, BINARY[sign[:-1]][1] if sign != "=" else "")

    def _check_targets(self, targets: list[tree.Expression]) -> None:
        for target in targets:
            if isinstance(start := tree.root(target), tree.Name):
                self.variables.add(start.name)
            elif not isinstance(target, tree.Ignored):
                self.fail("syntax error: only a variable, or a part of one, can be assigned to")

    def _gap(self) -> bool:
        """Pass blanks, and say whether they may part two elements."""
        return self.skip(over_lines=self.bracket == "(") and self.bracket in ("[", "{")

    def _back_to(self, at: int, comments: int) -> None:
        self.at = at
        del self.inner_comments[comments:]

    def _operator(self) -> str:
        """The binary operator that comes next, which is not passed yet."""
        mark = self.at, len(self.inner_comments)
        is_parted, sign = self._gap(), self.match(OPERATOR)
        if is_parted and sign in ("+", "-") and self.peek(2)[1:] not in (" ", "\t"):
            sign = ""
        if not sign:
            self._back_to(*mark)
        return sign

    def _binary(self, lowest: int) -> tree.Expression:
        depth = self.depth
        self.descend()
        left, open_range = self._prefixed(), None
        while (sign := self._operator()) in BINARY and BINARY[sign][0] >= lowest:
            level, name = BINARY[sign]
            self.accept(sign)
            self.descend()
            right = self._binary(level + 1)
            if level == _RANGE and left is open_range and isinstance(left, tree.Operation):
                left.operands.append(right)
                open_range = None
            elif sign in ("||", "&&"):
                left = tree.ShortCircuit(name, left, right)
            else:
                left = tree.Operation(name, [left, right])
                open_range = left if level == _RANGE else None
        self.depth = depth
        return left

    def _prefixed(self, is_exponent: bool = False) -> tree.Expression:
        self._gap()
        if (sign := self.peek()) not in _PREFIXES:
            return self._suffixed(is_exponent)
        is_step = self.peek(2) in ("++", "--") and NAME.match(self.text, self.at + 2)
        self.at += 2 if is_step else 1
        self.descend()
        operand = self._prefixed(is_exponent)
        self.depth -= 1
        return (
            self._stepped(operand, sign) if is_step else tree.Operation(_PREFIXES[sign], [operand])
        )

    def _stepped(self, target: tree.Expression, sign: str) -> tree.Expression:
        self._check_targets([target])
        return tree.Assignment([target], tree.Number(1.0, "1"), BINARY[sign][1])

    def _suffixed(self, is_exponent: bool) -> tree.Expression:
        depth, node = self.depth, self._primary()
        while True:
            mark = self.at, len(self.inner_comments)
            is_parted, sign = self._gap(), self.match(OPERATOR)
            if sign in _LEVELS[_POWER] and not is_exponent:
                self.accept(sign)
                node = tree.Operation(BINARY[sign][1], [node, self._prefixed(is_exponent=True)])
            elif not is_parted and (longer := self._suffix(node, is_exponent)):
                node = longer
            else:
                self._back_to(*mark)
                self.depth = depth
                return node
            self.descend()

    def _suffix(self, node: tree.Expression, is_exponent: bool) -> tree.Expression | None:
        if self.accept("("):
            return tree.Index(node, self._arguments(")"))
        if self.accept("{"):
            return tree.Braces(node, self._arguments("}"))
        if self.peek() == "." and self.peek(2)[1:] not in "+-*/\\^'0123456789":
            self.accept(".")
            self.skip()
            if self.peek() == "(":
                return tree.Field(node, [self._primary()])
            return tree.Field(node, [tree.Text(self.take(NAME) or self.unexpected("a field name"))])
        if is_exponent:
            return None
        if self.accept("'"):
            return tree.Operation("ctranspose", [node])
        if self.accept(".'"):
            return tree.Operation("transpose", [node])
        return self._stepped(node, sign[0]) if (sign := self.take(_STEP)) else None

    def _arguments(self, closing: str) -> list[tree.Expression]:
        outer, self.bracket = self.bracket, "("
        self.subscripts += 1
        found: list[tree.Expression] = []
        while self._gap() or not self.accept(closing):
            if found and not self.accept(","):
                self.unexpected(f"',' or '{closing}'")
            self._gap()
            if found and (option := self.take(_OPTION)):
                found.append(tree.Text(option[:-1].rstrip()))
            found.append(self._element())
        self.subscripts -= 1
        self.bracket = outer
        return found

    def _element(self) -> tree.Expression:
        if sign := self.take(_LONE_SIGN):
            return tree.Colon() if sign == ":" else tree.Ignored()
        return self.expression()

    def _rows(self, opening: str, closing: str) -> list[list[tree.Expression]]:
        outer, self.bracket, start = self.bracket, opening, self.at - 1
        rows: list[list[tree.Expression]] = [[]]
        is_parted = True
        while True:
            is_parted |= self.skip()
            if self.accept(closing):
                break
            if not self.peek():
                self.fail("syntax error: this bracket is never closed", start)
            if self.is_at_comment():
                self.inner_comments += self.comments()
            elif self.accept(";") or self.accept("\n"):
                rows.append([])
                is_parted = True
            elif self.accept(","):
                is_parted = True
            elif is_parted:
                rows[-1].append(self._element())
                is_parted = False
            else:
                self.unexpected(f"',' or '{closing}'")
        self.bracket = outer
        return [row for row in rows if row]

    def _primary(self) -> tree.Expression:
        if number := self.number():
            return number
        if (word := self.word()) and (word not in KEYWORDS or (word == "end" and self.subscripts)):
            self.take(NAME)
            return tree.End() if word == "end" else tree.Name(word)
        if self.peek() in ("'", '"'):
            return self.quoted()
        if self.accept("["):
            return _joined(self._rows("[", "]"))
        if self.accept("{"):
            return tree.CellArray(self._rows("{", "}"))
        if self.accept("@"):
            self.skip()
            if self.peek() != "(":
                return tree.Handle(tree.Name(self.take(_DOTTED_NAME) or self.unexpected("a name")))
            parameters, _ = self.parameters()
            outer, self.bracket = self.bracket, self.bracket * (self.bracket == "(")
            made = tree.Lambda(parameters, self.expression())
            self.bracket = outer
            return made
        if not self.accept("("):
            self.unexpected("a value")
        outer, self.bracket = self.bracket, "("
        inner = self.expression()
        inner.brackets += 1
        self._gap()
        if not self.accept(")"):
            self.unexpected("')'")
        self.bracket = outer
        return inner

    def parameters(self) -> tuple[list[tree.Name], dict[str, tree.Expression]]:
        """The names in the brackets that start here, and their defaults."""
        closing = ")" if self.peek() == "(" else "]"
        outer, self.bracket, self.at = self.bracket, "(", self.at + 1
        names: list[tree.Name] = []
        defaults = {}
        while self._gap() or not self.accept(closing):
            is_ignored = self.accept("~") or self.accept("!")
            name = f"_{len(names) + 1}" if is_ignored else self.take(NAME)
            if not name or name in KEYWORDS:
                self.unexpected(f"a name or '{closing}'")
            names.append(tree.Name(name))
            self.variables.add(name)
            self._gap()
            if self.accept("="):
                defaults[name] = self.expression()
                self._gap()
            self.accept(",")
            self._gap()
        self.bracket = outer
        return names, defaults


def _written(node: tree.Expression) -> str:
    """A real number as it is written, or else nothing."""
    if isinstance(node, tree.Operation) and node.name in ("uminus", "uplus"):
        digits = _written(node.operands[0])
        return "-" * (node.name == "uminus") + digits if digits[:1] not in "-" else ""
    return node.text if isinstance(node, tree.Number) and isinstance(node.value, float) else ""


def _joined(rows: list[list[tree.Expression]]) -> tree.Expression:
    numbers = [[_written(item) for item in row] for row in rows]
    if all(map(all, numbers)) and len(set(map(len, rows))) <= 1:
        return rows[0][0] if sum(map(len, rows)) == 1 else tree.Matrix(numbers)
    if len(rows) == 1:
        return tree.Operation("horzcat", rows[0])
    joined = [row[0] if len(row) == 1 else _joined([row]) for row in rows]
    return tree.Operation("vertcat", joined)
