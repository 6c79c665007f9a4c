"""`octcompat.plot.figures`: what ends up in matplotlib's figures."""

import gc
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

import octcompat as oc
from octcompat import core
from octcompat.plot import figures as f
from octcompat.plot.figures import handles, words
from tests.interpreter import ROOT, run_python

X, Y = np.meshgrid(np.linspace(-2, 2, 5), np.linspace(0, 3, 4))
Z, V = X * Y, np.array([1.0, 4, 2, 3])
CALLS = {
    **dict.fromkeys(("plot", "semilogx", "loglog", "stairs", "stem", "bar", "barh", "area"), (V,)),
    **dict.fromkeys(("hist", "histogram", "pie", "boxplot"), (V,)),
    **dict.fromkeys(("line", "scatter", "errorbar", "voronoi"), (V, V[::-1] ** 2)),
    **dict.fromkeys(("plot3", "scatter3", "fill", "patch"), (V, V**2, V)),
    **dict.fromkeys(("contour", "contourf", "contour3", "surf", "surfc", "meshc"), (X[0], Y, Z)),
    **dict.fromkeys(("mesh", "pcolor", "image", "imagesc", "imshow", "heatmap", "spy"), (Z,)),
    **dict.fromkeys(("fplot", "ezplot"), (np.sin, [0, 1])),
    **{"xline": (1, "r--", "here"), "yline": (V,), "quiver": (X, Y, Z, Z), "plotyy": (V, V, V, -V)},
    "rectangle": ("Position", [0, 0, 2, 1], "Curvature", 0.5),
}


def names():
    return [text.get_text() for text in plt.gca().get_legend().get_texts()]


@pytest.mark.slow
def test_each_kind_draws_and_is_then_replaced_without_a_trace():
    plt.figure(dpi=40)
    for name, args in CALLS.items():
        f.cla("reset")
        getattr(f, name)(*args)
        assert plt.gca().has_data(), name
        f.legend("first")
        plt.gcf().canvas.draw()
        f.plot([10, 20], [1, 3])
        (ax,) = plt.gcf().axes
        left = [*ax.collections, *ax.patches, *ax.images, *ax.texts, *ax.lines[1:]]
        assert (left, ax.get_legend(), ax.name, ax.axison) == ([], None, "rectilinear", True), name
        assert (ax.get_xlim(), ax.get_ylim()) == ((9.5, 20.5), (0.9, 3.1)), name
        assert (ax.get_aspect(), len(ax.get_xticks()) > 4) == ("auto", True), name


def test_hold_belongs_to_the_axes_and_replacing_resets_them():
    f.subplot(1, 2, 1)
    f.hold("on")
    f.title("kept")
    f.plot(V), f.plot(V)
    f.subplot(122)
    f.plot(V), f.title("lost"), f.ylim([0, 99]), f.plot(V)
    left, right = plt.gcf().axes
    assert (len(left.lines), left.get_title()) == (2, "kept")
    assert (len(right.lines), right.get_title(), right.get_ylim()[1] < 5) == (1, "", True)
    f.subplot(1, 2, 1)
    assert f.ishold()
    f.subplot(1, 1, 1)
    assert (len(plt.gcf().axes), f.ishold()) == (1, False)


def test_calls_mix_with_pyplots():
    plt.bar([1], [2])
    f.contour(Z, [1, 1], hold=True)
    plt.plot(V)
    f.legend("bar", "edge", "line")
    assert names() == ["bar", "edge", "line"]
    assert [type(key).__name__ for key in plt.gca().get_legend().legend_handles] == [
        *("Rectangle", "Line2D", "Line2D")
    ]
    f.stairs(V)
    assert (len(plt.gca().lines), len(plt.gca().patches)) == (1, 0)


def test_properties_in_any_case_and_abbreviated():
    f.plot(V, "-ob", "LINEW", 3, "Color", [1, 0, 0], "displayname", "x^2")
    (line,) = plt.gca().lines
    assert (line.get_linewidth(), line.get_color(), line.get_label()) == (3, (1, 0, 0), "$x^2$")
    assert (line.get_marker(), line.get_markerfacecolor()) == ("o", "none")


def test_handles_are_numbers_with_fields():
    f.hold("on")
    h = core.assign(core.assign(None, 1, f.plot(0, 0)), 2, f.plot(V))
    assert f.is_handle(h)
    assert not f.is_handle(-V)
    f.set(h[0], "XData", V)
    h = core.assign(h, 1, "YData", 2 * V)
    core.assign(f.gca(), "Title", "String", "named")
    assert plt.gca().lines[0].get_ydata().tolist() == (2 * V).tolist()
    assert (plt.gca().get_title(), plt.ylim()[1] >= 8) == ("named", True)
    assert core.field(h[1], "XData").tolist() == [1, 2, 3, 4]
    f.legend(h[::-1], core.Cell(["second", "first"]))
    assert plt.gca().get_legend().legend_handles[0].get_color() == plt.gca().lines[1].get_color()
    f.delete(h[0])
    assert (len(plt.gca().lines), f.ishandle(h).tolist()) == (1, [False, True])
    with pytest.raises(oc.OctaveError, match="set: invalid handle"):
        f.set(h[0], "Color", "r")


def test_a_flat_plot_turns_deep_and_back():
    f.plot(V), f.xlabel("x"), f.hold("on"), f.surf(Z), f.view(10, 20)
    ax = plt.gca()
    assert (ax.name, len(ax.lines), ax.get_xlabel(), ax.azim, ax.elev) == ("3d", 1, "x", -80, 20)
    f.view(2)
    assert [(ax.name, len(ax.collections)) for ax in plt.gcf().axes] == [("rectilinear", 1)]


def test_images_count_pixels_from_1_and_take_a_later_colormap():
    f.imagesc(Z, [-1, 1]), f.colormap(f.gray(2)), f.ylim([1, 2])
    (image,) = plt.gca().images
    assert (plt.xlim(), plt.ylim(), image.get_clim()) == ((0.5, 5.5), (2, 1), (-1, 1))
    assert image.to_rgba(np.array([-1, 1]))[:, 0].tolist() == [0, 1]
    f.axis("xy")
    assert plt.ylim() == (1, 2)


def test_each_class_has_a_band_of_its_own():
    f.contourf(X, Y, 1.0 + (X > -1) + (X > 0), [1, 2, 3])
    assert [len(path) > 0 for path in plt.gca().collections[0].get_paths()] == [True] * 3


def test_the_contour_matrix_holds_each_level_and_its_points():
    matrix = f.contour(X, Y, X, [0.5, 0.5])
    assert matrix.T.tolist()[0] == [0.5, 4]
    assert matrix[0, 1:].tolist() == [0.5] * 4


def test_hist_draws_unless_asked_for_outputs():
    assert f.hist(V, 2, nargout=1).tolist() == [2, 2]
    assert not plt.get_fignums()
    f.hist(V, 2)
    assert [(bar.get_x(), bar.get_height()) for bar in plt.gca().patches] == [(1, 2), (2.5, 2)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"\theta_0", r"$\theta_0$"),
        (r"J(\theta), 10^-3 w_{ij}", r"J($\theta$), 10$^{-3}$ $w_{ij}$"),
        (r"{\bf Loss} \alpha\beta", r"Loss $\alpha \beta$"),
        ("$5 or $6", r"\$5 or \$6"),
        (r"x_train run_1 a\_b {1, 2}", "x_train run_1 a_b {1, 2}"),
        (r"C:\data\nosuch", r"C:\data\nosuch"),
    ],
)
def test_tex(text, shown):
    assert f.label(text) == shown


@pytest.mark.slow
@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([*"\\$_^{}x1 %#", r"\pi", r"\frac", r"\bf"]), max_size=8),
    st.sampled_from(["tex", "latex", "none"]),
)
def test_no_label_stops_mathtext(parts, interpreter):
    text = f.label("".join(parts), interpreter)
    dollars = text.count("$") - text.count(r"\$")
    assert dollars % 2 == 0
    if dollars:
        assert MathTextParser("path").parse(text).width >= 0


@pytest.mark.parametrize(
    ("location", "loc", "anchor"),
    [("NorthWest", "upper left", None), ("best", "best", None), ("eastoutside", "center left", 1)],
)
def test_legend_locations(location, loc, anchor):
    found = words.legend_place(location)
    assert (found["loc"], found.get("bbox_to_anchor", [None])[0]) == (loc, anchor)


def test_legend_options_and_names_that_look_like_them():
    f.plot(Z[:, :2])
    f.legend("color", "_b", "Location", "south")
    assert [name.strip("\N{ZERO WIDTH SPACE}") for name in names()] == ["color", "_b"]
    f.legend("boxoff")
    assert not plt.gca().get_legend().get_frame_on()
    f.legend("off")
    assert plt.gca().get_legend() is None


def test_what_is_left_out_warns_once_or_is_refused():
    words.warn_of_looks.cache_clear()
    with pytest.warns(oc.OctaveWarning, match="'fontname' is left out") as caught:
        f.xlabel("x", "FontName", "Arial"), f.ylabel("y", "FontName", "Arial")
    assert len(caught) == 1
    for call, message in [
        (lambda: f.plot(V, "YDataSource", "y"), "plot: unknown line property YDataSource"),
        (lambda: f.plot(V, V[:3]), "plot: vector lengths must match"),
        (lambda: f.plot(V, "LineWidth"), "plot: properties must appear followed by a value"),
        (lambda: f.title(), "Invalid call to title"),
        (lambda: f.subplot(1, 2, 3), "subplot: INDEX value must be less than"),
    ]:
        with pytest.raises(oc.OctaveError, match=message):
            call()


def test_figures_take_the_lowest_free_number_and_are_saved(tmp_path):
    assert (f.figure(2), f.figure(), f.figure()) == (2, 1, 3)
    f.close()
    f.print("-dpng", "-r20", str(tmp_path / "a"))
    f.saveas(2, str(tmp_path / "b.svg"))
    assert plt.imread(tmp_path / "a.png").shape[:2] == (96, 128)
    assert b"<svg" in (tmp_path / "b.svg").read_bytes()
    f.close("all")
    assert not plt.get_fignums()


def test_redrawing_keeps_nothing():
    for k in range(40):
        f.plot(V), f.title(f"step {k}"), f.legend("a")
        if k == 4:
            gc.collect()
            early = len(handles._by_handle), len(plt.gca().get_children())
    assert (len(handles._by_handle), len(plt.gca().get_children())) == early


@pytest.mark.slow
def test_without_drawing_matplotlib_is_not_imported():
    code = """
import os, sys
os.environ["OCTCOMPAT_DRAW"] = "0"
from octcompat.plot import figures as f
f.subplot(1, 2, 1); f.hold("on"); h = f.plot([2, 3], [4, 8]); f.title(r"\\alpha"); f.legend("a")
f.subplot(1, 2, 2); f.contour([[1, 2], [3, 4]]); f.colormap("jet"); f.print("x.png"); f.drawnow()
print(f.ishold(), f.ishandle(h), end=" ")
f.subplot(1, 2, 1); f.show()
print(f.ishold(), f.axis(), "matplotlib" in sys.modules, os.path.exists("x.png"))
"""
    assert run_python(code).stdout == "False True True [2. 3. 4. 8.] False False\n"


def test_the_manual_lists_every_function():
    page = (ROOT / "docs" / "figures.md").read_text("utf-8").partition("| topic | functions |")[2]
    page = page.partition("\n\n")[0]
    assert sorted(" ".join(re.findall(r"^\| .* \| `(.*)` \|$", page, re.M)).split()) == sorted(
        f.FUNCTIONS
    )
