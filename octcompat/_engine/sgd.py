"""Octave's stochastic gradient descent: one row at a time, reshuffled every epoch."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable

import numpy as np

from octcompat._engine import compiled
from octcompat._engine.batch import WORK_PER_CALL, WORK_PER_THREAD, BatchPass, row_work
from octcompat._engine.layout import BOARD_DISMISSED, Floats, aligned_empty, new_board, padded
from octcompat._engine.network import Network, UniformSource
from octcompat._engine.problem import History, Observer, Problem, Settings
from octcompat._engine.records import NO_FLOATS, Descent, Visits
from octcompat._engine.threads import available_cores, run_parts, spinning_team

_WORK_PER_VISIT = 2  # forward passes' worth, for the same time between returns to Python
_SHORT_EPOCH_WORK = 8_000_000  # below this, one call trains many epochs
_DRAWS_PER_CALL, _CALLS_PER_GROUP = 2**16, 16
_MOST_IN_SNAPSHOTS, _SHARE_SCORED_ELSEWHERE = 2**17, 0.8
VISITS_PER_REPORT = 500

VisitReport = Callable[[int, float], None]


class _Descent:
    """The state that lasts from one epoch to the next."""

    def __init__(self, network: Network, problem: Problem, settings: Settings) -> None:
        self.network, self.rows = network, len(problem.X)
        problem = dataclasses.replace(problem, X=np.ascontiguousarray(problem.X))
        shares = problem.shares()
        scales = None if shares is None else self.rows * shares
        self.batch = BatchPass(network, problem, settings.threads, scales)
        self.row_work = row_work(network.widths, network.activations)
        team = max(layer.team for layer in self.batch.plan.layers)
        self.team_size = min(team, settings.threads, available_cores()) if team > 1 else 1
        self.has_spare_core = self.team_size == 1 and min(settings.threads, available_cores()) > 1
        self.overlaps = self.team_size == 1 and self.batch.blocks.runners > 1
        if self.team_size > 1:
            compiled.require("team.regroup", "team._do_share")
        elif self.overlaps:
            copy = Network(network.widths, network.activations)
            self.scorer = BatchPass(copy, problem, 1, scales)
        largest = max(padded(a) * padded(b) for a, b in itertools.pairwise(network.widths))
        shrink = 1.0 - settings.learning_rate * problem.l2
        self.state = Descent(
            rate=settings.learning_rate,
            shrink=shrink,
            bias_shrink=shrink if problem.l2_biases else 1.0,
            order=np.arange(self.rows, dtype=np.int64),
            counting=np.arange(max(network.widths), dtype=np.int64),
            spare=np.empty(largest if self.team_size > 1 else 0),
        )

    def _descend(self, visits: Visits) -> float:
        batch, state, size = self.batch, self.state, spinning_team.size(self.team_size)
        board, result = new_board(size, len(state.counting)), [0.0]

        def work(part: int, parts: int) -> None:
            if part:
                compiled.team.assist(board, part)
            else:
                result[0] = compiled.sgd.descend(batch.workspace, batch.data, state, visits, board)
                board[BOARD_DISMISSED] = 1

        try:
            spinning_team.run(work, size)
        finally:  # on Ctrl-C too
            board[BOARD_DISMISSED] = 1
        return result[0]

    def short_epochs(self, uniforms: Floats, totals: Floats) -> None:
        """Run and score one epoch per row of `totals`.

        Another thread may score most of them, from snapshots, while this one does the rest.
        """
        count, size = len(totals), len(self.network.parameters)
        snapshots, workspace = aligned_empty(count * size), self.batch.workspace
        early = int(count * _SHARE_SCORED_ELSEWHERE)
        if not (self.has_spare_core and early * self.rows * self.row_work >= 2 * WORK_PER_THREAD):
            early = 0

        def train(first: int, stop: int) -> None:
            draws = uniforms[first * (self.rows - 1) :]
            self._descend(Visits(0, self.rows, draws, stop - first, snapshots[first * size :]))

        def finish(part: int, parts: int) -> None:
            first, stop = (0, early) if part else (early, count)
            if not part:
                train(first, stop)
            memory = self.batch.plan.new_memory() if part else workspace.memory
            space = workspace._replace(
                parameters=snapshots[first * size : stop * size], memory=memory
            )
            compiled.sgd.score_snapshots(space, self.batch.data, totals[first:stop].reshape(-1))

        if early:
            train(0, early)
        run_parts(finish, 2 if early else 1)

    def long_epochs(self, uniforms: Floats, totals: Floats, report: VisitReport | None) -> None:
        """Likewise in pieces. Another thread scores a copy of each epoch while the next trains."""
        draws = uniforms.reshape(len(totals), self.rows - 1)

        def work(epoch: int, part: int, parts: int) -> None:
            if part:
                totals[epoch - 1] = _score(self.scorer)
            else:
                self._long_epoch(draws[epoch], report)

        for epoch in range(len(totals)):
            if epoch:
                self.scorer.network.parameters[:] = self.network.parameters
            run_parts(functools.partial(work, epoch), 2 if epoch else 1)
        totals[-1] = _score(self.batch)

    def _long_epoch(self, uniforms: Floats, report: VisitReport | None) -> None:
        piece = max(1, WORK_PER_CALL // (_WORK_PER_VISIT * self.row_work))
        stops = {*range(piece, self.rows, piece), self.rows}
        reported = range(1, self.rows + 1, VISITS_PER_REPORT) if report else range(0)
        start, loss = 0, 0.0
        for stop in sorted(stops.union(reported)):
            loss = self._descend(Visits(start, stop, uniforms, 0, NO_FLOATS, bool(report), loss))
            if report and stop in reported:
                report(stop - 1, loss / stop)
            start = stop


def _score(batch: BatchPass) -> tuple[float, float]:
    loss, hits = batch.score()
    return loss, hits if batch.network.is_finite() else math.nan


def train(
    network: Network,
    problem: Problem,
    settings: Settings,
    stream: UniformSource,
    observer: Observer | None = None,
    report: VisitReport | None = None,
) -> History:
    """Train in place. `report(visit, mean_loss)` is called every `VISITS_PER_REPORT` visits."""
    descent = _Descent(network, problem, settings)
    rows, epochs = len(problem.X), settings.iterations
    epoch_work = rows * descent.row_work
    short = epoch_work < _SHORT_EPOCH_WORK and report is None
    calls = 1 if short else _CALLS_PER_GROUP if descent.overlaps and report is None else 0
    fitting = calls * min(WORK_PER_CALL // (_WORK_PER_VISIT * epoch_work), _DRAWS_PER_CALL // rows)
    if short:
        fitting = min(fitting, _MOST_IN_SNAPSHOTS // len(network.parameters))
    together = 1 if problem.l2 else max(1, fitting)  # an epoch's penalty needs that epoch's weights
    every = observer.every if observer else None
    means, done, diverged_at = np.empty((epochs, 2)), 0, None

    def history() -> History:
        accuracy = means[:done, 1] if problem.targets.ndim == 1 else NO_FLOATS
        return History(means[:done, 0], accuracy, NO_FLOATS, NO_FLOATS, diverged_at=diverged_at)

    while done < epochs:
        count = min(together, epochs - done, every - done % every if every else together)
        # After a divergence the draws go on, so that the stream ends where Octave's does.
        uniforms, totals = stream.uniform(count * (rows - 1)), means[done : done + count]
        if diverged_at is not None:
            totals[:] = math.nan
        else:
            if short:
                descent.short_epochs(uniforms, totals)
            else:
                descent.long_epochs(uniforms, totals, report)
            totals /= rows
            # The hits tell. The loss is also NaN where a row of weight 0 has an infinite one.
            if math.isnan(totals[:, 1].sum()):
                first = int(np.isnan(totals[:, 1]).argmax())
                diverged_at = done + first + 1
                totals[first:] = network.parameters[:] = math.nan
            elif problem.l2:
                totals[0, 0] += network.penalty(problem.l2, biases=problem.l2_biases)
        done += count
        if observer and done % (every or 1) == 0 and observer(history()):
            break
    return history()
