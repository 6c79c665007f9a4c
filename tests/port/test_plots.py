"""The plain form of a script draws what its general form draws."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from octcompat.port.check import run_python
from octcompat.port.emit.modules import Emitter
from octcompat.port.trials import Settings, Trials
from tests.port.figure_contents import contents

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*non-interactive")]
MIXED = "area bar cla errorbar figure grid legend mesh plot plot3 plotyy set subplot title ylim"
SCRIPTS = Path(__file__).with_name("figures")


@pytest.fixture(autouse=True)
def _no_windows(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "pause", bool)
    with plt.rc_context():
        yield
    plt.close("all")


def ported(path):
    """The general and the plain form, of which the first attempt must have passed its check."""
    trials = Trials([path], Settings())
    trials.watch()
    trials.simplify()
    (trial,) = trials.trials
    assert (trial.run.failure, trial.stage, trial.repairs) == (None, 0, 0)
    return Emitter(trials.program).modules()[trial.script].text, trials.modules[trial.script].text


def drawn(text):
    plt.close("all")
    exec(text, {})
    return contents()


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("everyday", ""),
        ("rounds", "hold plot stem"),
        ("mixed", MIXED),
    ],
    ids=["everyday", "rounds", "mixed"],
)
def test_both_forms_draw_the_same(name, kept, tmp_path):
    general, plain = ported(Path(shutil.copy(SCRIPTS / f"{name}.m", tmp_path)))
    assert sorted(set(re.findall(r"figures\.(\w+)", plain))) == kept.split()
    assert plain.endswith("plt.show()\n")
    expected = drawn(general)
    assert all(
        any(axes["lines"] or axes["images"] or axes["collections"] for axes in one[:1])
        for one in expected
    )
    assert drawn(plain) == expected


def test_a_replaced_plot_stays_in_a_figure_of_its_own(tmp_path):
    (script := tmp_path / "twice.m").write_text("plot ([1 2]); title ('a'); plot ([3 4]); x = 1;")
    general, plain = ported(script)
    first, second = drawn(plain)
    assert (first[0]["labels"][0], [second]) == ("a", drawn(general))


def test_the_check_draws_a_long_loop_only_in_part(tmp_path):
    text = "f = figure; for k = 1:5000, clf; subplot (1, 2, 1); plot (k, k); drawnow; end"
    (script := tmp_path / "loop.m").write_text(text)
    plain = ported(script)[1]
    assert "plt.clf()" in plain
    counting = f"{plain}\nlast = plt.gca().lines[0].get_xdata()[0]"
    run = run_python(script, {"loop.py": counting}, timeout=60, draws=False, samples=True)
    assert (run.variables["k"], run.variables["last"]) == (5000, 2)
