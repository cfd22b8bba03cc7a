"""A file whose name tsckit chose never replaces an input, or one that it did not write."""

import pytest

import tsckit
from tests.support import tsc, tsc_error
from tsckit.results import ResultsFolder
from tsckit_experiments import export_tsml, report, run


def test_a_report_replaces_only_its_own_files(tmp_path):
    def write():
        return report(tmp_path), export_tsml(tmp_path, tmp_path / "tsml")

    tsckit.evaluate("nb", "cbf:9", out=tmp_path)
    before = set(tmp_path.rglob("*"))
    write()
    written = [path for path in set(tmp_path.rglob("*")) - before if path.is_file()]
    assert sorted(it.suffix for it in written) == [
        *(".csv", ".csv", ".html", ".pdf", ".png", ".svg", ".tex", ".tex")
    ]
    for path in {it.suffix + it.parent.name: it for it in written}.values():
        path.write_text("mine")
        with pytest.raises(tsckit.OutputError, match=f"{path.name}.*Move it away"):
            write()
        assert path.read_text() == "mine"
        path.rename(tmp_path / "moved")
    write()
    [figure] = tmp_path.glob("figures/*.png")
    figure.write_text("mine")
    report(tmp_path, confusion=0)
    assert list(tmp_path.glob("figures/*")) == [figure]


def test_an_input_may_not_be_where_the_report_goes(tmp_path):
    data = tmp_path / "out/results.csv"
    tsckit.evaluate("nb", "rbf:100", out=data.parent)
    tsc("export", "rbf:100", "-o", data)
    arguments = ["evaluate", "nb", "--data", data, "--out"]
    assert "Choose another folder" in tsc_error(*arguments, data.parent)
    tsc(*arguments, tmp_path / "another")


def test_a_cells_own_files_replace_nothing_else(tmp_path):
    model = tsckit.classifier("boss", train_estimate_path=tmp_path / "d.csv")
    plan = {"classifiers": [model], "data": ["cbf:n=12,length=16"], "evaluator": "cv:2"}
    out = tmp_path / "out"
    run(plan, out)
    [derived] = tmp_path.glob("d.*.fold1.csv")
    folder = ResultsFolder(out)
    folder.cell_path(folder.slots()[0].key).unlink()
    tsc("export", "cbf:n=15,length=16", "-o", derived)
    content = derived.read_bytes()
    with pytest.raises(tsckit.OutputError, match="also an input"):
        run(plan | {"data": [*plan["data"], derived]}, out)
    with pytest.raises(tsckit.OutputError, match="Move it away"):
        run(plan, out)
    assert derived.read_bytes() == content
    derived.rename(tmp_path / "moved.csv")
    assert run(plan, out).n_computed == 1
