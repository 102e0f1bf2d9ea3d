"""Recipes and reports that earlier releases wrote must still open. formats/make.py stores them."""

import gzip
import io
import json
from pathlib import Path

import pandas as pd
import pytest

from fecli import stages
from fecli.charts import figures

STORE = Path(__file__).parent
CASES = {
    f"{path.parent.name}/{path.name.removesuffix('.json.gz')}": json.loads(
        gzip.decompress(path.read_bytes())
    )
    for path in sorted(STORE.glob("*/*.json.gz"))
}


def test_every_method_has_a_stored_recipe():
    methods = [method for stage in stages.STAGES for method in stages.family(stage).methods]
    absent = {f"{method.stage}-{method.tag()}" for method in methods} - {n[2:] for n in CASES}
    assert not absent, "Run python tests/formats/make.py"


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "recipe" in case])
def test_recipe_replays_to_the_stored_values(fecli, write, name):
    case = CASES[name]
    write("recipe.json", case["recipe"])
    if "table" in case:
        write(case["flags"].split()[-1], case["table"])
    # The stored table has the features beside any predictions.
    flags = "--predict --features" if "--predict" in case["flags"] else case["flags"]
    got = fecli(f"apply --recipe recipe.json {flags}", case["rows"]).out
    frames = [pd.read_csv(io.StringIO(text)) for text in (got, case["replayed"])]
    pd.testing.assert_frame_equal(*frames, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("name", CASES)
def test_report_is_drawn(fecli, monkeypatch, name):
    # Every panel is made from the report. Painting it is slow, and depends on no format.
    monkeypatch.setattr(figures, "render", lambda *_: (b"", ""))
    page = fecli("report", CASES[name]["report"]).out
    assert f"fecli {CASES[name]['command'].split()[0]}" in page
