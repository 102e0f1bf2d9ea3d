"""Every method and model is exported as a query that equals `apply`, or is refused by name."""

import csv
import gzip
import io
import json
import random
import shlex
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from fecli import stages
from fecli.export import curves, formulas, models, steps
from fecli.export.methods import can_export
from fecli.export.refusals import REMEDIES
from fecli.models.design import Input
from fecli.models.learners import LEARNERS
from fecli.models.predictor import Predictor, StoredModel
from fecli.pipeline.recipe import Recipe, learned_types
from fecli.stages.columnwise import Columnwise
from fecli.stages.common.curves import Curve
from fecli.stages.derive import operations
from tests.engines import ENGINES, as_table, check_query

METHODS = [method for stage in stages.STAGES for method in stages.family(stage).methods]
FORMATS = Path(__file__).parent.parent / "formats"
EXPORT = "export --recipe recipe.json --from t --dialect duckdb -o query.sql"


def awkward_rows(text, count=80):
    """Some rows as they are, and again with missing, extreme, new and respelled values."""
    names, *rows = csv.reader(io.StringIO(text, newline=""))
    draw = random.Random(0)
    rows = draw.sample(rows, min(count, len(rows)))

    def changed(cell):
        if cell.replace(".", "", 1).isdigit() and not cell.startswith("0"):
            return draw.choice([cell, "", str(-3 * float(cell)), str(100 * float(cell))])
        if cell.isalpha() and cell != "NA":
            return draw.choice([cell, "", "?", "new", cell.swapcase(), f" {cell}\t", f"{cell}."])
        return draw.choice([cell, cell, ""])

    out = io.StringIO()
    csv.writer(out).writerows([names, *rows, *([*map(changed, row)] for row in rows)])
    return out.getvalue()


def test_postgres_takes_part():
    if "postgres" not in ENGINES:
        pytest.skip("there is no PostgreSQL server. Run .ci/with-postgres make test")
    assert "PostgreSQL" in ENGINES["postgres"]("SELECT version()", as_table("a\n1\n"))[1][0][0]


@pytest.mark.parametrize("method", METHODS, ids=lambda method: f"{method.stage}-{method.tag()}")
def test_query_equals_apply_or_is_refused_as_listed(fecli, samples, write, method):
    name, file = f"{method.stage}-{method.tag()}", shlex.split(method.example)[0]
    example = method.example.replace("--action neighbors", "--action clip")
    if can_export(method) == "no" and (paths := sorted(FORMATS.glob(f"*/{name}.json.gz"))):
        write("recipe.json", json.loads(gzip.decompress(paths[-1].read_bytes()))["recipe"])
    else:
        text = "".join(Path(file).read_text("utf-8").splitlines(keepends=True)[:400])
        fecli(
            f"{method.stage} -m {method.tag()} {example.removeprefix(file)} --save recipe.json",
            text,
        )
    listed = can_export(method)
    if listed != "yes" and (result := fecli(EXPORT, code=1 if listed == "no" else None)).code:
        assert f"step 1, {method.title()}, cannot be exported" in result.err
        assert "no translation" not in result.err
        assert not Path("query.sql").exists()
    else:
        check_query(fecli, awkward_rows(text))


@pytest.mark.parametrize("name", LEARNERS)
def test_model_equals_apply_or_is_refused(fecli, samples, name):
    learner, tasks = LEARNERS[name], []
    few = {"forest": "n_estimators=5", "boosting": "max_iter=5", "blend": "max_iter=5"}.get(name)
    if learner.classifiers or learner.makes_clusters or not learner.regressors:
        tasks += [("flows.csv", "attack"), ("flows.csv", "protocol")]
    if learner.regressors and not learner.makes_clusters:
        tasks += [("houses.csv", "price")]
    for file, target in tasks:
        text = "".join(Path(file).read_text("utf-8").splitlines(keepends=True)[:200])
        flags = f"-t {target} --model {name} --folds 2" + (f" --param {few}" if few else "")
        unused = {"flows.csv": "flow_id,time,source", "houses.csv": "id,sold,notes,postcode,town"}
        fecli(f"evaluate {flags} --exclude {unused[file]} --save recipe.json", text)
        if isinstance(Recipe.load("recipe.json").model.fitted, tuple(REMEDIES)):
            result = fecli(f"{EXPORT} --predict", code=1)
            assert f"the model cannot be exported: {name}" in result.err
        else:
            check_query(fecli, awkward_rows(text, 60), "--predict")


@pytest.mark.parametrize(
    "path",
    sorted({*FORMATS.glob("1/*"), *FORMATS.glob("*/run-*")}),
    ids=lambda p: f"{p.parent.name}/{p.name}",
)
def test_stored_recipe_equals_apply_or_is_refused(fecli, write, path):
    case = json.loads(gzip.decompress(path.read_bytes()))
    if "recipe" in case:
        write("recipe.json", case["recipe"])
        flags = "--predict --features" if "--predict" in case["flags"] else ""
        if (result := fecli(f"{EXPORT} {flags}", code=None)).code:
            assert "cannot be exported" in result.err
            assert "no translation" not in result.err
        else:
            check_query(fecli, case["rows"], flags)


def is_handled(kind, translation):
    is_translated = translation.dispatch(kind) is not translation.dispatch(object)
    return is_translated != issubclass(kind, tuple(REMEDIES))


def members(union):
    return get_args(union) or [union]


def rules_of(kind):
    return members(get_args(kind.__orig_bases__[0])[0])


def test_every_learned_type_is_either_translated_or_refused():
    kinds = [kind for kind in learned_types() if kind.__struct_config__.tag != kind.__name__]
    columnwise = [kind for kind in kinds if issubclass(kind, Columnwise)]
    rules = [r for kind in columnwise for r in rules_of(kind)]
    shapes = [rule for rule in rules if issubclass(rule, Curve)]
    unhandled = [
        *(kind for kind in kinds if not is_handled(kind, steps.translate)),
        *(rule for rule in rules if not is_handled(rule, steps.translate_rule)),
        *(c for c in shapes for way in (curves.forward, curves.backward) if not is_handled(c, way)),
        *(model for model in members(StoredModel) if not is_handled(model, models.outputs)),
        *(each for each in members(Input) if not is_handled(each, models.input_values)),
    ]
    assert len(kinds) > 30
    assert not unhandled, "Translate these in fecli/export/, or list them in refusals.py"


def test_every_operation_of_formulas_is_either_translated_or_refused():
    symbols = {*operations.PREFIXES, *operations.INFIXES, *operations.FUNCTIONS, "in"}
    assert sorted(symbols) == sorted([*formulas.OPERATIONS, *formulas.REMEDIES])


def test_every_field_of_a_predictor_is_known_to_the_export():
    translated = {"design", "fitted", "classes", "threshold", "calibration", "intervals"}
    assert set(get_type_hints(Predictor)) == translated
