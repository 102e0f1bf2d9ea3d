"""What each command does, free of click. A command's module is imported when it is called."""

from importlib import import_module
from typing import TYPE_CHECKING

from fecli.stages import STAGES

if TYPE_CHECKING:
    from fecli.commands.common.command import Command

COMMANDS = STAGES | {
    "split": "Divide rows for training and testing.",
    "evaluate": "Score predictions or clusters, or cross-validate a model.",
    "auto": "Find features and a model, and write the pipeline.",
    "run": "Run a YAML pipeline in one process.",
    "apply": "Replay a recipe on new rows.",
    "aggregate": "Summarise the rows of each key and period.",
    "export": "Write a recipe as an SQL query.",
    "profile": "Describe each column, and say what needs care.",
    "suggest": "Write a commented starter pipeline for a file.",
    "report": "Draw a report as a page or a chart.",
    "methods": "List the methods, or print the schema of the YAML.",
}


def load(name: str) -> "Command":
    module = import_module(f"{__name__}.{'stage' if name in STAGES else name}")
    command: Command = module.command(name) if name in STAGES else module.COMMAND
    return command
