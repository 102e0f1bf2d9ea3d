"""`fecli auto --table` beside aggregates that are written by hand in pandas.

    python -m benchmarks.second_table FOLDER [--seeds N]

FOLDER holds baskets.csv.gz and basket_items.csv.gz, the credit fraud tables of skrub. Each seed
holds out another fifth of the baskets. The pandas features go to scikit-learn's booster, and also
to the very model that auto chose, so that only the features differ. All scores are computed here.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

TARGET = "fraud_flag"
NUMBERS = ["cash_price", "Nbr_of_prod_purchas"]
CATEGORIES = ["item", "make", "model", "goods_code"]


def usual(items):
    """The count, five statistics of each number, and each category's mode and distinct values."""
    groups = items.groupby("basket_ID")
    found = groups[NUMBERS].agg(["sum", "mean", "min", "max", "std"])
    found.columns = found.columns.map("_".join)
    found["count"] = groups.size()
    for name in CATEGORIES:
        counts = groups[name].value_counts().reset_index()
        found[f"{name}_distinct"] = groups[name].nunique()
        found[f"{name}_mode"] = counts.drop_duplicates("basket_ID").set_index("basket_ID")[name]
    return found


def informed(items):
    """With some thought for baskets: the dearest item, and the spending on the common kinds."""
    dearest = items.sort_values("cash_price").drop_duplicates("basket_ID", keep="last")
    parts = [usual(items), dearest.set_index("basket_ID")[CATEGORIES].add_prefix("dearest_")]
    for name in ("item", "make"):
        common = items[items[name].isin(items[name].value_counts().index[:20])]
        spent = common.pivot_table("cash_price", "basket_ID", name, "sum")
        parts.append(spent.reindex(parts[0].index).fillna(0).add_prefix(f"{name}_"))
    return pd.concat(parts, axis=1)


def scikit_learn(train, test, seed):
    encoder = TargetEncoder(cv=StratifiedKFold(shuffle=True, random_state=seed))
    text = make_column_selector(dtype_exclude="number")
    model = make_pipeline(
        make_column_transformer((encoder, text), remainder="passthrough"),
        HistGradientBoostingClassifier(learning_rate=0.05, max_iter=500, random_state=seed),
    )
    features = train.columns.drop(["ID", TARGET])
    return model.fit(train[features], train[TARGET]).predict_proba(test[features])[:, 1]


def fecli(arguments, train, test, folder):
    train.to_csv(folder / "train.csv", index=False)
    test.to_csv(folder / "test.csv", index=False)
    command = [sys.executable, "-m", "fecli", *arguments, "-q"]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    return pd.read_csv(folder / arguments[-1] / "predictions.csv", usecols=["score_1"]).score_1


def contest(tables, seed, folder):
    """Each entrant's scores for the test baskets, and their labels."""
    path = tables / "basket_items.csv.gz"
    baskets, items = (
        pd.read_csv(tables / "baskets.csv.gz"),
        pd.read_csv(path, dtype={"goods_code": str}),
    )
    parts = train_test_split(baskets, test_size=0.2, stratify=baskets[TARGET], random_state=seed)
    auto = ["auto", "train.csv", "--test", "test.csv", "-t", TARGET, "--seed", str(seed)]
    auto += ["--table", path, "--key", "ID", "--table-key", "basket_ID", "--into", "auto"]
    scores = {"fecli auto": fecli(auto, *parts, folder)}
    model = yaml.safe_load((folder / "auto/pipeline.yaml").read_text())["evaluate"]
    model.pop("columns", None)
    pipeline = {"input": "train.csv", "test": "test.csv", "target": TARGET, "seed": seed}
    pipeline |= {"exclude": ["ID"]}
    pipeline |= {"cross_validate": False, "steps": [], "evaluate": model}
    for aggregate in (usual, informed):
        name, features = f"{aggregate.__name__} pandas", aggregate(items)
        joined = [part.join(features, on="ID") for part in parts]
        pipeline["text"] = list(features.select_dtypes(exclude="number"))
        (folder / "peer.yaml").write_text(yaml.safe_dump(pipeline))
        run = ["run", "peer.yaml", "--into", aggregate.__name__]
        scores[f"{name}, auto's model"] = fecli(run, *joined, folder)
        scores[f"{name}, scikit-learn"] = scikit_learn(*joined, seed)
    return scores, parts[1][TARGET]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tables", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    options, rows = parser.parse_args(), []
    print("| seed | entrant | AUC | average precision |\n| --- | --- | ---: | ---: |")
    for seed in range(options.seeds):
        with tempfile.TemporaryDirectory() as scratch:
            scores, truth = contest(options.tables.resolve(), seed, Path(scratch))
        for name, each in scores.items():
            rows.append((name, roc_auc_score(truth, each), average_precision_score(truth, each)))
            print("| {} | {} | {:.4f} | {:.4f} |".format(seed, *rows[-1]), flush=True)
    for row in pd.DataFrame(rows).groupby(0, sort=False).mean().itertuples():
        print("| mean | {} | {:.4f} | {:.4f} |".format(*row))


if __name__ == "__main__":
    main()
