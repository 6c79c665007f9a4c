"""What porting found, for people and for programs."""

import dataclasses
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

Verdict = Literal["identical", "rounding", "different", "not checked"]


class Gap(NamedTuple):
    """A statement that was not translated, and raises `NotImplementedError` in the port."""

    file: str
    line: int
    reason: str


@dataclass
class Report:
    """The outcome of porting one file.

    Attributes
    ----------
    script, output
        The .m file, and what was written; None if nothing was.
    verdict
        How the port's run compares with Octave's: "identical", "rounding", "different" or
        "not checked".
    detail
        What was compared, the first thing that parts, or why nothing was checked.
    failure
        Why the script could not be read or could not run to its end, if so.
    gaps
        What was not translated.
    unreached
        By file, the first and last line of each stretch that the run never reached. These are in
        general form, and unchecked.
    notes
        What else to know of this port.
    statements, plain_statements
        How many statements there are, printing aside, and how many need neither `core` nor another
        of the general forms.
    """

    script: Path
    output: Path | None = None
    verdict: Verdict = "not checked"
    detail: str = ""
    failure: str | None = None
    gaps: list[Gap] = field(default_factory=list)
    unreached: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    statements: int = 0
    plain_statements: int = 0

    @property
    def exit_code(self) -> int:
        """0 if the port is whole and no check differs, 1 if one differs, else 2."""
        return 2 if self.gaps or self.failure else int(self.verdict == "different")

    def as_json(self) -> dict[str, object]:
        """The attributes and `exit_code`, as `json.dumps` takes them."""
        found: dict[str, object] = dataclasses.asdict(self)
        found |= {"script": str(self.script), "output": self.output and str(self.output)}
        return found | {"gaps": [gap._asdict() for gap in self.gaps], "exit_code": self.exit_code}

    def __str__(self) -> str:
        lines = [f"{self.script} -> {self.output}" if self.output else f"{self.script}: not ported"]
        verdict = "not checked against Octave" if self.verdict == "not checked" else self.verdict
        items = [f"{verdict}: {self.detail}"] * bool(self.detail) + self._problems()
        for file, stretches in self.unreached.items():
            places = (f"{a}-{b}" if a < b else str(a) for a, b in stretches)
            items.append(f"never reached, so general and unchecked: {file} {', '.join(places)}")
        return "\n".join(lines + [_wrapped(item) for item in items + self.notes])

    def _problems(self) -> list[str]:
        found = [f"not translated: {file}:{line}: {reason}" for file, line, reason in self.gaps]
        return [f"stopped: {self.failure}"] * bool(self.failure) + found


def _wrapped(text: str) -> str:
    text = "".join(sign if sign.isprintable() else " " for sign in text)
    return textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    ",
                         break_on_hyphens=False, break_long_words=False)  # fmt: skip


def as_table(reports: Sequence[Report], folder: Path) -> str:
    """A line for each file, then what is wrong with any."""
    names = [str(report.script.relative_to(folder)) for report in reports]
    width = max(map(len, ["script", *names]))
    lines, troubles = [f"{'script':{width}}  {'verdict':11}  plain  not translated"], []
    for name, report in zip(names, reports, strict=True):
        verdict = "stopped" if report.failure else report.verdict
        share = f"{report.plain_statements / report.statements:.0%}" if report.statements else ""
        lines.append(
            f"{name:{width}}  {verdict:11}  {share:>5}  {len(report.gaps) or '':>14}".rstrip()
        )
        troubles += ["", str(report)] * bool(report.exit_code)
    reasons = {report.detail for report in reports if report.verdict == "not checked"}
    return "\n".join([*lines, *troubles, *(f"\nnot checked: {x}" for x in sorted(reasons) if x)])
