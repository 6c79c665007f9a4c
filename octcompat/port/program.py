"""Some scripts with every function that they call, lowered, and with each name resolved."""

import importlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from octcompat import core
from octcompat._advice import instead_of
from octcompat.core.registry import NEEDS_STATISTICS
from octcompat.io._load import DATASETS
from octcompat.port.flow import Flow
from octcompat.port.lowering.expressions import Answers
from octcompat.port.lowering.statements import Lowering
from octcompat.port.sources import SearchPath, Source
from octcompat.port.syntax import tree
from octcompat.port.syntax.scanner import ScriptSyntaxError

# Names that are values, or that mean something only where they stand.
CONSTANTS = {"pi": "np.pi", "e": "np.e", "stdout": "1", "stderr": "2", "NA": "np.nan"}
CONSTANTS |= dict.fromkeys("ijIJ", "1j") | {"true": "True", "false": "False"}
_OF_FUNCTIONS = ("nargin", "nargout", "isargout", "print_usage")
_OF_PROGRAMS = ("mfilename", "exit", "quit")
_RANDOM = re.compile(r"rand|rnd$|^(cvpartition|repartition|crossval|datasample|fcnntrain|fit.net)$")
_MODULES = {"core": "core", "general": "general", "figures": "plot.figures"}


class BuiltIn(NamedTuple):
    """`module` is "core", "general" or "figures"."""

    name: str
    module: str
    row: core.Function

    @property
    def is_random(self) -> bool:
        return bool(_RANDOM.search(self.name))


def built_ins() -> dict[str, BuiltIn]:
    found: dict[str, BuiltIn] = {}
    for module, path in _MODULES.items():
        rows = importlib.import_module(f"octcompat.{path}").FUNCTIONS
        found |= {name: BuiltIn(name, module, row) for name, row in rows.items()}
    return found


class Program:
    """Scripts, and the functions that they call.

    Attributes
    ----------
    scripts, functions
        In the order in which they were met. A script is a function with no name.
    callees
        What each name that is not a variable stands for. Special names have no entry.
    gaps
        Why each statement that cannot be translated cannot.
    sites
        A number for each node, by which a run reports on it.
    """

    def __init__(
        self, path: SearchPath, files: Sequence[Path | Source], answers: Answers | None = None
    ) -> None:
        self.path, self.answers = path, answers or {}
        self.flow = Flow()
        self.scripts: list[tree.Function] = []
        self.functions: list[tree.Function] = []
        self.sources: dict[tree.Function, Source] = {}
        self.callees: dict[tree.Node, tree.Function | BuiltIn] = {}
        self.gaps: dict[tree.Statement, list[str]] = {}
        self.packages: set[str] = set()
        self.notes: dict[tree.Function | BuiltIn, set[str]] = {}  # by routine
        self.built_ins = built_ins()
        self._waiting: list[tree.Function] = []
        sources = [one if isinstance(one, Source) else path.source(one) for one in files]
        # Octave lets a function file call what a script has defined, but a shared module cannot.
        scripts = [source for source in sources if source.is_script]
        self._main = scripts[0] if len(scripts) == 1 else None
        for source in sorted(sources, key=lambda source: not source.is_script):
            if source.is_script:
                place = tree.Place(path.label(source.path), 1, 1)
                self._include(tree.Function(place, "", [], [], source.statements), source)
            self._settle()
            for function in list(source.functions.values()):
                self._include(function, source)
            self._settle()
        self.sites = {node: k for k, node in enumerate(self.nodes())}
        self.argument_counts: dict[tree.Function, list[int]] = {}  # at each call by name
        given: dict[tree.Node, int] = {
            n.base: len(n.arguments) for n in self.sites if isinstance(n, tree.Index)
        }
        handles = {node.target for node in self.sites if isinstance(node, tree.Handle)}
        for node, callee in self.callees.items():
            if isinstance(callee, tree.Function) and node not in handles:
                self.argument_counts.setdefault(callee, []).append(given.get(node, 0))

    def nodes(self) -> Iterator[tree.Node]:
        for routine in (*self.scripts, *self.functions):
            yield from routine.walk()
        for names in self.flow.results.values():
            yield from names

    def used_by(self, routine: tree.Function) -> set[tree.Function | BuiltIn]:
        """Every function that a routine calls, by itself or through others."""
        found: set[tree.Function | BuiltIn] = set()
        waiting = [routine]
        while waiting:
            new = {self.callees[n] for n in waiting.pop().walk() if n in self.callees} - found
            found |= new
            waiting += [one for one in new if isinstance(one, tree.Function)]
        return found

    def loads_statistics(self, script: tree.Function) -> bool:
        """Whether a script loads Octave's statistics package, or needs it loaded."""
        texts = {
            node.value.removesuffix(".mat") for node in script.walk() if type(node) is tree.Text
        }
        return bool(texts.intersection(DATASETS) or "statistics" in self.packages) or any(
            one.name in NEEDS_STATISTICS
            or (one.module == "general" and one.name not in ("load", "save"))
            for one in self.used_by(script)
            if isinstance(one, BuiltIn)
        )

    def calls(self, *names: str) -> list[tree.Statement]:
        """The statements that call any of some functions that are not the user's."""
        return [
            statement
            for node, statement in self.flow.owners.items()
            if isinstance(node, tree.Name) and node.name in names
            if node not in self.flow.variables
            and not isinstance(self.callees.get(node), tree.Function)
        ]

    def _include(self, routine: tree.Function, source: Source) -> None:
        if routine not in self.sources:
            self.sources[routine] = source
            (self.functions if routine.name else self.scripts).append(routine)
            self._waiting.append(routine)

    def _settle(self) -> None:
        while self._waiting:
            self._routine = routine = self._waiting.pop(0)
            lowering = Lowering(routine, self.sources[routine], self.path, self.answers)
            routine.body = lowering.lowered()
            self.packages |= lowering.packages
            self.notes[routine] = lowering.notes
            self.flow.add(routine, self._resolve)
            for node in routine.walk():
                if isinstance(node, tree.Unsupported):
                    self.gaps[node] = [node.reason]
                elif isinstance(node, tree.Ask) and node.answer is None:
                    self.gaps[node] = [
                        f"{node.function}, which is translated only where a run has reached it."
                    ]

    def _resolve(self, node: tree.Name) -> None:
        try:
            problem = self._find(node)
        except (ScriptSyntaxError, OSError) as error:
            problem = f"{node.name}, whose file cannot be read: {error}"
        reasons = self.gaps.get(self.flow.owners[node], [])
        if problem and problem not in reasons:
            self.gaps[self.flow.owners[node]] = [*reasons, problem]

    def _find(self, node: tree.Name) -> str:
        """Note what a name stands for, or return why it cannot be used."""
        name, source = node.name, self.sources[self._routine]
        if name not in source.functions and self._main and name in self._main.functions:
            source = self._main
        elif (
            name not in source.functions
            and (file := self.path.locate(name, source))
            and (source := self.path.source(file)).is_script
        ):
            return f"{name}, which is a script and so has no value."
        if name in source.functions:
            self.callees[node] = source.functions[name]
            self._include(source.functions[name], source)
        elif built_in := self.built_ins.get(name):
            is_statement = isinstance(owner := self.flow.owners[node], tree.Evaluate)
            words = [one for one in owner.walk() if isinstance(one, tree.Text)]
            # These two draw only if no output is wanted, or if no file is named.
            is_core = (name == "hist" and not is_statement) or (name == "delete" and words)
            self.callees[node] = (
                BuiltIn(name, "core", core.FUNCTIONS[name]) if is_core else built_in
            )
        elif name not in (*CONSTANTS, *_OF_PROGRAMS, *(_OF_FUNCTIONS * bool(self._routine.name))):
            advice = instead_of(name)
            return (
                f"{name}. Use {advice}."
                if advice
                else f"{name}, which is not a variable here, a file on the path or a function "
                "of octcompat. Put its .m file beside the script, or write it in Python."
            )
        return ""
