"""What a model remembers of its data, altered under a right checksum, never ends in a traceback."""

import os
import random

import pytest

import tsckit
from tests.mutation import ROUNDS, mutated
from tests.support import tsc
from tsckit.storage.container import read_state, write_state


@pytest.mark.parametrize(
    ("classifier", "rows", "options"),
    [
        ("quant:trees=5", "pump:3,rows=200", ",window=1s"),
        ("quant:trees=5", "cbf:n=9,length=16", ""),
        ("nb", "sea:n=40", ""),
    ],
)
def test_an_altered_schema_is_used_or_refused(tmp_path, classifier, rows, options):
    data, path = tmp_path / "rows.csv", tmp_path / "model.tsc"
    tsc("export", rows, "-o", data)
    tsckit.fit(classifier, f"{data}{options}", path)
    state, refused = read_state(path, "model"), 0
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        key = chance.choice(["schema", "schema", "schema", "shape", "labels"])
        write_state(path, "model", state | {key: mutated(state[key], chance)}, sync=False)
        try:
            tsckit.describe(path)
            tsckit.predict(path, data, os.devnull, proba=True)
        except tsckit.TsckitError:
            refused += 1
    assert 0 < refused < ROUNDS
