from contextvars import copy_context
from itertools import count
from types import SimpleNamespace

import pytest

from fecli import progress


@pytest.mark.parametrize(("blocks", "minutes"), [(50, []), (604, [10])])
def test_a_long_loop_is_forecast_once(monkeypatch, blocks, minutes):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count().__next__))
    told, context = [], copy_context()
    context.run(progress.notified.set, told.append)
    context.run(progress.forecast, [5] * blocks, "Searching", 5 * blocks, "Sample.")
    assert told == [f"searching will take about {m} min more. Sample." for m in minutes]
