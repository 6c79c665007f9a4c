"""`octcompat doctor`: what is installed, and whether identical bits can be expected."""

import contextlib
import platform
import re
from collections.abc import Iterator
from importlib import metadata

from octcompat.parity import libm
from octcompat.parity.calls import counterpart
from octcompat.parity.live.launching import OctaveUnavailable
from octcompat.parity.live.session import Octave
from octcompat.parity.values import digest_of

# Enough iterations for one different bit, anywhere, to reach the weights.
FIT = """load fisheriris; rng (1);
Mdl = fitcnet (meas, species, "Activations", "tanh", "Standardize", true, "IterationLimit", 40);
weights = Mdl.LayerWeights{1};"""
REFERENCE_FIT = "f69afbebcda43f1a72f2cf20"

_USED_BY = {
    "exp": "sigmoid, tanh, softmax, elu and gelu",
    "log": "cross entropy",
    "pow": "squared error and tanh",
    "erfc": "gelu",
}


def diagnose() -> Iterator[tuple[str, str]]:
    """Each subject, with what was found."""
    yield "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    for package, extra in _packages().items():
        yield package, _version(package, extra)
    yield "kernel cache", _kernel_cache()
    try:
        with Octave() as octave:
            versions = "{Octave} with statistics {statistics}".format(**octave.versions)
            found, other = f"{versions}, at {octave.executable}", "this Octave"
            unlike = libm.differing(libm.probe_octave(octave), fused=libm.fuses(octave))
            fit = digest_of(octave.run(FIT, outputs="weights"))
    except OctaveUnavailable as error:
        found, other = str(error), libm.REFERENCE_NAME
        unlike, fit = libm.differing(libm.REFERENCE), REFERENCE_FIT
    yield "Octave", found
    yield "C library", " ".join(platform.libc_ver()).strip() or "the system's"
    for name in libm.FUNCTIONS:
        if name in unlike:
            yield f"  {name}", f"last bits differ from {other}; this affects {_USED_BY[name]}"
        else:
            yield f"  {name}", f"same bits as {other}"
    yield "a small fit", _verdict_on_fit(fit, other, [name for name in unlike if name != "erfc"])


def _verdict_on_fit(theirs: str, other: str, unlike: list[str]) -> str:
    try:
        iris = counterpart("load")("fisheriris")
        options = {"Activations": "tanh", "Standardize": True, "IterationLimit": 40}
        model = counterpart("fitcnet")(iris.meas, iris.species, rng=1, **options)
    except ImportError as error:
        return f"cannot run: {error}"
    causes = "; ".join(libm.causes(unlike))
    if digest_of(model.LayerWeights[0]) == theirs:
        return f"same bits as {other}" + (f", but others may differ: {causes}" if causes else "")
    return f"DIFFERS from {other}: {causes or 'the cause is unknown, so please report it'}"


def _packages() -> dict[str, str | None]:
    """octcompat and what it depends on, each with the extra that brings it."""
    packages: dict[str, str | None] = {"octcompat": None}
    with contextlib.suppress(metadata.PackageNotFoundError):
        for requirement in metadata.requires("octcompat") or ():
            found = re.match(r"([\w.-]+)(?:.*extra == .(\w+))?", requirement)
            if found and found[2] not in ("all", "test", "dev"):
                packages.setdefault(found[1], found[2])
    return packages


def _version(package: str, extra: str | None) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return f"not installed (the '{extra}' extra)" if extra else "MISSING"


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
