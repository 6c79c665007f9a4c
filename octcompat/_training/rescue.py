"""Noticing that a fit has failed, and training it again on standardised data.

On raw data, outputs saturate, the floor under a probability erases the gradient, rectifiers die,
or tiny responses meet an absolute tolerance at once. The solver then reports convergence.
"""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from octcompat._data.scaling import UNSCALED, Scaling, moments
from octcompat._engine import batch
from octcompat._engine.codes import Activation, Loss
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem
from octcompat._octave.errors import warn
from octcompat._octave.values import Floats, Mask

# Shares of a constant predictor's loss: below the first a fit has learnt, at the second it has not.
_LEARNT, _USELESS = 0.25, 0.99
_LEARNT_REGRESSION = 0.6  # noise often leaves a good one at half
_EARLY_STEP = 30  # by which a fit on standardised data has learnt, but not yet overfitted
_PROBABILITY_FLOOR = 1e-15
_DEAD_ROWS, _MOST_PROBED_ROWS = 0.25, 2000
# Of responses: tolerances of 1e-6 stop a fit early, or the initial weights are far too small.
_TINY_VARIANCE, _HUGE_VARIANCE = 1e-4, 1e6
_STRONG_PENALTY = 0.01
_LEAST_STEPS_TO_STALL, _HOPELESS = 20, 10
# Where an activation's value shows that it passes no gradient on.
_FLAT: dict[Activation, Callable[[Floats], Mask]] = {
    Activation.RELU: lambda y: y == 0,
    Activation.REHU: lambda y: y == 0,
    Activation.TANH: lambda y: np.abs(y) > 1 - 1e-6,
    Activation.SIGMOID: lambda y: np.abs(y - 0.5) > 0.5 - 1e-6,
}


@dataclass(frozen=True)
class Run:
    """One training: the network, its problem after any scaling, and the objective at each step."""

    network: Network
    problem: Problem
    losses: Floats
    is_cut_short: bool  # by a limit or a tolerance of the user's
    divergence: str = ""  # what to tell the user, if it diverged

    @functools.cached_property
    def constant_loss(self) -> float:
        """The mean loss of the best prediction that ignores the inputs."""
        problem, shares = self.problem, self.problem.shares()
        if problem.targets.ndim == 1:
            totals = np.bincount(problem.targets, shares).tolist()
            prior = [total / (1 if shares is not None else len(problem.X)) for total in totals]
            if problem.loss == Loss.SQUARED_ERROR:
                return sum(p * (1 - p) for p in prior)
            return -sum(p * math.log(p) for p in prior if p)
        with np.errstate(all="ignore"):
            centred = problem.targets - problem.targets[0]  # so that a constant gives exactly 0
            mean = np.average(centred, 0, shares)
            if problem.loss == Loss.SQUARED_ERROR:
                return float(np.average(np.square(centred - mean), 0, shares).sum())
            mean += problem.targets[0]
            outputs = np.log(mean + 1e-300) if problem.loss == Loss.SOFTMAX_LOG else mean
        weights = np.zeros((len(outputs), problem.X.shape[1]))
        return _mean_loss(Network.from_layers([weights], [outputs], [Activation.LINEAR]), problem)

    @functools.cached_property
    def share(self) -> float:
        """The network's loss, without any penalty, as a share of the constant's."""
        if self.divergence:
            return math.inf
        return _mean_loss(self.network, self.problem) / self.constant_loss  # NaN is no failure

    @functools.cached_property
    def symptom(self) -> str:
        """What keeps the gradient from improving the network, if anything evidently does."""
        network, problem = self.network, self.problem
        sample = problem.X[:: -(-len(problem.X) // _MOST_PROBED_ROWS)]
        matrices = network.matrices()
        for depth, activation in enumerate(network.activations[:-1], 1):
            if is_flat := _FLAT.get(activation):
                front = Network.from_matrices(matrices[:depth], network.activations[:depth])
                flat = is_flat(batch.predict(front, sample)[1])
                state = (
                    "saturated" if activation in (Activation.TANH, Activation.SIGMOID) else "dead"
                )
                if (rows := flat.all(axis=1).mean()) >= _DEAD_ROWS:
                    return f"hidden layer {depth} is wholly {state} for {rows:.0%} of the rows"
                idle, width = int(flat.all(axis=0).sum()), flat.shape[1]
                if 2 * idle >= width and width - idle < network.widths[-1]:
                    return f"{idle} of the {width} neurons in hidden layer {depth} are {state}"
        if problem.loss == Loss.CROSS_ENTROPY:
            scores = batch.predict(network, problem.X)[1]
            if scores[np.arange(len(scores)), problem.targets].min() <= _PROBABILITY_FLOOR:
                return "its outputs are saturated"
        if problem.targets.ndim == 2 and self.constant_loss < _TINY_VARIANCE:
            return "the responses are too small for the solver's tolerances"
        if problem.targets.ndim == 2 and self.constant_loss > _HUGE_VARIANCE:
            return "the responses are too large for the initial weights"
        return ""

    @functools.cached_property
    def has_failed(self) -> bool:
        if self.divergence:
            return True
        if self.is_cut_short and not self._has_stalled():
            return False
        if not 0 < self.constant_loss < math.inf:
            return False
        if len(self.losses) and self.losses[-1] <= _LEARNT * self.constant_loss:
            return False
        if not np.ptp(self.problem.X, axis=0).any():
            return False  # there was nothing to learn
        is_regression = self.problem.targets.ndim == 2 and self.constant_loss >= _TINY_VARIANCE
        learnt = _LEARNT_REGRESSION if is_regression else _LEARNT
        return self.share >= _USELESS or (self.share > learnt and bool(self.symptom))

    def beats(self, other: "Run") -> bool:
        """Half the loss or, on data that allow little, several times the gain over a constant.

        A run that has learnt something must be beaten early, as overfitting would beat it in time.
        """
        if not self.constant_loss:
            return False  # constant responses give nothing to compare by
        share = self.share
        if other.share < _USELESS and len(self.losses) > _EARLY_STEP:
            share = max(share, self.losses[_EARLY_STEP] / self.constant_loss)
        gain = 1 - share
        return share < 2 and (share <= other.share / 2 or gain >= max(0.05, 4 * (1 - other.share)))

    def _has_stalled(self) -> bool:
        """Whether it is far worse than a constant, or no better and no longer gaining."""
        if len(self.losses) < _LEAST_STEPS_TO_STALL:
            return False
        if self.losses[-1] > _HOPELESS * self.constant_loss:
            return True
        middle = len(self.losses) // 2
        early, late = self.losses[:middle].min(), self.losses[middle:].min()
        return bool(late >= _USELESS * early and min(early, late) >= _USELESS * self.constant_loss)


Trial = TypeVar("Trial", bound=Run)


class Advice(NamedTuple):
    """How a trainer's users ask for each thing, as the end of a sentence that starts "Use"."""

    inputs: str
    responses: str
    original: str = ""


class Verdict(NamedTuple, Generic[Trial]):
    run: Trial
    scaling: Scaling = UNSCALED  # that the rescue added
    notice: str = ""  # for a warning


def scaled(problem: Problem, scaling: Scaling) -> Problem:
    return replace(problem, X=scaling.inputs(problem.X), targets=scaling.responses(problem.targets))


def rescalings(
    run: Run, *, inputs: bool, responses: bool, shares: Floats | None = None,
    is_dummy: Mask | None = None,
) -> Iterator[Scaling]:  # fmt: skip
    """What might cure a run, the least change first. Nothing is computed until it is asked for."""
    scaling = UNSCALED
    if inputs:
        mu, sigma = moments(run.problem.X, shares, is_dummy)
        if np.isfinite(sigma).all() and max(np.abs(mu).max(), np.abs(sigma - 1).max()) > 0.1:
            yield (scaling := Scaling(mu, sigma))
    if responses and _responses_need_scaling(run):
        mean, deviation = moments(run.problem.targets, shares)
        if np.isfinite(deviation).all():
            yield replace(scaling, y_mean=mean, y_sd=deviation)


def rescue(
    first: Trial, scalings: Iterator[Scaling], retrain: Callable[[Scaling], Trial], advice: Advice
) -> Verdict[Trial]:
    """The first run or, if that failed, a much better one from the same draws."""
    if not first.has_failed:
        return Verdict(first)
    best, chosen, was_tried = first, UNSCALED, False
    for scaling in () if first.is_cut_short and not first.divergence else scalings:
        run, was_tried = retrain(scaling), True
        if run.beats(best):
            best, chosen = run, scaling
            if not run.has_failed:
                break
    if best is first:
        return Verdict(first, notice=complaint(first, advice, blame_scale=not was_tried))
    parts = [("predictors", advice.inputs)] if len(chosen.mu) else []
    parts += [("responses", advice.responses)] if len(chosen.y_sd) else []
    what, how = (" and ".join(words) for words in zip(*parts, strict=True))
    notice = (
        f"{_describe(first)}. It was trained again from the same draws on standardized {what}, "
        f"which brought the loss to {best.share:.2g} times a constant's. Use {how} to skip the "
        f"first try{advice.original and ', or '}{advice.original}."
    )
    return Verdict(best, chosen, notice)


def complaint(run: Run, advice: Advice, *, blame_scale: bool = True) -> str:
    """What to say of a run that is kept; nothing where noise or the penalty may explain it."""
    if run.divergence or not run.has_failed or run.problem.l2 >= _STRONG_PENALTY:
        return run.divergence
    cures = [advice.inputs] if blame_scale and _inputs_need_scaling(run.problem.X) else []
    cures += [advice.responses] if blame_scale and _responses_need_scaling(run) else []
    if cures:
        return f"{_describe(run)}. The data are badly scaled: use {' and '.join(cures)}."
    if run.share >= _USELESS and run.symptom and (run.share > 2 or _is_constant(run)):
        return f"{_describe(run)}. Try wider layers, another activation or another seed."
    return ""


def _describe(run: Run) -> str:
    if run.divergence:
        return "the fit failed: it diverged"
    text = f"the fit failed: its loss is {run.share:.3g} times that of a constant prediction"
    return f"{text}, and {run.symptom}" if run.symptom else text


def _is_constant(run: Run) -> bool:
    return not np.ptp(batch.predict(run.network, run.problem.X)[1], axis=0).any()


def _inputs_need_scaling(X: Floats) -> bool:
    with np.errstate(all="ignore"):
        return not (np.square(X).mean(axis=0).max() < 10 and X.std(axis=0).max() > 0.1)


def _responses_need_scaling(run: Run) -> bool:
    Y = run.problem.targets
    is_regression = Y.ndim == 2 and run.problem.loss in (Loss.SQUARED_ERROR, Loss.HUBER)
    if not is_regression or run.network.activations[-1] != Activation.LINEAR:
        return False
    with np.errstate(all="ignore"):
        return not (np.square(Y).mean(axis=0).max() < 100 and Y.std(axis=0).max() > 0.03)


def _mean_loss(network: Network, problem: Problem) -> float:
    shares = problem.shares()
    total = batch.BatchPass(network, problem, scales=shares).score()[0]
    return total / len(problem.X) if shares is None else total


def rescued_and_folded(
    caller: str, first: Trial, retrain: Callable[[Scaling], Trial], advice: Advice,
    *, may_rescale: bool = True,
) -> tuple[Trial, Scaling]:  # fmt: skip
    """`rescue` for a network that takes raw data: the scaling added is folded into its weights."""
    shares = first.problem.shares()
    cures = rescalings(first, inputs=may_rescale, responses=may_rescale, shares=shares)
    run, added, notice = rescue(first, cures, retrain, advice)
    if notice:
        warn(f"{caller}: {notice}")
    added.fold_inputs(run.network.matrix(0))
    added.fold_responses(run.network.matrix(len(run.network.activations) - 1))
    return run, added
