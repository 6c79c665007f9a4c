"""Training by easy.mlp's variant of Adam."""

import copy
import dataclasses
from typing import Any

import numpy as np

from octcompat._engine.adam import Adam, AdamSettings
from octcompat._engine.batch import BatchPass
from octcompat._engine.codes import Activation
from octcompat._engine.problem import Problem
from octcompat._engine.threads import available_cores
from octcompat._octave.checks import Checks
from octcompat._octave.errors import warn
from octcompat._octave.limits import require_memory
from octcompat._octave.values import Floats
from octcompat._training.progress import Progress
from octcompat._training.solving import divergence_notice
from octcompat.mlp.model import MLP, TASKS, engine_network, require_mlp

_EPSILON = 1e-6


def train(network: MLP, epochs: int = 1000) -> MLP:
    """Return the network after `epochs` more epochs. The argument is left as it was.

    Batches are consecutive training rows, never reshuffled, so nothing is drawn and 3 epochs
    followed by 4 give the same bits as 7. This Adam differs from the textbook's: a batch's
    gradient is divided by the number of training rows, the bias corrections count epochs and not
    steps, and epsilon (1e-6) is added outside the square root.
    """
    check = Checks("train")
    require_mlp(check, network)
    if not len(network.X_train):
        raise check.error("a compact network keeps no rows to train on.")
    epochs = check.count("epochs", epochs, least=0)
    require_memory("train", "the history of so many epochs", 96 * epochs)
    trainer = _Trainer(network)
    scores = np.full((epochs, 2, 2), np.nan)  # by epoch: training and validation; loss and accuracy
    with Progress("train", epochs) as progress:
        for done in range(epochs):
            trainer.run_epoch(network.epochs + done + 1, scores[done])
            progress.report(done + 1)
            if np.isnan(scores[done, 0, 0]):
                trainer.engine.parameters[:] = scores[done] = np.nan
                epoch = network.epochs + done + 1
                warn(f"train: {divergence_notice('epoch', epoch, 'Lower learning_rate.')}")
                break
    histories: dict[str, Any] = {}
    for column, (part, scorer) in enumerate(zip(("train", "valid"), trainer.scorers, strict=False)):
        added = {"loss": 0, "accuracy": 1} if network.type == "classification" else {"loss": 0}
        for kind, place in added.items():
            name = f"{part}_{kind}"
            histories[name] = np.append(
                getattr(network, name), scores[:, column, place] / scorer.rows
            )
    return dataclasses.replace(
        copy.deepcopy(network, {id(network.activation): network.activation}),
        LayerWeights=trainer.engine.matrices(),
        first_moment=trainer.engine.matrices(trainer.adam.first),
        second_moment=trainer.engine.matrices(trainer.adam.second),
        **histories,
    )


class _Trainer:
    def __init__(self, network: MLP) -> None:
        task, threads = TASKS[network.type], available_cores()
        self.engine = engine = engine_network(network, Activation.LINEAR)
        settings = AdamSettings(
            network.learning_rate, network.momentum_beta, network.rmsprop_beta, _EPSILON
        )
        self.adam = Adam(engine, settings)
        for layer in range(len(network.LayerWeights)):
            engine.matrix(layer, self.adam.first)[:] = network.first_moment[layer]
            engine.matrix(layer, self.adam.second)[:] = network.second_moment[layer]
        parts = (network.X_train, network.Y_train), (network.X_valid, network.Y_valid)
        problems = [Problem(X, Y, task.loss) for X, Y in parts if len(X)]
        self.scorers = [BatchPass(engine, problem, threads) for problem in problems]
        self.size = network.batch_size
        self.batches = BatchPass(engine, problems[0], threads, rows=self.size)
        self.scale = task.gradient_scale / self.batches.rows

    def run_epoch(self, epoch: int, totals: Floats) -> None:
        batches = self.batches
        for start in range(0, batches.rows, self.size):
            batches.differentiate(start, min(start + self.size, batches.rows), self.scale)
            self.adam.step(batches.gradient, epoch)
        for part, scorer in enumerate(self.scorers):
            totals[part] = scorer.score()
