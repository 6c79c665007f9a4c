"""fitcnet and predict beside compiled JAX and scikit-learn, each side in a process of its own."""

import importlib.util
import itertools
import multiprocessing
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.timing import Row, python_time

ITERATIONS, CLASSES, PREDICTED_ROWS = 30, 5, 20_000
ITERATION = "fitcnet, one iteration"
# Rows, inputs and hidden layers.
JAX_SHAPES = [(3000, 5, [10]), (2000, 60, [64, 32]), (2000, 280, [100]), (2000, 750, [128])]
DEEP_SHAPE, DEEP_ITERATIONS = (3000, 12, [9, 9, 9, 9]), 200


def data(rows, inputs):
    """Dense rows and noisy labels, so that no solver converges before its limit."""
    draws = np.random.default_rng(0)
    X = draws.standard_normal((rows + PREDICTED_ROWS, inputs))
    scores = np.sin(X[:rows] @ draws.standard_normal((inputs, CLASSES)) * (2 / inputs**0.5))
    return X[:rows], (scores + draws.random(scores.shape)).argmax(axis=1), X[rows:]


def time_ours(rows, inputs, hidden, activation="relu", iterations=ITERATIONS):
    """Seconds for an iteration, and for a prediction."""
    import octcompat as oc

    X, y, new = data(rows, inputs)
    options = {"LayerSizes": hidden, "Activations": activation, "IterationLimit": iterations}
    Mdl = oc.fitcnet(X, y, **options, rng=1)
    fit = python_time(lambda: oc.fitcnet(X, y, **options, rng=1))
    return fit / Mdl.ConvergenceInfo.Iterations, python_time(lambda: Mdl.predict(new, nargout=2))


def time_jax(rows, inputs, hidden):
    """The whole fit is one compiled loop. Neither compiling nor moving the data is timed."""
    import jax
    import optax

    jax.config.update("jax_enable_x64", True)
    X, y, new = map(jax.numpy.asarray, data(rows, inputs))
    draws, solver = np.random.default_rng(1), optax.lbfgs()
    start = [
        (draws.uniform(-1, 1, (fan_in, neurons)) * (6 / fan_in) ** 0.5, np.zeros(neurons))
        for fan_in, neurons in itertools.pairwise([inputs, *hidden, CLASSES])
    ]

    def forward(layers, X):
        for W, b in layers[:-1]:
            X = jax.nn.relu(X @ W + b)
        return X @ layers[-1][0] + layers[-1][1]

    @jax.jit
    def fit(layers, X, y):
        def loss(layers):
            return optax.softmax_cross_entropy_with_integer_labels(forward(layers, X), y).mean()

        def iterate(_, carried):
            layers, state = carried
            value, grad = optax.value_and_grad_from_state(loss)(layers, state=state)
            step, state = solver.update(grad, state, layers, value=value, grad=grad, value_fn=loss)
            return optax.apply_updates(layers, step), state

        return jax.lax.fori_loop(0, ITERATIONS, iterate, (layers, solver.init(layers)))[0]

    @jax.jit
    def predict(layers, X):
        scores = jax.nn.softmax(forward(layers, X))
        return scores.argmax(axis=1), scores

    fitted = fit(start, X, y)
    return (
        python_time(lambda: jax.block_until_ready(fit(start, X, y))) / ITERATIONS,
        python_time(lambda: jax.block_until_ready(predict(fitted, new))),
    )


def time_scikit_learn(rows, inputs, hidden, activation, iterations):
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    X, y, _ = data(rows, inputs)
    peer = MLPClassifier(
        hidden, activation, solver="lbfgs", alpha=0, max_iter=iterations, tol=1e-6, random_state=1
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return python_time(lambda: peer.fit(X, y)) / peer.n_iter_


def alone(function, *arguments):
    """In a new process, so that no side's idle threads spin on the other's cores."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def label(rows, inputs, hidden, activation="relu"):
    return f"{rows:,} x {inputs}, [{' '.join(map(str, hidden))}] {activation}"


def beside_jax(shapes=JAX_SHAPES) -> Iterator[Row]:
    if not all(map(importlib.util.find_spec, ("jax", "optax"))):
        print("JAX's rows are skipped; for them, pip install jax optax", file=sys.stderr)
        return
    for shape in shapes:
        ours, theirs = alone(time_ours, *shape), alone(time_jax, *shape)
        yield Row(ITERATION, label(*shape), ours[0], {"JAX": theirs[0]}, {"JAX": 2})
        yield Row(
            "predict", label(PREDICTED_ROWS, *shape[1:]), ours[1], {"JAX": theirs[1]}, {"JAX": 1.5}
        )


def beside_scikit_learn() -> Row:
    job = (*DEEP_SHAPE, "tanh", DEEP_ITERATIONS)
    ours, peers = alone(time_ours, *job)[0], {"scikit-learn": alone(time_scikit_learn, *job)}
    return Row(ITERATION, label(*DEEP_SHAPE, "tanh"), ours, peers, {"scikit-learn": 3})


def measure(octave) -> Iterator[Row]:
    yield from beside_jax()
    yield beside_scikit_learn()
