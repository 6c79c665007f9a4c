"""Labels, partitions, samples, curves and standard scores."""

from octcompat.stats.confusion import confusionmat
from octcompat.stats.curves import perfcurve
from octcompat.stats.distributions import normrnd, unifrnd
from octcompat.stats.grouping import grp2idx
from octcompat.stats.partition import cvpartition, repartition, summary, test, training
from octcompat.stats.sampling import datasample, dividerand, randsample
from octcompat.stats.standardizing import zscore
from octcompat.stats.validation import crossval_function as crossval_function

__all__ = [
    "confusionmat",
    "cvpartition",
    "datasample",
    "dividerand",
    "grp2idx",
    "normrnd",
    "perfcurve",
    "randsample",
    "repartition",
    "summary",
    "test",
    "training",
    "unifrnd",
    "zscore",
]
