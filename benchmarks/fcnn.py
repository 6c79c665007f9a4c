"""fcnntrain under both solvers, and fcnnpredict, with NumThreads 2."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import octcompat as oc
from benchmarks.timing import Row, octave_time, python_time

DIGITS_FILE = "examples/data/digits.mat"
CONVERSIONS = {
    "": np.ascontiguousarray,
    "Fortran order": np.asfortranarray,
    "float32": lambda X: X.astype(np.float32),
    "DataFrame": pd.DataFrame,
}


@dataclass(frozen=True)
class Shape:
    rows: int
    features: int
    hidden: tuple[int, ...]
    classes: int
    epochs: int
    activation: str = "relu"
    form: str = ""
    targets: tuple[float, float, float] = (12, 12, 12)  # SGD, L-BFGS, fcnnpredict

    def __str__(self) -> str:
        layers = " ".join(map(str, self.hidden))
        parts = [f"{self.rows:,} x {self.features}", f"[{layers}] {self.activation}", self.form]
        return ", ".join(filter(None, [*parts, f"{self.classes} classes" * (self.classes > 10)]))

    def data(self):
        """Iris, the digits, or else dense random rows labelled by a random linear rule."""
        if (self.rows, self.features) == (150, 4):
            iris = oc.load("fisheriris")
            return (
                "load fisheriris; X = meas; Y = grp2idx (species);",
                iris.meas,
                oc.grp2idx(iris.species),
            )
        if self.form == "digits":
            digits = oc.load(DIGITS_FILE)
            setup = f"""load {DIGITS_FILE}; Y = double (labels(:)) + 1;
              X = double (reshape (images, 64, [])') / 16;"""
            return setup, digits.images.reshape(64, -1, order="F").T / 16, digits.labels + 1.0
        oc.rng(0)
        X = oc.rand(self.rows, self.features) - 0.5
        Y = oc.grp2idx((X @ oc.randn(self.features, self.classes)).argmax(axis=1))
        setup = f"""rng (0); X = rand ({self.rows}, {self.features}) - 0.5;
          [~, Y] = max (X * randn ({self.features}, {self.classes}), [], 2);
          [~, ~, Y] = unique (Y);"""
        return setup + "X = single (X);" * (self.form == "float32"), CONVERSIONS[self.form](X), Y


IRIS = Shape(150, 4, (10,), 3, 100, targets=(40, 35, 12))
DIGITS = Shape(1797, 64, (64, 32), 10, 20, form="digits", targets=(25, 40, 12))
WIDE = Shape(2000, 784, (128,), 10, 5, targets=(35, 40, 12))
SHAPES = [
    IRIS,
    DIGITS,
    WIDE,
    Shape(1797, 64, (64, 32), 10, 20),
    *(
        Shape(3000, 40, (50, 20), 6, 10, name)
        for name in ("linear", "sigmoid", "relu", "tanh", "softmax", "lrelu", "elu", "gelu")
    ),
    Shape(150, 4, (10,), 3, 100, "tanh"),
    Shape(20, 2, (4,), 2, 1000, "sigmoid"),
    Shape(1000, 12, (7,) * 8, 4, 20),
    Shape(1500, 9, (1500,), 5, 5),
    Shape(5000, 30, (40,), 200, 5),
    *(Shape(10_000, 100, (30,), 5, 5, form=form) for form in CONVERSIONS),
    Shape(300_000, 8, (12,), 3, 1),
]
_TRAIN = """rand ('state', 1);
  fcnntrain (X, Y, sizes, name, 'softmax', 2, 0.01, epochs, false, 1, options)"""
_SPLIT = """Mdl = fcnntrain (X, Y, sizes, name, 'softmax', 2, 0.01, 1, false, 1);
  W = cellfun (@(m) m(:,1:end-1), Mdl.LayerWeights, 'UniformOutput', false);
  B = cellfun (@(m) m(:,end), Mdl.LayerWeights, 'UniformOutput', false);"""


def measure_shape(octave, shape: Shape) -> Iterator[Row]:
    setup, X, Y = shape.data()
    sizes, name = list(shape.hidden), shape.activation
    inputs = {"sizes": sizes, "name": name, "epochs": shape.epochs}

    def train(solver, epochs=shape.epochs):
        options = {"Solver": solver}
        return oc.fcnntrain(X, Y, sizes, name, "softmax", 2, 0.01, epochs, False, 1, options, rng=1)

    for solver, title, target in zip(
        ("sgd", "lbfgs"),
        ("SGD, {} epochs", "L-BFGS, up to {} iterations"),
        shape.targets,
        strict=False,
    ):
        theirs = octave_time(octave, _TRAIN, {**inputs, "options": {"Solver": solver}}, setup)
        ours = python_time(lambda solver=solver: train(solver))
        yield Row(
            f"fcnntrain, {title.format(shape.epochs)}",
            str(shape),
            ours,
            {"Octave": theirs},
            {"Octave": target},
        )

    joined = train("sgd", 1).LayerWeights
    W, B = [m[:, :-1] for m in joined], [m[:, -1] for m in joined]
    theirs = octave_time(
        octave, "[p, s] = fcnnpredict (W, B, name, 'softmax', X, 2)", inputs, setup + _SPLIT
    )
    ours = python_time(lambda: oc.fcnnpredict(W, B, name, "softmax", X, 2, nargout=2))
    yield Row("fcnnpredict", str(shape), ours, {"Octave": theirs}, {"Octave": shape.targets[2]})


def measure(octave) -> Iterator[Row]:
    for shape in SHAPES:
        yield from measure_shape(octave, shape)
