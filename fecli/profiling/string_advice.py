"""The steps that make features of free text, URLs and addresses."""

from collections.abc import Iterator

from fecli.data import Batch, Context
from fecli.data.identifiers import is_identifier
from fecli.data.string_kinds import rarely_repeats
from fecli.profiling.columns import ColumnProfile
from fecli.profiling.commented_yaml import Entry
from fecli.profiling.findings import ADDRESSES, FREE_TEXT, URLS


class StringAdvice:
    def __init__(self, batch: Batch, context: Context, columns: list[ColumnProfile]) -> None:
        def having(*findings: str) -> list[str]:
            return [each.name for each in columns if each.findings.keys() & findings]

        self._has_target = context.target is not None
        self._urls, self._addresses = having(URLS), having(ADDRESSES)
        self._texts = having(URLS, FREE_TEXT)
        self.columns = having(URLS, FREE_TEXT, ADDRESSES)
        self.adds_categories = bool(self._urls or self._addresses)
        # The others serve as categories too.
        self.dropped = [
            name
            for name in self.columns
            if rarely_repeats(batch, name) or is_identifier(batch, name)
        ]

    def steps(self) -> Iterator[Entry]:
        if self._addresses:
            why = "A new address may lie in a network that is known."
            yield Entry("derive", {"method": "ip", "columns": self._addresses}, why)
        if self._urls:
            why = (
                "URLs and domains have parts that new ones share. A domain or a host may help too."
            )
            parts = ["suffix", "path_depth", "query_count", "is_ip"]
            yield Entry("derive", {"method": "url", "columns": self._urls, "parts": parts}, why)
        if self._texts:
            why = "New texts share runs of characters with known ones. " + (
                "A linear model scores them, and a row's own label never affects its score."
                if self._has_target
                else "They are reduced to a few columns."
            )
            yield Entry("derive", {"method": "ngrams", "columns": self._texts}, why)
            why = "The length of a text and its mix of characters may say more."
            yield Entry("derive", {"method": "text", "columns": self._texts}, why)
        if self.dropped:
            why = "These rarely repeat, so the strings themselves are no longer needed."
            yield Entry("select", {"method": "drop", "columns": self.dropped}, why)
