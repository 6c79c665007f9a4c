import io
import sys
from types import SimpleNamespace

import pytest

import octcompat as oc
from octcompat._training import progress
from tests.models.helpers import assert_same_network


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown_on(monkeypatch, stream, action, delay=0):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "DELAY_SECONDS", delay)
    action()
    return stream.getvalue()


@pytest.mark.parametrize("solver", ["lbfgs", "sgd"])
def test_a_long_fit_shows_a_bar_on_a_terminal_and_gives_the_same_bits(monkeypatch, X, Y, solver):
    models = []

    def fit():
        models.append(oc.fitcnet(X, Y, Solver=solver, IterationLimit=20, rng=1))

    assert shown_on(monkeypatch, io.StringIO(), fit) == ""
    assert shown_on(monkeypatch, Terminal(), fit, delay=3600) == ""
    shown = shown_on(monkeypatch, Terminal(), fit)
    assert "fitcnet: " in shown
    assert "/20 " in shown
    assert_same_network(models[0], models[2])


def test_crossval_has_one_bar_for_all_folds(monkeypatch, classifier):
    shown = shown_on(monkeypatch, Terminal(), lambda: classifier.crossval(KFold=3))
    assert "crossval: " in shown
    assert "/30 " in shown
    assert "fitcnet" not in shown


def test_no_bar_interrupts_printed_lines(monkeypatch, X, Y):
    assert shown_on(monkeypatch, Terminal(), lambda: oc.fitcnet(X, Y, Verbose=1)) == ""


@pytest.mark.parametrize(("shell", "visible"), [(SimpleNamespace(kernel=1), True), (None, False)])
def test_a_notebook_counts_as_someone_watching(monkeypatch, shell, visible):
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    assert progress.Progress("fit", 1).visible == visible
