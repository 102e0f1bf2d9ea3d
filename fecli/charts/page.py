"""The one self-contained HTML page for a report."""

from fecli.pipeline.report import Report


def render_page(report: Report) -> str:
    raise NotImplementedError
