import shutil

import pytest

import tsckit
from tests.experiments.helpers import answers, write_plan
from tests.support import tsc, tsc_error
from tsckit.results import ResultsFolder
from tsckit_experiments import compare, run

GOOD = 'classifiers = ["nb"]\ndata = ["cbf:9"]\n'


def export_pair(folder, name, seed=0, suffix="ts"):
    folder.mkdir(parents=True, exist_ok=True)
    for split in ("train", "test"):
        batch = tsckit.source("cbf", n=9, length=8, seed=seed, split=split).read()
        rows = zip(batch.X[:, 0].tolist(), batch.labels, batch.y, strict=True)
        if suffix == "ts":
            lines = ["@problemName P", "@classLabel true cylinder bell funnel", "@data"]
            lines += [f"{','.join(map(str, x))}:{label}" for x, label, _ in rows]
        else:
            lines = ["\t".join(map(str, [code, *x])) for x, _, code in rows]
        (folder / f"{name}_{split.upper()}.{suffix}").write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("classifiers = [", "not a TOML plan"),
        ('data = ["cbf"]', "has no classifiers"),
        ('classifiers = ["nb"]\ndata = []', "has no data"),
        (GOOD + 'evaluater = "cv"', "did you mean 'evaluator'"),
        (GOOD + 'evaluator = "resample:m=3"', "no parameter 'm'"),
        (GOOD + 'timeout = "soon"', "duration"),
        ('classifiers = ["nb", "htt"]\ndata = ["cbf"]', "item 2 of classifiers.*'ht'"),
        ('classifiers = [3]\ndata = ["cbf"]', "expected a spec"),
        ('classifiers = [{name = "x"}]\ndata = ["cbf"]', "spec is missing"),
        ('classifiers = [{spec = "nb", name = 3}]\ndata = ["cbf"]', "name must be text"),
        ('classifiers = [{spec = "ht", sweep = {tau = 1}}]\ndata = ["cbf"]', "sweep must list"),
        ('classifiers = [{spec = "ht", sweep = {tau = [1, -1]}}]\ndata = ["cbf"]', "tau must be"),
        ('classifiers = ["nb"]\ndata = ["cbf", "absent.csv"]', "absent.csv"),
        ('classifiers = ["nb"]\ndata = ["cbf", 7]', "item 2 of data"),
        ('classifiers = ["nb"]\ndata = ["cbf", "-"]', "only once"),
        ('classifiers = ["nb"]\ndata = ["cbf", "file:t.csv,label=state"]', "state"),
        ('classifiers = ["nb"]\ndata = [{train = "t.csv", test = "gone.csv"}]', "gone.csv"),
        ('classifiers = ["nb"]\ndata = [{folder = "."}]', "no NAME_TRAIN file"),
        ('classifiers = ["nb"]\ndata = [{folder = "gone"}]', "gone: No such file"),
        (
            'classifiers = ["nb"]\ndata = [{train = "t.csv", test = "t.csv"}]\nevaluator = "cv"',
            "cv takes no test data",
        ),
        (
            'classifiers = [{spec = "nb", name = "A"}, {spec = "ht", name = "A"}]\ndata = ["cbf"]',
            "called 'A'",
        ),
        (
            f'classifiers = {["nb"] * 11}\ndata = ["cbf"]\nevaluator = "resample:100000"',
            "more than 1,000,000 cells",
        ),
        pytest.param(  # counted before anything is built, or the bad values would be named
            f'classifiers = [{{spec = "ht", sweep = {{tau = {[-1] * 1100}}}}}]\n'
            f'data = [{{spec = "cbf", sweep = {{n = {[-1] * 1100}}}}}]',
            "more than 1,000,000 cells",
            id="two sweeps",
        ),
    ],
)
def test_a_faulty_plan_is_refused_before_any_work(tmp_path, text, message):
    (tmp_path / "t.csv").write_text("x,class\n1,a\n2,b\n3,a\n")
    with pytest.raises(tsckit.TsckitError, match=message):
        run(write_plan(tmp_path, text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_data_that_a_classifier_cannot_take_is_refused_before_any_work(tmp_path):
    from tests.toys import Nearest

    (tmp_path / "t.csv").write_text("colour,class\nred,a\nblue,b\nred,a\n")
    plan = {"classifiers": ["nb", Nearest()], "data": ["cbf", tmp_path / "t.csv"]}
    with pytest.raises(tsckit.DataError, match=r"t\.csv: nearest"):
        run(plan, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_mistakes_on_the_command_line(tmp_path):
    plan = write_plan(tmp_path, GOOD)
    assert "absent.toml" in tsc_error("run", "absent.toml", "--out", tmp_path / "out")
    both = ["--jobs", 2, "--scheduler", "unused"]
    assert "not both" in tsc_error("run", plan, "--out", tmp_path / "out", *both)
    assert "it is a file" in tsc_error("run", plan, "--out", plan)


def test_sweeps_cross_and_equal_the_same_specs_evaluated_directly(tmp_path):
    plan = """
        classifiers = [{ spec = "ht", sweep = { leaf = ["mc", "nb"], grace_period = [20, 50] } }]
        data = [
            { spec = "rbf:n=400", sweep = { features = [3, 10] } },
            { spec = "rbf:n=400", sweep = { classes = [2, 4] } },
        ]
    """
    summary = run(write_plan(tmp_path, plan), tmp_path / "out", jobs=1)
    assert summary.n_cells == 4 * 3  # the two sweeps share rbf's defaults
    [found] = compare(tmp_path / "out")
    assert found.aliases == {"rbf:n=400, classes=2": "rbf:n=400, features=10"}
    direct = tsckit.evaluate("ht:leaf=nb,grace_period=20", "rbf:n=400,classes=4")
    pairing = found.pairings["ht, leaf=nb, grace_period=20", "rbf:n=400, classes=4"]
    assert pairing.values("accuracy") == [direct.metrics["accuracy"]]
    assert pairing.runs[0]["chunk_accuracy"].tolist() == direct.curves["chunk_accuracy"].tolist()


def test_cells_of_one_resample_equal_a_run_of_them_all(tmp_path):
    from tests.experiments.moody import Moody

    plan = {"classifiers": [Moody()], "data": ["cbf:30"], "evaluator": "resample:n=4,first=2"}
    assert run(plan, tmp_path, jobs=1).n_computed == 4
    [pairing] = compare(tmp_path)[0].pairings.values()
    direct = tsckit.evaluate(Moody(), "cbf:30", using="resample:n=4,first=2")
    assert [repeat.resample for repeat in pairing.observations] == [2, 3, 4, 5]
    assert pairing.values("log_loss") == [each["log_loss"] for each in direct.resamples]
    assert pairing.confusion.tolist() == direct.confusion.tolist()


def test_paths_are_relative_to_the_plan_and_the_project_can_move(tmp_path):
    project = tmp_path / "project"
    export_pair(project / "archive" / "One", "One")
    export_pair(project / "archive" / "One", "One", seed=9, suffix="tsv")
    export_pair(project / "archive", "Two", seed=1, suffix="tsv")
    export_pair(project, "Three", seed=2)
    plan = """\ufeff
        classifiers = ["nb", { spec = "absent", optional = true }]
        data = [{ folder = "archive" }, { train = "Three_TRAIN.ts", test = "Three_TEST.ts" }]
    """
    write_plan(project, plan)
    assert "3 computed" in tsc("run", "project/plan.toml", "--out", "out", cwd=tmp_path)
    found = answers(tmp_path / "out")
    assert [data for _, data, _ in found] == ["One", "Two", "Three"]
    direct = tsckit.evaluate("nb", "cbf:n=9,length=8")
    assert found["nb", "One", (0,)][1]["metrics"] == pytest.approx(direct.metrics)
    shutil.copytree(project, tmp_path / "moved", copy_function=shutil.copyfile)
    assert run(tmp_path / "moved" / "plan.toml", tmp_path / "out").n_reused == 3


def test_a_folder_can_be_narrowed_and_must_be_whole(tmp_path):
    export_pair(tmp_path, "One")
    export_pair(tmp_path, "Two", seed=1)
    (tmp_path / "Two_TEST.ts").unlink()

    def run_on(**item):
        return run({"classifiers": "nb", "data": {"folder": tmp_path, **item}}, tmp_path / "out")

    with pytest.raises(tsckit.DataError, match="no Two_TEST file"):
        run_on()
    with pytest.raises(tsckit.DataError, match="did you mean 'One'"):
        run_on(only=["one"])
    run_on(only=["One"])
    assert [slot.data for slot in ResultsFolder(tmp_path / "out").slots()] == ["One"]


def test_a_sweep_with_settings_that_clash_is_refused_before_any_work(tmp_path):
    trees = {"spec": "ht:remove_poor_features=true", "sweep": {"leaf": ["mc", "nb"]}}
    with pytest.raises(tsckit.ParameterError, match="needs leaf=mc"):
        run({"classifiers": [trees], "data": ["rbf:50"]}, tmp_path / "out")
    assert not (tmp_path / "out").exists()
