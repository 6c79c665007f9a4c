"""How the engine leans on Numba: its private parts, its cache and the stack that it needs."""

import ast
import os
import re
from pathlib import Path

import pytest

import octcompat
from octcompat._engine.compiler import cache_folder
from tests.interpreter import run_python

PACKAGE = Path(octcompat.__file__).parent
DOCUMENTED = re.compile(r"(numba\.types|llvmlite\.ir)(\.|$)")
COMPILER_STATE = {"_cache", "overloads", "disable_compile", "target_context", "make_array"}


def private_uses(source):
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Attribute) and node.attr in COMPILER_STATE and "numba" in source:
            yield node.attr
        for name in names:
            if name.split(".")[0] in ("numba", "llvmlite") and not DOCUMENTED.match(name):
                yield name


def test_one_file_holds_every_private_use_of_numba_and_llvmlite():
    users = [p for p in PACKAGE.rglob("*.py") if any(private_uses(p.read_text("utf-8")))]
    assert users == [PACKAGE / "_engine" / "numba_internals.py"]


FITS = """
import octcompat as oc
X, Y = oc.randn(30, 3, rng=1), oc.randi(2, 30, 1, rng=2)
Mdl = oc.fcnntrain(X, Y, 4, "tanh", "softmax", 1, 0.01, 3, False, 1, rng=3)
print(oc.fcnnpredict(Mdl, X, nargout=2)[1].tobytes().hex())
"""
LITTLE_KERNELS = """
import numpy as np
from octcompat._engine.compiler import Pointer, kernel, linked, record_kernel, typed_kernel
from octcompat._engine.kernels.machine import VECTOR, start_of
from octcompat._engine.layout import Floats

@linked
def double(values: Pointer) -> float:
    return 2 * values[0]

@kernel
def plain(values):
    return double(start_of(values + 1))

@typed_kernel(VECTOR)
def typed(values):
    return double(start_of(values))

@record_kernel
def unchecked(values: Floats) -> float:
    return double(start_of(values))

print(plain(np.ones(1)), typed(np.ones(1)), unchecked(np.ones(1)))
"""


def run_little_kernels(folder):
    """Numba's log of what it loaded and saved."""
    code = f"import sys; sys.path.append({str(folder)!r}); import little"
    output = run_python(code, NUMBA_CACHE_DIR=str(folder / "cache"), NUMBA_DEBUG_CACHE="1").stdout
    assert output.endswith("4.0 2.0 2.0\n")
    return output


@pytest.fixture(scope="module")
def little_kernels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "little.py").write_text(LITTLE_KERNELS)
    run_little_kernels(folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("shares", [(0, 0.5, 0.05, 0.99), (0.5, 0, 0, 0)], ids=["cut", "empty"])
def test_a_damaged_cache_file_is_compiled_again_and_repaired(little_kernels, suffix, shares):
    files = sorted(little_kernels.rglob(f"*.{suffix}"))
    for file, share in zip(files, shares, strict=True):
        os.truncate(file, int(file.stat().st_size * share))
    assert run_little_kernels(little_kernels).count("data saved") == 4
    log = run_little_kernels(little_kernels)
    assert (log.count("data loaded"), log.count("saved")) == (4, 0)


@pytest.mark.slow
def test_a_cache_file_that_cannot_be_replaced_costs_only_time(tmp_path):
    (tmp_path / "little.py").write_text(LITTLE_KERNELS)
    run_little_kernels(tmp_path)
    for file in list(tmp_path.rglob("*.nb?")):
        file.unlink()
        file.mkdir()
    assert "data loaded" not in run_little_kernels(tmp_path)


@pytest.mark.slow
def test_a_warm_start_loads_neither_scipys_blas_nor_the_compiler():
    run_python(FITS)
    loaded = "import sys; print({'scipy.linalg', 'numba.np.linalg'} & set(sys.modules))"
    assert run_python(FITS + loaded).stdout.endswith("set()\n")


def test_the_cache_folder_is_where_the_kernels_are():
    octcompat.fcnnpredict([1, 1], [0, 0], "relu", "none", 1)
    assert list(cache_folder().glob("batch.sweep_*.nbc"))


@pytest.mark.slow
def test_a_fit_loads_only_the_code_that_it_needs():
    log = run_python(FITS.replace("tanh", "relu"), NUMBA_DEBUG_CACHE="1").stdout
    assert "sweep_rows" in log
    assert not re.search("exponential_family|row_by_row|skipping_zeros|do_share|quasi_newton", log)
