"""Finds a recipe's columns in a table that may spell them otherwise, or have more."""

from collections.abc import Iterable, Sequence

from fecli.data import Batch, NameSet


class Alignment:
    """Gives a table's columns the names that a recipe knows, and then gives them back."""

    def __init__(self, known: Iterable[str], names: Sequence[str]) -> None:
        own = NameSet(names)
        matches = {name: own.match(name) for name in known}
        # A column that fits several known names goes to the one that is spelled like it.
        inward = {found: found if found in matches else name for name, found in matches.items()}
        self.spelling = {name: found for found, name in inward.items() if found is not None}
        # Extra columns wait under names that no step can make.
        self._inward = {name: inward.get(name, "\0" + name) for name in names}
        self._outward = {inner: name for name, inner in self._inward.items()}

    def inward(self, batch: Batch) -> Batch:
        return batch.rename(self._inward)

    def outward(self, batch: Batch) -> Batch:
        kept = {inner: self._outward[inner] for inner in batch.names if inner in self._outward}
        names = NameSet(kept.values())
        return batch.rename({name: kept.get(name) or names.claim(name) for name in batch.names})
