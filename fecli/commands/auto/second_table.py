"""`fecli auto --table`: how a second table joins the input."""

from typing import Annotated

from msgspec.structs import asdict

from fecli.errors import UsageError
from fecli.io.atomic import is_stream
from fecli.options import Options, column_list, option
from fecli.stages.derive.events import Events


class TableOptions(Options, frozen=True):
    """Second table"""

    table: Annotated[
        str | None, option("Search its statistics or columns too.", metavar="FILE", path=True)
    ] = None
    key: Annotated[list[str], column_list("The columns that match a row to the table's rows.")] = []
    table_key: Annotated[list[str], column_list("The table's names for --key, if others.")] = []
    table_time: Annotated[list[str], column_list("The table's name for --time, if another.")] = []
    window: Annotated[
        list[str], option("How far back to see. By default, it is sought.", metavar="SIZES")
    ] = []
    gap: Annotated[
        str | None, option("Hide the events of this last stretch of time.", metavar="SIZE")
    ] = None
    timed: Annotated[bool, option("See only earlier events. --no-timed sees all.")] = True
    table_read: Annotated[
        dict[str, str],
        option("A reading flag for the table: sheet=2.", metavar="FLAG=VALUE", split=False),
    ] = {}

    def events(self) -> Events | None:
        """A step that says how the tables join, from which the search makes its own."""
        if self.table is None:
            if self != TableOptions():
                raise UsageError("--key and the like describe a second table. Add --table.")
            return None
        if not self.key:
            raise UsageError("--table needs --key, the column that both tables have.")
        if is_stream(self.table):
            raise UsageError("--table must be a file, not a pipe, as the pipeline must name it.")
        return Events(**asdict(self))
