import ipaddress
import random

import pandas as pd
import pytest

LOOKUP = "derive -m lookup --table t.csv --key k"


def test_it_is_a_left_join(fecli, write):
    table = pd.DataFrame({"k": ["007", "7", "b", None], "zone": ["x", None, "y", "z"], "n": 1.5})
    rows = pd.DataFrame({"k": ["7", "B", "007", None, "b", "b"], "own": range(6)})
    write("t.csv", table)
    wanted = rows.merge(table.dropna(subset="k"), how="left").to_csv(index=False)
    result = fecli(f"{LOOKUP} --report report.json", rows)
    assert result.out == wanted
    assert result.step["unmatched"] == 1


def test_the_longest_prefix_wins_as_in_brute_force(fecli, write):
    rng = random.Random(0)

    def address():
        """Few bits vary, so that networks nest."""
        if rng.random() < 0.5:
            return ipaddress.IPv4Address(rng.getrandbits(32) & 0x81018103)
        return ipaddress.IPv6Address(rng.getrandbits(128) & (0x21 << 120 | 3 << 63 | 0x101))

    drawn = [address() for _ in range(150)]
    networks = {ipaddress.ip_network((a, rng.randint(1, a.max_prefixlen)), False) for a in drawn}
    networks = sorted(networks | set(map(ipaddress.ip_network, drawn[:9])), key=str)
    write("t.csv", {"k": networks, "found": networks})
    asked = [address() for _ in range(400)]
    holders = [[each for each in networks if one in each] for one in asked]
    wanted = [str(max(each, key=lambda n: n.prefixlen, default="")) for each in holders]
    assert fecli(LOOKUP, {"k": [each.exploded for each in asked]}).cells["found"] == wanted


def test_a_list_may_mix_names_addresses_and_networks(fecli, write):
    write("t.csv", "k\nbad.example\n10.0.0.9/255.255.0.0\n2001:db8::1\n10.9.9.9/login\n")
    rows = {"k": ["bad.example", "10.0.200.1", "::ffff:10.0.0.1", "2001:DB8:0::1", "10.9.9.9", "x"]}
    assert fecli(LOOKUP, rows).cells["k_found"] == ["1", "1", "1", "1", "0", "0"]


@pytest.mark.parametrize("keys", [["a", "b", "a"], ["10.0.0.0/8", "b", "10.1.0.0/8"]])
def test_a_repeated_key_is_an_error_with_both_lines(fecli, write, keys):
    write("t.csv", {"k": keys, "v": [1, 2, 3]})
    error = fecli(LOOKUP, {"k": ["b"]}, code=1).err
    assert "line 4" in error
    assert "line 2" in error


def test_a_wrong_prefix_length_is_an_error(fecli, write):
    write("t.csv", "k\n10.0.0.0/33\n")
    assert "10.0.0.0/33" in fecli(LOOKUP, {"k": ["b"]}, code=1).err


def test_no_column_is_overwritten_and_no_label_comes_in(fecli, write):
    write("t.csv", {"k": ["a"], "v": [9], "y": [1]})
    got = fecli(f"{LOOKUP} -t y --indicator", {"k": ["a", "b"], "v": [1, 2], "y": [1, 0]})
    assert got.out == "k,v,y,v_2,k_found\na,1,1,9,1\nb,2,0,,0\n"


def test_keys_that_never_match_are_warned_of(fecli, write):
    write("t.csv", {"k": ["007"], "v": [1]})
    assert "spell their keys" in fecli(LOOKUP, {"k": [7, 8]}).err
    assert not fecli(LOOKUP, {"k": ["x"] * 200 + ["007"]}).err
