"""Driving the batched pass: block sizes, threads, and returning to Python often enough."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from octcompat._engine import compiled
from octcompat._engine.codes import Activation, Loss, Stage
from octcompat._engine.layout import (
    Floats,
    Integers,
    Plan,
    aligned_empty,
    block_view,
    layer_work,
    padded,
    plan,
)
from octcompat._engine.network import Network
from octcompat._engine.problem import Problem
from octcompat._engine.records import NO_FLOATS, NO_INTEGERS, Data, Results, Sweep, Workspace
from octcompat._engine.threads import available_cores, run_parts

# In the units of `layer_work`.
WORK_PER_CALL = 400_000_000  # Ctrl-C is seen only between calls
_WORK_PER_THREAD = 4_000_000  # less does not repay waking one
_WORK_PER_ROUND = 32_000_000  # for each thread, between two meetings
_WORK_PER_ROW = 400  # for its loss and its copies

# In elements. One thread's block fits its cache; threads that must meet take longer blocks.
_BLOCK_SIZE, _SHARED_BLOCK_SIZE = 24_000, 1_000_000
_FEWEST_BLOCK_ROWS, _MOST_BLOCK_ROWS = 48, 240
_SKIP_ZEROS_FROM_WIDTH = 32  # the narrowest strip of any processor

_TRANSPOSE, _RESTART, _KEEP_NAN = map(int, (Stage.TRANSPOSE, Stage.RESTART, Stage.KEEP_NAN))
_FORWARD_BITS = Stage.FORWARD | Stage.SLOPES | Stage.KEEP_NAN
_PREDICT = Stage.FORWARD | Stage.OUTPUT
_SCORE = Stage.FORWARD | Stage.LOSS
_PROPAGATE = Stage.TRANSPOSE | Stage.FORWARD | Stage.SLOPES | Stage.LOSS | Stage.BACKWARD
_SCORE_SUMS = Stage.RESTART | Stage.TOTAL
_GRADIENT_SUMS = Stage.RESTART | Stage.TOTAL | Stage.GRADIENT
_FLOAT64 = np.dtype(np.float64)
_NO_RESULTS = Results(NO_FLOATS, NO_INTEGERS, NO_FLOATS)


class Cost(NamedTuple):
    row_work: int
    row_size: int
    block_rows: int


@functools.lru_cache(maxsize=256)
def prepare(widths: tuple[int, ...], activations: tuple[Activation, ...]) -> Cost:
    """Load the code that such a network needs, and say what a row of it costs."""
    compiled.prepare(activations)
    if padded(max(widths[1:])) >= _SKIP_ZEROS_FROM_WIDTH:
        compiled.require("products.multiply_skipping_zeros")
    work = _WORK_PER_ROW + sum(map(layer_work, widths, widths[1:], activations))
    size = sum(map(padded, widths[1:]))
    rows = min(max(_BLOCK_SIZE // size // 6 * 6, _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)
    return Cost(work, size, max(2, min(rows, WORK_PER_CALL // work)))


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
            compiled.batch.sweep(workspace, data, _NO_RESULTS, forward, 0, 1)
            y = block_view(memory, layer.y, rows, layer.neurons)
            if stages & Stage.SLOPES:
                slopes = network.custom.derivative(y.copy())
                block_view(memory, layer.slope, rows, layer.neurons)[:] = slopes
            y[:] = network.custom.function(y.copy())
            first = index + 1
    return sweep._replace(first_layer=first)


def predict(network: Network, X: Floats, threads: int = 1) -> tuple[Integers, Floats]:
    """The 0-based place of each row's first largest score, and the scores."""
    widths, activations, rows = network.widths, network.activations, len(X)
    data, depth = Data(X, rows, *_steps(X, widths[0])), len(activations)
    row_work, _, block_rows = prepare(widths, activations)
    layout = plan(widths, activations, min(rows, block_rows), False)
    places, scores = np.empty(rows, np.int64), np.empty(rows * widths[-1])
    results = Results(scores, places, NO_FLOATS)
    small = rows * row_work < _WORK_PER_THREAD

    def run(start: int, count: int, part: int, parts: int) -> None:
        # Aligned memory is faster to use but slower to get.
        memory = np.empty(layout.size) if small else aligned_empty(layout.size)
        workspace = Workspace(layout.table, depth, network.parameters, memory, layout.rows)
        low, high = start + count * part // parts, start + count * (part + 1) // parts
        sweep = Sweep(_PREDICT, low, high, 0, depth, 0.0)
        if network.custom:
            sweep = _custom_layers(network, layout, workspace, data, sweep)
        compiled.batch.sweep(workspace, data, results, sweep, 0, 1)

    if small and not network.custom:
        run(0, rows, 0, 1)
    else:
        parts = 1 if network.custom else useful_threads(threads, rows * row_work)
        chunk = block_rows if network.custom else parts * max(block_rows, WORK_PER_CALL // row_work)
        for start in range(0, rows, chunk):
            run_parts(functools.partial(run, start, min(chunk, rows - start)), parts)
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
        row_work, row_size, block_rows = prepare(network.widths, network.activations)
        self.parts = 1 if network.custom else useful_threads(threads, longest * row_work)
        if dropout:
            block_rows = longest
        elif self.parts > 1:
            wanted = min(_WORK_PER_ROUND // row_work, _SHARED_BLOCK_SIZE // row_size)
            blocks = max(1, round(longest / (self.parts * max(block_rows, wanted))))
            block_rows = -(-longest // blocks)
        by_block = dropout or self.parts > 1 or network.custom
        self._chunk = block_rows if by_block else max(block_rows, WORK_PER_CALL // row_work)
        block_rows = max(2, min(longest, block_rows))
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
        self._run(0, self.rows, _SCORE, _SCORE_SUMS, 1.0, NO_FLOATS)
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
        stages = _PROPAGATE | _KEEP_NAN if keep_nan else _PROPAGATE
        if after_forward:
            self._run(start, stop, stages & _FORWARD_BITS, 0, scale, NO_FLOATS)
            after_forward()
            stages &= ~Stage.FORWARD
        self._run(start, stop, stages, _GRADIENT_SUMS, scale, self.gradient)
        return self.totals.item(0)

    def _run(
        self, start: int, stop: int, by_rows: int, by_sums: int, scale: float, gradient: Floats
    ) -> None:
        network, workspace, data = self.network, self.workspace, self.data
        depth = workspace.depth
        results = Results(gradient, NO_INTEGERS, self.totals)
        for low in range(start, stop, self._chunk):
            sweep = Sweep(by_rows | by_sums, low, min(stop, low + self._chunk), 0, depth, scale)
            if self.parts > 1:
                self._run_on_threads(results, sweep, by_rows, by_sums)
            else:
                if network.custom and by_rows & Stage.FORWARD:
                    sweep = _custom_layers(network, self.plan, workspace, data, sweep)
                compiled.batch.sweep(workspace, data, results, sweep, 0, 1)
            by_rows &= ~_TRANSPOSE
            by_sums &= ~_RESTART

    def _run_on_threads(self, results: Results, sweep: Sweep, by_rows: int, by_sums: int) -> None:
        kernel = functools.partial(compiled.batch.sweep, self.workspace, self.data, results)
        for stages, parts in (
            (by_rows & _TRANSPOSE, 1),
            (by_rows & ~_TRANSPOSE, self.parts),
            (by_sums, self.parts if by_sums & Stage.GRADIENT else 1),
        ):
            if stages:
                run_parts(functools.partial(kernel, Sweep(stages, *sweep[1:])), parts)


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
