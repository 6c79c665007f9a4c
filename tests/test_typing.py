"""mypy accepts right uses of the public interface, and rejects wrong ones."""

import re

import pytest
from mypy import api

from tests.interpreter import ROOT

USES = ROOT / "tests" / "typed_uses.py"


@pytest.mark.slow
def test_mypy_rejects_just_the_marked_lines(monkeypatch):
    monkeypatch.chdir(ROOT)
    output = api.run(["--follow-imports=silent", str(USES)])[0]
    rejected = {int(line) for line in re.findall(r"typed_uses\.py:(\d+): error", output)}
    lines = enumerate(USES.read_text().splitlines(), 1)
    assert rejected == {number for number, line in lines if line.endswith("# wrong")}, output
    assert rejected
