import os

import psutil
import pytest

import octcompat as oc
from octcompat._octave import limits


@pytest.mark.parametrize("has_sysconf", [True, False], ids=["POSIX", "Windows"])
def test_more_than_the_machines_memory_is_refused(monkeypatch, has_sysconf):
    total = psutil.virtual_memory().total
    if not has_sysconf:
        monkeypatch.delattr(os, "sysconf", raising=False)
    monkeypatch.setattr(limits, "_CONTAINER_LIMIT_FILES", ())
    monkeypatch.setattr(limits, "memory_limit", limits.memory_limit.__wrapped__)
    limits.require_memory("f", "the result", 0.9 * total)
    with pytest.raises(oc.OctaveError, match="out of memory"):
        limits.require_memory("f", "the result", 1.1 * total)
