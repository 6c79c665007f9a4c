import octcompat as oc
from octcompat import _random, fcnn, io, models, stats


def plant(monkeypatch, name, fault):
    """Make parity call `fault(the real function, ...)` in place of a public function."""
    real = getattr(oc, name)
    (home,) = (home for home in (_random, fcnn, io, models, stats) if name in home.__all__)
    monkeypatch.setattr(home, name, lambda *args, **options: fault(real, *args, **options))
