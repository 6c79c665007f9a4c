import numpy as np

# An array that a loop fills is made at its full size.
n = 4
products = np.zeros((n, 3))
halves = np.zeros(n)
for i in range(1, n + 1):
    for j in range(1, 4):
        products[i - 1, j - 1] = i * j
    halves[i - 1] = i / 2

# One whose length is not known is a list until the loop ends.
path = [np.array([8.0, 6])]
lengths = []
k = 1
while np.linalg.norm(path[k - 1]) > 1:
    lengths.append(np.linalg.norm(path[k - 1]))
    path.append(path[k - 1] / 2)
    k += 1
path = np.column_stack(path)
longest = np.max(lengths)
