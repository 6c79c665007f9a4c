"""How the engine leans on Numba: its private parts, its cache and the stack that it needs."""

import ast
import importlib
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import octcompat
from octcompat._engine import compiled, loader
from tests.interpreter import run_python

PACKAGE = Path(octcompat.__file__).parent
DOCUMENTED = re.compile(r"(numba\.types|llvmlite\.(ir|binding))(\.|$)|llvmlite$")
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
from octcompat._engine.compiler import Pointer, kernel, linked, record_kernel
from octcompat._engine.kernels.machine import start_of
from octcompat._engine.layout import Floats

@linked
def double(values: Pointer) -> float:
    return 2 * values[0]

@kernel
def plain(values):
    return 2 * (values + 1)[0]

@kernel
def direct(values):
    return 2 * start_of(values)[0]

@record_kernel
def unchecked(values: Floats) -> float:
    return double(start_of(values))

print(plain(np.ones(1)), direct(np.ones(1)), unchecked(np.ones(1)))
"""


def run_little_kernels(folder):
    """The names of the cache files that were written."""

    def times():
        return {file: file.stat().st_mtime_ns for file in folder.rglob("*.nb?")}

    before = times()
    code = f"import sys; sys.path.append({str(folder)!r}); import little"
    assert run_python(code, NUMBA_CACHE_DIR=str(folder / "cache")).stdout == "4.0 2.0 2.0\n"
    return [file.name for file, time in times().items() if before.get(file) != time]


@pytest.fixture(scope="module")
def little_kernels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "little.py").write_text(LITTLE_KERNELS)
    run_little_kernels(folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(("suffix", "count"), [("nbi", 2), ("nbc", 4)])
@pytest.mark.parametrize("shares", [(0, 0.5, 0.05, 0.99), (0.5, 0, 0, 0)], ids=["cut", "empty"])
def test_a_damaged_cache_file_is_compiled_again_and_repaired(little_kernels, suffix, count, shares):
    files = sorted(little_kernels.rglob(f"*.{suffix}"))
    for file, share in zip(files, shares[:count], strict=True):
        os.truncate(file, int(file.stat().st_size * share))
    assert set(run_little_kernels(little_kernels)) >= {file.name for file in files}
    assert run_little_kernels(little_kernels) == []


@pytest.mark.slow
def test_machine_code_with_a_changed_byte_is_never_run(little_kernels):
    (file,) = little_kernels.rglob("little.double-*")
    content = bytearray(file.read_bytes())
    content[len(content) // 8] ^= 1
    file.write_bytes(content)
    assert run_little_kernels(little_kernels) == [file.name]


@pytest.mark.slow
def test_a_cache_file_that_cannot_be_replaced_costs_only_time(tmp_path):
    (tmp_path / "little.py").write_text(LITTLE_KERNELS)
    run_little_kernels(tmp_path)
    for file in list(tmp_path.rglob("*.nb?")):
        file.unlink()
        file.mkdir()
    assert run_little_kernels(tmp_path) == []


def test_no_code_is_sought_in_the_working_folder_of_a_user_without_a_home(monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    for name in "XDG_CACHE_HOME", "LOCALAPPDATA":
        monkeypatch.setenv(name, "relative")
    assert loader._folders() == [PACKAGE / "_engine" / "kernels" / "__pycache__"]


def test_the_first_writable_folder_is_the_cache(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    folders = [tmp_path / "file" / "kernels", tmp_path / "own" / "kernels"]
    monkeypatch.setattr(loader, "_folders", lambda: folders)
    assert loader.cache_folder() == folders.pop()
    assert loader.cache_folder() is None


def test_the_cache_folder_is_where_the_kernels_are():
    octcompat.fcnnpredict([1, 1], [0, 0], "relu", "none", 1)
    assert list(loader.cache_folder().glob("batch.sweep-*.nbc"))


@pytest.mark.slow
def test_every_kernel_loads_without_numba():
    """LLVM would end the process on meeting a symbol that only Numba defines."""
    for file in (PACKAGE / "_engine" / "kernels").glob("[a-z]*.py"):
        importlib.import_module(f"octcompat._engine.kernels.{file.stem}")
    names = [name for name in loader.compilers if name.startswith("octcompat._engine.")]
    assert all(map(loader.load, names))
    code = f"""import sys
from octcompat._engine import loader
print(all(map(loader.load, {names})), {{"numba", "scipy", "pandas"}} & set(sys.modules))"""
    assert run_python(FITS + code).stdout.endswith("True set()\n")


@pytest.mark.slow
def test_a_fit_loads_only_the_code_that_it_needs():
    report = "from octcompat._engine import loader; print(*loader._addresses)"
    log = run_python(FITS.replace("tanh", "relu") + report).stdout
    assert "sweep_rows" in log
    assert not re.search(
        "exponential|row_by_row|skipping_zeros|packed|relay|do_share|quasi_newton|summed", log
    )


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        (np.ones(2), 1.0, np.ones(2), 0),
        ([1.0, 1.0], 1.0, np.ones(2)),
        (np.ones(2), "1", np.ones(2)),
        (np.ones((2, 1)), 1.0, np.ones(2)),
        (np.ones(2), 1.0, np.ones(2, np.float32)),
    ],
)
def test_a_kernel_refuses_arguments_of_the_wrong_form(arguments):
    with pytest.raises(TypeError):
        compiled.vectors.add_ridge(*arguments)


def test_a_call_leaks_no_reference():
    values = np.ones(2)
    before = sys.getrefcount(values)
    result = compiled.vectors.add_ridge(values, 1, values[:0])
    assert (result, sys.getrefcount(values)) == (2.0, before)


def test_wrong_arguments_are_refused_without_numba_too():
    compiled.vectors.add_ridge(np.ones(2), 1.0, np.ones(2))  # so that it is in the cache
    code = """import sys
from octcompat._engine import compiled
try:
    compiled.vectors.add_ridge()
except TypeError:
    print("numba" in sys.modules)"""
    assert run_python(code).stdout == "False\n"
