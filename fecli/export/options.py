"""The options of `fecli export`."""

from typing import Annotated, Literal

import msgspec

from fecli.apply.options import ReplayOptions
from fecli.options import Options, column_list, option


class ExportOptions(Options, frozen=True, kw_only=True):
    """Query"""

    dialect: Annotated[
        Literal["duckdb", "sqlite", "postgres", "spark"], option("The engine that will run it.")
    ]
    table: Annotated[
        str, option("The table or view to read, such as logs.flows.", metavar="TABLE")
    ] = msgspec.field(name="from")
    names: Annotated[
        list[str], option("The table's columns. By default, those of the training file.")
    ] = []
    no_target: Annotated[bool, option("The table lacks the target column.")] = False
    predict: Annotated[bool, option("Add the model's prediction and class scores.")] = False
    features: Annotated[
        bool, option("With --predict, give the transformed columns in place of the table's.")
    ] = False
    columns: Annotated[
        list[str],
        column_list("With --predict, the columns to keep beside it. By default, all.", "-c"),
    ] = []
    prefix: Annotated[
        str, option("With --predict, start the added columns' names with this.", metavar="TEXT")
    ] = ""
    drop_rows: Annotated[bool, option("Drop the rows that training would have dropped.")] = False

    @property
    def replay(self) -> ReplayOptions:
        """The options of the `apply` that the query equals."""
        shared = ("predict", "features", "columns", "prefix", "drop_rows")
        return ReplayOptions(**{key: getattr(self, key) for key in shared})
