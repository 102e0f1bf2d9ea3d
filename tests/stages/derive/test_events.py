import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fecli.numerics.span_modes import span_modes
from fecli.numerics.spans import Spans

START = 1_800_000_000
STATS = {
    "count": lambda past: past.count(),
    "sum": lambda past: past.sum(),
    "mean": lambda past: past.mean(),
    "min": lambda past: past.min(),
    "max": lambda past: past.max(),
    "std": lambda past: past.std(),
    "median": lambda past: past.dropna().median() if past.count() else np.nan,
    "distinct": lambda past: past.nunique(),
    "mode": lambda past: next(iter(past.mode()), np.nan),
}
ALL = f"derive -m events --table e.csv --key user -c x,kind --stats {','.join(STATS)}"


def tables(seed, rows=50, events=250):
    """Out of order, with ties, missing cells, and keys that only one side has."""
    rng = np.random.default_rng(seed)

    def table(count, users):
        frame = {"user": rng.choice(users, count), "t": START + rng.integers(0, 60, count)}
        frame |= {"x": rng.integers(-8, 8, count) / 10, "kind": rng.choice(list("pqrs"), count)}
        return pd.DataFrame(frame).mask(rng.random((count, 4)) < 0.06)

    return table(rows, list("abcdz"))[["user", "t"]], table(events, list("abcde"))


def assert_brute_force(got, rows, pasts, size=""):
    for column in ("x", "kind"):
        for stat in STATS if column == "x" else ("count", "distinct", "mode"):
            wanted = [np.nan if past is None else STATS[stat](past[column]) for past in pasts]
            name = f"{column}_{stat}{size}_by_user"
            pd.testing.assert_series_equal(
                got[name], pd.Series(wanted, rows.index, name=name), check_dtype=False, atol=1e-12
            )


def test_without_times_it_matches_brute_force(fecli, write):
    rows, events = tables(0)
    write("e.csv", events)
    pasts = [None if pd.isna(user) else events[events.user == user] for user in rows.user]
    assert_brute_force(fecli(ALL, rows).frame, rows, pasts)


@pytest.mark.parametrize(("window", "gap"), [(None, 0), (7, 0), (20, 5), (None, 3)])
def test_with_times_it_matches_brute_force(fecli, write, window, gap):
    rows, events = tables(gap + 1)
    write("e.csv", events)
    flags = f"--time t --gap {gap}s" + (f" --window {window}s,1h" if window else "")
    got = fecli(f"{ALL},since-last {flags}", rows).frame

    def seen(row, reach):
        if pd.isna(row.user) or pd.isna(row.t):
            return None
        ago = row.t - events.t
        return events[(events.user == row.user) & (ago > gap) & (ago <= gap + reach)]

    pasts = [seen(row, window or np.inf) for row in rows.itertuples()]
    assert_brute_force(got, rows, pasts, f"_{window}s" if window else "")
    whole = [seen(row, np.inf) for row in rows.itertuples()]
    last = [np.nan if past is None else past.t.max() for past in whole]
    np.testing.assert_array_equal(got.since_last_by_user, rows.t - last)


@settings(max_examples=15)
@given(seed=st.integers(0, 10_000), gap=st.integers(0, 9), now=st.integers(0, 60))
def test_later_events_change_no_feature(fecli, write, seed, gap, now):
    rows, events = tables(seed)
    rows = pd.concat([rows[rows.t <= START + now], pd.DataFrame({"user": ["a"], "t": START + now})])
    is_later = events.t >= START + now - gap
    wild = events.assign(x=events.x.mask(is_later, 1e15), kind=events.kind.mask(is_later, "a"))
    write("e.csv", wild)
    write("earlier.csv", events[~is_later])
    flags = f"--time t --gap {gap}s --window 9s,1d --save r.json"
    with_later = fecli(f"{ALL},since-last {flags}", rows).out
    assert fecli("apply --recipe r.json --table earlier.csv", rows).out == with_later


@given(st.data())
def test_span_modes_match_counting(data):
    codes = np.array(data.draw(st.lists(st.integers(-1, 4), max_size=40)), int)
    pairs = data.draw(st.lists(st.tuples(*[st.integers(0, len(codes))] * 2), max_size=30))
    starts, ends = (np.sort(np.array([pick(p) for p in pairs], int)) for pick in (min, max))
    held = [
        codes[start:end][codes[start:end] >= 0] for start, end in zip(starts, ends, strict=True)
    ]
    wanted = [np.bincount(each).argmax() if len(each) else -1 for each in held]
    assert span_modes(Spans(starts, ends), codes).tolist() == wanted


def test_keys_and_times_may_have_other_names_and_spellings(fecli, write):
    write("e.csv", "who,site,at\n17,x,2027-01-15T09:00:00+01:00\nA9,x,2027-01-15T07:00:00Z\n")
    flags = "--key user,site --table-key who,site --time t --table-time at --stats count,since-last"
    rows = {"user": [17.0, 17.0], "site": "x", "t": [START, START + 30]}  # 08:00 UTC
    got = fecli(f"derive -m events --table e.csv {flags}", rows).cells
    assert got["count_by_user_site"] == ["0", "1"]
    assert got["since_last_by_user_site"] == ["", "30"]


def test_a_window_in_fractions_of_a_second_has_exact_ends(fecli, write):
    write("e.csv", {"user": "a", "t": [f"{START}.{digit}" for digit in range(10)]})
    rows = {"user": "a", "t": [f"{START}.{digit}" for digit in range(5, 10)]}
    line = "derive -m events --table e.csv --key user --time t --window 300ms --gap 100ms"
    assert set(fecli(line, rows).cells["count_300ms_by_user"]) == {"3"}


def test_the_target_is_read_only_at_earlier_times(fecli, write):
    log = write("e.csv", {"user": "a", "t": [1, 2, 2, 3], "x": 5, "y": [1, 0, 1, 0]}).read_text()
    line = "derive -m events --table e.csv --key user -t y --stats sum"
    assert "y_sum_by_user" not in fecli(line, log).cells
    assert "leak" in fecli(f"{line} -c y", log, code=2).err
    assert fecli(f"{line} -c y --time t", log).cells["y_sum_by_user"] == ["0", "1", "1", "2"]


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--key user --window 5m", "--time"),
        ("--key user --time t --window 5", "length of time"),
        ("--key user --time t", "--no-timed"),
        ("--key t", "--table-key"),
        ("--key user --table-key user,x", "one column for each"),
        ("--key user -c kind --stats mean", "holds text"),
        ("--key user --time t --table-time x", "not both dates"),
        ("--key user --table-read sap=x", "sep"),
    ],
)
def test_mistakes_name_their_remedy(fecli, write, flags, named):
    write("e.csv", {"user": ["a"], "x": [1], "kind": ["p"]})
    result = fecli(f"derive -m events --table e.csv {flags}", {"user": ["a"], "t": [START]}, None)
    assert result.code in (1, 2)
    assert named in result.err


def test_events_dated_by_the_day_ask_for_a_gap(fecli, write):
    write("e.csv", {"user": ["a"], "t": ["2027-01-15"]})
    line, rows = (
        "derive -m events --table e.csv --key user --time t",
        "user,t\na,2027-01-15 09:00\n",
    )
    assert "--gap 1d" in fecli(line, rows, code=1).err
    assert fecli(f"{line} --gap 0", rows).cells["count_by_user"] == ["1"]
    assert fecli(f"{line} --gap 1d", rows).cells["count_by_user"] == ["0"]


@pytest.mark.parametrize(("name", "time"), [("ts", "2027-01-15"), ("TS", 1_800_000_000)])
def test_dates_on_both_sides_stop_without_time(fecli, write, name, time):
    write("e.csv", {"user": ["a"], name: [time]})
    rows = f"user,ts\na,{time}\n"
    line = "derive -m events --table e.csv --key user"
    error = fecli(line, rows, code=2).err
    assert "--time," in error and "--no-timed" in error
    assert not fecli(f"{line} --no-timed", rows).err


@pytest.mark.parametrize("flags", ["--no-timed", "--time t"])
def test_a_named_categorical_column_has_a_first_and_a_last(fecli, write, flags):
    write("e.csv", {"user": [*"aaab"], "t": 1, "kind": ["pear", None, "fig", "kiwi"]})
    line = f"derive -m events --table e.csv --key user -c kind --stats min,max {flags}"
    cells = fecli(line, "user,t\na,2\nb,2\nc,2\n").cells
    assert cells["kind_min_by_user"] == ["fig", "kiwi", ""]
    assert cells["kind_max_by_user"] == ["pear", "kiwi", ""]
