import numpy as np
from octcompat import core

# What the run does not reach stays general, and so does what NumPy would do otherwise.
scores = np.array([3, np.nan, 7])
best = core.max(scores)
pixel = core.plus(core.uint8(200), 100)
rounded = core.round(2.5)
if best > 10:
    scores = core.mrdivide(scores, core.norm(scores))
