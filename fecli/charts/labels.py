"""Users' names on a plot's axes and in its legend, cut and turned so that they fit."""

import unicodedata
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from fecli.charts.wording import show

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CROWDED = 5  # a legend of more names would hide the data, and goes under it


def label(value: Any, cells: int = 22) -> str:
    """A name, short enough for an axis. A Chinese character takes two cells."""
    text = show(value)
    ends = accumulate(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
    fitting = sum(end <= cells for end in ends)
    # Names of one table tend to share their start, so the end is kept too.
    return text if fitting == len(text) else f"{text[: fitting * 2 // 3]}…{text[-fitting // 4 :]}"


def name_rows(axes: "Axes", names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.3, -0.6)
    axes.grid(False, axis="y")


def name_positions(axes: "Axes", names: Sequence[Any]) -> None:
    shown = range(0, len(names), (len(names) - 1) // 20 + 1)
    labels = [label(names[at], 20) for at in shown]
    axes.set_xticks(shown, labels)
    if (max(map(len, labels)) + 1) * len(labels) > 40:
        for text in axes.get_xticklabels():
            text.set(rotation=45, ha="right", rotation_mode="anchor")


def add_legend(axes: "Axes", handles: list[Any], names: list[str]) -> None:
    under = {"loc": "upper center", "bbox_to_anchor": (0.45, -0.17), "ncols": 2, "fontsize": 7}
    place = under if len(names) > _CROWDED else {"fontsize": "small"}
    axes.legend(handles, [label(name, 36) for name in names], handlelength=1.5, **place)


def legend_height(names: int) -> float:
    return 0.08 * names if names > _CROWDED else 0
