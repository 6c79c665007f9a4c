"""Plain text, CSV and workbooks, beside Octave and pandas.

Before version 3.1, pandas' default parser does not round exactly, which favours it here.
"""

import contextlib
import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import octcompat as oc
from benchmarks.timing import Row, octave_time, python_time


def measure(octave) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    small = pd.DataFrame(oc.load("fisheriris").meas).add_prefix("x")
    large = pd.DataFrame(rng.standard_normal((20_000, 10))).add_prefix("x")
    mixed = large.round(3).mask(large > 2).assign(x0=rng.choice(["red", "green", "blue"], 20_000))
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for label, table in {"150 x 4": small, "20,000 x 10": large}.items():
            yield from _numbers(octave, label, table)
        mixed.to_csv("a.csv", index=False, na_rep="NaN")  # Octave drops empty fields
        label = "20,000 x 10 CSV, with labels and gaps"
        yield _row(octave, oc.readtable, label, "a.csv", "readtable ('a.csv')", pd.read_csv)
        words = rng.choice(["red", "green", "blue", "dark,", "light", "12"], (100_000, 8))
        notes = pd.DataFrame(
            {"note": list(map(" ".join, words)), "kind": rng.choice(["a", "b"], 100_000), "x": 0.5}
        )
        notes.rename("u{}".format).to_csv("a.csv", index_label="id")
        yield _row(octave, oc.readtable, "100,000 x 4 CSV of text", "a.csv", None, pd.read_csv)
        large.to_csv("a.csv", index=False, sep=";", decimal=",")
        peer = partial(pd.read_csv, sep=";", decimal=",")
        yield _row(octave, oc.readtable, "20,000 x 10, decimal commas", "a.csv", None, peer)
        pd.concat([large] * 8).to_csv("a.csv", index=False, lineterminator="\r\n")
        yield _row(
            octave, oc.readtable, "160,000 x 10 CSV, from Windows", "a.csv", None, pd.read_csv
        )
        peer = partial(pd.read_excel, engine="calamine")
        for label, table in {"150 x 4": small, "2,000 x 10": large[:2000]}.items():
            table.to_excel("a.xlsx", index=False)
            yield _row(
                octave, oc.readtable, f"{label} .xlsx", "a.xlsx", "readtable ('a.xlsx')", peer
            )


def _numbers(octave, label, table) -> Iterator[Row]:
    for kind, separator in {"CSV": ",", "text": " "}.items():
        table.to_csv("a.txt", index=False, header=False, sep=separator)
        peer = partial(pd.read_csv, header=None, sep=separator)
        yield _row(octave, oc.load, f"{label} {kind}", "a.txt", "load ('a.txt')", peer)
    table.mask(table > table.quantile(0.9)).to_csv("a.csv", index=False, header=False)
    peer = partial(pd.read_csv, header=None)
    yield _row(octave, oc.readmatrix, f"{label} CSV, with gaps", "a.csv", "csvread ('a.csv')", peer)
    table.to_csv("a.csv", index=False)
    for read, code in {
        oc.readmatrix: "csvread ('a.csv', 1, 0)",
        oc.readtable: "readtable ('a.csv')",
    }.items():
        yield _row(octave, read, f"{label} CSV", "a.csv", code, pd.read_csv)


def _row(octave, read, label, name, code, peer) -> Row:
    peers = {"Octave": octave_time(octave, f"x = {code}")} if code else {}
    peers["pandas"] = python_time(lambda: peer(name))
    return Row(read.__name__, label, python_time(lambda: read(name)), peers)
