"""One job, scaling, on other shapes of file and through the other interfaces."""

import gzip

import pandas as pd
import polars as pl

from benchmarks import shapes, tables
from benchmarks.case import CASES, Case, case

SCALE = "scale --ddof 0"
YAML = {"scale.yaml": "steps:\n  - scale: {ddof: 0}\n"}


def many_levels(rows, rng):
    levels = "u" + pl.Series(rng.permutation(rows)).cast(pl.String)
    return tables.standard(rows, rng).with_columns(c3=levels)


def gaps_in_every_row(rows, rng):
    frame, hidden = tables.standard(rows, rng), pl.Series(rng.integers(0, 10, rows))
    return frame.with_columns(pl.when(hidden != i).then(pl.col(f"x{i}")) for i in range(10))


def gzipped(path, rows, rng):
    path.write_bytes(gzip.compress(tables.standard(rows, rng).write_csv().encode(), 6))


def scale_all(frame):
    from sklearn.preprocessing import StandardScaler

    numbers = frame.select_dtypes("number").columns.drop("id", errors="ignore")
    scaled = StandardScaler().set_output(transform="pandas").fit_transform(frame[numbers])
    return pd.concat([frame.drop(columns=numbers), scaled], axis=1)[frame.columns]


SHAPES = {
    "standard": {},
    "small": {"rows": 1000, "floor": 3},
    "wide": {"table": shapes.wide},
    "quoted": {"table": shapes.quoted_text},
    "semicolons": {"table": shapes.semicolons, "reading": ", sep=';', decimal=','"},
    "r-gaps": {"table": shapes.r_gaps},
    "levels": {"table": many_levels},
    "gaps": {"table": gaps_in_every_row},
    "pipe": {"piped": True},
    "gzip": {"table": gzipped, "suffix": ".csv.gz"},
}
INTERFACES = {
    "flags": {"command": SCALE},
    "run": {"command": "run scale.yaml", "files": YAML},
    "apply": {"command": "apply --recipe recipe.json", "setup": f"{SCALE} --save recipe.json"},
}
CASES += [
    Case(peer=scale_all, label=f"shape-{shape}-{interface}", **{"floor": 10} | of_shape | by)
    for shape, of_shape in SHAPES.items()
    for interface, by in INTERFACES.items()
]
# The other shapes differ only as files, and a DataFrame does not show it.
ON_FRAMES = {name: SHAPES[name] for name in ("small", "wide", "quoted", "levels", "gaps")}
CASES += [
    Case("[{'scale': {'ddof': 0}}]", scale_all, python=True, label=f"python-{shape}", **details)
    for shape, of_shape in (ON_FRAMES | {"long": {"rows": 10_000_000}}).items()
    for details in [of_shape | {"floor": 0.8 if shape == "wide" else 2}]
]


@case("impute -m median -t target -c @number", floor=3, rows=1000)
def small_impute(frame):
    from sklearn.impute import SimpleImputer

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = SimpleImputer(strategy="median").fit_transform(frame[numbers])
    return frame


def polars_scale(path):
    import polars as pl

    numbers = pl.col("^([xn].*|target)$")
    scaled = (numbers - numbers.mean()) / numbers.std(ddof=0)
    pl.read_csv(path).with_columns(scaled).write_csv("peer.csv")


CASES += [
    Case(peer=polars_scale, floor=1, rows=10_000_000, label=f"polars-scale-{interface}", **by)
    for interface, by in INTERFACES.items()
]


@case("impute -m median -t target -c @number", floor=1, rows=10_000_000)
def polars_impute(path):
    import polars as pl

    numbers = pl.col("^[xn].*$")
    pl.read_csv(path).with_columns(numbers.fill_null(numbers.median())).write_csv("peer.csv")
