import json
from pathlib import Path

import pytest

import tsckit
from tests.generators.test_rbf import digest

CASES = json.loads(Path(__file__).with_name("moa_digests.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["source"][:60])
def test_the_rows_are_moas_at_any_batch_size_and_on_every_pass(case):
    source = tsckit.source(case["source"], n=case["rows"])
    whole = source.read()
    assert digest(whole) == case["sha256"]
    assert digest(tsckit.concatenate(list(source.batches(97)))) == case["sha256"]
    assert [len(whole.schema.nominal.get(j, ())) for j in range(whole.X.shape[1])] == case["values"]
    assert whole.schema.declared == len(whole.schema.classes) == case["classes"]
    assert whole.ids.tolist() == list(range(case["rows"]))


@pytest.mark.parametrize("name", ["sea", "agrawal", "led", "hyperplane", "random_tree"])
def test_a_generator_alone_ends_and_never_fills_the_memory(name):
    assert sum(map(len, tsckit.source(name).batches())) == 10_000
    with pytest.raises(tsckit.LimitError, match="use fewer rows"):
        tsckit.source(name, n=10**13).read()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sea:function=5", "function must be a whole number from 1 to 4"),
        ("sea:noise=0.1", "noise must be a whole number from 0 to 100"),
        ("led:swapped=2,irrelevant=false", "swapped needs irrelevant=true"),
        ("hyperplane:features=3,drifting=4", "drifting must be at most features"),
        ("random_tree:numeric=0,nominal=4", "could run out of features"),
        ("random_tree:values=60000,nominal=50,depth=9", "more than 5,000,000 nodes"),
    ],
)
def test_bad_settings_are_named(spec, message):
    with pytest.raises(tsckit.ParameterError, match=message):
        tsckit.source(spec).read()
