"""Marks as slow each test that uses the live Octave, or that slow.txt lists.

`pytest --list-slow` writes that list, so that the tests left over fit in `QUICK_SECONDS`.
"""

import math
import os
from collections import defaultdict
from pathlib import Path

import pytest

LIST = Path(__file__).with_name("slow.txt")
HEADING = "# Left out by -m 'not slow'. Written by: pytest --list-slow"
QUICK_SECONDS = 30  # of processor time, apart from starting up


def function_of(item):
    return item.nodeid.partition("[")[0]


def slowest(seconds, budget):
    """The functions to leave out, dearest per case first, for the rest to fit in the budget."""
    total, chosen = 0, []
    for name in sorted(seconds, key=lambda name: sum(seconds[name]) / len(seconds[name])):
        if total + sum(seconds[name]) <= budget:
            total += sum(seconds[name])
        else:
            chosen.append(name)
    return sorted(chosen)


class Marker:
    @pytest.hookimpl(tryfirst=True)  # before -m reads the marks
    def pytest_collection_modifyitems(self, items):
        listed = set(LIST.read_text("utf-8").splitlines())
        for item in items:
            if uses_octave(item) or function_of(item) in listed:
                item.add_marker(pytest.mark.slow)


def uses_octave(item_or_request):
    return not {"octave", "recorder"}.isdisjoint(item_or_request.fixturenames)


class Timer:
    def __init__(self):
        self.seconds = defaultdict(list)

    def pytest_sessionstart(self, session):
        options = session.config.option
        if options.file_or_dir or options.keyword or options.markexpr or options.numprocesses:
            raise pytest.UsageError("--list-slow times every test, so give no path, -k, -m or -n.")

    def pytest_collection_modifyitems(self, items):
        items[:] = [i for i in items if not (uses_octave(i) or i.get_closest_marker("slow"))]

    @pytest.fixture(autouse=True)
    def _notice_octave(self, request):
        yield
        if uses_octave(request):  # asked for while it ran
            self.seconds[function_of(request.node)].append(math.inf)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        started = sum(os.times()[:4])  # not the clock, which a busy machine stretches
        result = yield
        self.seconds[function_of(item)].append(sum(os.times()[:4]) - started)
        return result

    def pytest_sessionfinish(self, exitstatus):
        if exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            lines = [HEADING, *slowest(self.seconds, QUICK_SECONDS), ""]
            LIST.write_text("\n".join(lines), "utf-8", newline="\n")
