"""The one self-contained HTML page for a report."""

import re
from dataclasses import replace

import jinja2
from markupsafe import Markup

from fecli.charts import digest, headline
from fecli.charts.catalogue import CHARTS
from fecli.charts.panels import Bars, Panel
from fecli.charts.wording import show
from fecli.pipeline.report import Json

# Inside HTML, an SVG needs no namespaces, and without a size it fills its place.
_SVG_HEAD = re.compile(r'.*?<svg [^>]*?(viewBox="[^"]*")[^>]*>', re.DOTALL)


def render_page(report: Json) -> str:
    loader = jinja2.PackageLoader(__package__, "templates")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.filters |= {"show": show, "svg": _inline_svg}
    pages.tests["bars"] = lambda panel: isinstance(panel, Bars)
    return pages.get_template("page.html").render(
        report=report, headline=headline, digest=digest, charts=CHARTS
    )


def _inline_svg(panel: Panel) -> Markup:
    """Bars are drawn by the template, so that many pages never import matplotlib."""
    from fecli.charts.figures import render

    picture, _ = render([replace(panel, title="")], "svg")
    return Markup(_SVG_HEAD.sub(r'<svg role="img" \1>', picture.decode(), count=1))
