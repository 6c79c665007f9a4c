"""What to say when `octcompat` is asked for a name that it lacks."""

import difflib
import importlib
import importlib.util
from collections.abc import Collection

_BRING_A_NETWORK = "octcompat.load opens one that MATLAB trained"
_INSTEAD = {
    "fitcsvm fitcecoc fitckernel": "sklearn.svm.SVC",
    "fitrsvm fitrkernel": "sklearn.svm.SVR",
    "fitctree": "sklearn.tree.DecisionTreeClassifier",
    "fitrtree": "sklearn.tree.DecisionTreeRegressor",
    "fitcensemble fitrensemble fitensemble TreeBagger": "the models of sklearn.ensemble",
    "fitcknn": "sklearn.neighbors.KNeighborsClassifier",
    "knnsearch rangesearch": "sklearn.neighbors.NearestNeighbors",
    "fitcnb": "sklearn.naive_bayes.GaussianNB",
    "fitcdiscr classify": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis",
    "fitclinear mnrfit fitmnr": "sklearn.linear_model.LogisticRegression",
    "fitrlinear ridge": "sklearn.linear_model.Ridge",
    "lasso": "sklearn.linear_model.Lasso",
    "fitlm regress stepwiselm": "statsmodels.api.OLS, or sklearn.linear_model.LinearRegression",
    "fitglm glmfit": "statsmodels.api.GLM",
    "fitcgam fitrgam": "statsmodels.gam",
    "fitrgp": "sklearn.gaussian_process.GaussianProcessRegressor",
    "fitgmdist": "sklearn.mixture.GaussianMixture",
    "fitcauto fitrauto bayesopt": "fitcnet or fitrnet with OptimizeHyperparameters, or Optuna",
    "kmeans": "sklearn.cluster.KMeans",
    "linkage dendrogram": "scipy.cluster.hierarchy",
    "princomp": "octcompat.core.pca",
    "tsne": "sklearn.manifold.TSNE",
    "feedforwardnet fitnet newff newfit cascadeforwardnet": (
        f"octcompat.fitrnet to train such a network; {_BRING_A_NETWORK}"
    ),
    "patternnet perceptron newpr": f"octcompat.fitcnet to train such a network; {_BRING_A_NETWORK}",
    "train": "octcompat.fitcnet or octcompat.fitrnet, which make and train a network in one call",
    "trainNetwork trainnet trainingOptions dlnetwork fullyConnectedLayer": (
        "octcompat.fitcnet, octcompat.fitrnet or octcompat.mlp for fully connected layers, and "
        "PyTorch or Keras for any others"
    ),
    "mapstd": "octcompat.zscore",
    "onehotencode": "pandas.get_dummies",
    "crossvalind": "octcompat.cvpartition",
    "rocmetrics roc": "octcompat.perfcurve",
    "plotroc": "octcompat.plot.roc_curve",
    "plotconfusion": "octcompat.confusionchart",
    "confusion classperf": "octcompat.confusionmat",
    "timetable dataset": "pandas.DataFrame",
    "datetime": "pandas.to_datetime",
    "fillmissing": "DataFrame.fillna",
    "grpstats groupsummary": "DataFrame.groupby",
    "crosstab": "pandas.crosstab",
    "saveLearnerForCoder loadLearnerForCoder": "octcompat.savemodel and octcompat.loadmodel",
    "RandStream": "octcompat.Stream(seed, dialect='matlab')",
    "poissrnd binornd": "numpy.random.Generator, with other numbers",
    "ttest ttest2 anova1": "scipy.stats",
    "system unix dos shell_cmd popen popen2 exec": "subprocess.run",
    "eval evalc evalin assignin who whos inputname": "a dict, or a function with arguments",
    "urlread urlwrite webread websave": "urllib.request",
    "syms sym solve subs int vpa": "sympy",
    "fmincon quadprog qp sqp linprog glpk lsqnonlin lsqcurvefit fsolve": "scipy.optimize",
    "ode45 ode23 lsode quadgk integral2": "scipy.integrate",
    "keyboard": "breakpoint()",
    "ginput waitforbuttonpress": "matplotlib.pyplot.ginput",
}
_BY_NAME = {name: advice for names, advice in _INSTEAD.items() for name in names.split()}


def instead_of(name: str) -> str:
    """What to use for a function of Octave or MATLAB that octcompat lacks, or nothing."""
    return _BY_NAME.get(name, "")


def advice_for(name: str, own_names: Collection[str]) -> str:
    """A sentence to follow "has no attribute", or nothing."""
    # `from octcompat import stats` asks for the attribute before it imports the package.
    if name.startswith("_") or not name.isidentifier():
        return ""
    if importlib.util.find_spec(f"octcompat.{name}"):
        return f" Import octcompat.{name} first."
    for home in ("octcompat.core", "octcompat.plot.figures"):
        if name in importlib.import_module(home).__all__:
            return f" It is in {home}: from {home} import {name}"
    if name in _BY_NAME:
        return f" octcompat has no {name}. Use {_BY_NAME[name]}."
    core_names = importlib.import_module("octcompat.core").__all__
    paths = {other.lower(): f"core.{other}" for other in core_names}
    paths |= {other.lower(): other for other in own_names}
    nearest = difflib.get_close_matches(name.lower(), paths, n=1, cutoff=0.75)
    return f" The nearest name is octcompat.{paths[nearest[0]]}." if nearest else ""
