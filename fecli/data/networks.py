"""Many networks at once, in which an address finds the narrowest one that holds it."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Ints
from fecli.data import arrow
from fecli.data.addresses import Addresses
from fecli.errors import DataError, quote

_LIKE_NETWORK = r"^[0-9a-fA-F.:]+/[0-9.]+$"


@dataclass(frozen=True)
class _Block:
    """The networks of one version and prefix length, in order."""

    version: int
    length: int
    prefixes: NDArray[Any]
    positions: Ints  # among the texts


class Networks:
    """The texts that are networks. An address is a network of one, and host bits are ignored."""

    def __init__(self, texts: Sequence[str]) -> None:
        cells = arrow.texts(texts)
        slashed = np.flatnonzero(arrow.matches(cells, _LIKE_NETWORK)).tolist()
        bare = list(texts)
        for at in slashed:
            bare[at] = texts[at].partition("/")[0]
        addresses = Addresses.of(arrow.texts(bare) if slashed else cells)
        lengths = np.where(addresses.version == 4, 32, 128)
        for at in slashed:
            if addresses.version[at]:
                lengths[at] = _prefix_length(texts[at], int(addresses.version[at]))
        self._blocks = []
        kinds = np.where(addresses.version > 0, lengths * 8 + addresses.version, 0)
        for kind in np.unique(kinds[kinds > 0]).tolist():
            length, version = divmod(kind, 8)
            positions = np.flatnonzero(kinds == kind)
            prefixes = _prefixes(addresses, positions, length)
            order = prefixes.argsort(kind="stable")
            self._blocks.append(_Block(version, length, prefixes[order], positions[order]))

    def __bool__(self) -> bool:
        return bool(self._blocks)

    def twins(self) -> tuple[int, int] | None:
        """The positions of two texts that are one network."""
        for block in self._blocks:
            for at in np.flatnonzero(block.prefixes[1:] == block.prefixes[:-1]):
                return int(block.positions[at]), int(block.positions[at + 1])
        return None

    def find(self, texts: Sequence[str]) -> Ints:
        """For each text, the position of the longest prefix that it has, or -1."""
        addresses, found = Addresses.of(arrow.texts(texts)), np.full(len(texts), -1)
        for block in self._blocks:  # the longer prefixes come later, and overwrite
            rows = np.flatnonzero(addresses.version == block.version)
            prefixes = _prefixes(addresses, rows, block.length)
            places = block.prefixes.searchsorted(prefixes).clip(max=len(block.prefixes) - 1)
            is_inside = block.prefixes[places] == prefixes
            found[rows[is_inside]] = block.positions[places[is_inside]]
        return found


def _prefix_length(text: str, version: int) -> int:
    """The length may be written as a netmask, and an IPv4 network as IPv6."""
    address, _, suffix = text.partition("/")
    try:
        length = int(suffix) if suffix.isdigit() else ipaddress.ip_network(text, False).prefixlen
    except ValueError:
        length = -1
    length -= 96 * (version == 4 and ":" in address)
    if not 0 <= length <= (32 if version == 4 else 128):
        raise DataError(f"{quote(text)} is not a network. Fix its prefix length.")
    return length


def _prefixes(addresses: Addresses, rows: Ints, length: int) -> NDArray[Any]:
    """The first bits of each address, as a value that sorts."""
    if length <= 64:
        return addresses.leading[rows] >> np.uint64(64 - length)
    halves = addresses.leading[rows], addresses.trailing[rows] >> np.uint64(128 - length)
    return np.stack(halves, axis=1).astype(">u8").view("S16").ravel()
