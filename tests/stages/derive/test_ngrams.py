import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from fecli.numerics import characters, sparse
from fecli.numerics.tfidf import TfIdf


def strings(rng, count, letters="abcdefghijklmnopqrstuvwxyz", size=10):
    return ["".join(rng.choice(list(letters), size)) for _ in range(count)]


def oracle(texts, **options):
    """N-grams of one row count toward a text's length, and are then left out."""
    padded = [f" {text} " for text in texts]
    matrix = TfidfVectorizer(sublinear_tf=True, **options).fit_transform(padded).toarray()
    return matrix[:, np.count_nonzero(matrix, axis=0) > 1]


@pytest.mark.parametrize(
    ("analyzer", "options"),
    [("char", {}), ("word", {"token_pattern": r"[字文]|[^\W字文]+"})],
)
def test_tfidf_agrees_with_scikit_learn(monkeypatch, analyzer, options):
    monkeypatch.setattr(characters, "_BLOCK_CHARACTERS", 100)
    monkeypatch.setattr(sparse, "_PART_ENTRIES", 100)
    texts = [*strings(np.random.default_rng(0), 60, "aAé字文-.", 8), "--"]
    _, matrix = TfIdf.fit(texts, np.ones(len(texts)), analyzer, [1, 2], 10_000)
    ours = matrix.times(np.eye(matrix.shape[1]))
    theirs = oracle(texts, analyzer=analyzer, ngram_range=(1, 2), **options)
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)


def test_scores_are_those_of_ridge_and_components_those_of_an_svd(fecli, monkeypatch):
    monkeypatch.setattr(sparse, "_LEAST_GAIN", -1)  # run to the end
    rng = np.random.default_rng(0)
    texts = list(rng.choice(strings(rng, 80, "abcd", 6), 200))
    table = {"t": texts, "y": 1e40 * (rng.normal(size=200) + [t.count("ab") for t in texts])}
    matrix, y = oracle(texts, analyzer="char", ngram_range=(1, 2)), table["y"]
    fecli("derive -m ngrams -c t -t y --sizes 1,2 --alpha 2 --save r.json", table)
    wanted = Ridge(2, fit_intercept=False).fit(matrix, y - y.mean()).predict(matrix) + y.mean()
    got = fecli("apply --recipe r.json", table).numbers("t_ngrams")
    np.testing.assert_allclose(got, wanted, atol=1e36)

    got = fecli("derive -m ngrams -c t --sizes 1,2 --components 3", table).frame.iloc[:, 1:4]
    left, values, _ = np.linalg.svd(matrix, full_matrices=False)
    np.testing.assert_allclose(got.abs(), np.abs(left * values)[:, :3], atol=0.01)


def test_random_strings_say_nothing_of_random_labels(fecli):
    aucs = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        table = {"t": strings(rng, 600), "y": rng.integers(0, 2, 600)}
        scores = fecli("derive -m ngrams -c t -t y", table).numbers("t_ngrams")
        aucs.append(roc_auc_score(table["y"], scores))
    assert abs(np.mean(aucs) - 0.5) < 0.03


def test_with_a_time_no_score_comes_from_later_labels(fecli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"t": strings(rng, 300, "abc"), "y": rng.normal(size=300), "at": range(300)}
    )
    command = "derive -m ngrams -c t -t y --time at --alpha 1"
    before = fecli(command, table).numbers("t_ngrams")
    table.loc[270:, "y"] += 5
    np.testing.assert_allclose(fecli(command, table).numbers("t_ngrams"), before, atol=0.02)


@pytest.mark.parametrize("analyzer", ["char", "word"])
def test_chinese_classes_are_told_apart_and_only_the_report_has_text(fecli, analyzer):
    rng = np.random.default_rng(0)
    marks, labels = {"a": "退款", "b": "发货", "c": "密码"}, rng.choice(list("abc"), 300)
    noise = strings(rng, 300, "的一是在不了有和人这中大为上个国我以要他", 5)
    table = {"t": [n + marks[y] + n[::-1] for n, y in zip(noise, labels, strict=True)], "y": labels}
    table["t"][0] = ""
    flags = f"--analyzer {analyzer} --save r.json --report report.json"
    result = fecli(f"derive -m ngrams -t y {flags}", table)
    scores = result.frame[["t_ngrams_a", "t_ngrams_b", "t_ngrams_c"]].to_numpy()
    assert np.isnan(scores[0]).all()
    assert (np.array(list("abc"))[scores[1:].argmax(axis=1)] == labels[1:]).all()
    assert result.step["columns"]["t"]["telling"]["t_ngrams_a"]["退款"] > 0
    assert json.dumps(json.loads(Path("r.json").read_bytes()), ensure_ascii=False).isascii()


def scored(fecli, data, name, target, steps, model):
    folder = data / "suite" / name
    pipeline = {"target": target, "steps": steps, "evaluate": {"model": model, "folds": 2}}
    Path("p.yaml").write_text(json.dumps(pipeline))
    fecli(["run", "p.yaml", str(folder / "train.csv.gz"), "--save", "r.json", "-o", "out.csv"])
    return fecli(["apply", str(folder / "test.csv.gz"), "--recipe", "r.json", "--predict"]).frame


def test_generated_domains(fecli, data):
    frame = scored(fecli, data, "dga_domains", "kind", [{"derive": "ngrams"}], "logistic")
    assert roc_auc_score(frame.kind == "dga", frame.score_dga) >= 0.965


def test_salaries_gain_from_job_titles(fecli, data):
    def error(*steps):
        frame = scored(fecli, data, "employee_salaries", "current_annual_salary", steps, "ridge")
        return np.sqrt(np.square(frame.prediction - frame.current_annual_salary).mean())

    ngrams = {"derive": {"method": "ngrams", "columns": ["employee_position_title"]}}
    assert error(ngrams, "encode", "scale") < 0.9 * error("encode", "scale")
