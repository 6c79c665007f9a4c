from types import SimpleNamespace

import numpy as np
from octcompat import core

net = SimpleNamespace()
net.sizes = np.array([2.0, 3, 1])
net.rate = 0.5
layers = [np.eye(2), np.array([[1.0, 2], [3, 4]])]
layers.append(np.array([5.0, 6]))
before = core.copy(layers, 2)
layers[1][0, 0] = 0
net.rate = net.rate / 2
for k in range(1, len(layers) + 1):
    print(f"layer {k} sums to {np.sum(layers[k - 1]):g}")
