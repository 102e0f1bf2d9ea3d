"""Steps at the edges of their ranges, and after one another."""

import json
import shlex
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from fecli.stages.derive.operations import INFIXES
from tests.engines import check_query, text_of

NUMBERS = ["", 0, 1, -1, 0.1, 0.3, -2.5, 2.5, 3, 7, 1e-7, 800, -800, 123456.789]
WORDS = ["", "a", "B", "ab", "b a", "%_", "z\\", "é"]


def run_steps(fecli, table, steps):
    Path("rows.csv").write_text(table, encoding="utf-8", newline="")
    Path("p.yaml").write_text(json.dumps({"input": "rows.csv", "steps": steps}))
    fecli("run p.yaml --save recipe.json -o out.csv")


def check_formulas(fecli, values, formulas):
    table = text_of(dict(zip("ab", zip(*product(values, values), strict=True), strict=True)))
    sets = [f"--set {shlex.quote(f'f{at} = {each}')}" for at, each in enumerate(formulas)]
    fecli(f"derive -m formula {' '.join(sets)} --save recipe.json", table)
    check_query(fecli, table)


def test_formulas_of_numbers(fecli):
    formulas = [f"a {symbol} b" for symbol in INFIXES]
    formulas += [f"{name}(a)" for name in ("log", "sqrt", "abs", "exp", "floor", "round")]
    formulas += ["is_missing(a)", "not a", "-a", "+a", "min(a, b, 2)", "max(a, b)"]
    formulas += ["where(a, b, 1 / 3)", "a in (1, b)", "a not in (0, 3)", "round(a * b, 1)"]
    formulas += ["round(a, -1)", "a - (b - 1) - -a", "a / (b * 2) / 3", "1 / 0", "log(0)"]
    formulas += ["2 ** 3 ** 2", "7 // 2", "f0 * 1 + 0", "not (a < b and b < 3 or a == 7)"]
    formulas += ["concat(round(a, 5), '')", "floor(a * 1e300)", "(a < b) + (a > b) * 2", "5"]
    check_formulas(fecli, NUMBERS, formulas)


def test_formulas_of_text(fecli):
    formulas = [f"a {symbol} b" for symbol in ("==", "!=", "<", ">=")]
    formulas += [f"{name}(a, b)" for name in ("contains", "startswith", "endswith", "concat")]
    formulas += ["lower(a)", "length(a) / 2", "a in ('a', b)", "where(a == b, a, '')", "'x'"]
    formulas += ["concat(a, ' ')", "contains(a, '')", "endswith(a, '')", "is_missing(a)"]
    check_formulas(fecli, WORDS, formulas)


def test_long_and_deep_formulas(fecli):
    deep = "a"
    for _ in range(12):
        deep = f"where(({deep}) > b, abs(a), b + 1)"
    long = " + ".join(["a", "b"] * 600)
    check_formulas(fecli, ["", 1, 2.5], [deep, long, "-(" * 20 + "a" + ")" * 20])


@pytest.mark.parametrize(
    "first",
    [
        {"transform": {"method": "log"}},
        {"transform": {"method": "yeojohnson"}},
        {"scale": {"method": "arctan"}},
        {"reduce": {"method": "pca", "components": 1}},
    ],
)
def test_values_on_a_learned_edge_stay_on_their_side(fecli, first):
    values = np.repeat(np.arange(60), 3)
    table = text_of({"x": values, "y": values**2})
    run_steps(fecli, table, [first, {"bin": {"method": "frequency", "bins": 59}}])
    check_query(fecli, table)
    run_steps(fecli, table, [first, {"encode": {"method": "label", "columns": ["@number"]}}])
    check_query(fecli, table)


def test_tiny_values_keep_their_digits(fecli):
    table = text_of({"x": [0, 1e-20, 3e-12, 1e-7, 0.5]})
    scaled = {"derive": {"method": "formula", "set": {"y": "x * 1e20"}}}
    for method in ("log", "yeojohnson"):
        run_steps(fecli, table, [{"transform": {"method": method}}, scaled])
        check_query(fecli, table)


@pytest.mark.parametrize(
    "step",
    [
        {"derive": {"method": "group", "columns": ["x"], "by": ["c", "n", "d"]}},
        {"derive": {"method": "group", "columns": ["x"], "by": ["c_x_n", "d"]}},
        {"impute": {"columns": ["x", "d"], "by": ["n", "c"]}},
        {"encode": {"method": "onehot", "columns": ["c_x_n", "n"], "max_levels": 3}},
        {"encode": {"method": "frequency", "columns": ["c_x_n", "n", "c"], "min_count": 9}},
        {"encode": {"method": "label", "columns": ["c_x_n", "c"], "max_levels": 3}},
        {"encode": {"method": "binarize", "columns": ["d"]}},
        {"bin": {"columns": ["x"], "bins": 70, "labels": "interval"}},
    ],
)
def test_combinations_and_numbers_as_categories(fecli, step):
    def rows(seed, more):
        pick = np.random.default_rng(seed).choice
        return text_of(
            {
                "c": pick(["a", "a|", "\\", "", *more[:1]], 90),
                "n": pick(["1", "-0.25", "1e12", "", *more[1:]], 90),
                "d": pick(["p", "q", "", *more[:1]], 90),
                "x": pick(["", "1", "2", "5.5", "9"], 90),
            }
        )

    run_steps(fecli, rows(0, []), [{"derive": {"method": "cross", "columns": ["c", "n"]}}, step])
    check_query(fecli, rows(1, ["new", "7"]))


def test_rows_are_dropped_only_when_asked(fecli):
    table = text_of({"x": [1, 2, 3, 2, 1, 2, 90, "", 3], "c": [*"abababab", ""]})
    steps = [{"outliers": {"method": "iqr", "action": "drop"}}, {"impute": {"method": "drop-rows"}}]
    run_steps(fecli, table, [*steps, {"filter": {"method": "where", "where": "x > 1"}}])
    for flags in ("", "--drop-rows"):
        check_query(fecli, table, flags)
