"""`fecli evaluate` on predictions, as users call it."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve


@pytest.fixture
def evaluate(fecli):
    return lambda flags, table=b"": fecli(f"evaluate {flags} --report report.json", table).report


def test_ties_count_half_in_any_row_order(evaluate):
    for rows in list(permutations(["1,0.8", "0,0.8", "1,0.4", "0,0.1"]))[::5]:
        assert evaluate("-t y --score p", "\n".join(["y,p", *rows]))["metrics"]["auc"] == 0.625


def test_one_class_has_no_auc_and_fails_a_check(fecli):
    result = fecli(
        "evaluate -t y --score p --report report.json --require auc>0", "y,p\n1,0.3\n1,0.9\n", 3
    )
    assert (result.out, result.report["metrics"]["auc"]) == ("", None)
    assert "one class" in result.report["undefined"]["auc"]
    assert result.report["metrics"]["recall"] == 0.5


def test_published_auc(evaluate, data):
    table = pd.read_csv(data / "published/fawcett_roc.csv").iloc[:, -2:]
    table.columns = ["y", "p"]
    found = evaluate(f"-t y --score p --positive {table.y[0]}", table)["metrics"]
    assert (found["auc"], found["best_threshold"]) == pytest.approx((0.68, 0.54))


def test_two_scores_are_compared(fecli, samples):
    result = fecli("evaluate scored.csv -t label --score p --score p_old --report report.json")
    table, report = pd.read_csv("scored.csv").dropna(subset="label"), result.report
    assert result.rows[0] == ["model", "metric", "value", "low", "high"]
    areas = result.frame.query("metric == 'auc'").set_index("model").value
    assert dict(areas) == pytest.approx(
        {n: sk.roc_auc_score(table.label, table[n]) for n in areas.index}
    )
    assert list(report["curves"]["roc"]) == list(report["comparison"]["models"]) == ["p", "p_old"]
    assert (report["metrics"]["auc"], report["left_out"]) == (areas["p"], 2)
    assert (
        report["confusion"]["matrix"] == sk.confusion_matrix(table.label, table.p >= 0.5).tolist()
    )
    observed, predicted = calibration_curve(table.label, table.p, n_bins=10)
    assert report["curves"]["calibration"]["p"]["observed"] == pytest.approx(observed)
    assert report["curves"]["calibration"]["p"]["predicted"] == pytest.approx(predicted)


def test_margins_are_cut_at_zero_and_have_no_log_loss(evaluate):
    table = "y,s\nyes,0\nyes,2\nno,-1\nno,0.3\n"
    report = evaluate("-t y --score s", table)
    assert (report["threshold"], report["metrics"]["fp"], report["metrics"]["fn"]) == (0, 1, 0)
    assert "not probabilities" in report["undefined"]["log_loss"]
    assert evaluate("-t y --score s --threshold 1", table)["metrics"]["fn"] == 1


def test_other_labels_need_a_positive_class_for_scores_only(fecli, evaluate):
    table = "y,p,q\nbad,0.9,bad\nok,0.2,ok\nok,0.4,bad\n"
    assert "--positive" in fecli("evaluate -t y --score p", table, 2).err
    assert evaluate("-t y --score p --positive ok", table)["metrics"]["auc"] == 0
    report = evaluate("-t y --prediction q", table)
    assert (report["positive"], report["positive_by"]) == ("bad", "rarity")


@pytest.mark.parametrize(
    "called", ["normal,dos,normal,dos,probe", "0,1,0,1,1", "normal,attack,normal,attack,attack"]
)
def test_merged_classes_have_a_recall_each(evaluate, called):
    table = {"y": ["normal", "dos", "dos", "probe", "normal"], "q": called.split(",")}
    report = evaluate("-t y --prediction q --negative normal", table)
    assert report["recall_by_class"] == {"dos": 0.5, "normal": 0.5, "probe": 1}


def test_predicted_labels_that_the_truth_lacks(evaluate):
    report = evaluate("-t y --prediction q", "y,q\na,a\na,c\nb,b\n")
    assert report["confusion"] == {
        "labels": list("abc"),
        "matrix": [[1, 0, 1], [0, 1, 0], [0, 0, 0]],
    }
    assert report["per_class"]["c"]["recall"] is None
    assert "'c'" in report["warnings"][0]
    quiet_day = evaluate("-t y --prediction q", "y,q\nok,ok\nok,bad\n")
    assert (quiet_day["positive"], quiet_day["metrics"]["fpr"]) == ("bad", 0.5)
    assert evaluate("-t y --prediction q", "y,q\nok,ok\nok,ok\n")["metrics"]["accuracy"] == 1


@pytest.mark.parametrize("prefix", ["p", "p_"])
def test_class_scores_go_by_name_and_add_up_when_merged(evaluate, prefix):
    table = "y,p_c,p_a,p_b\na,0.1,0.8,0.1\nb,0.3,0.4,0.3\nc,0.5,0.2,0.3\n"
    found = evaluate(f"-t y --class-scores {prefix}", table)["metrics"]
    assert (found["accuracy"], found["log_loss"]) == pytest.approx((2 / 3, -np.log(0.12) / 3))
    assert evaluate(f"-t y --class-scores {prefix} --negative a", table)["metrics"]["accuracy"] == 1


def test_fractions_make_whole_numbers_a_numeric_target(evaluate):
    report = evaluate("-t y --prediction q", "y,q\n5,5.5\n5,5\n6,5\n7,7.5\n")
    assert (report["task"], report["metrics"]["mae"]) == ("regression", 0.5)


def test_whole_weights_are_copies(evaluate):
    weighted = evaluate("-t y --score p --weight w", "y,p,w\n1,0.9,2\n0,0.6,1\n1,0.2,1\n0,7,0\n")
    copied = evaluate("-t y --score p", "y,p\n1,0.9\n1,0.9\n0,0.6\n1,0.2\n")
    assert weighted["metrics"] == pytest.approx(copied["metrics"])


def test_resampled_intervals_cover_all_metrics_and_repeat(evaluate, samples):
    plain = evaluate("scored.csv -t label --score p")
    report = evaluate("scored.csv -t label --score p --intervals 200")
    assert report["intervals"].keys() == report["metrics"].keys()
    assert report["intervals"]["auc"] == pytest.approx(plain["intervals"]["auc"], abs=0.01)
    assert report == evaluate("scored.csv -t label --score p --intervals 200")


def test_resampling_draws_whole_groups(evaluate):
    table = {"g": np.arange(400) // 40, "y": np.arange(400) % 2}
    table["q"] = np.where(table["g"] < 5, table["y"], 1 - table["y"])
    low, high = evaluate("-t y --prediction q --group g --intervals 100", table)["intervals"][
        "accuracy"
    ]
    assert high - low > 0.4


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("-t y", 2, "--prediction"),
        ("--score p", 2, "--target"),
        ("-t y --score gap", 1, "line 3, column 'gap'"),
        ("-t y --prediction p", 1, "--score"),
        ("-t y --prediction word", 1, "not classes"),
        ("-t y --score word", 1, "'word'"),
        ("-t y --class-scores z_", 2, "'z_0'"),
        ("-t y --score p --cluster word", 2, "--cluster"),
        ("-t y --score p --noise 1", 2, "--cluster"),
        ("-t y --score p --folds 3", 2, "--model"),
        ("-t y --prediction y --at-fpr 0.1", 2, "scores"),
        ("-t p --prediction p --beta 2", 2, "classes"),
        ("-t y --prediction y --score p --threshold 0.2", 2, "Keep one"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(fecli, flags, code, words):
    table = "y,p,gap,word\n1,0.9,1,u\n0,0.2,,v\n1,0.4,2,v\n"
    assert words in fecli(f"evaluate {flags} -o out.csv", table, code).err
    assert not list(Path().iterdir())


def test_of_two_class_scores_the_higher_wins_on_any_scale(evaluate):
    report = evaluate("-t y --class-scores s_", "y,s_0,s_1\n0,5,3\n1,-4,-2\n1,2,2\n")
    assert report["metrics"]["accuracy"] == 1


def test_a_stray_column_under_the_prefix_is_no_class(evaluate):
    report = evaluate("-t y --class-scores p_", "y,p_0,p_1,p_old\n0,0.8,0.2,5\n1,0.3,0.7,5\n")
    assert (report["metrics"]["accuracy"], report["positive"]) == (1, "1")
    assert "'p_old'" in report["warnings"][0]


def test_a_score_flag_wins_over_a_pipelines_model(evaluate, write):
    write("p.yaml", "target: y\nsteps: [scale]\nevaluate: {model: logistic, folds: 3}\n")
    assert evaluate("--config p.yaml --score p", "y,p\n1,0.9\n0,0.2\n")["metrics"]["auc"] == 1


def test_a_row_with_no_target_needs_no_weight(evaluate):
    report = evaluate("-t y --score p --weight w", "y,p,w\n1,0.9,2\n0,0.6,1\n,0.2,\n")
    assert (report["rows"], report["left_out"], report["metrics"]["tp"]) == (2, 1, 2)


@pytest.mark.parametrize(
    ("scores", "flags"),
    [
        ("1.0000000000000002 0.1 0.8 0.3", ""),
        ("1.0000001 0.1 0.8 -1e-17", ""),
        ("90% 10% 80% 30%", ""),
        ("90% 10% 80% 30%", "--threshold 60"),
        ("90% 10% 80% 30%", "--threshold 0.6"),
    ],
)
def test_probabilities_as_people_write_them(evaluate, scores, flags):
    found = evaluate(f"-t y --score p {flags}", {"y": [1, 0, 1, 0], "p": scores.split()})["metrics"]
    assert found["accuracy"] == 1
    assert 0 < found["brier"] < 0.05


@pytest.mark.parametrize("flags", ["", "--intervals 5"])
def test_scores_on_an_unknown_scale_rank_but_do_not_classify(evaluate, fecli, flags):
    table = {"y": [1, 0, 1, 0], "p": [90, 10, 80, 30]}
    report = evaluate(f"-t y --score p {flags}", table)
    assert (report["metrics"]["auc"], report["metrics"]["accuracy"]) == (1, None)
    assert "--threshold" in report["undefined"]["accuracy"]
    assert "--threshold" in fecli("report report.json").out
    assert evaluate("-t y --score p --threshold 50", table)["metrics"]["accuracy"] == 1


@pytest.mark.parametrize(("yes", "no"), ["YN", "TF", "yn", "tf"])
def test_initials_are_read_as_yes_and_no(evaluate, yes, no):
    report = evaluate("-t y --score p", {"y": [yes, yes, no], "p": [0.9, 0.8, 0.1]})
    assert (report["positive"], report["metrics"]["auc"]) == (yes, 1)
    assert evaluate("-t y --score p", {"y": [no], "p": [0.1]})["metrics"]["tn"] == 1


@pytest.mark.parametrize(
    ("labels", "columns"),
    [
        ("0 1", "0.0 1.0"),
        ("0.0 1.0", "0.0 1.0"),
        ("false true", "False True"),
        ("0 1", "False True"),
        ("N Y", "0.0 1.0"),
        ("cat dog", "Cat DOG"),
    ],
)
def test_class_scores_are_matched_as_labels_are(evaluate, labels, columns):
    first, second = columns.split()
    table = {"y": labels.split(), f"p_{second}": [0.2, 0.7], f"p_{first}": [0.8, 0.3]}
    report = evaluate("-t y --class-scores p_", table)
    assert (report["metrics"]["accuracy"], report["warnings"]) == (1, [])


def test_a_class_without_a_column_scores_zero(evaluate):
    report = evaluate("-t y --class-scores p_", "y,p_a,p_b\na,0.8,0.2\nb,0.3,0.7\nc,0.6,0.4\n")
    assert report["confusion"]["matrix"] == [[1, 0, 0], [0, 1, 0], [1, 0, 0]]
    assert "'c'" in report["warnings"][0]
    assert evaluate("-t y --class-scores p_", "y,p_1\n0,0.2\n1,0.7\n")["metrics"]["accuracy"] == 1
