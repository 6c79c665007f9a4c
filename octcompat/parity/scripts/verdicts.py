"""A verdict on each call of a recording."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from octcompat.parity import libm
from octcompat.parity.calls import Attempt, Call, NotSupported
from octcompat.parity.known import Evidence, Known, explain, general
from octcompat.parity.live.random_state import borrowed_stream
from octcompat.parity.report import Difference, Report
from octcompat.parity.scripts.recorder import Recorder
from octcompat.parity.scripts.recording import Recording, is_recording
from octcompat.parity.scripts.replay import Replayer
from octcompat.parity.values import Value


class Verdict(StrEnum):
    """How a call's result in Python compares with Octave's."""

    IDENTICAL = "identical"
    ROUNDING = "rounding"
    KNOWN = "known difference"
    DIFFERENT = "different"
    NOT_SUPPORTED = "not supported"


@dataclass(frozen=True)
class Finding:
    """The verdict on one call.

    `report` holds what differs. `reason` explains a known difference or an unsupported call, or
    points to the earlier call from which a difference comes.
    """

    call: Call
    verdict: Verdict
    report: Report = Report()  # noqa: RUF009 - frozen
    reason: str = ""
    known: Known | None = None
    python_seconds: float | None = None


@dataclass(frozen=True)
class ScriptReport:
    """The verdicts on a script's calls, beside its recording.

    `causes` says how the two sides' arithmetic differs, if that may be why a call does.
    """

    recording: Recording
    findings: tuple[Finding, ...]
    causes: tuple[str, ...] = ()

    @property
    def counts(self) -> dict[Verdict, int]:
        """The number of calls with each verdict."""
        counted = Counter(finding.verdict for finding in self.findings)
        return {verdict: counted[verdict] for verdict in Verdict}

    def exit_code(self, *, strict: bool = False) -> int:
        """1 if a call is different, 2 if the script failed or nothing was compared, else 0.

        With `strict`, any verdict but identical counts as different.
        """
        counts = self.counts
        if counts[Verdict.DIFFERENT]:
            return 1
        if self.recording.error or counts[Verdict.NOT_SUPPORTED] == len(self.findings):
            return 2
        return int(strict and counts[Verdict.IDENTICAL] < len(self.findings))


def check_script(path: str | os.PathLike[str], *, timeout: float | None = 600) -> ScriptReport:
    """Run an Octave script, or read a recording of one, and replay its calls in Python.

    Parameters
    ----------
    path
        A `.m` file, which needs the real Octave, or a saved `Recording`, which does not.
    timeout
        Seconds that the script may take in Octave.
    """
    return replay_recording(obtain_recording(path, timeout))


def obtain_recording(path: str | os.PathLike[str], timeout: float | None) -> Recording:
    if Path(path).is_dir():  # which Windows would call "Permission denied"
        raise ValueError(f"{path} is a directory, not an Octave script (.m) or a recording.")
    if is_recording(path):
        return Recording.load(path)
    if Path(path).suffix.lower() != ".m":
        raise ValueError(f"{path} is neither an Octave script (.m) nor a recording.")
    with Recorder(timeout=timeout) as recorder:
        return recorder.record(path)


def replay_recording(recording: Recording, *, warm_up: bool = True) -> ScriptReport:
    """Judge each call. The global random stream is left as it was."""
    unlike = libm.differing(recording.libm, fused=recording.fuses)
    replayer, findings = Replayer(), []
    origins: dict[str, tuple[Finding, tuple[Difference, ...]]] = {}
    with borrowed_stream():
        for call in recording.calls:
            earlier = [origins[key] for key in _identities(call.args) if key in origins]
            origin = next((made for made, left in earlier if _depends_on(call, left)), None)
            try:
                attempt = replayer.replay(call, warm_up=warm_up)
            except NotSupported as reason:
                findings.append(Finding(call, Verdict.NOT_SUPPORTED, reason=str(reason)))
                continue
            findings.append(finding := judge(attempt, unlike, origin))
            if finding.verdict != Verdict.IDENTICAL and call.outputs:
                left = replayer.remaining_differences(call.outputs[0])
                origins |= dict.fromkeys(_identities(call.outputs), (finding, left))
    return ScriptReport(recording, tuple(findings), tuple(arithmetic_causes(findings, unlike)))


def arithmetic_causes(findings: Collection[Finding], unlike: Collection[str]) -> list[str]:
    """The differences of arithmetic, if numbers differ and no other known difference is why."""
    suspects = [f for f in findings if f.known is None or f.known in general.ARITHMETIC]
    if not any(one.what == "value" for f in suspects for one in f.report.differences):
        return []
    uses_erfc = any(Evidence(Attempt(f.call), unlike).has_text("gelu") for f in findings)
    return libm.causes([name for name in unlike if name != "erfc" or uses_erfc])


def _depends_on(call: Call, differences: tuple[Difference, ...]) -> bool:
    """Whether a call's result can change with what still differs in its model or partition."""
    if call.name in ("crossval", "savemodel") or any(out.is_object for out in call.outputs):
        return True
    reads_rows = call.name.startswith(("resub", "kfold", "partialDependence"))
    unused = "TrainingHistory|ConvergenceInfo" + ("" if reads_rows else "|X|Y|W")
    return any(not re.match(rf"\.({unused})\b", found.path) for found in differences)


def judge(attempt: Attempt, unlike: Collection[str], origin: Finding | None = None) -> Finding:
    """`unlike` is what `libm.differing` found; `origin` made a model that differs."""
    report = Report(tuple(attempt.differences))
    known = None if report else explain(Evidence(attempt, unlike, origin.known if origin else None))
    reason = ""
    if report:
        verdict = Verdict.IDENTICAL
    elif report.only_rounding:
        verdict, reason = Verdict.ROUNDING, known.summary if known else ""
    elif known:
        verdict, reason = Verdict.KNOWN, known.summary
    elif attempt.call.crashed:
        verdict, reason = Verdict.NOT_SUPPORTED, "Octave did not finish it"
    else:
        verdict = Verdict.DIFFERENT
        if origin:
            reason = f"it uses the result of line {origin.call.line}, which already differs"
    return Finding(attempt.call, verdict, report, reason, known, attempt.seconds)


def _identities(values: tuple[Value, ...]) -> Iterator[str]:
    for value in values:
        if value.identity is not None:
            yield value.identity
        yield from _identities(value.children())
