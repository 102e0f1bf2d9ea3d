import gzip
from pathlib import Path

import numpy as np
import pytest

from fecli.io import streams
from fecli.io.csv import file as csv_file

APPLY = "apply --recipe r.json --report report.json"


def test_columns_are_found_by_name(fecli):
    fecli("scale -m minmax --save r.json", "a,b\n0,0\n10,100\n")
    assert fecli(APPLY, "b,a\n50,10\n").cells == {"b": ["0.5"], "a": ["1"]}
    assert fecli(APPLY, "B,note, A \n50,007,10\n").out == "B,note,A\n0.5,007,1\n"


def test_target_may_be_absent_and_a_header_may_be_alone(fecli):
    fecli("scale -t y -c a,y --save r.json", "a,y\n0,1.5\n10,2.5\n")
    assert fecli(APPLY, "a\n5\n").numbers("a") == [0]
    result = fecli(APPLY, "a,y\n")
    assert result.out == "a,y\n"
    assert result.report["drift"]["a"]["psi"] is None


def test_an_extra_column_is_not_overwritten(fecli):
    fecli("encode --save r.json", "c\nx\ny\n")
    assert fecli(APPLY, "c_x,c\nmine,x\n").out == "c_x,c_x_2,c_y\nmine,1,0\n"


def test_a_column_that_was_empty_in_training_is_left_alone(fecli):
    fecli("impute --save r.json", "a,b\n1,\n3,\n")
    assert fecli(APPLY, "a,b\n,8\n").out == "a,b\n2,8\n"


def test_one_error_lists_what_all_recipes_lack(fecli):
    table = "a,b,c,d\n1,2,3,4\n5,6,7,9\n"
    fecli("scale -c a,b --save r.json", table)
    fecli("scale -c c,d --save s.json", table)
    error = fecli(f"{APPLY} --recipe s.json", "d\n1\n", code=1).err
    assert "'a', 'b', 'c'." in error


def test_one_error_lists_the_words_of_all_chunks(fecli, write, monkeypatch):
    monkeypatch.setattr(streams, "READ_BYTES", 900)
    monkeypatch.setattr(csv_file, "block_bytes", lambda columns: 900)
    fecli("scale --save r.json", "a,b,c\n1,2,3\n2,3,5\n")
    write("new.csv", "a,b,c\n1,oops,3\n" + "1,2,3\n" * 3000 + "1,again,late\n")
    first, second = fecli(f"{APPLY} new.csv -o out.csv", code=1).err.splitlines()
    assert "new.csv line 2, column 'b': 'oops' is not a number" in first
    assert "line 3003, column 'c': 'late'" in second
    assert not Path("out.csv").exists()


def test_rows_are_kept_unless_asked(fecli):
    fecli("impute -m drop-rows --save r.json", "a,b\n1,x\n,y\n")
    kept = fecli(APPLY, "a,b\n,x\n2,y\n")
    assert (len(kept.rows), kept.step["would_drop"]) == (3, 1)
    assert fecli(f"{APPLY} --drop-rows", "a,b\n,x\n2,y\n").out == "a,b\n2,y\n"


@pytest.mark.parametrize(
    "stages",
    [
        ["impute --na -1", "encode -c service", "scale --na -1", "reduce --components 3"],
        ["impute", "scale --na -1"],
        ["impute -c duration", "scale --na -1"],
        ["impute --text ttl", "scale"],
        ["impute", "encode -c service --na http"],
        ["encode -m label -c service", "encode -c service,protocol"],
    ],
)
def test_several_recipes_give_what_the_pipe_gave(fecli, samples, stages):
    table = Path("flows.csv").read_text()
    for index, stage in enumerate(stages):
        table = fecli(f"{stage} -t attack --precision 17 --save {index}.json", table).out
    recipes = " ".join(f"--recipe {index}.json" for index in range(len(stages)))
    piped = fecli("select -m drop -c flow_id", table).frame
    replayed = fecli(f"apply flows.csv {recipes}").frame.drop(columns="flow_id")
    assert list(replayed) == list(piped)
    np.testing.assert_allclose(*(f.select_dtypes("number") for f in (replayed, piped)), atol=1e-9)


def test_recipes_in_the_wrong_order(fecli):
    fecli("impute --save fill.json", "c\nx\ny\n")
    fecli("encode --save code.json", "c\nx\ny\n")
    assert "order" in fecli("apply --recipe code.json --recipe fill.json", "c\nx\n", code=1).err


def test_markers_come_from_the_recipe_and_spare_extra_columns(fecli):
    fecli("impute -t y --na=-1,y=9 --save r.json", "a,y\n1,0\n3,1\n-1,9\n")
    assert fecli(APPLY, "A,extra\n-1.0,-1\n").out == "A,extra\n2,-1\n"
    assert fecli(f"{APPLY} --na oops", "a\noops\n-1\n").out == "a\n2\n2\n"
    assert fecli(f"{APPLY} --keep-text=-1", "a\n-1\n").out == "a\n-1\n"


def test_kinds_come_from_the_recipe_unless_flags_say(fecli):
    fecli("encode -m label --save r.json", "c\nNA\nFR\nDE\n1\n")
    fecli("encode -m label --save s.json", "c\nNA\nFR\nDE\n")
    assert fecli("apply --recipe s.json", "c\nNA\n").out == "c\n2\n"
    assert fecli(APPLY, "c\n1.0\n").out == "c\n-1\n"
    assert fecli(f"{APPLY} --number c", "c\n1.0\n").out == "c\n0\n"
    fecli("encode -m label -c n --save r.json", "n\n1\n2\n")
    assert fecli(f"{APPLY} --text n", "n\n2\nmany\n").out == "n\n1\n-1\n"


def test_decimal_commas_are_read_as_in_training(fecli):
    fecli("scale -m minmax --save r.json", "a;b\n0,0;x\n2,0;y\n")
    assert fecli(APPLY, "a;b\n1,250;x\n").numbers("a") == [0.625]
    assert fecli(APPLY, "a,b\n1.25,x\n").numbers("a") == [0.625]


def test_an_unusual_separator_is_tried(fecli):
    fecli("impute --sep '~' --save r.json", "a~b\n1~2\n")
    assert fecli(APPLY, "a~b\n~3\n").out == fecli(APPLY, "a,b\n,3\n").out == "a,b\n1,3\n"


@pytest.mark.parametrize(
    ("table", "wanted"),
    [
        (",x,7\n", "a,y,b\n2,x,7\n"),
        (",x,7,z\n", "a,y,b,column_4\n2,x,7,z\n"),
        ("b,A\n7,\n", "b,A\n7,2\n"),
    ],
)
def test_names_come_from_the_recipe(fecli, table, wanted):
    fecli("impute --names a,y,b -t y --save r.json", "1,x,5\n3,y,6\n")
    assert fecli(APPLY, table).out == wanted


def test_header_or_none(fecli):
    learned = fecli("impute --no-header --save r.json", "1,5\n3,6\n")
    assert fecli(APPLY, ",7\n").out == "column_1,column_2\n2,7\n"
    assert fecli(APPLY, learned.out).out == learned.out
    fecli("impute --header --save r.json", "5,9\n3,6\n")
    assert fecli(APPLY, "9,5\n1,\n").out == "9,5\n1,3\n"
    assert fecli(f"{APPLY} --no-header", ",1\n").out == "5,9\n3,1\n"
    fecli("impute --header --names a,b --save r.json", "p,q\n3,6\n")
    assert fecli(APPLY, "p,q\n,1\n").out == "a,b\n3,1\n"


def test_a_short_headerless_row_is_not_guessed_at(fecli):
    fecli("scale --names y,a,note -t y --exclude note --save r.json", "1,2,3\n0,4,5\n")
    assert "--names" in fecli(APPLY, "1,2\n", code=1).err


def test_the_encoding_is_named_but_not_inherited(fecli):
    table = "价格\n1\n3\n"
    fecli("scale --encoding gb18030 --save r.json", table.encode("gb18030"))
    assert fecli(APPLY, table).rows[0] == ["价格"]
    assert "training file was gb18030" in fecli(APPLY, table.encode("gb18030"), code=1).err


def test_several_inputs_are_one_table(fecli, write):
    fecli("impute --save r.json", "a,b\n1,2\n")
    write("x.csv", "a,b\n,5\n")
    write("y.csv.gz", gzip.compress(b"b,a\n6,\n"))
    assert fecli(f"{APPLY} x.csv y.csv.gz").out == "a,b\n1,5\n1,6\n"


def learn(fecli, steps, more=""):
    Path("p.yaml").write_text(f"target: price\nsteps: [{steps}]\n{more}")
    return fecli("run p.yaml houses.csv --save r.json")


def test_inverse_gives_the_input_back(fecli, samples):
    steps = """
        impute: {columns: [area, lot, rooms]}, transform: {method: log, columns: [lot, price]},
        encode: {method: label, columns: [condition]}, scale: zscore,
        reduce: {columns: [area, lot, rooms], components: 3}"""
    learned = learn(fecli, steps)
    filled = fecli("impute houses.csv -c area,lot,rooms").frame
    undone = fecli(f"{APPLY} --inverse", learned.out).frame
    numbers = ["area", "lot", "rooms", "built", "price"]
    np.testing.assert_allclose(undone[numbers], filled[numbers], atol=1e-8)
    assert undone["condition"].equals(filled["condition"])


def test_inverse_takes_what_is_present_and_no_markers(fecli):
    fecli("scale --na -1 --save r.json", "a,b\n1,1\n2,5\n3,9\n")
    assert fecli(f"{APPLY} --inverse", "A,z\n-1,2.50\n").out == "A,z\n1,2.50\n"
    assert "no column to undo" in fecli(f"{APPLY} --inverse", "z\n1\n").err


def test_inverse_stops_at_a_step_with_no_way_back(fecli, samples):
    learned = learn(fecli, "scale: zscore, bin: {columns: [area]}")
    undone = fecli(f"{APPLY} --inverse", learned.out)
    assert undone.cells["area"] == learned.cells["area"]
    assert undone.numbers("built")[0] == pytest.approx(1996)


def test_a_prediction_is_undone_as_its_target(fecli):
    fecli("transform -m log -t price -c price --save r.json", "price\n1\n100\n")
    undone = fecli(f"{APPLY} --inverse --as pred=price", {"price": [0], "pred": [np.log(50)]})
    assert undone.frame.iloc[0].tolist() == pytest.approx([1, 50])
    assert "'price'?" in fecli(f"{APPLY} --inverse --as pred=prize", "pred\n1\n", code=2).err
    assert "'pred'?" in fecli(f"{APPLY} --inverse --as prd=price", "pred\n1\n", code=2).err
    fecli("encode -m label -t y -c y --save r.json", "y\ncat\ndog\n")
    assert fecli(f"{APPLY} --inverse --as p=y", "p\n1\n0\n").out == "p\ndog\ncat\n"


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--predict", "no model"),
        ("--as p=a", "--inverse"),
        ("--inverse --predict", "--predict"),
        ("--skip-existing", "--into"),
        ("--scheduler local", "--into"),
    ],
)
def test_flags_that_cannot_work(fecli, flags, named):
    fecli("scale --save r.json", "a\n1\n2\n")
    assert named in fecli(f"{APPLY} {flags}", "a\n1\n", code=2).err


def test_predictions_are_in_the_targets_own_units(fecli, write):
    x = np.linspace(0, 3, 60)
    write("train.csv", {"x": x, "y": np.exp(2 * x + 1)})
    write(
        "p.yaml",
        "target: y\nsteps: [transform: {method: log, columns: [y]}, scale: {columns: [x, y]}]\n"
        "evaluate: {model: ridge, param: {alpha: 1e-9}}",
    )
    fecli("run p.yaml train.csv --save r.json")
    result = fecli(f"{APPLY} --predict", "X,prediction\n1,mine\n")
    assert result.cells["prediction"] == ["mine"]
    assert result.numbers("prediction_2") == pytest.approx([np.exp(3)])


def test_only_predicting_needs_the_models_columns(fecli, samples):
    fecli("evaluate flows.csv -t attack --model logistic --exclude time --save r.json")
    scored = fecli(f"{APPLY} flows.csv --predict").frame
    assert list(scored)[-3:] == ["prediction", "score_0", "score_1"]
    assert (scored["prediction"] == scored["attack"]).mean() > 0.85
    assert fecli(APPLY, "ttl\n64\n").out == "ttl\n64\n"
    assert "'packets'" in fecli(f"{APPLY} --predict", "ttl\n64\n", code=1).err


def test_steps_that_need_all_rows_see_them(fecli, monkeypatch):
    monkeypatch.setattr(streams, "READ_BYTES", 900)
    monkeypatch.setattr(csv_file, "block_bytes", lambda columns: 900)
    fecli("impute -m ffill --save r.json", "a,b\n1,x\n,x\n")
    assert set(fecli(APPLY, "a,b\n7,x\n" + ",x\n" * 2000).cells["a"]) == {"7"}


def test_a_short_file_without_a_header_is_refused(fecli):
    fecli("impute --no-header -t column_3 --save r.json", "1,no,yes\n2,maybe,no\n")
    assert "--names" in fecli("apply --recipe r.json", "3,yes\n", code=None).err
    assert "--names" in fecli("apply --recipe r.json", "3,no\n", code=1).err
    assert "--names" in fecli("apply --recipe r.json", "3\n", code=1).err
    named = fecli("apply --recipe r.json --names column_1,column_2", "3,no\n")
    assert named.cells == {"column_1": ["3"], "column_2": ["no"]}
