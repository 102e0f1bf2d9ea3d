"""`fecli report`: draws a JSON report as one page, or as one chart."""

import codecs
import sys
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import orjson

from fecli.charts.catalogue import CHARTS
from fecli.commands.common.checks import Check
from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.outputs import CHECK_FAILED
from fecli.config.options import ConfigOption, Required, Warned
from fecli.data import NameSet
from fecli.errors import DataError, UsageError, listing, quote
from fecli.io.atomic import AtomicFiles, is_stream
from fecli.options import Options, column_list, option
from fecli.pipeline.report import FORMAT, Json
from fecli.version import __version__

ChartName: TypeAlias = Literal[tuple(CHARTS)]  # type: ignore[valid-type]
_PICTURES = ("png", "svg")
_REMEDY = "Give a file made with --report."


class DrawOptions(Options, frozen=True):
    """Drawing"""

    output: Annotated[
        str | None,
        option(
            "The page (.html) or the chart (.png, .svg). Standard output gets HTML or SVG.",
            short="-o",
            metavar="FILE",
            path=True,
        ),
    ] = None
    chart: Annotated[ChartName | None, option("Draw this chart alone.")] = None
    columns: Annotated[
        list[str], column_list("Show these columns only. A chart has room for a few.", "-c")
    ] = []
    require: Required = []
    warn: Warned = []

    def __post_init__(self) -> None:
        if self.chart and self.kind not in _PICTURES:
            raise UsageError(f"--output: a chart is a picture. End {self.output} in .png or .svg.")
        if not self.chart and self.kind in (*_PICTURES, "pdf", "jpg", "jpeg", "json", "csv"):
            raise UsageError(
                f"--output: the page is HTML, which {self.output} is not. End it in .html, "
                "or name a --chart for a .png or .svg."
            )

    @property
    def kind(self) -> str:
        if self.output is None or is_stream(self.output):
            return "svg" if self.chart else "html"
        return Path(self.output).suffix.lower().removeprefix(".")


def draw_report(request: Request) -> Outcome:
    options = request.get(DrawOptions)
    required = [Check.parse(text, "--require") for text in options.require]
    warned = [Check.parse(text, "--warn") for text in options.warn]
    path, output = _only_input(request), options.output or "-"
    if output == "-" and request.to_terminal:
        raise UsageError(f"name a file to draw into, as in: {COMMAND.example}")
    if not is_stream(output) and Path(output).resolve() == Path(path).resolve():
        raise UsageError(f"{output} is the input, and would be lost. Give another path.")
    name = "standard input" if path == "-" else path
    report = _load(path, name)
    try:
        if failures := [text for check in required if (text := check.failure(report))]:
            return Outcome(failures=failures, exit_code=CHECK_FAILED)
        warnings = [text for check in warned if (text := check.failure(report))]
        drawn, lacking = _draw(_narrowed(report, options.columns), options, name)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise DataError(
            f"{name} is damaged: a part of it is absent or has the wrong form ({error!r}). "
            "Run the command that wrote it again."
        ) from None
    with AtomicFiles() as files:
        files.open(output).write(drawn)
        files.publish()
    if lacking and options.kind == "png":
        warnings.append(
            f"no installed font has {quote(lacking, 12)}, so {output} shows boxes instead. "
            "Install one, such as Noto Sans CJK, or draw an .svg."
        )
    return Outcome({"warnings": warnings})


def _only_input(request: Request) -> str:
    if len(request.inputs) > 1 or (not request.inputs and sys.stdin.isatty()):
        raise UsageError(f"report takes one JSON report, as in: {COMMAND.example}")
    return request.inputs[0] if request.inputs else "-"


def _load(path: str, name: str) -> Json:
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        report = orjson.loads(data.removeprefix(codecs.BOM_UTF8))
    except OSError as error:
        raise DataError(f"{name}: {error.strerror}. {_REMEDY}") from None
    except orjson.JSONDecodeError as error:
        raise DataError(
            f"{name} line {error.lineno}: it is cut off, or is not JSON. {_REMEDY}"
        ) from None
    if not isinstance(report, dict) or type(report.get("format")) is not int:
        raise DataError(f"{name} is not a report. {_REMEDY}")
    if report["format"] > FORMAT:
        raise DataError(
            f"{name} has format {report['format']}, but fecli {__version__} reads reports up to "
            f"format {FORMAT}. Upgrade fecli."
        )
    if "command" not in report:
        what = "a recipe, not a report" if "checksum" in report else "not a report"
        raise DataError(f"{name} is {what}. {_REMEDY}")
    return report


def _narrowed(report: Json, patterns: list[str]) -> Json:
    """The report, with what it says by column cut down to the columns that the patterns mean."""
    if not patterns:
        return report
    places = [(report, "columns"), (report, "drift")]
    places += [(step, "columns") for step in report.get("steps", [])]
    known = NameSet(name for part, key in places for name in part.get(key, {}))
    wanted = known.expand(patterns, "--columns")
    for part, key in places:
        part[key] = {name: each for name, each in part.get(key, {}).items() if name in wanted}
    return report


def _draw(report: Json, options: DrawOptions, name: str) -> tuple[bytes, str]:
    """The file, and the characters that it has no font for."""
    if options.chart is None:
        from fecli.charts.page import render_page

        return render_page(report).encode(), ""
    chart = CHARTS[options.chart]
    if not (panels := chart.panels(report)):
        others = [each for each in CHARTS if CHARTS[each].panels(report)]
        offer = listing(others, len(CHARTS)) or "no chart, only a page"
        raise DataError(
            f"{name} has no data for the chart {quote(options.chart)}, which comes from "
            f"fecli {chart.source}. It can give {offer}."
        )
    from fecli.charts.figures import render

    return render(panels, options.kind, chart.title)


COMMAND = Command(
    "report",
    draw_report,
    (DrawOptions, ConfigOption),
    example="fecli report build/report.json -o page.html",
    details="The page is one file that needs no network, with every chart that the report has "
    "data for.",
    arguments="FILE.json",
)
