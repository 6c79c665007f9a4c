"""Every Python example runs: those of each page in order, and those in docstrings."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import matplotlib
import pytest

import octcompat
from octcompat.cli import main
from octcompat.parity import compare
from tests.interpreter import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    importlib.import_module(found.name)
    for found in pkgutil.walk_packages(octcompat.__path__, "octcompat.")
    if not found.name.endswith("__main__") and "._engine." not in found.name
]


def code_blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("Agg")
    yield
    importlib.import_module("matplotlib.pyplot").close("all")


@pytest.mark.filterwarnings("ignore:.*non-interactive")
@pytest.mark.parametrize("page", list(filter(code_blocks, PAGES)), ids=lambda page: page.name)
def test_page(page, request):
    blocks, namespace = code_blocks(page), {}
    if "octcompat.parity" in "".join(blocks):
        request.getfixturevalue("octave")
    for block in blocks:
        exec(compile(block, str(page), "exec"), namespace)


def test_both_sides_of_the_guides_example_give_the_same_bits(octave):
    page = ROOT / "docs" / "porting.md"
    (theirs,), namespace = code_blocks(page, "octave"), {}
    exec(code_blocks(page)[0], namespace)
    report = compare(namespace["score"], octave.run(theirs, {}, "score"))
    assert report, str(report)


def test_the_readme_shows_a_real_port():
    pair = ROOT / "tests" / "port" / "pairs" / "network"
    for language, suffix in (("octave", ".m"), ("python", ".py")):
        assert code_blocks(PAGES[0], language) == [pair.with_suffix(suffix).read_text("utf-8")]


def test_the_page_on_porting_shows_a_real_port_and_its_report(octave, capsys):
    page = ROOT / "docs" / "port.md"
    Path("lab.m").write_text(code_blocks(page, "octave")[0])
    assert main(["port", "lab.m"]) == 2
    report, notice = capsys.readouterr()
    assert code_blocks(page, "text") == [f"$ octcompat port lab.m\n{notice}{report}"]
    assert code_blocks(page) == [Path("lab.py").read_text()]


@pytest.mark.parametrize(
    "example",
    [
        found
        for module in MODULES
        for found in doctest.DocTestFinder().find(module)
        if found.examples
    ],
    ids=lambda example: example.name,
)
def test_docstring(example, request):
    if ".parity" in example.name:
        request.getfixturevalue("octave")
    example.globs = {**example.globs, **{n: getattr(octcompat, n) for n in octcompat.__all__}}
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example).failed == 0


def test_reference_covers_every_public_name():
    text = "".join(page.read_text() for page in (ROOT / "docs" / "reference").glob("*.md"))
    listed = set(re.findall(r"^::: octcompat\.(\w+)$", text, re.M))
    assert set(octcompat.__all__) - listed <= set(octcompat.plot.__all__)


@pytest.mark.parametrize(
    ("page", "module"), [("core", "core"), ("core", "general"), ("figures", "plot.figures")]
)
def test_reference_covers_the_tables_of_functions(page, module):
    hook = runpy.run_path(str(ROOT / "scripts" / "reference_tables.py"))["on_page_markdown"]
    text = hook((ROOT / "docs" / "reference" / f"{page}.md").read_text("utf-8"))
    for row in importlib.import_module(f"octcompat.{module}").FUNCTIONS.values():
        assert f"\n| `{row.attribute}` | " in text


def test_the_readme_repeats_the_recorded_speeds():
    readme, page = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("README.md", "docs/performance.md")
    )
    rows = re.findall(r"^\| (\w+, [\d,]+ x \d+, \[[\d ]+\]) \| (.*) \|$", readme, re.M)
    assert len(rows) == 3
    for shape, ratios in rows:
        recorded = re.findall(rf"\| {re.escape(shape)} relu \|.* (\S+) \|$", page, re.M)
        assert ratios.split(" | ") == recorded
