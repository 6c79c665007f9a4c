"""What a solver is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from octcompat._engine.codes import Loss
from octcompat._engine.layout import Floats


@dataclass(frozen=True)
class Problem:
    """Training data and the objective.

    `targets` holds 0-based labels, or a row of outputs per observation. `weights` need not sum
    to one. `l2` adds l2/2 times the sum of squared weights, and of biases if `l2_biases`.
    """

    X: Floats
    targets: Any
    loss: Loss
    weights: Floats | None = None
    l2: float = 0.0
    l2_biases: bool = False

    def shares(self) -> Floats | None:
        """The observation weights, scaled to sum to one."""
        if self.weights is None:
            return None
        with np.errstate(over="ignore"):
            weights, total = self.weights, np.cumsum(self.weights)[-1]  # cumsum keeps the order
        if np.isinf(total):
            weights = weights * 2.0**-64  # a power of two changes no ratio
            total = np.cumsum(weights)[-1]
        shares: Floats = weights / total
        return shares


@dataclass(frozen=True)
class Settings:
    solver: str  # "sgd" or "lbfgs"
    iterations: int
    learning_rate: float = 0.003
    gradient_tolerance: float = 1e-6
    loss_tolerance: float = 1e-6
    step_tolerance: float = 1e-6
    history_size: int = 10
    threads: int = 1
    display: bool = False


@dataclass(frozen=True)
class History:
    """One entry per epoch or iteration. A series that the solver does not keep is empty."""

    loss: Floats
    accuracy: Floats
    gradient: Floats
    step: Floats
    criterion: str = ""
    diverged_at: int | None = None  # 1-based; the weights are then NaN


class Observer(Protocol):
    """Sees a fit's progress while the network holds the current weights."""

    @property
    def every(self) -> int | None:
        """Iterations between calls, or None for whenever the solver finds it convenient."""

    def __call__(self, history: History, /) -> bool | None:
        """Return True to stop the fit."""
