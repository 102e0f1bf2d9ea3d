"""The grid of `--sweep`: every combination of values, or a seeded subset of them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fecli import stages
from fecli.errors import UsageError, listing, placed, quote, suggestion
from fecli.options import Setting, fields, keyword
from fecli.stages.method import Method

MOST_TRIALS = 500  # of one model; a report holds no longer list
_STEP_KEY = re.compile(r"(?P<stage>[a-z]+)(?P<number>[1-9][0-9]*)?\.(?P<option>.+)")


@dataclass(frozen=True)
class Trial:
    values: dict[str, str]  # of the sweep's keys that count here, as they were typed
    steps: tuple[Method, ...]

    @property
    def params(self) -> dict[str, str]:
        return {key: text for key, text in self.values.items() if not is_for_a_step(key)}


def is_for_a_step(key: str) -> bool:
    return "." in key


def find_option(key: str, steps: Sequence[Method]) -> tuple[int, str]:
    """The step's position and its option, for `select.top`, or `encode2.top` among several."""
    found = _STEP_KEY.fullmatch(keyword(key))
    own = [at for at, step in enumerate(steps) if found and step.stage == found["stage"]]
    if found and found["number"]:
        own = own[int(found["number"]) - 1 :][:1]
    if not found or not own:
        have = listing(list(dict.fromkeys(step.stage for step in steps))) or "none"
        raise UsageError(f"{quote(key)} names no step. The pipeline's steps are: {have}.")
    stage, option = found["stage"], found["option"]
    if option not in (known := stages.family(stage).keys()):
        offer = suggestion(option, known)
        raise UsageError(f"{stage} has no option {quote(option)}. {offer}")
    takers = [at for at in own if option in fields(type(steps[at]))] or own
    if len(takers) > 1:
        raise UsageError(
            f"{quote(key)} fits {len(takers)} steps. Say which: {stage}1.{option} is of "
            f"the first {stage} step, and {stage}2.{option} of the second."
        )
    return takers[0], option


class Grid:
    """Making one checks every value for a step."""

    def __init__(self, axes: Mapping[str, Sequence[str]], steps: Sequence[Method]) -> None:
        self._axes = {key: list(dict.fromkeys(values)) for key, values in axes.items()}
        self._steps = steps
        with placed("--sweep: "):
            self._places = {key: find_option(key, steps) for key in axes if is_for_a_step(key)}
        self._keys = {place: key for key, place in self._places.items()}
        if twice := self._places.keys() - self._keys.values():
            raise UsageError(f"--sweep: {quote(min(twice))} is given twice. Keep one.")
        for key in self._places:
            self._check(key)

    @property
    def forks(self) -> tuple[int, ...]:
        """The positions of the steps that vary."""
        return tuple(sorted({at for at, _ in self._places.values()}))

    def trials(self, most: int | None, seed: int) -> list[Trial]:
        """In the order of the values as they were given."""
        total = math.prod(map(len, self._axes.values()))
        if (most or total) > MOST_TRIALS or total >= 2**63:
            raise UsageError(
                f"--sweep has {total:,} combinations. Try up to {MOST_TRIALS} of them with "
                "--trials, or list fewer values."
            )
        # More are drawn than needed, as some may differ only in an option that their method lacks.
        drawn = np.random.default_rng(seed).choice(total, min(total, 20 * MOST_TRIALS), False)
        numbers = range(total) if most is None else drawn.tolist()
        return [trial for _, trial in sorted(islice(self._distinct(numbers), most))]

    def _distinct(self, numbers: Sequence[int]) -> Iterator[tuple[int, Trial]]:
        seen = set()
        for number in numbers:
            places = np.unravel_index(number, [len(each) for each in self._axes.values()] or 1)
            axes = zip(self._axes.items(), places, strict=False)
            trial = self._trial({key: values[at] for (key, values), at in axes})
            if (values := tuple(trial.values.items())) not in seen:
                seen.add(values)
                yield number, trial

    def _trial(self, values: dict[str, str]) -> Trial:
        steps = list(self._steps)
        for at in self.forks:
            own = {o: Setting(values[key]) for (a, o), key in self._keys.items() if a == at}
            with placed(f"--sweep, in step {at + 1}: "):
                steps[at] = with_options(steps[at], own)
            if steps[at].looks_back > self._steps[at].looks_back:
                raise UsageError(
                    f"--sweep: {steps[at].title()} needs folds in order. Write it as the step."
                )
        idle = [k for k, (at, option) in self._places.items() if not _has(steps[at], option)]
        return Trial({key: text for key, text in values.items() if key not in idle}, tuple(steps))

    def _check(self, key: str) -> None:
        at, option = self._places[key]
        by_method = self._keys.get((at, "method"))
        family = stages.family(self._steps[at].stage)
        with placed(f"--sweep {key}: "):
            named = [family.find(Setting(each)) for each in self._axes.get(by_method or "", [])]
            methods = named or [type(self._steps[at])]
            declared = [fields(each)[option] for each in methods if option in fields(each)]
            if option != "method" and not declared:
                raise UsageError(f"{methods[0].title()} does not use it. Leave it out.")
            for field in declared:
                for text in self._axes[key]:
                    field.convert(Setting(text))


def _has(step: Method, option: str) -> bool:
    return option == "method" or option in fields(type(step))


def with_options(step: Method, changes: Mapping[str, Setting | None]) -> Method:
    """None brings an option's default back. Another method keeps those options that it has."""
    family, was = stages.family(step.stage), fields(type(step))
    own = {key: Setting(each) for key, each in step.as_dict().items() if each != was[key].default}
    given = own | {"method": Setting(step.tag())} | dict(changes)
    known = ["method", *fields(family.find(given["method"]))] if "method" in changes else given
    return family.build({key: each for key, each in given.items() if each and key in known})
