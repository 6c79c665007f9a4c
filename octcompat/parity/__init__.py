"""Check results against the real Octave. A live Octave needs the `parity` extra."""

from octcompat.parity.assertion import assert_parity
from octcompat.parity.comparison import compare
from octcompat.parity.convert import OctaveObject
from octcompat.parity.live.launching import OctaveCrash, OctaveUnavailable
from octcompat.parity.live.session import Octave
from octcompat.parity.report import Difference, Report
from octcompat.parity.scripts.recording import Recording
from octcompat.parity.scripts.verdicts import Finding, ScriptReport, Verdict, check_script

__all__ = [
    "Difference",
    "Finding",
    "Octave",
    "OctaveCrash",
    "OctaveObject",
    "OctaveUnavailable",
    "Recording",
    "Report",
    "ScriptReport",
    "Verdict",
    "assert_parity",
    "check_script",
    "compare",
]
