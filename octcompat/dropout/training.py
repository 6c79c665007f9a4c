"""Training with momentum, warm-up, decay and a cap on each neuron's norm."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from octcompat._data.scaling import UNSCALED, Scaling, moments
from octcompat._engine import compiled
from octcompat._engine.ensemble import DropRates, EnsemblePass
from octcompat._engine.layout import aligned_zeros, padded
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem
from octcompat._engine.threads import available_cores
from octcompat._octave.checks import Checks
from octcompat._octave.limits import require_memory
from octcompat._octave.values import as_real_scalar
from octcompat._random import RngArgument, Stream, resolve_stream
from octcompat._training.progress import Progress
from octcompat._training.rescue import Advice, Run, rescued_and_folded
from octcompat._training.solving import divergence_notice, require_network_memory
from octcompat.dropout import options
from octcompat.dropout.data import Data, Rows
from octcompat.dropout.model import DropoutNetwork
from octcompat.dropout.objective import objective
from octcompat.dropout.sampling import standard_normal_weights

_WARM_UP_ROUNDS, _ROUNDS_PER_CHECK = 1000, 200
_VECTORS_HELD, _BLOCKS_HELD = 6, 7
_ADVICE = Advice("standardize=True", "zscore(Y)", "standardize=False to train on the data as given")


class _Schedule(NamedTuple):
    rounds: int
    batch_size: int
    start_rate: float
    decay: float
    momentum: float
    max_norm: float
    l2: float
    rates: DropRates


@dataclass(frozen=True, kw_only=True)
class _Run(Run):
    history: dict[str, Any]


def train(
    X: ArrayLike,
    Y: Any,
    hidden: int | Sequence[int] | None = None,
    *,
    weights: Sequence[ArrayLike] | None = None,
    activation: str = "rehu",
    loss: str = "squared",
    drop_input: float = 0.0,
    drop_hidden: float = 0.0,
    undrop: float = 0.0,
    lambdas: float | Sequence[float] | None = None,
    transforms: str | Sequence[str] = "norm",
    shepherd: bool = False,
    passes: int = 4,
    l2: float = 0.0,
    max_norm: float = 4.0,
    rounds: int = 50_000,
    batch_size: int = 100,
    start_rate: float = 0.1,
    decay: float | None = None,
    momentum: float = 0.8,
    validation: tuple[ArrayLike, Any] | None = None,
    train_fraction: float = 1.0,
    targets: Literal["labels", "values"] | None = None,
    shuffle: bool = True,
    standardize: bool | None = None,
    rng: RngArgument = None,
) -> DropoutNetwork:
    """Train a network with plain dropout or, if `lambdas` is given, with DEV.

    The rows are shuffled once, and each round takes the next batch of them.

    Parameters
    ----------
    X
        One row per observation.
    Y
        A vector of class labels, or a matrix with a row of targets per observation. A column of a
        DataFrame X that is identical to Y is no input.
    hidden
        The neurons in each hidden layer. By default those of `weights`, or none.
    weights
        The [W b] matrices to start from, as from `initial_weights` or an earlier model.
        By default they are standard normal.
    activation, loss, lambdas, transforms, shepherd, l2
        As for `dev_loss`.
    drop_input, drop_hidden, undrop
        As for `sample_masks`.
    passes
        DEV's passes over each batch. The first is clean.
    max_norm
        After each round, no neuron's weights and bias have a larger norm. `math.inf` lifts it.
    rounds, batch_size
        The number of steps, and the rows in each.
    start_rate, decay
        Round i, from 0, has the step size `min(1, i / 1000) * start_rate * decay**i`.
        By default `decay` brings it down to a tenth by the end.
    momentum
        The weight of the past in the averaged gradient. It is clamped to [0, 1].
    validation
        `(X, Y)` to check the network on as it trains.
    train_fraction
        Below 1, shuffle the rows and keep the rest of them for validation.
    targets
        Whether Y holds "labels" or "values". Needed for a column of a few whole numbers.
    shuffle
        False keeps the rows in their order. Rows that fit in one batch are never shuffled.
    standardize
        Whether to train on centred and scaled inputs; the scaling is then folded into the first
        layer. By default only if training from new weights fails without it, with a warning.
    rng
        A seed or a stream to draw from, leaving the global stream alone.
    """
    check = Checks("train")
    code, rounds = (
        check.choice("loss", loss, options.LOSSES),
        check.count("rounds", rounds, least=0),
    )
    data = Data(check, X, Y, code, targets, validation, train_fraction)
    schedule = _Schedule(
        rounds,
        min(check.count("batch_size", batch_size), data.train_count),
        check.positive("start_rate", start_rate),
        0.1 ** (1 / max(rounds, 1)) if decay is None else check.fraction("decay", decay),
        _clamped_momentum(check, momentum),
        math.inf if max_norm == math.inf else check.positive("max_norm", max_norm),
        check.nonnegative("l2", l2),
        options.drop_rates(check, drop_input, drop_hidden, undrop),
    )
    if hidden is None:
        hidden = [] if weights is None else [len(m) for m in check.layers("weights", weights)[:-1]]
    widths = [data.widths[0], *check.sizes("hidden", hidden), data.widths[1]]
    matrices = None if weights is None else check.layers("weights", weights, widths)
    depth, passes = len(widths) - 1, check.count("passes", passes)
    codes = options.layer_activations(check, activation, depth)
    penalty = (
        None
        if lambdas is None
        else options.dev_penalty(check, lambdas, transforms, shepherd, depth)
    )
    passes = passes if penalty else 1
    _require_room(widths, passes * schedule.batch_size, rounds)

    shuffle = check.flag("shuffle", shuffle) and data.train_count > schedule.batch_size
    may_rescue = standardize is None and weights is None
    is_standardized = standardize is not None and check.flag("standardize", standardize)
    if is_standardized and weights is not None:
        raise check.error("weights act on X as given, so they cannot go with standardize=True.")

    stream = resolve_stream("train", rng)
    data.arrange(stream, shuffle=shuffle)
    initial = matrices or standard_normal_weights(widths, stream)
    replay = stream.reserve(0) if may_rescue else stream

    def attempt(scaling: Scaling, draws: Stream) -> _Run:
        ensemble = EnsemblePass(
            Network.from_matrices(initial, codes), code, schedule.batch_size, labelled=False,
            passes=passes, penalty=penalty, masked=bool(penalty or drop_input or drop_hidden),
            threads=available_cores(),
        )  # fmt: skip
        parts = [rows.scaled(scaling) for rows in data.parts]
        return _run(ensemble, parts, data.has_accuracy, schedule, draws)

    chosen = Scaling(*moments(data.parts[0].X)) if is_standardized else UNSCALED
    first = attempt(chosen, stream)
    run, _ = rescued_and_folded(
        "train", first, lambda s: attempt(s, replay.reserve(0)), _ADVICE, may_rescale=may_rescue
    )
    chosen.fold_inputs(run.network.matrix(0))
    return DropoutNetwork(
        LayerWeights=run.network.matrices(),
        activation=activation.lower(),
        column_names=data.column_names,
        classes=None if data.classes is None else data.classes.levels,
        class_kind=None if data.classes is None else data.classes.kind,
        classes_ordered=data.classes is not None and data.classes.ordered,
        typical=data.typical(),
        **run.history,
    )


def _require_room(widths: list[int], rows: int, rounds: int) -> None:
    require_network_memory("train", widths, _VECTORS_HELD)
    require_memory("train", "a batch", 8 * _BLOCKS_HELD * rows * sum(map(padded, widths)))
    require_memory("train", "the history of so many rounds", 24 * rounds)


def _clamped_momentum(check: Checks, momentum: object) -> float:
    number = as_real_scalar(momentum)
    if number is None or math.isnan(number):
        raise check.error(f"momentum must be a number, not {momentum!r}.")
    return min(max(number, 0.0), 1.0)


def _descend(
    ensemble: EnsemblePass, rows: Rows, schedule: _Schedule, stream: Stream
) -> Iterator[tuple[float, float, float]]:
    """Make one step at a time, and yield the triple from before it."""
    batch, size = ensemble.batch, schedule.batch_size
    network = batch.network
    velocity, spare = aligned_zeros(len(network.parameters)), np.empty(padded(max(network.widths)))
    for number, start in enumerate(itertools.cycle(range(0, len(rows.X), size))):
        X, targets = rows.take(slice(start, start + size))
        if ensemble.masked:
            ensemble.draw_masks(len(X), schedule.rates, stream)
        triple = objective(ensemble, X, targets, schedule.l2)
        rate = min(1, number / _WARM_UP_ROUNDS) * schedule.start_rate * schedule.decay**number
        compiled.updates.momentum_step(
            batch.plan.table, network.parameters, batch.gradient, velocity, rate,
            schedule.momentum, schedule.max_norm, spare,
        )  # fmt: skip
        yield triple


def _run(
    ensemble: EnsemblePass, parts: list[Rows], has_accuracy: bool, schedule: _Schedule,
    stream: Stream,
) -> _Run:  # fmt: skip
    """Train in place. `parts` holds the training rows and then any validation rows."""
    network, rounds, divergence = ensemble.batch.network, schedule.rounds, ""
    triples, checks = np.full((rounds, 3), np.nan), {}
    steps = _descend(ensemble, parts[0], schedule, stream)
    with Progress("train", rounds) as progress:
        for done, triple in zip(range(1, rounds + 1), steps, strict=False):
            due = done in (1, rounds) or done % _ROUNDS_PER_CHECK == 0
            if not math.isfinite(sum(triple)) or (due and not network.is_finite()):
                network.parameters[:] = np.nan
                divergence = divergence_notice("round", done, "Scale X, or lower start_rate.")
                break
            triples[done - 1] = triple
            if due:
                checks[done] = [part.check(network, ensemble.loss, stream) for part in parts]
            progress.report(done)
    history = {"loss_triples": triples, "checked_rounds": np.array(list(checks), np.int64)}
    for place, part in enumerate(("train", "valid")):
        scores = [found[place] for found in checks.values() if place < len(found)]
        history[f"{part}_loss"] = np.array([loss for loss, _ in scores])
        history[f"{part}_accuracy"] = np.array([hits for _, hits in scores if has_accuracy])
    problem = Problem(parts[0].X, parts[0].targets, ensemble.loss, l2=2 * schedule.l2)
    is_cut_short = rounds < 2 * _WARM_UP_ROUNDS
    return _Run(network, problem, history["train_loss"], is_cut_short, divergence, history=history)
