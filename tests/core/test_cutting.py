"""The cutter, against a plain version that sees a whole recording at once."""

import collections
import re
import tracemalloc

import numpy as np
import pytest

import tsckit
from tsckit import DataError, ParameterError, Schema
from tsckit.toolkit import Cutter, OneRate, Rows, Splitter

SCHEMA = Schema(columns=("a", "b"), classes=("x", "y", "z"))


def blocks(values, size, y=None, times=None, recording=0, breaks=(), schema=SCHEMA, **others):
    for start in range(0, len(values), size):
        part = slice(start, start + size)
        yield Rows(
            values[part],
            schema,
            None if y is None else y[part],
            times=None if times is None else times[part],
            recording=recording[part] if np.ndim(recording) else recording,
            breaks=[place - start for place in breaks if start <= place < start + size],
            **others,
        )


def cut(cutter, *args, **kwargs):
    return tsckit.concatenate(list(cutter.cut(blocks(*args, **kwargs), 7)))


def plain_windows(y, times, names, breaks, window, step):
    """Each window as the positions of its rows and its label, for times that step by 1."""
    takes, found = collections.defaultdict(list), []
    for row, name in enumerate(names):
        take = takes[name]
        if row in breaks or (take and abs(times[row] - times[take[-1]]) > max(window / 4, 3)):
            take.clear()
        take.append(row)
        if len(take) >= window and (len(take) - window) % step == 0:
            label, count = collections.Counter(y[take[-window:]]).most_common(1)[0]
            found.append((take[-window:], label if 2 * count > window else -1))
    return found


def assert_same(first, second):
    for name in ("X", "y", "ids", "times", "first_rows", "takes", "starts_at", "ends_at"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name), name)
    assert first.schema == second.schema


@pytest.mark.parametrize("seed", range(25))
def test_windows_are_those_of_a_plain_version_for_any_block_size(seed):
    random = np.random.default_rng(seed)
    window, step = int(random.integers(8, 30)), int(random.integers(1, 40))
    names = np.repeat(np.array(["p", "q", "p", "r"]), random.integers(80, 150, 4))
    count = len(names)
    if seed % 2:  # they take turns row by row
        random.shuffle(names)
    values, y = random.normal(size=(count, 2)), random.integers(-1, 3, count).repeat(9)[:count]
    times, numbers = np.empty(count), np.empty(count, int)
    for name in "pqr":
        own = names == name
        steps = random.choice([1, 3, 6, 50, -50], own.sum(), p=[0.97, 0.01, 0.01, 0.005, 0.005])
        steps[:32] = 1
        times[own], numbers[own] = steps.cumsum(), np.arange(own.sum())
    breaks = set(random.integers(count, size=3).tolist())
    rows, labels = map(
        np.array, zip(*plain_windows(y, times, names, breaks, window, step), strict=True)
    )
    for size in (1, 2, 13, 50, 100, count):
        found = cut(Cutter(window, step), values, size, y, times, names, breaks)
        np.testing.assert_array_equal(found.X, values[rows].transpose(0, 2, 1))
        assert found.X.flags.c_contiguous
        assert found.y.tolist() == labels.tolist()
        assert found.ids.tolist() == names[rows[:, 0]].tolist()
        assert found.first_rows.tolist() == numbers[rows[:, 0]].tolist()
        assert found.times.tolist() == times[rows[:, 0]].tolist()
        assert found.ends_at.tolist() == list(map(str, times[rows[:, -1]]))


@pytest.mark.parametrize("seed", range(24))
def test_a_grid_is_the_same_for_any_block_size(seed):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.uniform(0.008, 0.012, 900) + 5 * (random.random(900) < 0.003))
    times = 1.7e9 + (np.floor(times * 10) / 10 if seed % 2 else times)
    values, y = random.normal(size=(900, 2)), random.integers(3, size=30).repeat(30)
    lost = random.random(900) < 0.01
    times[lost], values[lost] = np.nan, np.nan
    rate = [None, 30, 100, 170][seed // 2 % 4]
    first, *others = (
        cut(Cutter("0.4s", "0.15s", rate), values, size, y, times, breaks=[400])
        for size in (900, 1, 7, 250)
    )
    assert len(first) > 20
    for other in others:
        assert_same(first, other)


@pytest.mark.parametrize("options", [(10, 4), ("1s", "0.4s"), ("1s", 4, "10Hz")])
def test_a_window_is_given_with_its_last_row(options):
    cutter, rows = Cutter(*options), blocks(np.ones((30, 2)), 1, times=np.arange(30) / 10)
    given = [row for row, block in enumerate(rows) if list(cutter.feed(block))]
    assert given == [9, 13, 17, 21, 25, 29]


def test_uneven_rows_are_interpolated_onto_the_grid():
    times = np.cumsum(np.random.default_rng(0).uniform(0.05, 0.15, 200))
    values = np.stack([np.sin(times), times], axis=1)
    found = cut(Cutter(20, rate="20Hz"), values, 33, times=times).X[:, 0].ravel()
    grid = times[0] + np.arange(len(found)) / 20
    np.testing.assert_allclose(found, np.interp(grid, times, values[:, 0]), atol=1e-4)


@pytest.mark.parametrize("rate", [None, "50Hz"])
def test_rows_that_share_a_time_keep_their_order(rate):
    rows = np.arange(20, 520)
    found = cut(Cutter("0.5s", rate=rate), np.stack([rows, rows], 1), 64, times=rows // 50)
    assert (found.schema.window, found.schema.rate) == (25, 50)
    np.testing.assert_allclose(found.X[:, 0].ravel(), rows)


@pytest.mark.parametrize(("own", "high"), [(1000, 60), (1000, 410), (250, 52), (130, 55)])
def test_going_down_in_rate_keeps_low_tones_and_does_not_alias(own, high):
    times = np.arange(5 * own) / own
    values = np.sin(2 * np.pi * times[:, None] * [5, high])
    low, aliased = cut(Cutter(100, rate=100), values, 300, times=times).X[2]
    np.testing.assert_allclose(low, np.sin(2 * np.pi * 5 * np.arange(100) / 100), atol=0.01)
    assert abs(aliased).max() < 0.01


def test_other_rates_are_brought_to_the_first_or_to_the_models(caplog):
    def ramp(rate, name):
        times = np.arange(4 * rate) / rate
        return Rows(np.stack([times, -times], axis=1), SCHEMA, times=times, recording=name)

    both = tsckit.concatenate(list(Cutter("1s").cut([ramp(20, "a"), ramp(10, "b")], 99)))
    np.testing.assert_allclose(both.X[both.ids == "b"], both.X[:3])
    assert "'b' is at 10Hz; it is brought to 20Hz" in caplog.text
    swapped = Rows(ramp(10, "c").values[:, ::-1], Schema(columns=("b", "a")))
    (later,) = Cutter(rate="10Hz", like=both.schema).cut([swapped], 99)
    np.testing.assert_allclose(later.X, both.X[:3])
    assert later.starts_at.tolist() == [0, 10, 20]


def test_one_notice_says_what_went_unused(caplog):
    times = np.r_[0:25, 100:113, 113:127, 0:4]
    names = np.repeat(["long", "short"], [52, 4])
    assert len(cut(Cutter(10), np.ones((56, 2)), 5, None, times, names, [38])) == 4
    assert caplog.messages == [
        (
            "16 of 56 rows are too few to fill a window (8 at the ends of recordings, "
            "5 before gaps in time, 3 before breaks); 1 of 2 recordings give no window"
        )
    ]


def test_a_window_has_one_group_and_a_mostly_missing_one_has_no_label():
    values = np.ones((20, 2))
    values[:3] = np.nan
    rows = Rows(values, SCHEMA, np.zeros(20), group=np.repeat(["ann", "bo"], [9, 11]))
    found = tsckit.concatenate(list(Cutter(4).cut([rows], 9)))
    assert found.groups.tolist() == ["ann", "ann", "bo", "bo"]
    assert (found.first_rows.tolist(), found.y.tolist()) == ([0, 4, 9, 13], [-1, 0, 0, 0])


@pytest.mark.parametrize(
    ("window", "times", "error", "message"),
    [
        ("2s", None, ParameterError, "rate=50Hz"),
        ("0.1s", np.arange(20), ParameterError, "is 0 rows"),
        (2.5, None, ParameterError, "number of rows, or a duration"),
        (50, None, DataError, "the longest has 20 rows"),
        (5, -np.arange(20), DataError, "run backwards"),
    ],
)
def test_what_cannot_be_cut_is_refused(window, times, error, message):
    with pytest.raises(error, match=message):
        cut(Cutter(window), np.ones((20, 2)), 5, times=times)


@pytest.mark.parametrize("rate", [None, 0.5])
def test_memory_is_flat_and_only_the_ends_of_windows_become_text(rate):
    def peak(count):
        asked = [0]

        def written(places):
            asked[0] += len(places)
            return places

        rows = (
            Rows(np.ones((1000, 2)), times=np.arange(1000) + 1000 * block, written=written)
            for block in range(count)
        )
        tracemalloc.start()
        windows = sum(map(len, Cutter(64, 48, rate).cut(rows, 99)))
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert asked[0] == 2 * windows
        return used

    assert peak(200) < 1.2 * peak(20)


def test_whole_cases_are_brought_to_one_rate(caplog):
    to_rate, times = OneRate(), np.arange(5.0)
    assert len(to_rate(times[:, None], times, "case 'a'")) == 5
    slow = to_rate(10 * times[:, None], 10 * times, "case 'b'")
    np.testing.assert_allclose(slow[:, 0], np.arange(41))
    assert to_rate.rate == 1
    OneRate()(np.ones((7, 1)), 1.5 ** np.arange(7), "case 'c'")
    assert ["brought to 1Hz" in caplog.messages[0], "uneven" in caplog.messages[1]] == [True] * 2


def test_recordings_that_have_ended_keep_no_blocks():
    def peak(count):
        rows = (
            Rows(np.ones((8200, 4)), times=np.arange(8200.0), recording=name)
            for name in range(count)
        )
        tracemalloc.start()
        assert sum(map(len, Cutter(64).cut(rows, 99))) == 128 * count
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(100) < 1.3 * peak(20)


@pytest.mark.parametrize("rate", [None, 0.5])
@pytest.mark.parametrize("pause", [2, 50])
def test_a_recording_goes_on_after_a_long_pause(rate, pause):
    names = np.repeat(["p", "q", "p"], [pause, 100_000, 200])
    values, times = np.random.default_rng(0).normal(size=(len(names), 2)), np.zeros(len(names))
    for name in "pq":
        times[names == name] = np.arange(np.count_nonzero(names == name))
    both = cut(Cutter(16, 9, rate), values, 5000, times=times, recording=names)
    own = names == "p"
    alone = cut(Cutter(16, 9, rate), values[own], 5000, times=times[own], recording=names[own])
    assert_same(both.take(both.ids == "p"), alone)


def ramp(*stretches, jitter=0.0):
    """Times with so many rows at each rate, and values that are the true times."""
    true = np.cumsum(np.concatenate([np.full(rows, 1 / rate) for rows, rate in stretches]))
    noise = np.random.default_rng(0).uniform(-jitter, jitter, len(true)) / stretches[0][1]
    return np.stack([true, true], axis=1), true + noise


@pytest.mark.parametrize("later", [4, 25, 40, 60, 200])
@pytest.mark.parametrize(("rate", "jitter"), [(None, 0), (None, 0.04), (50, 0)])
def test_rows_after_a_change_of_rate_are_brought_to_the_first(caplog, later, rate, jitter):
    values, times = ramp((230, 50), (8 * later, later), (300, 50), jitter=jitter)
    found = cut(Cutter(50, 10, rate), values, len(times), times=times)
    assert_same(found, cut(Cutter(50, 10, rate), values, 47, times=times))
    durations, starts = np.ptp(found.X[:, 0], axis=1), found.X[:, 0, 0]
    assert abs(durations / 0.98 - 1).max() < 0.26  # as much as a gap may add
    for first, last in ((0, 3.5), (7, 11.5), (14.5, 17.5)):
        within = durations[(first < starts) & (starts < last)]
        assert len(within) >= 4 * (last - first)
        np.testing.assert_allclose(within, 0.98, rtol=0.03)
    assert bool(re.search(r"changes from (50|49)", caplog.text)) == (rate is None)


@pytest.mark.parametrize("rate", [None, 50])
def test_a_rise_in_rate_does_not_alias(rate):
    _, times = ramp((200, 50), (4000, 500))
    tone = np.sin(2 * np.pi * 110 * times) * (times > 4)
    found = cut(Cutter(50, rate=rate), np.stack([tone, times], axis=1), 999, times=times)
    assert abs(found.X[-5:-1, 0]).max() < 0.01


def test_a_coarse_clock_shows_a_change_of_rate():
    values, times = ramp((1000, 50), (2000, 100))
    found = cut(Cutter("2s"), values, 77, times=np.floor(times))
    np.testing.assert_allclose(np.ptp(found.X[-8:, 0], axis=1), 1.98, rtol=0.03)


@pytest.mark.parametrize("window", [16, 128])
@pytest.mark.parametrize("fault", ["jitter", "lost rows", "bursts", "rounded"])
def test_an_untidy_clock_is_no_change_of_rate(window, fault):
    random, rows = np.random.default_rng(0), np.arange(4096.0)
    times = {
        "jitter": rows + random.uniform(-0.3, 0.3, len(rows)),
        "lost rows": np.cumsum(1 + (random.random(len(rows)) < 0.15) * (rows > 8)),
        "bursts": rows // 3 * 3 + rows % 3 / 100,
        "rounded": (rows * 3.3).round(),
    }[fault]
    found = cut(Cutter(window), np.stack([rows, rows], axis=1), 500, times=times)
    assert found.X[:, 0].ravel().tolist() == rows.tolist()


@pytest.mark.parametrize("even", [False, True])
@pytest.mark.parametrize(("stops", "goes"), [(0, 900), (0, 300), (200, 900), (200, 500)])
def test_a_clock_that_stands_holds_no_answers_back(caplog, even, stops, goes):
    like = Schema(columns=("a", "b"), window=20, step=20, rate=10, even=even)
    times = np.arange(900) / 10
    times[stops:goes] = times[stops]
    cutter, rows = Cutter(like=like), blocks(np.ones((900, 2)), 5, times=times)
    given = [5 * row for row, block in enumerate(rows) if list(cutter.feed(block))]
    assert np.diff([0, *given, 900]).max() <= 60
    assert "stands still" in caplog.text


def test_takes_begin_at_breaks_and_where_the_clock_starts_again():
    times = np.r_[0:40, 100:140, 140:180, 0:5, 0:5, 0:40]
    found = cut(Cutter(40), np.ones((170, 2)), 9, times=times, breaks=[80])
    assert (found.takes.tolist(), found.first_rows.tolist()) == ([0, 0, 1, 4], [0, 40, 80, 130])


@pytest.mark.parametrize("seed", range(6))
def test_recordings_that_take_turns_at_any_rates_are_the_same_for_any_block_size(seed):
    random = np.random.default_rng(seed)
    names = random.choice(["p", "q", "r"], 900)
    times = np.empty(900)
    for name, rates in zip("pqr", [(10, 10), (30, 10), (6, 25)], strict=True):
        count = np.count_nonzero(names == name)
        times[names == name] = ramp((150, rates[0]), (count - 150, rates[1]))[1]
    times = np.floor(times * 2) / 2 if seed % 2 else times
    values, rate = random.normal(size=(900, 2)), [None, None, 10][seed // 2]
    first, *others = (
        cut(Cutter(16, 5, rate), values, size, None, times, names, [500]) for size in (1, 70, 900)
    )
    for other in others:
        assert_same(first, other)


def test_long_windows_a_row_apart_share_their_rows():
    values = np.random.default_rng(0).normal(size=(50_000, 7))
    rows = blocks(
        values, 1000, np.arange(50_000) // 12_000 % 3, schema=Schema(classes=tuple("xyz"))
    )
    found = tsckit.concatenate(list(Cutter(20_000, 1).cut(rows, 8192)))
    assert found.cases.values.nbytes < 2 * values.nbytes
    for start in (0, 1, 999, 20_001, 21_002, 30_000):
        np.testing.assert_array_equal(found.cases[start], values[start : start + 20_000].T)
    assert found.y[[0, 1999, 2000, 2001, 13_999, 14_000, 14_001]].tolist() == [
        0,
        0,
        -1,
        1,
        1,
        -1,
        2,
    ]


@pytest.mark.parametrize("seam", ["break", "clock"])
def test_whole_takes_are_held_out_and_only_the_past_is_learnt(seam):
    takes = np.arange(700) // 100
    parted = (
        {"breaks": range(100, 700, 100)} if seam == "break" else {"times": np.arange(700) % 100}
    )
    found = cut(Cutter(10, 5), np.ones((700, 2)), 700, takes % 2, **parted)
    split = Splitter(found).folds(3, 0)
    assert split.name == "3 folds of whole takes"
    for train, test in split:
        assert set(found.takes[train]).isdisjoint(found.takes[test])
    for train, test in Splitter(found, "time").folds(3, 0):
        assert found.first_rows[train].max() < found.first_rows[test].min()
    stray = cut(Cutter(10), np.ones((700, 2)), 700, np.arange(700) // 20 % 2, breaks=[60])
    assert Splitter(stray).method == "blocks"
