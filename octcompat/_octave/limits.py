"""Refusing work that cannot fit, and naming the extra that a feature needs."""

import functools
import importlib
import os
from pathlib import Path
from types import ModuleType

from octcompat._octave.errors import OctaveError

_CONTAINER_LIMIT_FILES = (
    "/sys/fs/cgroup/memory.max",
    "/sys/fs/cgroup/memory/memory.limit_in_bytes",
)


@functools.cache
def memory_limit() -> int:
    """Bytes of memory that this machine, or the container around this process, has."""
    if hasattr(os, "sysconf"):  # which spares an import
        limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    else:
        import psutil

        limits = [psutil.virtual_memory().total]
    for path in map(Path, _CONTAINER_LIMIT_FILES):
        if os.access(path, os.R_OK) and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limits)


def require_memory(caller: str, what: str, byte_count: float) -> None:
    """Refuse, before allocating it, something larger than this machine's memory."""
    if byte_count > memory_limit():
        needed = min(byte_count, 1e300) / 2**30
        raise OctaveError(
            f"{caller}: out of memory: {what} would need {needed:.3g} GiB, "
            f"and this machine has {memory_limit() / 2**30:.3g} GiB."
        )


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which command installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"octcompat: this needs {module.partition('.')[0]}, which comes with the '{extra}' "
            f'extra. In your copy of octcompat, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
