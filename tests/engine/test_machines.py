"""Other processors and caches, each in an interpreter of its own."""

import platform
import shutil
from pathlib import Path

import pytest

import octcompat
from tests.interpreter import run_python

FINGERPRINT = """
import hashlib, octcompat as oc
X, Y = oc.randn(700, 200, rng=1), oc.randi(5, 700, 1, rng=2)
digest = hashlib.sha256()
for solver in ("sgd", "lbfgs"):
    names = ["tanh", "sigmoid", "elu", "gelu", "relu"]
    sizes, options = [130, 37, 20, 9, 3], {"Solver": solver}
    Mdl = oc.fcnntrain(X, Y, sizes, names, "softmax", 2, 0.01, 2, False, 1, options, rng=3)
    for part in (*Mdl.LayerWeights, Mdl.Loss, oc.fcnnpredict(Mdl, X, nargout=2)[1]):
        digest.update(part.tobytes())
print(digest.hexdigest())
"""
OTHER_WIDTH = """
from octcompat._engine import layout
width = {4: 8, 8: 4}[layout.lanes()]
layout.lanes = lambda: width
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 processor")
def test_the_plainest_processor_gives_the_same_bits(tmp_path):
    other = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    assert run_python(FINGERPRINT, **other).stdout == run_python(FINGERPRINT).stdout


@pytest.mark.slow
def test_vectors_of_the_other_width_give_the_same_bits(tmp_path):
    other = run_python(OTHER_WIDTH + FINGERPRINT, NUMBA_CACHE_DIR=str(tmp_path))
    assert other.stdout == run_python(FINGERPRINT).stdout


def test_the_cache_notices_an_edit_to_a_subroutine_in_another_file(tmp_path):
    package = shutil.copytree(Path(octcompat.__file__).parent, tmp_path / "octcompat")
    leak = """from octcompat import fcnnpredict
print(fcnnpredict([1, 1], [0, 0], "lrelu", "none", -1, nargout=2)[1].item())"""
    assert run_python(leak, path=tmp_path).stdout == "-0.01\n"
    source = package / "_engine" / "kernels" / "activations.py"
    source.write_text(source.read_text().replace("(0.01, 0.0)", "(0.25, 0.00)"))
    assert run_python(leak, path=tmp_path).stdout == "-0.25\n"
