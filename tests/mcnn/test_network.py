"""The network as a torch module."""

import copy
import pickle

import pytest
import torch
from torch import nn
from torch.autograd import forward_ad
from torch.nn import functional
from torch.testing import assert_close

from tests.mcnn.plain import TRANSFORMATIONS, in_plain_layout, plain_copy
from tsckit_mcnn import MCNN, Downsample, Identity, MovingAvg

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


def small(shape=(1, 30), bins=3, taps=5, transformations=TRANSFORMATIONS, **options):
    return MCNN(shape, 3, bins, taps, transformations, **{"filters": 32} | options)


def assert_matches_plain(network, series):
    plain = plain_copy(network).to(series)
    labels = torch.arange(len(series), device=series.device) % 3
    ours, theirs = network(series), plain(series)
    assert_close(ours, theirs, rtol=1e-4, atol=1e-6)
    functional.cross_entropy(ours, labels).backward()
    functional.cross_entropy(theirs, labels).backward()
    gradients = in_plain_layout(network, lambda weight: weight.grad)
    for gradient, weight in zip(gradients, plain.parameters(), strict=True):
        assert (gradient - weight.grad).norm() <= 1e-4 * weight.grad.norm()


def test_the_usual_example():
    network = MCNN((1, 140), 5, 4, 140 * 0.05, TRANSFORMATIONS)
    assert sum(weight.numel() for weight in network.parameters()) == 1_849_088
    assert "MovingAvg(window=4)" in str(network)
    assert_matches_plain(network, torch.randn(8, 1, 140))


@pytest.mark.parametrize(("bins", "taps"), [(5, 8), (4, 2), (1, 3)])
def test_weights_arranged_by_input_give_the_same_network(bins, taps):
    network = small(bins=bins, taps=taps, filters=64)
    network.full_convolution.arrange_by_input()
    assert_matches_plain(network, torch.randn(5, 1, 30))
    network.zero_grad()
    assert_matches_plain(network.double(), torch.randn(5, 1, 30).double())


@pytest.mark.parametrize(
    ("shape", "bins", "taps", "filters"),
    [
        ((1, 1), 3, 1, 32),
        ((1, 2), 5, 4, 32),
        ((1, 12), 3, 2, 32),
        ((3, 26), 4, 8, 64),
        ((2, 47), 5, 33, 32),
        ((1, 500), 4, 25, 32),
        ((2, 40), 2, 6, 10),
    ],
)
def test_outputs_and_gradients_match_the_plain_network(shape, bins, taps, filters):
    assert_matches_plain(small(shape, bins, taps, filters=filters), torch.randn(5, *shape))


def test_float64_and_strided_input():
    assert_matches_plain(small().double(), torch.randn(4, 1, 30).double())
    assert_matches_plain(small((2, 30)), torch.randn(30, 2, 8).permute(2, 1, 0)[::2])


@needs_cuda
def test_cuda(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    assert_matches_plain(small().cuda(), torch.randn(4, 1, 30).cuda())


def test_follows_its_device():
    assert small().to("meta")(torch.empty(2, 1, 30, device="meta")).shape == (2, 3)


def test_low_precision_is_close():
    network, series = small(), torch.randn(4, 1, 30)
    exact = network(series)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = network(series)
    mixed.sum().backward()
    for rough in (mixed, network.bfloat16()(series.bfloat16())):
        assert_close(rough.float(), exact, rtol=0, atol=0.005)


def test_gradient_for_the_input():
    network, series = small((2, 30)), torch.randn(4, 2, 30, requires_grad=True)
    (expected,) = torch.autograd.grad(plain_copy(network)(series).square().sum(), series)
    assert_close(torch.autograd.grad(network(series).square().sum(), series)[0], expected)
    assert_close(torch.func.grad(lambda x: network(x).square().sum())(series), expected)
    assert torch.autograd.gradcheck(network.double(), series[:1].double())


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # from within torch
def test_forward_mode_derivative():
    network, series, tangent = small(), torch.randn(4, 1, 30), torch.randn(4, 1, 30)
    _, expected = torch.autograd.functional.jvp(plain_copy(network), series, tangent)
    with forward_ad.dual_level():
        logits = network(forward_ad.make_dual(series, tangent))
        assert_close(forward_ad.unpack_dual(logits).tangent, expected)


def test_a_transform_that_loses_cases_is_refused():
    first = {"class": lambda: lambda series: series[:1]}
    with pytest.raises(ValueError, match="must keep every case"):
        small(transformations={"first": first} | TRANSFORMATIONS)(torch.randn(4, 1, 30))


def test_any_length_and_pool_factor():
    for length in range(1, 50):
        for bins in (1, 3, 4, 5):
            network = small((1, length), bins, 0.05)
            assert network(torch.randn(2, 1, length)).shape == (2, 3)


def test_no_cases():
    assert small()(torch.empty(0, 1, 30)).shape == (0, 3)


@pytest.mark.parametrize(
    ("size", "length", "taps"), [(0.05, 19, 1), (0.29, 100, 29), (1, 50, 1), (7.9, 50, 7)]
)
def test_kernel_sizes(size, length, taps):
    assert small((1, length), taps=size).kernel_size == taps


def test_a_share_multiplied_by_a_short_length_is_not_a_share_again():
    with pytest.warns(UserWarning, match="read as 1 tap"):
        assert small((1, 19), taps=19 * 0.05).kernel_size == 1


@pytest.mark.parametrize("shape", [(2, 1, 29), (2, 1, 31), (2, 2, 30), (2, 30)])
def test_input_of_another_shape_is_refused(shape):
    with pytest.raises(ValueError, match=r"shape \(cases, 1, 30\)"):
        small()(torch.zeros(shape))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shape": (30,)}, "ts_shape"),
        ({"shape": (1, 0)}, "length"),
        ({"bins": 2.5}, "pool_factor"),
        ({"taps": 0}, "kernel_size"),
        ({"transformations": {}}, "at least one branch"),
        ({"transformations": {"a": {"class": MovingAvg, "params": [0]}}}, "moving average"),
        ({"transformations": {"a": {"class": nn.Flatten}}}, "a transform must return"),
    ],
)
def test_bad_settings_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        small(**options)


def test_transforms():
    series = torch.tensor([[[1.0, 2, 6, 4, 5]]])
    assert Identity()(series).tolist() == series.tolist()
    assert MovingAvg(3)(series).tolist() == [[[3, 4, 5]]]
    assert Downsample(2)(series).tolist() == [[[1, 6, 5]]]


class Difference:
    def __init__(self, lag):
        self.lag = lag

    def __call__(self, series):
        return series[..., self.lag :] - series[..., : -self.lag]


def test_a_transform_may_be_any_class():
    network = small(transformations={"difference": {"class": Difference, "params": [1, 4]}})
    series = torch.randn(2, 1, 30)
    assert len(network.branches) == 2
    assert_close(network(series + 3), network(series))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shape": (2, 4)},  # shorter than a moving average
        {"filters": 10},
        {"transformations": {"difference": {"class": Difference, "params": [2]}}},
    ],
)
def test_window_features_are_the_features_of_each_window(options):
    network, series, starts = (
        small(**{"shape": (2, 60)} | options),
        torch.randn(3, 2, 70),
        [0, 4, 9],
    )
    windows = series.unfold(2, network.ts_shape[1], 1)[:, :, starts].transpose(1, 2).flatten(0, 1)
    assert_close(network.window_features(series, starts), network.features(windows))
    with pytest.raises(ValueError, match="do not fit"):
        network.window_features(series, [67])


def test_a_transform_may_learn_and_add_channels():
    def widen(channels):
        return nn.Sequential(nn.Conv1d(1, channels, 3), nn.BatchNorm1d(channels))

    network = small(transformations={"widen": {"class": widen, "params": [4]}})
    convolution, norm = network.branches[0].transform
    assert norm.training
    assert norm.num_batches_tracked == 0
    network(torch.randn(2, 1, 30)).sum().backward()
    assert convolution.weight.grad.any()


def test_learns_in_an_ordinary_loop_to_below_the_floor_of_a_double_softmax():
    network, series, labels = small(), torch.randn(12, 1, 30), torch.arange(12) % 3
    optimiser = torch.optim.Adam(network.parameters(), 0.003)
    for _ in range(80):
        optimiser.zero_grad()
        loss = functional.cross_entropy(network(series), labels)
        loss.backward()
        optimiser.step()
    assert loss < 0.05


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_copies_and_traces_agree():
    network, series = small(batch_norm=True).eval(), torch.randn(4, 1, 30)
    reloaded = small(batch_norm=True).eval()
    reloaded.load_state_dict(network.state_dict())
    traced = torch.jit.trace(network, torch.randn(4, 1, 30))
    for other in (reloaded, traced, copy.deepcopy(network), pickle.loads(pickle.dumps(network))):
        assert_close(other(series), network(series))
