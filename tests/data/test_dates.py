from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from fecli.data.batch import Batch
from fecli.data.dates import Clock
from fecli.data.read_options import ReadOptions
from fecli.errors import DataError, UsageError
from fecli.io.columns import ColumnReader
from fecli.io.table import Table

MOMENTS = [datetime(2024, 1, 31, 0, 5, 9, tzinfo=UTC), datetime(2023, 5, 2, 18, 30, 1, tzinfo=UTC)]


def read(path, **flags):
    table = Table([str(path)], ReadOptions(**flags))
    return Batch.of(ColumnReader(table, table.options, {}), table.names)


@pytest.fixture
def dates(write):
    def batch(*cells, **flags):
        return read(write("in.csv", {"when": cells, "n": range(len(cells))}), **flags)

    return batch


def seconds(batch, columns=("when",)):
    return Clock.find(batch, columns).seconds(batch).tolist()


def readings(batch):
    seconds = Clock.find(batch, ["when"]).readings(batch)
    return [str(each) for each in seconds.astype("M8[s]")]


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    "pattern",
    [
        *["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y"],
        *["%Y%m%d", "%B %d, %Y", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%d %H:%M"],
        *["%d/%m/%Y %H.%M.%S", "%m/%d/%Y %I:%M:%S %p", "%d/%b/%Y:%H:%M:%S %z", "%Y-%m"],
    ],
)
def test_formats(dates, pattern):
    texts = [moment.strftime(pattern) for moment in MOMENTS]
    wanted = [datetime.strptime(text, pattern).replace(tzinfo=UTC).timestamp() for text in texts]
    assert seconds(dates(*texts)) == wanted
    assert seconds(dates(*texts, date_format=pattern)) == wanted


def test_offsets_are_converted(dates):
    zoned = ["2024-01-31T02:05:09+02:00", "2024-01-30 18:35:09-0530"]
    assert seconds(dates(*zoned)) == [MOMENTS[0].timestamp()] * 2
    assert seconds(dates(*zoned, "2024-01-31 00:05:09")) == [MOMENTS[0].timestamp()] * 3


def test_missing_values_and_numbers(dates):
    assert np.isnan(seconds(dates("2024-01-31", "NA"))[1])
    assert seconds(dates(5, 2.5)) == [5, 2.5]


@pytest.mark.parametrize("cells", [("01/02/2024", "03/04/2024"), ("01/01/2024", "02/02/2024")])
def test_day_and_month_are_never_guessed(dates, cells):
    with pytest.raises(DataError, match="--date-format '%d/%m/%Y' or --date-format '%m/%d/%Y'"):
        seconds(dates(*cells))


@pytest.mark.parametrize("bad", ["2024-02-30", "2024-01-31 25:00", "soon", "31.01.2024"])
def test_a_bad_date_is_named(dates, bad):
    with pytest.raises(DataError, match=f"line 4, column 'when': '{bad}'"):
        seconds(dates("2024-01-30", "2024-01-31", bad))


def test_replay_takes_another_spelling_only_if_it_is_unambiguous(dates):
    clock = Clock.find(dates("31/01/2024"), ["when"])
    new = dates("01/02/2024", "2024-02-01", "1 Feb 2024")
    assert set(clock.seconds(new)) == {datetime(2024, 2, 1, tzinfo=UTC).timestamp()}
    for doubtful in ("01-02-2024", "01/31/2024"):
        with pytest.raises(DataError, match="--date-format"):
            clock.seconds(dates(doubtful))


def test_two_columns_are_joined(data):
    times = seconds(read(data / "real/AirQualityUCI.csv"), ["Date", "Time"])
    assert times[0] == datetime(2004, 3, 10, 18, tzinfo=UTC).timestamp()
    assert set(np.diff(times)) == {3600}


@pytest.mark.parametrize(
    ("cell", "pattern", "instant"),
    [
        ("1706707101", None, "2024-01-31T13:18:21"),
        ("1706707101.25", None, "2024-01-31T13:18:21.25"),
        ("1706707101250", None, "2024-01-31T13:18:21.25"),
        ("1706707101250000", None, "2024-01-31T13:18:21.25"),
        ("1706707101250000001", None, "2024-01-31T13:18:21.25"),
        ("202311", None, "2023-11-01"),
        ("2024013113", None, "2024-01-31T13:00"),
        ("202401311318", None, "2024-01-31T13:18"),
        ("20240131131821", None, "2024-01-31T13:18:21"),
        ("31JAN2024:13:18:21", None, "2024-01-31T13:18:21"),
        ("31OCT2024", None, "2024-10-31"),
        ("05:40", None, "1970-01-01T05:40"),
        ("5:40:10 PM", None, "1970-01-01T17:40:10"),
        ("Jan  3, 2024 13:18:21.123456789 CET", None, "2024-01-03T12:18:21.123457"),
        ("2024-07-01 13:18:21 PDT", None, "2024-07-01T20:18:21"),
        ("99/01/31", None, "1999-01-31"),
        ("2024-01-31 13:18:21", "%F %T", "2024-01-31T13:18:21"),
        ("2024-01-31", "%F", "2024-01-31"),
        ("Jan  3 13:18:21 CET 2024", "%b %e %T %Z %Y", "2024-01-03T12:18:21"),
        ("Jan 3 13:18:21 -0800 2024", "%b %e %T %z %Y", "2024-01-03T21:18:21"),
        ("2024-07-01 12:00 Europe/Paris", "%F %R %Z", "2024-07-01T10:00"),
        ("2024-01-31T13:18:21-08:00", "%FT%T%z", "2024-01-31T21:18:21"),
        ("2024-01-31T13:18:21Z", "%FT%T%z", "2024-01-31T13:18:21"),
        ("Jan 3 2024 13:18 GMT+0100", "%b %e %Y %R GMT%z", "2024-01-03T12:18"),
        ("86400", "%s", "1970-01-02"),
        ("-86400000", "unix-ms", "1969-12-31"),
        ("45383.3333333333", "spreadsheet", "2024-04-01T08:00"),
    ],
)
def test_spellings(dates, cell, pattern, instant):
    got, missing = seconds(dates(cell, "", date_format=pattern))
    assert got == pytest.approx(utc(instant), abs=1e-6, rel=0)
    assert np.isnan(missing)


@pytest.mark.parametrize("cells", [("24/01/31", "24/02/15"), ("31.01.24",), ("24-01-31",)])
def test_day_and_year_are_never_guessed(dates, cells):
    with pytest.raises(DataError, match=r"from the year.*--date-format '%y"):
        seconds(dates(*cells))


def test_the_century_is_never_guessed(dates):
    with pytest.raises(DataError, match=r"1955 or 2055.*--year-cutoff.*--date-format"):
        seconds(dates("3/15/55", "3/15/80"))
    assert seconds(dates("3/15/55", date_format="%m/%d/%y")) == [utc("2055-03-15")]
    wanted = [utc("1955-03-15"), utc("2029-03-15")]
    assert seconds(dates("3/15/55", "3/15/29", year_cutoff=1930)) == wanted
    assert seconds(dates("55 3 15", "29 3 15", year_cutoff=1930, date_format="%y %m %d")) == wanted


@pytest.mark.parametrize("word", ["now", "today"])
@pytest.mark.parametrize("pattern", ["%Y %m %d", "mixed"])
def test_the_present_is_no_date(dates, word, pattern):
    with pytest.raises(DataError, match=f"'{word}' is not a date"):
        seconds(dates("2024 01 31", word, date_format=pattern))


@pytest.mark.parametrize(
    ("cell", "pattern"),
    [
        ("2024-03-08T20:00:00-08:00", None),
        ("2024-03-08T20:00:00.000000-0800", None),
        ("2024-03-08 20:00-08", None),
        ("08/Mar/2024:20:00:00 -0800", None),
        ("Mar 8, 2024 8:00 PM PST", None),
        ("2024-03-08T20:00:00-08:00", "%Y-%m-%dT%H:%M:%S%z"),
        ("2024-03-08T20:00:00-08:00", "ISO8601"),
    ],
)
def test_readings_follow_the_written_clock_or_the_zone(dates, cell, pattern):
    assert readings(dates(cell, "", date_format=pattern)) == ["2024-03-08T20:00:00", "NaT"]
    tokyo = dates(cell, date_format=pattern, timezone="Asia/Tokyo")
    assert (readings(tokyo), seconds(tokyo)) == (["2024-03-09T13:00:00"], [utc("2024-03-09T04:00")])


@pytest.mark.parametrize("name", ["America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_zones_agree_with_zoneinfo(dates, name):
    zone = ZoneInfo(name)
    instants = np.random.default_rng(0).integers(4e8, 2.5e9, 3000).tolist()
    local = [datetime.fromtimestamp(each, zone).replace(tzinfo=None, fold=0) for each in instants]
    written = [each.isoformat() for each in local]
    assert readings(dates(*instants, timezone=name)) == written
    plain = dates(*written, timezone=name)
    assert readings(plain) == written
    assert seconds(plain) == [each.replace(tzinfo=zone).timestamp() for each in local]


def test_a_zone_name_with_several_meanings(dates):
    cell = "Jan 31, 2024 12:00:00 CST"
    for zone in (None, "Europe/Paris"):
        with pytest.raises(DataError, match=r"'CST'.*--timezone"):
            seconds(dates(cell, timezone=zone))
    for zone, hour in {"America/Chicago": "18", "Asia/Shanghai": "04", "+08:00": "04"}.items():
        assert seconds(dates(cell, timezone=zone)) == [utc(f"2024-01-31T{hour}:00")]
    with pytest.raises(UsageError, match="--timezone"):
        ReadOptions(timezone="Europe")


def test_replay_in_another_unix_unit(dates):
    clock = Clock.find(dates(1706707101000), ["when"])
    assert clock.seconds(dates(1706707101, 1706707101000000)).tolist() == [1706707101] * 2
    with pytest.raises(DataError, match=r"line 2.*--na"):
        clock.seconds(dates(0))


def test_parts_through_a_recipe(fecli):
    table = "at\n2024-03-08T20:00:00-08:00\n2024-03-09T01:00:00Z\n"
    for flags, hours in {"": ["20", "1"], "--timezone +01:00": ["5", "2"]}.items():
        assert fecli(f"derive -m date --save r.json {flags}", table).cells["at_hour"] == hours
        assert fecli("apply --recipe r.json", table).cells["at_hour"] == hours


def test_parts_of_format_1_stay_in_utc(dates):
    from msgspec import convert

    from fecli.stages.derive.date import Calendar

    stored = {"clock": {"columns": ["when"], "format": "%Y-%m-%d"}, "outputs": {"hour": "h"}}
    change = convert(stored, Calendar).apply(dates("2024-03-08T20:00:00-08:00"), "when")
    assert change.made_from["when"]["h"].tolist() == [4]


def test_unix_times_and_times_of_day_are_found(fecli):
    table = "ts,bytes,start,lap\n1379288667.7,1379288667,05:40,05:40\n"
    table += "1379288668.1,1379288668,23:10,45:10\n"
    cells = fecli("derive -m date --parts day,hour", table).cells
    made = {name: values for name, values in cells.items() if "_" in name}
    assert made == {"ts_day": ["15", "15"], "ts_hour": ["23", "23"], "start_hour": ["5", "23"]}


def test_months_are_interpolated_as_months(fecli):
    table = "m,x\n202311,10\n202312,\n202401,30\n"
    assert fecli("impute -m interpolate --time m", table).numbers("x")[1] == pytest.approx(
        19.84, 1e-3
    )


def test_a_window_asks_whether_numbers_are_days(fecli):
    line, table = "derive -m window --time d --window 1d", "d\n45383\n45384\n45390\n"
    assert "--date-format" in fecli(line, table, code=1).err
    assert fecli(f"{line} --date-format spreadsheet", table).rows[-1][1] == "0"
    assert fecli(f"{line} --date-format %s", table).rows[-1][1] == "2"
