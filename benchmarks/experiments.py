"""`tsc run` and `tsc report`: the streams example, two jobs, the cost of a cell, and aeon.

tsml-eval's runner does not import with this aeon, so the peer is a script on aeon that reads each
data set once, and then for each cell resamples, fits, predicts and writes a results file.
"""

import contextlib
import itertools
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import tsckit_experiments
import tsckit_files
from benchmarks import bridges
from benchmarks.harness import TSC, Row, best_command, data_folder, run_command

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
DATA_SETS = ["Chinatown", "ItalyPowerDemand", "ECG200", "GunPoint", "CBF", "Coffee", "Wine", "Beef"]
NEIGHBOURS = "sklearn:KNeighborsClassifier,n_neighbors=1"

AEON_RUN = """
import sys
import numpy as np
from aeon.benchmarking.resampling import stratified_resample_data
from aeon.datasets import load_from_ts_file
from sklearn.neighbors import KNeighborsClassifier

out, archive, resamples, *names = sys.argv[1:]
for name in names:
    given = (
        *load_from_ts_file(f"{archive}/{name}/{name}_TRAIN.ts"),
        *load_from_ts_file(f"{archive}/{name}/{name}_TEST.ts"),
    )
    for number in range(int(resamples)):
        X, y, X_test, y_test = stratified_resample_data(*given, number) if number else given
        model = KNeighborsClassifier(n_neighbors=1).fit(X[:, 0], y)
        proba = model.predict_proba(X_test[:, 0])
        cases = np.c_[np.searchsorted(model.classes_, y_test), proba.argmax(axis=1), proba]
        np.savetxt(f"{out}/{name}{number}.csv", cases, delimiter=",")
"""

AEON_REPORT = """
import sys
import matplotlib
matplotlib.use("Agg")
import pandas as pd
from pathlib import Path
from aeon.visualisation import plot_critical_difference, plot_pairwise_scatter

out, *tables = map(Path, sys.argv[1:])
each = {path.stem: pd.read_csv(path, index_col=0)[["0", "1"]] for path in tables}
means = pd.DataFrame({name: it.mean(axis=1) for name, it in each.items()}).dropna()
means.to_latex(out / "scores.tex", escape=True)
means.rank(axis=1, ascending=False).mean().to_latex(out / "ranks.tex", escape=True)
scores, names = means.to_numpy(), list(means)
figures = [plot_critical_difference(scores, names)[0]]
for i in range(1, len(names)):
    figures.append(plot_pairwise_scatter(scores[:, 0], scores[:, i], names[0], names[i])[0])
for i, figure in enumerate(figures):
    for suffix in ("png", "svg", "pdf"):
        figure.savefig(out / f"{i}.{suffix}", dpi=200, bbox_inches="tight")
"""


def rows(quick):
    yield from bridges.rows(quick)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield streams_example(folder, repeats=1 if quick else 3)
        yield two_jobs(folder, cells=4 if quick else 24, n=50_000 if quick else 3_000_000)
        yield from cost_of_a_cell(folder, 100 if quick else 2000)
        for resamples in (1,) if quick else (1, 10, 100):
            yield run_beside_aeon(folder, DATA_SETS[: 2 if quick else None], resamples)
        for n_classifiers, n_data in ((3, 4),) if quick else ((3, 4), (12, 30), (12, 300)):
            yield report_beside_aeon(folder, n_classifiers, n_data)


def fresh_run(folder, plan, *options):
    """Time `tsc run` into an empty results folder."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    if not isinstance(plan, Path):
        (folder / "plan.toml").write_text(plan)
        plan = folder / "plan.toml"
    return run_command([*TSC, "run", plan, "--out", folder / "out", *options])


def streams_example(folder, repeats):
    def once():
        seconds, _ = fresh_run(folder, EXAMPLES / "streams.toml")
        more, peak = run_command([*TSC, "report", folder / "out"])
        return seconds + more, peak

    seconds, peak = min(once() for _ in range(repeats))
    return Row("`tsc run` and `tsc report`, streams example", seconds, "limit", 10, 1, peak)


def two_jobs(folder, cells, n):
    seeds = list(range(cells))
    plan = f'classifiers = ["ht"]\ndata = [{{spec = "rbf:{n}", sweep.instance_seed = {seeds}}}]'
    one, two = (fresh_run(folder, plan, "--jobs", jobs)[0] for jobs in (1, 2))
    return Row(f"`tsc run --jobs 2`, {cells} streams of {n:,} rows", two, "--jobs 1", one, 1.7)


def cost_of_a_cell(folder, cells):
    """Whole wall time over the number of cells, so start-up and the tiny fits count too."""
    plan = f'classifiers = ["nb"]\ndata = ["cbf:n=9,length=8"]\nevaluator = "resample:{cells}"'
    seconds, peak = fresh_run(folder, plan, "--jobs", 1)
    yield Row(f"one of {cells:,} tiny cells, one job", seconds / cells, "limit", 0.02, 1, peak)
    seconds, _ = run_command([*TSC, "run", folder / "plan.toml", "--out", folder / "out"])
    yield Row(f"one of {cells:,} tiny cells, already done", seconds / cells)
    with dask_cluster() as address:
        seconds, peak = fresh_run(folder, plan, "--scheduler", address)
    yield Row(f"one of {cells:,} tiny cells, on Dask", seconds / cells, "limit", 0.02, 1, peak)


@contextlib.contextmanager
def dask_cluster():
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    settings["scheduler_kwargs"] = {"dashboard": False}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        yield cluster.scheduler_address


def run_beside_aeon(folder, names, resamples):
    archive = folder / "archive"  # as .ts, which is what aeon reads
    for name, split in itertools.product(names, ("TRAIN", "TEST")):
        (archive / name).mkdir(parents=True, exist_ok=True)
        original = min((data_folder() / "ucr" / name).glob(f"{name}_{split}.ts*"))
        tsckit_files.export(original, archive / name / f"{name}_{split}.ts")
    plan = f"""
        classifiers = ["{NEIGHBOURS}"]
        data = [{{ folder = '{archive}', only = {names} }}]
        evaluator = "resample:n={resamples},method=python"
    """
    seconds, peak = fresh_run(folder, plan, "--jobs", 1)
    script = [sys.executable, "-c", AEON_RUN, folder, archive, resamples, *names]
    theirs, _ = best_command(script, 2 if resamples == 1 else 1)
    work = f"`tsc run`, 1-NN, {len(names)} data sets x {resamples} resamples"
    note = "the same scikit-learn classifier on both sides"
    return Row(work, seconds, "aeon script", theirs, peak_bytes=peak, note=note)


def report_beside_aeon(folder, n_classifiers, n_data):
    """Half of the classifiers are run here, and the others come from tables of 30 resamples."""
    home, random = folder / f"report-{n_classifiers}-{n_data}", np.random.default_rng(0)
    names, y = [f"Set{number}" for number in range(n_data)], np.arange(100) % 2

    def cases():
        return random.normal(size=(len(y), 4)) + y[:, None] / 2, y

    settings = itertools.product((10, 20), ("nb", "mc", "adaptive"))
    trees = [f"ht:tau=0.5,grace_period={period},leaf={leaf}" for period, leaf in settings]
    plan = {
        "classifiers": trees[: n_classifiers // 2],
        "data": [{"name": name, "train": cases(), "test": cases()} for name in names],
        "evaluator": "resample:2",
    }
    tsckit_experiments.run(plan, home / "out")
    own = tsckit_experiments.compare(home / "out")[0].to_frame().groupby("classifier")
    for number, (_, scores) in enumerate(own):
        table = scores.pivot(index="data", columns="resample", values="accuracy")
        table.to_csv(home / f"Own{number}.csv")
    (published := home / "published").mkdir()
    for number in range(n_classifiers - len(own)):
        table = pd.DataFrame(random.integers(50, 80, (n_data, 30)) / len(y), names)
        table.to_csv(published / f"Other{number}_accuracy.csv", index_label="Resamples:")
    options = ["--confusion", 0, "--published", published, "--focus", trees[0]]
    seconds, peak = best_command([*TSC, "report", home / "out", *options], 2)
    tables = [*sorted(home.glob("*.csv")), *sorted(published.iterdir())]
    theirs, _ = best_command([sys.executable, "-c", AEON_REPORT, home, *tables], 2)
    work = f"`tsc report --published`, PDF and LaTeX, {n_classifiers} x {n_data} data sets"
    note = "the peer draws the diagram and scatter plots from ready tables, and writes no page"
    return Row(work, seconds, "aeon, pandas", theirs, peak_bytes=peak, note=note)
