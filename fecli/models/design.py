"""The one design matrix: the least that a learner needs, which is fill, one-hot and scale."""

from collections.abc import Collection, Sequence

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Vocabulary
from fecli.models.fitted import Fitted
from fecli.models.packed import Packed
from fecli.numerics.moments import mean_and_std, quantiles
from fecli.parallel import map_columns

MOST_LEVELS = 50  # the commonest get a column; the rest, like gaps, are all zeros
_BLOCK_CELLS = 1 << 22


class NumberInput(msgspec.Struct, frozen=True, tag="number"):
    name: str
    fill: float
    center: float
    spread: float
    has_gaps: bool = False  # in the training rows

    def labels(self) -> list[str]:
        return [self.name]

    def for_trees(self) -> "NumberInput":
        """Unscaled, unless single precision, in which trees work, would merge the values."""
        is_safe = 1e-4 * max(abs(self.center), 1) < self.spread < 1e20
        return msgspec.structs.replace(self, center=0.0, spread=1.0) if is_safe else self

    def numbers(self, batch: Batch) -> Floats:
        values = batch.numbers(self.name)
        return (np.where(np.isnan(values), self.fill, values) - self.center) / self.spread


class TextInput(msgspec.Struct, frozen=True, tag="text"):
    name: str
    vocabulary: Vocabulary

    def labels(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.vocabulary.levels]

    def for_trees(self) -> "TextInput":
        return self

    def ones(self, batch: Batch, start: int, nowhere: int) -> Ints:
        # The codes of unseen levels and of gaps are -2 and -1.
        places = [*range(start, start + len(self.vocabulary)), nowhere, nowhere]
        codes = self.vocabulary.codes(batch.levels(self.name))
        return np.array(places, np.int32).take(codes)


class Design(msgspec.Struct, frozen=True):
    """How columns become a matrix with no gaps. It is learned from training rows alone."""

    inputs: list[NumberInput | TextInput]

    @classmethod
    def fit(
        cls,
        batch: Batch,
        columns: Sequence[str],
        standardize: bool = True,
        scaled: Collection[str] = (),
    ) -> "Design":
        """The columns that are `scaled` already keep the scale that they have."""

        def fit_input(name: str) -> NumberInput | TextInput:
            return _fit_input(batch, name, standardize and name not in scaled)

        batch.load(columns)
        return cls(map_columns(fit_input, columns, len(batch)))

    def for_trees(self) -> "Design":
        return Design([each.for_trees() for each in self.inputs])

    @property
    def columns(self) -> list[str]:
        return [each.name for each in self.inputs]

    def labels(self) -> list[str]:
        """A name for each column of the matrix."""
        return [label for each in self.inputs for label in each.labels()]

    def owners(self) -> Ints:
        """For each column of the matrix, the position in `columns` of the one it comes from."""
        return np.repeat(np.arange(len(self.inputs)), [len(each.labels()) for each in self.inputs])

    def packed(self, batch: Batch) -> Packed:
        batch.load(self.columns)
        *starts, width = np.cumsum([0, *(len(each.labels()) for each in self.inputs)]).tolist()
        placed = list(zip(starts, self.inputs, strict=True))
        numbers = {at: each for at, each in placed if isinstance(each, NumberInput)}
        texts = {at: each for at, each in placed if isinstance(each, TextInput)}
        matrix = np.empty((len(batch), len(numbers)), order="F")
        for index, each in enumerate(numbers.values()):
            matrix[:, index] = each.numbers(batch)
        ones = [each.ones(batch, at, width) for at, each in texts.items()]
        return Packed(matrix, np.fromiter(numbers, np.intp), ones, width)

    def matrix(self, batch: Batch) -> Floats:
        return self.packed(batch).dense()

    def run(self, fitted: Fitted, batch: Batch) -> Floats:
        """A model's outputs for the rows, whose matrix is never held whole."""
        size = max(_BLOCK_CELLS // (len(self.labels()) + 1), 1024)
        parts = (batch.take(slice(at, at + size)) for at in range(0, len(batch) or 1, size))
        return np.concatenate([fitted.outputs(self.packed(part)) for part in parts])

    def describe(self) -> dict[str, list[str]]:
        """For the report: the columns that the model could not take as they were."""
        numbers = [each for each in self.inputs if isinstance(each, NumberInput)]
        return {
            "filled": [each.name for each in numbers if each.has_gaps],
            "one_hot": [each.name for each in self.inputs if isinstance(each, TextInput)],
            "scaled": [each.name for each in numbers if (each.center, each.spread) != (0, 1)],
        }


def _fit_input(batch: Batch, name: str, standardize: bool) -> NumberInput | TextInput:
    if batch.kind(name) == "text":
        levels = batch.levels(name)
        commonest = np.sort(np.argsort(-levels.weighed(batch.weights), kind="stable")[:MOST_LEVELS])
        return TextInput(name, Vocabulary([levels.names[index] for index in commonest]))
    values = batch.numbers(name)
    if (gaps := np.isnan(values)).all():
        return NumberInput(name, 0.0, 0.0, 1.0, has_gaps=True)
    fill = float(quantiles(values, [0.5], batch.weights)[0])
    mean, std = 0.0, 1.0
    if standardize:
        mean, std = mean_and_std(np.where(gaps, fill, values), 0, batch.weights)
    return NumberInput(name, fill, mean, std or 1.0, bool(gaps.any()))
