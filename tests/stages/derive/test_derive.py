from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fecli.numerics import spans

STATS = {name: name for name in ("count", "sum", "mean", "std", "min", "max")}
STATS["distinct"] = "nunique"


@pytest.fixture
def events():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "t": rng.integers(0, 300, 150).astype(float),
            "who": rng.choice(["a", "b", "c"], 150),
            "x": rng.integers(0, 9, 150) / 10,
            "y": rng.integers(0, 2, 150),
        }
    )
    return frame.mask((rng.random(frame.shape) < 0.07) & (frame.columns != "y"))


def test_date_parts_match_pandas(fecli):
    seconds = np.random.default_rng(0).integers(-(10**9), 2 * 10**9, 200)
    moments = pd.Series(pd.to_datetime([*seconds, None], unit="s"))
    parts = ["year", "quarter", "month", "day", "weekday", "hour", "minute"]
    table = {"at": moments, "ip": "10.0.12.1"}
    result = fecli(f"derive -m date --parts {','.join(parts)},weekend", table)
    for part in parts:
        wanted = getattr(moments.dt, part.replace("weekday", "day_of_week")).to_numpy()
        assert result.numbers(f"at_{part}") == pytest.approx(wanted, nan_ok=True)
    assert (result.numbers("at_weekend")[:-1] == (moments.dt.day_of_week >= 5)[:-1]).all()
    assert result.rows[0][-2:] == ["at_weekend", "ip"]


@pytest.mark.parametrize(
    "text",
    ["13/Jan/2024:10:00:00 +0100", "2024年1月13日", "13-Jan-24", "Jan 13 2024", "13.01.2024"],
)
def test_profile_and_date_find_the_same_dates(fecli, text):
    table = {"at": [text], "version": ["1.2.10"]}
    assert fecli("derive -m date --parts day", table).rows[1] == [text, "13", "1.2.10"]
    findings = fecli("profile", table).cells["findings"]
    assert [found.startswith("dates") for found in findings] == [True, False]


def test_date_joins_the_two_time_columns(fecli):
    result = fecli("derive -m date --time Date,Time", "Date,Time\n31/01/2024,18.00.00\n")
    assert result.rows[1] == ["31/01/2024", "18.00.00", "2024", "1", "31", "2", "18", "0"]


def test_date_takes_numbers_only_if_they_can_be_unix_seconds(fecli):
    line = "derive -m date -c d --parts year"
    assert fecli(line, {"d": [1700000000]}).cells["d_year"] == ["2023"]
    assert "--date-format" in fecli(line, {"d": [45383]}, code=1).err
    assert fecli(f"{line} --date-format %Y%m", {"d": [202401]}).cells["d_year"] == ["2024"]


def test_text_measures_match_plain_python(fecli):
    texts = [
        "aaaa",
        "two  words",
        "网络 安全１2",
        "a\nb 😀",
        *(f"h{i}.example" for i in range(3000)),
    ]
    frame = fecli("derive -m text -c s", {"s": [*texts, None], "k": 1}).frame
    wanted = [
        [
            len(text),
            stats.entropy(list(Counter(text).values()), base=2),
            sum(map(str.isdigit, text)) / len(text),
            len(text.split()),
        ]
        for text in texts
    ]
    got = frame[["s_length", "s_entropy", "s_digit_share", "s_word_count"]].to_numpy()
    assert got == pytest.approx(np.array([*wanted, [np.nan] * 4]), nan_ok=True)


def test_group_matches_pandas(fecli, events):
    result = fecli(f"derive -m group -c x --by who,y --stats {','.join(STATS)}", events)
    for stat, method in STATS.items():
        wanted = events.groupby(["who", "y"]).x.transform(method).to_numpy()
        assert result.numbers(f"x_{stat}_by_who_y") == pytest.approx(wanted, nan_ok=True)


def test_group_replays_what_it_learned(fecli):
    fecli("derive -m group -c x --by g --save recipe.json", {"g": list("aab"), "x": [1, 3, 8]})
    rows = fecli("apply --recipe recipe.json", {"g": ["b", "new"]}).rows
    assert rows[1:] == [["b", "8", "1", "", "1"], ["new", "4", "0", "", "0"]]


def test_group_reads_the_target_out_of_fold(fecli):
    table = {"g": list("aaab"), "y": [1.5, 2.5, 5, 9]}
    result = fecli("derive -m group -t y -c y --by g --stats mean --folds 4", table)
    assert result.numbers("y_mean_by_g") == pytest.approx([3.75, 3.25, 2, 3])


@pytest.mark.parametrize("window", ["1", "7", "30s", "0.5m", "1d"])
def test_window_matches_brute_force(fecli, events, window, monkeypatch):
    monkeypatch.setattr(spans, "BLOCK", 64)
    options = f"--window {window} --stats {','.join(STATS)}"
    got = fecli(f"derive -m window -c x --by who --time t {options}", events).frame
    got = got[[f"x_{stat}_{window}_by_who" for stat in STATS]]
    known = events.dropna(subset=["t", "who"]).sort_values("t", kind="stable")
    assert got.drop(known.index).isna().all(axis=None)
    for _, group in known.groupby("who"):
        for at, (row, time) in enumerate(group.t.items()):
            if window.isdigit():
                past = group.x.iloc[:at].tail(int(window))
            else:
                reach = 86_400 if window == "1d" else 30
                past = group.x[(group.t >= time - reach) & (group.t < time)]
            wanted = [getattr(past, method)() for method in STATS.values()]
            assert got.loc[row].tolist() == pytest.approx(wanted, nan_ok=True)


def test_lags_match_pandas(fecli, events):
    got = fecli("derive -m window -c x,who --by y --lags 1,3", events).frame
    for name in ("x", "who"):
        for lag in (1, 3):
            assert got[f"{name}_lag_{lag}_by_y"].equals(events.groupby("y")[name].shift(lag))


def test_connections_in_the_last_minute_is_one_command(fecli, samples):
    frame = fecli("derive -m window flows.csv --by source --time time --window 60s").frame
    times, sources = pd.to_datetime(frame.time).to_numpy(), frame.source.to_numpy()
    ago = (times[:, None] - times) / np.timedelta64(1, "s")
    wanted = ((ago > 0) & (ago <= 60) & (sources[:, None] == sources)).sum(axis=1)
    assert frame.iloc[:, -1].tolist() == wanted.tolist()
    assert (frame.columns[-1], frame.shape[1]) == ("count_60s_by_source", 13)


@pytest.mark.parametrize("start", [-20, 0, 1_700_000_000])
def test_a_time_exactly_a_window_ago_is_inside(fecli, start):
    times = [f"{start + step / 10:.1f}" for step in range(400)]
    counts = fecli("derive -m window --time t --window 300ms", {"t": times}).numbers("count_300ms")
    assert counts.tolist() == [0, 1, 2] + [3] * 397


def test_a_lag_longer_than_the_table_is_all_missing(fecli):
    result = fecli("derive -m window -c x,g --lags 5", {"x": [1, 2], "g": ["a", "b"]})
    assert result.cells["x_lag_5"] == result.cells["g_lag_5"] == ["", ""]


def test_a_huge_value_costs_later_windows_no_digits(fecli):
    result = fecli("derive -m window -c x --window 2", {"x": [1e20, 1, 2, 3, 4]})
    assert result.cells["x_mean_2"][-2:] == ["1.5", "2.5"]


def test_window_on_the_target_needs_it_on_replay(fecli):
    table = {"y": ["no", "yes", "yes", "no"], "k": 1}
    result = fecli("derive -m window -t y -c y --window 2 --save recipe.json", table)
    assert result.cells["y_mean_2"] == ["", "0", "0.5", "1"]
    assert "these rows lack" in fecli("apply --recipe recipe.json", {"k": [1, 2]}, code=1).err
    assert fecli("apply --recipe recipe.json", "k\n").cells == {"k": [], "y_mean_2": []}


@pytest.mark.parametrize(
    ("options", "code", "named"),
    [
        ("", 2, "--method"),
        ("-m group", 2, "--by"),
        ("-m group --by y -t y", 2, "target"),
        ("-m group --by y -c who --stats mean", 1, "holds text"),
        ("-m window", 2, "--lags"),
        ("-m window --window 60s", 2, "--time"),
        ("-m window --window 0", 2, "over 0"),
        ("-m window --window 3M --time t", 2, "units"),
    ],
)
def test_mistakes_are_explained(fecli, events, options, code, named):
    assert named in fecli(f"derive {options}", events, code).err


def test_a_window_of_time_doubts_numbers_that_are_not_seconds(fecli):
    line = "derive -m window --time t --window 60s"
    seconds = fecli(line, {"t": [1_700_000_000, 1_700_000_030]})
    assert (seconds.cells["count_60s"], seconds.err) == (["0", "1"], "")
    assert "too large" in fecli(line, {"t": [0, 1_700_000_030_000]}, code=1).err
    assert "spreadsheet" in fecli(line, {"t": [45304.41, 45304.42]}, code=1).err


@pytest.mark.parametrize("method", ["group", "window --window 2"])
def test_a_statistic_that_no_column_can_give_is_an_error(fecli, method):
    table = {"g": "a", "size": ["1", "about 2", "3"]}
    result = fecli(f"derive -m {method} --by g -c size --stats count,sum", table, code=1)
    assert "'about 2' is not a number" in result.err
