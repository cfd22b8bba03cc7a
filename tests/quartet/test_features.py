"""Each transform against its plain NumPy version, and on every instruction set."""

import numpy as np
import pytest

from tests.quartet import reference
from tests.quartet.cases import waves
from tsckit.toolkit import Cancelled, CancelToken
from tsckit_quartet.arrays import feature_table
from tsckit_quartet.features.hydra import HydraRecipe
from tsckit_quartet.features.quantiles import QuantileRecipe
from tsckit_quartet.features.rocket import Rocket, RocketRecipe, spread_biases
from tsckit_quartet.features.shapelets import ShapeletRecipe
from tsckit_quartet.features.transform import Sample, distinct_channels
from tsckit_quartet.features.views import DIFFERENCE, FOUR_VIEWS, SERIES, Views
from tsckit_quartet.features.words import WordRecipe
from tsckit_quartet.kernel import _kernels

FAMILIES = {
    "minirocket": (RocketRecipe(SERIES, 1300, False), reference.rocket),
    "multirocket": (RocketRecipe(DIFFERENCE, 700, True), reference.rocket),
    "hydra": (HydraRecipe(SERIES, 5), reference.hydra),
    "hydra on differences": (HydraRecipe(DIFFERENCE, 3), reference.hydra),
    "shapelets": (ShapeletRecipe(SERIES, 30), reference.shapelets),
    "words": (WordRecipe(DIFFERENCE, 6), reference.words),
    "quantiles": (QuantileRecipe(FOUR_VIEWS, 10**6), None),
}
SHAPES = [(1, 16), (1, 97), (2, 33), (11, 17)]


def drawn(recipe, shape, cases=21, seed=0):
    X, y = waves(cases, *shape, seed=seed)
    sample = Sample(Views(X.astype(np.float32)), y)
    return recipe.draw(sample, np.random.default_rng(seed), CancelToken()), sample.views


def features(transform, series):
    table = feature_table(transform.size, len(series))
    transform.write(series, table, CancelToken())
    return table[:, : len(series)].T


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_features_equal_the_plain_version(family, shape):
    recipe, plain = FAMILIES[family]
    transform, _ = drawn(recipe, shape)
    views = Views(waves(19, *shape, seed=1)[0].astype(np.float32))
    series = views[recipe.view]
    transform.check(*series.shape[1:])
    assert transform.size == recipe.size(*shape)
    found = features(transform, series)
    for case in (2, 18):
        if plain:
            wanted = plain(transform, series[case].astype(float))
        else:
            wanted = reference.quantiles(views[SERIES][case].astype(float))
        np.testing.assert_allclose(found[case], wanted, rtol=2e-4, atol=2e-4)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_bits_depend_on_neither_the_cpu_nor_the_batch(family, shape, monkeypatch):
    recipe, _ = FAMILIES[family]
    transform, views = drawn(recipe, shape)
    series = views[recipe.view].copy()
    series[3], series[4, :, 5:] = 0, 1.5  # flat stretches, where everything ties
    wanted = features(transform, series)
    for level in ("baseline", "avx2", "avx512"):
        monkeypatch.setenv("TSCKIT_CPU", level)
        again, _ = drawn(recipe, shape)
        for cases in (slice(None), slice(3, 4), slice(4, 7), slice(1, 19)):
            assert (features(again, series[cases]) == wanted[cases]).all()


def test_the_check_values_of_the_dilations():
    assert spread_biases(10_000, 150) == (
        (*range(1, 13), 14, 15, 16, 18),
        (30, 15, 12, 12, 4, 8, 8, 4, 4, 4, 3, 3, 3, 3, 3, 3),
    )
    assert spread_biases(1260, 150) == ((1, 2, 3, 4, 5, 6, 8, 9, 12, 15, 18), (4, 2, *[1] * 9))


def test_the_check_values_of_the_pooling():
    series = np.float32([[[0, 1, 3, 2, 5, 4, 4, 1, 0, 2, 6, 3]]])
    one, channels = np.int32([1]), np.zeros((84, 1), np.int32)
    responses = _kernels.rocket_responses(series, one, channels, channels[:, 0], CancelToken())
    assert responses[0].tolist() == [-11, -15, -19, -17, -8, -4, 3, 6, 14, 7, -1, -3]
    transform = Rocket(SERIES, one, channels, one, np.full(84, -2.5, np.float32), True)
    assert features(transform, series)[0, :4] == pytest.approx([5 / 12, 5, 8.3, 8])


@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
@pytest.mark.parametrize("run", [255, 256, 257, 600, 70_000])
def test_runs_and_positions_too_large_for_sixteen_bits(run, level, monkeypatch):
    monkeypatch.setenv("TSCKIT_CPU", level)
    rises = np.zeros((2, 1, 2 * run + 300), np.float32)
    rises[..., 20:30] = rises[0, :, 100 : 100 + run] = rises[1, :, 260 : 260 + run] = 1
    series, one = -rises.cumsum(axis=2), np.int32([1])
    transform = Rocket(SERIES, one, np.zeros((84, 1), np.int32), one, np.ones(84, np.float32), True)
    found = features(transform, series)
    for case, x in enumerate(series[:, 0].astype(float)):
        high = np.flatnonzero(reference.rocket_responses(x, 0, 1) > 1)
        longest = max(map(len, np.split(high, np.flatnonzero(np.diff(high) > 1) + 1)))
        assert found[case, 1] == longest >= run
        assert found[case, [0, 3]] == pytest.approx([len(high) / len(x), high.mean()], 1e-5)
    assert (features(transform, series[:1]) == found[0]).all()


def test_biases_are_quantiles_of_the_channels_that_they_are_used_on(monkeypatch):
    monkeypatch.setattr("tsckit_quartet.features.rocket.DRAWN_VALUES", 1)  # a dilation at a time
    transform, views = drawn(RocketRecipe(SERIES, 500, False), (4, 60), cases=1)
    levels = iter(np.arange(1, 421) * (1 + 5**0.5) / 2 % 1)
    wanted = []
    for pair, channels in enumerate(transform.channels):
        x = views[SERIES][0, channels[channels >= 0]].sum(axis=0)
        z = reference.rocket_responses(x, pair % 84, transform.dilations[pair // 84])
        wanted += [np.quantile(z, next(levels)) for _ in range(transform.bias_counts[pair // 84])]
    np.testing.assert_allclose(transform.biases, wanted, atol=1e-4)


def test_no_hydra_kernel_counts_where_all_are_equal():
    transform, _ = drawn(HydraRecipe(SERIES, 4), (1, 16))
    found = features(transform, np.float32([np.zeros((1, 16)), np.full((1, 16), 0.7)])) ** 2
    assert not found[0].any()
    assert found[1, 1::2].sum() == pytest.approx(4 * 8)  # only where the padding is in reach


def test_a_shapelet_is_a_window_of_a_case_and_its_threshold_a_low_distance():
    transform, views = drawn(ShapeletRecipe(SERIES, 25), (4, 120), cases=3)  # one of each class
    for (group, shapelet), threshold in np.ndenumerate(transform.thresholds):
        each = [reference.shapelet_distances(transform, group, shapelet, x) for x in views[SERIES]]
        own = np.sort(min(each, key=min))
        assert own[0] < 1e-8
        assert own[len(own) // 20] < threshold < own[len(own) // 10] * 1.002 + 2e-4


def test_each_letter_is_high_in_half_the_windows():
    transform, views = drawn(WordRecipe(SERIES, 5), (2, 80), cases=60)
    for table in range(5):
        high = np.concatenate([reference.letters(transform, table, x) for x in views[SERIES]])
        assert high.mean(axis=0) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("most", [1, 30, 700])
def test_the_quantiles_can_be_capped(most):
    transform, _ = drawn(QuantileRecipe(FOUR_VIEWS, most), (3, 100))
    assert most - 25 <= transform.size <= most


def test_channels_are_drawn_evenly_and_never_twice():
    chosen = distinct_channels(np.random.default_rng(0), 12_000, 3, 5)
    orders, counts = np.unique(chosen, axis=0, return_counts=True)
    assert {len(set(order)) for order in orders.tolist()} == {3}
    assert len(orders) == 5 * 4 * 3
    assert counts == pytest.approx(200, abs=60)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_kernel_stops_when_told(family):
    transform, views = drawn(FAMILIES[family][0], (1, 30))
    with pytest.raises(Cancelled):
        transform.write(views[transform.view], feature_table(transform.size, 21), CancelToken(0))
