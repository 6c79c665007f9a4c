"""A progress bar for long fits, shown only to a person who is watching."""

import sys
import threading
import time
from typing import Any, Self

DELAY_SECONDS = 2.0


class Progress:
    """Counts the iterations of one or more fits, which may run in different threads.

    Use it as a context manager. The bar appears after `DELAY_SECONDS`, on a terminal or in a
    notebook, and is cleared at the end. A copy sent to another process stays silent.
    """

    def __init__(self, label: str, total: int, visible: bool = True) -> None:
        self._label, self._total = label, total
        self.visible = visible and _someone_is_watching()
        self._start = time.monotonic()
        self._done: dict[int, int] = {}
        self._lock = threading.Lock()
        self._bar: Any = None
        self.closed = False

    def report(self, done: int, part: int = 0) -> None:
        """Record that fit number `part` has finished `done` iterations."""
        if not self.visible:
            return
        with self._lock:
            step = done - self._done.get(part, 0)
            self._done[part] = done
            if self._bar is not None:
                self._bar.update(step)
            elif not self.closed and time.monotonic() - self._start >= DELAY_SECONDS:
                from tqdm import tqdm  # tqdm.auto would warn in a notebook that lacks widgets

                so_far = sum(self._done.values())
                self._bar = tqdm(desc=self._label, total=self._total, initial=so_far, leave=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self.closed = True
            if self._bar is not None:
                self._bar.close()
                self._bar = None

    def __reduce__(self) -> tuple[type[Self], tuple[str, int, bool]]:
        return type(self), (self._label, self._total, False)


def _someone_is_watching() -> bool:
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return in_notebook or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())
