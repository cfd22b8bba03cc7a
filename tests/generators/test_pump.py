"""The recordings of pumps, and cutting another source by its spec."""

import numpy as np
import pytest

import tsckit


def test_windows_are_stretches_of_the_raw_rows():
    raw, cut = tsckit.source("pump:2").read(), tsckit.source("pump:2,window=2s,step=1s").read()
    assert (raw.X.shape, cut.X.shape) == ((12000, 3), (238, 3, 100))
    np.testing.assert_array_equal(cut.X[119 + 3], raw.X[raw.ids == "pump2"][150:250].T)
    assert set(cut.labels) == {"ok", "worn", "dry", None}


def test_a_nested_source_is_cut_in_the_same_way():
    own = tsckit.source("pump:2,window=2s,step=30,rate=20Hz").read()
    nested = tsckit.source("windows:(pump:2),window=2s,step=30,rate=20Hz").read()
    for name in ("X", "y", "ids", "first_rows", "starts_at"):
        np.testing.assert_array_equal(getattr(nested, name), getattr(own, name))
    later = tsckit.source("pump:2").expecting(own.schema).read()
    np.testing.assert_array_equal(later.X, own.X)


@pytest.mark.parametrize("spec", ["pump:window=64,step=16", "windows:(pump),window=1s"])
def test_conformance(spec):
    for check in tsckit.checks_for(spec):
        check()
