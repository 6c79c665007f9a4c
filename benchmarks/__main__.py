"""Print every timing, as a table: `python -m benchmarks [AREA ...]`."""

import argparse
import importlib
import pkgutil
import statistics
from dataclasses import replace

import benchmarks
from benchmarks.timing import Row, duration, times
from octcompat.parity import Octave

AREAS = [
    module.name
    for module in pkgutil.iter_modules(benchmarks.__path__)
    if module.name not in ("__main__", "summary", "timing")
]


def speed_up(row: Row, peer: str) -> str:
    ratio = row.ratio(peer)
    text = times(ratio)
    missed = ratio < row.targets.get(peer, 0)
    return f"{text} (target {row.targets[peer]:g}x)" if missed else text


def line(row: Row) -> str:
    octave = speed_up(row, "Octave") if "Octave" in row.peers else ""
    others = ", ".join(f"{speed_up(row, peer)} {peer}" for peer in row.peers if peer != "Octave")
    return f"| {row.job} | {row.input} | {duration(row.ours)} | {octave} | {others} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="AREA", help=f"any of {', '.join(AREAS)}")
    parser.add_argument("--targets", action="store_true", help="mark rows that miss our targets")
    parser.add_argument("--summary", action="store_true", help="the rows of docs/performance.md")
    parser.add_argument("--record", action="store_true", help="with --summary: refill that page")
    options = parser.parse_args()
    if options.summary and options.areas:
        parser.error("--summary takes no areas")
    if options.record and not options.summary:
        parser.error("--record needs --summary")
    if options.summary:
        with Octave() as octave:
            importlib.import_module("benchmarks.summary").report(octave, options.record)
        return
    chosen = options.areas or AREAS
    if unknown := set(chosen) - set(AREAS):
        parser.error(f"unknown area: {', '.join(unknown)}")
    print(
        "| job | input | octcompat | beside Octave | beside Python peers |\n|---|---|--:|--:|---|"
    )
    ratios = {}
    with Octave() as octave:
        for area in chosen:
            for row in importlib.import_module(f"benchmarks.{area}").measure(octave):
                print(line(row if options.targets else replace(row, targets={})), flush=True)
                if "Octave" in row.peers:
                    ratios.setdefault(area, []).append(row.ratio("Octave"))
    if ratios:
        print("\n| area | rows beside Octave | lowest | median |\n|---|--:|--:|--:|")
        for area, found in (ratios | {"all": [r for rs in ratios.values() for r in rs]}).items():
            print(
                f"| {area} | {len(found)} | {min(found):.1f}x | {statistics.median(found):.1f}x |"
            )


main()
