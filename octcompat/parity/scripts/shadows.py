"""The folder of stand-ins through which a script's calls reach the recorder.

A function gets a wrapper of the same name, which finds a copy of the real one in its `private`
folder. Methods are found through their class and not through the path, so each class gets a copy
of its installed file, with a hook atop each method. The folder is temporary.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from octcompat.parity.known.core import STATISTICS
from octcompat.parity.live.session import Octave

RANDOM_FUNCTIONS = ("rand", "randn", "randi", "randperm", "rng")
FUNCTIONS = (
    *RANDOM_FUNCTIONS,
    *("fcnntrain", "fcnnpredict", "fitcnet", "fitrnet", "loadmodel"),
    *("grp2idx", "confusionmat", "randsample", "zscore", "readtable"),
    *("datasample", "normrnd", "unifrnd", "perfcurve", "crossval"),
)
CORE_FUNCTIONS = tuple(STATISTICS.split())
CLASSES = (
    "cvpartition",
    "ClassificationNeuralNetwork",
    "CompactClassificationNeuralNetwork",
    "ClassificationPartitionedModel",
    "RegressionNeuralNetwork",
    "CompactRegressionNeuralNetwork",
    "RegressionPartitionedModel",
)
METHODS = (
    *("test", "training", "repartition", "summary"),
    *("predict", "loss", "margin", "edge", "partialDependence"),
    *("resubPredict", "resubLoss", "resubMargin", "resubEdge", "compact", "crossval", "savemodel"),
    *("kfoldPredict", "kfoldLoss", "kfoldMargin", "kfoldEdge", "kfoldfun"),
)
PROPERTIES = ("set.Cost", "set.Prior", "set.ScoreTransform", "set.ResponseTransform")
# octcompat draws these too, but figures are not compared.
FIGURES = (
    "confusionchart",
    "ConfusionMatrixChart",
    "gscatter",
    "plotPartialDependence",
    "sortClasses",
)
_BASE_CLASS = "PredictiveModel"

_WRAPPER = 'varargout = octcompat_recorder ("call", "{name}", {original}, nargout, varargin);'
_NO_INPUT = 'error ("{name}: a script that is being checked cannot ask for input.");'
_TOO_MANY_INPUTS = """if (numel (varargin))
error ("Octave:invalid-fun-call", "{name}: function called with too many inputs"); end"""
HANDLE = 918273  # every handle of a skipped figure, which prints alike in any format
_EXIT = 'octcompat_recorder ("note", "exiting", "args", {varargin}); builtin ("quit", varargin{:});'
_SPECIAL = {
    "load": """
        if (nargout > 0 || octcompat_recorder ("watching"))
          varargout = octcompat_file_call ("load", varargin);
        end
        if (nargout == 0)
          varargout = {};
          octcompat_file_call ("hold", varargin);
          evalin ("caller", 'builtin ("load", octcompat_file_call ("held"){:});');
        end""",
    "save": """
        octcompat_file_call ("hold", varargin);
        real_call = 'builtin ("save", octcompat_file_call ("held"){:});';
        [varargout{1:nargout}] = evalin ("caller", real_call);
        octcompat_file_call ("save", varargin);""",
    "pkg": """
        [varargout{1:nargout}] = octcompat_pkg (varargin{:});""",
    "exit": _EXIT,
    "quit": _EXIT,
    **{name: _NO_INPUT.format(name=name) for name in ("input", "keyboard", "kbhit", "yes_or_no")},
}
_DRAWING = """
    allchild alpha ancestor annotation area axes axis bar bar3 bar3h barh biplot box boxchart
    boxplot brighten camlight campos camproj camup camva camzoom caxis cdfplot cla clabel clf clim
    close colorbar colormap colororder comet comet3 compass confusionchart ConfusionMatrixChart
    contour contour3 contourf copyobj daspect datetick drawnow errorbar exportgraphics ezcontour
    ezcontourf ezmesh ezplot ezplot3 ezpolar ezsurf fcontour feather figure fill fill3 fimplicit
    findall findobj fmesh fontsize fplot fsurf gca gcf gco get getframe gobjects gplotmatrix
    graphics_toolkit grid groot gscatter gtext heatmap hggroup hgsave hidden histfit histogram
    histogram2 hold image imagesc imshow isaxes isfigure isgraphics ishandle ishghandle ishold
    isvalid legend light lighting line linkaxes loglog lsline material mesh meshc meshz movegui
    movie msgbox newplot nexttile normplot orient pan parallelcoords pareto parula patch pbaspect
    pcolor pie pie3 plot plot3 plotconfusion plotmatrix plotPartialDependence plotroc plotyy polar
    polarplot print probplot qqplot quiver quiver3 rectangle refline refresh ribbon rotate3d saveas
    savefig scatter scatter3 scatterhist semilogx semilogy set sgtitle shading shg slice sortClasses
    spy stairs stem stem3 subplot subtitle suptitle surf surface surfc surfl swarmchart text
    tiledlayout title trimesh triplot trisurf uicontrol uiwait view waitbar waitfor
    waitforbuttonpress waterfall xlabel xlim xline xtickangle xtickformat xticklabels xticks ylabel
    ylim yline ytickangle ytickformat yticklabels yticks yyaxis zlabel zlim zoom ztickangle
    zticklabels zticks
"""
DRAWING = _DRAWING.split()

_COPY_ORIGINALS = """
mkdir (private = fullfile (folder, "private"));
copied = {};
for name = [classes, functions]
  source = file_in_loadpath (strcat (name{1}, {".m", ".oct"}));
  copyfile (source, merge (any (strcmp (name, classes)), folder, private));
  helpers = fullfile (fileparts (source), "private");
  if (isfolder (helpers) && ! any (strcmp (helpers, copied)))
    copyfile (copied{end+1} = helpers, folder);
  end
end
helps = cellfun (@(name) {get_help_text(name)}, builtins);
can_draw = ! isempty (available_graphics_toolkits ());
"""
_BUILT_IN = ["rand", "randn", "randi", "randperm", "load", "save"]
_BLOCK_OR_METHOD = re.compile(
    r"^ *methods\b(?P<attributes>.*)$|^(?P<end>endclassdef)"
    r"|^ +function +(?:\[?(?P<outputs>[\w, ]+?)\]? *= *)?"
    r"(?P<name>[\w.]+) *\((?P<inputs>[^)]*)\).*$",
    re.MULTILINE,
)
_TRANSFORM_CALL = re.compile(r"this\.([SR])Tfun \(")
_TRANSFORM_TRIAL = re.compile(r"size \((\w+Transform) ?\(")


def write_shadows(octave: Octave, folder: Path) -> None:
    """Fill `folder` with a stand-in for each function and class that octcompat has."""
    classes = [*CLASSES, _BASE_CLASS]
    copied = [name for name in (*FUNCTIONS, *CORE_FUNCTIONS, "hist") if name not in _BUILT_IN]
    inputs = {"classes": classes, "functions": copied, "folder": str(folder), "builtins": _BUILT_IN}
    helps, can_draw = octave.run(_COPY_ORIGINALS, inputs, ["helps", "can_draw"])
    for name in classes:
        path = folder / f"{name}.m"
        path.write_text(_hook_class(path.read_text("utf-8")), "utf-8")
    for path in folder.glob("private/parse*Transform.m"):
        hooked = _TRANSFORM_TRIAL.sub(r'size (octcompat_recorder ("apply", \1, ', path.read_text())
        path.write_text(hooked)

    bodies = dict(_SPECIAL)
    for name in (*FUNCTIONS, *CORE_FUNCTIONS):
        original = (
            f"@{name}" if name in copied else f'@(varargin) builtin ("{name}", varargin{{:}})'
        )
        bodies[name] = _WRAPPER.format(name=name, original=original)
    if not can_draw:
        noted = 'octcompat_recorder ("figure"); '
        bodies |= {name: noted + body for name, body in drawing_stand_ins().items()}
        bodies["close"] = ""
        bodies["hist"] = f"""
            if (nargout == 0) {bodies["bar"]} return; end
            [varargout{{1:nargout}}] = hist (varargin{{:}});"""
    # A built-in function's usage error looks its help text up by name.
    comments = {
        name: f"-*- texinfo -*-\n{text}" for name, text in zip(_BUILT_IN, helps, strict=True)
    }
    write_stand_ins(folder, bodies, comments)


def drawing_stand_ins(unknown: str = "0") -> dict[str, str]:
    """The body of each skipped drawing function. `unknown` is added to what is read back."""
    body = 'varargout = octcompat_drawn ("{}", nargout, varargin, {}, {});'
    return {name: body.format(name, HANDLE, unknown) for name in DRAWING}


def write_stand_ins(
    folder: Path, bodies: Mapping[str, str], comments: Mapping[str, str] | None = None
) -> None:
    for name, body in bodies.items():
        comment = "".join(f"## {line}\n" for line in (comments or {}).get(name, "").splitlines())
        source = f"{comment}function varargout = {name} (varargin)\n{body}\nend\n"
        (folder / f"{name}.m").write_text(source, "utf-8")


def _hook_class(source: str) -> str:
    public = False

    def hook(found: re.Match[str]) -> str:
        nonlocal public
        if found["name"] is None:
            attributes = found["attributes"]
            public = attributes is not None and not re.search(
                "private|protected|Static", attributes
            )
        elif public and found["name"] not in ("disp", "display", "subsref", "subsasgn"):
            return _hooked(found[0], found["name"], found["inputs"], found["outputs"] or "")
        return found[0]

    def log_transform(found: re.Match[str]) -> str:
        name = "ScoreTransform" if found[1] == "S" else "ResponseTransform"
        return f'octcompat_recorder ("transform", this.{found[1]}Tfun, this.{name}, '

    return _TRANSFORM_CALL.sub(log_transform, _BLOCK_OR_METHOD.sub(hook, source))


def _hooked(heading: str, name: str, inputs: str, outputs: str) -> str:
    """A method's heading, then code that hands a call from the script to the recorder.

    The recorder makes the call again, unwatched.
    """
    refusal = ""
    if name in ("predict", "margin") and "varargin" not in inputs:  # let ObservationsIn through
        heading, inputs = heading.replace(inputs, f"{inputs}, varargin"), f"{inputs}, varargin"
        refusal = _TOO_MANY_INPUTS.format(name=name)
    lines = [heading, 'if (octcompat_recorder ("watching"))', "args__ = {};"]
    for number, parameter in enumerate(re.findall(r"(?:^|,) *(\w+)", inputs), 1):
        more = "varargin" if parameter == "varargin" else f"{{{parameter}}}"
        lines.append(f"if (nargin >= {number}) args__ = [args__, {more}]; end")
    wanted = "1" if name.startswith("set.") or name in CLASSES else "nargout"
    lines.append(f'out__ = octcompat_recorder ("call", "{name}", "{name}", {wanted}, args__);')
    for number, output in enumerate(re.findall(r"\w+", outputs), 1):
        value = "out__" if output == "varargout" else f"out__{{{number}}}"
        lines.append(f"if (numel (out__) >= {number}) {output} = {value}; end")
    return "\n".join([*lines, "return;", "end", refusal])
