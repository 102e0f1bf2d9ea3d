"""The parts of URLs and domain names."""

from typing import Annotated, Literal, get_args

import msgspec
import numpy as np
import pyarrow.compute as pc

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Categories, Context, Values, arrow
from fecli.data.arrow import Texts
from fecli.data.urls import SuffixList, Urls
from fecli.options import option
from fecli.stages.columnwise import Columnwise
from fecli.stages.derive.strings import Parser, StringMethod, as_categories, fit_parsers, for_rows
from fecli.stages.method import Fit

Part = Literal["host", "domain", "suffix", "port", "path_depth", "query_count", "is_ip"]


class UrlParser(Parser, frozen=True):
    suffixes: SuffixList

    def parse(self, texts: list[str]) -> tuple[dict[str, Values], Mask]:
        urls = Urls.of(texts)
        hosts = as_categories(arrow.blank(urls.hosts, ~urls.is_valid))
        named = Categories(np.where(urls.is_address, -1, hosts.codes), hosts.names).compact()
        domains, suffixes = [], []
        for host in named.names:
            size, labels = self.suffixes.labels(host), host.split(".")
            suffixes.append(".".join(labels[-size:]) if len(labels) > 1 else "")
            domains.append(".".join(labels[-size - 1 :]) if len(labels) > size else "")
        parts: dict[str, Values] = {
            "host": hosts,
            "domain": for_rows(as_categories(arrow.texts(domains)), named.codes),
            "suffix": for_rows(as_categories(arrow.texts(suffixes)), named.codes),
            "port": urls.ports,
            "path_depth": _count_pieces(pc.replace_substring(urls.paths, "\\", "/"), "/"),
            "query_count": _count_pieces(urls.queries, "&"),
            "is_ip": np.where(hosts.missing, np.nan, urls.is_address),
        }
        return parts, urls.is_valid


def _count_pieces(texts: Texts, separator: str) -> Floats:
    """Empty pieces do not count."""
    pieces = pc.split_pattern(texts, separator)
    owners = arrow.to_numpy(pc.list_parent_indices(pieces), np.int64)
    return np.bincount(owners, arrow.lengths(pieces.flatten()) > 0, len(texts)).astype(np.float64)


class UrlParsers(Columnwise[UrlParser], frozen=True, tag="url-parts"):
    reads_verbatim = True


class Url(StringMethod, frozen=True, tag="url"):
    """NAME_host, NAME_domain, NAME_suffix, NAME_port, NAME_path_depth, NAME_query_count and
    NAME_is_ip of each URL.

    It reads URLs, bare domains, and paths that begin with /. The domain and the suffix of
    www.example.co.uk are example.co.uk and co.uk, by the public suffix list, which comes with fecli
    and is kept in the recipe. An IP address has neither. The port is missing unless it is written.
    Nothing is looked up on the network.

    A cell that is not a URL gives missing values, and is counted. Without -c it takes the columns
    that hold URLs or domains.
    """

    weighting = "needless"
    string_kinds = ("url",)
    example = "requests.csv -t attack -c url"

    parts: Annotated[list[Part], option("The parts to add.")] = msgspec.field(
        default_factory=lambda: list(get_args(Part))
    )

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        context.refuse_target("--columns", columns)
        claim, parts = batch.name_set().claim, dict.fromkeys(self.parts)
        rules = {
            name: UrlParser(
                {part: claim(f"{name}_{part}") for part in parts}, SuffixList.packaged()
            )
            for name in columns
        }
        learned = UrlParsers(rules)
        return fit_parsers(learned, learned.apply(batch), "are not URLs")
