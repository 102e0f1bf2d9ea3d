import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from fecli.charts import scores
from fecli.charts.catalogue import CHARTS
from fecli.charts.fonts import fonts_for

ODD, CHINESE = "<b>$x_{$[/red]", "翅膀的长度"
TABLE = {ODD: [*range(19), None], CHINESE: [*range(19), 99], "\x1b": [1, 2] * 10}
MODEL = "evaluate flows.csv -t attack --exclude time --model tree --folds 3"
# A command, and for each chart of its report a text that the chart must show.
SOURCES = {
    "profile flows.csv -t attack": {"missing": "4.58%", "histogram": "packets"},
    "outliers -m iqr flows.csv -c duration": {"box": "115"},
    "outliers clusters.csv -m knn": {"histogram": "outlier_score"},
    "bin flows.csv -t attack -m mdlp -c packets": {"bins": "< 10.5"},
    "select flows.csv -t attack": {"importance": "bytes_in"},
    "reduce clusters.csv -t kind": {"scree": "3 kept", "projection": "server"},
    "reduce scored.csv -m lda -t label -c p,p_old": {"projection": "ld1"},
    "evaluate scored.csv -t label --score p --score p_old": {
        "confusion": "313",
        "roc": "p_old (AUC 0.774)",
        "precision-recall": "p_old",
        "calibration": "perfect",
    },
    "evaluate scored.csv -t amount --prediction forecast": {"residuals": "no bias"},
    "evaluate clusters.csv --cluster cluster": {"silhouette": "silhouette (mean 0.558)"},
    f"{MODEL} --learning-curve": {"folds": "baseline", "learning-curve": "training rows"},
    MODEL: {"effects": "mean score_1"},
    f"{MODEL} --by protocol": {"segments": "udp"},
    f"{MODEL} --sweep max_depth=1,4 --bias-variance": {"complexity": "variance"},
    "auto scored.csv -t label --effort quick --into .": {"search": "baseline"},
    "apply flows.csv --recipe recipe.json": {"drift": "bytes_in"},
}


def texts(svg):
    return {each.text for each in ElementTree.fromstring(svg).findall(".//{*}text")}


@pytest.fixture
def report(fecli):
    fecli("profile --report report.json", TABLE)
    return Path("report.json")


def test_every_chart_is_tested():
    assert {name for charts in SOURCES.values() for name in charts} == set(CHARTS)


@pytest.mark.parametrize("line", SOURCES)
def test_charts_show_their_data_and_are_on_the_page(fecli, samples, line):
    fecli("scale flows.csv --save recipe.json")
    fecli(f"{line} -v" if "--into" in line else f"{line} --report report.json -v")
    page = fecli("report report.json").out
    for chart, text in SOURCES[line].items():
        assert text in texts(fecli(f"report report.json --chart {chart}").out)
        assert f'data-chart="{chart}"' in page
    assert not re.search(r'https?:|src=|href="(?!#|data:)|url\((?!#)', page)


def test_names_stay_text_and_output_is_repeatable(fecli, report):
    svg, page = (fecli(f"report report.json {flag}").out for flag in ("--chart box", ""))
    assert {ODD, CHINESE, "\\x1b"} <= texts(svg)
    assert html.escape(ODD) in page
    assert ODD not in page
    assert page == fecli("report", report.read_bytes()).out


def test_png_has_chinese_glyphs_or_says_that_it_lacks_them(fecli, report):
    result = fecli("report report.json --chart box -o box.png")
    assert Path("box.png").read_bytes().startswith(b"\x89PNG")
    assert ("no installed font" in result.err) == bool(fonts_for(CHINESE)[1])
    assert fonts_for("a\U0010fffd") == (["DejaVu Sans"], "\U0010fffd")


def test_columns_narrow_a_chart(fecli, report):
    shown = texts(fecli(f"report report.json --chart histogram -c {CHINESE}").out)
    assert CHINESE in shown
    assert ODD not in shown


def test_rare_classes_are_pooled_without_losing_a_row():
    confusion = {"labels": list("abc"), "matrix": [[1, 0, 1], [2, 9, 0], [0, 3, 1]]}
    assert scores.pooled(confusion, 2) == (["b", "(2 others)"], [[9, 2], [3, 3]])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "cut off"),
        (lambda text: "[1, 2]", "not a report"),
        (lambda text: text.replace('"format": 2', '"format": 99'), "Upgrade fecli"),
        (lambda text: json.dumps(json.loads(text) | {"columns": {"a": 1}}), "damaged"),
        (lambda text: '{"format": 1, "checksum": "0"}', "a recipe"),
    ],
)
def test_bad_reports(fecli, report, spoil, message):
    report.write_text(spoil(report.read_text(encoding="utf-8")), encoding="utf-8")
    assert message in fecli("report report.json -o page.html", code=1).err
    assert not Path("page.html").exists()


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        ("--chart roc -o x.png", 1, "It can give 'missing', 'box', 'histogram'"),
        ("--chart bxo -o x.png", 2, "Did you mean 'box'?"),
        ("-o x.png", 2, "--chart"),
        ("--chart box -o x.html", 2, ".png or .svg"),
        ("-o report.json", 2, ".html"),
        ("--require 'rows>20' -o x.html", 3, "rows is 20"),
    ],
)
def test_bad_requests(fecli, report, flags, code, message):
    assert message in fecli(f"report report.json {flags}", code=code).err
    assert [path.name for path in Path().iterdir()] == ["report.json"]


PHONE = """<iframe src="page.html" style="width: 360px; height: 700px; border: 0"></iframe>
<script>onload = () => {
  const page = frames[0].document, filter = page.querySelector("input");
  filter.value = "<b>$x";
  filter.dispatchEvent(new Event("input", {bubbles: true}));
  const rows = filter.nextElementSibling.querySelectorAll("tbody tr:not([hidden]) th");
  document.body.textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    headline: page.querySelector("h1").textContent,
    found: [...rows].map(cell => cell.innerText.trim()),
    charts: [...page.querySelectorAll("figure > svg")].map(each => each.clientWidth),
  });
}</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_a_wide_table_fits_a_phone_in_a_real_browser(fecli, tmp_path):
    noise = np.random.default_rng(0).normal(size=(2000, 20)).round(2)
    wide = {f"{'long_name_' * 6}{index}": values for index, values in enumerate(noise)}
    fecli("profile --report report.json", wide | TABLE)
    fecli("report report.json -o page.html")
    Path("phone.html").write_text(PHONE)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'browser'}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags, "--dump-dom", (tmp_path / "phone.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=180).stdout
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert seen["overflow"] == 0
    assert seen["headline"].endswith("of 2,003 columns")
    assert seen["found"] == [ODD]
    assert seen["charts"]
    assert all(280 < width < 360 for width in seen["charts"])


def test_a_report_saved_with_a_byte_order_mark_is_drawn(fecli):
    report = fecli("scale -o out.csv --report -", "a\n1\n2\n").out
    assert fecli("report", "\ufeff" + report).out == fecli("report", report).out
