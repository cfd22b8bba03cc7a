import tracemalloc
from pathlib import Path

import attrs
import numpy as np
import pytest

import tsckit
from tests.toys import Majority, Waves
from tsckit import Predictions, Result
from tsckit.results import ResultsFolder, identify, identify_data
from tsckit.results.cells import read_cell


@tsckit.define
class Echo(tsckit.Evaluator):
    """Answers class 0 for each row, a batch at a time."""

    size: int = tsckit.param(10, "Rows per batch.")
    ending: str = tsckit.param("result", "result, interrupt or error.")

    def _evaluate(self, classifiers, data, test, sink):
        for batch in data.batches(self.size):
            for position in range(len(classifiers)):
                answers = {"y": batch.y, "predicted": batch.y * 0 + position}
                classes = batch.schema.classes
                sink(Predictions(classifier=position, ids=batch.ids, classes=classes, **answers))
        if self.ending == "error":
            raise tsckit.DataError("no")
        return [
            Result(
                classifier=classifier.spec,
                data=data.title,
                evaluator=self.spec,
                n_scored=batch.start + len(batch),
                metrics={"accuracy": 1 / 3, "kappa": np.nan},
                curves={"rows": np.arange(3)},
                interrupted=self.ending == "interrupt",
            )
            for classifier in classifiers
        ]


@tsckit.define
class OnDisk(Waves):
    path: str = tsckit.param(None, "A file or folder.", tsckit.rules.path)

    def inputs(self):
        return [Path(self.path)]


def cells(out):
    folder = ResultsFolder(out)
    return [folder.cell(slot.key, verify_predictions=True) for slot in folder.slots()]


def test_evaluate_keeps_settings_versions_scores_and_predictions(tmp_path):
    out = tmp_path / "new" / "out"
    results = tsckit.evaluate(["majority", "nearest:power=3"], "waves:25", using=Echo(), out=out)
    first, second = cells(out)
    assert [cell.result.to_json() for cell in (first, second)] == [r.to_json() for r in results]
    assert second.classifier["params"] == {"power": 3, "random_state": 0, "log_path": None}
    assert (first.seed, second.seed) == (None, 0)
    assert second.data["train"]["params"]["n"] == 25
    assert second.versions["numpy"] == np.__version__
    made = list(second.predictions())
    assert np.concatenate([part.ids for part in made]).tolist() == list(range(25))
    assert np.concatenate([part.y for part in made]).tolist() == [i % 3 for i in range(25)]
    assert {code for part in made for code in part.predicted} == {1}


@pytest.mark.parametrize("ids", [["a", "=b", "ç"], [7, 9, 8], [5, 6, 7]])
@pytest.mark.parametrize("n_classes", [2, 127, 128, 129, 40_000])
def test_ids_and_codes_come_back_as_given(tmp_path, ids, n_classes):
    schema = tsckit.Schema(classes=tuple(map(str, range(n_classes))))
    ids = np.array(ids, dtype=object if isinstance(ids[0], str) else None)
    batch = tsckit.Batch(np.zeros((3, 1)), [0, -1, n_classes - 1], schema, ids)
    tsckit.evaluate("majority", batch, using=Echo(), out=tmp_path)
    [made] = cells(tmp_path)[0].predictions()
    assert (made.ids.tolist(), made.y.tolist()) == (ids.tolist(), [0, -1, n_classes - 1])


def test_any_cut_or_altered_byte_is_noticed(tmp_path):
    tsckit.evaluate("majority", "waves:20", using=Echo(), out=tmp_path)
    path = cells(tmp_path)[0].path
    whole = path.read_bytes()
    first_frame = 8 + int.from_bytes(whole[:8], "little")
    spoilt = [whole[:first_frame], whole[first_frame:], whole + b"\0" * 8]
    for at in range(0, len(whole), 7):
        spoilt += [whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]]
    for content in spoilt:
        path.write_bytes(content)
        with pytest.raises(tsckit.StateError):
            read_cell(path, verify_predictions=True)


@pytest.mark.memory
def test_the_predictions_of_a_long_stream_need_no_memory(tmp_path):
    tsckit.evaluate("majority", "waves", using=Echo(), out=tmp_path / "warm")
    tracemalloc.start()
    try:
        data = "waves:n=3000000,length=1"
        tsckit.evaluate("majority", data, using=Echo(size=8192), out=tmp_path / "out")
        n_read = sum(len(made.y) for made in cells(tmp_path / "out")[0].predictions())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert n_read == 3_000_000
    assert peak < 2_000_000
    assert cells(tmp_path / "out")[0].path.stat().st_size < 2.1 * n_read


def test_an_unfinished_run_leaves_the_earlier_result(tmp_path):
    tsckit.evaluate("majority", "waves", using=Echo(), out=tmp_path)
    before = sorted(tmp_path.rglob("*"))
    assert tsckit.evaluate(Majority(), "waves", using=Echo(ending="interrupt"), out=tmp_path)
    with pytest.raises(tsckit.DataError):
        tsckit.evaluate("majority", "waves", using=Echo(ending="error"), out=tmp_path)
    assert sorted(tmp_path.rglob("*")) == before


def test_keys_follow_settings_and_content_but_not_place(tmp_path):
    def key(path):
        return identify_data(OnDisk(path=str(tmp_path / path)), None).key

    for path, text in {
        "a/x/1.csv": "1",
        "b/x/1.csv": "1",
        "c/x/1.csv": "2",
        "d/y/1.csv": "1",
    }.items():
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(text)
    assert key("a/x/1.csv") == key("d/y/1.csv") != key("c/x/1.csv")
    assert key("a/x") == key("b/x")
    assert len({key("a/x"), key("c/x"), key("d/y")}) == 3  # a folder's name can be a label
    (tmp_path / "a/x/1_TRAIN.csv").write_text("1")
    assert key("a/x/1.csv") != key("a/x/1_TRAIN.csv")  # a file's name can choose its format
    assert identify(Waves(n=30)).key == identify(Waves()).key != identify(Waves(seed=1)).key
    assert identify_data(Waves(), None).key != identify_data(Waves(), Waves(seed=1)).key


def test_keys_follow_files_behind_links_and_files_that_a_classifier_reads(tmp_path):
    @tsckit.define
    class Tuned(Majority):
        weights: str = tsckit.param(None, "A file to read.", tsckit.rules.path)

    for name in ("data", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "data/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/circle").symlink_to(tmp_path / "data")
    path, keys = tmp_path / "elsewhere/1.csv", []
    for text in "121":
        path.write_text(text)
        data = identify_data(OnDisk(path=str(tmp_path / "data")), None)
        keys.append((data.key, identify(Tuned(weights=path)).key))
    assert keys[0] == keys[2]
    assert not {*keys[0]} & {*keys[1]}


def test_editing_a_class_that_is_in_no_plugin_changes_its_key():
    def key(body):
        namespace = {"Waves": Waves, "__name__": "notebook"}
        exec(f"class Mine(Waves):\n{body}", namespace)
        return identify(namespace["Mine"]()).key

    one = " def f(self): return [x + 1 for x in self]"
    assert key(one) == key(f" # a comment\n{one}") != key(one.replace("1", "2"))


def test_other_peoples_files_are_safe(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(tsckit.OutputError, match=r"'results\.csv' would be replaced"):
        tsckit.evaluate("majority", "waves", using=Echo(), out=tmp_path)
    with pytest.raises(tsckit.OutputError, match="part of the input folder"):
        tsckit.evaluate("majority", OnDisk(path=tmp_path), using=Echo(), out=tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["results.csv"]


def test_a_newer_or_damaged_folder_is_refused(tmp_path):
    tsckit.evaluate("majority", "waves", using=Echo(), out=tmp_path)
    folder = ResultsFolder(tmp_path)
    [slot] = folder.slots()
    with attrs.validators.disabled():
        folder.write_plan("altered", [attrs.evolve(slot, key="../elsewhere")])
    with pytest.raises(tsckit.StateError, match=r"is damaged\. Run its plan again"):
        folder.slots()
    (tmp_path / "tsckit-results").write_text("2\n")
    with pytest.raises(tsckit.StateError, match="upgrade tsckit"):
        ResultsFolder.create(tmp_path)
