"""Sequential loops that run as plain Python until compiling them would pay."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from octcompat._engine.effort import compiled, pays_to_compile

_SECONDS_PER_ITEM = 1e-6  # in plain Python
# Items before a `LightLoop` is loaded, without llvmlite and with it. It may have to be compiled
# first, so a script that trains nothing waits almost as long as it would for Numba.
_LIGHT_FROM = 145_000, 50_000
BLOCK = 2**14  # items per pass: temporaries stay in cache and Ctrl-C is seen


class Loop:
    """A loop over its first argument. Once compiled, `run` is the kernel itself."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._is_compiled = function, False
        self.run: Callable[..., Any] = self._interpret

    def expect(self, count: int) -> bool:
        """Compile now if `count` more items would make that worthwhile."""
        if not self._is_compiled and pays_to_compile(self._function, _SECONDS_PER_ITEM * count):
            self.compile()
        return self._is_compiled

    def compile(self) -> None:
        self.run, self._is_compiled = compiled(self._function), True

    def _interpret(self, items: NDArray[Any], *arguments: Any) -> Any:
        return (self.run if self.expect(len(items)) else self._function)(items, *arguments)


class LightLoop(Loop):
    """One that suits `record_kernel`, and so loads in a tenth of the time that Numba takes."""

    _items = 0

    def expect(self, count: int) -> bool:
        self._items += count
        if not self._is_compiled and self._items > _LIGHT_FROM["llvmlite" in sys.modules]:
            self.compile()
        return super().expect(count)

    def compile(self) -> None:
        from octcompat._engine import loader

        def object_code() -> tuple[list[str], bytes]:  # wanted only if none is stored
            from octcompat._engine.compiler import record_kernel

            record_kernel(self._function)  # which takes this function's place
            return loader.compilers[name]()

        name = f"{self._function.__module__}.{self._function.__name__}"
        loader.compilers.setdefault(name, object_code)
        self.run, self._is_compiled = loader.python_function(name), True


def sample_by_rejection(
    sampler: Loop,
    tables: tuple[Any, ...],
    draw: Callable[[int], NDArray[Any]],
    fewest_inputs: int,
    out: NDArray[Any],
) -> NDArray[Any]:
    """Fill `out` through a sampler, drawing exactly the inputs that it consumes.

    A sample takes at least `fewest_inputs` from `draw`. The sampler stops before a sample for
    which the inputs run out, and returns one integer: inputs consumed << 32 | samples made.
    """
    sampler.expect(len(out))
    filled = 0
    unused = None
    while filled < len(out):
        inputs = draw(fewest_inputs * min(BLOCK, len(out) - filled))
        if unused is not None and len(unused):
            inputs = np.concatenate((unused, inputs))
        consumed, made = divmod(sampler.run(inputs, out[filled:], *tables), 2**32)
        unused = inputs[consumed:]
        filled += made
    return out
