"""The few kinds of plot that all charts are made of: plain values that can draw themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from fecli.arrays import Floats
from fecli.charts.labels import add_legend, label, legend_height, name_positions, name_rows
from fecli.charts.wording import show

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, RED, GREY = "#0072b2", "#d55e00", "#8a949e"
COLOURS = [BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#7b3294"]
COLOURS += ["#8c6d31", GREY]
Numbers = Sequence[Any] | Floats  # in which None is missing


@dataclass(frozen=True, kw_only=True)
class Panel:
    title: str = ""
    x: str = ""
    y: str = ""

    @property
    def height(self) -> float:
        """In inches."""
        return 3.2

    def draw(self, axes: "Axes") -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    text: str
    colour: str = BLUE


@dataclass(frozen=True)
class Bars(Panel):
    """Named values, one under another."""

    bars: Sequence[Bar]
    reach: float = 0  # the axis goes at least this far

    @property
    def height(self) -> float:
        return 0.75 + 0.24 * len(self.bars)

    def extents(self) -> list[tuple[Bar, float, float]]:
        """Each bar with its left end and its width, as shares of the axis."""
        values = [0, self.reach, *(bar.value for bar in self.bars)]
        start, length = min(values), max(values) - min(values) or 1
        return [(b, (min(b.value, 0) - start) / length, abs(b.value) / length) for b in self.bars]

    def draw(self, axes: "Axes") -> None:
        for row, (bar, left, width) in enumerate(self.extents()):
            axes.barh(row, width, 0.7, left, color=bar.colour)
            axes.text(left + width + 0.02, row, bar.text, va="center", fontsize="small")
        name_rows(axes, [bar.name for bar in self.bars])
        axes.set(xlim=(0, 1.25), xticks=[])


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    interval: Sequence[float] | None
    rows: int


@dataclass(frozen=True)
class Estimates(Panel):
    """Values with their intervals, one under another, against that of the whole."""

    estimates: Sequence[Estimate]
    whole: float

    @property
    def height(self) -> float:
        return 1.2 + 0.24 * len(self.estimates)

    def draw(self, axes: "Axes") -> None:
        axes.axvline(self.whole, color=GREY, linestyle="--", linewidth=1)
        for row, each in enumerate(self.estimates):
            if each.interval:
                axes.plot(np.array(each.interval, float), [row, row], color="#9cc3de", linewidth=3)
            axes.plot(each.value, row, "o", color=BLUE, markersize=5)
        name_rows(axes, [each.name for each in self.estimates])
        sizes = axes.secondary_yaxis("right")
        sizes.set_ticks(range(len(self.estimates)), [f"{each.rows:,}" for each in self.estimates])
        sizes.set_ylabel("rows")


@dataclass(frozen=True)
class Line:
    name: str
    x: Numbers
    y: Numbers
    band: tuple[Numbers, Numbers] | None = None


@dataclass(frozen=True)
class Lines(Panel):
    lines: Sequence[Line]
    guide: Line | None = None  # dashed, for what chance or perfection would give
    ticks: Sequence[Any] = ()  # names for the positions 0, 1, 2...
    is_unit: bool = False  # both axes run from 0 to 1
    is_stepped: bool = False

    @property
    def height(self) -> float:
        return super().height + legend_height(len(self.lines) + bool(self.guide))

    def draw(self, axes: "Axes") -> None:
        for line, colour in zip(self.lines, cycle(COLOURS)):
            marker = "o" if len(line.x) <= 15 else ""
            steps = "steps-pre" if self.is_stepped else "default"
            points = np.array([line.x, line.y], float)
            axes.plot(*points, color=colour, marker=marker, markersize=4, drawstyle=steps)
            if line.band:
                edges = np.array([line.x, *line.band], float)
                axes.fill_between(*edges, color=colour, alpha=0.15, linewidth=0)
        if self.guide:
            axes.plot(self.guide.x, self.guide.y, "--", color=GREY, linewidth=1, zorder=1)
        names = [line.name for line in [*self.lines, *filter(None, [self.guide])]]
        add_legend(axes, list(axes.lines), names)
        if self.ticks:
            name_positions(axes, self.ticks)
        if self.is_unit:
            axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


@dataclass(frozen=True)
class Histogram(Panel):
    edges: Numbers
    counts: Numbers

    @property
    def height(self) -> float:
        return 2.0

    def draw(self, axes: "Axes") -> None:
        widths = np.diff(self.edges)
        axes.bar(self.edges[:-1], self.counts, widths, align="edge", color=BLUE, edgecolor="white")
        axes.grid(False, axis="x")


@dataclass(frozen=True)
class Bins(Panel):
    """Counts side by side, with a rate over them."""

    names: Sequence[str]
    counts: Numbers
    rates: Sequence[float | None]
    has_missing: bool  # the last bin holds them, and the line stops short of it

    def draw(self, axes: "Axes") -> None:
        axes.bar(range(len(self.counts)), self.counts, color="#9cc3de" if self.rates else BLUE)
        name_positions(axes, self.names)
        axes.grid(False, axis="x")
        if self.rates:
            right: Axes = axes.twinx()
            rates = np.array(self.rates, float)
            right.plot(rates[: len(rates) - self.has_missing], color=RED)
            right.plot(rates, "o", color=RED, markersize=4, clip_on=False)
            right.set_ylabel("event rate", color=RED)
            right.set_ylim(bottom=0)
            right.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
            right.tick_params(colors=RED)
            right.grid(False)


@dataclass(frozen=True)
class Box:
    name: str
    five: Numbers  # the least value, the quartiles and the greatest
    lower: float
    upper: float
    outliers: int


@dataclass(frozen=True)
class Boxes(Panel):
    """Each box on a scale of its own, as columns differ in their units."""

    boxes: Sequence[Box]

    @property
    def height(self) -> float:
        return 0.8 + 0.42 * len(self.boxes)

    def draw(self, axes: "Axes") -> None:
        for row, box in enumerate(self.boxes):
            least, most = box.five[0], box.five[-1]
            marks = np.clip([*box.five, box.lower, box.upper], least, most) / 2
            _, q1, median, q3, _, lower, upper = (marks - least / 2) / (most / 2 - least / 2 or 1)
            axes.hlines([row] * 3, [0, lower, upper], [lower, upper, 1], [RED, GREY, RED])
            axes.barh(row, q3 - q1, 0.36, q1, color="#9cc3de", zorder=3)
            axes.vlines(
                [lower, upper, median], row - 0.18, row + 0.18, [GREY, GREY, BLUE], zorder=4
            )
            fences = f"fences {show(box.lower)} to {show(box.upper)}"
            axes.text(0, row + 0.26, fences, va="top", fontsize=7.5, color="#555555")
            colour = RED if box.outliers else GREY
            axes.text(1.03, row, f"{box.outliers:,}", va="center", color=colour)
        name_rows(axes, [box.name for box in self.boxes])
        axes.set_xlim(-0.02, 1.15)
        axes.set_xticks([0, 1], ["least", "greatest"])
        axes.text(1.15, -0.5, "outliers", ha="right", fontsize="small", color=RED)
        axes.grid(False)


@dataclass(frozen=True)
class Matrix(Panel):
    """Counts, shaded by their share of the row."""

    names: Sequence[str]
    counts: Sequence[Sequence[float]]

    @property
    def height(self) -> float:
        return 2.8 + 0.12 * len(self.names)

    def draw(self, axes: "Axes") -> None:
        counts = np.array(self.counts, float)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        edges = np.arange(len(counts) + 1) - 0.5
        axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
        size = float(np.clip(56 / len(counts), 5.5, 12))
        for row, column in np.argwhere(counts >= 0 if len(counts) <= 6 else counts > 0):
            colour = "white" if shares[row, column] > 0.55 else "#222222"
            text = show(counts[row, column].item())
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=size)
        name_rows(axes, self.names)
        name_positions(axes, self.names)
        axes.set_ylim(edges[-1], edges[0])
        axes.grid(False)


@dataclass(frozen=True)
class Bubbles(Panel):
    """Counts on a grid, as areas: for each group, its cells' x, y and count."""

    groups: Mapping[str, Sequence[Numbers]]

    @property
    def height(self) -> float:
        return super().height + legend_height(len(self.groups))

    def draw(self, axes: "Axes") -> None:
        most = max(cell[2] for cells in self.groups.values() for cell in cells)
        for cells, colour in zip(self.groups.values(), cycle(COLOURS)):
            x, y, counts = np.array(cells, float).reshape(-1, 3).T
            axes.scatter(x, y, 6 + 130 * counts / most, colour, alpha=0.55, linewidths=0)
        if len(self.groups) > 1:
            add_legend(axes, list(axes.collections), list(self.groups))


@dataclass(frozen=True)
class Blades(Panel):
    """For each group, its size and its values in rising order. A line marks the mean of all."""

    groups: dict[str, tuple[float, Numbers]]
    mean: float

    def draw(self, axes: "Axes") -> None:
        total = sum(size for size, _ in self.groups.values())
        top, middles = 0.0, []
        for (size, values), colour in zip(self.groups.values(), cycle(COLOURS)):
            share = max(size / total, 0.04)
            rows = np.linspace(top + share, top, len(values))
            axes.fill_betweenx(rows, 0, values, color=colour, linewidth=0)
            middles.append(top + share / 2)
            top += share + 0.02
        axes.axvline(self.mean, color="#333333", linestyle="--", linewidth=1)
        axes.set_yticks(middles, [label(name) for name in self.groups])
        axes.set(xlim=(None, 1), ylim=(top, -0.02))
        axes.grid(False, axis="y")
