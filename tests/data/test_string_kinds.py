import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from fecli.data.string_kinds import string_kind

rng = np.random.default_rng(0)
WORDS = ["".join(rng.choice(list("abcdefghijklmnop"), rng.integers(4, 12))) for _ in range(100)]


@pytest.mark.parametrize(
    ("kind", "form"),
    [
        ("address", "10.0.{n}.1"),
        ("address", "2001:db8::{n}"),
        ("url", "{word}.co.uk"),
        ("url", "https://intranet/{n}"),
        ("free text", "user {word} logged in"),
        ("free text", "/{word}/{n}.php"),
        ("free text", "q={word}&n={n}"),
        ("free text", "第{n}号用户登录"),
        ("free text", "{word}"),
        (None, "F{n:05}"),
        (None, "{key}"),
        (None, "scan{n}.pdf"),
        (None, "1.2.{n}"),
        (None, "00:1a:2b:3c:4d:{n:02x}"),
        (None, "{n}"),
    ],
)
def test_kinds(rows_of, kind, form):
    keys = (uuid.uuid5(uuid.NAMESPACE_DNS, word) for word in WORDS)
    cells = [form.format(n=n, word=word, key=next(keys)) for n, word in enumerate(WORDS)]
    batch, _ = rows_of(pd.DataFrame({"x": cells}))
    assert string_kind(batch, "x") == kind


def test_suggest_takes_strings_apart_and_its_recipe_applies(fecli, samples):
    fecli("suggest requests.csv -t attack -o p.yaml")
    pipeline = yaml.safe_load(Path("p.yaml").read_text())
    derived = [step["derive"]["method"] for step in pipeline["steps"] if "derive" in step]
    assert derived == ["ip", "url", "ngrams", "text"]
    assert "exclude" not in pipeline
    report = fecli("run p.yaml -o out.csv --save r.json --report report.json").report
    assert report["metrics"]["auc"] > 0.85
    new = {"client": ["?!"], "url": ["http://x7kq9zzt2wbv.example/a?q=../../etc"], "status": [200]}
    assert fecli("apply --recipe r.json --predict", new).cells["prediction"] == ["1"]
