"""Drawn programs, in general and in plain form, beside the live Octave."""

import re
from dataclasses import dataclass
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from octcompat import core
from octcompat.core import values
from tests.octave_parity import core_calls
from tests.port import drawn, forms

PROGRAMS = 40
# Clear errors where Octave lets a slip pass: pages in a product, a short mask, an empty subscript
# of a cell or a struct, a negative number in a text.
_REFUSED = re.compile(
    r"NDArray to Matrix|N-D objects|must be a 2-D|boolean (index|array argument)"
    r"|expression X|to character value"
)
# Each statement that Octave refuses, with either set of values, is dropped.
_SIFT = """
found = cell (size (given));
for k = 1:numel (given)
  [first, second, parts] = given{k}{:};
  do
    made = run__ ([{first}, parts]);
    if (! made.stop)
      made(2) = run__ ([{second}, parts]);
    end
    parts(nonzeros (made(end).stop) - 1) = [];
  until (! made(end).stop)
  found{k} = {parts, made(1), made(2)};
end
"""


@dataclass
class Drawn:
    """`starts` holds two sets of values, and `outcomes` what Octave makes of each."""

    statements: list
    starts: list
    outcomes: list

    def text(self, which=0):
        functions, start = drawn.opening(self.statements, self.starts[which])
        return "\n".join(["1;", *functions, *start, *self.statements, ""])


def sifted(octave, programs):
    jobs = [
        core.Cell([*(" ".join(drawn.opening(parts, one)[1]) for one in starts), core.Cell(parts)])
        for parts, starts in programs
    ]
    files = {f"{name}.m": text for name, text in drawn.FUNCTIONS.items()}
    found = forms.in_octave(octave, _SIFT, core.Cell(jobs), files)
    return [
        Drawn(values.elements(values.array(parts)), starts, list(map(forms.outcome_of, made)))
        for (parts, *made), (_, starts) in zip(found, programs, strict=True)
    ]


def _shapes(seen):
    return {
        (site, tuple((kind.type, kind.shape, kind.is_empty, kind.growth) for kind in case))
        for site, cases in seen.cases.items()
        for case in cases
    }


def faults(program):
    """The first form that is wrong. The edited one is the plain one with the second values."""
    ports = []
    for which in range(2):
        (file := Path(f"drawn{which}.m").absolute()).write_text(program.text(which))
        ports.append(forms.Port(file))
    seen = ports[0].watched()
    for name, observed in (("general", None), ("plain", seen), ("edited", seen)):
        form, expected = ports[name == "edited"].form(observed), program.outcomes[name == "edited"]
        ours = forms.executed(form.text)
        if _REFUSED.search(ours.error) or (form.gaps and "not a variable" in form.gaps[0][1]):
            return
        left = {key: x for key, x in expected.variables.items() if key in form.names}
        if not (found := form.faults(forms.Outcome(expected.printed, left), ours)):
            continue
        # Other values may bring other shapes, for which the plain form makes no promise.
        if name != "edited":
            yield name, form, found
        elif _shapes(ports[1].watched()) <= _shapes(seen):
            yield "stopped" if ours.error else name, form, found
        return


def test_drawn_programs(octave, tmp_path, monkeypatch):
    """The programs are gathered first, since one exchange with Octave costs as much as many."""
    programs = []
    quick = settings(
        max_examples=PROGRAMS, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    strategy = st.randoms(use_true_random=True).map(drawn.program)
    quick(given(strategy)(lambda program: programs.append(program)))()
    with core_calls.without_packages(octave):
        programs = sifted(octave, programs)
    assert sum(len(program.statements) for program in programs) > 6 * PROGRAMS
    monkeypatch.chdir(tmp_path)
    for program in programs:
        for name, form, found in faults(program):
            assert name == "stopped", "\n".join([name, *found, program.text(), form.text])
