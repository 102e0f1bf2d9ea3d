"""All that was measured of one model, in the forms that the report and the CSV take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fecli.metrics.metric import Metric
from fecli.metrics.sampling_error import Interval

COLUMNS = ("model", "metric", "value", "low", "high")


@dataclass(frozen=True)
class Assessment:
    model: str
    metrics: dict[str, float | None]
    undefined: dict[str, str]  # the reason for each metric that is None
    intervals: dict[str, Interval]
    figures: dict[str, Any] = field(default_factory=dict)  # confusion, curves and the like

    def summary(self) -> dict[str, Any]:
        own = {"metrics": self.metrics, "intervals": self.intervals, "undefined": self.undefined}
        return own | {key: each for key, each in self.figures.items() if key == "segments"}

    def describe(self) -> dict[str, Any]:
        """The keys that it adds to a report."""
        return self.summary() | self.figures

    def rows(self) -> list[list[str | float | None]]:
        """Its lines of the CSV, under `COLUMNS`."""
        parts = {self.model: self.summary()}
        for value, segment in self.figures.get("segments", {}).items():
            parts[f"{self.model} {self.figures['segments_by']}={value}"] = segment
        return [
            [label, name, value, *part["intervals"].get(name, (None, None))]
            for label, part in parts.items()
            for name, value in part["metrics"].items()
        ]


def within_range(
    metrics: Sequence[Metric[Any]], intervals: Mapping[str, Interval | None]
) -> dict[str, Interval]:
    """The intervals that there are, in the metrics' order and cut to their ranges."""
    return {
        metric.name: (max(found[0], metric.range[0]), min(found[1], metric.range[1]))
        for metric in metrics
        if (found := intervals.get(metric.name)) is not None
    }
