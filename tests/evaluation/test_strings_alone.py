"""A table whose only feature is distinct text."""

import random


def test_a_model_learns_from_the_characters(fecli, write):
    draw = random.Random(0)
    names = ["".join(draw.choices(("aeilnst", "aeqxzkt")[n % 2], k=10)) for n in range(200)]
    write("in.csv", {"domain": [f"{name}.com" for name in names], "y": [0, 1] * 100})
    line = "evaluate in.csv -t y --model logistic --report report.json --save recipe.json"
    assert fecli(line).report["metrics"]["auc"] > 0.9
    new = fecli("apply --recipe recipe.json --predict", "domain\nlistensail.com\nqxzkqzxk.com\n")
    assert new.cells["prediction"] == ["0", "1"]


def test_keys_alone_stop_and_name_the_way_on(fecli):
    table = {"id": [f"k{n}" for n in range(100)], "y": [0, 1] * 50}
    assert "derive -m ngrams" in fecli("evaluate -t y --model logistic", table, code=1).err
