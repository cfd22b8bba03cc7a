"""A classifier whose learnt attributes cannot be saved says so before the real fit."""

from pathlib import Path

import numpy as np
import pytest

import tsckit

DATA = (np.arange(400.0).reshape(200, 2), np.arange(200) % 2)
fitted_on = []


@tsckit.define
class Keeper(tsckit.Classifier):
    keeps: str = tsckit.param("set", "What it learns.")
    least: int = tsckit.param(0, "The fewest cases.")
    log: str | None = tsckit.param(None, "A file to add to.", tsckit.rules.output_path)

    def _fit(self, data):
        fitted_on.append(len(data))
        tsckit.notify(f"learning {len(data)}")
        if len(data) < self.least:
            raise tsckit.DataError("too few")
        if self.log:
            with Path(self.log).open("a") as file:
                file.write(str(len(data)))
        self.kept_ = {1} if self.keeps == "set" else [1]

    def _predict_proba(self, data):
        return np.full((len(data), 2), 0.5)


class OnlineKeeper(tsckit.OnlineClassifier):
    def _start(self):
        self.kept_ = set()

    def _learn(self, data):
        fitted_on.append(len(data))

    _predict_proba = Keeper._predict_proba


class Careless(Keeper):
    def get_state(self):
        return {"kept_": self.kept_}


@pytest.mark.parametrize("cls", [Keeper, OnlineKeeper, Careless])
def test_only_a_few_cases_are_learnt_before_the_refusal(cls, tmp_path):
    fitted_on.clear()
    with pytest.raises(tsckit.StateError, match=r"not trained.*'kept_': a set.*get_state"):
        tsckit.fit(tsckit.register("keeper", cls)(), DATA, tmp_path / "m.tsc")
    assert sum(fitted_on) == 10
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("least", [0, 100])
def test_the_trial_leaves_no_trace_even_if_it_fails(least, tmp_path, caplog):
    model = tsckit.register("keeper", Keeper)(keeps="list", least=least, log=tmp_path / "log.txt")
    tsckit.fit(model, DATA, tmp_path / "m.tsc")
    assert tsckit.load(tmp_path / "m.tsc").kept_ == [1]
    assert (tmp_path / "log.txt").read_text() == "200"
    assert caplog.messages == ["learning 200"]
