import csv
import io

import numpy as np
import pytest

import tsckit
from tests.toys import Nearest
from tsckit import OutputError


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out").write_text("old")

    def write_half():
        with tsckit.atomic_write(tmp_path / "out") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_replacing_keeps_links_and_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with tsckit.atomic_write(tmp_path / "link") as file:
        file.write(b"new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["data"], "also an input"),
        (["soft"], "also an input"),
        (["hard"], "also an input"),
        (["."], "is a folder"),
        (["missing/out"], "does not exist"),
        (["out", "./out"], "another output"),
    ],
)
def test_a_bad_output_is_refused(tmp_path, monkeypatch, outputs, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").touch()
    (tmp_path / "soft").symlink_to("data")
    (tmp_path / "hard").hardlink_to(tmp_path / "data")
    with pytest.raises(OutputError, match=message):
        tsckit.check_outputs(outputs, ["data"])


def test_a_bad_output_is_found_before_training(tmp_path):
    with pytest.raises(OutputError):
        tsckit.fit(Nearest(log_path=tmp_path / "trained"), "waves", tmp_path / "missing" / "m")
    assert not (tmp_path / "trained").exists()


def test_predictions_stay_text_in_a_spreadsheet(tmp_path):
    labels = ("=1+1", "-1", "@x", 'a,"b"\nc', "-2+3", "x;=y")
    batch = tsckit.Batch(np.arange(6.0)[:, None], range(6), tsckit.Schema(classes=labels), labels)
    tsckit.predict(Nearest().fit(batch), batch, tmp_path / "out.csv", proba=True)
    text = (tmp_path / "out.csv").read_text()
    header, *rows = csv.reader(io.StringIO(text))
    safe = ["'=1+1", "-1", "'@x", 'a,"b"\nc', "'-2+3", "x;=y"]
    assert [row[:2] for row in rows] == [[cell, cell] for cell in safe]
    assert [header[2 + np.argmax(np.array(row[2:], float))] for row in rows] == safe
    assert '"x;=y"' in text


@pytest.mark.parametrize("output", ["data/a/0.csv", "real/0.csv", "lone.csv"])
def test_an_input_behind_a_link_in_a_folder_is_not_replaced(tmp_path, output):
    for folder in ("data", "real"):
        (tmp_path / folder).mkdir()
    for file in ("real/0.csv", "lone.csv", "other.csv"):
        (tmp_path / file).touch()
    for link, target in {"data/a": "real", "real/1.csv": "lone.csv", "real/loop": "data"}.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    tsckit.check_outputs([tmp_path / "other.csv"], [tmp_path / "data"])
    with pytest.raises(tsckit.OutputError, match="part of the input folder"):
        tsckit.check_outputs([tmp_path / output], [tmp_path / "data"])


def test_a_list_of_outputs_is_checked_and_varied_by_fold(tmp_path):
    @tsckit.define
    class Logging(Nearest):
        logs: list = tsckit.param((), "Unused.", tsckit.rules.sequence(tsckit.rules.output_path))

    assert Logging(logs=["a.csv", "b"]).clone("fold0").logs == ["a.fold0.csv", "b.fold0"]
    with pytest.raises(tsckit.OutputError, match="does not exist"):
        Logging(logs=[tmp_path / "no" / "a.csv"]).fit([[0], [1]], [0, 1])
