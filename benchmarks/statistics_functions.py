"""Labels, partitions, samples, curves and zscore."""

from collections.abc import Iterator

import numba  # noqa: F401 - zscore uses its kernel once Numba is loaded, as it is after any fit
import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics, model_selection, preprocessing

import octcompat as oc
from benchmarks.timing import Row, octave_time, python_time
from octcompat.stats import crossval_function

_SETUP = """rng (1); y = randi (10, n, 1); yhat = randi (10, n, 1); w = rand (n, 1);
  X = randn (n, 20); groups = mod ((1:n)', 10); subjects = mod ((1:n)', 50);
  names = cellstr (num2str ((1:10)', 'class %d')); t = names(y); that = names(yhat);
  folds = cvpartition (y, 'KFold', 5)"""


def masks(c):
    return [(c.training(i), c.test(i)) for i in range(1, c.NumTestSets + 1)]


def jobs(n):
    """For each job: Octave's code, ours, and the Python peers. Partitions include their masks."""
    oc.rng(1)
    y, yhat = (oc.randi(10, n, 1).ravel().astype(float) for _ in range(2))
    w, X = oc.rand(n, 1).ravel(), oc.randn(n, 20)
    groups, subjects = np.arange(1, n + 1) % 10, np.arange(1, n + 1) % 50
    t, that = (np.char.add("class ", labels.astype(int).astype(str)) for labels in (y, yhat))
    t_list, t_series, generator = t.tolist(), pd.Series(t), np.random.default_rng(1)

    def grouping(labels):
        return (
            "grp2idx (y)" if labels is y else "grp2idx (t)",
            lambda: oc.grp2idx(labels),
            {
                "scikit-learn": lambda: preprocessing.LabelEncoder().fit_transform(labels),
                "pandas": lambda: pd.factorize(pd.Series(labels) if labels is t_list else labels),
            },
        )

    def confusion(names, *labels):
        peer = {"scikit-learn": lambda: metrics.confusion_matrix(*labels)}
        return f"confusionmat ({names})", lambda: oc.confusionmat(*labels), peer

    def partition(arguments, args, splitter, *data):
        code = f"c = cvpartition ({arguments});"
        code += "for k = 1:c.NumTestSets, training (c, k); test (c, k); end"
        peer = {"scikit-learn": lambda: list(splitter.split(X, *data))}
        return code, lambda: masks(oc.cvpartition(*args)), peer

    by, folds = "GroupingVariables", oc.cvpartition(y, KFold=5)
    return {
        "grp2idx, numbers": grouping(y),
        "grp2idx, text array": grouping(t),
        "grp2idx, list of text": grouping(t_list),
        "grp2idx, Series of text": grouping(t_series),
        "grp2idx, distinct numbers": ("grp2idx (w)", lambda: oc.grp2idx(w), {}),
        "confusionmat, numbers": confusion("y, yhat", y, yhat),
        "confusionmat, text": confusion("t, that", t, that),
        "cvpartition, 5 folds": partition(
            "n, 'KFold', 5", (n, "KFold", 5), model_selection.KFold(5, shuffle=True)
        ),
        "cvpartition, stratified by text": partition(
            "t, 'KFold', 5", (t, "KFold", 5), model_selection.StratifiedKFold(5, shuffle=True), t
        ),
        "cvpartition, stratified holdout": partition(
            "y, 'Holdout', 0.3",
            (y, "Holdout", 0.3),
            model_selection.StratifiedShuffleSplit(1, test_size=0.3),
            y,
        ),
        "cvpartition, grouped": partition(
            f"n, 'KFold', 5, '{by}', groups",
            (n, "KFold", 5, by, groups),
            model_selection.GroupKFold(5),
            y,
            groups,
        ),
        "cvpartition, stratified and grouped": partition(
            f"y, 'KFold', 5, 'Stratify', true, '{by}', subjects",
            (y, "KFold", 5, "Stratify", True, by, subjects),
            model_selection.StratifiedGroupKFold(5),
            y,
            subjects,
        ),
        "repartition, stratified": ("repartition (folds)", lambda: oc.repartition(folds), {}),
        "summary, stratified": ("s = summary (folds)", lambda: oc.summary(folds), {}),
        "randsample, half": (
            "randsample (y, n / 2)",
            lambda: oc.randsample(y, n // 2),
            {"NumPy": lambda: generator.choice(y, n // 2, replace=False)},
        ),
        "randsample, a tenth by weight": (
            "randsample (y, n / 10, true, w)",
            lambda: oc.randsample(y, n // 10, True, w),
            {"NumPy": lambda: generator.choice(y, n // 10, p=w / w.sum())},
        ),
        "datasample, rows": (
            "datasample (X, n)",
            lambda: oc.datasample(X, n),
            {"NumPy": lambda: generator.choice(X, n)},
        ),
        "datasample, a fiftieth by weight, distinct": (
            "datasample (y, n / 50, 'Weights', w, 'Replace', false)",
            lambda: oc.datasample(y, n // 50, Weights=w, Replace=False),
            {"NumPy": lambda: generator.choice(y, n // 50, replace=False, p=w / w.sum())},
        ),
        "perfcurve, with its area": (
            "[a, b, c, d] = perfcurve (y, w, 1)",
            lambda: oc.perfcurve(y, w, 1, nargout=4),
            {"scikit-learn": lambda: metrics.auc(*metrics.roc_curve(y, w, pos_label=1)[:2])},
        ),
        "perfcurve, 20 resamples": (
            "[a, b] = perfcurve (y, w, 1, 'NBoot', 20, 'BootType', 'per')",
            lambda: oc.perfcurve(y, w, 1, NBoot=20, BootType="per", nargout=2),
            {},
        ),
        "crossval of a function": (
            "crossval (@(a, b, c, d) max (d), X, y)",
            lambda: crossval_function(lambda a, b, c, d: d.max(), X, y),
            {},
        ),
        "zscore, 20 columns": (
            "zscore (X)",
            lambda: oc.zscore(X),
            {"SciPy": lambda: stats.zscore(X, ddof=1)},
        ),
    }


def measure(octave) -> Iterator[Row]:
    for n in 150, 3000, 100_000:
        for job, (code, ours, others) in jobs(n).items():
            peers = {"Octave": octave_time(octave, code, {"n": n}, _SETUP)}
            peers |= {name: python_time(peer) for name, peer in others.items()}
            yield Row(job, f"{n:,} rows", python_time(ours), peers)
