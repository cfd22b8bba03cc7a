"""Published results beside one's own, and `--only` and `--focus`."""

import os
import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tsckit
from tests.experiments.helpers import write_scores
from tests.experiments.test_report import Page, read_csv
from tests.support import tsc
from tsckit import DataError, ParameterError
from tsckit_experiments import compare, export_tsml, report, run
from tsckit_experiments.reporting.published import read_published
from tsckit_experiments.reporting.ranked_table import rank_each

CLEAN = "Resamples:,0,1\nBeef,0.5,0.625\nWine,1.0,\n"
FORMS = {
    "HC2_accuracy.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "HC2_Accuracy (1).CSV": "Resamples:;0;1;;\nBEEF;0,5;0,625;;\n;;;;\nwine;1;NaN\n",
    "HC2-acc.tsv": "Ours, 2024\n\n\tResample 0\tResample 1\nBeef_TRAIN\t50%\t62.5%\nWine\t1\n",
    "HC2_ACC.txt": "folds:  0   1\nBeef_TRAIN.ts 0.5 0.625\nWine_TEST 1\n",
    "HC2 accuracy.csv": '"data","0","1"\r"Beef", "0,5", "0,625"\r"Wine",1\rWine,1.0\r',
}


@pytest.mark.parametrize("name", FORMS)
def test_tables_as_people_have_them_read_alike(tmp_path, name):
    (tmp_path / name).write_bytes(FORMS[name].encode())
    beef = {0: {"accuracy": 0.5}, 1: {"accuracy": 0.625}}
    expected = {"HC2 (published)": {"beef": beef, "wine": {0: {"accuracy": 1}}}}
    assert read_published([tmp_path / name]) == read_published([tmp_path]) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("HC2_auroc.csv", CLEAN, "NAME_accuracy.csv"),
        ("A_accuracy.csv", CLEAN.encode("utf-16"), "save it as CSV in UTF-8"),
        ("A_accuracy.csv", "Estimators:,HC2,BOSS\nBeef,0.5,0.6\n", "table of means"),
        ("A_accuracy.csv", "Beef,1,1\nWine,0.5,0.5\n", "no heading"),
        ("A_accuracy.csv", "Resamples:,1,2\nBeef,0.5,0.5\n", "from 0"),
        ("A_accuracy.csv", "Resamples:,0,1\n", "has no scores"),
        ("A_accuracy.csv", CLEAN + "Ham,87.5,90\n", "line 4 .* '87.5', .* from 0 to 1"),
        ("A_accuracy.csv", CLEAN + "Ham,0,5,0,6\n", "line 4 .* 4 scores for 2 resamples"),
        ("A_accuracy.csv", CLEAN + ",0.5,0.6\n", "name of a data set"),
        ("A_accuracy.csv", CLEAN + "BEEF,0.7\n", "second, different accuracy"),
        ("testResample0.csv", "a\nb\n0.5\n", "CLASSIFIER/Predictions/DATA"),
    ],
)
def test_other_tables_are_refused_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(DataError, match=cause):
        read_published([tmp_path / name])


def mutated(content, chance):
    """A few bytes changed, dropped, repeated or put in, and perhaps the end cut off."""
    content = bytearray(content)
    inserts = [*rb'" , ; % - . e9 inf nan _ / 9999999999'.split(), b"\r", b"\n", b"\0", b"\xff"]
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(content) + 1)
        span = slice(at, at + chance.choice([0, 0, 1, 1, 5, 1000]))
        choices = [b"", chance.randbytes(1), chance.choice(inserts), content[span] * 3]
        content[span] = chance.choice(choices)
    return bytes(content)


@pytest.mark.parametrize("name", [*FORMS, "HC2/Predictions/Beef/testResample1.csv"])
def test_an_altered_file_is_refused_by_name_or_gives_accuracies(tmp_path, name):
    path, chance, refused = tmp_path / name, random.Random(name), 0
    path.parent.mkdir(parents=True, exist_ok=True)
    original = FORMS.get(name, "Beef,HC2,TEST,1\nsettings\n0.625,10,2\n0,0,,1.0,0.0\n").encode()
    for _ in range(400):
        path.write_bytes(mutated(original, chance))
        try:
            [by_data] = read_published([path]).values()
        except DataError as error:
            assert str(path) in str(error)  # noqa: PT017 (either outcome is right)
            refused += 1
            continue
        values = [it["accuracy"] for resamples in by_data.values() for it in resamples.values()]
        assert values
        assert all(0 <= value <= 1 for value in values)
    assert 40 < refused < 360


def write_table(path, rows):
    pd.DataFrame.from_dict(rows, orient="index").to_csv(path, index_label="Resamples:")
    return path


@pytest.fixture
def case(tmp_path):
    """Two of our own on 3 resamples of 16 data sets; 2 and 30 published ones, of others."""
    chance = np.random.default_rng(0)

    def scores(first, last, n, level):
        return {f"D{i}": chance.integers(level, level + 150, n) / 1000 for i in range(first, last)}

    own = {"mine": scores(0, 16, 3, 760), "other": scores(0, 16, 3, 700)}
    theirs = {"HC2": scores(1, 20, 30, 800), "Old": scores(0, 15, 2, 700)}
    (tmp_path / "theirs").mkdir()
    for name, rows in theirs.items():
        write_table(tmp_path / "theirs" / f"{name}_accuracy.csv", rows)
    every = own | {f"{name} (published)": it for name, it in theirs.items()}
    return write_scores(tmp_path / "out", own), tmp_path / "theirs", every


def test_ranks_cover_only_what_all_have_and_agree_with_scipy(case):
    out, theirs, every = case
    tsc("report", out, "--published", theirs, "--focus", "MINE")
    page = Page(out / "report.html")
    sums = np.array(
        [[round(it[f"D{i}"][:2].sum() * 1000) for it in every.values()] for i in range(1, 15)]
    )
    ranks = stats.rankdata(-sums, axis=1).mean(axis=0)
    summary = {row[0]: [*map(float, row[1:3])] for row in page.tables["Summary"][1:]}
    for name, rank, mean in zip(every, ranks, sums.mean(axis=0) / 2000, strict=True):
        assert summary[name] == [pytest.approx(rank, abs=0.0051), pytest.approx(mean, abs=6e-5)]
    tests = {row[1]: float(row[5]) for row in page.tables["Pairwise tests"][1:] if row[0] == "mine"}
    p = {name: stats.wilcoxon(sums[:, 0] - sums[:, i]).pvalue for i, name in enumerate(every) if i}
    assert (tests, len(page.tables["Pairwise tests"])) == (pytest.approx(p, rel=0.01), 4)
    assert page.figures["Pairwise accuracy"].count("mine") == 3
    assert "two different resamplers" in page.text
    assert "this folder use method=java" in page.text
    assert "has results for them: D0; D15." in page.text
    assert "not published are left out of D0; D1;" in page.text
    assert len(read_csv(out)) == 2 * 16 * 3


def test_only_picks_classifiers_and_gives_other_file_names(case):
    out, theirs, _ = case

    def shown(**options):
        return compare(out, published=theirs, **options)[0]

    assert shown(only="mine").classifiers == ["mine", "HC2 (published)", "Old (published)"]
    narrow = shown(only=["mine", "hc2"])
    assert narrow.table()[:2] == (["mine", "HC2 (published)"], [f"D{i}" for i in range(1, 16)])
    assert len(narrow.pairings["HC2 (published)", "D1"].observations) == 3
    (theirs / "Mine_accuracy.csv").write_text("Resamples:,0,1,2\nD1,0.5,0.5,0.5\n")
    assert rank_each([shown()], focus="MINE")[0].focus_name == ("mine",)
    with pytest.raises(ParameterError, match="did you mean 'mine'"):
        shown(only="mien")
    with pytest.raises(ParameterError, match="own classifiers too"):
        shown(only="HC2")
    whole = Page(report(out, only="mine", focus="other"))
    part = Page(report(out, only="mine"))
    assert "Left out by --only: other." in part.text
    assert len(whole.tables["Summary"]) == 3
    assert not {*whole.files} & {*part.files}
    assert {f"tables/{it.name}" for it in out.glob("[ft]*s/*")} == {*part.files}


def test_a_folder_of_results_files_is_read(tmp_path):
    X, y = np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2
    data = {"train": (X[:20], y[:20]), "test": (X[20:], y[20:]), "name": "Noise"}
    run({"classifiers": ["nb"], "data": [data], "evaluator": "resample:3"}, tmp_path, jobs=1)
    export_tsml(tmp_path, tmp_path / "tsml")
    for folder in ("tsml", "tsml/nb"):
        ours, theirs = compare(tmp_path, published=tmp_path / folder)[0].pairings.values()
        assert theirs.values("accuracy") == pytest.approx(ours.values("accuracy"))
    with pytest.raises(ParameterError, match=r"nb \(published\) has no kappa, only 'accuracy'"):
        report(tmp_path, published=tmp_path / "tsml", metric="kappa")


def test_other_data_or_splits_are_not_taken_for_the_published_ones(tmp_path):
    table = write_table(tmp_path / "A_accuracy.csv", {"CBF": [898 / 900], "Ham": [0.7]})
    path = tmp_path / "Ham_TRAIN.ts"
    tsc("export", "cbf:n=30,length=8", "-o", path)
    for number, (data, using, cause) in enumerate(
        [
            ("cbf", "holdout", "'cbf' is generated"),
            (path, "holdout", "no test data of its own"),
            (path, "cv:2", "does not use the archive's split"),
            ("cbf:9", "holdout", "none is published for 'cbf:9'"),
        ]
    ):
        tsckit.evaluate("nb", data, using=using, out=tmp_path / str(number))
        with pytest.raises(ParameterError, match=cause):
            compare(tmp_path / str(number), published=table)
    tsckit.evaluate("nb", path, path, out=tmp_path / "split")
    assert compare(tmp_path / "split", published=table)[0].table().means[0, 1] == 0.7
    out = write_scores(tmp_path / "sizes", {"mine": {"CBF": [0.5], "Ham": [0.5]}}, n_cases=60)
    [comparison] = compare(out, published=table)
    assert comparison.table().data_sets == ["Ham"]
    assert "on 'CBF' come from another number of test cases" in comparison.warnings[1]


def test_the_real_tables_rank_as_in_pandas(tmp_path):
    if not (root := os.environ.get("TSCKIT_TEST_DATA")):
        pytest.skip("TSCKIT_TEST_DATA does not name the folder of public data sets")
    names = ["Beef", "Chinatown", "Coffee", "GunPoint", "Wine"]
    data = {"folder": Path(root, "ucr"), "only": names}
    run({"classifiers": ["nb"], "data": [data], "evaluator": "resample:2"}, tmp_path, jobs=1)
    tables = Path(root, "published/tsml_eval")
    [ranked] = rank_each(compare(tmp_path, published=tables))
    means = pd.DataFrame({"nb": compare(tmp_path)[0].table().means[:, 0]}, index=names)
    for name in ("BOSS", "HC2", "MiniROCKET"):
        table = pd.read_csv(tables / f"{name}_accuracy.csv", index_col=0)
        means[f"{name} (published)"] = table[["0", "1"]].mean(axis=1)
    expected = means.round(10).rank(axis=1, ascending=False).mean().to_dict()
    assert dict(zip(ranked.table.classifiers, ranked.ranks, strict=True)) == pytest.approx(expected)
