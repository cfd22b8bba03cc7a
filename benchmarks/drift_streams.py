"""The streams on which the adaptive learners are measured, as tsckit and MOA name them."""

from typing import NamedTuple

import tsckit
from benchmarks.harness import data_folder

ROWS = 100_000
FILES = ("electricity", "weather", "outdoor", "gas")


class Stream(NamedTuple):
    """`ours` is a spec without its number of rows, or a file."""

    ours: str
    moa: str

    def read(self, rows=ROWS):
        if self.ours == self.moa:
            return tsckit.source(self.ours).read().take(slice(rows))
        return tsckit.source(f"{self.ours},n={rows}").read()


def four_concepts(ours, moa, settings, width=50):
    """One after another, with a change every 25,000 rows."""
    parts = [
        Stream(f"{ours}={setting},seed={seed}", f"generators.{moa} {setting} -i {seed}")
        for seed, setting in enumerate(settings, 1)
    ]
    joined = parts[3]
    for seed in (3, 2, 1):
        before = parts[seed - 1]
        joined = Stream(
            f"join:before=({before.ours}),after=({joined.ours}),position=25000,"
            f"width={width},seed={seed}",
            f"ConceptDriftStream -s ({before.moa}) -d ({joined.moa}) -p 25000 -w {width} -r {seed}",
        )
    return joined


def untuned_streams():
    """Shapes that none of the eleven has."""
    drifting = "generators.RandomRBFGeneratorDrift -s 0.0001"
    return {
        "40 nominal features": Stream(
            "random_tree:nominal=40,numeric=2,values=6",
            "generators.RandomTreeGenerator -o 40 -u 2 -v 6",
        ),
        "200 features": Stream("rbf:features=200,drift_speed=0.0001", f"{drifting} -a 200"),
        "50 classes": Stream(
            "rbf:classes=50,centroids=200,drift_speed=0.0001", f"{drifting} -c 50 -n 200"
        ),
    }


def streams():
    """The eleven whose accuracy in MOA is recorded."""
    paths = {name: str(data_folder() / "streams" / f"{name}.arff.gz") for name in FILES}
    first_four = (1, 2, 3, 4)
    return {name: Stream(path, path) for name, path in paths.items()} | {
        "sea_abrupt": four_concepts("sea:function", "SEAGenerator -f", first_four),
        "agrawal_abrupt": four_concepts("agrawal:function", "AgrawalGenerator -f", first_four),
        "agrawal_gradual": four_concepts(
            "agrawal:function", "AgrawalGenerator -f", first_four, width=5000
        ),
        "led_abrupt": four_concepts("led:swapped", "LEDGeneratorDrift -d", (1, 3, 5, 7)),
        "tree_abrupt": four_concepts(
            "random_tree:model_seed", "RandomTreeGenerator -r", first_four
        ),
        "hyperplane": Stream(
            "hyperplane:drifting=10,speed=0.001", "generators.HyperplaneGenerator -k 10 -t 0.001"
        ),
        "rbf_drift": Stream(
            "rbf:classes=5,drift_speed=0.0001", "generators.RandomRBFGeneratorDrift -c 5 -s 0.0001"
        ),
    }
