"""The public detector. Its cuts are held to MOA's in tests/end_to_end."""

import copy
import math
import pickle

import numpy as np
import pytest

import tsckit
from tests.online.reference_drift import Adwin
from tsckit_online import ADWIN


def steps(seed, size=400):
    random = np.random.default_rng(seed)
    return np.repeat(random.random(4) * 2, size) + random.random(4 * size) * random.random()


@pytest.mark.parametrize("seed", range(6))
def test_it_cuts_as_a_window_of_all_the_values_does(seed):
    values, settings = steps(seed), {"delta": 10.0**-seed / 2, "clock": 3 + 7 * seed}
    plain, detector = Adwin(**settings), ADWIN(**settings)
    expected = [plain.add(x) is not None for x in values.tolist()]
    assert any(expected)
    assert detector.update(values).tolist() == expected
    assert detector.width == len(plain.values)
    assert (detector.mean, detector.variance) == pytest.approx((plain.mean, np.var(plain.values)))


def test_the_variance_holds_in_a_window_too_long_for_moa():
    random = np.random.default_rng(0)
    values = random.random(1_200_000) < np.repeat([0.2, 0.21], [500_000, 700_000])
    detector = ADWIN()
    assert np.flatnonzero(detector.update(values))[0] > 500_000
    assert 600_000 < detector.width < 900_000
    assert detector.variance == pytest.approx(values[-detector.width :].var(), rel=1e-9)


def test_a_change_is_found_after_a_constant_stretch_that_followed_a_cut():
    cuts = ADWIN().update(np.repeat([0.7, 0.1, 0.9, 0.3, 0.6], 3000)).reshape(5, -1)
    assert cuts.any(axis=1).tolist() == [False, True, True, True, True]


def test_only_rises_can_be_asked_for():
    values = np.repeat([1, 0, 1], 500)
    cuts, rises = ADWIN().update(values), ADWIN().update(values, rises_only=True)
    assert cuts[500:1000].any()
    assert not rises[:1000].any()
    assert rises[1000:].any()


@pytest.mark.parametrize(
    "one", [1, 1.0, True, np.float32(1), np.bool_(True), np.array(1)], ids=repr
)
def test_one_value_of_any_type_gives_one_answer(one):
    detector = ADWIN(clock=1)
    assert (detector.width, math.isnan(detector.mean)) == (0, True)
    assert not detector.update([0] * 100).any()
    answers = [detector.update(one) for _ in range(30)]
    assert {type(answer) for answer in answers} == {bool}
    assert any(answers)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (math.nan, "value 0 is nan"),
        ([0, 1, -math.inf], "value 2 is -inf"),
        ([0, None], "value 1 is nan"),
        (np.ma.masked_equal([0, 1, -999], -999), "value 2 is nan"),
        (1e200, r"to 1e\+100"),
        (["high"], "takes numbers"),
        (np.zeros((2, 2)), r"not the shape \(2, 2\)"),
    ],
)
def test_bad_values_are_refused_and_none_is_added(values, message):
    detector = ADWIN()
    with pytest.raises(tsckit.DataError, match=message):
        detector.update(values)
    assert detector.width == 0


@pytest.mark.parametrize("setting", [{"delta": 0}, {"delta": 1}, {"clock": 0}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(tsckit.ParameterError, match=r"ADWIN: \w+ must be"):
        ADWIN(**setting)


def test_a_copy_carries_on_alone():
    values, detector = steps(0), ADWIN()
    detector.update(values[:555])
    copies = [copy.deepcopy(detector), pickle.loads(pickle.dumps(detector))]
    expected = detector.update(values[555:]).tolist()
    for other in copies:
        assert other.update(values[555:]).tolist() == expected
        assert (other.width, other.variance) == (detector.width, detector.variance)
