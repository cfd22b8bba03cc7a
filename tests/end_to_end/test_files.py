"""From a user's own file to a saved model and predictions, through `tsc`."""

import csv
import io
import json
import signal
import subprocess
import time

import numpy as np
import pytest

import tsckit
from tests.files.tables import as_text
from tests.support import TSC, run_tsc, tsc, tsc_error
from tsckit_files import export

LABELS = ["01", "1", "=NA()"]
SHOWN = ["01", "1", "'=NA()"] * 6
STEPS = [f"t{step}" for step in range(1, 41)]


def series(seed=0):
    waves = np.sin(np.arange(40) * np.array([0.15, 0.6, 1.3] * 6)[:, None])
    return (waves + np.random.default_rng(seed).normal(0, 0.02, waves.shape)).round(4).tolist()


def wide(seed=0):
    rows = [[100 + n, *values, LABELS[n % 3]] for n, values in enumerate(series(seed))]
    return [["id", *STEPS, "state"], *rows]


def long(seed=0):
    rows = [[row[0], t, v, row[-1]] for row in wide(seed)[1:] for t, v in enumerate(row[1:-1])]
    return [["id", "time", "value", "label"], *reversed(rows)]


def save(path, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(as_text(rows, separator))
    return path


def predictions(model, data, tmp_path):
    tsckit.predict(model, data, tmp_path / "out.csv")
    return list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pumps")
    tsc("fit", "boss", "--data", save(folder / "pumps.csv", wide()), "-o", folder / "pumps.tsc")
    return folder / "pumps.tsc"


def test_reordered_unlabelled_columns_from_standard_input(model):
    text = as_text([row[-2::-1] for row in wide(1)], ";").replace(".", ",")
    rows = list(
        csv.reader(io.StringIO(tsc("predict", model, "--data", "-", "--proba", input=text)))
    )
    assert rows[0] == ["id", "prediction", *SHOWN[:3]]
    assert [row[:2] for row in rows[1:]] == [[str(100 + n), SHOWN[n]] for n in range(18)]


@pytest.fixture(params=["wide", "long", "folder", "headerless", ".ts", ".arff"])
def layout(request, tmp_path):
    def build(seed):
        path = tmp_path / f"{seed}{request.param}"
        if request.param == "folder":
            for row in wide(seed)[1:]:
                save(path / row[-1] / f"{row[0]}.csv", [["value"], *zip(row[1:-1])])
        elif request.param.startswith("."):
            export(save(tmp_path / "source.csv", wide(seed)), path)
        else:
            bare = [row[1:] for row in wide(seed)[1:]]
            save(path, {"wide": wide(seed), "long": long(seed), "headerless": bare}[request.param])
        return path

    return build


def test_any_layout_trains_and_any_predicts(layout, model, tmp_path):
    tsckit.fit("boss", layout(0), own := tmp_path / "own.tsc")
    new = layout(1)
    truth = [text.replace("=", "'=") for text in tsckit.source(new).read().labels]
    for trained in (own, model):
        assert [row["prediction"] for row in predictions(trained, new, tmp_path)] == truth
    unlabelled = save(tmp_path / "new.csv", series(1))
    assert [row["prediction"] for row in predictions(own, unlabelled, tmp_path)] == SHOWN


def test_a_missing_column_is_named_and_the_old_output_stays(model, tmp_path):
    data = save(tmp_path / "new.csv", [row[:7] + row[8:] for row in wide(1)])
    output = save(tmp_path / "out.csv", [["precious"]])
    assert "'t7'" in tsc_error("predict", model, "--data", data, "-o", output)
    assert output.read_text() == "precious\n"
    assert "also an input" in tsc_error("predict", model, "--data", data, "-o", data)


def test_another_length_names_both(model, tmp_path):
    data = save(tmp_path / "new.csv", [[*row, 0.5] for row in series(1)])
    with pytest.raises(tsckit.DataError, match=r"41.*40"):
        predictions(model, data, tmp_path)


def test_trailing_empty_cells_are_shorter_series(tmp_path):
    rows = [[row[0], row[-1], *row[1 : 41 - n % 4]] for n, row in enumerate(wide())]
    rows[0][1] = "label"
    fitted = tsckit.fit("boss", save(tmp_path / "ragged.csv", rows))
    shorter = save(tmp_path / "new.csv", [row[:39] for row in wide(1)])
    assert [row["prediction"] for row in predictions(fitted, shorter, tmp_path)] == SHOWN


def test_a_bad_output_path_is_found_before_the_data_is_read(tmp_path):
    data = save(tmp_path / "bad.csv", [["x", "label"], [1, "a"], ["#REF!", "b"]])
    message = tsc_error("fit", "boss", "--data", data, "-o", tmp_path / "absent" / "m.tsc")
    assert "does not exist" in message


def test_a_truncated_or_altered_model_is_refused(model, tmp_path):
    content, data = model.read_bytes(), save(tmp_path / "new.csv", wide(1))
    for place in range(0, len(content), len(content) // 40):
        flipped = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
        for damaged in (content[:place], flipped):
            (tmp_path / "m.tsc").write_bytes(damaged)
            with pytest.raises(tsckit.StateError):
                predictions(tmp_path / "m.tsc", data, tmp_path)


def test_texts_are_matched_between_files_and_an_unseen_class_is_wrong(tmp_path):
    rows = [["site", "label"], *[["north", "cold"], ["south", "warm"]] * 20]
    test = [["LABEL", "Site"], ["warm", "south"], ["cold", "north"], ["mild", "north"]]
    files = ["--data", save(tmp_path / "a.csv", rows), "--test", save(tmp_path / "b.csv", test)]
    done = run_tsc("evaluate", "nb", *files, "--json")
    assert json.loads(done.stdout)["metrics"]["accuracy"] == pytest.approx(2 / 3)
    assert "mild" in done.stderr


@pytest.mark.parametrize("name", ["rbf.arff", "rbf.csv", "rbf.ts.gz", "rbf_TRAIN.tsv"])
def test_an_exported_stream_is_learnt_as_the_original(tmp_path, name):
    export("rbf:n=3000", tmp_path / name)
    models = [tsckit.fit("nb", data) for data in ("rbf:n=3000", tmp_path / name)]
    X = tsckit.source("rbf:n=200,instance_seed=7").read().X
    np.testing.assert_allclose(*(fitted.predict_proba(X) for fitted in models))


def test_a_live_pipe_is_answered_row_by_row_and_stops_on_ctrl_c(tmp_path):
    rows = [["x", "state"], *([n % 2 + n / 100, "ab"[n % 2]] for n in range(20))]
    tsckit.fit("nb", save(tmp_path / "a.csv", rows), tmp_path / "m.tsc")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*TSC, "predict", tmp_path / "m.tsc", "--data", "-"]
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        process.stdin.write("x\n0.1\n")
        assert [process.stdout.readline() for _ in range(2)] == ["id,prediction\n", "0,a\n"]
        process.stdin.write("1.1\n")
        assert process.stdout.readline() == "1,b\n"
        process.send_signal(signal.SIGINT)
        process.wait(30)
        assert "Traceback" not in process.stderr.read()


def test_an_archive_data_set_brings_its_test_split(shared_data):
    result = tsckit.evaluate("boss", tsckit.source("ucr:GunPoint", folder=shared_data / "ucr"))
    assert (result.n_scored, result.metrics["accuracy"] > 0.95) == (150, True)


def test_ctrl_c_keeps_the_rows_that_waited_for_a_column_in_doubt(tmp_path):
    rows = [["counter", "x", "state"], *([7 * n, n % 3, "ab"[n % 2]] for n in range(30))]
    command = [*TSC, "fit", "nb", "--data", "-", "-o", tmp_path / "m.tsc"]
    pipes = dict.fromkeys(("stdin", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, bufsize=1, **pipes) as process:
        process.stdin.write(as_text(rows))
        assert "waiting for up to" in process.stderr.readline()
        time.sleep(0.2)  # so that the signal finds it reading
        process.send_signal(signal.SIGINT)
        process.wait(30)
    schema = tsckit.load(tmp_path / "m.tsc").schema_
    assert (schema.columns, schema.classes) == (("x",), ("a", "b"))
