"""The kernel modules as attributes, imported on first use because Numba is slow to import."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from octcompat._engine.kernels import activations, batch, products, sgd, team, updates, vectors

__all__ = ["activations", "batch", "products", "sgd", "team", "updates", "vectors"]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = globals()[name] = importlib.import_module(f"octcompat._engine.kernels.{name}")
    return module
