"""Driving the batched pass: block sizes, threads, and returning to Python often enough."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from octcompat._engine import compiled
from octcompat._engine.codes import Activation, Loss, Stage
from octcompat._engine.layout import (
    MOST_RUNNERS,
    Floats,
    Integers,
    Plan,
    aligned_empty,
    block_view,
    layer_work,
    padded,
    plan,
    weight_offsets,
)
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem
from octcompat._engine.records import NO_FLOATS, NO_INTEGERS, Data, Results, Sweep, Workspace
from octcompat._engine.threads import available_cores, call_helpers

# In the units of `layer_work`.
WORK_PER_CALL = 400_000_000  # Ctrl-C is seen only between calls
_WORK_PER_THREAD = 1_500_000  # less does not repay waking one
_WORK_PER_ROW = 400  # for its loss and its copies
_PASSES_IN_TRAINING = 3

_BLOCK_SIZE = 24_000  # elements, so that a block fits a core's cache
_TILE_ROWS, _FEWEST_SHARED_ROWS, _FEWEST_BLOCK_ROWS, _MOST_BLOCK_ROWS = 6, 24, 48, 510
_WIDE_FROM = 16  # narrower layers gain nothing from packing or from skipping zeros
_ALIGNED_FROM = 2**21

_ONCE, _KEEP_NAN = Stage.TRANSPOSE | Stage.RESTART, int(Stage.KEEP_NAN)
_FORWARD_BITS = Stage.FORWARD | Stage.SLOPES | Stage.KEEP_NAN
_PREDICT = Stage.FORWARD | Stage.OUTPUT
_SCORE = Stage.FORWARD | Stage.LOSS | Stage.RESTART | Stage.TOTAL
_DIFFERENTIATE = _SCORE | Stage.TRANSPOSE | Stage.SLOPES | Stage.BACKWARD | Stage.GRADIENT
_FLOAT64 = np.dtype(np.float64)
_NO_RESULTS = Results(NO_FLOATS, NO_INTEGERS, NO_FLOATS)


class Cost(NamedTuple):
    row_work: int
    block_rows: int


@functools.lru_cache(maxsize=256)
def prepare(widths: tuple[int, ...], activations: tuple[Activation, ...]) -> Cost:
    """Load the code that such a network needs, and say what a row of it costs."""
    compiled.prepare(activations)
    if padded(max(widths[1:])) >= _WIDE_FROM:
        compiled.prepare_wide_products()
    work = _WORK_PER_ROW + sum(map(layer_work, widths, widths[1:], activations))
    # Each block also reads all the weights and adds to all the gradient.
    fitting = max(_BLOCK_SIZE, 2 * weight_offsets(widths)[-1]) // sum(map(padded, widths[1:]))
    rows = min(max(fitting - fitting % _TILE_ROWS, _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)
    return Cost(work, max(2, min(rows, WORK_PER_CALL // work)))


def useful_threads(threads: int, work: int) -> int:
    if threads == 1 or work < 2 * _WORK_PER_THREAD:
        return 1
    return min(threads, work // _WORK_PER_THREAD, available_cores())


def _custom_layers(
    network: Network, layout: Plan, workspace: Workspace, data: Data, sweep: Sweep
) -> Sweep:
    """Run one block forward through its last custom activation; return what is left to do."""
    memory, rows, first = workspace.memory, sweep.stop - sweep.start, 0
    for index, layer in enumerate(layout.layers):
        if network.custom and layer.activation == Activation.CUSTOM:
            stages = sweep.stages & _FORWARD_BITS
            forward = Sweep(stages, sweep.start, sweep.stop, first, index + 1, sweep.scale)
            compiled.batch.sweep(workspace, data, _NO_RESULTS, forward)
            y = block_view(memory, layer.y, rows, layer.neurons)
            if stages & Stage.SLOPES:
                slopes = network.custom.derivative(y.copy())
                block_view(memory, layer.slope, rows, layer.neurons)[:] = slopes
            y[:] = network.custom.function(y.copy())
            first = index + 1
    return sweep._replace(first_layer=first)


class _Blocks(NamedTuple):
    """How ranges of rows are cut up."""

    runners: int
    rows: int
    scratch_rows: int
    rows_per_call: int


def _blocks(network: Network, rows: int, threads: int, passes: int, whole: bool = False) -> _Blocks:
    """For ranges of up to `rows`, each as costly as `passes` forward. `whole` keeps every row."""
    row_work, most = prepare(network.widths, network.activations)
    runners = 1 if network.custom else useful_threads(threads, rows * row_work * passes)
    runners = min(runners, MOST_RUNNERS, max(1, rows // _FEWEST_SHARED_ROWS))
    if runners == 1:
        size = max(2, rows if whole else min(rows, most))
    else:
        count = runners * -(-rows // (runners * most))
        size = -(-rows // (count * _TILE_ROWS)) * _TILE_ROWS
    rounds = 1 if network.custom else max(1, WORK_PER_CALL // (row_work * size))
    scratch = max(2, rows) if whole else runners * size
    return _Blocks(runners, size, scratch, scratch if whole else rounds * scratch)


def _sweep(
    network: Network, layout: Plan, blocks: _Blocks, workspace: Workspace, data: Data,
    results: Results, whole: Sweep,
) -> None:  # fmt: skip
    """In as many calls as Ctrl-C needs."""
    stages, start, stop, _, depth, scale = sweep = whole
    for low in range(start, stop, step := blocks.rows_per_call):
        if stop - start > step:
            sweep = Sweep(stages, low, min(stop, low + step), 0, depth, scale)
            stages &= ~_ONCE
        if blocks.runners > 1:
            board = call_helpers(compiled.relay.assist, blocks.runners)
            relay = board, blocks.rows, blocks.runners
            if compiled.relay.lead(workspace, data, results, sweep, *relay):
                continue
        elif network.custom and sweep.stages & Stage.FORWARD:
            sweep = _custom_layers(network, layout, workspace, data, sweep)
        compiled.batch.sweep(workspace, data, results, sweep)


def predict(network: Network, X: Floats, threads: int = 1) -> tuple[Integers, Floats]:
    """The 0-based place of each row's first largest score, and the scores.

    A row that holds NaN or Inf gets NaN.
    """
    widths, activations, rows = network.widths, network.activations, len(X)
    data, depth = Data(X, rows, *_steps(X, widths[0])), len(activations)
    blocks = _blocks(network, rows, threads, 1)
    layout = plan(widths, activations, blocks.scratch_rows, False)
    # Aligned memory is faster to use but slower to get.
    memory = aligned_empty(layout.size) if layout.size * rows > _ALIGNED_FROM else np.empty(layout.size)
    workspace = Workspace(layout.table, depth, network.parameters, memory, layout.rows)
    places, scores = np.empty(rows, np.int64), np.empty(rows * widths[-1])
    results, sweep = Results(scores, places, NO_FLOATS), Sweep(_PREDICT, 0, rows, 0, depth, 0.0)
    _sweep(network, layout, blocks, workspace, data, results, sweep)
    return places, scores.reshape(rows, widths[-1])


class BatchPass:
    """The loss and gradient of one network on ranges of one problem's rows.

    `scales`, if given, multiplies each row's loss and gradient. `rows` is the longest range that
    will be asked for, if not all of them. With `dropout`, that range is a single block with room
    for masks and direct gradients. The results do not depend on `threads`.
    """

    def __init__(
        self,
        network: Network,
        problem: Problem,
        threads: int = 1,
        scales: Floats | None = None,
        *,
        rows: int | None = None,
        dropout: bool = False,
    ) -> None:
        self.network = network
        self.rows = len(problem.X)
        longest = min(self.rows, rows or self.rows)
        self.blocks = _blocks(network, longest, threads, _PASSES_IN_TRAINING, dropout)
        block_rows = self.blocks.scratch_rows
        self.plan = plan(network.widths, network.activations, block_rows, True, dropout)
        self.memory = self.plan.new_memory()
        self.totals = np.zeros(2)
        self.workspace = Workspace(
            self.plan.table, len(self.plan.layers), network.parameters, self.memory, block_rows
        )
        self.data = _training_data(network, problem, scales)

    @functools.cached_property
    def gradient(self) -> Floats:
        """Laid out like the network's parameters. Each `differentiate` overwrites it."""
        return aligned_empty(len(self.network.parameters))

    def score(self) -> tuple[float, float]:
        """The summed loss and the number of hits, which is NaN if a score is."""
        self._run(0, self.rows, _SCORE, 1.0, NO_FLOATS)
        loss, hits = self.totals.tolist()
        return loss, hits

    def differentiate(
        self,
        start: int,
        stop: int,
        scale: float,
        keep_nan: bool = False,
        after_forward: Callable[[], object] | None = None,
    ) -> float:
        """Return the summed loss of the rows, and put `scale` times its slope in `gradient`.

        `after_forward` may read a dropout pass's activations and set its direct gradients.
        """
        stages = _DIFFERENTIATE | _KEEP_NAN if keep_nan else _DIFFERENTIATE
        if after_forward:
            self._run(start, stop, stages & _FORWARD_BITS, scale, NO_FLOATS)
            after_forward()
            stages &= ~Stage.FORWARD
        self._run(start, stop, stages, scale, self.gradient)
        return self.totals.item(0)

    def _run(self, start: int, stop: int, stages: int, scale: float, gradient: Floats) -> None:
        results = Results(gradient, NO_INTEGERS, self.totals)
        sweep = Sweep(stages, start, stop, 0, self.workspace.depth, scale)
        _sweep(self.network, self.plan, self.blocks, self.workspace, self.data, results, sweep)


def _steps(X: Floats, columns: int) -> tuple[int, int]:
    """The strides of X in elements, once it is known to be what the kernels take it for."""
    if X.ndim != 2 or X.shape[1] != columns or X.dtype != _FLOAT64 or not X.flags.aligned:
        raise ValueError(f"X must be an aligned float64 matrix with {columns} columns")
    row_bytes, column_bytes = X.strides
    return row_bytes // 8, column_bytes // 8


def _training_data(network: Network, problem: Problem, scales: Floats | None) -> Data:
    """The kernels check no bounds, so every size is checked here."""
    X, targets, outputs = problem.X, problem.targets, network.widths[-1]
    if labelled := targets.ndim == 1:
        labels, values = np.ascontiguousarray(targets, np.int64), NO_FLOATS
        fits = labels.view(np.uint64).max() < outputs
    else:
        labels, values = NO_INTEGERS, np.ascontiguousarray(targets, np.float64).reshape(-1)
        fits = targets.shape[1:] == (outputs,)
    if not fits or len(X) != len(targets):
        raise ValueError("the data do not fit the network")
    if scales is not None and scales.shape != (len(X),):
        raise ValueError("there must be one weight per row")
    if problem.loss != Loss.CROSS_ENTROPY:
        compiled.require("losses._summed_loss")
    weights = NO_FLOATS if scales is None else np.ascontiguousarray(scales, np.float64)
    return Data(
        X, len(X), *_steps(X, network.widths[0]), problem.loss, labelled, labels, values,
        scales is not None, weights,
    )  # fmt: skip
