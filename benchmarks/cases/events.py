"""Second tables, filters and aggregates, beside pandas. The `*-duckdb` cases have no floor."""

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.case import case

EVENTS_A_ROW = 20
USERS = 50_000
DAYS = 30


def _who_and_when(rows, rng):
    seconds = 1_767_225_600 + np.sort(rng.integers(0, DAYS * 86_400, rows))
    return {
        "user": "u" + pl.Series(rng.integers(0, USERS, rows)).cast(pl.String),
        "time": pl.from_epoch(pl.Series(seconds), "s").dt.strftime("%Y-%m-%d %H:%M:%S"),
    }


def orders(rows, rng):
    return pl.DataFrame({"id": np.arange(rows), **_who_and_when(rows, rng)})


def log(rows, rng):
    hosts = rng.integers(0, 500, rows)
    more = {
        "host": "h" + pl.Series(hosts).cast(pl.String),
        "port": rng.zipf(1.5, rows) % 65_536,
        "amount": rng.lognormal(3, 1, rows).round(2),
    }
    return pl.DataFrame(_who_and_when(rows, rng) | more)


def with_events(table, folder):
    rows = pl.scan_csv(table).select(pl.len()).collect().item()
    log(EVENTS_A_ROW * rows, np.random.default_rng(1)).write_csv(folder / "events.csv")


def with_assets(table, folder):
    rng, keys = np.random.default_rng(1), [f"d{number}" for number in range(18_000)]
    owners = rng.choice(["ops", "sales", "lab"], len(keys))
    assets = {"c3": keys, "owner": owners, "criticality": rng.integers(1, 6, len(keys))}
    pl.DataFrame(assets).write_csv(folder / "assets.csv")


EVENTS = "derive -m events --table events.csv --key user -c amount"
UNTIMED = f"{EVENTS},port --no-timed --stats count,mean,max,std,distinct"
TIMED = f"{EVENTS} --time time --window 1d,7d --stats count,mean,max"
LOOKUP = "derive -m lookup --table assets.csv --key c3"
AGGREGATE = "aggregate --by host --time time --every 1d -c port,amount --stats distinct,mean"
WHERE = "filter --where 'x4 > 10 and n0 < 3'"
JOINED = {"table": orders, "rows": 100_000, "prepare": with_events}


@case(UNTIMED, floor=5, **JOINED)
def derive_events(frame):
    events = pd.read_csv("events.csv", usecols=["user", "amount", "port"])
    found = events.groupby("user").agg(["count", "mean", "max", "std", "nunique"])
    found.columns = [f"{c}_{stat}_by_user".replace("nunique", "distinct") for c, stat in found]
    counts = dict.fromkeys(found.filter(regex="count|distinct"), 0)
    return frame.join(found, on="user").fillna(counts)


@case(TIMED, floor=5, **JOINED)
def derive_events_windows(frame):
    events = pd.read_csv("events.csv", usecols=["user", "time", "amount"], parse_dates=["time"])
    pairs = frame.assign(now=pd.to_datetime(frame.time))[["id", "user", "now"]].merge(events)
    ago = pairs.now - pairs.time
    for days in (1, 7):
        seen = pairs[(ago > pd.Timedelta(0)) & (ago <= pd.Timedelta(days=days))]
        found = seen.groupby("id").amount.agg(["count", "mean", "max"]).reindex(frame.id)
        found = found.fillna({"count": 0}).add_prefix("amount_").add_suffix(f"_{days}d_by_user")
        frame = frame.join(found, on="id")
    return frame


@case(LOOKUP, floor=5, prepare=with_assets)
def derive_lookup(frame):
    return frame.merge(pd.read_csv("assets.csv"), how="left", validate="many_to_one")


@case(AGGREGATE, floor=5, table=log, rows=2_000_000, reading=", parse_dates=['time']")
def aggregate(frame):
    groups = frame.groupby(["host", frame.time.dt.floor("1D")])
    found = groups[["port", "amount"]].agg(["nunique", "mean"])
    found.columns = [f"{name}_{stat}".replace("nunique", "distinct") for name, stat in found]
    return found.reset_index().drop(columns="time")


@case(WHERE, floor=5)
def filter_where(frame):
    return frame[(frame.x4 > 10) & (frame.n0 < 3)]


@case("filter -m duplicates -c c2,c3", floor=5)
def filter_duplicates(frame):
    return frame.drop_duplicates(["c2", "c3"])


def same_shares(ours, report, theirs):
    return ours.target.value_counts().to_dict() == theirs.target.value_counts().to_dict()


@case("filter -m balance -t target", floor=5, agree=same_shares)
def filter_balance(frame):
    rarest = frame.target.value_counts().min()
    return frame.groupby("target").sample(rarest, random_state=0).sort_index()


@case(UNTIMED, floor=0, **JOINED)
def derive_events_duckdb(path):
    import duckdb

    stats = ", ".join(
        f"count({c}) {c}_count_by_user, avg({c}) {c}_mean_by_user, max({c}) {c}_max_by_user, "
        f"stddev({c}) {c}_std_by_user, count(distinct {c}) {c}_distinct_by_user"
        for c in ("amount", "port")
    )
    duckdb.sql(
        "select id, user, time, coalesce(columns('count|distinct'), 0), columns('mean|max|std') "
        f"from '{path}' left join (select user, {stats} from 'events.csv' group by user) "
        "using (user) order by id"
    ).write_csv("peer.csv")


@case(TIMED, floor=0, **JOINED)
def derive_events_windows_duckdb(path):
    import duckdb

    stats = ", ".join(
        f"{stat}(amount) filter (e.time >= o.time - interval {days} day) "
        f"amount_{stat}_{days}d_by_user"
        for days in (1, 7)
        for stat in ("count", "mean", "max")
    )
    duckdb.sql(
        f"select o.*, {stats} from '{path}' o left join 'events.csv' e on o.user = e.user "
        "and e.time < o.time and e.time >= o.time - interval 7 day group by all order by id"
    ).write_csv("peer.csv")


@case(LOOKUP, floor=0, prepare=with_assets)
def derive_lookup_duckdb(path):
    import duckdb

    duckdb.sql(f"from '{path}' left join 'assets.csv' using (c3) order by id").write_csv("peer.csv")


@case(AGGREGATE, floor=0, table=log, rows=2_000_000)
def aggregate_duckdb(path):
    import duckdb

    stats = ", ".join(
        f"count(distinct {c}) {c}_distinct, avg({c}) {c}_mean" for c in ("port", "amount")
    )
    duckdb.sql(
        f"select host, date_trunc('day', time) \"time\", {stats} from '{path}' "
        "group by all order by all"
    ).write_csv("peer.csv")


@case(WHERE, floor=0)
def filter_where_duckdb(path):
    import duckdb

    duckdb.sql(f"from '{path}' where x4 > 10 and n0 < 3").write_csv("peer.csv")
