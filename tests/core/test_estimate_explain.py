"""`estimate` and `explain` for a classifier that is none of the project's."""

import json
import sys
import xml.etree.ElementTree as ET

import attrs
import numpy as np
import pytest
from click.testing import CliRunner

import tsckit
from tests.toys import Nearest
from tsckit.cli import estimate_explain as commands
from tsckit.toolkit import Explanation, Neighbour


@tsckit.define
class Candid(Nearest):
    """Says what it costs and what it saw."""

    def estimate(self, X, y=None):
        size = self.prepare_training(X, y).X.nbytes
        return tsckit.Estimate(2 * size, size, 1.5)

    def explain(self, X, case=0):
        data = self.prepare(X).take([case])
        return Explanation(
            id=data.ids.tolist()[0],
            prediction=self.predict(X)[case],
            votes=dict(zip(self.classes_.tolist(), self.predict_proba(X)[case], strict=True)),
            series=data.X[0],
            evidence=np.tanh(data.X[0]),
        )


class Remark(str):
    def save(self, path):
        with tsckit.atomic_write(path) as file:
            file.write(self.encode())


@tsckit.define
class Wordy(Nearest):
    """Explains in a form of its own."""

    def explain(self, X, case=0):
        return Remark(f"case {X.ids[case]} is \x1b[1mplain")


tsckit.register("candid", Candid)
tsckit.register("wordy", Wordy)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, where the toys are registered."""
    monkeypatch.chdir(tmp_path)
    return lambda name, *rest: CliRunner().invoke(getattr(commands, name), rest).output


def test_an_estimate_is_the_same_from_a_source_from_arrays_and_from_the_command(run):
    cases, size = tsckit.source("waves:12").read(), 12 * 20 * 8
    found = tsckit.estimate("candid", "waves:12")
    assert found == tsckit.estimate(Candid(), cases.X, cases.labels) == (2 * size, size, 1.5)
    assert json.loads(run("estimate", "candid", "--data", "waves:12", "--json")) == found._asdict()
    assert "about 1.5s" in run("estimate", "candid", "--data", "waves:12")


def test_the_command_prints_and_saves_whatever_the_method_returns(run, tmp_path):
    tsckit.fit("wordy", "waves", "model")
    said = run("explain", "model", "--data", "waves", "--case", "7", "-o", "why.txt")
    assert said == "case 7 is \\x1b[1mplain\n"
    assert (tmp_path / "why.txt").read_text() == "case 7 is \x1b[1mplain"
    with pytest.raises(tsckit.OutputError):
        tsckit.explain("model", "waves", "model")


def test_a_classifier_without_the_method_is_named():
    with pytest.raises(tsckit.ParameterError, match="nearest cannot estimate"):
        tsckit.estimate("nearest", "waves")
    with pytest.raises(tsckit.ParameterError, match="nearest cannot explain"):
        tsckit.explain(tsckit.fit("nearest", "waves"), "waves")


def test_a_missing_case_or_model_is_refused():
    with pytest.raises(tsckit.ParameterError, match="no case with the id 30"):
        tsckit.explain(tsckit.fit("candid", "waves"), "waves", case=30)
    with pytest.raises(tsckit.NotFittedError):
        tsckit.explain(Candid(), "waves")


@pytest.fixture
def why():
    return tsckit.explain(tsckit.fit("candid", "waves"), "waves:seed=1", case=4)


def test_the_summary_and_the_order_of_the_votes(why):
    assert str(why) == "Case 4: predicted mid, with 87% of the vote."
    assert list(why.votes) == ["mid", "fast", "slow"]
    near = attrs.evolve(why, neighbours=[Neighbour("a1", "mid", 1.0, why.series)])
    assert str(near).endswith("vote. The nearest training case is a1, of class mid.")


def test_evidence_of_another_shape_is_refused(why):
    with pytest.raises(tsckit.PluginError, match="channels x length"):
        attrs.evolve(why, evidence=why.evidence[0])


def test_the_picture_needs_no_neighbours(why, tmp_path):
    pytest.importorskip("matplotlib")
    why.save(tmp_path / "why.svg")
    texts = set(ET.parse(tmp_path / "why.svg").getroot().itertext())
    assert {"evidence for mid", "Vote", "87%"} <= texts
    assert "Nearest training cases" not in texts


def test_without_matplotlib_it_says_what_to_install(why, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(tsckit.PluginError, match="pip install matplotlib"):
        why.save(tmp_path / "why.png")
    assert not list(tmp_path.iterdir())


def test_an_explanation_that_cannot_be_saved_is_blamed_on_the_classifier(tmp_path):
    class Terse(Nearest):
        def explain(self, X, case=0):
            return "because"

    with pytest.raises(tsckit.PluginError, match="Terse gave a str"):
        tsckit.explain(tsckit.fit(Terse(), "waves"), "waves", tmp_path / "why.png")
