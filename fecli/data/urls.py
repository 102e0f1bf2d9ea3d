"""URLs and domain names, many at a time. Nothing is looked up on the network."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np
import pyarrow.compute as pc

from fecli.arrays import Floats, Mask
from fecli.data import arrow
from fecli.data.addresses import Addresses
from fecli.data.arrow import Texts

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

# As in a browser, a backslash ends the host, and the last @ before it ends the user's name.
_URL = (
    r"(?s)^(?:(?P<scheme>(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//)(?:[^/\\?#]*@)?)?"
    r"(?P<host>\[[^\]/]+\]|[^/\\?#:@]*)(?::(?P<port>\d{0,5}))?"
    r"(?P<path>[/\\][^?#]*)?(?:\?(?P<query>[^#]*))?(?:#.*)?$"
)
_LABEL = r"[^\x00-,./:-@\[-^`{-\x7f\pZ]+"  # letters of any script, digits, - and _
_NAME = rf"^(\*\.)?({_LABEL}\.)*{_LABEL}$"
_NUMBER_LAST = r"(^|\.)\d+$"
# http://3232235777/ and http://0xc0.0xa8.1.1/ are ways to hide an address.
_NUMERIC_HOST = r"^(0x[0-9a-f]+|\d+)(\.(0x[0-9a-f]+|\d+)){0,3}$"
_MOST_PORT = 65_535


class Urls(NamedTuple):
    """The other fields mean nothing for a text that is not valid."""

    is_valid: Mask
    has_scheme: Mask
    hosts: Texts  # in lower case; empty for a path alone, as a web server logs it
    is_address: Mask
    ports: Floats
    paths: Texts
    queries: Texts

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Urls":
        """A host with no scheme needs a dot or a port, or else any word would be a URL."""
        array = arrow.texts(texts)
        schemes, hosts, ports, paths, queries = (
            each.fill_null(arrow.text("")) for each in pc.extract_regex(array, _URL).flatten()
        )
        hosts = pc.if_else(arrow.from_numpy(Addresses.of(array).version > 0), array, hosts)
        hosts = pc.utf8_rtrim(pc.utf8_trim(pc.utf8_lower(hosts), "[]"), ".")
        has_scheme, has_host, has_port = (arrow.lengths(a) > 0 for a in (schemes, hosts, ports))
        numbers = arrow.to_numpy(arrow.blank(ports, ~has_port).cast("float64"), np.float64, np.nan)
        is_address = Addresses.of(hosts).version > 0
        is_address |= has_scheme & arrow.matches(hosts, _NUMERIC_HOST)
        is_name = arrow.matches(hosts, _NAME) & ~arrow.matches(hosts, _NUMBER_LAST)
        is_name &= has_scheme | has_port | arrow.matches(hosts, r"\.|^localhost$")
        is_path = ~has_host & ~has_port & (arrow.first_bytes(paths) == ord("/"))
        is_valid = (is_address | is_name | is_path) & ~(numbers > _MOST_PORT)
        return cls(is_valid, has_scheme, hosts, is_address, numbers, paths, queries)


class SuffixList(msgspec.Struct, frozen=True, dict=True):
    """The public suffix list. A recipe holds it, so that a newer list changes no learned domain."""

    rules: str  # between spaces

    @staticmethod
    @cache
    def packaged() -> "SuffixList":
        from publicsuffixlist import PSLFILE

        lines = Path(PSLFILE).read_text("utf-8").splitlines()
        return SuffixList(" ".join(line for line in lines if line and not line.startswith("//")))

    def labels(self, host: str, accept_unknown: bool = True) -> int:
        """How many of the host's last labels are its suffix. One, if no rule says."""
        suffix = self._list.publicsuffix(_decoded(host) if "xn--" in host else host, accept_unknown)
        return suffix.count(".") + 1 if suffix else 0

    @cached_property
    def _list(self) -> "PublicSuffixList":
        from publicsuffixlist import PublicSuffixList

        return PublicSuffixList(self.rules.split(), accept_encoded_idn=False)


def _decoded(host: str) -> str:
    """The list spells international suffixes in their own scripts."""
    labels = host.split(".")
    for at, label in enumerate(labels):
        with suppress(UnicodeError):
            if label.startswith("xn--") and len(label) < 64:
                labels[at] = label[4:].encode().decode("punycode")
    return ".".join(labels)
