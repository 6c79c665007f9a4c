"""The contributors' tools: the slow mark, and recordings as text."""

import runpy

import numpy as np
import pytest

from octcompat.parity.convert import to_octave
from octcompat.parity.scripts.recording import write_archive
from octcompat.parity.values import with_digests
from tests import slow
from tests.interpreter import ROOT


def test_the_tests_that_cost_most_per_case_are_left_out():
    seconds = {"many": [0.01] * 600, "few": [2, 2], "one": [3], "live": [0.1, np.inf]}
    assert slow.slowest(seconds, 11) == ["live", "one"]


def test_a_test_of_the_live_octave_is_slow(octave, request):
    assert request.node.get_closest_marker("slow")


@pytest.mark.parametrize(("size", "largest"), [(3, 99), (500, 999), (500, 64)])
def test_a_changed_bit_changes_one_line_of_a_shown_recording(
    tmp_path, monkeypatch, capsys, size, largest
):
    def shown(x):
        content = to_octave({"größe": "é", "case": {"y": [x, np.eye(2)]}})
        write_archive(tmp_path / "a.xz", with_digests(content, largest))
        monkeypatch.setattr("sys.argv", ["", str(tmp_path / "a.xz")])
        runpy.run_path(str(ROOT / "scripts" / "show-recording"), run_name="__main__")
        return set(capsys.readouterr().out.splitlines())

    x = np.arange(size) / 7
    (line,) = shown(x) - shown(np.append(x[:-1], np.nextafter(x[-1], 0)))
    assert line.startswith(f"case.y{{1}}: {size}x1 double ")
