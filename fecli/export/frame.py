"""The table as the steps leave it: what a `Batch` is to `apply`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fecli.export.terms import Like, Term, case, flag


@dataclass
class Frame:
    values: dict[str, Term]  # as steps read them
    # What is written, where it differs: a cell that no step changes keeps its own spelling.
    shown: dict[str, Term] = field(default_factory=dict)
    drops: list[Term] = field(default_factory=list)  # 1 in the rows that training would drop

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> Term:
        return self.values[name]

    def number(self, name: str) -> Term:
        return as_number(self.values[name])

    def written(self) -> dict[str, Term]:
        return {name: self.shown.get(name, value) for name, value in self.values.items()}

    def terms(self) -> list[Term]:
        return [*self.values.values(), *self.shown.values(), *self.drops]

    def put(self, name: str, value: Term) -> None:
        """In place of the column of that name, or else last."""
        self.values[name] = _column(value, name)
        self.shown.pop(name, None)

    def fill(self, name: str, fills: Like) -> None:
        value, shown = self.values[name], self.shown.get(name)
        self.put(name, value.otherwise(fills))
        if shown and value.is_text:
            self.shown[name] = case([(value.is_null, self.values[name])], shown).named(name)

    def insert(self, after: str, columns: Mapping[str, Term]) -> None:
        before, self.values = self.values, {}
        for name, value in before.items():
            self.values[name] = value
            for new in columns if name == after else ():
                self.values[new] = _column(columns[new], new)

    def replace(self, name: str, columns: Mapping[str, Term]) -> None:
        if name in columns:
            self.put(name, columns[name])
        else:
            self.insert(name, columns)
            self.remove([name])

    def drop(self, condition: Term) -> None:
        self.drops.append(flag(condition).named("dropped"))

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.values.pop(name, None)
            self.shown.pop(name, None)


def as_number(x: Term) -> Term:
    """Only a column that was empty in training can be text where a step needs numbers."""
    return Term("as number", x).named() if x.is_text else x


def _column(value: Term, name: str) -> Term:
    """A bare NULL has no type."""
    return (Term("as number", value) if value.op == "null" else value).named(name)
