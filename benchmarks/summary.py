"""The rows of docs/performance.md, and its chart."""

import contextlib
import importlib.metadata
import platform
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import llvmlite.binding
import matplotlib.pyplot as plt

import octcompat as oc
from benchmarks import fcnn, peers, startup
from benchmarks.timing import Row, duration, octave_time, python_time, times
from octcompat import core
from octcompat._engine.threads import available_cores

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
CHART = PAGE.parent / "images" / "performance.png"
BEGIN, END = "<!-- measured: begin -->", "<!-- measured: end -->"
COLOURS = {"Octave": "#0072b2", "JAX": "#e69f00", "scikit-learn": "#009e73"}
PACKAGES = "NumPy", "Numba", "scikit-learn", "JAX", "Optax"
# Each shape's name, and the most iterations of its fitcnet.
NETWORKS = {fcnn.IRIS: ("iris", 1000), fcnn.DIGITS: ("digits", 1000), fcnn.WIDE: ("random", 10)}


def _networks(octave) -> Iterator[Row]:
    for shape, (name, limit) in NETWORKS.items():
        label = f"{name}, {replace(shape, form='')}"
        for row in fcnn.measure_shape(octave, shape):
            yield replace(row, input=label)
        yield replace(_fitcnet(octave, shape, limit), input=label)


def _fitcnet(octave, shape, limit) -> Row:
    setup, X, Y = shape.data()
    sizes = list(shape.hidden)
    code = f"rng (1); fitcnet (X, Y, 'LayerSizes', {sizes}, 'IterationLimit', {limit})"
    ours = python_time(lambda: oc.fitcnet(X, Y, LayerSizes=sizes, IterationLimit=limit, rng=1))
    job = "fitcnet" if limit == 1000 else f"fitcnet, {limit} iterations"
    return Row(job, "", ours, {"Octave": octave_time(octave, code, setup=setup)})


def _everyday(octave) -> Iterator[Row]:
    setup = "x = randn (2000, 1000); s = rand (1e5, 1); y = randi (2, 1e5, 1); A = rand (3)"
    x, s, y, A = oc.randn(2000, 1000), oc.rand(100_000, 1), oc.randi(2, 100_000, 1), oc.rand(3)
    matrix = "2,000 x 1,000 matrix"
    jobs = [
        ("randn", matrix, "z = randn (2000, 1000)", lambda: oc.randn(2000, 1000)),
        ("perfcurve", "100,000 rows", "[a, b, c, d] = perfcurve (y, s, 1)",
         lambda: oc.perfcurve(y, s, 1, nargout=4)),
        ("load, text", matrix, "z = load ('theirs')", lambda: oc.load("theirs")),
        ("save, binary", matrix, "save -binary new x", lambda: oc.save("ours", {"x": x}, "binary")),
        ("A * A", "3 x 3", "z = A * A", lambda: core.mtimes(A, A)),
    ]  # fmt: skip
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for job, label, code, ours in jobs:
            saving = "; save theirs x" if "theirs" in code else ""
            theirs = octave_time(octave, code, setup=setup + saving)
            python_time(ours)  # a loop may be compiled part of the way through this
            yield Row(job, label, python_time(ours), {"Octave": theirs})


def measure(octave) -> Iterator[Row]:
    yield from startup.lesson()
    yield from _networks(octave)
    for shape in fcnn.SHAPES:
        if shape.activation == "softmax":  # the network that gains least
            yield next(fcnn.measure_shape(octave, shape))
    yield from _everyday(octave)
    yield peers.beside_scikit_learn()
    yield from peers.beside_jax([peers.JAX_SHAPES[0], peers.JAX_SHAPES[-1]])


def table(rows: list[Row]) -> str:
    lines = ["| job | input | octcompat | peer | its time | ratio |", "|---|---|--:|---|--:|--:|"]
    for row in rows:
        ((peer, seconds),) = row.peers.items()
        cells = duration(row.ours), peer, duration(seconds), times(row.ratio(peer))
        lines.append(f"| {' | '.join((row.job, row.input, *cells))} |")
    return "\n".join(lines)


def machine(octave) -> str:
    processor, versions = platform.machine(), [f"Python {platform.python_version()}"]
    with contextlib.suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    for name in PACKAGES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions.append(f"{name} {importlib.metadata.version(name)}")
    code = "v = [version() ' with statistics ' pkg('list', 'statistics'){1}.version];"
    return (
        f"Measured on {available_cores()} cores: {processor} "
        f"(`{llvmlite.binding.get_host_cpu_name()}`), under {platform.system()}.\n"
        f"{', '.join(versions)},\nand Octave {octave.run(code, {}, 'v')}."
    )


def draw(rows: list[Row]) -> None:
    figure, axes = plt.subplots(figsize=(9, 0.9 + 0.27 * len(rows)), layout="constrained")
    ratios = [row.ratio(*row.peers) for row in rows]
    for peer, colour in COLOURS.items():
        if places := [place for place, row in enumerate(rows) if peer in row.peers]:
            lengths = [ratios[place] - 1 for place in places]
            axes.barh(places, lengths, 0.7, left=1, color=colour, label=f"beside {peer}")
    for place, ratio in enumerate(ratios):
        axes.annotate(
            times(ratio), (ratio, place), (3 if ratio >= 1 else -3, 0),
            textcoords="offset points", ha="left" if ratio >= 1 else "right", va="center",
        )  # fmt: skip
    axes.set_yticks(range(len(rows)), [f"{row.job}: {row.input}" for row in rows], fontsize=9)
    axes.set(xscale="log", xlim=(min(*ratios, 1) / 3.5, max(ratios) * 2.2))
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="times as fast as the peer (log scale)")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.grid(axis="x", alpha=0.4)
    axes.set_axisbelow(True)
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False, fontsize=9)
    figure.savefig(CHART, dpi=100)


def report(octave, record: bool) -> None:
    print(about := machine(octave), flush=True)
    rows = list(measure(octave))
    print(f"\n{table(rows)}")
    if record:
        draw(rows)
        page = PAGE.read_text("utf-8")
        before, after = page[: page.index(BEGIN)], page[page.index(END) :]
        PAGE.write_text(f"{before}{BEGIN}\n\n{table(rows)}\n\n{about}\n\n{after}", "utf-8")
