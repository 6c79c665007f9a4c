"""Watching a fit: validation with early stopping, `Verbose` lines and the progress bar."""

import math
from collections.abc import Callable

import numpy as np

from octcompat._engine.batch import BatchPass
from octcompat._engine.network import Network
from octcompat._engine.problem import History, Problem
from octcompat.models.inputs.options import Parameters


class Validation:
    """Scores held-out rows, remembers the best weights and runs out of patience."""

    def __init__(
        self, network: Network, problem: Problem, parameters: Parameters, threads: int
    ) -> None:
        self.frequency = parameters.ValidationFrequency
        self._patience = parameters.ValidationPatience
        self._network = network
        self._pass = BatchPass(network, problem, threads, problem.shares())
        self._best_parameters = network.parameters.copy()
        self.best_iteration, self._best_loss = 0, math.inf
        self.losses: dict[int, float] = {}
        self.checks: dict[int, int] = {}  # how many in a row have failed to improve
        self._failures = 0

    @property
    def exhausted(self) -> bool:
        return self._failures > 0 and self._failures >= self._patience

    def check(self, iteration: int) -> None:
        loss = self._pass.score()[0]
        if loss < self._best_loss:
            self.best_iteration, self._best_loss, self._failures = iteration, loss, 0
            self._best_parameters[:] = self._network.parameters
        else:
            self._failures += 1
        self.losses[iteration], self.checks[iteration] = loss, self._failures

    def restore_best(self) -> None:
        if self.best_iteration:
            self._network.parameters[:] = self._best_parameters


class Monitor:
    """The observer of one fit. `report` takes the iterations done, and says whether to give up."""

    def __init__(
        self,
        parameters: Parameters,
        validation: Validation | None,
        report: Callable[[int], bool],
    ) -> None:
        self.validation, self._report = validation, report
        self._print_every = parameters.VerboseFrequency if parameters.Verbose else 0
        self.every = math.gcd(self._print_every, validation.frequency if validation else 0) or None
        self._is_classifier = parameters.Type == "classification"
        self._seen = 0
        self._has_header = False

    def __call__(self, history: History) -> bool:
        iteration = len(history.loss)
        if iteration > self._seen:
            self._seen = iteration
            if self.validation and iteration % self.validation.frequency == 0:
                self.validation.check(iteration)
            if self._print_every and iteration % self._print_every == 0:
                self._print(history)
        return self._report(iteration) or bool(self.validation and self.validation.exhausted)

    def finish(self, history: History) -> None:
        """Judge the last iteration too, then put the best weights back."""
        last = len(history.loss)
        if self.validation and last and last not in self.validation.losses:
            self.validation.check(last)
        if self._print_every and last and (last > self._seen or last % self._print_every):
            self._print(history)
        if self.validation:
            self.validation.restore_best()

    def _print(self, history: History) -> None:
        iteration = len(history.loss)
        row: dict[str, float] = {"Iteration": iteration, "Train Loss": history.loss[-1]}
        if len(history.gradient):
            row |= {"Gradient": history.gradient[-1], "Step": history.step[-1]}
        elif self._is_classifier:
            row["Train Accuracy"] = history.accuracy[-1]
        if self.validation:
            row["Validation Loss"] = self.validation.losses.get(iteration, np.nan)
            row["Validation Checks"] = self.validation.checks.get(iteration, np.nan)
        widths = {name: max(len(name), 11) for name in row}
        if not self._has_header:
            print(" | ".join(f"{name:>{width}}" for name, width in widths.items()))
            self._has_header = True
        print(" | ".join(f"{row[name]:>{width}.6g}" for name, width in widths.items()), flush=True)
