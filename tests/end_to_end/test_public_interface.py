"""The project's plugins use only what the manual offers a stranger. import-linter holds imports."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import tsckit
from tsckit import data, results, toolkit

ROOT = Path(__file__).resolve().parents[2]
MANUAL = "\n".join(page.read_text() for page in ROOT.glob("docs/*.md") if page.name != "api.md")
CONTRACTS = (tsckit.Classifier, tsckit.OnlineClassifier, tsckit.Source, tsckit.Evaluator)


def names_in(path):
    """The attributes that a file reads or sets, and the functions that it defines."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Attribute | ast.FunctionDef):
            yield node.attr if isinstance(node, ast.Attribute) else node.name


@pytest.mark.parametrize("plugin", sorted(ROOT.glob("plugins/*/")), ids=lambda path: path.name)
def test_a_plugin_uses_no_undocumented_private_name_of_a_contract(plugin):
    private = {
        name
        for contract in CONTRACTS
        for name, member in inspect.getmembers(contract, inspect.isfunction)
        if re.match(r"_[a-z]", name)
    }
    hidden = {name for name in private if f"`{name}(" not in MANUAL}
    assert "_set_core_attributes" in hidden
    used = {name for path in plugin.glob("src/**/*.py") for name in names_in(path)}
    assert used & hidden == set()


@pytest.mark.parametrize("package", [toolkit, data, results], ids=lambda package: package.__name__)
def test_each_helper_for_plugins_is_in_the_manual_and_has_a_docstring(package):
    assert [name for name in package.__all__ if not re.search(rf"`{name}\b", MANUAL)] == []
    own = [getattr(package, name) for name in package.__all__]
    assert [
        it for it in own if (inspect.isfunction(it) or type(it) is type) and not it.__doc__
    ] == []
