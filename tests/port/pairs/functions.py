import numpy as np


def squared_error(w, X, y, lambda_=None):
    """The mean squared error with a penalty, and its gradient."""
    if lambda_ is None:
        lambda_ = 0
    residual = X @ w - y
    cost = np.mean(residual**2) + lambda_ * w @ w
    slope = 2 * X.T @ residual / len(y) + 2 * lambda_ * w
    return cost, slope


X = np.array([[1.0, 0], [1, 1], [1, 2]])
y = np.array([1.0, 3, 5])
w = np.zeros(2)
for step in range(1, 51):
    _, slope = squared_error(w, X, y, 0.01)
    w = w - 0.1 * slope
final = squared_error(w, X, y)[0]

# Names that Python or the port needs get an underscore.
np_ = len(w)
len_ = 2 * np_
sum = len_ + 1
