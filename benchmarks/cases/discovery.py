"""Features from the nearest rows, and from a search."""

import numpy as np
import polars as pl

from benchmarks.case import case


def places(rows, rng):
    east, north = rng.random((2, rows)).round(5)
    price = np.sin(9 * east) * np.cos(7 * north) + rng.normal(0, 0.1, rows)
    return pl.DataFrame({"east": east, "north": north, "price": price.round(3)})


def planted(rows, rng):
    columns = {f"x{at}": rng.lognormal(0, 1, rows).round(3) + 0.01 for at in range(8)}
    target = np.sin(2 * np.log(columns["x2"] / columns["x5"])) + rng.normal(0, 0.3, rows)
    return pl.DataFrame(columns | {"target": target.round(3)})


def alike(ours, report, theirs):
    """The folds differ, so the values do too."""
    return ours["neighbors_25"].corr(theirs["neighbors_25"]) > 0.99


def same_ratio(ours, report, theirs):
    return all(name in ours.columns[9] for name in theirs["columns"])


@case("derive -m neighbors -t price --counts 25", floor=2, table=places, rows=50_000, agree=alike)
def derive_neighbors(frame):
    from sklearn.model_selection import KFold, cross_val_predict
    from sklearn.neighbors import KNeighborsRegressor

    model, folds = KNeighborsRegressor(25, weights="distance"), KFold(10, shuffle=True)
    frame["neighbors_25"] = cross_val_predict(
        model, frame[["east", "north"]], frame.price, cv=folds
    )
    return frame


@case("derive -m discover -t target", floor=2, table=planted, rows=20_000, agree=same_ratio)
def derive_discover(frame):
    """Tries each ratio by cross-validation."""
    from itertools import combinations

    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.model_selection import cross_val_score

    x, y = frame.drop(columns="target"), frame["target"]
    model = HistGradientBoostingRegressor(learning_rate=0.25, max_leaf_nodes=16)

    def score(pair):
        return cross_val_score(model, x.assign(ratio=x[pair[0]] / x[pair[1]]), y, cv=3).mean()

    return {"columns": max(combinations(x.columns, 2), key=score)}
