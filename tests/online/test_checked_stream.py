"""The conformance checks must meet a tree that has branches."""

import tsckit
from tsckit.checks.samples import Models, stream


def test_the_checks_split_a_default_tree_before_and_after_it_is_saved():
    X, y = stream(600)
    tree = tsckit.classifier("ht")
    assert Models(tree).shared().size.leaves == 2
    assert tree.partial_fit(X[:199], y[:199]).size.leaves == 1
    assert tree.partial_fit(X[199:250], y[199:250]).size.leaves == 2
    assert tree.partial_fit(X[250:], y[250:]).size.leaves == 3
