"""The kernels, as `compiled.batch.sweep`. Each is loaded, or compiled, when it is first used."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from octcompat._engine.codes import Activation

_PACKAGE = "octcompat._engine.kernels"
_ON_DEMAND = {
    "activations._exponential_family": {Activation.SIGMOID, Activation.TANH, Activation.ELU},
    "activations._row_by_row": {Activation.GELU, Activation.KSPARSE, Activation.NORM},
    "activations._differentiate_norm": {Activation.NORM},
}


class _Module:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, function: str) -> Any:
        from octcompat._engine.loader import python_function

        if function.startswith("_"):  # as when a debugger or a mock looks it over
            raise AttributeError(function)
        kernel = vars(self)[function] = python_function(f"{_PACKAGE}.{self._name}.{function}")
        return kernel


__all__ = [
    "batch",
    "prepare",
    "prepare_wide_products",
    "relay",
    "require",
    "sgd",
    "team",
    "updates",
    "vectors",
]

if TYPE_CHECKING:
    from octcompat._engine.kernels import batch, relay, sgd, team, updates, vectors
else:
    batch, relay, sgd, team, updates, vectors = map(
        _Module, ("batch", "relay", "sgd", "team", "updates", "vectors")
    )


def require(*functions: str) -> None:
    """Load `on_demand` functions, each named as `module.function`."""
    from octcompat._engine.loader import load

    for function in functions:
        load(f"{_PACKAGE}.{function}")


def prepare(codes: Collection[Activation]) -> None:
    """Must come before any kernel meets these activations."""
    require(*(name for name, served in _ON_DEMAND.items() if served.intersection(codes)))


def prepare_wide_products() -> None:
    """Load the faster ways to multiply, which narrow matrices never use."""
    require("products.multiply_packed", "sparse.multiply_skipping_zeros")
