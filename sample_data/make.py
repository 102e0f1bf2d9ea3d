"""Makes the sample files, which are invented. Run it with: python sample_data/make.py"""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent


def with_missing(rng, values, share, marker=""):
    return np.where(rng.random(len(values)) < share, marker, np.asarray(values).astype(str))


def flows(rng, rows=1200):
    """Network flows. Attacks come in bursts from a few sources; -1 means an unknown TTL."""
    attack = rng.random(rows) < 0.18
    looks_odd = attack ^ (rng.random(rows) < 0.06)
    seconds = np.cumsum(rng.exponential(np.where(looks_odd, 8, 150))).astype(int)
    services = ["http", "https", "dns", "ssh", "smtp", "ftp", "telnet"]
    usual = rng.choice(services, rows, p=[0.25, 0.4, 0.2, 0.06, 0.06, 0.02, 0.01])
    odd = rng.choice(services, rows, p=[0.25, 0.1, 0.1, 0.3, 0.05, 0.1, 0.1])
    service = np.where(looks_odd, odd, usual)
    packets = rng.poisson(np.where(looks_odd, 9, 14)) + 1
    host = np.where(looks_odd, rng.integers(28, 41, rows), rng.integers(1, 36, rows))
    udp = np.where(rng.random(rows) < 0.04, "icmp", np.where(service == "dns", "udp", "tcp"))
    return {
        "flow_id": [f"F{number:05}" for number in range(1, rows + 1)],
        "time": pd.Timestamp("2026-03-06 18:00") + pd.to_timedelta(seconds, "s"),
        "source": [f"192.0.2.{number}" for number in host],
        "protocol": udp,
        "service": with_missing(rng, service, 0.03, "?"),
        "duration": with_missing(
            rng, rng.lognormal(np.where(looks_odd, -1, 0.3), 1.1).round(3), 0.05
        ),
        "packets": packets,
        "bytes_in": (packets * rng.lognormal(np.where(looks_odd, 4.6, 5.6), 0.9)).astype(int),
        "bytes_out": (rng.lognormal(7, 1.4, rows) * (rng.random(rows) > 0.3 * looks_odd)).astype(
            int
        ),
        "failed_logins": rng.poisson(np.where(looks_odd, 0.9, 0.08)),
        "ttl": with_missing(
            rng, rng.choice([64, 128, 255], rows) - rng.integers(0, 20, rows), 0.04, "-1"
        ),
        "attack": attack.astype(int),
    }


def houses(rng, rows=600):
    """House sales, with a skewed price, missing values, a code with leading zeros and free text."""
    towns = {"Ashby": 0, "Brook": 0.25, "Cole": -0.2, "Dale": 0.1, "Elm Hill": 0.5, "Fen": -0.35}
    town = rng.choice(list(towns), rows, p=[0.3, 0.25, 0.2, 0.15, 0.08, 0.02])
    area = rng.lognormal(4.7, 0.35, rows)
    built = rng.integers(1920, 2025, rows)
    grade = rng.choice(4, rows, p=[0.1, 0.3, 0.45, 0.15])
    worth = 8.3 + 0.85 * np.log(area) + 0.003 * (built - 1970) + 0.09 * grade
    worth += np.array([towns[name] for name in town]) + rng.normal(0, 0.12, rows)
    notes = ["", "quiet street", "new roof, new boiler", 'the "old mill"', "2 sheds", "needs work"]
    return {
        "id": np.arange(1, rows + 1),
        "sold": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 730, rows), "D"),
        "town": town,
        "postcode": [f"0{1200 + list(towns).index(name)}" for name in town],
        "area": with_missing(rng, [f"{value:.1f}" for value in area], 0.04),
        "lot": with_missing(rng, (area * rng.lognormal(1.3, 0.6, rows)).astype(int), 0.12, "NA"),
        "rooms": np.maximum(area / 28 + rng.normal(0, 0.7, rows), 1).round().astype(int),
        "built": built,
        "condition": with_missing(rng, np.array(["poor", "fair", "good", "new"])[grade], 0.03),
        "garage": with_missing(rng, rng.choice(["None", "attached", "detached"], rows), 0.1, "N/A"),
        "notes": rng.choice(notes, rows),
        "price": (np.exp(worth) / 100).round().astype(int) * 100,
    }


def scored(rng, rows=500):
    """Two models' scores for one label, and a forecast of a number."""
    label = rng.random(rows) < 0.3
    strong, weak = (1 / (1 + np.exp(0.85 - d * rng.normal(d * (label - 0.5)))) for d in (2, 1))
    amount = rng.lognormal(4, 0.5, rows)
    return {
        "id": np.arange(1, rows + 1),
        "label": with_missing(rng, label.astype(int), 0.01),
        "p": strong.round(3),
        "p_old": weak.round(2),
        "prediction": (strong >= 0.5).astype(int),
        "amount": amount.round(2),
        "forecast": (amount * rng.lognormal(0, 0.15, rows)).round(2),
    }


def clusters(rng, rows=300):
    """Three kinds of host, and a clustering of them that calls a few rows noise (-1)."""
    centres = np.array([[2.0, 3, 1], [6, 4, 5], [4, 8, 2]])
    kind = rng.integers(0, 3, rows)
    points = centres[kind] + rng.normal(0, 1, (rows, 3))
    distances = np.linalg.norm(points[:, None] - centres, axis=2)
    return {
        **dict(zip(["cpu", "memory", "traffic"], points.round(2).T, strict=True)),
        "kind": np.array(["desktop", "server", "database"])[kind],
        "cluster": np.where(distances.min(axis=1) > 3, -1, distances.argmin(axis=1)),
    }


def sensor(rng, rows=720):
    """A month of hourly readings, in which -200 means none."""
    times = pd.date_range("2026-06-01", periods=rows, freq="h")
    weather = pd.Series(rng.normal(0, 12, rows)).ewm(span=48, adjust=False).mean().to_numpy()
    temperature = 17 - 5 * np.cos((times.hour - 3) * np.pi / 12).to_numpy() + weather
    ozone = 20 + 2.5 * np.roll(temperature, 1) + rng.normal(0, 3, rows)
    return {
        "date": times.strftime("%d/%m/%Y"),
        "hour": times.strftime("%H:%M"),
        "temperature": with_missing(rng, temperature.round(1), 0.04, "-200"),
        "ozone": with_missing(rng, ozone.round(1), 0.02, "-200"),
    }


def requests(rng, rows=400):
    """Web requests. Attacks tend to go to generated domains, or to carry a payload."""
    attack = rng.random(rows) < 0.25
    words = ["shop", "news", "mail", "maps", "docs", "photo", "travel", "garden", "music", "books"]
    payloads = ["1%27+or+1=1--", "../../etc/passwd", "%3Cscript%3E"]

    def url(is_odd):
        site, page, other = rng.choice(words, 3)
        query = f"?id={rng.integers(10_000)}" + "&lang=en" * rng.integers(2)
        if is_odd and rng.random() < 0.5:
            site = "".join(rng.choice(list("bcdfghjklmnpqrstvwxz0123456789"), 12))
        elif is_odd:
            query += f"&q={rng.choice(payloads)}"
        suffix = rng.choice([".example.com", ".example.org", ".example", ".test:8080"])
        return f"https://{site}{suffix}/{page}" + f"/{other}" * rng.integers(2) + query

    networks = rng.choice(["10.0.1.", "10.0.2.", "192.168.7.", "2001:db8::"], rows)
    return {
        "client": [f"{network}{rng.integers(1, 60)}" for network in networks],
        "url": [url(is_odd) for is_odd in attack ^ (rng.random(rows) < 0.04)],
        "status": rng.choice([200, 302, 404], rows, p=[0.8, 0.1, 0.1]),
        "attack": attack.astype(int),
    }


def logins(rng, rows=400):
    """Logins from most of the sources of the flows, over the same days."""
    host = rng.integers(1, 39, rows)
    seconds = np.sort(rng.integers(0, 44 * 3600, rows))
    failed = rng.random(rows) < np.where(host >= 28, 0.6, 0.1)
    return {
        "time": pd.Timestamp("2026-03-06 12:00") + pd.to_timedelta(seconds, "s"),
        "source": [f"192.0.2.{number}" for number in host],
        "account": rng.choice(["backup", "deploy", "guest", "root", "web"], rows),
        "failed": failed.astype(int),
        "seconds": with_missing(rng, rng.lognormal(np.where(failed, 0, 4), 1).round(1), 0.05),
    }


def assets(rng):
    """The networks that the sources of the flows lie in. One lies inside another."""
    return {
        "network": ["192.0.2.0/27", "192.0.2.8/29", "192.0.2.1", "192.0.2.32/29"],
        "zone": ["office", "servers", "gateway", "guests"],
        "criticality": [2, 4, 5, 1],
    }


def domains(rng, rows=1000):
    """Domain names, of which a third are generated: random letters, or hexadecimal digits."""
    words = [
        *("air", "bank", "blue", "book", "cloud", "coast", "daily", "farm", "forum", "game"),
        *("garden", "green", "home", "learn", "light", "mail", "maps", "market", "media", "music"),
        *("news", "north", "photo", "river", "shop", "sport", "star", "tech", "town", "travel"),
    ]

    def name(is_generated):
        if is_generated:
            letters = rng.choice(["abcdefghijklmnopqrstuvwxyz", "0123456789abcdef"], p=[0.8, 0.2])
            return "".join(rng.choice(list(letters), rng.integers(6, 15)))
        number = str(rng.integers(100)) if rng.random() < 0.15 else ""
        return rng.choice(["", "-"], p=[0.85, 0.15]).join(rng.choice(words, 2)) + number

    generated = rng.random(rows) < 1 / 3
    looks_generated = generated ^ (rng.random(rows) < 0.005)
    return {
        "domain": [f"{name(each)}.{rng.choice(['example', 'test'])}" for each in looks_generated],
        "generated": generated.astype(int),
    }


def connections(rng, start, rows, scans):
    """Zeek's conn.log. A probe looks like any failed connection, but probes come in bursts."""
    in_scan = np.arange(rows) < 15 * scans
    scan = np.arange(rows) // 15
    began = rng.uniform(0, 86_000, rows)
    time = np.where(in_scan, began[scan] + rng.uniform(0, 20, rows), began)
    host = rng.integers(2, 30, rows)
    failed = in_scan | (rng.random(rows) < 0.15)
    port = np.where(failed, rng.choice([22, 80, 443, 445], rows), rng.choice([80, 443], rows))
    table = {
        "ts": [f"{start + each:.6f}" for each in time],
        "uid": [f"C{each:010x}" for each in rng.integers(16**10, size=rows)],
        "id.orig_h": [f"10.0.0.{each}" for each in np.where(in_scan, host[scan], host)],
        "id.resp_h": [f"192.0.2.{each}" for each in rng.integers(1, 60, rows)],
        "id.resp_p": port,
        "duration": np.where(failed, "-", rng.lognormal(0, 1, rows).round(3).astype(str)),
        "orig_bytes": np.where(failed, "-", rng.lognormal(6, 1, rows).astype(int).astype(str)),
        "conn_state": np.where(failed, rng.choice(["S0", "REJ"], rows), "SF"),
        "label": np.where(in_scan, "scan", "benign"),
    }
    return pd.DataFrame(table).sort_values("ts")


def write_zeek(table, name):
    types = ["time", "string", "addr", "addr", "port", "interval", "count", "string", "string"]
    header = [
        r"#separator \x09",
        "#unset_field\t-",
        "#path\tconn",
        "\t".join(["#fields", *table.columns]),
        "\t".join(["#types", *types[: table.shape[1]]]),
    ]
    rows = table.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
    (HERE / name).write_text("\n".join([*header, rows]), encoding="utf-8", newline="")


if __name__ == "__main__":
    for seed, make in enumerate(
        [flows, houses, scored, clusters, sensor, requests, logins, assets, domains]
    ):
        table = pd.DataFrame(make(np.random.default_rng(seed)))
        table.to_csv(HERE / f"{make.__name__}.csv", index=False, lineterminator="\n")
    rng, monday = np.random.default_rng(9), 1_772_409_600
    write_zeek(connections(rng, monday, 900, scans=12), "conn.labelled.log")
    write_zeek(connections(rng, monday + 86_400, 300, scans=1).drop(columns="label"), "conn.log")
