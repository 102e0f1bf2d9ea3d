"""The functions of formulas that read text. Each works on the distinct values."""

from collections.abc import Callable
from ipaddress import ip_network

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Categories, arrow, distinct_codes
from fecli.data.addresses import Addresses, Network
from fecli.errors import quote


def lower(text: Categories) -> Categories:
    return Categories.of(text.codes, [name.lower() for name in text.names])


def length(text: Categories) -> Floats:
    return np.array([*map(len, text.names), np.nan]).take(text.codes)


def concat(left: Categories, right: Categories) -> Categories:
    codes, firsts, seconds = _pairs(left, right)
    return Categories.of(codes, list(map(str.__add__, firsts, seconds)))


def pairwise(test: Callable[[str, str], bool]) -> Callable[[Categories, Categories], Floats]:
    def tested(left: Categories, right: Categories) -> Floats:
        codes, firsts, seconds = _pairs(left, right)
        return np.array([*map(test, firsts, seconds), np.nan]).take(codes)

    return tested


def matches(text: Categories, pattern: Categories) -> Floats:
    """The pattern is a constant."""
    found = arrow.matches(arrow.texts(text.names), pattern.names[0])
    return np.append(found, np.nan).take(text.codes)


def in_network(text: Categories, network: Categories) -> Floats:
    """The network is a constant. A text that is no address gives a missing value."""
    addresses = Addresses.of(arrow.texts(text.names))
    inside = addresses.within([read_network(network.names[0])])
    return np.append(np.where(addresses.version > 0, inside, np.nan), np.nan).take(text.codes)


def read_network(text: str) -> Network:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        raise ValueError(f"{quote(text)} is not a network. Write one as '10.0.0.0/8'.") from None


def _pairs(left: Categories, right: Categories) -> tuple[Ints, list[str], list[str]]:
    """Each row's position among the distinct pairs, and their first and second texts."""
    size = max(len(right.names), 1)
    numbers = np.where(left.missing | right.missing, np.nan, left.codes * float(size) + right.codes)
    pairs, codes = distinct_codes(numbers)
    firsts, seconds = (each.tolist() for each in np.divmod(pairs.astype(np.int64), size))
    return codes, [left.names[at] for at in firsts], [right.names[at] for at in seconds]
