import pickle
from pathlib import Path

import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

import fecli as api
from fecli.io import second_table

STEPS = [
    {"derive": {"method": "events", "table": "logins.csv", "key": "source", "window": "6h"}},
    {
        "derive": {
            "method": "lookup",
            "table": "assets.csv",
            "key": "source",
            "table_key": "network",
        }
    },
]
PIPELINE = f"target: attack\ntime: time\nsteps: {STEPS}\n"
APPLY = "apply flows.csv --recipe r.json"


@pytest.fixture
def learned(fecli, samples, write):
    write("p.yaml", PIPELINE)
    return fecli("run p.yaml flows.csv --save r.json").out


@pytest.fixture
def opened(monkeypatch):
    paths, table = [], second_table.Table
    monkeypatch.setattr(second_table, "Table", lambda *a: paths.extend(a[0]) or table(*a))
    return paths


@pytest.mark.parametrize(
    "tables",
    ["assets.csv logins.csv", "l.csv a.csv", "assets=a.csv l.csv", "a.csv logins.csv=l.csv"],
)
def test_tables_are_matched_by_name_or_else_by_order(fecli, learned, write, tables):
    for name in ("assets.csv", "logins.csv"):
        write(f"{name[0]}.csv", Path(name).read_bytes())
    assert fecli(f"{APPLY} --table {tables.replace(' ', ' --table ')}").out == learned


def test_a_recipe_opens_no_file_by_itself(fecli, learned, opened, write):
    assert "--table assets=FILE" in fecli(f"{APPLY} --table logins.csv", code=2).err
    with pytest.raises(api.FecliError, match="use_table"):
        api.load("r.json").transform(pd.read_csv("flows.csv"))
    assert not opened
    wrong = fecli(f"{APPLY} --table logins=assets.csv --table assets=logins.csv", code=1)
    assert "lacks columns" in wrong.err


def test_tonights_table_gives_tonights_values_in_the_learned_columns(fecli, learned, write):
    write("logins.csv", "seconds,Failed,account,source,time\n")
    write("assets.csv", "criticality,zone,network\n9,007,0.0.0.0/0\n")
    got = fecli(f"{APPLY} --table logins.csv --table assets.csv")
    assert ",".join(got.rows[0]) == learned.partition("\n")[0]
    assert set(got.cells["count_6h_by_source"]) == {"0"}
    assert set(got.cells["zone"]) == {"007"}


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.tsv.gz"])
def test_a_table_may_be_in_any_format(fecli, learned, name):
    fecli(f"filter logins.csv --where 1 -o {name}")
    assert fecli(f"{APPLY} --table assets.csv --table {name}").out == learned


def test_a_table_has_its_own_reading_flags(fecli, write):
    write("t.csv", "a|-1\nb|5\n")
    flags = "--table-read names=k,v --table-read na=-1 --names k,own"
    assert fecli(f"derive -m lookup --table t.csv --key k {flags}", "a,1\nb,2\n").cells["v"] == [
        "",
        "5",
    ]


def test_a_table_is_read_once_however_many_folds(fecli, samples, write, opened):
    write("p.yaml", PIPELINE + "split: time\nevaluate: {model: logistic}\n")
    fecli("run p.yaml flows.csv")
    flows = pd.read_csv("flows.csv")
    pipeline = api.Pipeline(STEPS, model="logistic", time="time", task="classification")
    cross_val_score(pipeline, flows.drop(columns="attack"), flows.attack, cv=2)
    assert sorted(opened) == ["assets.csv", "logins.csv"]


def test_python_takes_a_path_or_a_frame(learned):
    flows = pd.read_csv("flows.csv")
    fitted = api.Pipeline(STEPS, time="time", target="attack").fit(flows)
    loaded = api.load("r.json").use_table(pd.read_csv("logins.csv"), "logins")
    loaded.use_table(Path("assets.csv"), "assets")
    for each in (loaded, fitted):
        copy = pickle.loads(pickle.dumps(each))
        pd.testing.assert_frame_equal(copy.transform(flows), fitted.transform(flows))


def test_a_worker_finds_a_table_from_another_folder(fecli, learned, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    with second_table.tables_from(str(tmp_path)):
        pipeline = api.Pipeline(STEPS, time="time").fit(pd.read_csv(tmp_path / "flows.csv"))
    assert pipeline.report_["steps"][0]["table_rows"] == 400


@pytest.mark.parametrize(
    "line",
    [
        "run p.yaml flows.csv",
        f"{APPLY} --table logins.csv --table assets=assets.csv",
        "derive flows.csv -m lookup --table assets.csv --key source --table-key network",
    ],
)
def test_no_output_replaces_a_second_table(fecli, learned, line):
    assert "would be lost" in fecli(f"{line} -o assets.csv", code=2).err
