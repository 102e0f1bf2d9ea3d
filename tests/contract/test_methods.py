"""What every method must do. Each is run with the options of its own example."""

import csv
import io
import json
import random
import shlex
import warnings
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import fecli as api
from fecli import stages
from fecli.apply.tables import tables_read, with_tables
from fecli.commands.common.command import Request
from fecli.commands.common.inputs import Input
from fecli.data.read_options import ReadOptions
from fecli.data.roles import RoleOptions
from fecli.io import streams
from fecli.io.csv import file as csv_file
from fecli.options import fields, flag
from fecli.pipeline.recipe import Recipe, learned_types
from fecli.stages.impute.random import Draws
from fecli.stages.outliers.rows import RowMethod
from fecli.stages.select.selector import Supervised

METHODS = [method for stage in stages.STAGES for method in stages.family(stage).methods]
SHARED_KEYS = {"-t": "target"} | {flag(key): key for key in fields(RoleOptions, ReadOptions)}
GAPS = ["", "NA", "N/A", "?"]
FRAGILE = ["9007199254740993", "", "007", "2.50", "1e3", "NA", 'a "b", c', " x ", "line\nbreak"]

# The methods that have nothing to learn from such rows. All others must give a result.
MAY_REFUSE = {
    "constant": ["reduce *"],
    "empty": ["reduce pca"],
    "three rows": ["outliers regression", "outliers dbscan", "select rfe"],
    "one row": [m.title() for m in METHODS if issubclass(m, RowMethod | Supervised)] + ["reduce *"],
}


class Example:
    def __init__(self, method):
        self.method = method
        self.file, *self.options = shlex.split(method.example)
        self.command = [method.stage, "-m", method.tag(), *self.options]
        with Path(self.file).open(newline="", encoding="utf-8") as file:
            self.names, *self.rows = csv.reader(file)
        self.target = self.options[self.options.index("-t") + 1] if "-t" in self.options else None

    def table(self, rows, names=None):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([names or self.names, *rows])
        return text.getvalue()

    def with_cells(self, change):
        """The rows, with `change(name, cell)` in place of each feature."""
        pairs = (zip(self.names, row, strict=True) for row in self.rows[:60])
        return [[c if name == self.target else change(name, c) for name, c in row] for row in pairs]


@pytest.fixture(params=METHODS, ids=lambda method: f"{method.stage}-{method.tag()}")
def example(request, fecli, samples):
    return Example(request.param)


def learn(fecli, example):
    fecli([*example.command, example.file, "--save", "recipe.json", "--report", "report.json"])
    [recipe] = with_tables([Recipe.load("recipe.json")], {each: each for each in second_tables()})
    return recipe.steps[0].learned


def second_tables():
    return tables_read([Recipe.load("recipe.json")])


def replay(fecli, table, code=0):
    flags = [f"--table={each}" for each in second_tables()]
    return fecli(["apply", "--recipe", "recipe.json", *flags], table, code)


def assert_same_rows(got, wanted):
    """Matrix products may differ in their last digits with the number of rows."""
    assert len(got) == len(wanted)
    for got_row, wanted_row in zip(got, wanted, strict=True):
        for cell, other in zip(got_row, wanted_row, strict=True):
            assert cell == other or np.isclose(float(cell), float(other), rtol=1e-9, atol=1e-12)


def assert_result_or_clean_error(result):
    if result.code == 0:
        assert not {cell.lower() for row in result.rows for cell in row} & {"nan", "inf", "-inf"}
    else:
        assert result.code in (1, 2)
        assert result.err.startswith("fecli: ")


def test_tags_of_learned_values_are_unique():
    tags = [kind.__struct_config__.tag for kind in learned_types()]
    tags = [tag for tag in tags if tag is not None]
    assert len(tags) == len(set(tags))


def test_example_learns_something_and_is_repeatable(fecli, example):
    def outputs():
        learn(fecli, example)
        out = fecli([*example.command, example.file]).out
        return out, Path("recipe.json").read_bytes(), Path("report.json").read_bytes()

    first = outputs()
    assert first == outputs()
    assert example.method.help()
    assert json.loads(first[1])["steps"][0]["learned"]["type"] != "nothing"
    assert json.loads(first[2])["steps"][0]["method"] == example.method.tag()


def test_recipe_survives_json(fecli, example):
    learn(fecli, example)
    assert Recipe.load("recipe.json").encode() == Path("recipe.json").read_bytes()


def test_flags_yaml_and_python_agree(fecli, example):
    from_flags = fecli([*example.command, example.file, "--report", "report.json"])
    options = {key: value for key, value in from_flags.step["options"].items() if value is not None}
    step = {example.method.stage: {"method": example.method.tag(), **options}}
    pairs = zip(example.options, example.options[1:], strict=False)
    shared = {SHARED_KEYS[word]: value for word, value in pairs if word in SHARED_KEYS}
    Path("p.yaml").write_text(yaml.safe_dump({"input": example.file, **shared, "steps": [step]}))
    assert fecli("run p.yaml").out == from_flags.out

    def read(file):
        return pd.read_csv(file, dtype={"postcode": str}, keep_default_na=False, na_values=GAPS)

    with warnings.catch_warnings(action="ignore", category=api.FecliWarning):
        from_python = api.Pipeline.from_yaml("p.yaml").fit_transform(read(example.file))
    written = io.StringIO(from_python.to_csv(index=False))
    pd.testing.assert_frame_equal(
        read(written), read(io.StringIO(from_flags.out)), check_dtype=False
    )


def test_other_cells_keep_their_text(fecli, example):
    rows = [[*row, str(i), FRAGILE[i % len(FRAGILE)]] for i, row in enumerate(example.rows)]
    table = example.table(rows, [*example.names, "row", "fragile"])
    cells = fecli([*example.command, "--exclude", "row,fragile"], table).cells
    assert cells["fragile"] == [FRAGILE[int(row) % len(FRAGILE)] for row in cells["row"]]


def test_result_does_not_depend_on_chunk_size(fecli, example, monkeypatch):
    whole = fecli([*example.command, example.file, "--report", "report.json"])
    counts = whole.step
    monkeypatch.setattr(streams, "READ_BYTES", 9000)
    monkeypatch.setattr(csv_file, "block_bytes", lambda columns: 9000)
    chunked = fecli([*example.command, example.file, "--report", "report.json"])
    assert_same_rows(chunked.rows, whole.rows)
    assert chunked.step == counts


def test_replay_on_one_row_or_shuffled_rows_matches_the_whole(fecli, example):
    learned = learn(fecli, example)
    header, *whole = replay(fecli, example.table(example.rows)).rows
    assert len(whole) == len(example.rows)
    assert replay(fecli, example.table([])).rows == [header]
    if not (learned.needs_all_rows() or isinstance(learned, Draws)):
        for picks in ([7], random.Random(0).sample(range(len(whole)), 200)):
            got = replay(fecli, example.table([example.rows[pick] for pick in picks])).rows
            assert_same_rows(got, [header] + [whole[pick] for pick in picks])


def test_replay_does_not_depend_on_column_order(fecli, example):
    learn(fecli, example)
    rows = example.rows[:100]
    reversed_table = example.table([row[::-1] for row in rows], example.names[::-1])
    assert replay(fecli, reversed_table).cells == replay(fecli, example.table(rows)).cells


def test_no_replayed_feature_depends_on_the_target(fecli, example):
    if example.target is None:
        pytest.skip("its example has no target")
    learn(fecli, example)
    at, rows = example.names.index(example.target), example.rows[:200]
    relabelled = [[*a[:at], b[at], *a[at + 1 :]] for a, b in zip(rows, rows[::-1], strict=True)]
    without = [row[:at] + row[at + 1 :] for row in rows]
    features = replay(fecli, example.table(without, example.names[:at] + example.names[at + 1 :]))
    for table in (rows, relabelled):
        cells = replay(fecli, example.table(table)).cells
        del cells[example.target]
        assert cells == features.cells


def test_declared_outputs_are_those_written(fecli, example):
    learned, [step] = learn(fecli, example), Recipe.load("recipe.json").steps
    assert step.added == json.loads(Path("report.json").read_bytes())["steps"][0]["added"]
    batch = Input.open(Request("apply", [example.file], {})).batch
    assert step.rewritten == list(learned.apply(batch).rewritten)
    for output in learned.writes().values():
        assert set(output.sources) <= set(learned.reads())


@pytest.mark.parametrize("case", ["constant", "empty", "one row", "three rows"])
def test_degenerate_input_gives_a_result_unless_it_is_listed(fecli, example, case):
    first = dict(zip(example.names, example.rows[0], strict=True))
    rows = {
        "constant": example.with_cells(lambda name, _: first[name]),
        "empty": example.with_cells(lambda name, cell: cell if name == example.names[0] else ""),
        "one row": example.rows[:1],
        "three rows": example.rows[:3],
    }[case]
    result = fecli([*example.command, "--save", "recipe.json"], example.table(rows), None)
    assert_result_or_clean_error(result)
    if result.code:
        assert any(fnmatch(example.method.title(), each) for each in MAY_REFUSE[case]), result.err
    else:
        assert_result_or_clean_error(replay(fecli, example.table(example.rows[:60]), None))


def test_unseen_input_gives_a_result(fecli, example):
    def unseen(name, cell):
        is_number = cell.replace(".", "", 1).isdigit()
        return str(-1000 * float(cell)) if is_number else "new" if cell.islower() else cell

    learn(fecli, example)
    for change in (unseen, lambda name, cell: cell if name in ("time", "sold") else ""):
        result = replay(fecli, example.table(example.with_cells(change)))
        assert_result_or_clean_error(result)
        assert len(result.rows) == 61
