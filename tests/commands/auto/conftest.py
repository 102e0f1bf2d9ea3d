import pytest

from fecli.models.boosting import QUICK


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    """Drawing, and the last rounds of boosting, would take most of the time."""
    monkeypatch.setattr("fecli.models.boosting.MOST_ROUNDS", 40)
    monkeypatch.setitem(QUICK, "max_iter", 25)
    monkeypatch.setattr("fecli.charts.page._inline_svg", lambda panel: "")
