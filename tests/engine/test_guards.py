"""Kernels check no bounds, so guards.py does. Mutations show that it would notice."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from octcompat._engine.kernels import products
from tests.interpreter import ROOT, run_python

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs mprotect")]

CHECK = "from tests.engine.guards import check_every_trainer as check\n"
KERNELS = """sweep descend assist adam_step momentum_step deviations store_layer all_finite
add_ridge move gather_gradient quasi_newton_direction advance"""


def test_no_kernel_leaves_its_buffers():
    called = run_python(CHECK + "print(*check(25), sep='\\n')").stdout.splitlines()
    assert {name for name in called if not name.startswith("malloc")} == set(KERNELS.split())
    assert f"malloc {8 * 128 * 128}" in called  # a packed panel
    assert f"malloc {8 * 64 * 128}" in called  # a list of nonzeros


MUTATIONS = {
    "a tile's row past the last": ("from_zero, rows - i, steps", "from_zero, rows - i + 1, steps"),
    "a panel one line short": (
        "_PANEL_DEPTH * _PANEL_COLUMNS)",
        "_PANEL_DEPTH * _PANEL_COLUMNS - 8)",
    ),
    "a read before the start": ("finite_run(right, 1,", "finite_run(at(right, -1), 1,"),
}


@pytest.mark.parametrize(("right", "wrong"), MUTATIONS.values(), ids=MUTATIONS)
def test_an_overrun_is_caught(tmp_path, right, wrong):
    source = Path(products.__file__).read_text("utf-8")
    assert source.count(right) == 1
    (tmp_path / "mutant.py").write_text(source.replace(right, wrong), "utf-8")
    # Kernels call the product by name, and the later definition wins.
    code = f"import {products.__name__}, mutant\n{CHECK}check(1)"
    result = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(ROOT)},
        capture_output=True, text=True, timeout=300,
    )  # fmt: skip
    faulted = -result.returncode in (signal.SIGSEGV, signal.SIGBUS)
    assert faulted or "wrote between two regions" in result.stderr, result.stderr
