"""The one self-contained HTML page for a report."""

from fecli.charts import digest
from fecli.charts.wording import show
from fecli.pipeline.report import Report


def render_page(report: Report) -> str:
    import jinja2

    loader = jinja2.PackageLoader(__package__, "templates")
    pages = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    pages.filters["show"] = show
    return pages.get_template("page.html").render(
        report=report, headline=digest.headline(report), sections=digest.sections(report)
    )
