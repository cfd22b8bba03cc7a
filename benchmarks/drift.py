"""hat and arf beside MOA (warm JIT) and river, with the same settings, on streams that drift.

All three forests make only binary splits, and ours has no memory limit to slow its growth. The
peers' forests are slow, so those rows are for the start of each stream.
"""

import functools

import numpy as np

import tsckit
from benchmarks.drift_streams import ROWS, streams, untuned_streams
from benchmarks.harness import TSC, Row, best_time, mean_row, moa_runs, on_avx2, run_command
from benchmarks.streams import as_dicts, command_row, moa_command, row_by_row
from tsckit.units import format_size

MOA_TREE = "(ARFHoeffdingTree -e 2000000 -g 50 -c 0.01 -b)"
NOT_FOR_FORESTS = ("gas", "sea_abrupt", "agrawal_gradual", "hyperplane")  # to save time
TRIAL_ROWS = 100  # of river, which is run to the end only if it starts faster than MOA


def rows(quick):
    chosen, untuned = streams(), untuned_streams()
    few = {name: chosen[name] for name in ("weather", "agrawal_abrupt", "rbf_drift")}
    chosen, n = (few, 4000) if quick else (chosen, ROWS)
    for_forests = {name: chosen[name] for name in chosen if name not in NOT_FOR_FORESTS}
    yield from learner_rows(None, chosen, n, 12)
    yield from learner_rows(None, untuned, n // 5)
    yield from learner_rows(10, for_forests, n * 3 // 10, 15)
    yield from learner_rows(10, untuned, n // 50)
    yield from learner_rows(100, few, n // 100, 15)
    yield from thread_rows(few, n)
    yield from one_row_rows(few, min(n, 2000))
    yield from command_rows(n)
    yield from memory_rows(n * 20)


def our_model(trees, n_jobs=1):
    """The forest, or without `trees` the adaptive tree. So too for the peers."""
    if trees is None:
        return tsckit.classifier("hat")
    return tsckit.classifier("arf", trees=trees, n_jobs=n_jobs, memory_limit=None)


def moa_model(trees):
    if trees is None:
        return "trees.HoeffdingAdaptiveTree"
    return f"meta.AdaptiveRandomForest -s {trees} -l {MOA_TREE}"


def river_model(trees, batch):
    from river import forest, tree

    nominal = [f"x{j}" for j in batch.schema.nominal] or None
    if trees is None:
        return tree.HoeffdingAdaptiveTreeClassifier(nominal_attributes=nominal, seed=1)
    return forest.ARFClassifier(
        trees, max_features=0.6, nominal_attributes=nominal, binary_split=bool(nominal), seed=1
    )


def our_seconds(trees, batch, n_jobs=1):
    return best_time(lambda: our_model(trees, n_jobs).test_then_train_codes(batch), 0.15)


def river_seconds(trees, batch):
    dicts, labels = as_dicts(batch.X), batch.y.tolist()
    river_model(trees, batch)  # which imports it
    return best_time(lambda: row_by_row(river_model(trees, batch), dicts, labels), 0.1)


def faster_peer(trees, batch, moa_seconds):
    trial = batch.take(slice(TRIAL_ROWS))
    if river_seconds(trees, trial) / len(trial) > moa_seconds / len(batch):
        return moa_seconds, "MOA"
    return min((moa_seconds, "MOA"), (river_seconds(trees, batch), "river"))


def learner_rows(trees, chosen, n, mean_target=None):
    title = "hat" if trees is None else f"arf of {trees} trees"
    sources = [stream.moa for stream in chosen.values()]
    runs, found = moa_runs(moa_model(trees), n, sources, 1 if trees else 2), []
    for (name, stream), moa in zip(chosen.items(), runs, strict=True):
        batch = stream.read(n)
        theirs, peer = faster_peer(trees, batch, moa["seconds"])
        accuracy = np.mean(our_model(trees).test_then_train_codes(batch) == batch.y)
        note = f"accuracy {accuracy:.4f}, MOA {moa['accuracy']:.4f}"
        measure = functools.partial(our_seconds, trees, batch)
        work = f"{title}, {len(batch):,} rows of {name}"
        found.append(Row(work, measure(), peer, theirs, 4, None, note, on_avx2(measure)))
        yield found[-1]
    if mean_target:
        yield mean_row(f"{title}, geometric mean", found, mean_target)


def thread_rows(chosen, n):
    for trees, count in ((10, n // 2), (100, n // 20)):
        batches = [stream.read(count) for stream in chosen.values()]
        found = [
            Row("", our_seconds(trees, batch, 2), "one thread", our_seconds(trees, batch))
            for batch in batches
        ]
        work = f"arf of {trees} trees on two threads, up to {count:,} rows, geometric mean"
        yield mean_row(work, found, 1.7)


def command_rows(n):
    """The whole commands, start-up included. Each forest learns on one thread."""
    stream = streams()["hyperplane"]
    for spec, trees, count in (("hat", None, n * 10), ("arf:n_jobs=1", 10, n // 2)):
        moa = moa_command(moa_model(trees), stream.moa, count)
        yield command_row(spec, f"{stream.ours},n={count}", moa, 4, 2)


def one_row_rows(chosen, n):
    """On the numeric streams, where river is at its fastest."""
    batches = [stream.read(n) for stream in chosen.values()]
    batches = [batch for batch in batches if not batch.schema.nominal]
    for title, trees in (("hat", None), ("arf", 10)):
        found = [one_row_row(trees, batch.take(slice(n if trees else n // 3))) for batch in batches]
        least = min(row.ratio for row in found)
        work = f"{title} predict_one and learn_one with dicts, geometric mean"
        yield mean_row(work, found, 2)._replace(note=f"the least is {least:.1f}x")


def one_row_row(trees, batch):
    dicts, labels = as_dicts(batch.X), batch.y.tolist()
    ours = best_time(lambda: row_by_row(our_model(trees), dicts, labels), 0.1)
    return Row("", ours, "river", river_seconds(trees, batch))


def memory_rows(n):
    """The stream never drifts. A run with a tiny limit shows what all but the model takes."""

    def run(name, limit, rows):
        spec, data = f"{name}:memory_limit={limit}", f"hyperplane:n={rows}"
        seconds, peak = run_command([*TSC, "evaluate", spec, "--data", data])
        return Row(f"tsc evaluate {spec} --data {data}", seconds, peak_bytes=peak)

    for name, tiny, limit in (("hat", "50kB", "2MB"), ("arf", "500kB", "32MB")):
        row = run(name, limit, n)
        growth = max(row.peak_bytes - run(name, tiny, n // 10).peak_bytes, 0)
        yield row._replace(note=f"{format_size(growth)} more than with a limit of {tiny}")
