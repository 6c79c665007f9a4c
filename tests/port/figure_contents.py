"""What the open figures say, as data that can be compared."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import to_hex


def _rounded(x):
    return [
        float(f"{one:.7g}") if one == one else None
        for one in np.round(np.ravel(x).astype(float), 9)
    ]


def _line(line):
    data = line.get_data_3d() if hasattr(line, "get_data_3d") else line.get_data()
    look = line.get_linestyle(), line.get_marker(), line.get_linewidth(), line.get_drawstyle()
    is_ring = str(line.get_markerfacecolor()) == "none"
    return [_rounded(np.ravel(one)) for one in data], to_hex(line.get_color()), look, is_ring


def _collection(part):
    colors = None if part.get_array() is None else to_hex(part.get_cmap()(1.0))[:2]
    if hasattr(part, "levels"):  # matplotlib chooses its own, unless they are few
        return "contours", _rounded(part.levels) if len(part.levels) < 3 else None, colors
    places = getattr(part, "_offsets3d", None) or part.get_offsets()
    return type(part).__name__, _rounded(places), colors


def _axes(ax):
    found = {
        "kind": (ax.name, ax.axison, ax.get_xscale(), ax.get_yscale(), bool(ax.yaxis_inverted())),
        "place": ax.get_subplotspec() and ax.get_subplotspec().get_geometry(),
        "labels": (ax.get_title(), ax.get_xlabel(), ax.get_ylabel()),
        "lines": [_line(line) for line in ax.lines],
        "collections": [_collection(part) for part in ax.collections],
        "bars": [
            _rounded(part.get_bbox().extents) for part in ax.patches if hasattr(part, "get_bbox")
        ],
        "texts": [(text.get_text(), _rounded(text.get_position())) for text in ax.texts],
        "images": [
            (_rounded(one.get_array()), _rounded(one.get_clim()), to_hex(one.get_cmap()(1.0))[:2])
            for one in ax.images
        ],
        "aspect": (ax.get_aspect(), ax.get_box_aspect() if ax.name != "3d" else None),
        "grid": any(line.get_visible() for line in ax.get_xgridlines()),
    }
    if ax.axison and ax.name != "3d":
        found["limits"] = _rounded([*ax.get_xlim(), *ax.get_ylim()])
    if legend := ax.get_legend():
        keys = [
            (type(key).__name__, getattr(key, "get_marker", str)()) for key in legend.legend_handles
        ]
        found["legend"] = [text.get_text() for text in legend.get_texts()], keys
    return found


def contents():
    """A list of axes for each open figure. A colorbar is only a word."""
    found = []
    for number in plt.get_fignums():
        axes = plt.figure(number).axes
        bars = ["colorbar" for ax in axes if ax.get_label() == "<colorbar>"]
        plots = [_axes(ax) for ax in axes if ax.get_label() != "<colorbar>"]
        found.append(sorted(plots, key=lambda one: one["place"] or ()) + bars)
    return found
