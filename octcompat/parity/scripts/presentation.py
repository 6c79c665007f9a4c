"""A script's report as a table for people, and as JSON for machines."""

import dataclasses
import math
from typing import Any

from octcompat.parity.calls import Call
from octcompat.parity.convert import to_python
from octcompat.parity.scripts.shadows import CLASSES
from octcompat.parity.scripts.verdicts import Finding, ScriptReport, Verdict
from octcompat.parity.values import Value

_CALL_WIDTH = 52


def describe_call(call: Call) -> str:
    """The call with its short arguments written out, and the sizes of the rest."""
    args = [_describe_argument(value) for value in call.args]
    if call.name.startswith("set."):
        return f"{call.name.replace('set', 'Mdl', 1)} = {args[-1]}"
    return f"{call.name}({', '.join(args)})"


def _describe_argument(value: Value) -> str:
    if value.kind == "function_handle":
        return str(to_python(value["text"]))
    if value.kind in CLASSES:
        return "c" if value.kind == "cvpartition" else "Mdl"
    if value.kind == "char" and value.shape[0] <= 1:
        return repr(to_python(value))
    if value.size == 1 and value.kind in ("double", "logical"):
        return str(to_python(value)).lower().removesuffix(".0")
    return f"[{value.describe().removesuffix(' double')}]"


def as_table(report: ScriptReport) -> str:
    """One row for each line, function and verdict, so that a loop does not fill the screen."""
    recording = report.recording
    groups: dict[tuple[object, ...], list[Finding]] = {}
    for finding in report.findings:
        call = finding.call
        groups.setdefault((call.file, call.line, call.name, finding.verdict), []).append(finding)
    rows = [("line", "call", "verdict", "Octave", "Python")]
    rows += [_row(group, recording.script) for group in groups.values()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            f"{text:{side}{width}}" for text, side, width in zip(row, "><<>>", widths, strict=True)
        )
        for row in rows
    ]
    if not groups:
        said = f"{recording.script} made no call to a function that octcompat has."
        lines = [] if recording.error else [said]
    for group in groups.values():
        lines += _explanation(group[0], recording.script)
    lines.append("")
    if recording.lacking:
        lines.append(f"Not in octcompat: {', '.join(recording.lacking)}")
    if recording.unchecked:
        lines.append(f"In octcompat.core, but not checked here: {', '.join(recording.unchecked)}")
    lines += recording.notes
    lines += [f"Last bits can differ, and fits drift apart: {cause}." for cause in report.causes]
    if recording.error:
        lines.append(f"The script stopped early: {recording.error}")
    lines.append(", ".join(f"{count} {verdict}" for verdict, count in report.counts.items()))
    return "\n".join(map(_printable, "\n".join(lines).split("\n")))


def _printable(line: str) -> str:
    """A script's own text must not steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)


def _place(call: Call, script: str) -> str:
    return str(call.line) if call.file == script else f"{call.file}:{call.line}"


def _row(group: list[Finding], script: str) -> tuple[str, str, str, str, str]:
    first = group[0]
    text, repeats = describe_call(first.call), f" x{len(group)}" if len(group) > 1 else ""
    if len(text) + len(repeats) > _CALL_WIDTH:
        text = text[: _CALL_WIDTH - len(repeats) - 3] + "..."
    octave = sum(finding.call.seconds for finding in group)
    python = sum(finding.python_seconds or 0 for finding in group)
    return _place(first.call, script), text + repeats, first.verdict, _time(octave), _time(python)


def _time(seconds: float) -> str:
    if not seconds:
        return "-"
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.2f} ms"


def _explanation(finding: Finding, script: str) -> list[str]:
    if finding.verdict == Verdict.IDENTICAL:
        return []
    heading = f"Line {_place(finding.call, script)}, {finding.call.name}: {finding.verdict}"
    lines = ["", f"{heading}: {finding.reason}" if finding.reason else heading]
    if finding.verdict in (Verdict.DIFFERENT, Verdict.ROUNDING):
        lines.append(str(finding.report))
    return lines


def as_json(report: ScriptReport, *, strict: bool = False) -> dict[str, Any]:
    """The same as the table, with an entry for every call."""
    recording = report.recording
    return {
        "script": recording.script,
        "versions": dict(recording.versions),
        "calls": [_call_json(finding) for finding in report.findings],
        "lacking": list(recording.lacking),
        "unchecked": list(recording.unchecked),
        "notes": list(recording.notes),
        "causes": list(report.causes),
        "error": recording.error,
        "counts": {str(verdict): count for verdict, count in report.counts.items()},
        "exit_code": report.exit_code(strict=strict),
    }


def _call_json(finding: Finding) -> dict[str, Any]:
    return {
        "file": finding.call.file,
        "line": finding.call.line,
        "function": finding.call.name,
        "call": describe_call(finding.call),
        "verdict": str(finding.verdict),
        "reason": finding.reason or None,
        "octave_seconds": finding.call.seconds,
        "python_seconds": finding.python_seconds,
        "differences": [
            {name: _plain(part) for name, part in dataclasses.asdict(difference).items()}
            for difference in finding.report.differences
        ],
    }


def _plain(value: object) -> object:
    """JSON has no NaN, Inf or complex numbers, so those become text."""
    if isinstance(value, complex) or (isinstance(value, float) and not math.isfinite(value)):
        return str(value)
    return value
