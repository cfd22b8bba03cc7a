import hashlib

import numpy as np
import pytest

import tsckit
from tsckit_generators import RandomRBF

# Digests of the first 200 rows that MOA 24.07 generates, as doubles with the label last.
MOA_DIGESTS = {
    "rbf:200": "3ea33d1666c97e91",
    "rbf:200,features=2,classes=3,centroids=7,model_seed=42,instance_seed=7": "84cc9387edbbd1e2",
    "rbf:200,features=25,classes=20,centroids=100,model_seed=-5,instance_seed=2147483647": (
        "244df89f0be743ce"
    ),
    "rbf:200,classes=4,drift_speed=0.01,drift_centroids=20": "b6d5c0252dd89875",
}


def digest(batch):
    table = np.column_stack([batch.X, batch.y]).astype("<f8")
    return hashlib.sha256(table.tobytes()).hexdigest()[:16]


@pytest.mark.parametrize("level", ["baseline", "avx2", "avx512"])
@pytest.mark.parametrize("spec", MOA_DIGESTS)
def test_the_rows_are_moas_at_any_batch_size_and_on_every_pass(monkeypatch, level, spec):
    monkeypatch.setenv("TSCKIT_CPU", level)
    source = tsckit.source(spec)
    assert digest(source.read()) == MOA_DIGESTS[spec]
    for size in (1, 7, 33, 1000):
        assert digest(tsckit.concatenate(list(source.batches(size)))) == MOA_DIGESTS[spec]


def test_two_passes_do_not_disturb_each_other():
    source = RandomRBF(n=50, drift_speed=0.1)
    for first, second in zip(source.batches(5), source.batches(5), strict=True):
        assert digest(first) == digest(second)


def test_classes_without_a_centroid_are_still_declared():
    batch = RandomRBF(n=100, classes=5, centroids=1).read()
    assert batch.schema.classes == ("0", "1", "2", "3", "4")
    assert len(set(batch.y)) == 1


def test_wide_rows_come_in_short_batches():
    assert next(RandomRBF(n=10**9, features=40_000, centroids=2).batches()).X.nbytes <= 4 << 20


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("rbf:classes=1", "classes must be a whole number from 2"),
        ("rbf:drift_speed=-1", "drift_speed must be a number at least 0"),
        ("rbf:features=1e6,centroids=1e6", "features x centroids must be at most"),
    ],
)
def test_bad_settings_are_named(spec, message):
    with pytest.raises(tsckit.ParameterError, match=message):
        tsckit.source(spec).read()
