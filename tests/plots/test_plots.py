"""What is drawn is read back from the figure, and from the text of an SVG."""

import tracemalloc
from xml.etree import ElementTree

import numpy as np
import pytest

import tsckit
from tests.support import tsc, tsc_error
from tests.toys import Majority, Nearest
from tsckit import Batch, DataError, OutputError, ParameterError, Schema
from tsckit.toolkit import WindowedSource
from tsckit_plots import plot
from tsckit_plots.envelope import MOST_SLICES, Envelope
from tsckit_plots.recording import RecordingSummary

SCHEMA = Schema(columns=("level", "flow"), classes=("low", "high"))


def recording(count=400, **fields):
    y = np.arange(count) // 100 % 2
    noise = np.random.default_rng(0).normal(0, 0.1, (count, 2))
    return Batch(y[:, None] * 5 + noise, y, SCHEMA, **fields)


def texts(path):
    return [node.text for node in ElementTree.parse(path).iterfind(".//{*}text")]


def panels(rows, model=None):
    summary = RecordingSummary(rows, model, (), None)
    for start in range(0, len(rows), 64):
        summary.add(rows.take(slice(start, start + 64)))
    summary.finish()
    return {axes.get_ylabel(): axes for axes in summary.figure("title").axes}


def bands(axes):
    """The start and end of each band, for each lane that has any."""
    return [
        [
            (round(p.vertices[:, 0].min(), 3), round(p.vertices[:, 0].max(), 3))
            for p in c.get_paths()
        ]
        for c in axes.collections
    ]


@pytest.mark.parametrize("size", [1000, 7777, 200_000])
@pytest.mark.parametrize("order", [1, -1])
def test_the_outline_keeps_every_peak_and_flag(size, order):
    random = np.random.default_rng(0)
    times, values = np.arange(200_000.0)[::order], random.uniform(-1, 1, (200_000, 1))
    peaks = np.arange(1000, 200_000, 9001)
    values[peaks, 0], values[peaks + 1, 0], values[5] = peaks, -peaks, np.inf
    flags = np.isin(np.arange(200_000), peaks).astype(np.int64)
    envelope = Envelope(1, 1)
    for start in range(0, len(times), size):
        envelope.add(*(part[start : start + size] for part in (times, values, flags)))
    assert MOST_SLICES / 2 <= len(envelope) <= MOST_SLICES
    x, y = envelope.line(0)
    assert sorted(y[abs(y) > 1]) == sorted([*peaks, *-peaks])
    assert abs(x[y > 1] - np.sort(times[peaks])).max() <= 64
    spans = zip(envelope.spans(0), np.sort(times[peaks]), strict=True)
    assert all(start < time < start + length <= start + 64 for (start, length), time in spans)


def test_a_short_recording_is_drawn_exactly_and_a_gap_stays_empty():
    times = np.arange(400) / 10 + 100 * (np.arange(400) >= 250)
    drawn = panels(rows := recording(times=times))
    x, y = drawn["flow"].lines[0].get_data()
    assert np.flatnonzero(np.isnan(x)).tolist() == [500]
    assert np.delete(x, 500)[::2].tolist() == times.tolist()
    assert np.delete(y, 500)[::2].tolist() == rows.X[:, 1].tolist()
    assert bands(drawn["label"]) == [
        [(9.95, 19.95), (129.95, 139.95)],
        [(-0.05, 9.95), (19.95, 24.95), (124.95, 129.95)],
    ]


@pytest.mark.parametrize("times", [None, np.arange(400.0)])
def test_predictions_stand_under_their_windows(times):
    rows = recording(times=times)
    model = tsckit.fit(Nearest(), WindowedSource(source=tsckit.source(rows), window=20))
    X = rows.X.copy()
    X[220:240, 0] = np.nan
    drawn = panels(rows.replace(X=X), model)
    assert bands(drawn["predicted"]) == [
        [(99.5, 199.5), (299.5, 399.5)],
        [(-0.5, 99.5), (199.5, 219.5), (239.5, 299.5)],
        [(219.5, 239.5)],
    ]
    confidence = drawn["confidence"].lines[0].get_ydata()
    assert confidence[::2] == pytest.approx([0.9] * 11 + [np.nan] + [0.9] * 8, nan_ok=True)


def test_a_model_of_rows_answers_each_row():
    model = Majority().fit(recording(300))
    assert bands(panels(recording(), model)["predicted"]) == [[(-0.5, 399.5)]]


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(count):
        rows = recording(count)
        tracemalloc.start()
        plot(rows, tmp_path / "a.png")
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    short = peak(100_000)
    assert peak(3_000_000) < short + 2**21


def test_one_of_several_recordings_is_drawn(tmp_path, caplog):
    rows = recording(ids=np.resize(["a", "b", "b", "b"], 400))
    plot(rows, path := tmp_path / "a.svg")
    assert "array 400x2, recording a: 100 rows" in texts(path)
    assert "the first of the recordings 'a', 'b'" in caplog.text
    plot(rows, path, recording="b", channels=["flow"])
    assert {"array 400x2, recording b: 300 rows", "flow"} <= set(texts(path))
    assert "level" not in texts(path)
    with pytest.raises(DataError, match="no recording 'c'; there are 'a', 'b'"):
        plot(rows, path, recording="c")
    plot(recording(ids=np.arange(400) + 7), path)
    assert "array 400x2: 400 rows" in texts(path)


@pytest.mark.parametrize("kind", ["recording", "cases"])
def test_users_text_stays_text(tmp_path, kind, caplog):
    names = ("$\\bad{ $x", "<script>", "_温度")
    rows = recording().replace(schema=Schema(columns=names[:2], classes=names[::2]))
    rows = rows if kind == "recording" else rows.replace(X=rows.X[:, :, None].repeat(3, axis=2))
    plot(rows, tmp_path / "a.svg")
    assert set(names) <= set(texts(tmp_path / "a.svg"))
    plot(rows, tmp_path / "a.png")
    assert caplog.text.count("the font lacks some letters") == 1


def test_cases_of_each_class_are_drawn_with_their_predictions(tmp_path):
    cases = tsckit.source("waves:12").read()
    model = Nearest().fit(cases)
    plot(cases.replace(y=np.append(1, cases.y[1:])), path := tmp_path / "a.svg", model=model)
    listed = [text for text in texts(path) if text.startswith("case ")]
    assert len(listed) == 12
    assert [text for text in listed if "wrong" in text] == ["case 0: slow, 87% (wrong)"]
    plot("waves:300", path, model=model)
    assert sum(text.startswith("case ") for text in texts(path)) == 15
    plot("waves:300", path, kind="recording")
    assert "waves:300: 300 rows" in texts(path)


@pytest.mark.parametrize(
    "rows",
    [
        recording(1),
        recording(times=np.zeros(400)),
        recording(times=np.full(400, np.nan)),
        recording(times=np.append([np.nan] * 3, np.arange(397))),
        recording(times=np.datetime64("2024-01-01T00:00:00") + np.arange(400)),
        recording().replace(X=np.full((400, 2), np.nan), y=np.full(400, -1)),
        tsckit.as_batch(np.ones((400, 2)), np.arange(400) // 4)[0],
    ],
)
def test_awkward_rows_are_all_drawn(tmp_path, rows):
    plot(rows, tmp_path / "a.svg")
    assert f"array {len(rows)}x2: {len(rows)} rows" in texts(tmp_path / "a.svg")


def test_mistakes_are_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(ParameterError, match=r"must end in \.png or \.svg"):
        plot(recording(), tmp_path / "a.jpg")
    with pytest.raises(ParameterError, match="no channel 'flw'; did you mean 'flow'"):
        plot(recording(), tmp_path / "a.png", channels=["flw"])
    with pytest.raises(ParameterError, match="no recording to choose"):
        plot("waves", tmp_path / "a.png", recording="a")
    assert not list(tmp_path.iterdir())
    tsckit.fit("nearest", "waves", model := tmp_path / "model.png")
    with pytest.raises(OutputError, match="also an input"):
        plot("waves", model, model=model)


def test_the_command(tmp_path):
    assert "must end in .png or .svg" in tsc_error("plot", "anything", "-o", tmp_path / "a.txt")
    tsc("plot", "pump", "--recording", "pump2", "--channel", "1", "-o", tmp_path / "a.svg")
    assert {"pump, recording pump2: 6,000 rows", "pressure"} <= set(texts(tmp_path / "a.svg"))


def test_takes_whose_clock_starts_again_are_drawn_in_turn():
    rows = recording(times=np.arange(400) % 100 / 10)
    model = tsckit.fit(Nearest(), WindowedSource(source=tsckit.source(rows), window=30))
    drawn = panels(rows, model)
    assert bands(drawn["label"]) == bands(panels(recording(times=np.arange(400) / 10))["label"])
    assert bands(drawn["predicted"])[0] == [(9.95, 18.95), (29.95, 38.95)]
