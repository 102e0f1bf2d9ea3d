import numpy as np
import pandas as pd
import polars as pl

from benchmarks.case import case


def domains(rows, rng):
    """Names of two or three syllabic words, beside names drawn a letter at a time."""
    syllables = [c + v + e for c in "bcdfghlmnprstw" for v in "aeiou" for e in ["", "n", "r", "s"]]
    words = ["".join(rng.choice(syllables, rng.integers(1, 4))) for _ in range(5000)]
    letters = rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (rows, 14)).view("U14").ravel()
    spoken = np.strings.add(rng.choice(words, rows), rng.choice(words, rows))
    is_drawn = rng.random(rows) < 0.3
    suffixes = rng.choice([".com", ".net", ".org", ".co.uk"], rows)
    names = np.strings.add(np.where(is_drawn, letters, spoken), suffixes)
    return pl.DataFrame({"domain": names, "target": 1 * (is_drawn ^ (rng.random(rows) < 0.05))})


def requests(rows, rng):
    hosts = pl.Series(rng.choice(domains(20_000, rng)["domain"].to_numpy().astype(str), rows))
    page, user, a, b, c = (pl.Series(rng.integers(0, n, rows)) for n in [500, 999, 224, 40, 256])
    url = "https://www." + hosts + "/p/" + page.cast(str) + "?user=" + user.cast(str) + "&v=2"
    client = a.cast(str) + "." + b.cast(str) + ".7." + c.cast(str)
    return pl.DataFrame({"url": url, "client": client, "page": page, "user": user % 30})


def ranks_as_well(ours, report, theirs):
    from sklearn.metrics import roc_auc_score

    own, peer = (roc_auc_score(each.target, each.domain_ngrams) for each in (ours, theirs))
    return own > peer - 0.002


@case("derive -m ngrams -c domain -t target", 3, table=domains, rows=200_000, agree=ranks_as_well)
def derive_ngrams(frame):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_predict

    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), sublinear_tf=True, min_df=2)
    matrix = vectorizer.fit_transform(frame.domain)
    frame["domain_ngrams"] = cross_val_predict(Ridge(), matrix, frame.target, cv=5)
    Ridge().fit(matrix, frame.target)
    return frame


@case(r"derive -m extract -c url --pattern '//(?P<site>[^/]+).*user=(?P<n>\d+)'", 2, table=requests)
def derive_extract(frame):
    found = frame.url.str.extract(r"//(?P<site>[^/]+).*user=(?P<n>\d+)")
    return frame.assign(site=found.site, n=pd.to_numeric(found.n))


@case("derive -m url -c url", 2, table=requests, rows=200_000)
def derive_url(frame):
    from urllib.parse import urlsplit

    from publicsuffixlist import PublicSuffixList

    suffixes, urls = PublicSuffixList(), [urlsplit(url) for url in frame.url]
    hosts = frame["url_host"] = pd.Series([url.hostname for url in urls])
    frame["url_domain"] = hosts.map({h: suffixes.privatesuffix(h) for h in hosts.unique()})
    frame["url_suffix"] = hosts.map({h: suffixes.publicsuffix(h) for h in hosts.unique()})
    frame["url_port"] = pd.Series([url.port for url in urls], dtype=float)
    frame["url_path_depth"] = [sum(map(bool, url.path.split("/"))) for url in urls]
    frame["url_query_count"] = [sum(map(bool, url.query.split("&"))) for url in urls]
    frame["url_is_ip"] = hosts.str.fullmatch(r"[\d.]+|.*:.*").astype(int)
    return frame


@case("derive -m ip -c client", 2, table=requests, rows=200_000)
def derive_ip(frame):
    from ipaddress import ip_address

    addresses = frame.client.map({text: ip_address(text) for text in frame.client.unique()})
    frame["client_version"] = [each.version for each in addresses]
    for part in ("private", "loopback", "multicast"):
        frame[f"client_{part}"] = [int(getattr(each, f"is_{part}")) for each in addresses]
    frame["client_net24"] = frame.client.str.replace(r"\d+$", "0/24", regex=True)
    frame["client_net16"] = frame.client.str.replace(r"\d+\.\d+$", "0.0/16", regex=True)
    return frame


@case("derive -m cross -c page,user", 2, table=requests)
def derive_cross(frame):
    frame["page_x_user"] = frame.page.astype(str) + "|" + frame.user.astype(str)
    return frame
