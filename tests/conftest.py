import importlib.util
import sys

import pytest
from hypothesis import settings

import octcompat as oc
from octcompat.io._subsystem import _import_mat_io
from pytest_octcompat import octave  # noqa: F401 - also where the plugin is not installed
from tests import slow

if importlib.util.find_spec("matio"):  # before a test's own import of it changes pandas' settings
    _import_mat_io()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--record",
        action="store_true",
        help="rewrite the selected modules' recordings from the live Octave",
    )
    parser.addoption(
        "--list-slow",
        action="store_true",
        help="time the tests that carry no slow mark, and rewrite tests/slow.txt",
    )


def pytest_configure(config):
    config.pluginmanager.register(
        slow.Timer() if config.getoption("--list-slow") else slow.Marker()
    )


@pytest.fixture(autouse=True)
def _seeded():
    """From some seeds a fit fails and warns, which is an error here."""
    oc.rng(1, dialect="octave")
    if environment := sys.modules.get("octcompat.core.environment"):
        environment.state.silenced.clear()  # a script may have said `warning off`


@pytest.fixture(scope="session")
def recorder(request):
    """A second Octave, in which scripts are recorded."""
    from octcompat.parity.scripts.recorder import Recorder

    request.getfixturevalue("octave")  # skips or fails where there is none
    with Recorder() as session:
        yield session


@pytest.fixture
def unseeded_gammas(monkeypatch):
    """`randg` and `rande` follow `rng`, whatever seed another test gave them."""
    from octcompat._random.gamma import RANDE, RANDG

    for source in RANDE, RANDG:
        monkeypatch.setattr(source, "_follows", True)
