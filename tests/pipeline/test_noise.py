"""Labels that no feature can predict must score as chance, however the rows are related."""

import numpy as np
import pandas as pd
import pytest
import yaml

ROWS = 400
STEPS = {
    "none": [],
    "mean": [{"encode": {"method": "mean"}}],
    "woe": [{"encode": {"method": "woe"}}],
    "chimerge": [{"bin": {"method": "chimerge", "labels": "woe"}}],
    "group": [{"derive": {"method": "group", "by": ["k"], "columns": ["y"]}}],
    "filter": [{"select": {"method": "anova", "top": 3}}],
    "wrapper": [{"select": {"method": "forward", "columns": ["x0", "x1", "k"], "folds": 2}}],
    "lda": [{"reduce": {"method": "lda"}}],
}


def related(kind, seed=0):
    """Rows that come in alike sets, and the roles that say so."""
    random = np.random.default_rng(seed)
    once = pd.DataFrame(random.normal(size=(ROWS, 6)).round(4)).add_prefix("x")
    once["k"] = [f"k{n}" for n in random.integers(0, ROWS // 2, ROWS)]
    once["y"] = random.integers(0, 2, ROWS)
    rows = once.loc[once.index.repeat(3)]
    if kind == "repeats":
        return rows, {}
    rows = rows.assign(
        **{f"x{n}": rows[f"x{n}"] + random.normal(0, 0.01, len(rows)) for n in range(6)}
    )
    return rows.assign(unit=rows.index), {"group" if kind == "groups" else "time": "unit"}


def flags(options):
    listed = {key: ",".join(v) if isinstance(v, list) else v for key, v in options.items()}
    return " ".join(f"--{key} {value}" for key, value in listed.items())


def auc_through(way, fecli, write, rows, roles, steps):
    roles, model = (
        {"target": "y", **roles},
        "--model tree --param max_depth=30 --report report.json",
    )
    write("t.csv", rows)
    if way == "pipe":
        table = fecli(f"split t.csv --test-size 0.4 {flags(roles)}").out
        for step in steps:
            [(stage, options)] = step.items()
            table = fecli(f"{stage} {flags(options | roles)}", table).out
        return fecli(f"evaluate {model} {flags(roles)}", table).report["metrics"]["auc"]
    pipeline = {"input": "t.csv", **roles, "steps": steps}
    if way == "evaluate":
        write("p.yaml", yaml.dump(pipeline))
        return fecli(f"evaluate --config p.yaml --folds 2 {model}").report["metrics"]["auc"]
    pipeline |= {"split": {"test_size": 0.4}, "evaluate": {"model": "tree", "folds": 2}}
    pipeline["evaluate"]["param"] = {"max_depth": 30}
    write("p.yaml", yaml.dump(pipeline))
    return fecli("run p.yaml --report report.json").report["metrics"]["auc"]


@pytest.mark.parametrize("way", ["run", "evaluate", "pipe"])
@pytest.mark.parametrize("kind", ["repeats", "groups", "times"])
@pytest.mark.parametrize("step", STEPS)
def test_noise_scores_as_noise(fecli, write, step, kind, way):
    assert 0.37 < auc_through(way, fecli, write, *related(kind), STEPS[step]) < 0.63


@pytest.mark.parametrize("way", ["run", "evaluate", "pipe"])
@pytest.mark.parametrize("reach", [{"lags": 1}, {"window": 2}, {"window": "2s"}])
def test_earlier_labels_are_no_help_with_tied_times(fecli, write, reach, way):
    steps = [{"derive": {"method": "window", "columns": ["y"], **reach}}]
    assert 0.37 < auc_through(way, fecli, write, *related("times"), steps) < 0.63


@pytest.mark.parametrize("kind", ["repeats", "groups", "times"])
@pytest.mark.parametrize("step", ["mean", "woe", "group"])
def test_training_rows_do_not_learn_their_label_from_their_like(fecli, kind, step):
    rows, roles = related(kind)
    [(stage, options)] = STEPS[step][0].items()
    frame = fecli(f"{stage} -t y {flags(options | roles)}", rows).frame
    assert abs(frame["y_mean_by_k" if step == "group" else "k"].corr(frame.y)) < 0.15
