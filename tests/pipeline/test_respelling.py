import pandas as pd
import pytest

from fecli import api


def codes(fecli, learned, new, method="label"):
    fecli(f"encode -m {method} -c c --text c --save r.json", {"c": learned * 2})
    return [fecli("apply --recipe r.json", {"c": each}).rows[1:] for each in (learned, new)]


@pytest.mark.parametrize("method", ["label", "onehot"])
@pytest.mark.parametrize(
    ("learned", "new"),
    [
        (["good", "poor"], ["Good", "POOR"]),
        (["<=50K", ">50K"], ["<=50K.", ">50k"]),
        (["True", "False"], ["TRUE", "false"]),
        (["True", "False"], ["t", "F"]),
        (["True", "False", "missing"], ["1", "0.0", "missing"]),
        (["Y", "N"], ["true", "no"]),
    ],
)
def test_an_unseen_spelling_is_the_category_that_it_can_mean(fecli, learned, new, method):
    expected, got = codes(fecli, learned, new, method)
    assert got == expected


def test_many_categories_match_by_case(fecli):
    towns = [f"Town {number}" for number in range(300)]
    expected, got = codes(fecli, towns, [town.upper() for town in towns])
    assert got == expected


@pytest.mark.parametrize(("learned", "new"), [(["us", "US"], "Us"), (list("ACGT"), "1")])
def test_seen_categories_stay_apart_and_a_doubtful_one_is_unseen(fecli, learned, new):
    seen, [unseen] = codes(fecli, learned, [new])
    assert len({code for [code] in [*seen, unseen]}) == len(learned) + 1


def test_booleans_are_the_same_in_csv_parquet_and_frames(fecli):
    frame = pd.DataFrame({"flag": [True, False] * 10, "y": [1, 0] * 10})
    frame.to_parquet("in.parquet")
    frame.to_csv("in.csv", index=False)
    for learned, applied in [("csv", "parquet"), ("parquet", "csv")]:
        fecli(f"evaluate in.{learned} -t y --model tree --save r.json")
        line = f"apply in.{applied} --recipe r.json --predict --require unseen==0"
        assert fecli(line).frame["prediction"].tolist() == [1, 0] * 10
        assert api.load("r.json").predict(frame)["prediction"].tolist() == [1, 0] * 10


def test_a_matched_cell_keeps_its_text_and_its_own_length(fecli):
    fecli("impute --save fill.json", "c,x\nTrue,1\nFalse,2\n,3\n")
    assert fecli("apply --recipe fill.json", "c,x\nt,1\n,2\n").cells["c"][0] == "t"
    fecli("derive -m text --parts length --save r.json", "c\nTrue\nFalse\n")
    assert fecli("apply --recipe r.json", "c\nt\n").cells["c_length"] == ["1"]
