import numpy as np

# Subscripts count from 1, and lose 1 where they index.
A = np.array([[1.0, 2, 3], [4, 5, 6], [7, 8, 10]])
x = np.array([10.0, 20, 30, 40])
k = 2
corner = A[-1, -1]
row = A[k - 1].copy()
column = A[:, k].copy()
block = A[:2, 1:].copy()
picked = A[np.ix_([0, 2], [2, 0])]
middle = x[1:-1].copy()
reversed = x[::-1].copy()
large = x[x > 15]

# One subscript, or a mask, goes down the columns.
fourth = A.T.flat[3]
stacked = A.ravel(order="F").copy()
even = A.T[(A % 2 == 0).T]

A = np.delete(A, k - 1, axis=0)
A[A > 5] = 0
x[[0, 3]] = x[[3, 0]]
