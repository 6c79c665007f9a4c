"""Laying the Python out, with ruff."""

import json
import subprocess

from octcompat._octave.errors import OctaveError
from octcompat._octave.limits import import_extra

# What a script may do itself, and its port must do too: leave a variable unused, call one `l`,
# catch any error, nest its conditions or count by hand. A default that copies an array is how
# a handle keeps its value.
_SCRIPTS_OWN = frozenset(
    {"E741", "E743", "F841", "RUF059", "BLE001", "S110", "SIM102", "SIM103", "SIM113", "SIM114"}
    | {"PLR1704", "PLR1716", "B008", "PLR1730", "F811", "F402", "B020", "PLR0124", "PLR0133"}
)


# Imports are sorted as in the user's own folder, wherever the command is run from.
_SETTINGS = ("--config=src=[]", "--config=lint.isort.known-first-party=['functions*']")


def require_formatter() -> str:
    return str(import_extra("ruff.__main__", "port").find_ruff_bin())


def _ruff(text: str, *arguments: str) -> str:
    command = [require_formatter(), *arguments, "--isolated", "--no-cache", *_SETTINGS, "-"]
    done = subprocess.run(
        command, input=text.encode(errors="replace"), capture_output=True, check=False
    )
    if done.returncode:
        raise OctaveError(f"port: ruff failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode()


def formatted(text: str) -> str:
    # These fix only empty lines and empty comments, so what was checked is still what runs.
    text = _ruff(text, "check", "--fix-only", "--select=I001,PLR2044")
    findings = json.loads(_ruff(text, "check", "--exit-zero", "--output-format=json"))
    codes = ", ".join(sorted(_SCRIPTS_OWN & {finding["code"] for finding in findings}))
    return _ruff(f"{text}\n# ruff: noqa: {codes}\n" if codes else text, "format")
