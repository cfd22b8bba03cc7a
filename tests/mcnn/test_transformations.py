"""The classifier takes the branches that the network takes."""

import numpy as np
import pytest
import torch

import tsckit
from tests.toys import Waves
from tsckit.toolkit import module_state, restore_module
from tsckit_mcnn import Downsample, Identity, MCNNClassifier, MovingAvg

DATA = Waves(n=12, length=128).read()
SMALL = {"filters": 8, "steps": 3, "n_jobs": 1}


class Learnt(torch.nn.Conv1d):
    def __init__(self, channels):
        super().__init__(1, channels, 3)


def test_the_papers_transformations_give_the_default_model_and_are_saved(tmp_path):
    transformations = {
        "identity": {"class": Identity, "params": []},
        "movingAvg": {"class": MovingAvg, "params": [3, 4]},
        "downsample": {"class": Downsample, "params": [5]},
    }
    tsckit.fit(MCNNClassifier(transformations=transformations, **SMALL), DATA, tmp_path / "m.tsc")
    plain = MCNNClassifier(moving_average=(3, 4), downsample=(5,), **SMALL).fit(DATA)
    assert (tsckit.load(tmp_path / "m.tsc").predict_proba(DATA) == plain.predict_proba(DATA)).all()
    with pytest.raises(tsckit.ParameterError, match="one or the other"):
        plain.set_params(transformations=transformations).fit(DATA)


def test_a_transform_with_weights_is_seeded_and_trained_but_not_saved(tmp_path):
    model = MCNNClassifier(transformations={"mine": {"class": Learnt, "params": [2]}}, **SMALL)
    before = torch.get_rng_state()
    first = model.clone().fit(DATA)
    assert torch.equal(before, torch.get_rng_state())
    torch.rand(1)
    assert (model.clone().fit(DATA).predict_proba(DATA) == first.predict_proba(DATA)).all()
    longer = model.clone().set_params(steps=5).fit(DATA)
    assert not torch.equal(*(it.network_.branches[0].transform.weight for it in (first, longer)))
    with pytest.raises(tsckit.StateError, match="transformations 'mine'"):
        tsckit.fit(model.set_params(steps=10**9), DATA, tmp_path / "m.tsc")


@pytest.mark.parametrize("given", [{}, {"a": Identity}, {"a": {"class": "os.system"}}])
def test_malformed_transformations_are_refused(given):
    with pytest.raises(tsckit.ParameterError, match="transformations must be"):
        MCNNClassifier(transformations=given)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_any_module_goes_to_arrays_and_back(dtype):
    def build():
        return torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2)).to(dtype)

    module, rows = build(), torch.randn(5, 3, dtype=dtype)
    module(rows)
    state = module_state(module)
    assert torch.equal(restore_module(build(), state)(rows), module.eval()(rows))
    for change in (
        {"0.bias": np.zeros(3)},
        {"0.bias": np.array(["a", "b"])},
        {"more": np.zeros(1)},
    ):
        with pytest.raises(ValueError, match="do not suit"):
            restore_module(build(), state | change)
