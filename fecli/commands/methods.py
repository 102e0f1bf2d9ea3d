"""`fecli methods`: lists the methods, or prints the schema of the YAML."""

import sys
from typing import Annotated, Any

import orjson

from fecli import stages
from fecli.commands import evaluate
from fecli.commands.common.command import Command, Listing, Outcome, Request
from fecli.config.schema import pipeline_schema
from fecli.errors import UsageError, quote, suggestion
from fecli.export.methods import can_export
from fecli.io.write.options import WriteOptions
from fecli.io.writer import TableWriter
from fecli.options import Choice, Family, Options, fields, flag, keyword, option
from fecli.sampling.families import METHODS as SPLITTERS


class MethodsOptions(Options, frozen=True):
    """Listing"""

    schema: Annotated[bool, option("Print the JSON Schema of pipeline files instead.")] = False


def families() -> dict[str, Family[Any]]:
    return {stage: stages.family(stage) for stage in stages.STAGES} | {"split": SPLITTERS}


def list_methods(request: Request) -> Outcome:
    if request.get(MethodsOptions).schema:
        sys.stdout.buffer.write(schema_json())
        return Outcome()
    known = families()
    wanted = [keyword(name) for name in request.arguments] or list(known)
    for name in wanted:
        if name not in known:
            raise UsageError(f"there is no stage {quote(name)}. {suggestion(name, known)}")
    rows = [_row(known[name], method) for name in wanted for method in known[name].methods]
    listing = Listing(["stage", "method", "default", "term", "description", "options", "sql"], rows)
    if request.to_terminal:
        return Outcome(listing=listing)
    writer = TableWriter(sys.stdout.buffer, "-", WriteOptions())
    writer.write_rows(listing.names, listing.rows)
    writer.close()
    return Outcome()


def schema_json() -> bytes:
    schema = pipeline_schema(evaluate.COMMAND.groups)
    return orjson.dumps(schema, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _row(family: Family[Any], method: type[Choice]) -> list[str]:
    is_default = family.has_default and method is family.methods[0]
    flags = " ".join(flag(key) for key in fields(method) if key not in ("columns", "weighted"))
    sql = can_export(method) if family.name in stages.STAGES else ""
    names = [family.name, method.tag(), "yes" * is_default, method.term]
    return [*names, method.summary(), flags, sql]


COMMAND = Command(
    "methods", list_methods, (MethodsOptions,), example="fecli methods bin", arguments="[STAGE]"
)
