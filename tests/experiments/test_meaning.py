"""The report shows every repeat and every plan, the right way up, under names that hold."""

import attrs
import numpy as np
import pytest

import tsckit
from tests.experiments.helpers import write_plan
from tests.experiments.test_report import Page
from tests.support import tsc, tsc_error
from tsckit import Result, param
from tsckit_experiments import compare, report, run
from tsckit_experiments.reporting.ranking import lower_is_better


@tsckit.define
class Repeating(tsckit.Evaluator):
    """Repeat r scores r / 10. It declares nothing, though its settings look like `resample`'s."""

    first: int = param(1, "The first repeat.")
    n: int = param(3, "How many.")

    def numbers(self):
        return range(self.first, self.first + self.n)

    def _evaluate(self, classifiers, data, test, sink):
        each = [{"accuracy": number / 10} for number in self.numbers()]
        mean = np.mean([scores["accuracy"] for scores in each])
        return [
            Result(
                it.spec,
                data.title,
                self.spec,
                1,
                {"accuracy": mean, "model_bytes": size, "regret": size},
                resamples=each,
            )
            for it, size in ((it, {"nb": 10, "ht": 99}[it.name]) for it in classifiers)
        ]


@tsckit.define
class Declaring(Repeating):
    resample_params = ("start", "times")
    start: int = param(1, "The first repeat.")
    times: int = param(3, "How many.")

    def numbers(self):
        return range(self.start, self.start + self.times)


@pytest.mark.parametrize(("evaluator", "n_cells"), [(Repeating(), 1), (Declaring(), 3)])
def test_every_repeat_is_reported(tmp_path, evaluator, n_cells):
    plan = {"classifiers": ["nb"], "data": ["cbf:9"], "evaluator": evaluator}
    assert run(plan, tmp_path / "run", jobs=1).n_computed == n_cells
    tsckit.evaluate("nb", "cbf:9", using=evaluator, out=tmp_path / "evaluate")
    for route in ("run", "evaluate"):
        [pairing] = compare(tmp_path / route)[0].pairings.values()
        assert sorted(pairing.values("accuracy")) == [0.1, 0.2, 0.3]
        assert pairing.mean("model_bytes") == 10


def test_settings_called_first_and_n_tell_evaluators_apart(tmp_path):
    for n in (2, 4):
        tsckit.evaluate("nb", "cbf:9", using=Repeating(n=n), out=tmp_path)
    assert [it.evaluator for it in compare(tmp_path)] == ["Repeating:n=2", "Repeating:n=4"]


def test_a_direction_is_known_or_asked_for(tmp_path, caplog):
    def best():
        return Page(tmp_path / "report.html").tables["Summary"][1][0]

    tsckit.evaluate(["ht", "nb"], "cbf:9", using=Repeating(), out=tmp_path)
    report(tmp_path, metric="model_bytes")
    assert best() == "nb"
    assert "taking a lower model_bytes as better" in caplog.text
    report(tmp_path, metric="model_bytes", better="higher")
    assert best() == "ht"
    assert "`--better lower`" in tsc_error("report", tmp_path, "--metric", "regret")
    tsc("report", tmp_path, "--metric", "regret", "--better", "lower")
    assert best() == "nb"
    for name in ("neg_log_loss", "rows_per_seconds", "accuracy_drop", "latency_ms"):
        with pytest.raises(tsckit.ParameterError, match="not known whether"):
            lower_is_better(name)


def test_every_metric_of_the_bundled_evaluators_has_a_direction(caplog):
    for using in ("cv", "prequential"):
        result = tsckit.evaluate("nb", "rbf:100", using=using)
        assert {name for name in result.metrics if lower_is_better(name)} <= {"log_loss"}
        assert all(lower_is_better(f"{name}_seconds") for name in result.seconds)
    assert "by its name" not in caplog.text


def test_plans_without_names_do_not_replace_each_other(tmp_path):
    X, y = np.arange(12.0)[:, None], np.arange(12) % 2
    for data in ("cbf:9", (X, y), (X + 1, y), "cbf:9"):
        run({"classifiers": ["nb"], "data": [data]}, tmp_path / "dicts", jobs=1)
    assert sum(len(it.data_sets) for it in compare(tmp_path / "dicts")) == 3
    for place, n in (("a", 9), ("b", 12), ("a", 15), ("b", 18)):
        (tmp_path / place).mkdir(exist_ok=True)
        plan = write_plan(tmp_path / place, f'classifiers = ["nb"]\ndata = ["cbf:{n}"]')
        run(plan, tmp_path / "files", jobs=1)
    assert compare(tmp_path / "files")[0].data_sets == ["cbf:15", "cbf:18"]


def test_an_endless_time_is_not_drawn(tmp_path):
    class Endless(Repeating):
        def _evaluate(self, *parts):
            return [attrs.evolve(it, seconds={"fit": np.inf}) for it in super()._evaluate(*parts)]

    tsckit.evaluate(["ht", "nb"], "cbf:9", using=Endless(), out=tmp_path)
    assert Page(report(tmp_path)).figures == {}


def test_a_figures_name_keeps_its_meaning(tmp_path):
    def figures():
        report(tmp_path)
        return {path.name: path.read_bytes() for path in tmp_path.glob("figures/*.svg")}

    plan = {"classifiers": ["nb"], "data": ["cbf:15"]}
    first = plan | {"name": "first", "evaluator": "holdout"}
    run(first, tmp_path, jobs=1)
    alone = figures()
    run(plan | {"name": "second", "evaluator": "resample:2"}, tmp_path, jobs=1)
    run(first, tmp_path)  # which is now the later plan
    both = figures()
    assert (len(alone), len(both)) == (1, 2)
    assert alone.items() <= both.items()
