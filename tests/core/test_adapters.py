"""Any plugin can make parts of another library's objects."""

from fractions import Fraction
from importlib.metadata import EntryPoint

import pytest

import tsckit
from tsckit.base import lookup
from tsckit.discovery.registry import Registry


@tsckit.hookimpl
def tsckit_adapters():
    return [tsckit.Entry("broken", "", "no_such_module:adapt"), tsckit.Entry("mine", "", adapt)]


def adapt(kind, value):
    if isinstance(value, Fraction):
        return tsckit.source(([[float(value)]], ["a"]))
    return None


def test_an_adapter_is_asked_and_held_to_the_kind_and_a_broken_one_stops_nothing(
    monkeypatch, caplog
):
    registry = Registry([EntryPoint("mine", __name__, "tsckit")])
    monkeypatch.setattr(lookup, "installed", lambda: registry)
    assert tsckit.source(Fraction(1, 4)).read().X.tolist() == [[0.25]]
    assert "could not load 'broken'" in caplog.text
    with pytest.raises(tsckit.PluginError, match="'mine' must give a classifier"):
        tsckit.classifier(Fraction(1, 4))
    with pytest.raises(tsckit.ParameterError, match="expected a spec"):
        tsckit.classifier(object())
