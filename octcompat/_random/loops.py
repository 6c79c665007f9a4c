"""Sequential loops that run as plain Python until compiling them would pay."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octcompat._engine.effort import compiled, pays_to_compile

_SECONDS_PER_ITEM = 1e-6  # in plain Python
BLOCK = 2**14  # items per pass: temporaries stay in cache and Ctrl-C is seen


class Loop:
    """A loop over its first argument. Once compiled, `run` is the kernel itself."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.run: Callable[..., Any] = self._interpret

    def expect(self, count: int) -> bool:
        """Compile now if `count` more items would make that worthwhile."""
        if pays := pays_to_compile(self._function, _SECONDS_PER_ITEM * count):
            self.compile()
        return pays

    def compile(self) -> None:
        self.run = compiled(self._function)

    def _interpret(self, items: NDArray[Any], *arguments: Any) -> Any:
        return (self.run if self.expect(len(items)) else self._function)(items, *arguments)


def sample_by_rejection(
    sampler: Loop,
    tables: tuple[Any, ...],
    draw: Callable[[int], NDArray[Any]],
    fewest_inputs: int,
    out: NDArray[Any],
) -> NDArray[Any]:
    """Fill `out` through a sampler, drawing exactly the inputs that it consumes.

    A sample takes at least `fewest_inputs` from `draw`. The sampler stops before a sample for
    which the inputs run out, and returns the counts of inputs consumed and of samples made.
    """
    sampler.expect(len(out))
    filled = 0
    unused = None
    while filled < len(out):
        inputs = draw(fewest_inputs * min(BLOCK, len(out) - filled))
        if unused is not None and len(unused):
            inputs = np.concatenate((unused, inputs))
        consumed, made = sampler.run(inputs, out[filled:], *tables)
        unused = inputs[consumed:]
        filled += made
    return out
