"""The one design matrix: the least that a learner needs, which is fill, one-hot and scale."""

from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

import msgspec
import numpy as np

from fecli.allocator import make_room
from fecli.arrays import Floats, Ints
from fecli.data import Batch, Vocabulary
from fecli.models.fitted import Fitted
from fecli.models.packed import Packed
from fecli.numerics.moments import mean_and_std, quantiles
from fecli.numerics.picks import largest_positions
from fecli.parallel import map_columns

MOST_CATEGORIES = 50  # the commonest get a column; the rest, like missing values, are all zeros
_BLOCK_CELLS = 1 << 22


class NumberInput(msgspec.Struct, frozen=True, tag="number"):
    name: str
    fill: float
    center: float
    spread: float
    has_gaps: bool = False  # in the training rows
    mean: float = 0.0  # of `numbers` in the training rows

    def labels(self) -> list[str]:
        return [self.name]

    def for_trees(self) -> "NumberInput":
        """Unscaled, unless single precision, in which trees work, would merge the values."""
        is_safe = 1e-4 * max(abs(self.center), 1) < self.spread < 1e20
        mean = self.center + self.mean * self.spread
        return msgspec.structs.replace(self, center=0.0, spread=1.0, mean=mean) if is_safe else self

    def numbers(self, batch: Batch) -> Floats:
        values = batch.numbers(self.name)
        return (np.where(np.isnan(values), self.fill, values) - self.center) / self.spread


class TextInput(msgspec.Struct, frozen=True, tag="text"):
    name: str
    vocabulary: Vocabulary
    shares: list[float] = []  # of the training rows, for each category

    def labels(self) -> list[str]:
        return [f"{self.name}={category}" for category in self.vocabulary.levels]

    def ones(self, batch: Batch, start: int, nowhere: int) -> Ints:
        # The codes of unseen categories and of missing values are -2 and -1.
        places = [*range(start, start + len(self.vocabulary)), nowhere, nowhere]
        codes = self.vocabulary.codes(batch.categories(self.name))
        return np.array(places, np.int32).take(codes)


class RawInput(msgspec.Struct, frozen=True, tag="raw"):
    """Numbers as they are, missing values included."""

    name: str

    def labels(self) -> list[str]:
        return [self.name]

    def numbers(self, batch: Batch) -> Floats:
        return batch.numbers(self.name)


class CategoryInput(msgspec.Struct, frozen=True, tag="category"):
    """Each category stands for a few numbers, such as its count and its mean target."""

    name: str
    vocabulary: Vocabulary
    measures: list[str]
    table: Floats  # a row for each category, then for a new one, then for a missing value

    def labels(self) -> list[str]:
        return [f"{self.name}: {measure}" for measure in self.measures]

    def numbers(self, batch: Batch) -> Floats:
        return self.table.take(self.vocabulary.codes(batch.categories(self.name)), axis=0)


Input: TypeAlias = NumberInput | TextInput | RawInput | CategoryInput


class Design(msgspec.Struct, frozen=True):
    """How columns become a matrix. It is learned from training rows alone."""

    inputs: list[Input]

    @classmethod
    def fit(
        cls,
        batch: Batch,
        columns: Sequence[str],
        standardize: bool = True,
        scaled: Collection[str] = (),
    ) -> "Design":
        """The columns that are `scaled` already keep the scale that they have."""

        def fit_input(name: str) -> Input:
            return _fit_input(batch, name, standardize and name not in scaled)

        batch.load(columns)
        return cls(map_columns(fit_input, columns, len(batch)))

    def for_trees(self) -> "Design":
        return Design([i.for_trees() if isinstance(i, NumberInput) else i for i in self.inputs])

    @property
    def columns(self) -> list[str]:
        return [each.name for each in self.inputs]

    def labels(self) -> list[str]:
        """A name for each column of the matrix."""
        return [label for each in self.inputs for label in each.labels()]

    def owners(self) -> Ints:
        """For each column of the matrix, the position in `columns` of the one it comes from."""
        return np.repeat(np.arange(len(self.inputs)), [len(each.labels()) for each in self.inputs])

    def means(self) -> Floats:
        """Of each column of the matrix in the training rows; 0 where that was not kept."""
        means, owners = np.zeros(len(self.labels())), self.owners()
        for at, each in zip(owners.searchsorted(range(len(self.inputs))), self.inputs, strict=True):
            if isinstance(each, NumberInput):
                means[at] = each.mean
            elif isinstance(each, TextInput):
                means[at : at + len(each.shares)] = each.shares
        return means

    def packed(self, batch: Batch) -> Packed:
        batch.load(self.columns)
        *starts, width = np.cumsum([0, *(len(each.labels()) for each in self.inputs)]).tolist()
        placed = list(zip(starts, self.inputs, strict=True))
        numbers = {at: each for at, each in placed if not isinstance(each, TextInput)}
        texts = {at: each for at, each in placed if isinstance(each, TextInput)}
        places = [at + step for at, each in numbers.items() for step in range(len(each.labels()))]
        make_room(8 * len(batch) * len(places))
        matrix, index = np.empty((len(batch), len(places)), order="F"), 0
        for each in numbers.values():
            size = len(each.labels())
            matrix[:, index : index + size] = each.numbers(batch).reshape(len(batch), size)
            index += size
        ones = [each.ones(batch, at, width) for at, each in texts.items()]
        return Packed(matrix, np.array(places, np.intp), ones, width)

    def matrix(self, batch: Batch) -> Floats:
        return self.packed(batch).dense()

    def run(self, fitted: Fitted, batch: Batch) -> Floats:
        """A model's outputs for the rows, whose matrix is never held whole."""
        return np.concatenate([fitted.outputs(x) for _, x in self.blocks(batch)])

    def blocks(self, batch: Batch) -> Iterator[tuple[slice, Packed]]:
        """The matrix, some rows at a time."""
        return ((rows, self.packed(batch.take(rows))) for rows in self.spans(len(batch)))

    def spans(self, rows: int) -> list[slice]:
        size = max(_BLOCK_CELLS // (len(self.labels()) + 1), 1024)
        return [slice(at, at + size) for at in range(0, rows or 1, size)]

    def describe(self) -> dict[str, list[str]]:
        """For the report: the columns that the model could not take as they were."""
        numbers = [each for each in self.inputs if isinstance(each, NumberInput)]
        means = [each.name for each in self.inputs if isinstance(each, CategoryInput)]
        return {
            "filled": [each.name for each in numbers if each.has_gaps],
            "one_hot": [each.name for each in self.inputs if isinstance(each, TextInput)],
            "scaled": [each.name for each in numbers if (each.center, each.spread) != (0, 1)],
        } | ({"target_means": means} if means else {})


def _fit_input(batch: Batch, name: str, standardize: bool) -> NumberInput | TextInput:
    if batch.kind(name) == "text":
        categories = batch.categories(name)
        counts = categories.weighed(batch.weights)
        commonest = largest_positions(counts, MOST_CATEGORIES)
        shares = counts[commonest] / (len(batch) if batch.weights is None else batch.weights.sum())
        vocabulary = Vocabulary([categories.names[index] for index in commonest])
        return TextInput(name, vocabulary, shares.tolist())
    values = batch.numbers(name)
    if (missing := np.isnan(values)).all():
        return NumberInput(name, 0.0, 0.0, 1.0, has_gaps=True)
    fill = float(quantiles(values, [0.5], batch.weights)[0])
    mean, std = mean_and_std(np.where(missing, fill, values), 0, batch.weights)
    if not standardize:
        return NumberInput(name, fill, 0.0, 1.0, bool(missing.any()), mean)
    return NumberInput(name, fill, mean, std or 1.0, bool(missing.any()))
