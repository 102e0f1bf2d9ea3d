"""IPv4 and IPv6 addresses, many at a time."""

import ipaddress
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fecli.arrays import Ints, Mask
from fecli.data import arrow
from fecli.data.arrow import Texts

Network: TypeAlias = ipaddress.IPv4Network | ipaddress.IPv6Network

_OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"  # a leading zero could mean octal
_IPV4 = rf"^({_OCTET}\.){{3}}{_OCTET}$"
_LIKE_IPV6 = r"^[\[0-9a-fA-F]*:[0-9a-fA-F]*:"


@dataclass(frozen=True)
class Addresses:
    """An IPv4 address written as IPv6, such as ::ffff:10.0.0.1, is the IPv4 address."""

    version: Ints  # 4, 6, or 0 for a text that is no address
    leading: NDArray[np.uint64]  # the first 64 bits, of which IPv4 fills 32
    trailing: NDArray[np.uint64]

    @classmethod
    def of(cls, texts: Texts) -> "Addresses":
        version, bits = np.zeros(len(texts), np.int8), np.zeros((2, len(texts)), np.uint64)
        rows = np.flatnonzero(arrow.matches(texts, _IPV4))
        octets = pc.split_pattern(arrow.pick(texts, rows), ".").flatten().cast(pa.uint8())
        version[rows] = 4
        bits[0, rows] = arrow.to_numpy(octets, np.uint8).view(">u4").astype(np.uint64) << 32
        for row in np.flatnonzero(arrow.matches(texts, _LIKE_IPV6)).tolist():
            with suppress(ValueError):
                text = texts[row].as_py()
                address = ipaddress.IPv6Address(text[1:-1] if text[0] + text[-1] == "[]" else text)
                plain = address.ipv4_mapped or address
                version[row], bits[:, row] = plain.version, _halves(plain)
        return cls(version, bits[0], bits[1])

    def within(self, networks: Iterable[Network]) -> Mask:
        inside = np.zeros(len(self.version), bool)
        for network in networks:
            first, mask = _halves(network.network_address), _halves(network.netmask)
            agrees = (self.leading & mask[0] == first[0]) & (self.trailing & mask[1] == first[1])
            inside |= agrees & (self.version == network.version)
        return inside


def _halves(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> tuple[int, int]:
    return divmod(int(address) << (128 - address.max_prefixlen), 1 << 64)
