"""The options that stand at the top of a pipeline file, which commands also take as flags."""

from typing import Annotated

from fecli.data import ReadOptions, RoleOptions
from fecli.io.write.options import WriteOptions
from fecli.options import Options, option

Required = Annotated[
    list[str],
    option(
        "A check, such as 'rows>=1000', that stops the output if it fails.",
        metavar="EXPR",
        split=False,
    ),
]

Warned = Annotated[list[str], option("A check that only warns.", metavar="EXPR", split=False)]


class ConfigOption(Options, frozen=True):
    """Configuration"""

    config: Annotated[
        str | None,
        option("A YAML file of options, or a pipeline. Flags override it.", metavar="FILE"),
    ] = None


class InputOption(Options, frozen=True):
    input: Annotated[list[str], option("The input files.", split=False, path=True)] = []


class SampleOption(Options, frozen=True):
    """Learning"""

    fit_sample: Annotated[
        int | None,
        option("Learn from a seeded sample of this many rows, and still write them all.", ge=1),
    ] = None


class HeldOutOptions(Options, frozen=True):
    """Learning"""

    test: Annotated[
        list[str],
        option("A file of test rows, in place of a split.", metavar="FILE", split=False, path=True),
    ] = []
    refit: Annotated[
        bool, option("After the scoring, learn the recipe again from all the input's rows.")
    ] = False
    cross_validate: Annotated[
        bool, option("Cross-validate even if there are test rows and nothing to tune.")
    ] = True


class OutputOptions(Options, frozen=True):
    """Output"""

    output: Annotated[
        str | None,
        option(
            "The output table; standard output by default. Its extension sets the format: .csv, "
            ".tsv, .jsonl, .parquet or .gz.",
            short="-o",
            metavar="FILE",
            path=True,
        ),
    ] = None
    report: Annotated[
        str | None,
        option("The JSON report; x.report.json beside -o x.csv.", metavar="FILE", path=True),
    ] = None
    no_report: Annotated[bool, option("Write no report.")] = False
    require: Required = []
    warn: Warned = []


class SaveOption(Options, frozen=True):
    """Output"""

    save: Annotated[
        str | None, option("The recipe: all that was learned.", metavar="FILE", path=True)
    ] = None


class IntoOption(Options, frozen=True):
    """Output"""

    into: Annotated[str | None, option("A folder for the outputs.", metavar="DIR", path=True)] = (
        None
    )


class DaskOptions(Options, frozen=True):
    """Cluster"""

    scheduler: Annotated[
        str | None,
        option("A Dask scheduler to spread the work over; local starts one.", metavar="ADDRESS"),
    ] = None


# What a pipeline file shares with every command that it configures.
SHARED = (InputOption, RoleOptions, ReadOptions, WriteOptions)


PIPELINE_OPTIONS = (
    RoleOptions,
    SampleOption,
    HeldOutOptions,
    OutputOptions,
    IntoOption,
    SaveOption,
    WriteOptions,
    ReadOptions,
    DaskOptions,
)
