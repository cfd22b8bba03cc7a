import base64
import csv
import html.parser
import re
import statistics
from xml.etree import ElementTree

import numpy as np
import pytest

import tsckit
from tests.experiments.moody import Moody
from tests.support import tsc, tsc_error
from tests.toys import Nearest
from tsckit.results import ResultsFolder
from tsckit_experiments import compare, export_tsml, report, run
from tsckit_experiments.reporting import curve_specs
from tsckit_experiments.reporting.file_names import FileNames

HOSTILE = ["<script>alert(1)</script>", "../../escaped", "=SUM(A1) $\\bad{$ \x07", "_雪"]


class Page(html.parser.HTMLParser):
    """A report's tables by title, the text of its figures by title, and its tags."""

    def __init__(self, path):
        super().__init__()
        self.tables, self.figures, self.tags, self.links, self.text = {}, {}, [], [], ""
        self.files, self._since = [], 0
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.append(tag)
        self.links += [attrs["href"]] if "href" in attrs else []
        if tag == "div" and attrs["class"] == "paper":  # the same table again, for printing
            self._rows = []
        if tag in ("h3", "td", "th", "code"):
            self._since = len(self.text)
        if tag == "tr":
            self._rows.append([])
        if tag == "img":
            svg = base64.b64decode(attrs["src"].removeprefix("data:image/svg+xml;base64,"))
            self.figures[attrs["alt"]] = "\n".join(ElementTree.fromstring(svg).itertext())

    def handle_endtag(self, tag):
        if tag == "h3":
            self._rows = self.tables[self.text[self._since :]] = []
        if tag == "code" and "/" in (name := self.text[self._since :]):
            self.files.append(name)
        if tag in ("td", "th"):
            self._rows[-1].append(self.text[self._since :])

    def handle_data(self, data):
        self.text += data


def read_csv(folder):
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_tables_and_csv_hold_the_evaluators_own_scores(tmp_path):
    data = [f"cbf:n=15,length={length}" for length in (16, 17, 18)]
    classifiers = {"near": Nearest(), "guess": Moody()}
    named = [{"spec": model, "name": name} for name, model in classifiers.items()]
    run({"classifiers": named[::-1], "data": data, "evaluator": "resample:3"}, tmp_path, jobs=1)
    page = Page(report(tmp_path, confusion=1))
    direct = [tsckit.evaluate(Nearest(), spec, using="resample:3") for spec in data]
    each = [[resample["accuracy"] for resample in result.resamples] for result in direct]
    assert [row[2] for row in page.tables["Accuracy by data set"]] == [
        "near",
        *(f"{statistics.mean(row):.4f} ± {statistics.stdev(row):.4f}" for row in each),
    ]
    assert page.tables["Summary"][1][:3] == ["near", "1.00", f"{np.mean(each):.4f}"]
    assert page.tables["Pairwise tests"][1] == ["near", "guess", "3", "0", "0", "0.25", "0.25"]
    assert "fewer than 6 data sets" in page.text
    assert "wins 3, ties 0, losses 0" in page.figures["Pairwise accuracy"]
    rows = read_csv(tmp_path)
    assert len(rows) == 18
    assert [float(r["accuracy"]) for r in rows if r["classifier"] == "near"] == [*np.ravel(each)]
    assert len(page.figures) == 4
    assert len(page.files) == 4 + 3
    assert all((tmp_path / name).stat().st_size for name in page.files)
    pdfs = [path.read_bytes() for path in tmp_path.glob("figures/*.pdf")]
    assert [(pdf[:4], b"/Type3" in pdf) for pdf in pdfs] == [(b"%PDF", False)] * 4
    baseline = f"{direct[0].baseline:.4f}"
    _, split, _, shown = page.tables["Splits"][1]
    assert (shown, "the given test data" in split) == (baseline, True)
    assert not re.search("baseline|recall", str(page.tables["Summary"]), re.IGNORECASE)

    (tmp_path / "figures" / "mine.png").touch()
    page = Page(report(tmp_path, metric="log_loss", confusion=0))
    losses = [float(row[2]) for row in page.tables["Summary"][1:]]
    assert losses[0] < losses[1]
    kept = {f"{it.parent.name}/{it.name}" for it in tmp_path.glob("[ft]*s/*")}
    named = {name.replace(".pdf", end) for name in page.files for end in (".pdf", ".png", ".svg")}
    assert kept == {*named, "figures/mine.png"}


def test_gaps_are_shown_and_never_averaged_over(tmp_path, caplog):
    classifiers = ["nb", Nearest(), {"spec": Moody(mood="angry"), "name": "angry"}]
    data = ["cbf:9", "cbf:12", "cbf:15"]
    run({"classifiers": classifiers, "data": data, "evaluator": "resample:2"}, tmp_path, jobs=1)
    folder = ResultsFolder(tmp_path)
    keys = {(s.classifier, s.data, *s.resamples): s.key for s in folder.slots()}
    folder.cell_path(keys["nb", "cbf:9", 1]).unlink()
    folder.cell_path(keys["nearest", "cbf:12", 0]).write_bytes(b"")
    page = Page(report(tmp_path, confusion=0))
    assert "8 of 18 results are failed, damaged or missing" in page.text
    assert "8 of 18" in caplog.text
    assert "has finished them: cbf:9; cbf:12." in page.text
    assert "finished no data set: angry." in page.text
    table = page.tables["Accuracy by data set"]
    assert (table[1][1], table[2][2], table[3][3]) == ("1 of 2 done", "1 of 2 done", "0 of 2 done")
    lacking = {row[2] for row in page.tables["Results that are lacking"][1:]}
    assert lacking == {"1 of 2: resample no. 0", "1 of 2: resample no. 1", "2 of 2"}
    only = tsckit.evaluate("nb", "cbf:15", using="resample:2").metrics["accuracy"]
    assert {row[0]: row[2] for row in page.tables["Summary"]}["nb"] == f"{only:.4f}"
    assert list(page.figures) == ["Accuracy against time"]
    assert "ZeroDivisionError: <b>no</b> & never" in page.text
    statuses = [row["status"] for row in read_csv(tmp_path) if not row["accuracy"]]
    assert sorted(statuses) == ["damaged", *["failed"] * 6, "missing"]


def test_unequal_numbers_of_resamples_are_not_compared(tmp_path):
    tsckit.evaluate("nb", "cbf:9", using="resample:3", out=tmp_path)
    tsckit.evaluate("ht", "cbf:9", using="resample:2", out=tmp_path)
    assert compare(tmp_path)[0].table().data_sets == []
    tsckit.evaluate("ht", "cbf:9", using="resample:first=2,n=1", out=tmp_path)
    assert compare(tmp_path)[0].table().means.shape == (1, 2)


def test_evaluators_and_namesakes_are_kept_apart(tmp_path):
    path = tmp_path / "t.csv"
    for rows in (10, 12):
        path.write_text("x,class\n" + "1,a\n2,b\n" * rows)
        tsckit.evaluate("nb", path, using="cv", out=tmp_path / "out")
    tsckit.evaluate("nb", path, using="cv:2", out=tmp_path / "out")
    first, second = compare(tmp_path / "out")
    assert (first.evaluator, second.evaluator) == ("cv", "cv:folds=2")
    assert len(set(first.data_sets)) == 2


def test_a_folder_with_no_result_or_with_one(tmp_path):
    plan = {"classifiers": [Moody(mood="angry")], "data": ["cbf:9"], "name": "one"}
    run(plan, tmp_path)
    page = Page(report(tmp_path))
    assert (page.figures, "Summary" in page.tables) == ({}, False)
    run(plan | {"classifiers": ["nb"]}, tmp_path)
    page = Page(report(tmp_path))
    assert list(page.figures) == ["Confusion on cbf:9"]
    assert "Mean rank" not in page.text
    assert "1 cell(s) that no plan asks for" in page.text


def test_users_text_stays_text(tmp_path):
    X, y = np.arange(48.0).reshape(24, 2), np.array(HOSTILE * 6)
    plan = {
        "classifiers": [
            {"spec": f"ht:tau={i / 10}", "name": name} for i, name in enumerate(HOSTILE)
        ],
        "data": [{"spec": (X + i, y), "name": name} for i, name in enumerate(HOSTILE)],
        "name": "../plan",
    }
    out = tmp_path / "a" / "b" / "out"
    run(plan, out, jobs=1)
    run(plan | {"name": "second", "evaluator": "holdout"}, out / "batch", jobs=1)
    page = Page(report(out, confusion=2))
    assert page.tags.count("script") == 1
    assert page.tables["Accuracy by data set"][0][1:] == HOSTILE
    for title in ("Cumulative accuracy", "Critical difference", "Accuracy against time"):
        assert all(text in page.figures[title] for text in (*HOSTILE[:2], "$\\bad{$", "_雪"))
    assert "../../escaped" in page.figures["Confusion on ../../escaped"]
    assert "'" + HOSTILE[2] in {row["classifier"] for row in read_csv(out)}
    assert len(set(export_tsml(out / "batch", out / "tsml"))) == 16
    for path in tmp_path.rglob("*"):
        assert path.is_relative_to(out) or path in out.parents
        assert re.fullmatch(r"\w[\w.+=-]*", path.name, re.ASCII)


def test_file_names_are_distinct_even_where_case_is_ignored():
    names = FileNames()
    given = ["Gun", "gun", "..", "", "a/b", "a\\b", "NUL", "é" * 300]
    expected = ["Gun", "gun-2", "unnamed", "unnamed-2", "a-b", "a-b-2", "_NUL", "e" * 80]
    assert [*map(names.new, given)] == expected


def test_long_streams_are_drawn_with_larger_chunks(tmp_path):
    tsckit.evaluate("nb", "rbf:30050", out=tmp_path)
    _, chunks, *_ = curve_specs.curves(compare(tmp_path)[0])
    rows, accuracy, _ = chunks.content["panels"][0][1]["nb"]
    direct = tsckit.evaluate("nb", "rbf:30050", using="prequential:chunk=300").curves
    assert "300 rows" in chunks.caption
    assert rows.tolist() == direct["rows"].tolist()
    assert accuracy == pytest.approx(direct["chunk_accuracy"])


def test_tsml_files_hold_each_case_and_leave_out_streams(tmp_path, caplog):
    made = []
    tsckit.evaluate("nb", "cbf:9", using="resample:2", out=tmp_path, sink=made.append)
    tsckit.evaluate("nb", "rbf:100", out=tmp_path)
    paths = export_tsml(tmp_path, tmp_path / "tsml")
    assert [path.relative_to(tmp_path).as_posix() for path in paths] == [
        f"tsml/resample/nb/Predictions/cbf-9/testResample{number}.csv" for number in (0, 1)
    ]
    assert "1 of 3 results have no tsml file" in caplog.text
    cases = np.loadtxt(paths[1], delimiter=",", skiprows=3, usecols=[0, 1, 3, 4, 5])
    assert cases.tolist() == np.c_[made[1].y, made[1].predicted, made[1].proba].tolist()


def test_the_command(tmp_path):
    assert "not a results folder" in tsc_error("report", tmp_path)
    tsckit.evaluate("nb", "cbf:9", out=tmp_path)
    assert "did you mean 'kappa'" in tsc_error("report", tmp_path, "--metric", "kapa")
    with pytest.raises(tsckit.ParameterError, match="alpha must be"):
        report(tmp_path, alpha=5)
    printed = tsc("report", tmp_path, "--confusion", 0, "--tsml", tmp_path / "tsml")
    assert printed == f"{tmp_path / 'report.html'}\n"
    assert (tmp_path / "tsml/nb/Predictions/cbf-9/testResample0.csv").exists()


def test_a_confusion_matrix_counts_no_resample_twice(tmp_path):
    def confusion_after(using):
        result = tsckit.evaluate("nb", "rbf:100", using=using, out=tmp_path)
        [pairing] = compare(tmp_path)[0].pairings.values()
        return pairing.confusion, result.confusion

    confusion_after("resample:2")
    np.testing.assert_array_equal(*confusion_after("resample:3"))
    assert confusion_after("resample:2,first=2")[0] is None
