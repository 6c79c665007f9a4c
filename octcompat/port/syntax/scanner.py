"""The place in the text, and the smallest pieces: blanks, comments, numbers and quoted text."""

import bisect
import re
from typing import NoReturn

from octcompat._octave.errors import OctaveError
from octcompat.core.formatting import unescaped
from octcompat.port.syntax import tree

DEEPEST = 90  # Python's own parser stops at 200 brackets, and a watched run doubles them

NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_BLANKS = re.compile(r"[ \t\f\v\xa0]*")
_REST = re.compile(r"[^\n]*")
_BLOCK_MARK = re.compile(r"^[ \t]*[%#]([{}])[ \t]*$", re.MULTILINE)
_NUMBER = re.compile(
    r"0(?:[xX][\da-fA-F_]+|[bB][01_]+)(?:[su](?:8|16|32|64))?"
    r"|(?:\d[\d_]*(?:\.(?![*/\\^']|\.\.)[\d_]*)?|\.\d[\d_]*)(?:[eEdD][+-]?\d+)?[ijIJ]?",
    re.ASCII,
)
_QUOTED = {
    "'": re.compile(r"'((?:[^'\n]|'')*+)'"),
    '"': re.compile(r'"((?:[^"\\\n]|""|\\.)*+)"', re.DOTALL),
}


class ScriptSyntaxError(OctaveError):
    """A script cannot be parsed. The message starts with the file, the line and the column."""


class Scanner:
    def __init__(self, text: str, file: str) -> None:
        self.text, self.file, self.at = text + "\n", file, 0
        self.depth = 0
        self.inner_comments: list[tree.Comment] = []  # met in the middle of a statement
        self._starts = [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line(self, at: int) -> int:
        return bisect.bisect_right(self._starts, at)

    def place(self, start: int) -> tree.Place:
        source = self.text[start : self.at].rstrip()
        return tree.Place(self.file, self.line(start), self.line(start + len(source)), source)

    def fail(self, problem: str, at: int | None = None) -> NoReturn:
        at = min(self.at if at is None else at, len(self.text) - 1)
        line = self.line(at)
        raise ScriptSyntaxError(f"{self.file}:{line}:{at - self._starts[line - 1] + 1}: {problem}")

    def unexpected(self, wanted: str) -> NoReturn:
        found = self.word() or self.peek()
        names = {"": "the end of the file", "\n": "the end of the line"}
        self.fail(f"syntax error: expected {wanted}, but found {names.get(found, repr(found))}")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            self.fail(f"blocks, brackets and operators are nested more than {DEEPEST} deep")

    def peek(self, count: int = 1) -> str:
        return self.text[self.at : self.at + count]

    def match(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.at)
        return found[0] if found else ""

    def take(self, pattern: re.Pattern[str]) -> str:
        self.at += len(found := self.match(pattern))
        return found

    def word(self) -> str:
        return self.match(NAME)

    def accept(self, sign: str) -> bool:
        is_next = self.text.startswith(sign, self.at)
        self.at += len(sign) * is_next
        return is_next

    def skip(self, over_lines: bool = False) -> bool:
        """Pass blanks and continuations, and say whether there were any."""
        start = self.at
        while True:
            self.take(_BLANKS)
            if self.accept("..."):
                if note := self.take(_REST).strip():
                    self.inner_comments.append(tree.Comment(self.place(self.at), note.lstrip("%#")))
                self.accept("\n")
                while self.take(_BLANKS) is not None and self.is_at_comment():
                    self.inner_comments += self.comments()
                    self.accept("\n")
            elif over_lines and self.is_at_comment():
                self.inner_comments += self.comments()
            elif not (over_lines and self.accept("\n")):
                return self.at > start

    def is_at_comment(self) -> bool:
        return self.peek() in ("%", "#")

    def comments(self, is_trailing: bool = False) -> list[tree.Comment]:
        """The comment that starts here, or each line of a block comment."""
        place = self.place(self.at)
        mark = _BLOCK_MARK.match(self.text, self._starts[place.line - 1])
        if not (mark and mark[1] == "{"):
            return [tree.Comment(place, self.take(_REST)[1:], is_trailing)]
        depth, inner_end, self.at = 1, len(self.text) - 1, len(self.text) - 1
        for found in _BLOCK_MARK.finditer(self.text, mark.end()):
            if not (depth := depth + (1 if found[1] == "{" else -1)):
                inner_end, self.at = found.start() - 1, found.end()
                break
        lines = self.text[mark.end() : inner_end].split("\n")[1:]
        return [tree.Comment(place, f" {line}") for line in lines]

    def number(self) -> tree.Expression | None:
        if not (text := self.take(_NUMBER).replace("_", "").lower()):
            return None
        if text[:2] in ("0x", "0b"):  # these are integers, as wide as their digits
            digits, sign, width = [*re.split("([su])", text[2:]), "u", ""][:3]
            bits = len(digits) * (4 if text[1] == "x" else 1)
            width = width or str(next((n for n in (8, 16, 32) if bits <= n), 64))
            count = int(digits or "0", 16 if text[1] == "x" else 2)
            if count >= 2**53 or (sign == "s" and count >= 2 ** (int(width) - 1)):
                return tree.Operation(f"the integer {text}", [])
            whole = tree.Number(float(count), str(count))
            return tree.Operation(f"{'u' * (sign == 'u')}int{width}", [whole])
        text = text.replace("d", "e").replace("i", "j")
        return tree.Number(complex(text) if text[-1] == "j" else float(text), text)

    def quoted(self) -> tree.Text:
        quote = self.peek()
        if not (found := self.take(_QUOTED[quote])):
            self.fail("syntax error: this text has no closing quote")
        if quote == "'":
            return tree.Text(found[1:-1].replace("''", "'"))
        parts = re.split(r'(\\[^0-7x]|"")', found[1:-1])
        meanings = {'""': '"', "\\\n": ""}
        value = "".join(
            meanings.get(part, unescaped(part)[-1] if k % 2 else unescaped(part))
            for k, part in enumerate(parts)
        )
        return tree.Text(value, is_double_quoted=True)
