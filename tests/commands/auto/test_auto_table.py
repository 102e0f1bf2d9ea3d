import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

AUTO = "auto rows.csv -t y --effort quick --into out --table more.csv --key user"
USERS = [f"u{number}" for number in range(400)]


def steps():
    pipeline = yaml.safe_load(Path("out/pipeline.yaml").read_text(encoding="utf-8"))
    return [step["derive"] for step in pipeline["steps"]]


def auc(folder="out"):
    return json.loads(Path(folder, "report.json").read_text(encoding="utf-8"))["metrics"]["auc"]


def stamps(hours):
    return pd.Timestamp("2027-01-01") + pd.to_timedelta(np.round(hours * 3600), unit="s")


def test_events_are_found_repeated_and_applied(fecli, write, monkeypatch, tmp_path):
    random = np.random.default_rng(0)
    items = pd.DataFrame({"buyer": np.repeat(USERS, 3), "price": random.lognormal(3, 1, 1200)})
    items["code"] = np.repeat(random.choice([*"12345678", "gift"], 400), 3)
    items["noise"] = random.normal(size=1200)
    groups = items.groupby("buyer", sort=False)
    y = (groups.price.max() > 80) | (groups.code.first() == "gift")
    write("rows.csv", {"user": USERS, "y": y.to_numpy() * 1})
    write("more.csv", items)
    fecli(f"{AUTO} --table-key buyer")
    found = [(*step["columns"], *step["stats"]) for step in steps() if step["method"] == "events"]
    assert {("price", "max"), ("code", "mode")} <= {*found} and "noise" not in dict(found)
    assert auc() > 0.97
    write("tonight.csv", {"buyer": [*"abc"], "price": [9, 500, 9], "code": ["1", "1", "gift"]})
    line = "apply --recipe out/recipe.json --predict --table tonight.csv"
    assert fecli(line, "user\na\nb\nc\n").cells["prediction"] == ["0", "1", "1"]
    monkeypatch.chdir(tmp_path / "out")
    fecli("run pipeline.yaml --into ../again")
    assert auc("../again") == auc(".")


def test_a_window_is_found_and_later_events_are_not_seen(fecli, write):
    random = np.random.default_rng(0)
    who, when = random.choice(USERS[:10], 500), random.uniform(0, 2000, 500)
    by, at = random.choice(USERS[:10], 2000), random.uniform(0, 2000, 2000)
    ago = when[:, None] - at
    y = ((who[:, None] == by) & (ago > 0) & (ago <= 24)).sum(axis=1) > 2
    write("rows.csv", {"user": who, "time": stamps(when), "y": y * 1})
    write("more.csv", {"user": by, "at": stamps(at)})
    assert "--no-timed" in fecli(AUTO, code=2).err
    assert "--table-time" in fecli(f"{AUTO} --time time", code=2).err
    fecli(f"{AUTO} --time time --table-time at")
    assert auc() > 0.99 and any(step.get("window") == ["1d"] for step in steps())

    # An event follows each positive row, and would give it away.
    y = random.random(400) < 0.4
    write("rows.csv", {"user": USERS, "time": stamps(when[:400]), "y": y * 1})
    write("more.csv", {"user": np.array(USERS)[y], "time": stamps(when[:400][y] + 1)})
    assert "nothing in more.csv helps" in fecli(f"{AUTO} --time time", code=1).err


def test_unique_keys_are_looked_up_but_not_a_copy_of_the_target(fecli, write):
    random = np.random.default_rng(0)
    risk = random.normal(size=400)
    y = risk + random.normal(0, 0.4, 400) > 0
    write("rows.csv", {"user": USERS, "risk": random.normal(size=400), "y": y * 1})
    write("more.csv", {"user": USERS, "risk": risk, "verdict": np.where(y, "bad", "good")})
    fecli(AUTO)
    [step] = (each for each in steps() if each["method"] == "lookup")
    assert (step["columns"], step["prefix"]) == (["risk"], "more_") and 0.85 < auc() < 1


@pytest.mark.parametrize(
    ("line", "code", "named"),
    [
        (AUTO.replace("--key user", ""), 2, "--key"),
        (AUTO.replace("--table more.csv", ""), 2, "--table"),
        (AUTO.replace("more.csv", "none.csv"), 1, "none.csv"),
        (f"{AUTO} --exportable", 2, "--exportable"),
        (f"{AUTO} --window 1d", 2, "--time"),
        (f"{AUTO} --table-key x", 1, "spell"),
    ],
)
def test_mistakes_name_their_remedy(fecli, write, line, code, named):
    write("rows.csv", {"user": USERS, "y": [0, 1] * 200})
    write("more.csv", {"user": USERS * 2, "x": "a"})
    assert named in fecli(line, code=code).err
