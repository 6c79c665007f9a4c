"""GNU Octave's neural-network functions for Python: same seed, same numbers, bit for bit."""

import importlib as _importlib
import typing as _typing

from octcompat._octave.errors import OctaveError, OctaveWarning

__all__ = [
    "ClassificationNeuralNetwork",
    "ClassificationPartitionedModel",
    "CompactClassificationNeuralNetwork",
    "CompactRegressionNeuralNetwork",
    "ConfusionMatrixChart",
    "FunctionHandle",
    "MatlabObject",
    "OctaveError",
    "OctaveWarning",
    "RegressionNeuralNetwork",
    "RegressionPartitionedModel",
    "ShallowNetwork",
    "Stream",
    "StructArray",
    "compact",
    "confusionchart",
    "confusionmat",
    "crossval",
    "cvpartition",
    "datasample",
    "dividerand",
    "edge",
    "fcnnpredict",
    "fcnntrain",
    "fitcnet",
    "fitrnet",
    "grp2idx",
    "gscatter",
    "hyperparameters",
    "kfoldEdge",
    "kfoldLoss",
    "kfoldMargin",
    "kfoldPredict",
    "kfoldfun",
    "load",
    "loadmodel",
    "loss",
    "margin",
    "normrnd",
    "partialDependence",
    "perfcurve",
    "plotPartialDependence",
    "predict",
    "rand",
    "randi",
    "randn",
    "randperm",
    "randsample",
    "readmatrix",
    "readtable",
    "repartition",
    "resubEdge",
    "resubLoss",
    "resubMargin",
    "resubPredict",
    "rng",
    "save",
    "savemodel",
    "sim",
    "sortClasses",
    "summary",
    "test",
    "training",
    "unifrnd",
    "zscore",
]

# Each name loads on first use, so a script pays only for the parts that it calls.
_HOMES = ("_random", "workspace", "io", "stats", "fcnn", "models", "plot")
_SUBMODULES = ("core", "dropout", "estimators", "general", "mlp", "parity", "plot", "port")

if _typing.TYPE_CHECKING:
    from octcompat import core as core
    from octcompat import dropout as dropout
    from octcompat import estimators as estimators
    from octcompat import general as general
    from octcompat import mlp as mlp
    from octcompat import parity as parity
    from octcompat import plot as plot
    from octcompat import port as port
    from octcompat._random import Stream, rand, randi, randn, randperm, rng
    from octcompat.fcnn import fcnnpredict, fcnntrain
    from octcompat.io import FunctionHandle, MatlabObject, StructArray, readmatrix, readtable
    from octcompat.models import (
        ClassificationNeuralNetwork,
        ClassificationPartitionedModel,
        CompactClassificationNeuralNetwork,
        CompactRegressionNeuralNetwork,
        RegressionNeuralNetwork,
        RegressionPartitionedModel,
        ShallowNetwork,
        compact,
        crossval,
        edge,
        fitcnet,
        fitrnet,
        hyperparameters,
        kfoldEdge,
        kfoldfun,
        kfoldLoss,
        kfoldMargin,
        kfoldPredict,
        loadmodel,
        loss,
        margin,
        partialDependence,
        predict,
        resubEdge,
        resubLoss,
        resubMargin,
        resubPredict,
        savemodel,
        sim,
    )
    from octcompat.plot import (
        ConfusionMatrixChart,
        confusionchart,
        gscatter,
        plotPartialDependence,
        sortClasses,
    )
    from octcompat.stats import (
        confusionmat,
        cvpartition,
        datasample,
        dividerand,
        grp2idx,
        normrnd,
        perfcurve,
        randsample,
        repartition,
        summary,
        test,
        training,
        unifrnd,
        zscore,
    )
    from octcompat.workspace import load, save
else:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return _importlib.import_module(f"octcompat.{name}")
        if name not in __all__:
            from octcompat._advice import advice_for

            advice = advice_for(name, (*__all__, *_SUBMODULES))
            # `name=None` keeps the interpreter from adding a guess of its own.
            raise AttributeError(
                f"module 'octcompat' has no attribute '{name}'.{advice}", name=None
            )
        homes = (_importlib.import_module(f"octcompat.{home}") for home in _HOMES)
        globals()[name] = next(getattr(home, name) for home in homes if name in home.__all__)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
