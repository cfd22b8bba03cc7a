"""Judges how long work will take by timing a little of it on this machine.

Work is timed in thread time, so that a busy moment does not distort the answer.
"""

import math
import time
from collections.abc import Callable

import numpy as np

from tsckit.data import Array
from tsckit.toolkit import Cancelled, CancelToken
from tsckit_boss.estimating.memory import FEWEST_CASES, FitSizes
from tsckit_boss.kernel._kernels import Workspace
from tsckit_boss.members import windows
from tsckit_boss.training_set import TrainingSet

Probe = Callable[[Workspace, int, int, Array], float]

_PROBES = 15
_QUICK = 0.3
_MOST_PROBED_VALUES = 3_000_000
_MOST_PROBED_QUERIES = 400
_MOST_QUERIED_VALUES = 400_000
_CROWDING = 2.5  # probes crowd towards the short windows, where the time changes fastest
_QUERY_GROWTH = 0.8  # a query's cost grows a little slower than the sample
_THREAD_EFFICIENCY = 0.85
_FEWEST_CANDIDATES = 20  # that a time limit should leave room for
_CREDIT = 0.01  # of a time limit, counted as undisturbed so that one early pause weighs little
# A task that handles fewer values than this is over before another thread could wake.
_LEAST_VALUES_FOR_THREADS = 12_000


def useful_threads(threads: int, tasks: int, values_per_task: int) -> int:
    """How many of the threads allowed would shorten the work."""
    return max(1, min(threads, tasks)) if values_per_task >= _LEAST_VALUES_FOR_THREADS else 1


def predict_seconds(
    training: TrainingSet, sizes: FitSizes, tasks: int, probe: Probe, *, keeps_words: bool
) -> float:
    """The time of `tasks` tasks spread over the windows.

    `probe(workspace, window, turn, queries)` does one of them, and says how likely the fit is to
    choose such a task, on any scale.
    """
    length = training.series.shape[2]
    size = min(training.sample, _MOST_PROBED_VALUES // length)
    scale = training.sample / size
    count = min(training.scored, size, _MOST_PROBED_QUERIES, _MOST_QUERIED_VALUES // length)
    queries = np.linspace(0, size - 1, count).astype(int)
    query_scale = training.scored / len(queries) * scale**_QUERY_GROWTH

    started = time.thread_time()
    training.series[:size].copy()
    copied = time.thread_time()
    space = training._replace(sample=size).workspace(CancelToken(), keeps_words=keeps_words)
    setting_up = (copied - started) * sizes.cases / size + (time.thread_time() - copied) * scale

    def time_band(turn: int) -> tuple[float, float]:
        low, middle, high = (((turn + part) / _PROBES) ** _CROWDING for part in (0, 0.5, 1))
        querying, wall, own = space.query_seconds, time.perf_counter(), time.thread_time()
        likelihood = probe(space, grid[int(middle * len(grid))], turn, queries)
        own, wall = time.thread_time() - own, time.perf_counter() - wall
        share = (space.query_seconds - querying) / wall
        return own * ((1 - share) * scale + share * query_scale), (high - low) * likelihood

    grid = windows(length)
    for _ in range(2):  # if it is quick, again: now with warm caches and a realistic threshold
        seconds, weights = zip(*map(time_band, reversed(range(_PROBES))), strict=True)
        per_task = np.average(seconds, weights=weights)
        if time.thread_time() - started > _QUICK:
            break
    speed = 1 + (sizes.threads - 1) * _THREAD_EFFICIENCY
    return float(setting_up + tasks * per_task / speed)


def affordable_sample(training: TrainingSet, seconds: float) -> int:
    """The largest sample, up to the one wanted, at which `seconds` buys a fair number of members.

    It times ever larger samples, each at most as slow as is affordable even if the cost grows with
    the square of the size. The seconds are those of the clock, of which a busy machine gives this
    thread only a share.
    """
    credit = _CREDIT * seconds
    began, began_own = time.perf_counter() - credit, time.thread_time() - credit

    def share() -> float:
        return (time.thread_time() - began_own) / (time.perf_counter() - began)

    grid = windows(training.series.shape[2])
    fewest = size = min(FEWEST_CASES, training.sample)
    token = CancelToken(seconds / 2)
    while size < training.sample:
        trial = training._replace(sample=size, scored=min(size, training.scored))
        space = trial.workspace(token)
        started = time.thread_time()
        try:
            space.score_member(0, grid[len(grid) // 4], 12, True, 0, 0, trial.queries(0))
        except Cancelled:
            return max(fewest, int(size / 2 * math.sqrt(share())))
        taken = max(time.thread_time() - started, 1e-6)
        growth = math.sqrt(seconds * share() / _FEWEST_CANDIDATES / taken)
        del space
        size = max(fewest, min(training.sample, int(size * growth)))
        if growth < 1.5:
            break
    return size
