"""The kernels and the fast product, against torch's own operators."""

import pytest
import torch
from hypothesis import given, settings, strategies as st
from torch.nn import functional
from torch.testing import assert_close

from tsckit_mcnn import _kernels, _sparse, fast_path
from tsckit_mcnn.full_convolution import rectify_and_convolve
from tsckit_mcnn.local_convolution import convolve_and_pool, find_peaks
from tsckit_mcnn.plan import plan_windows
from tsckit_mcnn.product import linear

LOCAL_SHAPES = (7, 2, 101), (64, 2, 21), (7, 4, 64)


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
    return [torch.randn(shape) for shape in LOCAL_SHAPES]


@settings(max_examples=100)
@given(
    cases=st.sampled_from([1, 7]),
    length=st.integers(1, 250),
    step=st.integers(1, 3),
    taps=st.integers(1, 20),
    starts=st.lists(st.integers(0, 30), min_size=1, max_size=5),
)
def test_windows_that_share_responses_have_the_peaks_of_separate_ones(
    cases, length, step, taps, starts
):
    shapes = (cases, 2, max(starts) + length), (32, 2, taps)
    series, filters = (torch.randint(-9, 10, shape).float() for shape in shapes)
    windows = tuple(range(start, start + length, step) for start in starts)
    expected = torch.stack([plain_pool(series[:, :, it], filters, 4) for it in windows], 1)
    (peaks,) = find_peaks([series], [windows], [filters], 4)
    assert_close(peaks, expected.flatten(0, 1), rtol=0, atol=0)


def test_overlapping_windows_cost_little_more_than_their_series():
    windows = tuple(range(start, start + 900) for start in range(0, 101, 25))
    assert len(plan_windows(windows, 16).blocks) * _kernels.BLOCK < 1100


@pytest.mark.parametrize(
    ("series", "filters", "peaks"),
    [
        ((3, 1, 40), (32, 1, 5), (2, 4, 32)),
        ((2, 1, 40), (32, 2, 5), (2, 4, 32)),
        ((2, 1, 40), (31, 1, 5), (2, 4, 31)),
        ((2, 1, 39), (32, 1, 5), (2, 4, 32)),
        ((2, 1, 40), (32, 1, 9), (2, 4, 32)),
    ],
)
def test_kernel_refuses_shapes_that_it_would_overrun(series, filters, peaks):
    series, filters, peaks = (torch.zeros(it).numpy() for it in (series, filters, peaks))
    with pytest.raises(ValueError, match="filters"):
        _kernels.convolve_and_pool(series, filters, plan_windows((range(40),), 5), peaks)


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


def sparse_results(features, weight, bias, upstream, plain=False):
    """The results and all three gradients. `weight` is taps x inputs x outputs."""
    leaves = features, weight, bias = [
        it.clone().requires_grad_() for it in (features, weight, bias)
    ]
    if plain:
        padded = functional.pad(features.relu().mT, ((len(weight) - 1) // 2, len(weight) // 2))
        results = functional.conv1d(padded, weight.permute(2, 1, 0), bias).mT
    else:
        results = rectify_and_convolve(features, weight.mT.unbind(), bias)
        assert "Sparse" in results.grad_fn.name()
    return results.detach(), *torch.autograd.grad(results, leaves, upstream)


def sparse_shapes(cases, bins, taps, inputs, outputs):
    return (cases, bins, inputs), (taps, inputs, outputs), (outputs,), (cases, bins, outputs)


@settings(max_examples=60)
@given(
    cases=st.integers(1, 5),
    bins=st.integers(1, 6),
    taps=st.integers(1, 6),
    inputs=st.sampled_from([16, 96, 208]),
    outputs=st.sampled_from([64, 192]),
    shift=st.sampled_from([-4, 0, 4]),  # no, some or all features are positive
)
def test_sparse_kernel_is_exact_on_whole_numbers(cases, bins, taps, inputs, outputs, shift):
    shapes = sparse_shapes(cases, bins, min(taps, bins), inputs, outputs)
    features, *others = (torch.randint(-3, 4, shape).float() for shape in shapes)
    expected = sparse_results(features + shift, *others, plain=True)
    assert_close(sparse_results(features + shift, *others), expected, rtol=0, atol=0)


@pytest.mark.parametrize(("level", "threads"), [("baseline", 1), ("avx2", 1), ("", 3)])
@pytest.mark.parametrize(
    ("results", "shapes"),
    [(peaks_and_gradient, LOCAL_SHAPES), (sparse_results, sparse_shapes(7, 5, 5, 112, 128))],
)
def test_any_instruction_set_and_threads_give_the_same_bits(
    results, shapes, level, threads, monkeypatch
):
    arguments = [torch.randn(shape) for shape in shapes]
    best = results(*arguments)
    monkeypatch.setenv("TSCKIT_CPU", level)
    monkeypatch.setattr(fast_path, "WORK_PER_THREAD", 1)
    torch.set_num_threads(threads)
    assert_close(results(*arguments), best, rtol=0, atol=0)


def test_sparse_kernel_does_not_skip_a_nan():
    features, *others = (torch.randn(shape) for shape in sparse_shapes(3, 2, 1, 16, 64))
    features[1, 0, 9] = torch.nan
    assert sparse_results(features, *others)[0].isnan().any(2).nonzero().tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("features", "weights", "results"),
    [
        ((2, 3, 16), (1, 16, 64), (1, 3, 64)),
        ((2, 3, 32), (1, 16, 64), (2, 3, 64)),
        ((2, 3, 16), (4, 16, 64), (2, 3, 64)),
        ((2, 3, 16), (1, 16, 32), (2, 3, 32)),
        ((2, 3, 10), (1, 10, 64), (2, 3, 64)),
    ],
)
def test_sparse_kernel_refuses_shapes_that_it_would_overrun(features, weights, results):
    features, weights, results = (torch.zeros(it).numpy() for it in (features, weights, results))
    with pytest.raises(ValueError, match="weights"):
        _sparse.add_convolution(features, list(weights), results)


@pytest.mark.parametrize("layout", [lambda w: w[:, :200], lambda w: w[:, ::2], lambda w: w[:200].T])
def test_product_has_two_derivatives_for_any_layout(layout):
    inputs = torch.randn(40, 200, requires_grad=True)
    weight = torch.randn(300, 400, requires_grad=True)

    def derivatives(product):
        result = product(inputs, layout(weight))
        first = torch.autograd.grad(result.square().mean(), (inputs, weight), create_graph=True)
        return result, *first, *torch.autograd.grad(first[0].square().sum(), (inputs, weight))

    assert_close(derivatives(linear), derivatives(functional.linear), rtol=1e-4, atol=1e-4)
