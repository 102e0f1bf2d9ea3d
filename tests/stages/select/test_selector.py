"""What all methods that rank features against a target have in common."""

import numpy as np
import pytest

from fecli.stages.select import METHODS
from fecli.stages.select.selector import Supervised

SUPERVISED = [method.tag() for method in METHODS.methods if issubclass(method, Supervised)]
PLANTED = {"size", "gappy", "town"}


@pytest.mark.parametrize("task", ["amounts", "two classes", "three classes"])
@pytest.mark.parametrize("method", SUPERVISED)
def test_planted_features_beat_noise_of_any_kind(select, planted, method, task):
    result = select(f"-m {method} -t y", planted(task))
    assert result.kept >= PLANTED
    assert len(result.kept) <= 5
    assert set(result.found.index[result.found["rank"] <= 3]) == PLANTED
    assert set(result.rows[0]) == result.kept | {"y"}
    assert not result.err


@pytest.mark.parametrize("method", SUPERVISED)
def test_column_order_and_rows_without_a_target_change_nothing(select, planted, method):
    table = planted("amounts", rows=150).drop(columns="code")
    plain = select(f"-m {method} -t y --top 2", table[:120])
    table.loc[120:, "y"] = np.nan
    other = select(f"-m {method} -t y --top 2", table.iloc[:, ::-1])
    assert other.step["columns"] == plain.step["columns"]
    assert (len(other.kept), len(other.frame), other.step["rows_without_target"]) == (2, 150, 30)


@pytest.mark.parametrize("method", ["mutual-info", "correlation", "chi2", "anova", "iv"])
def test_ties_go_by_name(select, planted, method):
    table = planted("two classes")
    table = {"z": table["size"], "k": table["size"] * 3 + 1, "m": table["size"], "y": table.y}
    assert list(select(f"-m {method} -t y", table).found.index) == ["k", "m", "z"]


def test_top_and_threshold_cut_together(select, planted):
    table = planted("amounts")
    scores = select("-m correlation -t y", table).found.score
    assert select(f"-m correlation -t y --threshold {scores.iloc[1]}", table).kept == set(
        scores.index[:2]
    )
    assert select("-m correlation -t y --top 5 --threshold 0.4", table).kept == PLANTED
    assert select("-m correlation -t y --top 0.4", table).kept == PLANTED
    assert len(select("-m correlation -t y --top 99", table).kept) == 7


def test_the_default_rule_keeps_the_best_when_none_passes(select, planted):
    table = planted("amounts")[["b", "c", "y"]]
    result = select("-t y", table)
    assert len(result.kept) == 1
    assert "only the best" in result.err
    assert select("-t y --threshold 5", table).rows[0] == ["y"]


@pytest.mark.parametrize("task", ["amounts", "two classes", "three classes"])
def test_a_leak_warns_even_in_a_file_sorted_by_its_target(select, planted, task):
    table = planted(task).sort_values("y")
    table["flat"] = 1
    table["after"] = table.y.rank() * 2 + table.b
    warnings = select("-t y", table).report["warnings"]
    assert len(warnings) == 1
    assert "'after'" in warnings[0]
    assert "leak" in warnings[0]


def test_replay_needs_the_chosen_columns_alone(fecli, planted):
    table = planted("amounts")
    fecli("select -t y --top 3 --save r.json", table)
    new = table[["town", "a", "size", "gappy"]].assign(extra=1)
    assert fecli("apply --recipe r.json", new).rows[0] == ["town", "size", "gappy", "extra"]
    assert "'town'" in fecli("apply --recipe r.json", new.drop(columns="town"), code=1).err


def test_a_target_is_needed_and_must_vary(fecli):
    assert "--target" in fecli("select", "a,y\n1,1\n2,1\n", code=2).err
    assert "does not vary" in fecli("select -t y", "a,y\n1,1\n2,1\n", code=1).err


def test_repeated_rows_are_no_leak(select, planted):
    table = planted("two classes", rows=100)
    assert not select("-t y", table.loc[table.index.repeat(40)]).err
    assert "leak" in select("-t y", {"after": table.y, "y": table.y}).err


def test_a_sample_is_reported_and_keeps_a_rare_class(select, planted):
    table = planted("amounts", rows=3000).drop(columns="code")
    result = select("-m forward -t y --max-rows 200", table.assign(y=(table.b > 2.7) * 1))
    assert 200 < result.step["sampled_rows"] < 220
    assert (result.kept, len(result.frame)) == ({"b"}, 3000)


@pytest.mark.parametrize("method", SUPERVISED)
def test_units_change_no_rank(select, planted, method):
    table = planted("amounts", rows=150).drop(columns="code")
    extreme = table.assign(
        size=table["size"] * 1e200, gappy=table.gappy * 1e-200, y=table.y * 1e-30
    )
    ranks = [select(f"-m {method} -t y", each).found["rank"] for each in (table, extreme)]
    assert list(ranks[0].index[:3]) == list(ranks[1].index[:3])


@pytest.mark.parametrize("method", ["relief", "anova", "forward"])
def test_a_column_with_no_value_beside_a_target_is_skipped(select, planted, method):
    table = planted("amounts", rows=60).assign(late=[np.nan] * 50 + list(range(10)))
    table.loc[50:, "y"] = np.nan
    result = select(f"-m {method} -t y", table)
    assert result.step["skipped"]["late"] == "all missing"
    assert "late" in result.cells


@pytest.mark.parametrize("method", [*SUPERVISED, "variance", "redundant"])
def test_weights_count(select, planted, method):
    table = planted("amounts", rows=150)[["size", "a", "b", "y"]]
    even = select(f"-m {method} -t y --exclude w", table.assign(w=1))
    uneven = select(f"-m {method} -t y --weight w", table.assign(w=1 + 9 * (table.b > 0)))
    assert not even.found.score.equals(uneven.found.score)
    assert "weigh" not in even.err
