"""Panels as PNG or SVG. This is where matplotlib is imported."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fecli.charts.fonts import fonts_for
from fecli.charts.labels import label
from fecli.charts.panels import Panel

_WIDTH = 4.3  # inches: on a phone, the text is still about 8 points
_STYLE = {
    # Users' text is never TeX. In an SVG it stays text, which any viewer has fonts for.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fecli",
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5cbd1",
    "axes.labelcolor": "#444444",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e9ecef",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.edgecolor": "none",
    "savefig.dpi": 200,
}
_NO_METADATA = {"svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]), "png": {}}


def render(panels: Sequence[Panel], kind: str, title: str = "") -> tuple[bytes, str]:
    """The picture, and the characters in it that no installed font has."""
    families, lacking = fonts_for(f"{title}{panels}")
    style: Any = _STYLE | {"font.family": [*families, "sans-serif"]}
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        file = io.BytesIO()
        _figure(panels, title).savefig(file, format=kind, metadata=_NO_METADATA[kind])
    return file.getvalue(), lacking


def _figure(panels: Sequence[Panel], title: str) -> Figure:
    across = min(math.ceil(math.sqrt(len(panels))), 3)
    down = math.ceil(len(panels) / across)
    height = down * max(panel.height for panel in panels) + 0.3 * bool(title)
    figure = Figure((across * _WIDTH, height), layout="constrained")
    if title:
        figure.suptitle(title, fontweight="bold")
    for position, panel in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, position)
        axes.set(title=label(panel.title, 36), ylabel=label(panel.y, 36))
        axes.set_xlabel(label(panel.x, 80), wrap=True)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(_tick)
        panel.draw(axes)
    return figure


def _tick(value: float, _: object) -> str:
    for least, unit, suffix in [(1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")]:
        if least <= abs(value) < 1e12:
            return f"{value / unit:.10g}{suffix}"
    return f"{value + 0.0:.10g}"
