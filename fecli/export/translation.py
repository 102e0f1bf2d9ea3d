"""A whole recipe: its inputs, each step, and the model."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from fecli.apply.alignment import Alignment
from fecli.data import NameSet
from fecli.errors import DataError, listing
from fecli.export.dialects import DIALECTS
from fecli.export.inputs import Inputs
from fecli.export.options import ExportOptions
from fecli.export.predictions import predictions
from fecli.export.query import Query
from fecli.export.refusals import Refusal, check_size
from fecli.export.steps import translate
from fecli.export.terms import Term, any_of
from fecli.pipeline.recipe import Recipe


@contextmanager
def _without_collection() -> Iterator[None]:
    """A large model is millions of small objects, which the collector would scan many times."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_collection()
def to_sql(recipe: Recipe, options: ExportOptions) -> str:
    """One query that gives the columns of `apply`."""
    replay = options.replay
    replay.check([recipe])
    query = Query(DIALECTS[options.dialect], options.table)
    cells, spelling = _cells(recipe, options)
    frame = Inputs(recipe).frame(cells)
    query.add_part("cells", "The columns of the table", cells.values())
    query.add_part("inputs", "Missing values and other spellings of categories", frame.terms())

    for number, step in enumerate(recipe.steps, 1):
        with _naming(f"step {number}, {step.stage} {step.method},"):
            if replay.drop_rows or not step.learned.only_drops:
                translate(step.learned, frame)
            title = f"{number}: {step.stage} {step.method}"
            check_size(query.add_part(f"step {title}", f"Step {title}", frame.terms()))
    added: dict[str, Term] = {}
    if replay.predict and recipe.model:
        with _naming("the model"):
            added = {n: x.named(n) for n, x in predictions(recipe, recipe.model, frame).items()}
            check_size(query.add_part("model", "The model's predictions", added.values()))

    shown = cells if replay.keeps_input else frame.written()
    taken = NameSet(spelling[name] for name in shown if name in spelling)
    shown = {spelling.get(name) or taken.claim(name): x for name, x in shown.items()}
    if replay.columns:
        shown = {name: shown[name] for name in NameSet(shown).expand(replay.columns, "--columns")}
    claim = NameSet(shown).claim
    added = {claim(options.prefix + name): x for name, x in added.items()}
    keep = ~any_of([x.equals(1) for x in frame.drops]) if replay.drop_rows else None
    if replay.keeps_input and not replay.columns:
        return query.render(added, keep, beside_table=True)
    return query.render(shown | added, keep)


def _cells(recipe: Recipe, options: ExportOptions) -> tuple[dict[str, Term], dict[str, str]]:
    """The table's columns by the recipe's names for them, and how the table spells each."""
    names = options.names or recipe.names
    known = {found: name for name, found in Alignment(recipe.names, names).spelling.items()}
    spelling = {known.get(name, "\0" + name): name for name in names}
    if options.no_target and recipe.target:
        spelling.pop(recipe.target, None)
    if absent := [name for name in recipe.needs(options.predict) if name not in spelling]:
        raise DataError(
            f"--names lacks columns that the recipe needs: {listing(absent)}. Add them."
        )
    cells = {name: Term("source", value=own).named(own) for name, own in spelling.items()}
    return cells, spelling


@contextmanager
def _naming(part: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise DataError(f"{part} cannot be exported: {refusal}") from None
