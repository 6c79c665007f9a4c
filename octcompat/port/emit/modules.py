"""Whole Python files: the imports, the functions and the script."""

import ast
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from keyword import iskeyword

from octcompat._octave.errors import OctaveError
from octcompat.port.emit import plots
from octcompat.port.emit.library import opening
from octcompat.port.emit.statements import Line, Statements
from octcompat.port.syntax import tree

_MOST_PASSES = 60
_IMPORTS = (
    {"copy": "import copy", "math": "import math", "sys": "import sys"}
    | {"Path": "from pathlib import Path", "SimpleNamespace": "from types import SimpleNamespace"},
    {"plt": "import matplotlib.pyplot as plt", "np": "import numpy as np"}
    | {"oc": "import octcompat as oc", "pd": "import pandas as pd"},
)
_WATCHERS = "_observer, _see, _reach, _seen, _names_loaded"
_WATCHING = """\
from octcompat.port.kinds import Observer as _Observer, names_loaded as _names_loaded
_observer = _Observer({inputs}, {count})
_see, _reach, _seen = _observer.see, _observer.reach, _observer.seen"""


@dataclass
class Module:
    """A Python file, not yet formatted."""

    lines: list[Line]

    @property
    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self.lines)

    def statement_at(self, number: int) -> tree.Statement | None:
        return self.lines[number - 1].statement if 0 < number <= len(self.lines) else None


class Emitter(Statements):
    def routines(self) -> dict[tree.Function, list[Line]]:
        """The lines of each script and function, once no decision changes."""
        self.start()
        for function in self.program.functions:
            if function not in self.program.argument_counts:
                self.escape(function)
        for _ in range(_MOST_PASSES):
            self.begin_pass()
            made = {script: self.script(script) for script in self.program.scripts}
            made |= {function: self.function(function) for function in self.program.functions}
            self.end_pass()
            if self.is_settled:
                return made
        raise OctaveError("port: the forms of the variables did not settle. Please report this.")

    def modules(
        self, library: str = "", is_call: bool = False
    ) -> dict[tree.Function | None, Module]:
        """A file for each script. With a `library`, function files go there, under the key None.

        With `is_call`, the one script is an example call of a function file.
        """
        made, sources = self.routines(), self.program.sources
        shared = [f for f in self.program.functions if library and not sources[f].is_script]
        names = [self.function_name(function) for function in shared]
        globals_ = [
            self.name(variable).partition(".")[2] for variable in self.flow.globals.values()
        ]
        common = [f"shared = SimpleNamespace({', '.join(f'{n}=[]' for n in globals_)})"] * bool(
            globals_
        )
        modules: dict[tree.Function | None, Module] = {}
        if shared or not self.program.scripts:
            modules[None] = self._module([], common, [made[f] for f in shared or made], [])
            names, common = [*names, *["shared"] * bool(common)], []
        for script in self.program.scripts:
            self.routine, lines = script, made[script]
            own = [
                made[f] for f in self.program.functions
                if f not in shared and (not library or sources[f] is sources[script])
            ]  # fmt: skip
            count = _count_heading(lines)
            body = lines[count:]
            while body and not body[-1].text:
                body.pop()
            body[:0] = map(Line, plots.opening_lines(self, script))
            if closing := plots.closing_lines(self, script):
                body += [Line(""), *map(Line, closing)]
            used = self.program.used_by(script)
            if self.is_matlab and any(getattr(one, "is_random", False) for one in used):
                body.insert(0, Line('oc.rng(0, dialect="matlab")  # where a MATLAB session starts'))
            body[:0] = map(Line, opening(self, script))
            if is_call:
                body = [
                    Line('if __name__ == "__main__":'),
                    *(x._replace(text=f"    {x.text}") for x in body),
                ]
            modules[script] = self._module(lines[:count], common, own, body, library, names)
        return modules

    def _module(
        self,
        header: list[Line],
        common: list[str],
        functions: list[list[Line]],
        body: list[Line],
        library: str = "",
        borrowed: Sequence[str] = (),
    ) -> Module:
        code = [*map(Line, common), *(line for one in functions for line in [Line(""), *one])]
        code += [Line(""), *body]
        try:
            parsed = ast.parse(Module(code).text)
            compile(parsed, "port", "exec")
        except SyntaxError as error:
            statement = Module(code).statement_at(error.lineno or 0)
            where = f"{statement.place.file}:{statement.place.line}: " if statement else ""
            raise OctaveError(f"{where}Python cannot hold this: {error.msg}.") from None
        used = {node.id for node in ast.walk(parsed) if isinstance(node, ast.Name)}
        groups = [[line for name, line in group.items() if name in used] for group in _IMPORTS]
        if ours := sorted(used & {"core", "general"}):
            groups[1].append(f"from octcompat import {', '.join(ours)}")
        groups[1] += ["from octcompat.plot import figures"] * ("figures" in used)
        if found := sorted(used.intersection(borrowed), key=str.lower):
            groups.append([f"from {library} import {', '.join(found)}"])
        if self.is_watching:
            sites = self.program.sites
            inputs = {
                sites[node]: [sites[one] for one in found]
                for node, found in self.inputs.items()
                if found
            }
            groups.append(
                [f"from {library} import {_WATCHERS}"]
                if borrowed else _WATCHING.format(inputs=inputs, count=len(sites)).split("\n")
            )  # fmt: skip
        if "_draw" in used:
            groups.append(
                [
                    "from octcompat.port.drawings import watcher as _watcher",
                    "_draw = _watcher(_observer)",
                ]
            )
        imports = [Line(text) for group in groups if group for text in ("", *group)]
        # Python takes a comment such as "coding: x" in the first two lines for an order.
        if any(re.search(r"coding[:=]", line.text) for line in [*header, *imports, *code][:3]):
            header = [Line("#"), Line("#"), *header]
        return Module([*header, *imports, *code])


def _count_heading(lines: list[Line]) -> int:
    """How many of a script's first lines describe it as a whole, and so go above the imports."""
    count = next((k for k, line in enumerate(lines) if line.statement), len(lines))
    blanks = [k for k, line in enumerate(lines[:count]) if not line.text]
    sections = [k for k, line in enumerate(lines[:count]) if k and line.text.startswith("# %%")]
    return sections[0] if sections else blanks[-1] if blanks else count * (count > 2)


def importable(stem: str, taken: Iterable[str] = ()) -> str:
    """A name for a module that hides none that Python or the libraries need."""
    ours = {"numpy", "scipy", "pandas", "matplotlib", "numba", "octcompat", "PIL", "tqdm", *taken}
    while stem in sys.stdlib_module_names - {"test"} or stem in ours or iskeyword(stem):
        stem += "_"
    return stem
