"""Scaling about 100 MB of logs, in the layouts that Zeek and Suricata write."""

import numpy as np
import polars as pl

from benchmarks.case import case

SCALE = "scale --ddof 0 -c duration,*bytes,*pkts"


def connections(rows, rng):
    def addresses(prefix):
        return prefix + pl.Series(rng.integers(1, 255, rows)).cast(pl.String)

    columns = {
        "ts": (1.7e9 + rng.exponential(0.01, rows).cumsum()).round(6),
        "uid": "C" + pl.Series(rng.integers(10**16, 10**17, rows)).cast(pl.String),
        "id.orig_h": addresses("192.168.1."),
        "id.orig_p": rng.integers(1024, 65536, rows),
        "id.resp_h": addresses("203.0.113."),
        "id.resp_p": rng.choice([22, 53, 80, 443], rows),
        "proto": rng.choice(["tcp", "udp"], rows),
        "service": rng.choice(["http", "dns", "ssl"], rows),
        "duration": rng.lognormal(0, 2, rows).round(6),
        "conn_state": rng.choice(["SF", "S0", "REJ", "RSTO"], rows),
        "history": rng.choice(["ShADadFf", "S", "Dd"], rows),
    }
    for name, size in {"bytes": 7, "pkts": 2, "ip_bytes": 8}.items():
        for side in ("orig", "resp"):
            columns[f"{side}_{name}"] = rng.lognormal(size, 1, rows).astype(np.int64)
    is_set = pl.Series(rng.random(rows) > 0.2)
    return pl.DataFrame(columns).with_columns(pl.when(is_set).then(pl.col("service", "duration")))


def zeek_log(path, rows, rng):
    table = connections(rows, rng)
    header = "#separator \\x09\n#unset_field\t-\n#fields\t" + "\t".join(table.columns) + "\n"
    text = table.write_csv(separator="\t", include_header=False, null_value="-")
    path.write_text(f"{header}{text}#close\t2024-01-31-00-00-00\n")


def flat_lines(path, rows, rng):
    connections(rows, rng).write_ndjson(path)


def nested_lines(path, rows, rng):
    flow = pl.struct("^.*(bytes|pkts)$").alias("flow")
    connections(rows, rng).select(pl.exclude("^.*(bytes|pkts)$"), flow).write_ndjson(path)


@case(SCALE, 4, table=zeek_log, rows=850_000, suffix=".log")
def logs_zeek(path):
    import pandas as pd

    with open(path) as file:  # noqa: PTH123
        names = next(line for line in file if line.startswith("#fields")).split()[1:]
    frame = pd.read_csv(path, sep="\t", names=names, comment="#", na_values="-", quoting=3)
    used = frame.filter(regex="duration|bytes|pkts")
    frame[used.columns] = (used - used.mean()) / used.std(ddof=0)
    frame.to_csv("peer.csv", index=False)


@case(SCALE, 4, table=flat_lines, rows=300_000, suffix=".jsonl")
def logs_jsonl(path):
    import pandas as pd

    frame = pd.read_json(path, lines=True)
    used = frame.filter(regex="duration|bytes|pkts")
    frame[used.columns] = (used - used.mean()) / used.std(ddof=0)
    frame.to_csv("peer.csv", index=False)


@case(SCALE, 4, table=nested_lines, rows=300_000, suffix=".jsonl")
def logs_nested(path):
    import json

    import pandas as pd

    with open(path) as file:  # noqa: PTH123
        frame = pd.json_normalize(list(map(json.loads, file)))
    used = frame.filter(regex="duration|bytes|pkts")
    frame[used.columns] = (used - used.mean()) / used.std(ddof=0)
    frame.to_csv("peer.csv", index=False)
