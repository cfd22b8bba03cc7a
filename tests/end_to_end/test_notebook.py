"""What a notebook and an editor show."""

import os
import pydoc
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import attrs
import numpy as np
import pandas as pd
import pytest

import tsckit
from tsckit.base.lookup import BASES, load_class
from tsckit.config.params import parameters
from tsckit.results import ResultsFolder
from tsckit.toolkit import Splitter, installed_names

ROOT = Path(__file__).resolve().parents[2]


def test_frames_hold_the_scores():
    results = tsckit.evaluate(["nb", "ht"], "sea:n=200")
    frame = results.to_frame()
    assert frame["classifier"].tolist() == ["nb", "ht"]
    assert frame["accuracy"].tolist() == [result.metrics["accuracy"] for result in results]
    result = tsckit.evaluate("nb", "cbf", using="resample:n=3")
    frame = result.to_frame()
    assert frame["resample"].tolist() == [0, 1, 2]
    assert frame["accuracy"].mean() == pytest.approx(result.metrics["accuracy"])


def test_a_table_keeps_users_text_as_text():
    text = "<script>a & b</script>"
    results = tsckit.evaluate(["nb", "ht"], "sea:n=200")
    results[:] = [attrs.evolve(it, classifier=text, data=text) for it in results]
    for shown in (results, results[0]):
        table = ElementTree.fromstring(shown._repr_html_())
        assert {it.tag for it in table.iter()} == {"table", "caption", "tr", "th", "td"}
        assert text in table[0].text
        assert table[1][1].text == text
        assert [it.text for it in table[2]][:2] == [
            "accuracy",
            f"{results[0].metrics['accuracy']:.4f}",
        ]


def test_reprs_are_short_however_much_is_held(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 300))).add_prefix("column ")
    labels, made = [f"class {row % 100}" for row in range(600)], []
    result = tsckit.evaluate("nb", (frame, labels), using="holdout", sink=made.append, out=tmp_path)
    source, folder = tsckit.source(frame.assign(label=labels)), ResultsFolder(tmp_path)
    data, model = source.read(), tsckit.fit("nb", source)
    wide = tsckit.classifier("mcnn", downsample=list(range(1, 500)))
    cell, split = folder.cell(folder.slots()[0].key), Splitter(data).folds(2, 0)
    for shown in (result, made[0], source, data, data.schema, model, wide, folder, cell, split):
        assert len(repr(shown)) < 400, repr(shown)
        assert "\n" not in repr(shown)


@pytest.mark.parametrize("kind", BASES)
def test_help_explains_each_parameter(kind):
    for name in installed_names(kind):
        cls = load_class(kind, name)
        text = pydoc.getdoc(cls)
        assert text.count("Parameters:") == bool(parameters(cls))
        for item in parameters(cls).values():
            assert f"{item.name} ({item.rule.wanted};" in text
            assert item.help in text


def test_mypy_sees_the_signature_of_evaluate(tmp_path):
    (tmp_path / "use.py").write_text(
        "import tsckit\n"
        "one: tsckit.Result = tsckit.evaluate(tsckit.classifier('nb'), 'cbf', 'cbf', using='cv')\n"
        "many: list[tsckit.Result] = tsckit.evaluate(['nb', 'ht'], 'cbf', test='cbf')\n"
        "tsckit.evaluate('nb', 'cbf', usign='cv')\n"
        "tsckit.evaluate('nb', 'cbf', out=3)\n"
    )
    options = ["--follow-imports=silent", "--no-site-packages", "--cache-dir=/dev/null"]
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "use.py"],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(ROOT / "core" / "src")},
        capture_output=True,
        text=True,
    )
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert {line.split(":")[1] for line in errors} == {"4", "5"}, done.stdout + done.stderr
    assert "usign" in errors[0]
