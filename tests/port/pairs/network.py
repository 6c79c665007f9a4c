import numpy as np
import octcompat as oc

oc.rng(1)
X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
y = np.array([0.0, 1, 1, 0])


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


W1 = oc.randn(2, 4)
w2 = oc.randn(4, 1).ravel()
loss = []
for epoch in range(1, 2001):
    idx = oc.randperm(4)  # shuffle
    H = sigmoid(X[idx - 1] @ W1)
    p = sigmoid(H @ w2)
    d = p - y[idx - 1]
    W1 = W1 - 0.5 * X[idx - 1].T @ (np.outer(d, w2) * H * (1 - H))
    w2 = w2 - 0.5 * H.T @ d
    loss.append(np.mean(d**2))
best, k = np.min(loss), np.argmin(loss) + 1
print(f"best {best:.6f} at epoch {k}")
