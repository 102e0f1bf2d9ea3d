"""From a report to figures and the HTML page."""
