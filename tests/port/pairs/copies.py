# A copy is made only where something is later changed in place.

import numpy as np


def without_first(v):
    v = v.copy()
    v[0] = 0
    return v


a = np.array([1.0, 2, 3])
alias = a
edited = a.copy()
edited[1] = 0.5

M = np.array([[1.0, 2], [3, 4]])
top = M[0].copy()
M[0, 0] = 9

trimmed = without_first(a)

# A handle keeps the value that a variable had when the handle was made.
scale = 2


def scaled(x, *, scale=scale):
    return scale * x


scale = 10
six = scaled(3)
