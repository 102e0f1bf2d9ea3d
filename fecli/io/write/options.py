"""How files are written."""

from typing import Annotated

from fecli.options import Options, option


class WriteOptions(Options, frozen=True):
    """Writing"""

    precision: Annotated[
        int | None, option("Round computed numbers to this many decimals.", ge=0, le=17)
    ] = None
    bom: Annotated[bool, option("Start the CSV with a byte-order mark, for Excel.")] = False
    jsonl: Annotated[bool, option("Write JSON lines, not CSV, to standard output.")] = False
