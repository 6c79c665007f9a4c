"""Running a script and its port, each in a scratch copy of their folder, and comparing the runs."""

from octcompat.port.check.comparison import Comparison, TextLine, compare
from octcompat.port.check.octave import run_octave
from octcompat.port.check.runs import Failure, Run, run_python

__all__ = ["Comparison", "Failure", "Run", "TextLine", "compare", "run_octave", "run_python"]
