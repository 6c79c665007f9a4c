"""Threads, fork and Ctrl-C leave correct results and a usable process."""

import os
import platform
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from octcompat._engine import threads
from tests.interpreter import run_python

# Large enough for every job to use the engine's threads.
JOBS = """
import numpy as np, pandas as pd, octcompat as oc
from octcompat import dropout, mlp
X, Y = oc.randn(600, 300, rng=1), oc.randi(3, 600, 1, rng=2)[:, 0]
NEVER = {"GradientTolerance": 0, "LossTolerance": 0, "StepTolerance": 0}
def fcnn(solver, n):
    options = {"Solver": solver, **NEVER}
    Mdl = oc.fcnntrain(X, Y, 90, "relu", "softmax", 2, 0.01, n, False, 1, options, rng=3)
    return oc.fcnnpredict(Mdl, X, 2, nargout=2)[1]
def folds(n):
    model = oc.fitcnet(X, Y, LayerSizes=90, Solver="sgd", IterationLimit=n, KFold=3, rng=3)
    return oc.kfoldPredict(model, nargout=2)[1]
def adam(n):
    return mlp.train(mlp.create_mlp("y ~ .", pd.DataFrame(X).assign(y=Y), 90, rng=3), n).predict()
def dev(n):
    return dropout.train(X, Y, 90, drop_hidden=0.5, lambdas=1, rounds=n, rng=3).predict(X)
JOBS = {"sgd": lambda n: fcnn("sgd", n), "lbfgs": lambda n: fcnn("lbfgs", n)}
JOBS |= {"folds": folds, "adam": adam, "dev": dev}
"""


def test_calls_from_several_threads():
    namespace = {}
    exec(JOBS, namespace)
    jobs = list(namespace["JOBS"].values())
    expected = [job(3) for job in jobs]
    with ThreadPoolExecutor(5) as pool:
        np.testing.assert_equal(list(pool.map(lambda job: job(3), jobs * 3)), expected * 3)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_calls_after_fork_while_another_thread_trains():
    script = """
import os, threading
expected = [job(2) for job in JOBS.values()]
threading.Thread(target=JOBS["sgd"], args=[10**6], daemon=True).start()
child = os.fork()
same = all((job(2) == result).all() for job, result in zip(JOBS.values(), expected))
if child:
    print(same, os.waitpid(child, 0)[1], flush=True)
os._exit(0 if same else 1)
"""
    assert run_python(JOBS + script).stdout == "True 0\n"


@pytest.mark.skipif(os.name != "posix", reason="sends itself a signal")
def test_ctrl_c_stops_each_trainer_and_leaves_nothing_running():
    script = """
import os, signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
def busy():
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    codes = [frame.f_code for frame in frames.values()]
    return any("octcompat" + os.sep in c.co_filename and c.co_name != "run" for c in codes)
def noise(n):  # too many rows for L-BFGS to converge on
    rows, responses = oc.rand(60_000, 9, rng=1), oc.rand(60_000, 1, rng=2)
    model = oc.fitrnet(rows, responses, LayerSizes=[90, 90], IterationLimit=n, **NEVER, rng=1)
    return model.LayerWeights[0]
JOBS["lbfgs"] = noise
for name, job in JOBS.items():
    expected = job(2)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        job(10**7)
    except KeyboardInterrupt:
        while busy():
            time.sleep(0.01)
        print(name, (job(2) == expected).all())
"""
    lines = run_python(JOBS + script).stdout.splitlines()
    assert lines == [f"{name} True" for name in ("sgd", "lbfgs", "folds", "adam", "dev")]


@pytest.mark.slow
@pytest.mark.parametrize("kilobytes", [128, 256])
def test_every_trainer_in_a_thread_with_a_small_stack(kilobytes):
    script = f"""
import threading
from concurrent.futures import ThreadPoolExecutor
def mostly_zeros(n):
    return oc.fitrnet(X * (X > 1), Y, LayerSizes=130, IterationLimit=n, rng=3).LayerWeights[0]
JOBS["mostly zeros"] = mostly_zeros
threading.stack_size({kilobytes} * 1024)
with ThreadPoolExecutor(1) as pool:
    results = [pool.submit(job, 2).result() for job in JOBS.values()]
print(all((job(2) == result).all() for job, result in zip(JOBS.values(), results)))
print(threading.stack_size() // 1024)
"""
    assert run_python(JOBS + script).stdout.split() == ["True", str(kilobytes)]


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="others allow no stack so small")
def test_compiling_takes_none_of_the_callers_stack(tmp_path):
    script = """
import threading, numba
from octcompat import fcnnpredict
threading.stack_size(64 * 1024)
threading.Thread(target=lambda: print(fcnnpredict([1, 1], [0, 0], "relu", "none", 1))).start()
"""
    assert run_python(script, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "[1]\n"


@pytest.mark.parametrize(("share_of_a_core", "size"), [(1.0, 2), (0.5, 1)])
@pytest.mark.parametrize("is_relay", [False, True])
def test_a_spinning_team_rests_while_a_member_lacks_a_core(
    monkeypatch, is_relay, share_of_a_core, size
):
    clock = SimpleNamespace(wall=0.0, processor=0.0)
    clock.perf_counter, clock.thread_time = lambda: clock.wall, lambda: clock.processor
    monkeypatch.setattr(threads, "time", clock)
    monkeypatch.setattr(threads, "run_parts", lambda task, n: [task(i, n) for i in range(n)])

    def work(part, parts):
        clock.wall += 0.02 / parts
        clock.processor += 0.02 * (share_of_a_core if part else 1)

    team = threads.SpinningTeam()
    for _ in range(3):
        assert team.size(2) == 2
        team.lead(work, 1, 1) if is_relay else team.run(work, 2)
    assert team.size(2) == size
    clock.wall += 1
    assert team.size(2) == 2
