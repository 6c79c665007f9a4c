"""Threads that wait for each other by watching memory, since a hand-over must be quick."""

import os
from typing import Any

from llvmlite import ir
from numba import types

from octcompat._engine.compiler import INDEX_POINTER, IndexPointer, subroutine
from octcompat._engine.kernels.machine import call, machine_code

_SPINS_BETWEEN_YIELDS = 4096


@machine_code(types.int64(INDEX_POINTER))
def observe(builder: Any, place: Any) -> Any:
    return builder.load_atomic(place, "acquire", 8)


@machine_code(types.void(INDEX_POINTER, types.int64))
def announce(builder: Any, place: Any, value: Any) -> None:
    builder.store_atomic(value, place, "release", 8)


@machine_code(types.boolean(INDEX_POINTER, types.int64, types.int64))
def replace(builder: Any, place: Any, expected: Any, value: Any) -> Any:
    """Store the value unless another thread has changed the expected one, and say which."""
    return builder.extract_value(builder.cmpxchg(place, expected, value, "acq_rel", "acquire"), 1)


@machine_code(types.void(INDEX_POINTER))
def count_up(builder: Any, place: Any) -> None:
    builder.atomic_rmw("add", place, ir.IntType(64)(1), "release")


@machine_code(types.void())
def _yield_core(builder: Any) -> None:
    if hasattr(os, "sched_yield"):
        call(builder, "sched_yield", ir.IntType(32))


@subroutine
def wait(spins: int) -> int:
    if spins % _SPINS_BETWEEN_YIELDS == _SPINS_BETWEEN_YIELDS - 1:
        _yield_core()
    return spins + 1


@subroutine
def wait_until(place: IndexPointer, least: int) -> None:
    spins = 0
    while observe(place) < least:
        spins = wait(spins)
