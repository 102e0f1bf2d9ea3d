"""The kind and the networks of IP addresses."""

from ipaddress import IPv6Address, ip_network
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np

from fecli.arrays import Mask
from fecli.data import MISSING, Batch, Categories, Context, Values, arrow
from fecli.data.addresses import Addresses
from fecli.options import option
from fecli.stages.columnwise import Columnwise
from fecli.stages.derive.strings import Parser, StringMethod, fit_parsers
from fecli.stages.method import Fit

Part = Literal["version", "private", "loopback", "multicast", "net24", "net16"]

# IANA's special ranges that are not globally reachable. `ipaddress` has them too, but its list
# changes with Python's version, and a recipe's values must not.
_PRIVATE = """
    0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
    192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4
    ::/127 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 3fff::/20 fc00::/7 fe80::/10
"""
_RANGES = {"private": _PRIVATE, "loopback": "127.0.0.0/8 ::1", "multicast": "224.0.0.0/4 ff00::/8"}
_PREFIXES = {"net24": {4: 24, 6: 64}, "net16": {4: 16, 6: 48}}


class AddressParser(Parser, frozen=True):
    def parse(self, texts: list[str]) -> tuple[dict[str, Values], Mask]:
        addresses = Addresses.of(arrow.texts(texts))
        return {part: _part(addresses, part) for part in self.outputs}, addresses.version > 0


def _part(addresses: Addresses, part: str) -> Values:
    if part in _RANGES:
        return addresses.within(map(ip_network, _RANGES[part].split()))
    if part not in _PREFIXES:
        return addresses.version
    codes, names = np.full(len(addresses.version), MISSING, np.int32), list[str]()
    for version, bits in _PREFIXES[part].items():
        rows = addresses.version == version
        firsts = addresses.leading[rows] >> (64 - bits) << (64 - bits)
        networks, found = np.unique(firsts, return_inverse=True)
        codes[rows] = found + len(names)
        names += [f"{_spell(first, version)}/{bits}" for first in networks.tolist()]
    return Categories.of(codes, names)


def _spell(leading: int, version: int) -> str:
    if version == 6:
        return str(IPv6Address(leading << 64))
    return f"{leading >> 56}.{leading >> 48 & 255}.{leading >> 40 & 255}.0"


class AddressParsers(Columnwise[AddressParser], frozen=True, tag="ip-parts"):
    reads_verbatim = True


class Ip(StringMethod, frozen=True, tag="ip"):
    """NAME_version, NAME_private, NAME_loopback, NAME_multicast, NAME_net24 and NAME_net16.

    The networks are categories such as 10.1.2.0/24 and 10.1.0.0/16, or for IPv6 the /64 and the
    /48. Private means not reachable from the internet, so it includes loopback, link-local and
    documentation addresses. ::ffff:10.0.0.1 is read as 10.0.0.1.

    A cell that is not an address gives missing values, and is counted. Without -c it takes the
    columns that hold addresses.
    """

    weighting = "needless"
    string_kinds = ("address",)
    example = "flows.csv -t attack -c source"

    parts: Annotated[list[Part], option("The parts to add.")] = msgspec.field(
        default_factory=lambda: list(get_args(Part))
    )

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        context.refuse_target("--columns", columns)
        claim, parts = batch.name_set().claim, dict.fromkeys(self.parts)
        rules = {n: AddressParser({part: claim(f"{n}_{part}") for part in parts}) for n in columns}
        learned = AddressParsers(rules)
        return fit_parsers(learned, learned.apply(batch), "are not IP addresses")
