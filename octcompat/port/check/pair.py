"""Checking a port that was made or edited by hand: `octcompat parity lab.m lab.py`."""

import ast
import contextlib
import re
import tokenize
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from octcompat.parity import OctaveUnavailable
from octcompat.port.check.comparison import Comparison, compare
from octcompat.port.check.octave import run_octave
from octcompat.port.check.runs import Run, run_python

_SCOPES = (ast.FunctionDef, ast.ClassDef, ast.Lambda, ast.comprehension)


@dataclass(frozen=True)
class PairReport:
    """A comparison, with the line of the port that last assigns the first variable that parts.

    `counters` are loop variables that only count from 0. `errors` say why a side did not end.
    """

    port: str
    comparison: Comparison
    line: int | None
    counters: tuple[str, ...]
    only_in_octave: tuple[str, ...]
    printed_lines: int
    errors: tuple[str, ...]

    def exit_code(self, *, strict: bool = False) -> int:
        accepted = ("identical",) if strict else ("identical", "rounding")
        return 2 if self.errors else int(self.comparison.verdict not in accepted)

    def as_json(self, *, strict: bool = False) -> dict[str, object]:
        found = asdict(self)
        found |= found.pop("comparison") | {"exit_code": self.exit_code(strict=strict)}
        return found | {"text_line": (line := self.comparison.text_line) and line._asdict()}

    def __str__(self) -> str:
        if self.errors:
            return "\n".join(["not checked", *self.errors])
        found = self.comparison
        counts = f"variables compared: {found.compared}; printed lines: {self.printed_lines}"
        place = f"{self.port}, line {self.line}: " if self.line else ""
        lines = [f"{found.verdict} ({counts})", place + found.cause]
        if line := found.text_line:
            lines += [f"The text parts at printed line {line.number}:"]
            lines += [f"  Octave: {line.expected or ''}", f"  Python: {line.actual or ''}"]
        elif found.variables and self.printed_lines:
            lines += ["The printed text is the same."]
        lists = {
            "Different": found.variables,
            "Rounding": found.rounded,
            "Loop counters that start at 0": self.counters,
            "Only in Octave, so not compared": self.only_in_octave,
        }
        lines += [f"{title}: {', '.join(names)}" for title, names in lists.items() if names]
        return "\n".join(filter(None, lines))


def check_pair(
    script: Path, port: Path, *, timeout: float = 3600, encoding: str = "utf-8",
    ignored: Collection[str] = (),
) -> PairReport:  # fmt: skip
    """Run a script in Octave and its port in Python, and compare them."""
    if (script.suffix.lower(), port.suffix.lower()) != (".m", ".py"):
        raise ValueError("give the Octave script (.m) and then its port (.py).")
    try:
        with tokenize.open(port) as file:
            tree = ast.parse(source := file.read(), port)
    except (SyntaxError, UnicodeError) as error:
        raise ValueError(f"{port} is not valid Python: {error}") from None
    try:
        expected = run_octave(script, timeout=timeout, encoding=encoding)
    except (UnicodeError, LookupError):
        raise ValueError(f"{script} is not {encoding} text. Name its --encoding.") from None
    if expected.failure and re.search("undefined|unable to find", expected.failure.message):
        with contextlib.suppress(OctaveUnavailable):  # a MATLAB script loads no package
            expected = run_octave(script, timeout=timeout, encoding=encoding, statistics=True)
    actual = run_python(port, {port.name: source}, timeout=timeout)

    nodes = list(_top_level(tree))
    loops = [x for node in nodes if isinstance(node, ast.For) for x in ast.walk(node.target)]
    counted = dict.fromkeys(x.id for x in loops if isinstance(x, ast.Name))
    counters = tuple(name for name in counted if _is_one_less(name, expected, actual))
    kept = {k: x for k, x in expected.variables.items() if k not in (*counters, *ignored, "ans")}
    found = compare(replace(expected, variables=kept), actual, lenient=True)
    errors = [
        f"{side} stopped: {run.failure or run.escaped}"
        for side, run in (("Octave", expected), ("Python", actual))
        if run.failure or run.escaped
    ]
    if not (errors or found.compared or (expected.printed + actual.printed).strip()):
        errors.append(found.cause)
    first = [*found.variables, *found.rounded * (found.verdict == "rounding"), ""][0]
    return PairReport(
        port.name,
        found,
        max((line for node in nodes for line in _assigns(node, first)), default=None),
        counters,
        tuple(name for name in kept if actual.variables.keys().isdisjoint((name, f"{name}_"))),
        len(expected.printed.splitlines()),
        tuple(errors),
    )


def _top_level(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, _SCOPES):
            yield child
            yield from _top_level(child)


def _assigns(node: ast.AST, name: str) -> Iterator[int]:
    """The line of `name = `, `name[i].field += ` or `name.append`."""
    is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
    if is_stored or getattr(node, "attr", "") in ("append", "extend"):
        while isinstance(node, ast.Subscript | ast.Attribute):
            node = node.value
        if isinstance(node, ast.Name) and node.id == name:
            yield node.lineno


def _is_one_less(name: str, expected: Run, actual: Run) -> bool:
    ours, theirs = actual.variables.get(name), expected.variables.get(name)
    return isinstance(ours, float) and isinstance(theirs, float) and ours + 1 == theirs
