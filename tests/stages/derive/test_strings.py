import ipaddress
import re
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import force_setattr

from fecli.data import arrow
from fecli.data.addresses import Addresses
from fecli.data.patterns import PatternError, check_pattern, named_groups
from fecli.data.urls import Urls
from fecli.pipeline.recipe import Recipe

URLS = {  # host, domain, suffix, port, path depth, query count, is_ip
    "https://u:p@WWW.Ex.co.uk:8443/a//b/?x=1&y#z&w": "www.ex.co.uk,ex.co.uk,co.uk,8443,2,2,0",
    "example.com.": "example.com,example.com,com,,0,0,0",
    "a.b.github.io/x?to=http://c.com/d": "a.b.github.io,b.github.io,github.io,,1,1,0",
    "http://bank.com@evil.net\\@bank.com": "evil.net,evil.net,net,,1,0,0",
    "www.city.kobe.jp": "www.city.kobe.jp,city.kobe.jp,kobe.jp,,0,0,0",
    "www.食狮.公司.cn": "www.食狮.公司.cn,食狮.公司.cn,公司.cn,,0,0,0",
    "a.b.xn--55qx5d.cn": "a.b.xn--55qx5d.cn,b.xn--55qx5d.cn,xn--55qx5d.cn,,0,0,0",
    "co.uk": "co.uk,,co.uk,,0,0,0",
    "intranet:81": "intranet,,,81,0,0,0",
    "10.1.2.3:80/x": "10.1.2.3,,,80,1,0,1",
    "http://[2001:DB8::1]:81/": "2001:db8::1,,,81,0,0,1",
    "fe80::1": "fe80::1,,,,0,0,1",
    "http://3232235777/": "3232235777,,,,0,0,1",
    "/img/a.png?v=2": ",,,,2,1,",
}
NOT_URLS = [
    "no url at all",
    "word",
    "3.14",
    "http://",
    "http://[::1",
    "a.com:99999",
    "a..b",
    "a@b.c",
]


def added(result, after=1):
    return [",".join(row[after:]) for row in result.rows[1:]]


def test_url_parts(fecli):
    result = fecli("derive -m url -c u --report report.json", {"u": [*URLS, *NOT_URLS]})
    assert added(result) == [*URLS.values()] + [",,,,,,"] * len(NOT_URLS)
    assert result.step["columns"]["u"]["invalid"] == len(NOT_URLS)
    assert "8 of the cells are not URLs" in result.err


@given(
    st.lists(
        st.from_regex(
            r"https?://([a-z]{1,3}(:[a-z]{1,3})?@)?([a-zA-Z][a-z0-9-]{0,4}\.){1,3}[a-z]{2,3}"
            r"(:[0-9]{1,4})?(/[a-z@:.]{0,3}){0,3}(\?[a-z=&/?]{0,6})?(#[a-z?/]{0,3})?",
            fullmatch=True,
        ),
        max_size=5,
    )
)
def test_urls_agree_with_urllib(texts):
    urls, wanted = Urls.of(texts), [urlsplit(text) for text in texts]
    assert urls.is_valid.all()
    assert urls.hosts.to_pylist() == [each.hostname for each in wanted]
    assert urls.paths.to_pylist() == [each.path for each in wanted]
    assert urls.queries.to_pylist() == [each.query for each in wanted]
    np.testing.assert_array_equal(urls.ports, np.array([each.port for each in wanted], float))


@given(st.lists(st.text("0125f.:[]%/@ 字") | st.ip_addresses().map(str) | st.text()))
def test_any_text_is_read_as_ipaddress_reads_it(texts):
    def version(text):
        try:
            is_bracketed = ":" in text and text[0] + text[-1] == "[]"
            address = ipaddress.ip_address(text[1:-1] if is_bracketed else text)
        except ValueError:
            return 0
        return (getattr(address, "ipv4_mapped", None) or address).version

    assert Addresses.of(arrow.texts(texts)).version.tolist() == list(map(version, texts))
    assert len(Urls.of(texts).is_valid) == len(texts)


def test_ip_parts_agree_with_ipaddress(fecli):
    rng = np.random.default_rng(0)
    texts = [str(ipaddress.ip_address(int(n))) for n in rng.integers(0, 2**32, 500)]
    texts += ["172.31.255.1", "172.32.0.0", "::1", "ff02::fb", "fd00:1:2:3::9", "2606:4700:a:b::1"]
    frame = fecli("derive -m ip", {"a": texts}).frame
    for row in frame.itertuples():
        a = ipaddress.ip_address(row.a)
        sizes = (24, 16) if a.version == 4 else (64, 48)
        networks = [str(ipaddress.ip_network((a, size), strict=False)) for size in sizes]
        assert row[2:] == (a.version, a.is_private, a.is_loopback, a.is_multicast, *networks)


def test_odd_addresses_are_counted_in_apply_too(fecli):
    fecli("derive -m ip -c a --save r.json", {"a": ["10.0.0.1"]})
    table = {"a": ["::ffff:10.0.0.1", "256.1.1.1", "010.0.0.1", "host", ""], "b": [1] * 5}
    result = fecli("apply --recipe r.json --report report.json", table)
    assert result.cells["a_net16"] == ["10.0.0.0/16", "", "", "", ""]
    assert result.step["columns"]["a"]["invalid"] == 3


def extract(fecli, pattern, texts, code=0):
    command = ["derive", "-m", "extract", "-c", "t", "--pattern", pattern, "--save", "r.json"]
    return fecli(command, {"t": texts}, code)


def test_extract_gives_numbers_as_numbers_and_codes_as_text(fecli):
    pattern = r"(GET|POST) (?P<size>\S+) (?P<hour>\d+)(h[(](?P<code>\d+)\))?"
    result = extract(fecli, pattern, ["GET 1.50 07h(007)", "POST - 11", "none"])
    assert result.rows[0] == ["t", "size", "hour", "code"]
    assert added(result) == ["1.5,7,007", ",11,", ",,"]
    assert "1 of the cells do not match" in result.err
    assert added(fecli("apply --recipe r.json", {"t": ["GET big 3h(12)"]})) == [",3,12"]


@pytest.mark.parametrize(
    ("pattern", "named"),
    [
        (r"(\d+)", "no named group"),
        (r"\d+", "no named group"),
        (r"(?P<a>.)\1", "RE2"),
        (r"(?P<a>.)(?P<a>.)", "name"),
        (r"(?P<a>\C)", "Use a dot"),
        ("(?P<a>((a{100}){100}){100})", "not valid"),
    ],
)
def test_a_bad_pattern_is_explained(fecli, pattern, named):
    assert named in extract(fecli, pattern, ["a"], code=2).err


def test_a_pattern_that_would_backtrack_for_ever_ends(fecli):
    assert added(extract(fecli, "^(?P<a>(a+)+)$", ["a" * 5000 + "!", "aa"])) == ["", "aa"]


def test_a_recipes_pattern_is_checked_too(fecli, write):
    extract(fecli, "(?P<a>.)", ["a"])
    recipe = Recipe.load("r.json")
    force_setattr(recipe.steps[0].learned.columns["t"], "pattern", r"(?P<a>.)\1")
    write("r.json", recipe.encode())
    assert "RE2" in fecli("apply --recipe r.json", {"t": ["a"]}, code=1).err


@given(st.lists(st.sampled_from([*"()ab|", r"\(", "[(]", "[]()]", r"[\](]", "(?:", r"\\"])))
def test_unnamed_groups_change_no_match(pieces):
    pattern, texts = f"(?P<all>(?:{''.join(pieces)}))", ["ab", "(a)", "b]\\(", "?:"]
    try:
        check_pattern(pattern)
    except PatternError:
        return
    wanted = [match and (match["all"] or "") for match in map(re.compile(pattern).search, texts)]
    assert named_groups(arrow.texts(texts), pattern)["all"].to_pylist() == wanted


def test_titanics_titles(fecli, data):
    command = ["derive", "-m", "extract", "-c", "Name", "--pattern", r", (?P<title>[^.]+)\."]
    titles = fecli([*command, str(data / "real/titanic.csv")]).frame.title.value_counts()
    assert titles[:4].to_dict() == {"Mr": 517, "Miss": 182, "Mrs": 125, "Master": 40}


def test_cross_keeps_every_combination_apart(fecli):
    table = {"a": ["x|y", "x", "", "x"], "b": ["z", "y|z", "z", ""], "n": [1, 2.5, 1, 1]}
    crossed = fecli("derive -m cross -c n,a,b", table).cells["n_x_a_x_b"]
    assert crossed == [r"1|x\|y|z", r"2.5|x|y\|z", "1||z", "1|x|"]
    assert "two or more" in fecli("derive -m cross -c a", table, code=2).err
    assert "target" in fecli("derive -m cross -c a,b -t b", table, code=2).err


def test_shares_and_runs_of_characters(fecli):
    parts = "vowel_share,capital_share,symbol_share,consonant_run"
    result = fecli(f"derive -m text -c t --parts {parts}", {"t": ["Éx-yz1 b", "qwrt", "字。"]})
    assert added(result) == ["0.125,0.125,0.125,2", "0,0,0,4", "0,0,0.5,0"]


@pytest.mark.parametrize("window", [1, 4, 1000])
def test_medians_agree_with_pandas(fecli, window):
    rng = np.random.default_rng(window)
    x = np.where(rng.random(300) < 0.2, np.nan, rng.integers(0, 40, 300))
    table = pd.DataFrame({"k": rng.choice(list("abc"), 300), "x": x})
    groups = table.groupby("k").x
    past = groups.transform(lambda s: s.rolling(window, min_periods=1, closed="left").median())
    result = fecli(f"derive -m window -c x --by k --window {window} --stats median", table)
    np.testing.assert_array_equal(result.numbers(f"x_median_{window}_by_k"), past)
    result = fecli("derive -m group -c x --by k --stats median --save r.json", table)
    np.testing.assert_array_equal(result.numbers("x_median_by_k"), groups.transform("median"))
    unseen = fecli("apply --recipe r.json", {"k": ["new"]})
    assert unseen.numbers("x_median_by_k")[0] == table.x.median()


def test_hexadecimal_ports_are_numbers_when_asked(fecli):
    command = ["derive", "-m", "formula", "--set", "next = port + 1", "--save", "r.json"]
    table = {"port": ["0x0050", *map(str, range(20))]}
    assert "--number port" in fecli(command, table, code=1).err
    assert fecli([*command, "--number", "port"], table).rows[1] == ["0x0050", "81"]
    assert fecli("apply --recipe r.json", {"port": ["0XC0A8"]}).cells["next"] == ["49321"]
