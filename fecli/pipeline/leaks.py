"""Steps that carry one row's values into another, where that makes a score look too good."""

from collections.abc import Sequence

from fecli.data import Batch, Context
from fecli.errors import DataError, UsageError, quote
from fecli.pipeline.fitted import FittedPipeline
from fecli.sampling.marked import Marked
from fecli.sampling.splitter import Splitter
from fecli.stages.method import Method


def order_leaks(
    methods: Sequence[Method], splitter: Splitter | None, batch: Batch, context: Context
) -> list[str]:
    if not (looking_back := [at for at, method in enumerate(methods) if method.looks_back]):
        return []
    last, warnings = methods[looking_back[-1]].title(), []
    if splitter is not None and splitter.shuffles and not Marked.find(batch, context):
        warnings.append(
            f"{last} looks back in time, but the rows are shuffled, so later rows leak into "
            "training. Leave out the method and its options, and they are split in order."
        )
    warnings += [
        f"{method.title()} changes which training rows {last} looks back at, while test rows and "
        "new rows see all. Put it after that step."
        for method in methods[: looking_back[-1]]
        if method.picks_rows
    ]
    return warnings + [
        f"{method.title()} fills missing values from later rows, which then leak into {last}. Use "
        "the method ffill."
        for method in methods[: looking_back[-1]]
        if method.looks_ahead
    ]


def refuse_shuffled_parts(methods: Sequence[Method], batch: Batch, context: Context) -> None:
    """Each part of a `split` column has its own history, which must not skip rows."""
    looking_back = [method for method in methods if method.looks_back]
    if not looking_back or (marked := Marked.find(batch, context)) is None:
        return
    for method in looking_back:
        keys = filter(None, map(batch.name_set().match, method.as_dict().get("by") or []))
        if not marked.is_in_order(batch, context, list(keys)):
            raise DataError(
                f"{method.title()} looks back in time, but column {quote(marked.column)} divides "
                "the rows at random, so it would skip earlier rows and train on later ones. "
                f"Split with --time, or add --exclude {marked.column}."
            )


def refuse_later_rows(pipeline: FittedPipeline) -> None:
    """For a model: a feature of earlier rows must not hold what was filled in from later ones."""
    filled_by: dict[str, str] = {}
    for step in pipeline.steps:
        for name, output in step.fit.learned.writes().items():
            for source in filled_by.keys() & output.sources:
                if step.method.looks_back:
                    raise UsageError(
                        f"{filled_by[source]} fills {quote(source)} from later rows, which then "
                        f"leak into {step.method.title()} and inflate the score. Use the method "
                        "ffill, or put that step after the window."
                    )
                filled_by[name] = filled_by[source]
        if step.method.looks_ahead:
            filled = [name for name, counts in step.tally.counts.items() if counts["filled"]]
            filled_by |= dict.fromkeys(filled, step.method.title())


def refuse_own_labels(pipeline: FittedPipeline, features: Sequence[str]) -> None:
    """For a model: only a step that looks back may make a feature from the target's values."""
    if (target := pipeline.context.target) is None:
        return
    revealing = {target.name}
    for step in (step for step in pipeline.steps if not step.method.looks_back):
        written = step.fit.learned.writes().items()
        revealing |= {name for name, output in written if revealing.intersection(output.sources)}
    if leaking := [name for name in features if name in revealing]:
        raise UsageError(
            f"{quote(leaking[0])} is made from the target {quote(target.name)}, so a row's own "
            "label would leak into the model. Leave the target out of that step's columns."
        )
