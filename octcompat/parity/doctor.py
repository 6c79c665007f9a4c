"""`octcompat doctor`: what is installed, and whether identical bits can be expected."""

import platform
from collections.abc import Iterator
from importlib import metadata

from octcompat.parity import libm
from octcompat.parity.live.launching import OctaveUnavailable
from octcompat.parity.live.session import Octave

_REQUIRED = ("octcompat", "numpy", "scipy", "numba", "pandas", "joblib", "tqdm")
_EXTRAS = {"oct2py": "parity", "matplotlib": "plot", "scikit-learn": "sklearn", "h5py": "hdf5"}
_USED_BY = {
    "exp": "sigmoid, tanh, softmax, elu and gelu",
    "log": "cross entropy",
    "pow": "squared error and tanh",
    "erfc": "gelu",
}


def diagnose() -> Iterator[tuple[str, str]]:
    """Each subject, with what was found."""
    yield "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    for package in (*_REQUIRED, *_EXTRAS):
        yield package, _version(package)
    yield "kernel cache", _kernel_cache()
    try:
        with Octave() as octave:
            versions = "{Octave} with statistics {statistics}".format(**octave.versions)
            found, probe = f"{versions}, at {octave.executable}", libm.probe_octave(octave)
            other = "this Octave"
    except OctaveUnavailable as error:
        found, probe, other = str(error), libm.REFERENCE, libm.REFERENCE_NAME
    yield "Octave", found
    yield "C library", " ".join(platform.libc_ver()).strip() or "the system's"
    unlike = libm.differing(probe)
    for name in libm.FUNCTIONS:
        if name in unlike:
            yield f"  {name}", f"last bits differ from {other}; this affects {_USED_BY[name]}"
        else:
            yield f"  {name}", f"same bits as {other}"


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return (
            f"not installed (the '{_EXTRAS[package]}' extra)" if package in _EXTRAS else "MISSING"
        )


def _kernel_cache() -> str:
    try:
        from octcompat._engine.compiler import cache_folder

        folder = cache_folder()
    except ImportError as error:
        return f"Numba does not load: {error}"
    if folder is None:
        return "none is writable, so every run compiles; set NUMBA_CACHE_DIR to a writable folder"
    count = len(list(folder.glob("*.nbc")))
    return f"{folder} ({f'{count} compiled files' if count else 'empty: the first fit compiles'})"
