"""What the user may have meant by a word that is in the wrong place, or misspelled."""

from fecli import stages
from fecli.commands import COMMANDS
from fecli.commands.common.command import Command
from fecli.errors import UsageError, quote, suggestion
from fecli.options import fields, flag, keyword

# What other tools call a job, and the command that does it here.
OTHER_NAMES = {
    "apply --recipe FILE --predict": "predict infer inference classify",
    "apply --recipe FILE": "replay",
    "apply --recipe FILE --report FILE": "drift monitor",
    "apply --recipe FILE --predict --explain 3": "explain shap",
    "apply --recipe FILE --inverse": "inverse undo",
    "evaluate": "score eval metrics test validate",
    "evaluate --model NAME": "cv crossval cross-validate compare",
    "evaluate --model NAME --sweep KEY=VALUES": "tune sweep grid-search",
    "evaluate --model kmeans": "cluster",
    "auto": "train fit learn model automl",
    "profile": "describe summary summarize summarise stats info inspect explore eda",
    "suggest": "init new",
    "run": "pipeline",
    "derive -m lookup": "join merge enrich",
    "derive -m formula": "mutate compute calc",
    "derive -m window": "lag rolling",
    "aggregate": "groupby group-by agg rollup",
    "export": "sql deploy",
    "report": "plot chart draw html",
    "impute": "fill fillna missing",
    "impute -m drop-rows": "dropna",
    "filter -m duplicates": "dedup dedupe uniq drop-duplicates",
    "filter -m balance": "oversample undersample",
    "outliers": "anomaly anomalies detect",
    "scale": "normalize normalise standardize standardise",
    "bin": "discretize discretise bucket cut",
    "encode -m onehot": "dummies get-dummies",
    "methods": "list",
    "--help": "help",
    "--version": "version",
}


def unknown_command(word: str) -> UsageError:
    offer = _as_other_name(word) or _as_method(word) or suggestion(word, COMMANDS)
    return UsageError(f"there is no command {quote(word)}. {offer}")


def refuse_misplaced_method(command: Command, word: str) -> None:
    """Refuse a `-m` that belongs after another flag or command. The family reports a mere slip."""
    if any(keyword(method.tag()) == keyword(word) for method in command.methods):
        return
    offers = [
        f"Did you mean {flag(key)} {choice}?"
        for key, field in fields(*command.groups, *command.methods).items()
        for choice in field.choices
        if keyword(choice) == keyword(word)
    ]
    if offer := offers[0] if offers else _as_method(word):
        raise UsageError(f"--method: {command.name} has no method {quote(word)}. {offer}")


def _as_other_name(word: str) -> str | None:
    for line, names in OTHER_NAMES.items():
        if keyword(word) in map(keyword, names.split()):
            return f"Did you mean fecli {line}?"
    return None


def _as_method(word: str) -> str | None:
    lines = [
        f"fecli {stage} -m {method.tag()}"
        for stage in stages.STAGES
        for method in stages.family(stage).methods
        if keyword(method.tag()) == keyword(word)
    ]
    return f"Did you mean {' or '.join(lines)}?" if lines else None
