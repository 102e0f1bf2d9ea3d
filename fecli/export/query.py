"""Lays named terms out as one query, with a commented part for each step."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from fecli.data import NameSet
from fecli.errors import DataError
from fecli.export.dialects import Dialect, Node
from fecli.export.terms import Term

_LARGE = 2000  # branches in one SELECT


@dataclass
class _Layer:
    """One SELECT. It can use only the columns of the one before."""

    name: str
    comment: str | None = None
    terms: list[Term] = field(default_factory=list)

    @property
    def branches(self) -> int:
        return sum(each.args[0].branches for each in self.terms)


class Query:
    """Columns get plain names of their own on the way, and the user's only in the last SELECT."""

    def __init__(self, dialect: Dialect, table: str) -> None:
        self._dialect, self._table = dialect, table
        self._branches = 0
        self._parts: list[tuple[str, str]] = []
        self._places: dict[Term, tuple[int, int]] = {}  # the part, and the layer within it

    def add_part(self, name: str, comment: str, results: Iterable[Term]) -> int:
        """It computes what the results need and no earlier part has. Gives the branches so far."""
        part = len(self._parts)
        # A quote in a comment would make DuckDB change the spaces in later texts.
        self._parts.append((_plain(name), re.sub(r"[^\w :-]", "", comment)))
        waiting = _named_in(results)[::-1]
        while waiting:
            if (each := waiting.pop()) in self._places:
                continue
            used = _named_in(each.args)
            if unplaced := [other for other in used if other not in self._places]:
                waiting += [each, *reversed(unplaced)]
                continue
            layers = [at for owner, at in map(self._places.__getitem__, used) if owner == part]
            self._places[each] = part, max(layers, default=-1) + 1
            self._branches += each.args[0].branches
        return self._branches

    def render(
        self, columns: Mapping[str, Term], keep: Term | None, beside_table: bool = False
    ) -> str:
        """The columns of the rows to `keep`, which may follow all that the table has."""
        wanted = [*columns.values(), *([keep] if keep else [])]
        row = self._whole_row(wanted) if beside_table else []
        wanted = row + wanted
        layers = self._layers(wanted)
        # The number keeps a name from being a keyword, or the same as another in all but case.
        counts: dict[str, int] = {}
        names = {}
        for each in (each for layer in layers for each in layer.terms):
            stem = _plain(each.value)
            counts[stem] = counts.get(stem, 0) + 1
            names[each] = f"{stem}_{counts[stem]}"
        table = self._dialect.table(self._table)
        claim = NameSet([table.name.lower(), "source"]).claim
        source: Node = exp.alias_(table, "source", table=True)
        ctes: list[Node] = []
        for layer, selected in zip(layers, self._selections(layers, wanted, names), strict=True):
            select = exp.Select(expressions=selected, from_=exp.From(this=source))
            if row and not ctes and not self._dialect.has_row_values:
                select.set("distinct", exp.Distinct())
            if self._dialect.needs_barriers:
                select.set("offset", exp.Offset(expression=exp.Literal.number(0)))
            source = exp.Table(this=exp.to_identifier(claim(layer.name)))
            ctes.append(exp.CTE(this=select, alias=exp.TableAlias(this=source.this.copy())))
            # Or else the planner would copy it once for each later layer.
            if self._dialect.needs_barriers and layer.branches > _LARGE:
                ctes[-1].set("materialized", True)
            if layer.comment:
                select.add_comments([layer.comment])
        final = self._final(columns, row, names, source)
        if keep:
            final.where(self._dialect.build(keep, names), copy=False)
        final.set("with_", exp.With(expressions=ctes))
        return self._dialect.render(final) + "\n"

    def _whole_row(self, wanted: Sequence[Term]) -> list[Term]:
        """What must be carried along to give back the table's columns, whichever it has.

        An engine without row values scores the distinct inputs, which are joined to the table.
        """
        has_rows = self._dialect.has_row_values
        if not has_rows and (inputs := self._layers(wanted)[0].terms):
            return inputs
        row = Term("row" if has_rows else "false").named("row")
        self._places[row] = 0, 0
        return [row]

    def _final(
        self, columns: Mapping[str, Term], row: Sequence[Term], names: dict[Term, str], last: Node
    ) -> Node:
        build, identifier = self._dialect.build, self._dialect.identifier

        def built(term: Term) -> Node:
            node = build(term, names)
            for column in node.find_all(exp.Column):
                column.set("table", last.this.copy())
            return node

        self._check_width(len(columns))
        selected = [exp.Alias(this=built(t), alias=identifier(n)) for n, t in columns.items()]
        if not row or self._dialect.has_row_values:
            own = [self._dialect.fields(build(each, names)) for each in row]
            return exp.Select(expressions=own + selected, from_=exp.From(this=last))
        pairs = [(build(each.args[0], names), built(each)) for each in row]
        tests = [exp.Is(this=left, expression=right) for left, right in pairs]
        groups = [exp.and_(*tests[at : at + 100]) for at in range(0, len(tests), 100)]
        table = exp.alias_(self._dialect.table(self._table), "source", table=True)
        return exp.Select(
            expressions=[exp.Column(this=exp.Star(), table=exp.to_identifier("source")), *selected],
            from_=exp.From(this=table),
            joins=[exp.Join(this=last, kind="CROSS", on=exp.and_(*groups))],
        )

    def _layers(self, wanted: Sequence[Term]) -> list[_Layer]:
        """Only what the result needs is kept."""
        live = set(_named_in(wanted))
        for each in reversed(self._places):
            if each in live:
                live.update(_named_in(each.args))
        found: list[dict[int, list[Term]]] = [{} for _ in self._parts]
        for each, (part, at) in self._places.items():
            if each in live:
                found[part].setdefault(at, []).append(each)
        layers = []
        for (name, comment), terms in zip(self._parts, found, strict=True):
            own = [_Layer(f"{name}_{at + 1}", None, terms[at]) for at in sorted(terms)]
            own = own or [_Layer(name)]
            own[0].comment, own[-1].name = comment, name
            layers += own
        return layers

    def _selections(
        self, layers: Sequence[_Layer], wanted: Sequence[Term], names: dict[Term, str]
    ) -> Iterator[list[Node]]:
        last_use = {
            used: at
            for at, terms in enumerate([*([t.args[0] for t in e.terms] for e in layers), wanted])
            for used in _named_in(terms)
        }
        build = self._dialect.build
        present: list[Term] = []
        for at, layer in enumerate(layers):
            kept = [each for each in present if last_use[each] > at]
            is_all = at > 0 and kept == present
            selected = [exp.Star()] if is_all else [build(each, names) for each in kept]
            for each in layer.terms:
                alias = exp.to_identifier(names[each])
                selected.append(exp.Alias(this=build(each.args[0], names), alias=alias))
            present = kept + layer.terms
            self._check_width(len(present))
            yield selected or [exp.alias_(exp.Literal.number(1), "nothing_1")]

    def _check_width(self, columns: int) -> None:
        if columns > self._dialect.most_columns:
            raise DataError(
                f"the query needs {columns:,} columns at once, and {self._dialect.name} takes "
                f"{self._dialect.most_columns:,}. Add a select step, or encode with --max-levels."
            )


def _named_in(terms: Iterable[Term]) -> list[Term]:
    """The named terms that these use directly, in order."""
    found: dict[Term, None] = {}
    waiting = list(terms)[::-1]
    while waiting:
        if (each := waiting.pop()).op == "named":
            found[each] = None
        else:
            waiting += each.args[::-1]
    return list(found)


def _plain(name: str) -> str:
    words = "_".join(re.findall("[a-z0-9]+", name.lower()))[:40]
    return words if words[:1].isalpha() else f"c{words}"
