"""What importing the package gives, and what it costs."""

import pkgutil
import re

import pytest

import octcompat as oc
from octcompat import _advice
from tests.interpreter import run_python

PUBLIC_NAMES = """
ClassificationNeuralNetwork ClassificationPartitionedModel CompactClassificationNeuralNetwork
CompactRegressionNeuralNetwork ConfusionMatrixChart FunctionHandle MatlabObject OctaveError
OctaveWarning RegressionNeuralNetwork RegressionPartitionedModel ShallowNetwork Stream StructArray
compact confusionchart
confusionmat crossval cvpartition datasample dividerand edge fcnnpredict fcnntrain fitcnet fitrnet
grp2idx gscatter
hyperparameters kfoldEdge kfoldLoss kfoldMargin kfoldPredict kfoldfun load loadmodel loss margin
normrnd partialDependence perfcurve plotPartialDependence predict rand randi randn randperm
randsample readmatrix readtable repartition resubEdge resubLoss resubMargin resubPredict rng save
savemodel sim sortClasses summary test training unifrnd zscore
"""


def test_the_public_names_are_these():
    assert sorted(oc.__all__) == PUBLIC_NAMES.split()
    assert [getattr(oc, name).__name__ for name in oc.__all__] == oc.__all__
    assert set(oc.__all__) <= set(dir(oc))


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("fitcsvm", "Use sklearn.svm.SVC"),
        ("fitctree", "DecisionTreeClassifier"),
        ("trainNetwork", "octcompat.fitcnet"),
        ("feedforwardnet", "octcompat.fitrnet"),
        ("princomp", "octcompat.core.pca"),
        ("table", "from octcompat.core import table"),
        ("subplot", "from octcompat.plot.figures import subplot"),
        ("fitcnett", "nearest name is octcompat.fitcnet"),
        ("kfoldloss", "nearest name is octcompat.kfoldLoss"),
        ("zzyzx", "'zzyzx'.$"),
    ],
)
def test_a_name_that_is_lacking_says_what_to_use(name, advice):
    with pytest.raises(AttributeError, match=f"has no attribute '{name}'") as raised:
        getattr(oc, name)
    assert re.search(advice, str(raised.value))


def test_a_core_function_says_where_it_is(monkeypatch):
    monkeypatch.setattr(oc.core, "__all__", ["linspace"], raising=False)
    with pytest.raises(AttributeError, match=r"from octcompat\.core import linspace"):
        oc.linspace  # noqa: B018
    with pytest.raises(AttributeError, match=r"nearest name is octcompat\.core\.linspace"):
        oc.linspce  # noqa: B018


def test_advice_names_only_what_exists():
    figures = pkgutil.resolve_name("octcompat.plot.figures")
    assert not set(_advice._BY_NAME) & {*oc.__all__, *oc.core.FUNCTIONS, *figures.FUNCTIONS}
    paths = re.findall(
        r"\b(?:octcompat|sklearn|scipy|pandas|numpy)\.[\w.]*\w", str(_advice._INSTEAD)
    )
    assert len(paths) > 40
    for path in paths:
        assert pkgutil.resolve_name(path)


def test_unpacking_one_output_is_refused():
    with pytest.raises(oc.OctaveError, match=r"confusionmat: .* nargout=2"):
        _C, _order = oc.confusionmat([1, 2], [1, 2])
    with pytest.raises(oc.OctaveError, match=r"grp2idx: .* nargout=2"):
        _g, _names = oc.grp2idx(["a", "b"])
    with pytest.raises(oc.OctaveError, match=r"zscore: .* nargout=3"):
        _z, _mu, _sigma = oc.zscore([[1, 2], [3, 4], [5, 7]])
    with pytest.raises(oc.OctaveError, match=r"perfcurve: .* nargout=3"):
        _x, _y, _t = oc.perfcurve([1, 0], [0.9, 0.1], 1)
    with pytest.raises(oc.OctaveError, match=r"datasample: .* nargout=2"):
        _sample, _rows = oc.datasample([1, 2, 3], 2)
    with pytest.raises(oc.OctaveError, match=r"dividerand: .* nargout=3"):
        _train, _validation, _test = oc.dividerand(5)
    first, second = oc.confusionmat([1, 2], [1, 2], nargout=1)
    assert (first.tolist(), second.tolist()) == ([1, 0], [0, 1])


def test_importing_every_name_loads_only_numpy():
    code = """
import sys
before = set(sys.modules)
from octcompat import *
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
print(*sorted(name for name in loaded - sys.stdlib_module_names if not name.startswith("_")))
"""
    assert run_python(code).stdout.split() == ["numpy", "octcompat"]


def test_submodules_need_no_import_of_their_own():
    code = "import octcompat as oc; print(oc.mlp.train.__module__, oc.plot.residuals.__name__)"
    assert run_python(code).stdout.split() == ["octcompat.mlp.training", "residuals"]


@pytest.mark.parametrize(
    ("library", "call", "extra"),
    [
        ("matplotlib", "oc.confusionchart([1, 2], [1, 2])", "plot"),
        ("sklearn", "oc.estimators", "sklearn"),
        ("oct2py", "oc.parity.Octave(sys.executable)", "parity"),
    ],
)
def test_a_missing_extra_gives_the_command_that_installs_it(library, call, extra):
    code = f"""
import sys
sys.modules["{library}"] = None
import octcompat as oc
try:
    {call}
except Exception as error:
    print(error)
"""
    assert f'pip install ".[{extra}]"' in run_python(code).stdout
