"""The generators, and late labels, beside MOA with a warm JIT, on one thread each."""

import tsckit
from benchmarks.harness import Row, best_time, moa_runs
from benchmarks.streams import MOA_LEARNERS

GENERATORS = {
    "rbf": "generators.RandomRBFGenerator",
    "rbf:features=100": "generators.RandomRBFGenerator -a 100",
    "sea": "generators.SEAGenerator",
    "agrawal": "generators.AgrawalGenerator",
    "led": "generators.LEDGenerator",
    "hyperplane": "generators.HyperplaneGenerator",
    "hyperplane:drifting=10,speed=0.001": "generators.HyperplaneGenerator -k 10 -t 0.001",
    "random_tree": "generators.RandomTreeGenerator",
    "join:before=(sea),after=(sea:function=3,seed=2),position=25000": (
        "ConceptDriftStream -s generators.SEAGenerator "
        "-d (generators.SEAGenerator -f 3 -i 2) -p 25000"
    ),
}


def rows(quick):
    n = 50_000 if quick else 400_000
    for spec, moa in zip(GENERATORS, moa_runs("none", n, GENERATORS.values()), strict=True):
        source = tsckit.source(spec, n=n)
        ours = best_time(lambda source=source: sum(map(len, source.batches())), 0.3)
        yield Row(f"{spec}, {n:,} rows", ours, "MOA", moa["cpu_seconds"], 3)
    yield from delay_rows(n)


def delay_rows(n):
    """MOA is timed with no delay, queue or metrics, for the same predicting and learning."""
    batch = tsckit.source("rbf", n=n).read()
    for name, learner in MOA_LEARNERS.items():
        [moa] = moa_runs(learner, n, ["generators.RandomRBFGenerator"])
        for delay in (0, 48, 10_000):
            using = f"prequential:delay={delay}"
            ours = best_time(
                lambda name=name, using=using: tsckit.evaluate(name, batch, using=using), 0.3
            )
            work = f"{name} under {using}, {n:,} rows of 10x2"
            yield Row(work, ours, "MOA", moa["cpu_seconds"])
