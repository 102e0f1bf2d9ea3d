from datetime import UTC, datetime

import numpy as np
import pytest

from fecli.data.batch import Batch
from fecli.data.dates import Clock
from fecli.data.read_options import ReadOptions
from fecli.errors import DataError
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


def test_gaps_and_numbers(dates):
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
