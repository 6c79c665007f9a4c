# %% [markdown]
# # Lesson 5: a model trained in Octave and used in Python
#
# `lesson5_octave_model.m` trains a model and saves it as `data/iris_model.mat`. This half only
# loads it, and prints the same numbers. Octave's file is included, so you need no Octave.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import octcompat as oc

here = Path(globals().get("__file__", ".")).parent  # a notebook has no __file__

# %% [markdown]
# The file holds the weights, the scaling and the names. Loading it runs no code.

# %%
Mdl = oc.loadmodel(here / "data" / "iris_model.mat")
print(f"{type(Mdl).__name__} with {Mdl.LayerSizes[0]} hidden neurons")
print("predictors:", ", ".join(Mdl.PredictorNames))

# %% [markdown]
# The columns of a `DataFrame` are matched by name, so their order does not matter. Seventeen digits
# tell any two doubles apart: these scores are Octave's, to the last bit.

# %%
T = pd.DataFrame(
    {
        "PetalLength": [1.5, 4.9, 6.0],
        "PetalWidth": [0.2, 1.6, 2.2],
        "SepalLength": [5.0, 6.0, 7.1],
        "SepalWidth": [3.4, 2.8, 3.0],
    }
)
labels, scores = oc.predict(Mdl, T, nargout=2)
for i, label in enumerate(labels):
    print(f"flower {i + 1}: {label:<10} with score {scores[i].max():.17g}")

iris = oc.load("fisheriris")
print(f"error on Fisher's flowers: {oc.loss(Mdl, iris.meas, iris.species):.4f}")

# %%
oc.plot.decision_regions(Mdl, iris.meas, iris.species, ("PetalLength", "PetalWidth"))
plt.show()

# %% [markdown]
# **Try it.** Go the other way: train with `oc.fitcnet`, write the model with `oc.savemodel`, and
# open it with `loadmodel` in Octave.
