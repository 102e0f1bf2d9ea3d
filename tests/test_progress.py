from contextvars import copy_context
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from fecli import progress
from fecli.models.stored.neighbors import Neighbors


@pytest.mark.parametrize(("blocks", "minutes"), [(50, []), (604, [10])])
def test_a_long_loop_is_forecast_once(monkeypatch, blocks, minutes):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count().__next__))
    told, context = [], copy_context()
    context.run(progress.notified.set, told.append)
    context.run(progress.forecast, [5] * blocks, "Searching", 5 * blocks, "Sample.")
    assert told == [f"searching will take about {m} min more. Sample." for m in minutes]


def test_neighbours_forecast_once_for_all_the_turns(monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count().__next__))
    x = np.random.default_rng(0).normal(size=(10 * 1024, 2))
    model, told = Neighbors(x, x[:, 0], np.ones(len(x)), 0, 1, False, "minkowski", 2), []

    def score():
        progress.notified.set(told.append)
        with progress.repeated(30):
            model.outputs(x[1:])
            return model.outputs(x)

    assert (copy_context().run(score)[:, 0] == x[:, 0]).all()
    [warning] = told  # a second for each of 10 blocks, 30 times over
    assert "about 5 min" in warning and "--fit-sample" in warning
