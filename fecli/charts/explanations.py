"""What a model's predictions follow, and where they went wrong."""

from collections.abc import Iterator

from fecli.charts.panels import Bar, Bars, Line, Lines, Panel
from fecli.charts.wording import show
from fecli.pipeline.report import Json


def effects(report: Json) -> Iterator[Panel]:
    for name, each in report.get("effects", {}).items():
        values, means = each["values"], each["means"]
        unit = f"mean {show(next(iter(means)))}" if len(means) == 1 else "mean score"
        if not isinstance(values[0], str):
            lines = [Line(output, values, heights) for output, heights in means.items()]
            yield Lines(lines, title=name, x=name, y=unit)
        elif len(means) == 1:
            [heights] = means.values()
            ranked = sorted(zip(values, heights, strict=True), key=lambda pair: -pair[1])
            yield Bars([Bar(value, mean, show(mean)) for value, mean in ranked], title=name, x=unit)
        else:
            lines = [Line(output, range(len(values)), heights) for output, heights in means.items()]
            yield Lines(lines, ticks=values, title=name, y=unit)


def reason_text(reason: Json) -> str:
    text, sign = show(reason["column"]), "+" * ((reason["effect"] or 0) > 0)
    return f"{text} ({sign}{show(reason['effect'])})"
