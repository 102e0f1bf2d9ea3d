from fecli.config.document import Document
from fecli.pipeline.fit import fit_pipeline
from fecli.pipeline.recipe import columns_written


def test_an_error_names_its_step_if_there_are_several(fecli, write):
    write("p.yaml", "steps: [scale, transform: log]")
    assert "step 2 (transform log): " in fecli("run p.yaml", "a\n1\n2\n3\n", code=1).err
    write("p.yaml", "steps: [scale: {columns: [b]}, impute]")
    assert "step 1 (scale zscore): " in fecli("run p.yaml", "a\n1\n2\n", code=2).err
    assert "step" not in fecli("transform -m log", "a\n-1\n2\n", code=1).err


def steps(*specs):
    return Document.of_python(specs, {}).methods()


def test_fitting_goes_on_from_a_prefix_and_leaves_it_as_it_was(rows_of):
    prefix = fit_pipeline(steps("impute"), *rows_of({"a": [1, None, 3.0, 8]}))
    scaled, binned = prefix.extend(steps({"scale": "minmax"})), prefix.extend(steps("bin"))
    assert scaled.rows.numbers("a").tolist() == [0, 2 / 7, 2 / 7, 1]
    assert scaled.pipeline.steps[0] is binned.pipeline.steps[0]
    assert len(prefix.pipeline.steps) == 1
    assert prefix.rows.numbers("a").tolist() == [1, 3, 3, 8]


def test_outputs_are_traced_to_the_input(rows_of):
    formula = {"derive": {"method": "formula", "set": {"r": "a / b", "s": "r + t_x"}}}
    table = {"a": [1.0, 2, 4], "b": [3.0, 5, 6], "t": list("xyx")}
    training = fit_pipeline(steps("encode", formula, "outliers"), *rows_of(table))
    written = columns_written(training.pipeline.saved)
    assert written["s"].sources == ["a", "b", "t"]
    assert written["t_y"].is_scaled
    assert written["outlier"].role == "diagnostic"
