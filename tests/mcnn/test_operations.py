"""The kernels and the fast product, against torch's own operators."""

import pytest
import torch
from hypothesis import given, settings, strategies as st
from torch.nn import functional
from torch.testing import assert_close

from tsckit_mcnn import _kernels, operations
from tsckit_mcnn.operations import convolve_and_pool, linear


def peaks_and_gradient(series, filters, upstream, pool=None):
    filters = filters.clone().requires_grad_()
    if pool:
        peaks = pool(series, filters, upstream.shape[1])
    else:
        (peaks,) = convolve_and_pool([series], [filters], upstream.shape[1])
        assert "Peaks" in peaks.grad_fn.name()
    return peaks.detach(), torch.autograd.grad(peaks, filters, upstream)[0]


def plain_pool(series, filters, bins):
    taps = filters.shape[2]
    padded = functional.pad(series, ((taps - 1) // 2, taps // 2))
    return functional.adaptive_max_pool1d(functional.conv1d(padded, filters), bins).mT


@settings(max_examples=150)
@given(
    cases=st.integers(1, 3),
    channels=st.integers(1, 3),
    length=st.integers(1, 70),
    taps=st.integers(1, 40),
    bins=st.integers(1, 7),
    filters=st.sampled_from([32, 96]),
)
def test_kernel_is_exact_on_whole_numbers_ties_included(
    cases, channels, length, taps, bins, filters
):
    shapes = (cases, channels, length), (filters, channels, taps), (cases, bins, filters)
    arguments = [torch.randint(-3, 4, shape).float() for shape in shapes]
    expected = peaks_and_gradient(*arguments, plain_pool)
    assert_close(peaks_and_gradient(*arguments), expected, rtol=0, atol=0)


@pytest.fixture
def arguments():
    return torch.randn(7, 2, 101), torch.randn(64, 2, 21), torch.randn(7, 4, 64)


@pytest.mark.parametrize("level", ["baseline", "avx2"])
def test_every_instruction_set_gives_the_same_bits(arguments, level, monkeypatch):
    best = peaks_and_gradient(*arguments)
    monkeypatch.setenv("TSCKIT_CPU", level)
    assert_close(peaks_and_gradient(*arguments), best, rtol=0, atol=0)


def test_threads_give_the_same_bits(arguments, monkeypatch):
    alone = peaks_and_gradient(*arguments)
    monkeypatch.setattr(operations, "WORK_PER_THREAD", 1)
    torch.set_num_threads(3)
    assert_close(peaks_and_gradient(*arguments), alone, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("series", "filters", "peaks"),
    [
        ((3, 1, 40), (32, 1, 5), (2, 4, 32)),
        ((2, 1, 40), (32, 2, 5), (2, 4, 32)),
        ((2, 1, 40), (31, 1, 5), (2, 4, 31)),
        ((2, 1, 20), (32, 1, 5), (2, 4, 32)),
    ],
)
def test_kernel_refuses_shapes_that_it_would_overrun(series, filters, peaks):
    arrays = [torch.zeros(shape).numpy() for shape in (series, filters, peaks, peaks)]
    with pytest.raises(ValueError, match="filters"):
        _kernels.convolve_and_pool(*arrays)


def test_a_nan_spoils_only_its_own_case(arguments):
    series, filters, _ = arguments
    series[2, 1, 5] = torch.nan
    (peaks,) = convolve_and_pool([series], [filters], 4)
    assert peaks.isnan().any(dim=2).any(dim=1).nonzero().flatten().tolist() == [2]


def test_a_nan_weight_is_not_hidden(arguments):
    series, filters, _ = arguments
    filters[3, 0, 0] = torch.nan
    (peaks,) = convolve_and_pool([series], [filters], 4)
    assert peaks[:, :, 3].isnan().all()


@pytest.mark.parametrize("layout", [lambda w: w[:, :200], lambda w: w[:, ::2], lambda w: w[:200].T])
def test_product_has_two_derivatives_for_any_layout(layout):
    inputs = torch.randn(40, 200, requires_grad=True)
    weight = torch.randn(300, 400, requires_grad=True)

    def derivatives(product):
        result = product(inputs, layout(weight))
        first = torch.autograd.grad(result.square().mean(), (inputs, weight), create_graph=True)
        return result, *first, *torch.autograd.grad(first[0].square().sum(), (inputs, weight))

    assert_close(derivatives(linear), derivatives(functional.linear), rtol=1e-4, atol=1e-4)
