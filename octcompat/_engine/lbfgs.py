"""Octave's L-BFGS. Its vectors are in Octave's order, because their dot products depend on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from octcompat._engine import compiled
from octcompat._engine.batch import BatchPass
from octcompat._engine.network import Network
from octcompat._engine.problem import History, Observer, Problem, Settings
from octcompat._engine.records import NO_FLOATS, Line, Ring

GRADIENT_REACHED = "Relative gradient tolerance reached."
STEP_REACHED = "Step size tolerance reached."
LOSS_REACHED = "Loss tolerance reached."
LIMIT_REACHED = "Iteration limit reached."
SEARCH_FAILED = "Line search could not improve the objective."
DIVERGED = "Training diverged."

_LEAST_CURVATURE = 1e-10
_SUFFICIENT_DECREASE = 1e-4
_SUFFICIENT_FLATNESS = 0.9
_MOST_TRIALS = 25


@dataclass(slots=True)
class Trial:
    step: float
    value: float
    slope: float


class _Objective:
    """The loss along a line from the current point. The network holds the last trial."""

    def __init__(self, network: Network, problem: Problem, threads: int) -> None:
        self.network, self.l2, self.l2_biases = network, problem.l2, problem.l2_biases
        shares = problem.shares()
        self.batch = BatchPass(network, problem, threads, shares)
        self.divisor = len(problem.X) if shares is None else 1
        point = network.in_order()
        others = np.empty((3, len(point)))
        self.line = Line(point, others[0], others[1], others[2], self.batch.plan.table)
        # An overflowing tanh steers Octave's line search, so its NaN is kept while it does no harm.
        self.keep_nan = True
        self._differentiate = self.batch.differentiator(1 / self.divisor, keep_nan=True)

    def at(self, step: float) -> Trial:
        batch = self.batch
        compiled.vectors.move(self.line, step, self.network.parameters)
        self._differentiate()
        value = batch.totals.item(0) / self.divisor
        if self.l2:
            value += self.network.penalty(self.l2, batch.gradient, self.l2_biases)
        slope = compiled.vectors.gather_gradient(self.line, batch.gradient)
        return Trial(step, value, slope)

    def stand_still(self) -> None:
        """Put the current point back into the network."""
        self.line.direction.fill(-0.0)  # adding that changes no bit
        compiled.vectors.move(self.line, 0.0, self.network.parameters)

    def settle(self, trial: Trial) -> Trial | None:
        """The trial with a finite gradient, by saturating tanh from now on if need be."""
        if math.isfinite(trial.slope) or np.isfinite(self.line.trial_gradient).all():
            return trial
        if not self.keep_nan:
            return None
        self.keep_nan = False
        self._differentiate = self.batch.differentiator(1 / self.divisor, keep_nan=False)
        return self.settle(self.at(trial.step))


class _Descent:
    """The current point's gradient, and a ring of the latest steps and gradient changes."""

    def __init__(self, objective: _Objective, start: Trial, capacity: int) -> None:
        self.objective, self.origin, self.capacity = objective, start, capacity
        self.gradient = objective.line.trial_gradient.copy()
        self.largest_gradient = float(np.abs(self.gradient).max())
        shape = capacity, len(self.gradient)
        self.ring = Ring(np.empty(shape), np.empty(shape), np.empty(capacity), np.empty(capacity))
        self.is_level = False  # whether the last search gave up for want of any slope
        self.forget()

    def forget(self) -> None:
        self.pairs, self.newest, self.scaling = 0, -1, 1.0

    def search(self, has_failed: bool = False) -> Trial | None:
        """Aim, and find a better point on that line. If that fails, try the steepest descent."""
        objective, origin = self.objective, self.origin
        origin.slope = compiled.vectors.quasi_newton_direction(
            self.gradient, self.ring, self.newest, self.pairs, self.scaling,
            objective.line.direction,
        )  # fmt: skip
        if not self.pairs:
            # A slope that was there before a failed search has only underflowed since.
            self.is_level = origin.slope == 0 and not has_failed
            step = 1 / max(1.0, self.largest_gradient)
            return None if self.is_level else _line_search(objective.at, origin, step)
        if origin.slope < 0 and (trial := _line_search(objective.at, origin, 1.0)):
            return trial
        self.forget()
        return self.search(has_failed=origin.slope < 0)

    def accept(self, trial: Trial) -> tuple[float, float, float]:
        """Move to the last trial. Returns the loss, the gradient's norm and the step's."""
        # As in Octave, the slot is overwritten even if the pair is then rejected.
        slot = (self.newest + 1) % self.capacity
        curvature, change_squared, self.largest_gradient, largest_step = compiled.vectors.advance(
            self.objective.line, self.gradient, self.ring, slot
        )
        if change_squared > 0 and curvature > _LEAST_CURVATURE * change_squared:
            self.ring.inverse_curvatures[slot] = 1 / curvature
            self.scaling = curvature / change_squared
            self.newest = slot
            self.pairs += self.pairs < self.capacity
        self.origin.value = trial.value
        return trial.value, self.largest_gradient, largest_step


def ring_capacity(settings: Settings) -> int:
    return min(settings.history_size, settings.iterations)


def train(
    network: Network, problem: Problem, settings: Settings, observer: Observer | None = None
) -> tuple[History, float]:
    """Train in place. Also returns the final loss, since the history may be empty."""
    objective = _Objective(network, problem, settings.threads)
    records, done = np.empty((min(settings.iterations, 1024), 3)), 0

    def history(criterion: str) -> History:
        loss, gradient, step = records[:done].T
        return History(
            loss, NO_FLOATS, gradient, step, criterion, done if criterion == DIVERGED else None
        )

    objective.stand_still()
    start = objective.settle(objective.at(0.0))
    criterion = "" if start else DIVERGED
    descent = _Descent(objective, start or Trial(0.0, math.nan, 0.0), ring_capacity(settings))
    while not criterion:
        if done == len(records):  # a high limit is common and rarely reached
            records = np.concatenate([records, records])
        if (trial := descent.search()) is None:
            criterion = GRADIENT_REACHED if descent.is_level else SEARCH_FAILED
            objective.stand_still()
        elif (trial := objective.settle(trial)) is None:
            criterion = DIVERGED
        else:
            records[done] = loss, gradient, step = descent.accept(trial)
            done += 1
            criterion = _criterion(loss, gradient, step, done, settings)
            if observer and done % (observer.every or 1) == 0 and observer(history(criterion)):
                break
    if criterion == DIVERGED:
        records[done] = network.parameters[:] = descent.origin.value = math.nan
        done += 1
    return history(criterion), descent.origin.value


def _criterion(loss: float, gradient: float, step: float, done: int, settings: Settings) -> str:
    if gradient <= settings.gradient_tolerance:
        return GRADIENT_REACHED
    if step <= settings.step_tolerance:
        return STEP_REACHED
    if loss <= settings.loss_tolerance:
        return LOSS_REACHED
    return LIMIT_REACHED if done == settings.iterations else ""


def _line_search(evaluate: Callable[[float], Trial], origin: Trial, step: float) -> Trial | None:
    """A strong Wolfe search: Nocedal and Wright's algorithms 3.5 and 3.6.

    Returns the accepted trial, which is also the last one evaluated, or None if nothing improves.
    """
    previous = origin
    for _ in range(_MOST_TRIALS):
        trial = evaluate(step)
        if _fails(trial, origin) or (previous is not origin and trial.value >= previous.value):
            return _zoom(evaluate, origin, previous, trial)
        if _is_flat(trial, origin):
            return trial
        if trial.slope >= 0:
            return _zoom(evaluate, origin, trial, previous)
        previous = trial
        step *= 2
    return previous if previous.step > 0 else None


def _fails(trial: Trial, origin: Trial) -> bool:
    bound = origin.value + _SUFFICIENT_DECREASE * trial.step * origin.slope
    return not math.isfinite(trial.value) or trial.value > bound


def _is_flat(trial: Trial, origin: Trial) -> bool:
    return abs(trial.slope) <= -_SUFFICIENT_FLATNESS * origin.slope


def _zoom(
    evaluate: Callable[[float], Trial], origin: Trial, best: Trial, other: Trial
) -> Trial | None:
    for _ in range(_MOST_TRIALS):
        trial = evaluate(_step_between(best, other))
        if _fails(trial, origin) or trial.value >= best.value:
            other = trial
        elif _is_flat(trial, origin):
            return trial
        else:
            if trial.slope * (other.step - best.step) >= 0:
                other = best
            best = trial
        if abs(other.step - best.step) <= 1e-16 * (1 + abs(best.step)):
            break
    return evaluate(best.step) if best.step > 0 else None


def _step_between(best: Trial, other: Trial) -> float:
    """The minimum of the fitted parabola, unless that is near an end; then the midpoint."""
    width = other.step - best.step
    bend = 2 * (other.value - best.value - best.slope * width)
    if bend != 0 and math.isfinite(bend):
        step = best.step - best.slope * width * width / bend
        margin = 0.1 * abs(width)
        if min(best.step, other.step) + margin <= step <= max(best.step, other.step) - margin:
            return step
    return 0.5 * (best.step + other.step)
