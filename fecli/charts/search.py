"""The way of `fecli auto` from the baseline to its model."""

from collections.abc import Iterator

from fecli.charts.panels import BLUE, GREY, RED, Bar, Bars, Panel
from fecli.charts.tables import ReportTable
from fecli.charts.wording import counted, show
from fecli.pipeline.report import Json


def path(report: Json) -> Iterator[Panel]:
    """Bars of error, so that each step down is a gain."""
    if not (search := report.get("search")):
        return
    first, own, *families, last = search["path"]
    stages = [("baseline", first, GREY), ("the table's columns", own, BLUE)]
    for each in families:
        name = f"+ {each['stage']}: {each['kept']} of {each['tried']}"
        stages.append((name, each, BLUE if each["kept"] else GREY))
    stages.append((f"model: {last['stage']}", last, RED))
    metric, best = show(search["metric"]), search["best"]
    bars = [
        Bar(name, abs((each["score"] or 0) - best), show(each["score"]), colour)
        for name, each, colour in stages
    ]
    where = f"{metric} over the folds of {counted(search['rows'], 'training row')}"
    yield Bars(bars, x=where + "; a bar is what it lacks of 1" * best)


def features(search: Json) -> ReportTable:
    rows = [[f["feature"], f["definition"], f["family"], f["gain"]] for f in search["features"]]
    return ReportTable("Features found", ["feature", "definition", "family", "gain"], rows)


def remark(search: Json) -> str:
    tried = sum(each["tried"] for each in search["path"][2:-1])
    own, last = search["path"][1]["score"], search["path"][-1]["score"]
    return (
        f"The search kept {len(search['features'])} of the {counted(tried, 'feature')} that it "
        f"tried. Over its folds, {show(search['metric'])} went from {show(own)} to {show(last)}."
    )
