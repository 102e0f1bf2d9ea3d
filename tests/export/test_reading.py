"""The query reads a table's cells as `apply` reads a file's."""

import re
import unicodedata
from datetime import datetime

import pyarrow as pa
import pytest

from tests.engines import ENGINES, as_table, check_query, text_of

NAMES = ["it's", 'a "b"', "back\\slash\\", "-- c", "/* d", "e */", "`f`", "$$", "%s {0}", "g\nh"]
NAMES += ["x'); DROP TABLE t; --", "\\'", "select", "a|b", "城市", "É", "k;l", ":m", "😀"]
CATEGORIES = [*NAMES, "i\rj", "${spark.app.name}", "__SENTINEL__LB__"]


def query(fecli, dialect):
    return fecli(f"export --recipe recipe.json --from t --dialect {dialect}").out


@pytest.mark.parametrize(
    ("step", "names", "cells"),
    [
        ("encode -m label", ["c"], CATEGORIES),
        ("encode -m onehot", ["c"], NAMES),
        ("impute -m mode", NAMES, ["a"]),
    ],
)
def test_hostile_names_and_categories_stay_text(fecli, step, names, cells):
    columns = {name: [*cells, *cells, name, name, name, ""] for name in names}
    table = text_of(columns | {"row": range(2 * len(cells) + 4)})
    fecli(f"{step} --save recipe.json", table)
    check_query(fecli, table)


def test_hostile_classes_stay_text(fecli):
    table = text_of({"x": [at % 19 + 0.5 for at in range(76)], "y": NAMES * 4})
    fecli("evaluate -t y --model tree --folds 2 --save recipe.json", table)
    check_query(fecli, table, "--predict")


def test_names_that_differ_in_case_or_are_the_query_s_own(fecli):
    table = text_of({"source": ["a", "A", "b"] * 2, "x_1": [1, 2, 3] * 2, "inputs": [4, 5, 7] * 2})
    fecli("encode -m onehot --save recipe.json", table)
    check_query(fecli, table)


@pytest.mark.parametrize(
    ("known", "new"),
    [
        (
            ["tcp", "UDP", "Café"],
            ["TCP", "udp.", "ｔｃｐ", "CAFÉ", " café ", "Ｕｄｐ", "tc", "tCp"],
        ),
        (["Café", "cafe"], [unicodedata.normalize("NFD", "Café"), "CAFE", "\u3000cafe\xa0"]),
        (["Foo", "FOO", "bar", "bar."], ["foo", "Foo", "FOO", "BAR", "bar.", "Foo."]),
        (["yes", "no"], ["Y", "TRUE", "0", "1.0", "f", "maybe"]),
        (["T", "A", "C", "G"], ["true", "t", "yes"]),
        (["2024-01-05", "x"], ["2024-01-05 00:00:00", "2024-01-05 00:00:01"]),
        ([f"host{at}" for at in range(250)] + ["HOST7"], ["HOST8", "Host7", "HOST7", "host9."]),
        (["US", "NA", "DE", "FR", "GB"], ["NA", "na", "N/A", "us"]),
    ],
)
def test_other_spellings_mean_what_they_do_in_apply(fecli, known, new):
    fecli("encode -m label -c c --text c --save recipe.json", text_of({"c": known * 2}))
    check_query(fecli, text_of({"c": known + new, "other": known + new}), "", "--names c,other")


def test_markers_are_missing_and_untouched_cells_keep_their_text(fecli):
    table = text_of(
        {
            "x": [1, -1, 2, "-1.0", 7, "NA", "inf"],
            "word": [3, "unknown", 4, " ? ", 5, "", 6],
            "c": ["a", "unknown", " a ", "?", "b", "-1", "NULL"],
            "left": ["-1", "unknown", "NA", "007", " z", "", "2.50"],
        }
    )
    fecli("impute -c x,word,c --indicator --na -1 --na unknown --save recipe.json", table)
    check_query(fecli, table)


def test_nan_and_infinity_are_missing(fecli):
    fecli("impute --save recipe.json", "x,y\n1,1\n2,1\n4,1\n")
    check_query(fecli, "x,y\nnan,1\ninf,1\n-inf,1\n3,1\n")


def test_booleans_may_be_words(fecli):
    fecli("scale -c x --save recipe.json", "x\n1\n0\n1\n")
    check_query(fecli, "x\nTRUE\nfalse\n1\n")


def test_a_column_that_was_empty_takes_its_fill(fecli):
    for value, cell in (("5", "2"), ("none", "a")):
        fecli(f"impute -m constant --value {value} -c x --save recipe.json", "x,y\n,1\n,2\n")
        check_query(fecli, f"x,y\n,1\n{cell},2\n")


@pytest.mark.parametrize(
    ("step", "new", "message"),
    [
        ("scale -c x", "x,c\nten,a\n", "ten"),
        ("encode -m label -c c --unseen error", "x,c\n1,zebra\n", "training rows: zebra"),
        ("encode -m onehot -c x --unseen error", "x,c\n9,a\n", "training rows: 9"),
    ],
)
def test_the_query_stops_where_apply_does(fecli, step, new, message):
    fecli(f"{step} --save recipe.json", "x,c\n1,a\n2,b\n")
    check_query(fecli, "x,c\n1,a\n,b\n2,\n")
    fecli("apply --recipe recipe.json", new, code=1)
    for dialect, run in ENGINES.items():
        with pytest.raises(Exception, match=re.escape(message)):
            run(query(fecli, dialect), as_table(new, ["x"]))


def test_an_absent_column_is_an_error_in_every_engine(fecli):
    fecli("encode -m label --save recipe.json", "c\na\nb\n")
    for dialect, run in ENGINES.items():
        with pytest.raises(Exception, match=r"(?i)column"):
            run(query(fecli, dialect), as_table("other\na\n"))


PARTS = "--parts year,quarter,month,day,weekday,hour,minute,weekend,days"
MOMENTS = [datetime(2024, 2, 29, 23, 59, 59), datetime(1999, 12, 31), datetime(2000, 3, 1, 12, 5)]
MOMENTS += [datetime(2025, 3, 30, 1, 0), datetime(2025, 3, 30, 0, 59), datetime(2025, 1, 13, 0, 30)]


@pytest.mark.parametrize(
    ("pattern", "flags"),
    [
        ("%Y-%m-%d", ""),
        ("%Y-%m-%dT%H:%M:%S.250-05:30", ""),
        ("%Y-%m-%dT%H:%MZ", "--timezone Europe/Berlin"),
        ("%Y-%m-%d %H:%M:%S -0800", "--timezone Asia/Kolkata"),
        ("%-m/%-d/%Y %-I:%M %p", ""),
        ("%d.%m.%y %H:%M", ""),
        ("%b %d, %Y", ""),
        ("%d/%b/%Y:%H:%M:%S +0200", ""),
        ("%Y年%m月%d日", ""),
        ("%Y%m%d", ""),
        ("%Y%m%d%H%M", ""),
        ("%Y-%m", ""),
        ("%H:%M", ""),
        ("%s", "--timezone America/New_York"),
        ("%s123", ""),
    ],
)
def test_dates(fecli, pattern, flags):
    cells = [each.strftime(pattern) for each in MOMENTS] + [""]
    table = text_of({"when": cells, "row": range(len(cells))})
    parts = "" if pattern == "%H:%M" else PARTS
    fecli(f"derive -m date -c when {parts} {flags} --save recipe.json", table)
    check_query(fecli, table)


def test_dates_may_be_timestamps_or_a_spreadsheet_s_days(fecli):
    moments = [*MOMENTS, datetime(1900, 2, 28, 3), datetime(1969, 12, 31, 23, 59)]
    learn = f"derive -m date -c when {PARTS} --save recipe.json"
    fecli(learn, text_of({"when": [each.strftime("%d/%m/%Y %H:%M") for each in moments]}))
    check_query(fecli, text_of({"when": moments}), table=pa.table({"when": moments}))
    days = text_of({"when": [45351.3333333333, 36526, 45000.999]})
    fecli(f"{learn} --date-format spreadsheet", days)
    check_query(fecli, days)
