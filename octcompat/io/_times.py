"""MATLAB's datetimes and durations, which count milliseconds in doubles, as NumPy's.

An imaginary part holds what the real part has rounded off.
"""

import re

import numpy as np

from octcompat.io._values import Array

_MOST_MILLISECONDS = {"ns": 9.2e12, "us": 9.2e15}
_OFFSET = re.compile(r"(?:UTC)?([+-](?:[01][0-9]|2[0-3]):[0-5][0-9])")


def from_milliseconds(milliseconds: Array, kind: str) -> Array:
    """Times of `kind` "M" or "m": in microseconds, or in nanoseconds where those matter and fit."""
    missing = np.isnan(milliseconds.real)
    milliseconds = np.where(missing, 0.0, milliseconds)
    largest = np.abs(milliseconds).max(initial=0)
    if not largest < _MOST_MILLISECONDS["us"]:
        raise ValueError("NumPy has no time that is infinite or so far away")
    whole = np.floor(milliseconds.real)
    rest = milliseconds.real - whole + milliseconds.imag
    is_fine = largest < _MOST_MILLISECONDS["ns"] and (np.rint(rest * 1e6) % 1000).any()
    unit, scale = ("ns", 10**6) if is_fine else ("us", 1000)
    ticks = whole.astype(np.int64) * scale + np.rint(rest * scale).astype(np.int64)
    ticks[missing] = np.iinfo(np.int64).min
    times: Array = ticks.view(f"{kind}8[{unit}]")
    return times


def to_milliseconds(times: Array) -> Array:
    """The inverse of `from_milliseconds`."""
    floored = times.astype(f"{times.dtype.kind}8[ms]")
    whole = np.where(np.isnat(times), np.nan, floored.view(np.int64))
    if np.datetime_data(times.dtype)[0] in ("Y", "M"):  # which have no fixed length
        return whole
    rest = np.nan_to_num((times - floored) / np.timedelta64(1, "ms"))
    rounded: Array = whole + rest
    lost = np.nan_to_num(whole - rounded + rest)
    return rounded + 1j * lost if (np.abs(lost) > 4e-7).any() else rounded


def time_zone(name: str) -> str:
    """An IANA name or a fixed offset, for pandas, which would also take a file's path.

    It stays text, since each version of pandas has its own class of zone, equal to no other.
    """
    import zoneinfo

    if offset := _OFFSET.fullmatch(name):
        return offset[1]
    try:
        return name if name == "UTC" else zoneinfo.ZoneInfo(name).key
    except (KeyError, OSError, ValueError):
        raise ValueError(f"the time zone {name[:80]!r} is unknown") from None
