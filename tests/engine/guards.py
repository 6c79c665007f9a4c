"""Runs the engine with a guard zone round every buffer that a kernel touches.

Each array is copied next to a page that cannot be read or written, first at its end and then at
its start, and so is each allocation that a kernel makes. The regions of scratch memory are moved
apart, with marked NaNs between them. An overrun ends the process, so test_guards.py starts one.
"""

import ctypes
import functools
import itertools
import mmap
from unittest import mock

import numba
import numpy as np
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import octcompat as oc
from octcompat._engine import batch, compiled, layout, lbfgs, loader, minibatch, sgd, threads
from octcompat._engine.codes import Activation, Loss
from octcompat._engine.compiler import machine_type
from octcompat._engine.ensemble import DropRates, EnsemblePass
from octcompat._engine.network import CustomActivation, Network
from octcompat._engine.problem import Problem, Settings
from octcompat._engine.records import Workspace

PAGE, GAP = mmap.PAGESIZE, 1024
MARK = 0x7FF8_DEAD_BEEF_0000
REGIONS = ("y", "slope", "delta", "extra", "mask", "masked_input", "transposed")

mprotect = ctypes.CDLL(None).mprotect
mprotect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int


class Guards:
    def __init__(self):
        self.side = None  # which end of a buffer meets its guard page, if either
        self.gaps, self.heap, self.called = {}, {}, set()
        self.malloc = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(self._malloc)
        self.free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(self._free)

    def install(self):
        for name in "malloc", "free":
            loader.define_symbol(name, ctypes.cast(getattr(self, name), ctypes.c_void_p).value)
        load = loader.python_function
        loader.python_function = lambda name: functools.partial(
            self._call, name.rpartition(".")[2], load(name)
        )
        batch.plan, batch._blocks_on = self._plan, batch._blocks_on.__wrapped__

    def _bytes(self, count):
        inner = -(-count // PAGE) * PAGE
        pages = np.frombuffer(mmap.mmap(-1, inner + 2 * PAGE), np.uint8)
        for start in 0, PAGE + inner:
            assert mprotect(pages.ctypes.data + start, PAGE, 0) == 0
        start = PAGE + (inner - count if self.side == "end" else 0)
        return pages[start : start + count] if count else pages[:1][:0]

    def _malloc(self, count):
        # A kernel starts at the next cache line, and asks for one line more than it needs.
        room = self._bytes(count - 64)
        room[:] = 0xFF
        self.heap[room.ctypes.data - 64] = room
        self.called.add(f"malloc {count - 64}")
        return room.ctypes.data - 64

    def _free(self, address):
        del self.heap[address]

    def _plan(self, *arguments):
        plan = layout.plan(*arguments)
        if self.side is None:
            return plan
        starts = sorted({getattr(one, r) for one in plan.layers for r in REGIONS} - {layout.ABSENT})
        moved = {start: start + GAP * number for number, start in enumerate(starts, 1)}
        layers = tuple(
            layer._replace(**{r: moved.get(getattr(layer, r), layout.ABSENT) for r in REGIONS})
            for layer in plan.layers
        )
        table = np.array(layers, np.int64).reshape(-1)
        self.gaps[table.tobytes()] = np.add.outer(list(moved.values()), np.arange(-GAP, 0))
        return layout.Plan(layers, table, plan.rows, plan.size + GAP * len(starts))

    def _guarded(self, value, copies):
        if isinstance(value, tuple):
            return type(value)(*(self._guarded(field, copies) for field in value))
        if not isinstance(value, np.ndarray):
            return value
        assert value.flags.forc
        order = "C" if value.flags.c_contiguous else "F"
        copy = self._bytes(value.nbytes).view(value.dtype).reshape(value.shape, order=order)
        copy[...] = value
        copies.append((value, copy))
        return copy

    def _call(self, name, kernel, *arguments):
        if self.side is None:
            return kernel(*arguments)
        self.called.add(name)
        for argument in arguments:
            assert_declared_types(argument)
        copies = []
        guarded = [self._guarded(argument, copies) for argument in arguments]
        spaces = [one for one in guarded if isinstance(one, Workspace)]
        marked = [(one.memory.view(np.int64), self.gaps[one.layers.tobytes()]) for one in spaces]
        for memory, gaps in marked:
            memory[gaps] = MARK
        result = kernel(*guarded)
        for memory, gaps in marked:
            assert (memory[gaps] == MARK).all(), f"{name} wrote between two regions"
        assert not self.heap, f"{name} did not free its memory"
        for original, copy in copies:
            if original.tobytes() != copy.tobytes():
                original[...] = copy
        return result


def assert_declared_types(record):
    """Nothing checks a record's arrays on their way into a kernel."""
    if isinstance(record, tuple):
        for value, declared in zip(record, machine_type(type(record), arrays=True), strict=True):
            if isinstance(value, np.ndarray):
                actual = numba.typeof(value)
                assert (actual.dtype, actual.ndim) == (declared.dtype, declared.ndim)


def one_after_another(task, parts):
    """So that each part sees the others' writes. A team's leader then does every share."""
    for part in range(parts):
        task(part, parts)


def call_absent_helpers(assist, runners):
    """A kernel sees only its own copy of the board, so the leader runs every block."""
    assist(threads.relay_board(), runners - 1)
    return threads.relay_board()


def run_prediction(network, problem, cores):
    return batch.predict(network, problem.X, cores)[1]


def run_sgd(network, problem, cores):
    return sgd.train(network, problem, Settings("sgd", 2, 1e-3, threads=cores), oc.Stream(1)).loss


def run_reported_sgd(network, problem, cores):
    options = Settings("sgd", 1, 1e-3, threads=cores)
    return sgd.train(network, problem, options, oc.Stream(1), None, lambda *_: None).loss


def run_lbfgs(network, problem, cores):
    options = Settings("lbfgs", 3, history_size=2, threads=cores)
    return lbfgs.train(network, problem, options)[0].loss


def run_adam(network, problem, cores, rates=DropRates(), dev=0.0):  # noqa: B008
    schedule = minibatch.Schedule(1, len(problem.X) * 2 // 3 + 1, 1e-3, rates, dev, cores)
    return minibatch.train(network, problem, schedule, oc.Stream(1))


def run_dev(network, problem, cores):
    return run_adam(network, problem, cores, DropRates(0.2, 0.6), 0.5)


def run_dropout(network, problem, cores):
    rows, labelled = len(problem.X), problem.targets.ndim == 1
    ensemble = EnsemblePass(network, problem.loss, rows, labelled=labelled, threads=cores)
    ensemble.draw_masks(rows, DropRates(0.7, 0.5), oc.Stream(1))
    loss = ensemble.differentiate(problem.X, problem.targets)
    compiled.updates.momentum_step(
        ensemble.batch.plan.table, network.parameters, ensemble.batch.gradient,
        np.zeros(len(network.parameters)), 1e-3, 0.9, 4.0,
        np.empty(layout.padded(max(network.widths[1:]))),
    )  # fmt: skip
    return np.array(loss)


RUNS = run_prediction, run_sgd, run_reported_sgd, run_lbfgs, run_adam, run_dev, run_dropout
SIZES = st.integers(1, 20) | st.integers(1, 140) | st.sampled_from([63, 64, 65, 128, 129, 260])
LAYERS = st.lists(st.tuples(SIZES, st.sampled_from(Activation)), min_size=1, max_size=3)


def outcome(run, rows, inputs, layers, loss, order, weighted, cores):
    widths, activations = zip(*layers, strict=True)
    stream, custom = oc.Stream(0), Activation.CUSTOM
    if run in (run_sgd, run_reported_sgd):  # which only Octave's activations reach
        activations = [Activation(code % 8) for code in activations]
    network = Network([inputs, *widths], activations)
    network.custom = CustomActivation(np.sin, np.cos) if custom in activations else None
    for layer, (fan_in, neurons) in enumerate(itertools.pairwise(network.widths)):
        matrix = oc.randn(neurons, fan_in + 1, rng=stream) / 9
        network.store(layer, matrix[:, :-1].copy(order), matrix[:, -1].copy())
    draws = stream.uniform(rows * inputs).reshape(rows, inputs)
    X = np.array(draws * (draws > 0.8), order=order)
    targets = np.arange(rows) % widths[-1]
    if loss not in (Loss.CROSS_ENTROPY, Loss.SOFTMAX_LOG):
        targets = stream.uniform(rows * widths[-1]).reshape(rows, -1)
    weights, l2 = (1 + draws[:, 0], 0.01) if weighted else (None, 0.0)
    result = run(network, Problem(X, targets, loss, weights, l2), cores)
    return result.tobytes(), network.parameters.tobytes()


def check_every_trainer(examples):
    """Returns the names of the kernels that were called, and the sizes that they allocated."""
    guards = Guards()
    guards.install()
    large = [(130, Activation.RELU), (260, Activation.TANH), (9, Activation.SOFTMAX)]

    @settings(
        max_examples=examples, derandomize=True, deadline=None, database=None,
        phases=[Phase.explicit, Phase.generate],
    )  # fmt: skip
    @given(
        SIZES, SIZES, LAYERS, st.sampled_from(Loss), st.sampled_from("CF"), st.booleans(),
        st.integers(1, 3),
    )  # fmt: skip
    @example(133, 301, large, Loss.CROSS_ENTROPY, "C", True, 3)  # enough for threads and a team
    def check(rows, inputs, layers, loss, order, weighted, cores):
        for run in RUNS:
            outcomes = set()
            for guards.side in "end", "start", None:  # an overrun would damage the heap in the last
                outcomes.add(outcome(run, rows, inputs, layers, loss, order, weighted, cores))
            assert len(outcomes) == 1, f"{run.__name__} read between two regions"

    mock.patch.object(batch, "call_helpers", call_absent_helpers).start()
    for name in "ensemble", "sgd", "threads":
        mock.patch(f"octcompat._engine.{name}.run_parts", one_after_another).start()
    batch.available_cores = sgd.available_cores = lambda: 3
    threads.spinning_team.size = lambda wanted: wanted
    check()
    return guards.called
