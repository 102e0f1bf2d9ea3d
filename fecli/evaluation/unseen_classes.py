"""A test file's labels, some of which the training file may lack or spell otherwise."""

from dataclasses import dataclass

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Categories, Context, Target
from fecli.data.target import match_label, match_yes_or_no
from fecli.errors import listing, quote


class _RespelledTarget(Target, frozen=True):
    spellings: dict[str, str] = {}

    def class_codes(self, labels: Categories) -> Floats:
        names = [self.spellings.get(name, name) for name in labels.names]
        return super().class_codes(Categories.of(labels.codes, names))


@dataclass(frozen=True)
class HeldOutLabels:
    context: Context  # for scoring; any classes that the model cannot predict come last
    unseen: dict[str, int]  # the rows of each label that training lacks
    warnings: list[str]

    @classmethod
    def of(cls, test: Batch, train: Batch, context: Context) -> "HeldOutLabels":
        """A row of a new class is scored, since leaving it out would flatter the model."""
        target = context.target
        if target is None or not target.classes or test.source is train.source:
            return cls(context, {}, [])
        labels = test.original().categories(target.name)
        named = [*target.positive, *target.negative] or target.classes
        known = list(dict.fromkeys([*train.original().categories(target.name).names, *named]))
        meant = {name: _meant(name, known) for name in labels.names}
        counts = zip(labels.names, labels.counts.tolist(), strict=True)
        unseen = {name: count for name, count in counts if meant[name] is None}
        new = [] if target.positive_by == "given" else list(unseen)
        fields = msgspec.structs.asdict(target)
        fields["classes"] = [*target.classes, *new]
        target = _RespelledTarget(**fields, spellings={n: m for n, m in meant.items() if m})
        warnings = [_warning(unseen, target)] if unseen else []
        return cls(msgspec.structs.replace(context, target=target), unseen, warnings)


def _meant(label: str, known: list[str]) -> str | None:
    if label in known:
        return label
    found = match_label(label, known) or match_label(label.removesuffix("."), known)
    return found or (match_yes_or_no(label, known) if len(known) == 2 else None)


def _warning(unseen: dict[str, int], target: Target) -> str:
    [code] = target.class_codes(Categories(np.zeros(1, np.int32), list(unseen)[:1]))
    if target.positive_by != "given":
        fate = "They count as errors. To merge classes, add --positive or --negative"
    elif np.isnan(code):
        fate = "They are left out, being in neither --positive nor --negative"
    else:
        fate = f"They count as {quote(target.classes[int(code)])}"
    return (
        f"{sum(unseen.values())} test rows have labels that the training rows lack: "
        f"{listing(list(unseen))}. {fate}."
    )
