"""The `octcompat` command."""

import argparse
import json
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

import numpy as np

import octcompat as oc

_EXIT_CODES = """exit status:
  0  nothing is different
  1  something is different (with --strict: is not identical)
  2  a script could not run to its end, or there was nothing to compare"""

_PORT_EXIT_CODES = """exit status:
  0  the port is whole, and no check differs
  1  a check differs
  2  the port is incomplete, or could not run"""
_PORT_SWITCHES = {
    "force": "replace files that exist",
    "exact": "keep Octave's bits throughout",
    "notebook": "write a Jupyter notebook",
    "matlab": "draw from MATLAB's random streams",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = _parser()
    options = parser.parse_args(argv)
    if options.command is None:
        parser.print_help()
        return 0
    try:
        status: int = options.command(options)
    except KeyboardInterrupt:
        return 130
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="octcompat", description=oc.__doc__)
    parser.add_argument("--version", action="version", version=metadata.version("octcompat"))
    parser.set_defaults(command=None)
    commands = parser.add_subparsers(title="commands")

    demo = commands.add_parser("demo", help="train a network on the iris data")
    demo.set_defaults(command=_demo)

    port = commands.add_parser(
        "port",
        help="turn an Octave or MATLAB script into Python, and check it",
        description="Write a script, or each script in a folder, as Python.\n"
        "This runs the script, in a scratch copy of its folder: as Python, to see its shapes,\n"
        "and in Octave, if there is one, to check the port.",
        epilog=_PORT_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    port.add_argument("path", type=Path, help="a script or function file (.m), or a folder")
    port.add_argument("-o", "--output", type=Path, help="the file or folder to write")
    for name, meaning in _PORT_SWITCHES.items():
        port.add_argument(f"--{name}", action="store_true", help=meaning)
    port.add_argument("--json", action="store_true", help="print the report as JSON")
    port.add_argument("--call", metavar="CODE", help='for a function file: "f (example)"')
    port.add_argument("--encoding", default="utf-8", help="of the .m files (default: utf-8)")
    _add_timeout(port, 600)
    port.set_defaults(command=_port)

    parity = commands.add_parser(
        "parity",
        help="check an Octave script against its port, or its calls against octcompat",
        description="Run a script in the real Octave, replay its calls in Python, and compare.\n"
        "Given a port too, run each in a scratch copy of its folder, and compare their\n"
        "printed text and their variables of the same name.",
        epilog=_EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parity.add_argument(
        "file", type=Path, help="a script (.m), or a recording, which needs no Octave"
    )
    parity.add_argument("port", type=Path, nargs="?", help="the script in Python (.py)")
    parity.add_argument("--strict", action="store_true", help="accept only identical results")
    parity.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parity.add_argument("--record", type=Path, metavar="FILE", help="keep the recording")
    parity.add_argument(
        "--ignore", nargs="+", default=[], metavar="NAME", help="with a port: variables to skip"
    )
    parity.add_argument("--encoding", help="with a port: the script's encoding, if not UTF-8")
    _add_timeout(parity, 3600)
    parity.set_defaults(command=_parity)

    doctor = commands.add_parser(
        "doctor", help="show what is installed, and whether a fit has Octave's bits"
    )
    doctor.set_defaults(command=_doctor)
    return parser


def _add_timeout(parser: argparse.ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=default,
        metavar="SECONDS",
        help="stop a run after this long (default: %(default)s)",
    )


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) <= 1e6:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds from 0 to 1000000")


_DEMO_IN_OCTAVE = """\
  pkg load statistics
  load fisheriris
  rng (42);
  Mdl = fcnntrain (meas, grp2idx (species), 10, "relu", "softmax", 1, 0.01, 100, false, 1);
  printf ("%.17g\\n", Mdl.Loss(end))"""


def _demo(options: argparse.Namespace) -> int:
    print("Training a 4-10-3 network on Fisher's iris data (the first run compiles).", flush=True)
    iris = oc.load("fisheriris")
    labels, names = oc.grp2idx(iris.species, nargout=2)
    model = oc.fcnntrain(iris.meas, labels, 10, "relu", "softmax", 1, 0.01, 100, False, 1, rng=42)
    predicted = oc.fcnnpredict(model, iris.meas)
    print(f"\nLoss after {len(model.Loss)} epochs: {model.Loss[-1]:.17g}")
    print(f"Training accuracy: {np.mean(predicted == labels):.1%}\n")
    print(f"{'true / predicted':16}" + "".join(f"{name:>12}" for name in names))
    for name, row in zip(names, oc.confusionmat(labels, predicted), strict=True):
        print(f"{name:16}" + "".join(f"{count:12}" for count in row))
    print(
        f"\nGNU Octave, on x86-64 with this C library, prints the same loss for:\n{_DEMO_IN_OCTAVE}"
    )
    return 0


def _refuse(command: str, error: Exception, as_json: bool) -> int:
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    print(f"octcompat {command}: {message}", file=sys.stderr)
    if as_json:
        print(json.dumps({"error": message, "exit_code": 2}))
    return 2


def _port(options: argparse.Namespace) -> int:
    from octcompat.port import port_folder, port_script
    from octcompat.port.report import as_table

    path, is_folder = options.path, options.path.is_dir()
    given = {name: getattr(options, name) for name in (*_PORT_SWITCHES, "timeout", "encoding")}
    try:
        if is_folder and options.call:
            raise ValueError("--call is for one function file, and not for a folder.")
        if path.exists() and not options.json:
            print(f"Porting runs {path}, in a scratch copy.", file=sys.stderr, flush=True)
        if is_folder:
            reports = port_folder(path, options.output, **given)
        else:
            reports = [port_script(path, options.output, call=options.call, **given)]
    except (OSError, ValueError, ModuleNotFoundError) as error:
        return _refuse("port", error, options.json)
    status = max((report.exit_code for report in reports), default=0)
    if options.json:
        found = [report.as_json() for report in reports]
        print(
            json.dumps({"scripts": found, "exit_code": status} if is_folder else found[0], indent=1)
        )
    else:
        print(as_table(reports, path) if is_folder else reports[0])
    return status


def _parity(options: argparse.Namespace) -> int:
    from octcompat.parity import OctaveCrash, OctaveUnavailable
    from octcompat.parity.scripts import presentation, verdicts

    try:
        if options.port:
            return _parity_of_port(options)
        if options.ignore or options.encoding:
            raise ValueError("--ignore and --encoding are for a script together with its port.")
        if options.record:
            _check_destination(options.record)
        recording = verdicts.obtain_recording(options.file, options.timeout)
        if options.record:
            recording.save(options.record)
    except (OSError, ValueError, OctaveUnavailable, OctaveCrash) as error:
        return _refuse("parity", error, options.json)
    report = verdicts.replay_recording(recording)
    if options.json:
        print(json.dumps(presentation.as_json(report, strict=options.strict), indent=1))
    else:
        print(presentation.as_table(report))
    return report.exit_code(strict=options.strict)


def _parity_of_port(options: argparse.Namespace) -> int:
    from octcompat.port.check.pair import check_pair

    if options.record:
        raise ValueError("--record is for a script on its own.")
    report = check_pair(
        options.file,
        options.port,
        timeout=options.timeout,
        encoding=options.encoding or "utf-8",
        ignored=options.ignore,
    )
    if options.json:
        print(json.dumps(report.as_json(strict=options.strict), indent=1))
    else:
        print(str(report).encode(errors="replace").decode())  # a script may print any bytes
    return report.exit_code(strict=options.strict)


def _check_destination(path: Path) -> None:
    """Refuse a bad `--record` before the script runs, and never overwrite a script or its data."""
    from octcompat.parity.scripts.recording import is_recording

    if not path.parent.is_dir():
        raise ValueError(f"--record: there is no folder {path.parent}.")
    if path.exists() and path.stat().st_size and not is_recording(path):
        raise ValueError(f"--record: {path} exists and is not a recording, so it is left alone.")


def _doctor(options: argparse.Namespace) -> int:
    from octcompat.parity.doctor import diagnose

    for subject, finding in diagnose():
        print(f"{subject:15} {finding}", flush=True)
    return 0
