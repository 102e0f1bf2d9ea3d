"""The Python API. The contract suite checks that it agrees with the command line."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fecli as api

NUMBERS = ["duration", "packets", "bytes_in", "failed_logins"]


@pytest.fixture
def flows(samples, tmp_path):
    return pd.read_csv(tmp_path / "flows.csv", index_col="flow_id")


def test_index_labels_and_untouched_columns_are_kept():
    frame = pd.DataFrame(
        {
            7: [1.0, None, 3.0],
            "big": [2**60, 2**60 + 1, 2**60 + 2],
            "day": pd.to_datetime(["2024-01-01", "2024-01-02", None]),
            "kind": pd.Categorical(["a", "b", "a"]),
            "text": [" x", None, "x"],
        },
        index=pd.Index(["p", "q", "p"], name="key"),
    )
    before = frame.copy()
    filled = api.Pipeline([{"impute": "mode"}], exclude="day").fit_transform(frame)
    wanted = frame.copy()
    wanted[7], wanted["text"] = [1.0, 1.0, 3.0], [" x", "x", "x"]
    pd.testing.assert_frame_equal(filled, wanted)
    filled.iloc[0, 0] = filled.iloc[0, 1] = 0
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    "column",
    [
        pd.array([True, None, True, False]),
        pd.Categorical(["b", None, "b", "a"], ["b", "a"], ordered=True),
        pd.to_datetime(["2024-03-30", None, "2024-03-30", "2024-04-01"]),
        pd.to_datetime(["2024-03-30", None, "2024-03-30", "2024-04-01"]).tz_localize("CET"),
        pd.to_timedelta([1, None, 1, 2], unit="h"),
    ],
    ids=lambda column: str(column.dtype),
)
def test_filled_columns_keep_their_dtype(column):
    frame = pd.DataFrame({"a": column})
    filled = api.Pipeline([{"impute": "mode"}]).fit_transform(frame)
    pd.testing.assert_frame_equal(filled, frame.ffill())


def test_two_levels_of_column_labels_and_arrays_by_position():
    labels = pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")])
    frame = pd.DataFrame([[0, 10], [4, 20]], columns=labels)
    pipeline = api.Pipeline([{"scale": "minmax"}])
    assert pipeline.fit_transform(frame)["a"].to_dict("list") == {"x": [0, 1], "y": [0, 1]}
    assert pipeline.transform(np.array([[1, 15]])).to_numpy().tolist() == [[0.25, 0.5]]
    with pytest.raises(api.FecliError, match="1 features, but Pipeline is expecting 2"):
        pipeline.transform(np.array([[1]]))
    with pytest.raises(api.FecliError, match="3 values for 2 rows"):
        pipeline.fit(frame, [0, 1, 0])


def test_a_loaded_pipeline_names_its_output_and_clones_with_its_options(flows, tmp_path):
    options = {"target": "attack", "time": "time", "exclude": "packets", "na": "ttl=-1", "seed": 3}
    pipeline = api.Pipeline(["impute", {"encode": "mean"}, "scale"], **options)
    train = pipeline.fit_transform(flows)
    pipeline.save(tmp_path / "recipe.json")
    loaded = pickle.loads(pickle.dumps(api.load(tmp_path / "recipe.json")))
    assert list(loaded.get_feature_names_out()) == list(train)
    pd.testing.assert_frame_equal(clone(loaded).fit_transform(flows), train)


def test_rows_are_dropped_only_in_training_and_without_y():
    frame = pd.DataFrame({"a": [1.0, None, 3.0]}, index=[10, 20, 30])
    pipeline = api.Pipeline([{"impute": "drop-rows"}])
    assert list(pipeline.fit_transform(frame).index) == [10, 30]
    pd.testing.assert_frame_equal(pipeline.transform(frame), frame)
    pd.testing.assert_frame_equal(pipeline.fit_transform(frame, [0, 1, 0]), frame)


def test_markers_and_infinities_are_missing():
    frame = pd.DataFrame({"a": [1, -200, 3], "b": ["1", "?", "5"], "c": [2, np.inf, 4]})
    pipeline = api.Pipeline([{"impute": "mean"}], na=[-200])
    assert pipeline.fit_transform(frame).iloc[1].tolist() == [2, 3, 3]
    assert pipeline.transform(frame).iloc[1].tolist() == [2, 3, 3]


def test_recipes_pass_between_python_and_the_command_line(fecli, flows, write):
    write(
        "p.yaml", "target: attack\nna: [-1]\nsteps: [impute, scale]\nevaluate: {model: logistic}\n"
    )
    pipeline = api.Pipeline.from_yaml("p.yaml")
    train = pipeline.fit_transform(flows)
    pipeline.save("mine.json")
    replayed = fecli("apply flows.csv --recipe mine.json").frame
    np.testing.assert_array_equal(replayed["ttl"], train["ttl"])
    fecli("run p.yaml flows.csv --save theirs.json")
    predicted = api.load("theirs.json").predict(flows.drop(columns="attack"))
    wanted = fecli("apply flows.csv --recipe theirs.json --predict").frame
    assert predicted["prediction"].astype(int).tolist() == wanted["prediction"].tolist()
    np.testing.assert_allclose(pipeline.inverse_transform(train)["packets"], flows["packets"])
    pipeline.transform(flows)
    assert pipeline.report_["drift"]["packets"]["psi"] < 0.01


def test_as_a_step_of_scikit_learn(flows):
    x, y = flows[[*NUMBERS, "protocol"]], flows["attack"]
    steps = [{"impute": "median"}, {"scale": {"ddof": 0}}, "encode"]
    ours = make_pipeline(api.Pipeline(steps), LogisticRegression())
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    columns = make_column_transformer((numbers, NUMBERS), (OneHotEncoder(), ["protocol"]))
    theirs = make_pipeline(columns, LogisticRegression())
    scores = [cross_val_score(clone(each), x, y, scoring="roc_auc") for each in (ours, theirs)]
    np.testing.assert_allclose(*scores)
    assert (
        "protocol_tcp" in ours.set_output(transform="pandas").fit(x, y)[0].get_feature_names_out()
    )
    supervised = [*steps, {"select": {"top": 1}}]
    search = GridSearchCV(ours, {"pipeline__steps": [supervised, steps]}, cv=3).fit(x, y)
    assert search.best_params_["pipeline__steps"] == steps


@pytest.mark.parametrize(
    ("pipeline", "words"),
    [
        (api.Pipeline("scale"), "must be a list"),
        (api.Pipeline(["scal"]), "Did you mean 'scale'"),
        (api.Pipeline([{"scale": {"dof": 0}}]), "Did you mean 'ddof'"),
        (api.Pipeline(["scale"], targt="a"), "Did you mean 'target'"),
    ],
)
def test_slips_are_named(pipeline, words):
    with pytest.raises(api.FecliError, match=words):
        pipeline.fit(pd.DataFrame({"a": [1, 2]}))


def test_bad_cells_are_placed_by_index_and_warnings_are_raised():
    pipeline = api.Pipeline(["scale"]).fit(pd.DataFrame({"a": [1, 2]}))
    with pytest.raises(api.FecliError, match="row q, column 'a': 'oops' is not a number"):
        pipeline.transform(pd.DataFrame({"a": ["3", "oops"]}, index=["p", "q"]))
    with pytest.warns(api.FecliWarning, match="no column"):
        pipeline.fit(pd.DataFrame({"a": ["x", "y"]}))


@pytest.mark.parametrize(("label", "target"), [("y", "Y"), (0, 0)])
def test_a_target_that_is_also_given_as_y_is_no_feature(label, target):
    frame = pd.DataFrame({"x": [1.0, 2, 3, 4], label: [0, 1, 0, 1]})
    scaled = api.Pipeline(["scale"], target=target).fit_transform(frame, frame[label])
    assert list(scaled) == ["x"]
