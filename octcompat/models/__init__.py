"""`fitcnet` and `fitrnet`, with their full, compact and cross-validated models."""

from octcompat.models.fit import fit_bare_network as fit_bare_network
from octcompat.models.fit import fitcnet, fitrnet
from octcompat.models.full import ClassificationNeuralNetwork, RegressionNeuralNetwork
from octcompat.models.functions import (
    compact,
    crossval,
    edge,
    kfoldEdge,
    kfoldfun,
    kfoldLoss,
    kfoldMargin,
    kfoldPredict,
    loadmodel,
    loss,
    margin,
    predict,
    resubEdge,
    resubLoss,
    resubMargin,
    resubPredict,
    savemodel,
)
from octcompat.models.inputs.hyperparameters import hyperparameters
from octcompat.models.networks import (
    CompactClassificationNeuralNetwork,
    CompactRegressionNeuralNetwork,
)
from octcompat.models.partitioned import ClassificationPartitionedModel, RegressionPartitionedModel
from octcompat.models.saving import model_from_file as model_from_file
from octcompat.models.saving import saved_form as saved_form
from octcompat.models.scoring.dependence import partialDependence
from octcompat.models.shallow import ShallowNetwork, sim

__all__ = [
    "ClassificationNeuralNetwork",
    "ClassificationPartitionedModel",
    "CompactClassificationNeuralNetwork",
    "CompactRegressionNeuralNetwork",
    "RegressionNeuralNetwork",
    "RegressionPartitionedModel",
    "ShallowNetwork",
    "compact",
    "crossval",
    "edge",
    "fitcnet",
    "fitrnet",
    "hyperparameters",
    "kfoldEdge",
    "kfoldLoss",
    "kfoldMargin",
    "kfoldPredict",
    "kfoldfun",
    "loadmodel",
    "loss",
    "margin",
    "partialDependence",
    "predict",
    "resubEdge",
    "resubLoss",
    "resubMargin",
    "resubPredict",
    "savemodel",
    "sim",
]
