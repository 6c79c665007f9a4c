"""Driving the batched pass: block sizes, threads, and returning to Python often enough."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from octcompat._engine import compiled
from octcompat._engine.codes import FIRST_BLOCK_ONLY, SCORING, Activation, Loss, Stage
from octcompat._engine.layout import (
    MOST_RUNNERS,
    TILE_ROWS,
    WIDE_VECTORS,
    Floats,
    Integers,
    Plan,
    aligned_empty,
    block_view,
    lanes,
    layer_work,
    padded,
    plan,
    weight_offsets,
)
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem
from octcompat._engine.records import NO_FLOATS, NO_INTEGERS, Data, Results, Sweep, Workspace
from octcompat._engine.threads import available_cores, call_helpers, spinning_team

# In the units of `layer_work`.
WORK_PER_CALL = 400_000_000  # Ctrl-C is seen only between calls
WORK_PER_THREAD = 1_500_000  # less does not repay waking one
_WORK_PER_ROW = 400  # for its loss and its copies
_PASSES_IN_TRAINING = 3

# Elements and rows. A block fits a core's cache, and cores with wider vectors have larger ones.
_BLOCK_SIZE_PER_LANE, _LARGEST_BLOCK_SIZE, _MOST_ROWS_PER_LANE = 6000, 128_000, 126
_FEWEST_SHARED_ROWS, _FEWEST_BLOCK_ROWS = 24, 48
_ALIGNED_FROM = 2**21

_KEEP_NAN = int(Stage.KEEP_NAN)
_FORWARD_BITS = Stage.FORWARD | Stage.SLOPES | Stage.KEEP_NAN | Stage.MARK_INPUTS
_PREDICT = Stage.FORWARD | Stage.OUTPUT
_PREDICT_AND_MARK = _PREDICT | Stage.MARK_INPUTS
_DIFFERENTIATE = SCORING | Stage.TRANSPOSE | Stage.SLOPES | Stage.BACKWARD | Stage.GRADIENT
_FLOAT64 = np.dtype(np.float64)
_NO_RESULTS = Results(NO_FLOATS, NO_INTEGERS, NO_FLOATS)


def row_work(widths: tuple[int, ...], activations: tuple[Activation, ...]) -> int:
    return _WORK_PER_ROW + sum(map(layer_work, widths, widths[1:], activations))


class _Blocks(NamedTuple):
    """How ranges of rows are cut up, and the scratch memory for that."""

    plan: Plan
    runners: int
    rows: int
    rows_per_call: int


@functools.lru_cache(maxsize=256)
def _blocks_on(
    threads: int, widths: tuple[int, ...], activations: tuple[Activation, ...], rows: int,
    training: bool, dropout: bool,
) -> _Blocks:  # fmt: skip
    """For ranges of up to `rows`. Also loads the code that such a network needs."""
    compiled.prepare(activations)
    if padded(max(widths[1:])) >= WIDE_VECTORS * lanes():
        compiled.prepare_wide_products()
    work, is_custom = row_work(widths, activations), Activation.CUSTOM in activations
    # Each block also reads all the weights and adds to all the gradient.
    elements = min(
        max(_BLOCK_SIZE_PER_LANE * lanes(), 2 * weight_offsets(widths)[-1]), _LARGEST_BLOCK_SIZE
    )
    fitting = elements // sum(map(padded, widths[1:]))
    most = min(
        max(fitting - fitting % TILE_ROWS, _FEWEST_BLOCK_ROWS), _MOST_ROWS_PER_LANE * lanes()
    )
    most = max(2, min(most, WORK_PER_CALL // work))
    useful = rows * work * (_PASSES_IN_TRAINING if training else 1) // WORK_PER_THREAD
    runners = min(threads, useful, rows // _FEWEST_SHARED_ROWS, MOST_RUNNERS)
    if runners < 2 or is_custom:  # a user's function stays on the caller's thread
        runners, size = 1, max(2, rows if dropout else min(rows, most))
    else:
        count = runners * -(-rows // (runners * most))
        size = -(-rows // (count * TILE_ROWS)) * TILE_ROWS
    scratch = max(2, rows) if dropout else runners * size
    rounds = 1 if dropout or is_custom else max(1, WORK_PER_CALL // (work * size))
    layout = plan(widths, activations, scratch, training, dropout)
    return _Blocks(layout, runners, size, rounds * scratch)


def _blocks(network: Network, rows: int, threads: int, training: bool, dropout: bool) -> _Blocks:
    blocks = _blocks_on(threads, network.widths, network.activations, rows, training, dropout)
    if blocks.runners > 1 and (cores := available_cores()) < blocks.runners:
        return _blocks(network, rows, cores, training, dropout)
    return blocks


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


def _sweep(
    network: Network, blocks: _Blocks, workspace: Workspace, data: Data, results: Results,
    whole: Sweep,
) -> None:  # fmt: skip
    """In as many calls as Ctrl-C needs."""
    layout, runners, block_rows, step = blocks
    stages, start, stop, _, depth, scale = sweep = whole
    for low in range(start, stop, step):
        if stop - start > step:
            sweep = Sweep(stages, low, min(stop, low + step), 0, depth, scale)
            stages &= ~FIRST_BLOCK_ONLY
        if spinning_team.size(runners) > 1:
            relay = call_helpers(compiled.relay.assist, runners), block_rows, runners
            if spinning_team.lead(compiled.relay.lead, workspace, data, results, sweep, *relay):
                continue
        elif network.custom and sweep.stages & Stage.FORWARD:
            sweep = _custom_layers(network, layout, workspace, data, sweep)
        compiled.batch.sweep(workspace, data, results, sweep)


def predict(
    network: Network, X: Floats, threads: int = 1, mark: bool = False
) -> tuple[Integers, Floats]:
    """The 0-based place of each row's first largest score, and the scores.

    With `mark`, a row that holds NaN or Inf gets NaN, even if a rectifier would hide it.
    """
    widths, rows, depth = network.widths, len(X), len(network.activations)
    row_step, column_step = _steps(X, widths[0])
    blocks = _blocks(network, rows, threads, False, False)
    _, table, block_rows, size = blocks.plan
    # Aligned memory is faster to use but slower to get.
    memory = aligned_empty(size) if size * rows > _ALIGNED_FROM else np.empty(size)
    places, scores = np.empty(rows, np.int64), np.empty((rows, widths[-1]))
    _sweep(
        network, blocks, Workspace(table, depth, network.parameters, memory, block_rows),
        Data(X, rows, row_step, column_step), Results(scores.ravel(), places, NO_FLOATS),
        Sweep(_PREDICT_AND_MARK if mark else _PREDICT, 0, rows, 0, depth, 0.0),
    )  # fmt: skip
    return places, scores


class BatchPass:
    """The loss and gradient of one network on ranges of one problem's rows.

    `scales`, if given, multiplies each row's loss and gradient. `rows` is the longest range that
    will be asked for, if not all of them. With `dropout`, that range is kept whole, with room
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
        self.blocks = _blocks(network, longest, threads, True, dropout)
        self.plan = self.blocks.plan
        self.memory = self.plan.new_memory()
        self.totals = np.zeros(2)
        self.workspace = Workspace(
            self.plan.table, len(self.plan.layers), network.parameters, self.memory, self.plan.rows
        )
        self.data = _training_data(network, problem, scales)

    @functools.cached_property
    def gradient(self) -> Floats:
        """Laid out like the network's parameters. Each `differentiate` overwrites it."""
        return aligned_empty(len(self.network.parameters))

    def score(self) -> tuple[float, float]:
        """The summed loss and the number of hits, which is NaN if a score is."""
        self._call(0, self.rows, SCORING, 1.0, NO_FLOATS)()
        loss, hits = self.totals.tolist()
        return loss, hits

    def differentiate(
        self,
        start: int,
        stop: int,
        scale: float,
        after_forward: Callable[[], object] | None = None,
    ) -> float:
        """Return the summed loss of the rows, and put `scale` times its slope in `gradient`.

        `after_forward` may read a dropout pass's activations and set its direct gradients.
        """
        stages = _DIFFERENTIATE
        if after_forward:
            self._call(start, stop, stages & _FORWARD_BITS, scale, NO_FLOATS)()
            after_forward()
            stages &= ~Stage.FORWARD
        self._call(start, stop, stages, scale, self.gradient)()
        return self.totals.item(0)

    def differentiator(self, scale: float, keep_nan: bool) -> Callable[[], object]:
        """`differentiate` on all rows, for calling again and again. The loss is in `totals`."""
        stages = _DIFFERENTIATE | _KEEP_NAN if keep_nan else _DIFFERENTIATE
        return self._call(0, self.rows, stages, scale, self.gradient)

    def _call(
        self, start: int, stop: int, stages: int, scale: float, gradient: Floats
    ) -> Callable[[], object]:
        network, blocks, workspace = self.network, self.blocks, self.workspace
        results = Results(gradient, NO_INTEGERS, self.totals)
        job = workspace, self.data, results, Sweep(stages, start, stop, 0, workspace.depth, scale)
        if blocks.runners == 1 and stop - start <= blocks.rows_per_call and not network.custom:
            return functools.partial(compiled.batch.sweep, *job)
        return functools.partial(_sweep, network, blocks, *job)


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
