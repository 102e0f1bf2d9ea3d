import numpy as np

from fecli.stages.common.reasons import reason_columns


def test_reasons_follow_a_sort_by_size():
    effects = np.random.default_rng(0).integers(-2, 3, (200, 4)).astype(float)
    names = ["d", "a", "c", "b"]
    columns = reason_columns(effects, names, 5)
    for row, values in enumerate(effects):
        ranked = sorted(zip(names, values, strict=True), key=lambda pair: -abs(pair[1]))
        expected = [pair for pair in ranked if pair[1]] + [(None, 0)] * 5
        for rank, pair in enumerate(expected[:5], 1):
            reasons = columns[f"reason_{rank}"]
            name = [*reasons.names, None][reasons.codes[row]]
            assert (name, columns[f"effect_{rank}"][row]) == pair
