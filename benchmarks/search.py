"""The default search, beside Optuna over scikit-learn's MLP with a process for each core.

Each is timed once, on the same 30 trials and five folds. The test errors are ours, then the peer's.
"""

import time
import warnings
from collections.abc import Iterator

import optuna
from sklearn import datasets
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import octcompat as oc
from benchmarks.timing import Row

FOLDS = 5
ITERATIONS = {"wine": 1000, "digits": 100}
QUIET = {"HyperparameterOptimizationOptions": {"Verbose": 0, "ShowPlots": False}}
ACTIVATIONS = {"relu": "relu", "tanh": "tanh", "sigmoid": "logistic", "none": "identity"}


def measure(octave) -> Iterator[Row]:
    for name, iterations in ITERATIONS.items():
        data = getattr(datasets, f"load_{name}")(return_X_y=True)
        X, new_X, y, new_y = train_test_split(*data, stratify=data[1], random_state=0)
        with warnings.catch_warnings(action="ignore"):
            for activation in ACTIVATIONS:  # compiles
                oc.fitcnet(X, y, Activations=activation, LayerSizes=99, IterationLimit=2, KFold=2)
            start = time.perf_counter()
            ours = oc.fitcnet(
                X, y, OptimizeHyperparameters="auto", IterationLimit=iterations, **QUIET, rng=1
            )
            middle = time.perf_counter()
            peer = _peer(X, y, iterations, ours.HyperparameterOptimizationResults.Trials)
            end = time.perf_counter()
        errors = " and ".join(f"{(m.predict(new_X) != new_y).mean():.1%}" for m in (ours, peer))
        found = f"{name}, {iterations} iterations; test errors {errors}"
        yield Row("search", found, middle - start, {"Optuna": end - middle}, {"Optuna": 2})


def _peer(X, y, iterations, trials):
    """With a process for each core: BLAS's threads make these fits many times slower."""

    def model(trial):
        point = trials.iloc[trial.number]
        network = MLPClassifier(
            point.filter(like="Layer_").dropna().astype(int).tolist(),
            ACTIVATIONS[point.Activations],
            alpha=point.Lambda * len(set(y)) * len(X) * (FOLDS - 1) / FOLDS,
            solver="lbfgs",
            max_iter=iterations,
            random_state=1,
        )
        return make_pipeline(StandardScaler(), network) if point.Standardize else network

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    folds, study = StratifiedKFold(FOLDS, shuffle=True, random_state=1), optuna.create_study()
    study.optimize(
        lambda t: 1 - cross_val_score(model(t), X, y, cv=folds, n_jobs=-1).mean(), len(trials)
    )
    with threadpool_limits(1):
        return model(study.best_trial).fit(X, y)
