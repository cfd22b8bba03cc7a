"""Carries out a plan: fits each member, and then their vote."""

import contextlib

import numpy as np

from tsckit import progress
from tsckit.data import Array, Floats
from tsckit.toolkit import Stratified, WorkerPool
from tsckit_quartet.features.transform import Sample
from tsckit_quartet.features.views import SERIES, Views
from tsckit_quartet.fitting.calibration import LeftOut, vote_power, vote_shares
from tsckit_quartet.fitting.cases import Cases, can_be_tested
from tsckit_quartet.fitting.context import Fit
from tsckit_quartet.fitting.planning import MOST_TESTED, ForestDesign, HeadDesign, Plan
from tsckit_quartet.fitting.spikes import refuse_spikes
from tsckit_quartet.fitting.trees import fit_forest
from tsckit_quartet.fitting.workers import Workers
from tsckit_quartet.model.ensemble import Ensemble, log_mean
from tsckit_quartet.model.levels import Levels
from tsckit_quartet.model.members import Forest, Member
from tsckit_quartet.model.scaler import Scaler

_FOREST_SHARE_WITH_GROUPS = 2  # trees carry over to a new recording better than the heads do


def train(plan: Plan, cases: Cases, seed: int, threads: int, seconds: float) -> Ensemble:
    """Fit a model, or raise Cancelled once the seconds have passed."""
    with (
        WorkerPool(threads) as pool,
        progress("Fitting", plan.operations()) as bar,
        contextlib.ExitStack() as stack,
    ):
        pool.token.cancel_after(seconds)
        if plan.has_heads:
            from tsckit_quartet.fitting.matrices import single_threaded_blas  # slow to import

            stack.enter_context(single_threaded_blas())
        fit = _start(plan, cases, seed, Workers(pool, bar))
        designs = plan.design.members
        randoms = np.random.default_rng(seed).spawn(len(designs))
        fitted = [_fit_member(fit, *pair) for pair in zip(designs, randoms, strict=True)]
        return _join(fit, fitted)


def _start(plan: Plan, cases: Cases, seed: int, workers: Workers) -> Fit:
    sample = cases.sample(plan.sample_cases, seed)
    if plan.design.normalises:
        scaler = Scaler.normalising(plan.shape[0])
    else:
        levels = Levels.learn(sample.series(workers.token))
        scaler = Scaler.learn(lambda: cases.series(workers.token), levels)
        refuse_spikes(cases, scaler, workers.token)
    series = np.concatenate([scaler.scale(cases.data, rows) for rows in sample.blocks()])
    by_folds = plan.chunk or plan.has_forest
    folds = cases.folds(seed) if by_folds else cases.held_out_together()
    tested = _tested_cases(plan, cases, folds, seed)
    return Fit(plan, cases, scaler, Sample(Views(series), sample.y), folds, tested, workers)


def _tested_cases(plan: Plan, cases: Cases, folds: Array, seed: int) -> Array:
    testable = can_be_tested(cases.y, folds)
    if not plan.chunk:
        return np.flatnonzero(testable)
    first = np.flatnonzero(testable & (folds == 0))
    return first.take(np.sort(Stratified(cases.y[first], seed).sample(MOST_TESTED)))


def _fit_member(
    fit: Fit, design: HeadDesign | ForestDesign, random: np.random.Generator
) -> tuple[Member, Floats]:
    fit.workers.status = design.name
    if isinstance(design, ForestDesign):
        return fit_forest(fit, design, random)
    from tsckit_quartet.fitting.ridge import fit_head

    return fit_head(fit, design.recipes, random)


def _join(fit: Fit, fitted: list[tuple[Member, Floats]]) -> Ensemble:
    design, tested, series = fit.plan.design, fit.cases.take(fit.tested), fit.sample.views[SERIES]
    members, answers = zip(*fitted, strict=True)
    usual = np.array([member.share for member in design.members], np.float64)
    if fit.cases.groups is not None:
        usual[[isinstance(member, Forest) for member in members]] *= _FOREST_SHARE_WITH_GROUPS
    shares = vote_shares(usual, [LeftOut(tested, votes) for votes in answers])
    power = 1.0  # if the series are all alike, each member already gives the class frequencies
    if design.power and (series != series[0]).any():
        power = vote_power(design.power, LeftOut(tested, log_mean(answers, shares)))
    return Ensemble(
        fit.scaler, members, shares, power, fit.cases.class_factors, series.mean(axis=0)
    )
