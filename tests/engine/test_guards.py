"""Kernels check no bounds, so guards.py does. Mutations show that it would notice."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from octcompat._engine.kernels import products
from tests.interpreter import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="needs mprotect")]

KERNELS = """sweep lead descend assist adam_step momentum_step deviations store_layer all_finite
add_ridge move gather_gradient quasi_newton_direction advance"""
SOURCE = Path(products.__file__).read_text("utf-8")
MUTATIONS = {
    "a tile's row past the last": ("from_zero, rows - i, steps", "from_zero, rows - i + 1, steps"),
    "a panel one line short": ("(across * tile_step)", "(across * tile_step - 8)"),
    "a read before the start": ("at(right, step * width +", "at(right, step * width - 1 +"),
}


def run_guarded(product_source, examples, folder):
    (folder / "products.py").write_text(product_source, "utf-8")
    code = f"""
from octcompat._engine import kernels
kernels.__path__.insert(0, {str(folder)!r})
from tests.engine.guards import check_every_trainer
print(*check_every_trainer({examples}), sep="\\n")
"""
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env={**os.environ, "PYTHONPATH": str(ROOT)},
        capture_output=True, text=True, timeout=600,
    )  # fmt: skip


def test_no_kernel_leaves_its_buffers(tmp_path):
    result = run_guarded(SOURCE, 25, tmp_path)
    assert result.returncode == 0, result.stderr
    called = result.stdout.splitlines()
    assert set(KERNELS.split()) <= set(called)
    assert f"malloc {8 * 256}" in called  # the masks of a product that skips zeros


@pytest.mark.parametrize(("right", "wrong"), MUTATIONS.values(), ids=MUTATIONS)
def test_an_overrun_is_caught(tmp_path, right, wrong):
    assert SOURCE.count(right) == 1
    result = run_guarded(SOURCE.replace(right, wrong), 1, tmp_path)
    faulted = -result.returncode in (signal.SIGSEGV, signal.SIGBUS)
    assert faulted or "between two regions" in result.stderr, result.stderr
