"""Our own networks, laid out as MATLAB saves its own. `tests.io.matlab.write` takes the results."""

import itertools

import numpy as np
import pandas as pd

from tests.io.matlab import MatlabObject, cell, handle, handle_parts, instance, struct

NOTHING = np.empty((0, 0))
_MARK = np.array([[0xDD000000]], np.uint32)


def row(values):
    return np.array(values, ndmin=2) if np.size(values) else NOTHING


def stored_handle(text):
    """A named function among an object's properties."""
    return cell(_MARK, handle_parts(text)).T


def captured_handle(text, /, **captured):
    return instance("function_handle_object", any=handle_parts(text, **captured))


def labels(values):
    is_text = getattr(values.dtype, "kind", "") == "U"
    if is_text or isinstance(values, pd.Categorical):
        values = pd.Categorical(values)
        names, codes = cell(*values.categories).T, values.codes[:, None].astype(np.uint8) + 1
        stored = instance("categorical", categoryNames=names, codes=codes, isOrdinal=False)
        kind = 2.0 if is_text else 6.0
    else:
        stored, kind = values[:, None], 3.0 if values.dtype == bool else 4.0
    return instance("classreg.learning.internal.ClassLabel", L=stored, Type=kind)


def trained(model, summary=(), classes=(), **changes):
    """What `save` writes in MATLAB for a model of `fitcnet` or `fitrnet`."""
    name, identity = type(model).__name__, stored_handle("@classreg.learning.transform.identity")
    data = {
        "PredictorNames": cell(*model.PredictorNames.tolist()),
        "CategoricalPredictors": NOTHING,
        "ResponseName": model.ResponseName,
        "RowsUsed": NOTHING,
        "ObservationsInRows": True,
    }
    hidden = model.Activations
    saved = {
        "NeuralNetworkImpl": instance(
            "classreg.learning.impl.NeuralNetworkImpl",
            LayerWeights=cell(*model.LayerWeights),
            LayerBiases=cell(*model.LayerBiases),
            OutputTransformation=changes.pop("OutputTransformation", NOTHING),
        ),
        "DataSummary": struct(**data | dict(summary)),
        "Mu": row(model.Mu),
        "Sigma": row(model.Sigma),
        "LayerSizes": row(model.LayerSizes.astype(float)),
        "Activations": hidden if isinstance(hidden, str) else cell(*hidden.tolist()),
        "OutputLayerActivation": model.OutputLayerActivation,
    }
    if is_classifier := hasattr(model, "ClassNames"):
        known = {key: labels(model.ClassNames) for key in ("ClassNames", "NonzeroProbClasses")}
        known |= {"Prior": row(model.Prior), "Cost": NOTHING} | dict(classes)
        saved |= {"ClassSummary": struct(**known), "PrivScoreTransform": identity}
    else:
        median = model.predict(np.full((1, model.NumPredictors), np.nan))[0]
        saved |= {"DefaultResponse": struct(Median=median), "PrivResponseTransform": identity}
    if name.startswith("Compact"):
        name = f"classreg.learning.{'classif' if is_classifier else 'regr'}.{name}"
    else:
        saved |= _training(model, is_classifier)
    return instance(name, **saved | changes)


def _training(model, is_classifier):
    info, settings = vars(model.ConvergenceInfo), model.ModelParameters
    figures = {key: float(info[key]) for key in ("Iterations", "TrainingLoss", "Gradient", "Step")}
    return {
        "PrivX": model.X,
        "PrivY": labels(model.Y) if is_classifier else model.Y[:, None],
        "W": model.W[:, None],
        "ModelParams": instance(
            "classreg.learning.modelparams.NeuralNetworkParams",
            IterationLimit=float(settings.IterationLimit),
            Lambda=settings.Lambda,
            StandardizeData=settings.StandardizeData,
        ),
        "ConvergenceInfo": struct(
            **figures,
            Time=0.0,
            ValidationLoss=np.nan,
            ValidationChecks=np.nan,
            ConvergenceCriterion=info["ConvergenceCriterion"],
            History=model.TrainingHistory.astype(float).assign(Time=0.0),
        ),
    }


def export(model, variables, extraction="@(t)t(:,predictorNames)", step=None, **changes):
    """A Learner app's export of a model that uses some of the `variables` that were imported."""
    field = type(model).__name__.removeprefix("Compact")
    used = row(np.isin(variables, model.PredictorNames))
    inner = captured_handle(
        "@(x)decoratedPredictFunction(featureSelectionFunction(x))",
        decoratedPredictFunction=captured_handle(
            f"@(x)predict({field},x)", **{field: trained(model, **changes)}
        ),
        featureSelectionFunction=step or captured_handle("@(x)x(:,included)", included=used),
    )
    outer = handle(
        "@(x)exportableModel.predictFcn(predictorExtractionFcn(x))",
        exportableModel=struct(predictFcn=inner),
        predictorExtractionFcn=captured_handle(extraction, predictorNames=cell(*variables)),
    )
    network = {field: trained(model, **changes)}
    return struct(predictFcn=outer, RequiredVariables=cell(*variables), **network)


def session(model):
    """A Learner app's session, with a model that is no network and then one that is."""

    def entry(**kept):
        inner = instance("mlearnapp.internal.model.TrainedModel", **kept)
        for _ in range(2):
            inner = instance("mlearnapp.internal.model.Decorated", DecoratedTrainedModel=inner)
        return instance("mlearnapp.internal.model.Model", TrainedModel=inner)

    entries = cell(entry(Tree=NOTHING), entry(NeuralNetwork=trained(model)))
    return instance("mlearnapp.internal.ui.savesession.SessionData", ModelList=entries)


def mapminmax(x):
    """The step that takes each row of `x` to [-1, 1]."""
    low, high = x.min(axis=1, keepdims=True), x.max(axis=1, keepdims=True)
    return "mapminmax", {"xoffset": low, "gain": 2 / (high - low), "ymin": -1.0}


def shallow(weights, biases, functions, before=(), after=(), *, wrapped=False, **changes):
    """A `network`. Each step is a name and its settings. `wrapped` is the form from 2025 on."""
    count, delays = len(weights), changes.pop("delays", 0.0)
    chain = np.eye(count + 1, k=-1, dtype=bool)

    def port(steps, size):
        settings = (struct(**{"no_change": False} | given) for _, given in steps)
        size += sum(np.size(given.get("remove", ())) for _, given in steps)
        size -= sum(np.size(given.get("unknown", ())) for _, given in steps)
        names = cell(*(name for name, _ in steps))
        return struct(size=float(size), processFcns=names, processSettings=cell(*settings))

    def cells(values):
        """For the input's column and then each layer's, a value on each link of the chain."""
        grid = np.empty((count, count + 1), object)
        for k, j in itertools.product(range(count), range(count + 1)):
            grid[k, j] = values[k] if k == j else NOTHING
        return grid[:, :1].copy(), grid[:, 1:].copy()

    layers = (
        struct(size=float(len(w)), transferFcn=name, netInputFcn="netsum")
        for w, name in zip(weights, functions, strict=True)
    )
    fields = {
        "biasConnect": np.array([[b.size > 0] for b in biases]),
        "inputConnect": chain[1:, :1],
        "layerConnect": chain[1:, 1:],
        "outputConnect": chain[-1:, :-1],
        "inputs": cell(port(before, weights[0].shape[1])),
        "outputs": cell(*[NOTHING] * (count - 1), port(after, len(weights[-1]))),
        "layers": cell(*layers).T,
        "b": cell(*biases).T,
    }
    fields["IW"], fields["LW"] = cells(weights)
    links = [struct(delays=delays, weightFcn="dotprod") for _ in weights]
    fields["inputWeights"], fields["layerWeights"] = cells(links)
    record = struct(**fields | changes)
    return instance("network", any=record) if wrapped else MatlabObject(record, "network")
