import datetime
import random

import numpy as np
import pytest

from tests.files.tables import holds
from tsckit_files.text.times import BadTime, TimeReader, read_times

START = datetime.datetime(2024, 3, 1)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S,%f",
        "%Y-%m-%d %H:%M:%S:%f",
        "%Y%m%dT%H%M%S.%f",
        "%d %b %Y %H:%M:%S.%f",
        "%B %-d, %Y %-I:%M:%S.%f %p",
        "%m/%d/%y %I:%M:%S.%f%p -0330",
        "%d.%m.%Y %-H:%M:%S:%f",
    ],
)
def test_times_equal_those_of_the_standard_library(spelling):
    steps = [0, *sorted(random.Random(0).sample(range(90 * 86_400 * 10**6), 2000))]
    times = [START + datetime.timedelta(microseconds=step) for step in steps]
    seconds = read_times([time.strftime(spelling) for time in times], None)
    assert (seconds - seconds[0]).tolist() == pytest.approx([s / 1e6 for s in steps], abs=1e-8)


@pytest.mark.parametrize(
    ("spelling", "step"),
    [
        ("%Y-%m-%dT%H:%M:%S.%f123Z", 61.000001),
        ('"%B %-d, %Y %-I:%M %p"', 420),
        ("%d/%m/%Y %-H:%M:%S", 433),
        ("%d %b %Y %H:%M:%S:%f +0100", 433.25),
    ],
)
def test_times_in_a_file_are_read_by_the_row_above(read, spelling, step):
    """The cases take turns, so only the times can put the values in order."""
    times = [START + datetime.timedelta(12, n * step) for n in range(600)]
    rows = [f"{case},{t:{spelling}},{n % 7}.5\n" for n, t in enumerate(times) for case in "pq"]
    for ordered in (rows, rows[::-1]):
        batch = read("id,time,v\n" + "".join(ordered))
        holds(batch, [[np.arange(600) % 7 + 0.5]] * 2)
        assert batch.schema.rate == pytest.approx(1 / step, rel=1e-4)


def test_a_comma_after_a_time_starts_no_fraction(read):
    clocks = [f"10:00:{n // 2:02}" + ".5" * (n % 2) for n in range(40)]
    rows = "".join(f"p,2024-03-01 {clock},{n % 7},0.25\n" for n, clock in enumerate(clocks))
    holds(read("id,time,x,y\n" + rows), [[np.arange(40) % 7, [0.25] * 40]])


def test_cases_that_share_their_dates_show_which_reading_is_in_order(read):
    dates = ["05/01/2024", "12/01/2024", "02/02/2024", "09/02/2024"]
    rows = "".join(f"{case},{date},{n % 3}.5\n" for case in "pq" for n, date in enumerate(dates))
    holds(read("id,time,v\n" + rows), [[[0.5, 1.5, 2.5, 0.5]]] * 2)


def test_nanoseconds_since_1970_keep_their_digits():
    stamps = [1_699_999_999_999_999_990 + step for step in (0, 7, 11, 10**15 + 1)]
    assert read_times(list(map(str, stamps)), None).tolist() == [0, 7, 11, 10**15 + 1]


@pytest.mark.parametrize("date", ["", "2024-03-01 ", "13/03/2024 "])
def test_milliseconds_may_follow_a_colon(read, date):
    rows = "".join(f"p,{date}10:00:{n // 4:02}:{n % 4 * 250:03},{n % 5}\n" for n in range(40))
    batch = read("id,time,v\n" + rows)
    holds(batch, [[np.arange(40) % 5]])
    assert batch.schema.rate == 4
    windows = read("id,time,v\n" + rows, window="2s")
    holds(windows, (np.arange(40) % 5).reshape(5, 1, 8))


@pytest.mark.parametrize("text", ["10:00:01:24", "10:00:01.5.5", "10:00:1", "10:00:011", "1:2"])
def test_what_only_starts_as_a_time_is_refused(text):
    with pytest.raises(BadTime) as caught:
        read_times(["10:00:00", text], None)
    assert caught.value.text == text


@pytest.mark.parametrize("spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M"])
@pytest.mark.parametrize("first", [0, 9])
def test_what_earlier_blocks_showed_holds_for_later_ones(spelling, first):
    times = [START + datetime.timedelta(first, hours=6 * n) for n in range(400)]
    texts = [time.strftime(spelling) for time in times]
    reader = TimeReader(texts[0], None)
    seconds = np.concatenate([reader.read(texts[n : n + 2]) for n in range(0, len(texts), 2)])
    assert seconds.tolist() == [6 * 3600 * n for n in range(400)]


@pytest.mark.parametrize(("step", "rate"), [(1 / 1440, 1 / 60), (0.01, 100), (1 / 128, 128)])
def test_a_spreadsheets_serial_dates_count_days(read, step, rate):
    rows = "".join(f"p,{45362.5 + n * step:.10f},{n % 3}\n" for n in range(9))
    assert read("id,time,v\n" + rows).schema.rate == pytest.approx(rate, rel=1e-4)


def test_a_long_recording_keeps_the_day_first(read, monkeypatch):
    monkeypatch.setattr("tsckit_files.tables.recordings.BLOCK_ROWS", 12)
    times = [START + datetime.timedelta(9, hours=n) for n in range(2400)]
    rows = "".join(f"{time:%d/%m/%Y %H:%M},{n % 7}\n" for n, time in enumerate(times))
    holds(read("time,v\n" + rows, window=24), (np.arange(2400) % 7).reshape(100, 1, 24))
