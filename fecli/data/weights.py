"""The weights that rows are learned with: --weight, times any that a step has made."""

from fecli.arrays import Floats
from fecli.data.batch import Batch
from fecli.data.roles import Context


def made_weights(batch: Batch) -> list[str]:
    return [name for name, role in batch.roles.items() if role == "weight" and name in batch]


def weight_columns(batch: Batch, context: Context) -> list[str]:
    made = [name for name in made_weights(batch) if name not in context.roles()]
    return [*filter(None, [context.weight]), *made]


def row_weights(batch: Batch, context: Context) -> Floats | None:
    weights = None
    for name in weight_columns(batch, context):
        factor = Context(weight=name).weights(batch if name in batch else batch.original())
        weights = factor if weights is None or factor is None else weights * factor
    return weights
