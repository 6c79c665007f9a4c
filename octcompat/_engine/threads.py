"""Running the parts of a kernel call side by side.

Parts last well under a millisecond, so this keeps its own small pool, in which the caller takes
any part that no other thread has begun.
"""

import contextlib
import functools
import os
import queue
import threading
import time
from collections.abc import Callable

from octcompat._engine.layout import MOST_RUNNERS, Integers, new_relay_board

Task = Callable[[int, int], object]

_JUDGED_AFTER = 0.05  # seconds: several ticks of the coarsest clock of processor time
_LEAST_SHARE_OF_A_CORE = 0.7
_LONGEST_REST = 2.0


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class _Part:
    """Run by whichever thread gets to it first."""

    def __init__(self, task: Task, part: int, parts: int) -> None:
        self.call: Callable[[], object] | None = functools.partial(task, part, parts)
        self.lock = threading.Lock()

    def finish(self) -> None:
        with self.lock:
            if self.call is not None:
                self.call()
                self.call = None


class _Worker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="octcompat", daemon=True)
        self.parts: queue.SimpleQueue[_Part] = queue.SimpleQueue()
        self.start()

    def run(self) -> None:
        while True:
            with contextlib.suppress(Exception):  # the caller repeats the part and sees the error
                self.parts.get().finish()


_workers: dict[int, _Worker] = {}


def _worker(number: int) -> _Worker:
    """Two callers may each start one, but only one gets work: its number owns scratch memory."""
    return _workers.get(number) or _workers.setdefault(number, _Worker())


relay_board = functools.cache(new_relay_board)

if hasattr(os, "register_at_fork"):  # a child inherits no threads
    os.register_at_fork(after_in_child=_workers.clear)
    os.register_at_fork(after_in_child=relay_board.cache_clear)


def run_parts(task: Task, parts: int) -> None:
    """Call `task(part, parts)` for each part."""
    others = [_Part(task, part, parts) for part in range(1, parts)]
    for number, other in enumerate(others, 1):
        _worker(number).parts.put(other)
    relay_board()[1 : min(parts, MOST_RUNNERS)] = 0  # these helpers have other work now
    task(0, parts)
    for other in others:
        other.finish()


def call_helpers(assist: Callable[[Integers, int], None], runners: int) -> Integers:
    """Wake those that have left the relay's board, without waiting for them. Returns the board."""
    board = relay_board()
    for runner in range(1, runners):
        if not board[runner]:
            board[runner] = 1
            _worker(runner).parts.put(_Part(lambda part, _: assist(board, part), runner, runners))
    return board


class SpinningTeam:
    """Runs parts that wait for each other by spinning, which pays only while each has a core.

    Once a member has gone short of processor time, the team rests and one thread does the work.
    The first rest is short, since BLAS's threads spin for a moment after every product.
    """

    def __init__(self) -> None:
        self._rests_until = self._rest = 0.0
        self._times: dict[int, tuple[float, float]] = {}  # each member's, on a core and in all

    def size(self, wanted: int) -> int:
        return wanted if wanted > 1 and time.perf_counter() >= self._rests_until else 1

    def run(self, task: Task, parts: int) -> None:
        if parts == 1:
            task(0, 1)
            return
        worked, start = [0.0] * parts, time.perf_counter()

        def timed(part: int, parts: int) -> None:
            before = time.thread_time()
            task(part, parts)
            worked[part] = time.thread_time() - before

        run_parts(timed, parts)
        self._judge(worked, start)

    def lead(self, kernel: Callable[..., bool], *arguments: object) -> bool:
        """Call a kernel whose helpers come and go, and so cannot be timed."""
        start, before = time.perf_counter(), time.thread_time()
        result = kernel(*arguments)
        self._judge([time.thread_time() - before], start)
        return result

    def _judge(self, worked: list[float], start: float) -> None:
        now = time.perf_counter()
        shares = []
        for member, seconds in enumerate(worked):
            on_core, elapsed = self._times.pop(member, (0.0, 0.0))
            on_core, elapsed = on_core + seconds, elapsed + now - start
            if elapsed < _JUDGED_AFTER:
                self._times[member] = on_core, elapsed
            else:
                shares.append(on_core / elapsed)
        if shares and min(shares) < _LEAST_SHARE_OF_A_CORE:
            self._rest = min(2 * self._rest + _JUDGED_AFTER, _LONGEST_REST)
            self._rests_until = now + self._rest
        elif shares:
            self._rest /= 4


spinning_team = SpinningTeam()  # one for the process, so that short fits learn from each other
