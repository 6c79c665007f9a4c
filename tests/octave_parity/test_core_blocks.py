"""The test blocks that Octave has for the functions of `core`, read from the installed Octave."""

import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from octcompat import core
from tests.octave_parity import core_calls
from tests.octave_parity.upstream import split_blocks

PAGE = Path(__file__).parents[2] / "docs" / "core.md"
TOPICS = {
    "operators": "operators",
    "indexing": "indexing",
    "elementwise": "each element",
    "reductions": "along a dimension",
    "statistics": "statistics",
    "linalg": "linear algebra",
    "signals": "signals, polynomials",
    "integers": "bits, bases, primes",
    "arrays": "arrays",
    "sets": "sets",
    "containers": "cells, structs, functions",
    "strings": "text",
    "formatting": "numbers as text",
    "maps": "maps",
    "scanning": "patterns, scanning",
    "showing": "display",
    "environment": "printing, files, time, errors, draws",
    "draws": "gamma and exponential draws",
    "session": "keyboard, folders, dates",
    "optimization": "minima, roots",
    "toolboxes": "statistics package, networks, images",
    "tables": "tables",
    "categoricals": "categoricals, strings",
    "objects": "objects",
}
COLUMNS = {
    "identical": "identical",
    "rounding": "within the tolerance",
    "known difference": "known difference",
    "refused": "not here",
    "other message": "other words",
    "accepted": "answered",
}


def topic(row):
    return Path(row.call.__wrapped__.__code__.co_filename).stem


UNREPEATABLE = ("environment", "draws", "session", "optimization", "maps")
# These depend on files, the clock or the state of the session, and have tests of their own.
NOT_REPLAYED = {
    *(name for name, row in core.FUNCTIONS.items() if topic(row) in UNREPEATABLE),
    *core.registry.NEEDS_STATISTICS,
    *(name for name, row in core.FUNCTIONS.items() if topic(row) in ("tables", "objects")),
    *core_calls.words("pkg categories countcats removecats isundefined"),
    *core_calls.words(
        "fscanf fread fwrite fseek frewind ftell textread imread speye spdiags spones"
    ),
    *core_calls.words("format disp display"),
    *core_calls.words("feval func2str str2func optimset optimget sparse full  issparse"),
}
_SOURCES = """
texts = cell (size (names));
tests = __octave_config_info__ ("octtestsdir");
for k = 1:numel (names)
  file = which (names{k});
  if (! isempty (file) && ! endsWith (file, ".m"))
    file = fullfile (tests, [file "-tst"]);
  end
  texts{k} = [file " "](1:max (end - 1, 1));
end
texts(strcmp (names, "sprintf")) = fullfile (tests, "fixed", "io.tst");
[files, ~, home] = unique (texts);
texts = repmat ({" "}, size (files));
for k = find (isfile (files(:)'))
  texts{k} = fileread (files{k});
end
"""
_BLOCK = """
clear -variables -exclusive calls__ tag__ folder__ warnings__ blocks__ {shared}
tag__ = {number}; rand ("state", {number}); randn ("state", {number});
try, eval (blocks__{{{number} + 1}}); end
"""
_SHIM = """function varargout = spy_{0} (varargin)
  [varargout{{1:max (nargout, 1)}}] = spy__ ("{0}", varargin{{:}});
end
"""
# Blocks that reach outside, take long, or need what `core` does not have.
_SKIPPED = re.compile(
    r"sparse|sprand|speye|\bf(open|printf)|system|figure|inline|1e[6-9]\b.*\)\);$|\bdbst"
)


def logged_calls(octave):
    """Each call that a file's blocks make to the functions that the file defines."""
    names = sorted(set(core.FUNCTIONS) - NOT_REPLAYED)
    with core_calls.without_packages(octave):
        texts, homes = octave.run(_SOURCES, {"names": names}, ["texts", "home"])
        files = {f"spy_{name}.m": _SHIM.format(name) for name in names}
        script, codes = ["load given.bin"], core.Cell()
        for home, text in enumerate(texts, 1):
            own = "|".join(name for name, k in zip(names, homes, strict=True) if k == home)
            calls = re.compile(rf"(?<![\w.@\"'])({own})(?= ?\()")
            for block in split_blocks(text):
                is_run = block.kind in ("test", "error", "warning", "shared")
                if (
                    is_run
                    and not _SKIPPED.search(block.code)
                    and (calls.search(block.code) or block.kind == "shared")
                ):
                    script.append(_BLOCK.format(number=len(codes), shared=" ".join(block.shared)))
                    codes.append(calls.sub(r"spy_\1", block.code))
        return core_calls.read(core_calls.run(octave, "".join(script), files, {"blocks__": codes}))


@pytest.fixture(scope="module")
def verdicts(octave):
    calls = filter(core_calls.can_replay, logged_calls(octave))
    return [(call, *core_calls.judge(call)) for call in calls]


@pytest.mark.slow
def test_nothing_is_unexplained(verdicts):
    assert len(verdicts) > 5000
    assert not [said for _, outcome, said in verdicts if outcome == "different"]


def check_part(name, text, request):
    part = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end of {name} -->)", re.DOTALL)
    if request.config.getoption("--record"):
        PAGE.write_text(part.sub(lambda _: text, PAGE.read_text("utf-8")), "utf-8")
    assert part.search(PAGE.read_text("utf-8"))[0] == text, "run with --record"


def line(*cells):
    return "| " + " | ".join(map(str, cells)) + " |\n"


@pytest.mark.slow
def test_the_documented_counts_are_true(octave, verdicts, request):
    setting = f"Calls, with Octave {octave.versions['Octave']}:"
    if setting not in PAGE.read_text("utf-8") and not request.config.getoption("--record"):
        pytest.skip("the documented counts are for another Octave")
    counts = defaultdict(Counter)
    for call, outcome, _ in verdicts:
        # Whether such a call happens to keep every bit depends on the machine.
        is_loose = outcome == "identical" and call.error is None and core_calls.may_round(call)
        counts[topic(core.FUNCTIONS[call.name])]["rounding" if is_loose else outcome] += 1
    rows = {title: counts[name] for name, title in TOPICS.items() if name in counts}
    rows["all"] = sum(counts.values(), Counter())
    text = f"{setting}\n\n" + line("topic", "all", *COLUMNS.values()) + "|---" + "|--:" * 7 + "|\n"
    for title, counted in rows.items():
        text += line(title, counted.total(), *(counted[outcome] for outcome in COLUMNS))
    check_part("counts", text, request)


def test_the_documented_functions_are_those_that_there_are(request):
    text = line("topic", "functions") + "|---|---|\n"
    for name, title in TOPICS.items():
        found = [row.attribute for row in core.FUNCTIONS.values() if topic(row) == name]
        text += line(title, f"`{' '.join(found)}`")
    assert {topic(row) for row in core.FUNCTIONS.values()} == set(TOPICS)
    check_part("functions", text, request)
