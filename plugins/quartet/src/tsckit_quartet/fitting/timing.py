"""Fits within limits, and predicts the cost of a fit. Both time small fits on this machine."""

import bisect
import contextlib
import math
import time
from typing import NamedTuple

from tsckit import Estimate, LimitError, notify
from tsckit.toolkit import Cancelled
from tsckit.units import format_duration
from tsckit_quartet.fitting.cases import Cases
from tsckit_quartet.fitting.planning import Design, Plan, Problem, choose_plan, threads_within
from tsckit_quartet.fitting.training import train
from tsckit_quartet.model.ensemble import Ensemble
from tsckit_quartet.model.state import array_bytes

_FIRST_CASES = 32
_MOST_GROWTH = 30  # how far the time of one fit is trusted to predict another's
_LEAST_GROWTH = 1.2  # in the cases
_SPENT_SHARE = 0.75  # of the time that is left, on the next fit
_RESERVE_SHARE, _RESERVE_SECONDS = 0.03, 0.03  # for stopping, and for freeing the memory
_PROBE_OPERATIONS = 5e10
_OPERATIONS_PER_THREAD = 2e8  # less work than this does not repay a thread


class Job(NamedTuple):
    """A request to fit a design to some cases."""

    design: Design
    problem: Problem
    cases: Cases
    seed: int
    threads: int
    memory_limit: int | None

    def plan(self, count: int) -> Plan:
        """The plan for a sample of that many cases."""
        return choose_plan(self.design, self.problem._replace(cases=count), self.memory_limit)

    def threads_for(self, plan: Plan) -> int:
        """The threads that are worth starting, and that memory allows."""
        useful = min(self.threads, 1 + int(plan.operations() / _OPERATIONS_PER_THREAD))
        fixed = plan.peak_bytes(0)
        return threads_within(useful, fixed, plan.peak_bytes(1) - fixed, self.memory_limit)

    def run(self, plan: Plan, seconds: float = math.inf) -> Ensemble:
        """Carry out a plan, or raise Cancelled once the seconds have passed."""
        cases = self.cases.representative_sample(plan.problem.cases, self.seed)
        return train(plan, cases, self.seed, self.threads_for(plan), seconds)

    def most_cases(self, operations: float) -> int:
        """The largest sample that takes no more operations, or else the smallest that is useful."""
        fewest = min(len(self.cases), max(_FIRST_CASES, 2 * self.problem.classes))
        counts = range(fewest, len(self.cases) + 1)
        if self.plan(counts[-1]).operations() <= operations:
            return counts[-1]
        within = bisect.bisect(counts, operations, key=lambda count: self.plan(count).operations())
        return counts[max(0, within - 1)]


def fit_all(job: Job) -> Ensemble:
    """Fit every case, with as many features as memory allows."""
    plan = job.plan(len(job.cases))
    _report_cuts(plan, job)
    return job.run(plan)


def fit_within(job: Job, limit: float, started: float) -> Ensemble:
    """Fit ever larger samples, each sized by the time of the last, and keep the last to finish."""
    deadline = started + limit * (1 - _RESERVE_SHARE) - _RESERVE_SECONDS
    best, plan = None, job.plan(job.most_cases(0))
    _load_libraries(plan)
    with contextlib.suppress(Cancelled):
        while best is None or _is_worth_fitting(plan.problem.cases, best[0].problem.cases, job):
            began = time.perf_counter()
            best = plan, job.run(plan, deadline - began)
            now = time.perf_counter()
            growth = min(_MOST_GROWTH, _SPENT_SHARE * (deadline - now) / (now - began))
            plan = job.plan(job.most_cases(growth * plan.operations()))
    if best is None:
        raise LimitError(
            f"the time limit of {format_duration(limit)} is too short to fit even "
            f"{plan.problem.cases} of the cases"
        )
    _report_cuts(best[0], job)
    return best[1]


def estimate(job: Job, limit: float | None) -> Estimate:
    """Time a fit to a sample, and scale it up by the count of operations."""
    whole, probe = job.plan(len(job.cases)), job.plan(job.most_cases(_PROBE_OPERATIONS))
    _load_libraries(probe)
    began = time.perf_counter()
    model = job.run(probe)
    seconds = (time.perf_counter() - began) * whole.operations() / probe.operations()
    model_bytes = _scaled_bytes(model, probe, whole)
    peak = whole.peak_bytes(job.threads_for(whole))
    return Estimate(peak, model_bytes, min(seconds, limit or math.inf))


def _is_worth_fitting(count: int, fitted: int, job: Job) -> bool:
    return count > fitted and (count == len(job.cases) or count > _LEAST_GROWTH * fitted)


def _scaled_bytes(model: Ensemble, probe: Plan, whole: Plan) -> int:
    """The size of the whole model, if each member fills as much of its bound as the probe's."""
    sizes = zip(model.members, probe.member_bytes(), whole.member_bytes(), strict=True)
    members = sum(array_bytes(member) * full / probed for member, probed, full in sizes)
    return int(model.typical.nbytes + members)


def _load_libraries(plan: Plan) -> None:
    """Import SciPy now, so that it does not count as the time of a fit."""
    if plan.has_heads:
        from tsckit_quartet.fitting import ridge  # noqa: F401


def _report_cuts(plan: Plan, job: Job) -> None:
    if plan.problem.cases < len(job.cases):
        notify(f"the time limit allows {plan.problem.cases:,} of the {len(job.cases):,} cases")
    if plan.share < 1:
        notify(f"to fit in memory, the model is cut to at most {plan.share:.0%} of its usual size")
