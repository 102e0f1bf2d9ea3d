import numpy as np
import pandas as pd
import pytest

import fecli
from fecli.io.frame_blocks import frame_of


@pytest.mark.parametrize(
    "order", [range(20), range(19), [0, 2, 1, *range(3, 20)], [*range(19), 0], []], ids=str
)
def test_lines_of_one_array_keep_their_order(order):
    block = np.arange(400.0).reshape(20, 20).copy()
    columns = {f"x{at}": block[line] for at, line in enumerate(order)}
    for own in columns, {"a": np.ones(20)} | columns | {7: pd.array(["b"] * 20)}:
        pd.testing.assert_frame_equal(frame_of(own, 20), pd.DataFrame(own, pd.RangeIndex(20)))


def test_a_wide_frame_is_scaled_and_its_result_is_its_own():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 400)), index=range(5, 905))
    before = frame.copy()
    result = fecli.Pipeline(["scale"]).fit_transform(frame)
    pd.testing.assert_frame_equal(result, (frame - frame.mean()) / frame.std())
    result.iloc[:] = 0
    assert frame.equals(before)
