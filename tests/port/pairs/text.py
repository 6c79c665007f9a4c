import numpy as np
from octcompat import core

name = "iris"
count = 150
error_rate = 2 / 75
print(f"{name}: {count} rows, {100 * error_rate:.2f}% wrong")
print(f"It's {name.upper()} with {count} rows")
label = f"{{{name:<6}|{np.pi:5.1f}}}"

# Octave repeats a template, and has its own way to show a value.
core.fprintf("%d and %d\n", np.array([[1.0, 2], [3, 4]]))
core.display(error_rate, "error_rate")
