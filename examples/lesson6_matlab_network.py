# %% [markdown]
# # Lesson 6: networks saved by MATLAB
#
# `load` turns MATLAB's trained networks into models that predict here. The two files of this
# lesson are in MATLAB's layout, so your own open the same way. The first needs the `matlab` extra.

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import octcompat as oc

here = Path(globals().get("__file__", ".")).parent  # a notebook has no __file__

# %% [markdown]
# Classification Learner exports a struct. Its network is now one of ours, as if `fitcnet` had just
# made it. This one was given four measurements and kept three.

# %%
trainedModel = oc.load(here / "data" / "iris_export.mat").trainedModel
Mdl = trainedModel.ClassificationNeuralNetwork
print(f"{type(Mdl).__name__} with {Mdl.LayerSizes[0]} hidden neurons")
print("predictors:", ", ".join(Mdl.PredictorNames))

# %% [markdown]
# `predictFcn` takes a table with all the `RequiredVariables`, and picks the columns itself.

# %%
flowers = pd.DataFrame(
    [[5.0, 3.4, 1.5, 0.2], [6.0, 2.8, 4.9, 1.6], [7.1, 3.0, 6.0, 2.2]],
    columns=trainedModel.RequiredVariables,
)
labels, scores = trainedModel.predictFcn(flowers, nargout=2)
for i, label in enumerate(labels):
    print(f"flower {i + 1}: {label:<10} with score {scores[i].max():.17g}")

# %% [markdown]
# A shallow network, from `fitnet` or `feedforwardnet`, is called as in MATLAB. It takes a
# **column** for each observation, and scales its inputs and outputs itself. This one estimates
# miles per gallon from weight and horsepower.

# %%
shallow = oc.load(here / "data" / "cars_net.mat").net
x = np.array([[2000, 3000, 4500], [70, 110, 200]])
for (weight, power), estimate in zip(x.T, shallow(x)[0], strict=True):
    print(f"{weight} lb and {power} hp: {estimate:.8f} mpg")

# %%
cars = oc.load("carsmall")
plt.scatter(cars.MPG, oc.sim(shallow, [cars.Weight, cars.Horsepower])[0])
plt.axline((20, 20), slope=1, color="gray")
plt.xlabel("measured mpg")
plt.ylabel("predicted mpg")
plt.show()

# %% [markdown]
# **Try it.** Octave cannot open the export, but `oc.savemodel(Mdl, "carried.mat")` writes its
# network for Octave's `loadmodel`. That is how the Octave half of this lesson gets it.
