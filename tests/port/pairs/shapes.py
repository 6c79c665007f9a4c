import numpy as np

# A column is 1-D, and gets its second dimension back where it meets a matrix.
W = np.array([[0.5, -1, 2], [1.5, 0.25, -0.5]])
X = np.array([[1.0, 2], [3, 4], [5, 6]])
b = np.array([0.1, 0.2])
x = X[:, 0]
h = np.tanh(W @ x + b)
H = np.tanh(W @ X + b[:, None])
inner = x @ x
outer = np.outer(h, x)
centred = X - np.mean(X, axis=0)
shares = X / np.sum(X, axis=1, keepdims=True)
design = np.column_stack([np.ones(len(X)), X])
longer = np.append(1, x)
count, width = design.shape
best, where = np.max(H, axis=1), np.argmax(H, axis=1) + 1
