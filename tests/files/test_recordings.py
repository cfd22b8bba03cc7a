"""Recordings by every route, against windows that are cut with plain NumPy."""

import concurrent.futures
import json
import os
import re
import time

import numpy as np
import pandas
import polars
import pytest
import scipy.io
import scipy.io.wavfile

import tsckit
from tests.files.tables import as_text
from tests.toys import Majority, Nearest
from tsckit_files import export

VALUES = np.random.default_rng(0).normal(size=(400, 3)).round(3)
LABELS = np.repeat(["rest", "move"] * 4, 50)
TIMES = [f"{row / 50:.3f}" for row in range(400)]


def plain(values=VALUES, window=40, step=40):
    return np.array([values[n : n + window].T for n in range(0, len(values) - window + 1, step)])


def plain_labels(labels=LABELS, window=40, step=40):
    found = (labels[n : n + window].tolist() for n in range(0, len(labels) - window + 1, step))
    return [next((x for x in set(w) if 2 * w.count(x) > window), None) or None for w in found]


def table(rows=slice(None), **columns):
    """x, y and z, after other columns; one that is None is left out."""
    columns = {"time": TIMES} | columns | dict(zip("xyz", VALUES.T, strict=True))
    return pandas.DataFrame({k: v for k, v in columns.items() if v is not None})[rows]


def text(frame, **options):
    return frame.to_csv(index=False, **options)


def json_lines(frame):
    return "".join(json.dumps(row) + "\n" for row in frame.to_dict("records"))


def same(ours, theirs):
    np.testing.assert_array_equal(ours.X, theirs.X)
    for name in ("labels", "ids", "starts_at", "ends_at"):
        assert np.array_equal(getattr(ours, name), getattr(theirs, name)), name


@pytest.fixture
def piped(tmp_path):
    """Reads text from a pipe. It pauses after the first `slow` lines, each."""

    def read(content, like=None, slow=0, **options):
        os.mkfifo(path := tmp_path / f"pipe{len(list(tmp_path.iterdir()))}")

        def drip():
            lines = content.splitlines(keepends=True)
            with path.open("w", buffering=1) as pipe:
                for number, line in enumerate(lines[:slow]):
                    pipe.write(line)
                    time.sleep(0.02 if number else 0.25)
                pipe.write("".join(lines[slow:]))

        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(drip)
            source = tsckit.source(path, **options)
            return (source.expecting(like) if like else source).read()

    return read


@pytest.fixture
def folder(write, tmp_path):
    def build(files, **options):
        for name, content in files.items():
            write(content, f"all/{name}")
        return tsckit.source(tmp_path / "all", **options)

    return build


@pytest.mark.parametrize(("window", "step"), [(40, 40), (32, 5), (16, 50)])
@pytest.mark.parametrize("block", [7, 1 << 14])
def test_every_route_gives_the_plain_windows(
    read, piped, tmp_path, monkeypatch, window, step, block
):
    monkeypatch.setattr("tsckit_files.tables.recordings.BLOCK_ROWS", block)
    frame, cut = table(activity=LABELS), {"window": window, "step": step}
    numeric = frame.astype({"time": float})
    numeric.to_parquet(tmp_path / "a.parquet")
    frames = (numeric, polars.from_pandas(numeric), tmp_path / "a.parquet")
    for batch in (
        file := read(text(frame), **cut),
        read(text(numeric, sep=";", decimal=","), **cut),
        read(text(frame).replace("\n", "\r\r\n"), **cut),
        read(numeric.to_csv(), **cut),
        read(json_lines(numeric), **cut),
        piped(text(frame), **cut),
        piped(json_lines(numeric), **cut),
        *(tsckit.source(data, **cut).read() for data in frames),
    ):
        np.testing.assert_array_equal(batch.X, plain(VALUES, window, step))
        assert batch.labels.tolist() == plain_labels(LABELS, window, step)
        assert batch.schema.rate == 50
    assert file.ends_at.tolist() == TIMES[window - 1 :: step]


MOMENTS = pandas.date_range("2024-02-01 23:59:57", periods=400, freq="20ms")


@pytest.mark.parametrize(
    "clock",
    [
        {"time": MOMENTS},
        {"time": MOMENTS.strftime("%H:%M:%S.%f")},
        {"time": MOMENTS.strftime("%m/%d/%Y %H:%M:%S.%f")},
        {"time": MOMENTS.strftime("%H:%M:%S.%f"), "date": MOMENTS.strftime("%d.%m.%Y")},
        {"time": 1_700_000_000_000 + 20 * np.arange(400)},
        {"time": 1_700_000_000 * 10**9 + 20_000_000 * np.arange(400)},
        {"time": None, "Time (ms)": 20 * np.arange(400)},
        {"time": None, "millis": 5000 + 20 * np.arange(400)},
    ],
)
def test_durations_follow_any_clock(read, clock):
    np.testing.assert_array_equal(read(text(table(**clock)), window="0.8s").X, plain())


def test_a_duration_without_times_needs_a_rate(read):
    with pytest.raises(tsckit.TsckitError, match="rate=50Hz"):
        read(text(table(time=None)), window="0.8s")
    np.testing.assert_array_equal(
        read(text(table(time=None)), window="0.8s", rate="50Hz").X, plain()
    )


@pytest.mark.parametrize("parted", ["blank line", "gap", "id", "subject"])
def test_no_window_spans_two_takes(read, parted):
    later = np.arange(400) >= 130
    columns = {"gap": {"time": np.arange(400) + 99 * later}, "blank line": {}}
    lines = text(table(**columns.get(parted, {parted: 1 + later}))).splitlines(keepends=True)
    lines[130] += "\n" * (parted == "blank line")
    expected = np.concatenate([plain(VALUES[:130]), plain(VALUES[130:])])
    np.testing.assert_array_equal(read("".join(lines), window=40).X, expected)


@pytest.mark.parametrize("clock", [TIMES, [f"08:00:{n / 50:06.3f}" for n in range(400)]])
def test_many_recordings_that_take_turns_are_read_alike_in_any_blocks(read, monkeypatch, clock):
    rows = table(time=np.repeat(clock[:20], 20), id=[f"p{n % 20}" for n in range(400)])
    content = text(rows.assign(subject=[f"s{n % 4}" for n in range(400)]))
    whole = read(content, window=8, step=3)
    assert whole.starts_at.tolist() == np.repeat(clock[:13:3], 20).tolist()
    monkeypatch.setattr("tsckit_files.tables.recordings.BLOCK_ROWS", 4)
    monkeypatch.setattr("tsckit_files.tables.recordings.ROWS_EACH", 7)
    same(joined := read(content, window=8, step=3), whole)
    assert joined.groups.tolist() == whole.groups.tolist() == [f"s{n % 4}" for n in range(100)]


def test_recordings_may_take_turns(read):
    frame = table(id=["a", "b"] * 200, time=np.arange(400) // 2)
    batch = read(text(frame), window=40)
    np.testing.assert_array_equal(batch.X[batch.ids == "b"], plain(VALUES[1::2]))


def test_devices_that_share_a_clock_are_asked_about(read, refused):
    content = text(table(device=["a", "b"] * 200, time=np.arange(400) // 2))
    assert "id=2" in refused(content, window=40)
    assert set(read(content, window=40, id=2).ids) == {"a", "b"}


@pytest.mark.parametrize(("name", "as_rows"), [("a.arff", "stream"), ("a.npy", "long")])
def test_rows_that_could_be_series_are_asked_about(tmp_path, name, as_rows):
    series, path = plain(window=80, step=4)[:, 0], tmp_path / name
    np.save(path, series) if name == "a.npy" else export(
        tsckit.Batch(series, [0] * 81, tsckit.Schema(classes=("a",))), path
    )
    with pytest.raises(tsckit.DataError, match=f"layout=wide .* layout={as_rows}"):
        tsckit.source(path, window=40).read()
    assert tsckit.source(path, window=40, layout="wide").read().X.shape == (162, 1, 40)
    assert tsckit.source(path, window=40, layout=as_rows).read().X.shape == (2, 80, 40)


def test_a_folder_whose_later_label_changes_is_told_what_to_add(folder):
    files = {"a.csv": text(table(label="rest")), "b.csv": text(table(label=LABELS))}
    with pytest.raises(tsckit.DataError, match=r"window=32 .* layout=stream"):
        folder(files).read()
    assert folder(files, window=32).read().X.shape == (24, 3, 32)
    assert folder(files, layout="stream").read().X.shape == (800, 3)


def test_a_key_that_comes_late_is_read_with_keep(read, caplog):
    content = json_lines(table(slice(30))) + json_lines(table(slice(30, 40), heat=1.5))
    assert read(content, window=40).X.shape == (1, 3, 40)
    assert "'heat', new on line 31 (see keep=)" in caplog.text
    assert read(content, window=40, keep="heat").X[0, 3, -1] == 1.5


def test_a_folder_at_any_depth_with_channels_in_any_order(folder):
    files = {
        "ann/walk/1.csv": text(table(slice(80))),
        "ann/run/1.csv": text(table(slice(80, 160))[["z", "time", "x", "y"]]),
        "bob/walk/1.jsonl": json_lines(table(slice(160, 200), time=np.arange(400) / 50)),
    }
    batch = folder(files, window=40, group="folder").read()
    np.testing.assert_array_equal(batch.X, plain()[[2, 3, 0, 1, 4]][:, [2, 0, 1]])
    assert batch.labels.tolist() == ["run", "run", "walk", "walk", "walk"]
    assert batch.groups.tolist() == ["ann"] * 4 + ["bob"]
    assert batch.ids[0] == "ann/run/1"
    assert folder(files, group="file").read().groups.tolist()[-1] == "bob/walk/1"


def test_a_folder_or_a_column_of_outcomes_is_asked_about(folder):
    files = {f"{name}/1.csv": text(table(anomaly=1 * (LABELS == "move"))) for name in "ab"}
    with pytest.raises(tsckit.DataError, match=r"label=anomaly .* ignore=anomaly"):
        folder(files, window=40).read()
    assert folder(files, window=40, label="anomaly").read().schema.classes == ("0", "1")
    assert folder(files, window=40, ignore="anomaly").read().schema.classes == ("a", "b")


@pytest.mark.parametrize("form", ["{}.{}.csv", "{}_0{}.csv", "{}{}.txt", "{}-{}.csv.gz"])
def test_labels_from_the_start_of_file_names(folder, caplog, form):
    files = {form.format(name, n): "v\n1.5\n0.5\n" for name in ("sit_down", "walk") for n in (1, 2)}
    assert folder(files).read().labels.tolist() == ["sit_down"] * 2 + ["walk"] * 2
    assert "from the file names" in caplog.text
    assert not folder(files, label="none").read().schema.classes


@pytest.mark.parametrize("clock", [None, list(range(40)) * 10])
def test_takes_between_blank_lines_are_cases(folder, clock):
    takes = [text(table(slice(n, n + 40), time=clock), header=not n) for n in (0, 40, 80)]
    np.testing.assert_array_equal(folder({"a/all.csv": "\n".join(takes)}).read().X, plain()[:3])


def test_a_blank_line_that_the_clock_runs_over_divides_no_case(folder):
    content = text(table(slice(40))) + "\n" + text(table(slice(40, 80)), header=False)
    assert folder({"a/1.csv": content}).read().X.shape == (1, 3, 80)


def test_an_empty_line_under_a_single_heading_is_a_missing_value(folder, read):
    expected = [[[np.nan, 1.5, np.nan, 2.5, 3.5]]]
    np.testing.assert_array_equal(folder({"a/1.csv": "v\n\n1.5\n\n2.5\n3.5\n"}).read().X, expected)
    np.testing.assert_array_equal(read("v\n\n1.5\n\n2.5\n3.5\n", window=5).X, expected)


SMOOTH = np.sin(np.arange(400)[:, None] / [9, 7, 5]).round(3)


@pytest.mark.parametrize(
    "frame",
    [
        table(label=LABELS),
        table(label=LABELS, time=MOMENTS).rename(columns={"x": "ch1", "y": "ch2", "z": "ch3"}),
        table(label=LABELS, time=None, millis=20 * np.arange(400)),
        table(label=LABELS, id=np.arange(400) // 200),
        pandas.DataFrame(SMOOTH, columns=list("uvw")).assign(label=LABELS),
    ],
)
@pytest.mark.parametrize("route", ["file", "frame", "pipe", "folder"])
def test_a_series_classifier_asks_for_a_window_that_works(write, piped, folder, frame, route):
    def load(**options):
        if route == "folder":
            return folder({"a.csv": text(frame), "b.csv": text(frame)}, **options).read()
        if route == "pipe":
            return piped(text(frame), **options)
        return tsckit.source(frame if route == "frame" else write(text(frame)), **options).read()

    with pytest.raises(tsckit.DataError, match="one instant") as caught:
        tsckit.fit(Nearest(), rows := load())
    assert rows.times is not None or "time" not in frame
    assert len(tsckit.fit(Majority(), rows).classes_) == 2
    window = int(re.search(r"window=(\d+)", str(caught.value))[1])
    assert tsckit.fit(Nearest(), load(window=window)).shape_.channels == 3


@pytest.mark.parametrize(
    "frame",
    [
        table(time=MOMENTS),
        table(time=None).set_index(MOMENTS),
        polars.from_pandas(table(time=np.arange(400))),
    ],
)
def test_a_frame_given_straight_to_fit_is_refused_too(frame):
    with pytest.raises(tsckit.DataError, match=r"window=25 .* tsckit.source"):
        Nearest().fit(frame, LABELS)
    assert tsckit.source(frame, window=25).read().X.shape == (16, 3, 25)


def test_series_that_have_a_time_each_are_no_recording(read):
    frame = pandas.DataFrame(plain(step=4)[:, 0]).add_prefix("t").assign(time=TIMES[:91], label="a")
    assert not read(text(frame)).schema.instants
    assert not read(text(table(label=LABELS)), layout="wide").schema.instants
    with pytest.raises(tsckit.DataError, match=r"layout=wide .* layout=long"):
        read(text(frame), window=20)
    assert read(text(frame), window=20, layout="wide").X.shape == (182, 1, 20)
    assert read(text(frame), window=20, layout="long").X.shape == (4, 40, 20)


@pytest.mark.parametrize("name", ["subject", "User ID", "patient_id", "machine", "Run", "session"])
def test_a_repeating_column_of_people_or_runs_is_the_group(read, caplog, name):
    content = text(table(time=None, **{name: np.arange(400) % 7}, label=["a", "b"] * 200))
    batch = read(content)
    assert batch.groups.tolist() == [str(n % 7) for n in range(400)]
    assert batch.schema.columns == tuple("xyz")
    assert f"{name!r} as the group" in caplog.text
    ungrouped = read(content, group="none")
    assert (ungrouped.groups, ungrouped.schema.group_name, ungrouped.X.shape) == (
        None,
        "none",
        (400, 3),
    )
    assert read(content, keep=name).X.shape == (400, 4)


def test_groups_of_long_tables_and_of_several_columns(read):
    frame = table(id=np.arange(400) // 40, subject_id=np.arange(400) // 200, site="n", label="a")
    assert read(text(frame)).groups.tolist() == ["0"] * 5 + ["1"] * 5
    assert read(text(frame), group=["site", "subject_id"]).groups[-1] == "n, 1"


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (as_text([[label] for label in LABELS]), {}),
        (as_text([["y"], *([label] for label in LABELS)]), {}),
        (as_text([[7, label, 0] for label in LABELS]), {"label": 2}),
        (
            as_text(
                [
                    ["start", "end", "label"],
                    *([n / 50, (n + 49) / 50, LABELS[n]] for n in range(0, 400, 50)),
                ]
            ),
            {},
        ),
        (
            as_text(
                [
                    ["state", "start_row", "end_row"],
                    *([LABELS[n], n, n + 49] for n in range(0, 400, 50)),
                ]
            ),
            {},
        ),
    ],
)
def test_labels_of_rows_from_a_second_file(read, write, labels, options):
    batch = read(text(table()), labels=write(labels, "y.csv"), window=2, step=1, **options)
    assert batch.labels.tolist() == plain_labels(LABELS, 2, 1)


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S.%f", "%d.%m.%Y %H:%M:%S.%f"])
def test_dated_intervals_for_each_recording_of_a_folder(folder, form):
    stamps = MOMENTS.strftime(form)
    listed = [
        ["file", "from", "to", "label"],
        ["a.csv", *stamps[[0, 20]], "x"],
        ["b", *stamps[[59, 399]], "y"],
    ]
    content = text(table(slice(80), time=stamps))
    batch = folder(
        {"a.csv": content, "b.csv": content, "labels.csv": as_text(listed)}, window=40
    ).read()
    assert batch.labels.tolist() == ["x", None, None, "y"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("a\nb\n" * 199, "398 rows of labels"),
        ("a\nb\n" * 201, "402 rows of labels"),
        ("1,2\n" * 400, "label=1, label=2"),
        ("start,end,label\n0,4,a\n3,6,b\n", "1 and 2 overlap"),
        ("start,end,label\n0,199,a\n200,399,b\n", "start_row and end_row"),
        ("start,end,label\n900,999,a\n", "no interval"),
    ],
)
def test_labels_that_do_not_fit_are_refused(refused, write, labels, message):
    assert message in refused(text(table()), labels=write(labels, "y.csv"), window=40)


def test_labels_of_cases_by_id_or_in_order(read, write):
    content = text(table(id=[f"p{n // 200}" for n in range(400)]))
    for labels in ("id,label\np1,bad\np0,ok\n", "ok\nbad\n"):
        assert read(content, labels=write(labels, "y.csv")).labels.tolist() == ["ok", "bad"]


def test_a_file_for_each_channel(folder):
    files = {f"{name}_train.txt": as_text(plain()[:, n].tolist()) for n, name in enumerate("xyz")}
    files["profile.txt"] = as_text([[n // 5, n // 2] for n in range(10)])
    batch = folder(files, labels="profile.txt", label=1, group=[1, 2]).read()
    np.testing.assert_array_equal(batch.X, plain())
    assert (batch.schema.columns, batch.labels[-1], len(set(batch.groups))) == (
        tuple("xyz"),
        "1",
        6,
    )
    np.testing.assert_array_equal(folder({}).expecting(batch.schema).read().X, plain())
    with pytest.raises(tsckit.DataError, match=r"ignore=\[profile\]"):
        folder({}, layout="channels").read()
    assert folder({}, layout="channels", ignore=["profile"]).read().X.shape == (10, 3, 40)


@pytest.mark.parametrize("form", ["{0}_{1}", "{0}{1}", "acc {0}[{1}]", "{0}_t{1}", "t{1}_{0}"])
def test_columns_named_by_channel_and_step(read, form):
    columns = {form.format(c, t): plain()[:, n, t] for t in range(40) for n, c in enumerate("xyz")}
    content = text(pandas.DataFrame(columns).assign(label="a"))
    np.testing.assert_array_equal((batch := read(content)).X, plain())
    np.testing.assert_array_equal(read(content, like=batch).X, plain())
    assert read(content, layout="stream").X.shape == (10, 120)


def test_a_row_for_each_case_and_channel(read):
    rows = [
        [case, c, *plain()[case, "xyz".index(c)].tolist(), "a"] for c in "zxy" for case in range(10)
    ]
    batch = read(as_text([["id", "channel", *(f"t{n}" for n in range(40)), "label"], *rows]))
    np.testing.assert_array_equal(batch.X, plain())


def test_cases_at_two_rates_are_brought_to_one(read, caplog):
    rows = [[name, step * n, n % 3 + 0.5] for name, step in (("p", 1), ("q", 2)) for n in range(9)]
    assert read(as_text([["id", "time", "v"], *rows])).lengths.tolist() == [9, 17]
    assert "brought to 1Hz" in caplog.text
    content = as_text([["id", "time", "v"], *(["p", 1.4**n, n % 3 + 0.5] for n in range(11))])
    assert read(content).X.shape == (1, 1, 11)
    assert "rate=" in caplog.text
    assert read(content, rate="1Hz").X.shape == (1, 1, 28)


@pytest.mark.parametrize("suffix", ["npz", "mat"])
def test_arrays_of_cases(tmp_path, suffix):
    def load(arrays, **options):
        path = tmp_path / f"a.{suffix}"
        np.savez(path, **arrays) if suffix == "npz" else scipy.io.savemat(path, arrays)
        return tsckit.source(path, **options).read()

    batch = load({"X": plain(), "y": np.arange(10.0) % 2, "subject": np.arange(10) // 5})
    np.testing.assert_array_equal(batch.X, plain())
    assert (batch.labels.tolist(), batch.groups[-1]) == (["0", "1"] * 5, "1")
    signals = {"X97_DE": VALUES[:, :1], "X97_FE": VALUES[:, 1:2], "rpm": 1797}
    with pytest.raises(tsckit.DataError, match="array=X97_DE"):
        load(signals)
    np.testing.assert_array_equal(load(signals, array="X97_DE", window=40).X, plain()[:, :1])
    np.testing.assert_array_equal(load(signals, array=["DE", "FE"], window=40).X, plain()[:, :2])


def test_npy_files_and_no_pickle(tmp_path):
    np.save(path := tmp_path / "X.npy", VALUES.T)
    np.save(tmp_path / "y.npy", LABELS)
    batch = tsckit.source(path, labels="y.npy", window=40).read()
    np.testing.assert_array_equal(batch.X, plain())
    assert batch.labels.tolist() == plain_labels()
    np.save(path, np.array([{}, {}], object))
    with pytest.raises(tsckit.DataError, match="not a readable"):
        tsckit.source(path).read()


def test_wav_files_of_any_depth_and_rate(tmp_path):
    for name, rate, kind, full in (("a", 800, np.int16, 2**15), ("b", 400, np.float32, 1)):
        (tmp_path / name).mkdir()
        tone = 0.5 * np.sin(2 * np.pi * 10 * np.arange(rate) / rate)
        scipy.io.wavfile.write(tmp_path / name / "1.wav", rate, (full * tone).astype(kind))
    for options in ({"window": "0.5s"}, {}):
        batch = tsckit.source(tmp_path, **options).read()
        first, second = (batch.X[batch.labels == name][0, 0, :400] for name in "ab")
        np.testing.assert_allclose(first, second, atol=0.01)
        assert batch.schema.rate == 800


@pytest.mark.parametrize("slow", [0, 3])
@pytest.mark.parametrize("form", ["header", "cut", "json"])
def test_a_pipe_survives_bad_lines(read, piped, caplog, form, slow):
    like = read(text(table(label=LABELS)), window=40).schema
    lines = (json_lines(table()) if form == "json" else text(table())).splitlines(keepends=True)
    header = "" if form == "json" else lines.pop(0)
    lines[5], lines[70], lines[399] = "ERROR\n", f"1.400,0.5,#,{'1,' * 9}\n", '7.9,"0\n'
    lines[100] += header
    start = header if form == "header" else lines[0][-9:]
    batch = piped(start + "".join(lines), like=like, slow=slow)
    values = VALUES.copy()
    values[[5, 70, 399]] = np.nan
    np.testing.assert_array_equal(batch.X, plain(values))
    assert batch.starts_at.tolist() == TIMES[::40]
    assert "of which 3 unreadable" in caplog.text
    with pytest.raises(tsckit.DataError, match=r"line 6|ERROR"):
        read(header + "".join(lines), window=40)


@pytest.mark.parametrize("slow", [0, 3])
@pytest.mark.parametrize("owner", ["id", "subject"])
def test_a_bad_row_of_a_named_recording_is_missing_at_any_speed(read, piped, owner, slow):
    frame = table(label=LABELS).assign(**{owner: "a"})
    like = read(text(frame), window=40).schema
    header, *lines = text(frame).splitlines(keepends=True)
    lines[70] = "ERROR\n"
    values = VALUES.copy()
    values[70] = np.nan
    batch = piped("".join([header, "ERROR\n", *lines]), like=like, slow=slow)
    np.testing.assert_array_equal(batch.X, plain(values))


def test_a_pipe_of_mostly_bad_rows_is_an_error(piped):
    with pytest.raises(tsckit.DataError, match="most rows are unreadable"):
        piped(text(table(slice(60))) + "oops\n" * 61, window=40)


def test_a_stream_keeps_its_row_numbers_after_a_bad_row(piped):
    lines = text(table(time=None, label=["a", "b"] * 200)).splitlines(keepends=True)
    batch = piped("".join([*lines[:31], "0.5\n", lines[0], *lines[32:]]))
    assert batch.ids.tolist() == [*range(30), *range(31, 400)]


def test_a_long_table_on_a_pipe_is_answered_as_each_id_ends(read, tmp_path):
    lines = text(table(id=np.arange(400) // 40, label="a")).splitlines(keepends=True)
    like = read("".join(lines)).schema
    os.mkfifo(path := tmp_path / "pipe")
    with concurrent.futures.ThreadPoolExecutor(1) as pool, path.open("r+b", buffering=0) as pipe:
        batches = tsckit.source(path).expecting(like).batches()
        for case, (start, stop) in enumerate([(0, 42), (42, 82)]):
            pipe.write("".join(lines[start:stop]).encode())
            batch = pool.submit(next, batches).result(timeout=20)
            np.testing.assert_array_equal(batch.X, plain()[case : case + 1])
        pipe.write(lines[1].encode())
        with pytest.raises(tsckit.DataError, match="must come together"):
            pool.submit(next, batches).result(timeout=20)


def test_a_pipe_is_asked_about_long_cases_once_they_show(piped, refused):
    noise = np.random.default_rng(0).normal(size=6000).round(3)
    content = as_text(
        [
            ["unit", "cyc", "v", "label"],
            *([f"u{n // 1500}", n % 1500, noise[n], "ab"[n // 1500 % 2]] for n in range(6000)),
        ]
    )
    assert "id=unit,time=cyc" in refused(content)
    with pytest.raises(tsckit.DataError, match="id=unit,time=cyc"):
        piped(content)
    assert piped(content, id="unit", time="cyc").X.shape == (4, 1, 1500)


def test_export_keeps_times_and_groups(read, tmp_path):
    path = tmp_path / "raw.csv"
    rows = read(text(table(time=MOMENTS, subject=np.arange(400) // 100, label=LABELS)))
    export(rows, path)
    again = tsckit.source(path).read()
    assert (again.times == MOMENTS).all()
    assert (again.groups == rows.groups).all()


def intervals(header, places):
    rows = ([places[n], places[n + 49], LABELS[n]] for n in range(0, 400, 50))
    return as_text([[*header.split(), "label"], *rows])


SECONDS, ZONED = np.arange(400) / 50, MOMENTS.tz_localize("Etc/GMT-1")


@pytest.mark.parametrize(
    ("columns", "header", "places", "options"),
    [
        ({"time": None, "Time (ms)": 20 * np.arange(400)}, "start_s end_s", SECONDS, {}),
        ({}, "start_ms end_ms", 20 * np.arange(400), {}),
        ({"time": None}, "start end", SECONDS, {"rate": "50Hz"}),
        ({"time": MOMENTS}, "start end", MOMENTS[0].timestamp() + SECONDS, {}),
        ({"time": MOMENTS}, "start end", SECONDS, {}),
        ({"time": ZONED}, "start end", ZONED.tz_convert("UTC"), {}),
    ],
)
def test_intervals_in_another_unit(read, write, columns, header, places, options):
    labels = write(intervals(header, list(map(str, places))), "y.csv")
    batch = read(text(table(**columns)), labels=labels, window=2, step=1, **options)
    assert batch.labels.tolist() == plain_labels(LABELS, 2, 1)


@pytest.mark.parametrize(
    ("clock", "places", "message"),
    [
        (None, SECONDS, "rate="),
        (MOMENTS, 1e9 + SECONDS, "as the data does"),
        (TIMES, [f"0:{n // 50:02}" for n in range(400)], "as the data does"),
        (ZONED, MOMENTS, "time zone"),
        (MOMENTS.strftime("%H:%M:%S.%f"), (MOMENTS + 9000 * MOMENTS.freq).time, "no interval"),
        (MOMENTS.strftime("%H:%M:%S.%f"), (MOMENTS + 9000 * MOMENTS.freq).time[::-1], "is no"),
    ],
)
def test_intervals_on_another_clock_are_refused(refused, write, clock, places, message):
    labels = write(intervals("start end", list(map(str, places))), "y.csv")
    assert message in refused(text(table(time=clock)), labels=labels, window=40)


def test_intervals_in_a_wav_file_that_could_be_samples_are_asked_about(tmp_path, write):
    scipy.io.wavfile.write(path := tmp_path / "a.wav", 50, VALUES)
    labels = write(intervals("start end", range(400)), "y.csv")
    with pytest.raises(tsckit.DataError, match="start_row and end_row"):
        tsckit.source(path, labels=labels, window=40).read()


def test_labels_of_rows_whose_ids_are_in_another_order_are_refused(refused, write):
    labels = write("id,label\n" + "q,bad\n" * 200 + "p,ok\n" * 200, "y.csv")
    content = text(table(id=["p"] * 200 + ["q"] * 200))
    assert "row 1 is of 'q'" in refused(content, labels=labels, window=40)


@pytest.mark.parametrize(
    "owner", [{"device": ["a", "b"]}, {"Node": [1, 2]}, {"trial": [1, 2]}, {"machine": [1, 2]}]
)
def test_recordings_are_kept_apart_under_other_names(read, owner):
    content = text(table(label=LABELS, **{name: ids * 200 for name, ids in owner.items()}))
    for like in (None, read(text(table(label=LABELS, time=None)), window=40)):
        batch = read(content, like=like, window=40)
        np.testing.assert_array_equal(batch.X[batch.ids == batch.ids[0]], plain(VALUES[::2]))


@pytest.mark.parametrize("name", ["ts", "epoch", "unix_ms"])
def test_times_since_1970_may_be_coarse(read, name):
    seconds = 1_700_000_000 + np.arange(400) // 10 + 900 * (np.arange(400) >= 130)
    frame = table(time=None, **{name: seconds * (1000 if name == "unix_ms" else 1)})
    expected = np.concatenate([plain(VALUES[:130]), plain(VALUES[130:])])
    np.testing.assert_array_equal(read(text(frame), window=40).X, expected)


@pytest.mark.parametrize("cut", [1, 11, 14, 20])
def test_a_time_that_is_cut_or_garbled_on_a_pipe_is_a_bad_line(read, piped, caplog, cut):
    like = read(content := text(table(time=MOMENTS, label=LABELS)), window=40).schema
    lines, values = content.splitlines(keepends=True)[1:], VALUES.copy()
    lines[70], values[70] = lines[70][5:], np.nan
    batch = piped(lines[0][cut:] + "".join(lines), like=like)
    np.testing.assert_array_equal(batch.X, plain(values))
    assert batch.starts_at.tolist() == [line.partition(",")[0] for line in lines[::40]]
    assert "of which 1 unreadable" in caplog.text


def test_the_first_object_of_a_feed_may_lack_the_id(read, piped):
    frame = table(id=["a", "b"] * 200, time=np.arange(400) // 2)
    like = read(text(frame), window=40).schema
    batch = piped('{"status": "online"}\n' + json_lines(frame), like=like)
    np.testing.assert_array_equal(batch.X[batch.ids == "b"], plain(VALUES[1::2]))


def test_data_that_does_not_suit_a_model_is_refused(read, refused):
    like = read(text(table()), window=40)
    assert "same unit" in refused(text(table(time=20 * np.arange(400))), like=like)
    assert "channel" in refused(text(table().drop(columns="y"), header=False), like=like)


DAY = "2024-02-01 "
MORNING = pandas.date_range(f"{DAY}08:00", periods=400, freq="100ms")
NIGHT = pandas.date_range(f"{DAY}23:59:50", periods=400, freq="100ms")


@pytest.mark.parametrize(
    ("clock", "labels"),
    [
        ("seconds", "0.000000\t20.000000\ta\n20.000000\t40.000000\tb\n"),
        ("seconds", "a,0,19.9\nb,20,39.9\n"),
        ("seconds", "onset\tduration\ttrial_type\n0\t20\ta\n20\t20\tb\n"),
        ("seconds", "Begin Time (s),End Time (s),Annotation,Low (Hz)\n0,20,a,1\n20,40,b,2\n"),
        ("seconds", "start,duration_ms,label\n0,20000,a\n20,20000,b\n"),
        ("seconds", "start,duration_samples,label\n0,200,a\n200,200,b\n"),
        ("days", "start,end,label\n45362.5,45362.6385,a\n45362.6385,45363,b\n"),
        ("night", "start,end,label\n23:59:50,00:00:10,a\n00:00:10,00:01:00,b\n"),
        ("night", "start,duration,label\n23:59:50,20,a\n00:00:10,20,b\n"),
        ("night", "start,label\n23:59:50,a\n00:00:10,b\n"),
        ("undated night", "start,label\n23:59:50,a\n00:00:10,b\n"),
        ("undated night", "start,end,label\n23:59:50,00:00:10,a\n00:00:10,00:01:00,b\n"),
        ("seconds", "tmin,tmax,text\n0,20,a\n20,40,b\n"),
        ("seconds", "time_start,time_end,duration,what,comment\n0,20,20,a,\n20,,,b,still on\n"),
        ("seconds", "time,label\n0,a\n20,b\n"),
        ("seconds", "start,end,label\n00:00:00,00:00:20,a\n00:00:20,00:00:40,b\n"),
        ("seconds", "# by hand\nid,start,finish,label\n1,0,20,a\n2,20,40,b\n"),
        ("rows", "0,199,a\n200,399,b\n"),
        ("rows", "first_row,last_row,label\n0,199,a\n200,399,b\n"),
        ("rows", "start,length,label\n0,200,a\n200,200,b\n"),
        ("dates", "start,end,label\n08:00:00,08:00:20,a\n08:00:20,08:00:40,b\n"),
        ("dates", f"date,from,to,label\n{DAY},08:00,08:00:20,a\n{DAY},08:00:20,08:01,b\n"),
        ("dates", f"started_at,duration_ms,label\n{DAY}08:00,20000,a\n{DAY}08:00:20,20000,b\n"),
    ],
)
def test_usual_forms_of_intervals(read, write, clock, labels):
    times = {
        "seconds": np.arange(400) / 10,
        "dates": MORNING,
        "night": NIGHT,
        "undated night": NIGHT.strftime("%H:%M:%S.%f"),
        "days": 45362.5 + np.arange(400) / 1440,
        "rows": None,
    }[clock]
    batch = read(text(table(time=times)), labels=write(labels, "y.csv"), window=2, step=1)
    assert batch.labels.tolist() == plain_labels(np.repeat(["a", "b"], 200), 2, 1)


@pytest.mark.parametrize("times", [NIGHT, NIGHT.strftime("%H:%M:%S.%f")])
@pytest.mark.parametrize(("start", "first"), [("00:00:10", 200), ("23:59:55", 50), ("23:50:00", 0)])
def test_an_open_interval_on_one_side_of_midnight(read, write, times, start, first):
    labels = write(f"start,label\n{start},a\n", "y.csv")
    batch = read(text(table(time=times)), labels=labels, window=2)
    assert batch.labels.tolist() == [None] * (first // 2) + ["a"] * (200 - first // 2)


@pytest.mark.parametrize(
    "header",
    ["start_s,end_ms", "start_s,stop_frame", "start_time,length_rows", "start_row,duration_ms"],
)
def test_intervals_in_two_units_are_refused(refused, write, header):
    labels = write(f"{header},label\n1,100,a\n", "y.csv")
    assert "in different units" in refused(text(table()), labels=labels, window=2)


def test_a_duration_ends_before_the_next_row_and_an_open_end_stays_in_its_recording(folder):
    content = text(table(slice(6), time=None))
    listed = "file,start,length,label\np,0,2,a\np,4,,b\nq,1,,c\n"
    rows = folder({"p.csv": content, "q.csv": content, "labels.csv": listed}, window=2).read()
    assert "".join(label or "-" for label in rows.labels) == "a-b-cc"


def test_json_lines_that_never_have_a_channel_are_refused(read, piped, refused):
    like = read(text(table()), window=40)
    content = json_lines(table().drop(columns="y"))
    assert "key 'y' in any line" in refused(content, like=like)
    for lines, message in ((content, "any line"), (content * 3, "first 1,000 lines")):
        with pytest.raises(tsckit.DataError, match=message):
            piped(lines, like=like.schema)
    late = read(
        json_lines(table(slice(30)).drop(columns="y")) + json_lines(table()[30:]), like=like
    )
    np.testing.assert_array_equal(late.X[1:], plain()[1:])


@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("status", ['{"status": "online"}', '{"time": 0.1, "status": "online"}'])
def test_a_status_among_json_lines_is_counted_and_is_no_row(
    read, piped, refused, caplog, trained, status
):
    like = read(text(table()), window=40).schema if trained else None
    lines = json_lines(table(time=SECONDS)).splitlines(keepends=True)
    for place in (300, 5, 0):
        lines.insert(place, status + "\n")
    np.testing.assert_array_equal(piped("".join(lines), like=like, window=40).X, plain())
    assert "skipped 3 line(s), of which 0 unreadable" in caplog.text
    assert "line 1 is an object with other keys" in refused("".join(lines), window=40)


@pytest.mark.parametrize("slow", [0, 3])
@pytest.mark.parametrize("form", ["ts", "arff", "ucr"])
def test_a_pipe_of_series_survives_bad_lines(piped, refused, tmp_path, caplog, form, slow):
    X = plain(window=8, step=8)[:, : 1 if form == "ucr" else 3]
    cases = tsckit.Batch(X, np.arange(50) % 2, tsckit.Schema(classes=("1", "2")))
    export(cases, path := tmp_path / ("a_TEST.tsv" if form == "ucr" else f"a.{form}"))
    lines = path.read_text().splitlines(keepends=True)
    middle = len(lines[-10]) * 2 // 3
    lines[-45], lines[-1] = "ERROR\n", "ERROR\n"
    lines[-10] = lines[-10][:middle] + "oops" + lines[-10][middle:]
    batch = piped("".join(lines), like=tsckit.source(path).read().schema, slow=slow, format=form)
    kept = np.delete(np.arange(50), [5, 40, 49])
    np.testing.assert_array_equal(batch.X, X[kept])
    assert (batch.ids.tolist(), batch.labels.tolist()) == (kept.tolist(), [*cases.labels[kept]])
    assert batch.schema.classes == ("1", "2")
    assert "of which 3 unreadable" in caplog.text
    assert "line" in refused("".join(lines), format=form)
