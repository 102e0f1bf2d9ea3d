import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import force_setattr

from fecli.pipeline.recipe import Recipe
from fecli.stages.derive.operations import (
    FUNCTIONS,
    INFIXES,
    PREFIXES,
    FormulaError,
    Operation,
    membership,
)
from fecli.stages.derive.parser import ColumnName, parse

TABLE = "a,b,Flow Bytes/s,kind,y\n6,3,1,tcp,0\n-2,0,2,it's,1\n,4,3,,0\n"
NOT_LISTED = ["len(kind)", "a.real()", "a.", "kind[0]", "[a]", "lambda: a", "a if b else 1", "a; b"]


def derive(fecli, *formulas, code=0):
    sets = [word for formula in formulas for word in ("--set", formula)]
    return fecli(
        ["derive", "-m", "formula", "-t", "y", "--save", "recipe.json", *sets], TABLE, code
    )


@pytest.mark.parametrize(
    ("formula", "wanted"),
    [
        ("a / (b + 1)", "1.5,-2,"),
        ("a / b", "2,,"),
        ("1 / (1 / b)", "3,,4"),
        ("-2 ** 2 + 2 ** 3 ** 2 * 2 ** -1", "252,252,252"),
        ("a ** 0", "1,1,"),
        ("a % 4 + a // 4", "3,1,"),
        ("`Flow Bytes/s` * 2 + B", "5,4,10"),
        ("a > 0", "1,0,"),
        ("a > 0 or b > 3", "1,0,1"),
        ("a > 0 and b < 4", "1,0,0"),
        ("not a > 0 and b < 9", "0,1,"),
        ("kind == 'tcp'", "1,0,"),
        ("kind != 'it''s'", "1,0,"),
        ('kind < "m"', "0,1,"),
        ("where(b == 0, 0, a / b)", "2,0,"),
        ("where(a > 0, 'up', kind)", "up,it's,"),
        ("min(a, b, 1) + max(a, b)", "7,-2,"),
        ("sqrt(abs(a) + 3 * b + 1) + log(1) * log(b)", "4,,"),
        ("a in (6, 0x10, -3)", "1,0,"),
        ("b in (a, 4)", "0,0,1"),
        ("b not in (a, 3) or kind in ('udp', 'tcp')", "1,1,"),
        ("not a + 1 in (7,)", "0,1,"),
        ("is_missing(a) + is_missing(kind)", "0,0,2"),
        ("floor(a / 4) + exp(0)", "2,0,"),
        ("round(a / 4)", "2,0,"),
        ("round(a / 7, 2)", "0.86,-0.29,"),
        ("round(a * 111, -2)", "700,-200,"),
        ("length(kind)", "3,4,"),
        ("concat(kind, ' ', b, '')", "tcp 3,it's 0,"),
        ("concat(' ', kind) == kind", "0,0,"),
        ("lower(concat('É', kind))", "étcp,éit's,"),
        ("contains(kind, 'c') + 2 * contains(concat(kind, ' x'), 's ')", "1,2,"),
        ("contains('tcp,udp', kind)", "1,0,"),
        ("startswith(kind, 't') + 2 * endswith(kind, 's')", "1,2,"),
        (r"matches(kind, '(?i)^(T)\w+$')", "1,0,"),
        ("in_network(concat('10.', b, '.0.1'), '10.0.0.0/14')", "1,1,0"),
        ("in_network(concat('fe80::', a), 'fe80::/10')", "1,,"),
    ],
)
def test_values(fecli, formula, wanted):
    assert derive(fecli, f"z = {formula}").cells["z"] == wanted.split(",")


def test_later_formulas_use_earlier_ones_and_nothing_is_overwritten(fecli):
    result = derive(fecli, "`twice b` = 2 * b", "a = `twice b` + 1")
    assert (result.cells["a"], result.cells["a_2"]) == (["6", "-2", ""], ["7", "1", "9"])
    assert fecli("apply --recipe recipe.json", {"b": [5]}).rows[1] == ["5", "10", "11"]


def test_dotted_names_and_one_called_in_need_no_backticks(fecli):
    table = "id.resp_p,in,not.seen\n80,1,2\n22,1,3\n"
    formula = "z = (id.resp_p in (80, 443)) + in * not.seen"
    assert fecli(["derive", "-m", "formula", "--set", formula], table).cells["z"] == ["3", "3"]


def test_text_functions_see_new_rows_as_they_are_spelled(fecli):
    derive(fecli, "z = contains(kind, 'T')")
    assert fecli("apply --recipe recipe.json", "kind\nTCP\ntcp\n").cells["z"] == ["1", "0"]


def test_undefined_results_warn(fecli):
    assert "undefined in 1 of the rows" in derive(fecli, "z = a / b").err


@pytest.mark.parametrize(
    ("formula", "code", "named"),
    [
        ("z = y + 1", 2, "target"),
        ("z = kinds", 2, "Did you mean 'kind'"),
        ("z = kind * 2", 1, "needs numbers"),
        ("z = kind == 1", 1, "mixes text"),
        ("z = 1 < a < 5", 2, "chain"),
        ("z = a ^ 2", 2, "**"),
        ("z = log(a, 2)", 2, "takes 1"),
        ("z = a in 1", 2, "brackets"),
        ("z = a in (1) == 1", 2, "chain"),
        ("z = kind in (1, 2)", 1, "mixes text"),
        ("z = length(a)", 1, "--text"),
        ("z = round(a, b)", 2, "constant"),
        ("z = round(a, 0.5)", 2, "whole number"),
        ("z = matches(kind, kind)", 2, "constant"),
        ("z = matches(kind, '(?=a)')", 2, "RE2"),
        ("z = in_network(kind, '10/8')", 2, "is not a network"),
        ("z = (a", 2, "ends too soon"),
        ("a >= b", 2, "NAME ="),
        ("z = " + "(" * 2000 + "a" + ")" * 2000, 2, "nested"),
        ("z = " + "-" * 2000 + "a", 2, "nested"),
        ("z = a" + "+a" * 500_000, 2, "characters long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_mistakes_are_explained(fecli, formula, code, named):
    assert named in derive(fecli, formula, code=code).err


def test_a_long_flat_formula_works(fecli):
    assert derive(fecli, "z = b" + "+b" * 1999).cells["z"] == ["6000", "0", "8000"]


@pytest.mark.parametrize("formula", NOT_LISTED)
def test_only_what_is_listed_is_taken_from_flags_yaml_and_recipes(fecli, write, formula):
    assert "--set 'z'" in derive(fecli, f"z = {formula}", code=2).err

    step = {"derive": {"method": "formula", "set": {"z": formula}}}
    write("pipeline.yaml", json.dumps({"steps": [step]}))
    assert "'z'" in fecli("run pipeline.yaml", TABLE, code=2).err

    derive(fecli, "z = a")
    recipe = Recipe.load("recipe.json")
    force_setattr(recipe.steps[0].learned.assignments[0], "formula", formula)
    write("recipe.json", recipe.encode())
    assert "recipe.json" in fecli("apply --recipe recipe.json", TABLE, code=1).err


def compound(parts):
    infix = st.tuples(parts, st.sampled_from(["+", "-", "*", "/", "%", "//"]), parts).map(" ".join)
    forms = st.sampled_from(
        [
            "({})",
            "-{}",
            "abs({})",
            "max({}, 2.)",
            "(({}) >= 2.)",
            "(({}) in (a, 1., b))",
            "(({}) not in (2.5,))",
        ]
    )
    return infix | st.builds(str.format, forms, parts)


@given(st.recursive(st.sampled_from(["a", "b", "1.", "2.5", ".5e1"]), compound, max_leaves=12))
def test_arithmetic_agrees_with_python(fecli, formula):
    try:
        wanted = float(eval(formula, {"a": 6.0, "b": 3.0}))
    except ZeroDivisionError:
        wanted = np.nan
    assert derive(fecli, f"z = {formula}").numbers("z")[0] == pytest.approx(wanted, nan_ok=True)


PIECES = [
    *FUNCTIONS,
    *INFIXES,
    *PREFIXES,
    *"(),'\"`.=[ ",
    "a",
    "a.b",
    "in",
    "in (",
    "'x'",
    "0x1f",
    "1",
    "1e999",
    "字",
]


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=7).map(" ".join) | st.text(), max_size=99)
)
def test_any_text_is_refused_or_becomes_listed_steps(formulas):
    listed = [*FUNCTIONS.values(), *INFIXES.values(), *PREFIXES.values()]
    listed += map(membership, range(1, 9))
    for formula in formulas:
        try:
            steps = parse(formula)
        except FormulaError:
            continue
        assert all(step in listed or isinstance(step, float | str | ColumnName) for step in steps)
        heights = np.cumsum([1 - s.arity if isinstance(s, Operation) else 1 for s in steps])
        assert heights.min() == heights[-1] == 1
