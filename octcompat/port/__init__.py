"""Turning an Octave or MATLAB script into Python that is readable and checked."""

import importlib as _importlib
import typing as _typing

__all__ = ["Gap", "Report", "port_folder", "port_script"]

if _typing.TYPE_CHECKING:
    from octcompat.port.porting import port_folder, port_script
    from octcompat.port.report import Gap, Report
else:
    # A watched run imports `kinds` alone, and should not pay for the rest.

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        home = "porting" if name.startswith("port") else "report"
        return getattr(_importlib.import_module(f"{__name__}.{home}"), name)
