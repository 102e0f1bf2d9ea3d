"""How files are read."""

from typing import Annotated, Literal

from msgspec.structs import force_setattr

from fecli.data.zones import find_zone
from fecli.errors import UsageError, quote
from fecli.options import Options, column_list, option


class ReadOptions(Options, frozen=True, omit_defaults=True):
    """Reading"""

    sep: Annotated[
        str | None,
        option("The separator, such as ; or tab. Detected by default.", metavar="CHAR"),
    ] = None
    quote: Annotated[
        Literal["double", "none"] | None,
        option("Whether double quotes enclose cells, or are text like any other."),
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, option("The decimal mark. Detected per column by default.")
    ] = None
    thousands: Annotated[str | None, option("The mark between thousands.", metavar="CHAR")] = None
    encoding: Annotated[str, option("The encoding, such as cp1252.", metavar="NAME")] = "utf-8"
    sheet: Annotated[
        str | None, option("The sheet of a workbook, by name or from 1.", metavar="NAME")
    ] = None
    skip_rows: Annotated[
        int | None, option("Lines to skip above the header. Detected by default.", ge=0)
    ] = None
    header: Annotated[bool | None, option("Whether the first row holds the names.")] = None
    names: Annotated[list[str], option("Column names, for a file without a header.")] = []
    na: Annotated[
        list[str], option("More texts that mean a missing value; COLUMN=VALUE for one column.")
    ] = []
    keep_text: Annotated[
        list[str], option("Texts, such as NA, to read as real values and not as missing.")
    ] = []
    text: Annotated[list[str], column_list("Columns to read as text.")] = []
    number: Annotated[list[str], column_list("Columns to read as numbers.")] = []
    date_format: Annotated[
        str | None,
        option(
            "How dates are written, such as %d/%m/%Y, unix-ms or spreadsheet.", metavar="FORMAT"
        ),
    ] = None
    timezone: Annotated[
        str | None,
        option("The zone of times and of their parts, such as Europe/Paris.", metavar="ZONE"),
    ] = None
    year_cutoff: Annotated[
        int | None,
        option(
            "The earliest year that a two-digit year can mean.", metavar="YEAR", ge=1000, le=9000
        ),
    ] = None
    bad_lines: Annotated[
        Literal["error", "skip"], option("What to do with a row of too few or too many cells.")
    ] = "error"

    @property
    def expects_header(self) -> bool:
        return not self.names if self.header is None else self.header

    def __post_init__(self) -> None:
        if self.sep in ("tab", "\\t"):
            force_setattr(self, "sep", "\t")
        if self.sep is not None and (len(self.sep.encode()) != 1 or self.sep in '"\r\n'):
            raise UsageError(f"--sep: {quote(self.sep)} cannot be used. Give one ASCII character.")
        if self.thousands == "space":
            force_setattr(self, "thousands", " ")
        if (mark := self.thousands) is not None and (len(mark) != 1 or mark.isalnum()):
            raise UsageError(f"--thousands: {quote(mark)} cannot be used. Give one mark, such as .")
        if self.thousands is not None and self.thousands == self.decimal:
            raise UsageError("--decimal and --thousands are the same mark. Give different ones.")
        if self.timezone is not None:
            find_zone(self.timezone)
        try:
            " ".encode(self.encoding)
        except (LookupError, ValueError):
            raise UsageError(
                f"--encoding: {quote(self.encoding)} is unknown. Try gb18030, cp1252 or utf-16."
            ) from None
