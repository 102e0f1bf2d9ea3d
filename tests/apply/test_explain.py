import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import fecli as api

PARAMS = {
    "forest": "--param n_estimators=11",
    "boosting": "--param max_iter=12",
    "boosting --param max_leaf_nodes=60": "--param max_iter=4 --param min_samples_leaf=2",
    "blend": "--param max_iter=6 --param early_stopping=true",
}


def table(task, rows=240):
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"a": random.normal(5, 2, rows), "b": random.normal(size=rows)})
    frame["kind"] = random.choice(list("pqr"), rows)
    signal = frame.a - 5 + 2 * (frame.kind == "q") + random.normal(size=rows)
    frame["y"] = {
        "numeric": signal,
        "two": np.where(signal > 1, "yes", "no"),
        "many": np.array(["low", "mid", "top"])[np.digitize(signal, [0, 2])],
    }[task]
    frame.loc[::17, "b"] = np.nan
    return frame


def learn(fecli, frame, model, more=""):
    flags = f"--model {model} {PARAMS.get(model, '')} {more}"
    fecli(f"evaluate -t y {flags} --folds 2 --save m.json", frame)


def raw_score(out, model):
    scores = out.filter(regex="^score_").to_numpy()
    if not scores.size:
        return out.prediction
    if model not in ("tree", "forest", "ridge"):
        scores = np.log(scores)
        scores = (scores - scores.mean(axis=1, keepdims=True)) * (1 + (scores.shape[1] == 2))
    return scores[:, 1] if scores.shape[1] == 2 else scores.max(axis=1)


TASKS = "numeric", "two", "many"
CASES = [(m, t) for m in ["ridge", "tree", "polynomial", *PARAMS] for t in TASKS]
CASES += [(m, t) for m in ("logistic", "lda", "naive-bayes") for t in ("two", "many")]


@pytest.mark.parametrize(("model", "task"), CASES)
def test_effects_add_up_to_the_raw_score_in_any_batch(fecli, model, task):
    frame = table(task)
    learn(fecli, frame, model)
    out = fecli("apply --recipe m.json --predict --explain all", frame)
    effects = out.frame.filter(regex="^effect_")
    assert list(effects) == ["effect_a", "effect_b", "effect_kind", "effect_base"]
    np.testing.assert_allclose(effects.sum(axis=1), raw_score(out.frame, model), 0, 1e-9)
    assert effects.effect_a.abs().mean() > effects.effect_b.abs().mean()
    alone = fecli("apply --recipe m.json --predict --explain all", frame[7:8])
    assert alone.rows[1] == out.rows[8]


@pytest.mark.parametrize("model", ["logistic", "naive-bayes", "tree"])
def test_the_base_is_the_training_rows_mean(fecli, write, model):
    write("p.yaml", "steps:\n  - scale: minmax\n")
    learn(fecli, frame := table("two"), model, "--config p.yaml")
    out = fecli("apply --recipe m.json --predict --explain all", frame).frame
    assert out.effect_base[0] == pytest.approx(raw_score(out, model).mean(), abs=1e-6)


def test_a_trees_effects_follow_its_decision_path(fecli):
    frame = table("numeric").dropna()[["a", "b", "y"]]
    learn(fecli, frame, "tree", "--param max_depth=4 --param min_samples_leaf=8")
    out = fecli("apply --recipe m.json --predict --explain all", frame).frame
    x = frame[["a", "b"]].to_numpy()
    peer = DecisionTreeRegressor(max_depth=4, min_samples_leaf=8).fit(x, frame.y)
    expected, values = np.zeros(x.shape), peer.tree_.value[:, 0, 0]
    for row, passed in enumerate(peer.decision_path(x).toarray()):
        path = np.flatnonzero(passed)
        np.add.at(expected[row], peer.tree_.feature[path[:-1]], np.diff(values[path]))
    np.testing.assert_allclose(out[["effect_a", "effect_b"]], expected, atol=1e-9)


def planted(rows=1200):
    random = np.random.default_rng(2)
    cause = random.choice(["", "proto", "url", "sent"], rows, p=[0.76, 0.08, 0.08, 0.08])
    words = ["".join(random.choice(list("abcdefgh"), 8)) for _ in range(rows)]
    return cause, pd.DataFrame(
        {
            "noise": random.normal(size=rows),
            "proto": np.where(cause == "proto", "gre", random.choice(["tcp", "udp"], rows)),
            "url": [w + " xyzzy" * int(c == "url") for w, c in zip(words, cause, strict=True)],
            "sent": random.uniform(1, 2, rows) * np.where(cause == "sent", 100, 1),
            "y": (cause != "").astype(int),
        }
    )


PLANTED = """steps:
  - derive: {method: ngrams, columns: [url]}
  - derive: {method: formula, set: ["size = log(sent)"]}
  - select: {method: drop, columns: [url, sent]}
  - encode: {method: onehot, columns: [proto]}
"""


@pytest.mark.parametrize("model", ["logistic", "forest", "boosting", "blend"])
def test_planted_causes_come_first(fecli, write, model):
    cause, frame = planted()
    write("p.yaml", PLANTED)
    learn(fecli, frame[:700], model, "--config p.yaml")
    out = fecli("apply --recipe m.json --predict --explain 2", frame[700:]).frame
    assert list(out)[-4:] == ["reason_1", "effect_1", "reason_2", "effect_2"]
    assert (out.reason_1 == cause[700:])[out.y == 1].mean() >= 0.95
    assert (out.effect_1[out.y == 1] > 0).mean() >= 0.95


def test_sources_share_a_feature_across_recipes_under_the_tables_names(fecli):
    frame = table("numeric").dropna().rename(columns={"b": "base"})
    made = fecli("derive -m formula --set 'total = a + base' --save f.json", frame).frame
    learn(fecli, made, "ridge", "-c total")
    line = "apply --recipe f.json --recipe m.json --predict --explain all --prefix p_"
    out = fecli(line, frame.rename(columns={"a": "A"})).frame
    assert list(out)[-3:] == ["p_effect_A", "p_effect_base_2", "p_effect_base"]
    np.testing.assert_allclose(2 * out.p_effect_A + out.p_effect_base, out.p_prediction)


def test_python_gives_the_same_columns(fecli):
    learn(fecli, frame := table("two"), "logistic")
    out = fecli("apply --recipe m.json --predict --explain 2", frame).frame
    found = api.load("m.json").predict(frame, explain=2)
    pd.testing.assert_frame_equal(found, out, check_dtype=False, check_categorical=False)


def test_no_rows_and_refusals(fecli):
    learn(fecli, frame := table("many"), "forest")
    assert fecli("apply --recipe m.json --predict --explain 1", frame[:0]).rows[0][-1] == "effect_1"
    assert "Add --predict" in fecli("apply --recipe m.json --explain 1", frame, code=2).err
    assert "--explain" in fecli("apply --recipe m.json --predict --explain 0", frame, code=2).err
    learn(fecli, frame, "knn")
    assert "no effects" in fecli("apply --recipe m.json --predict --explain 1", frame, code=2).err
