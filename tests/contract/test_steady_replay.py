import numpy as np
import pandas as pd
import pytest

COMMANDS = [
    "impute -m em",
    "impute -m model",
    "outliers -m gaussian",
    "outliers -m mixture --components 2",
    "outliers -m regression --response x0",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_the_last_digit_does_not_depend_on_the_other_rows(fecli, command):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 19)) @ rng.normal(size=(19, 19))
    table = pd.DataFrame(x).add_prefix("x").mask(rng.random(x.shape) < 0.04)
    whole = fecli(f"{command} --save r.json", table).rows[1:]
    for rows in [5], [8], [9, 2, 7], rng.permutation(300)[:211]:
        assert fecli("apply --recipe r.json", table.iloc[rows]).rows[1:] == [whole[r] for r in rows]
