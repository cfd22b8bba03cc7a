"""The default splits leak nothing: labels that are random by group cannot be learnt."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn import model_selection

import tsckit
from tests.toys import Majority, Nearest
from tsckit import Batch, DataError, ParameterError, Schema
from tsckit.toolkit import Splitter

LENGTH, STEP = 24, 2


def people(count=120, each=5, channels=1):
    """Near copies of a series for each person, and a coin's toss for each person's label."""
    random = np.random.default_rng(0)
    who = random.permutation(np.repeat(np.arange(count), each))
    X = random.normal(size=(count, channels, LENGTH))[who]
    return X + random.normal(0, 0.05, X.shape), random.integers(2, size=count)[who], who


def windows(count, each, channels=1, step=STEP):
    """Overlapping windows on smooth recordings, with a coin's toss for each recording's label."""
    random = np.random.default_rng(1)
    rows = random.normal(size=(count, channels, (each - 1) * step + LENGTH)).cumsum(axis=2)
    rows += random.normal(0, 300, (count, channels, 1))
    X = np.concatenate(sliding_window_view(rows, LENGTH, axis=2)[:, :, ::step].swapaxes(1, 2))
    ids = np.repeat(np.arange(count), each)
    y, starts = random.integers(2, size=count)[ids], np.tile(np.arange(each) * step, count)
    return Batch(X, y, Schema(classes=("a", "b")), ids.astype(str), first_rows=starts)


def ready_made(cases, order=slice(None)):
    return Batch(cases.X[order], cases.y[order], cases.schema)


def shuffled(cases):
    return ready_made(cases, np.random.default_rng(2).permutation(len(cases)))


def flattened(cases):
    return Batch(cases.X.reshape(len(cases), -1), cases.y, cases.schema)


def of_people():
    X, y, who = people()
    return Batch(X, y, Schema(classes=("a", "b"), group_name="subject"), groups=who)


def accuracy(data, using, **options):
    return tsckit.evaluate(Nearest(), data, using=using, **options).metrics["accuracy"]


RANDOM_BY_GROUP = {
    "groups": (of_people, "whole groups by subject"),
    "recordings": (lambda: windows(120, 6), "whole recordings"),
    "runs": (lambda: ready_made(windows(120, 6)), "whole runs"),
    "runs in channels": (lambda: ready_made(windows(120, 6, channels=3)), "whole runs"),
    "shuffled runs": (lambda: shuffled(windows(120, 6, channels=2)), "whole runs"),
    "channels in a table": (lambda: flattened(windows(120, 6, channels=2)), "whole runs"),
}


@pytest.mark.parametrize("using", ["cv", "holdout", "resample:3"])
@pytest.mark.parametrize("kind", RANDOM_BY_GROUP)
def test_labels_that_are_random_by_group_are_near_chance(kind, using):
    make, name = RANDOM_BY_GROUP[kind]
    result = tsckit.evaluate(Nearest(), make(), using=using)
    assert name in result.split
    assert 0.3 < result.metrics["accuracy"] < 0.7
    assert accuracy(make(), tsckit.evaluator(using, split="random")) > 0.9


def one_recording(count=900):
    """Steps of 1 along smooth noise, in which windows 24 apart have nothing in common."""
    random = np.random.default_rng(3)
    rows = sliding_window_view(random.normal(size=(count + LENGTH + 7, 3)), 9, 0).sum(axis=2)
    y = np.repeat(random.integers(2, size=count // 15), 15)
    X = sliding_window_view(rows, LENGTH, 0)
    return Batch(X, y, Schema(classes=("a", "b")), first_rows=np.arange(count))


@pytest.mark.parametrize("using", ["cv", "holdout", "cv:split=time", "holdout:split=time"])
@pytest.mark.parametrize("given", [lambda cases: cases, ready_made, shuffled])
def test_one_recording_is_near_chance_too(given, using):
    cases = given(one_recording())
    if given is shuffled and "time" in using:
        cases = cases.replace(times=np.random.default_rng(2).permutation(len(cases)))
    assert 0.35 < accuracy(cases, using) < 0.65
    assert accuracy(cases, "cv:split=random") > 0.9


@pytest.mark.parametrize("split", ["auto", "time"])
@pytest.mark.parametrize("stated", [True, False])
def test_exactly_the_overlapping_training_windows_are_dropped(stated, split):
    cases = windows(3, 90).replace(y=np.repeat([0, 0, 1], 90))
    order = np.random.default_rng(0).permutation(len(cases))
    truth = cases.take(order)
    overlap = (truth.ids[:, None] == truth.ids) & (
        abs(truth.first_rows[:, None] - truth.first_rows) < LENGTH
    )
    splitter = Splitter(truth if stated else ready_made(cases, order), split)
    for train, test in [*splitter.folds(4, 0), *splitter.hold_out(0.3, 0)]:
        allowed = ~overlap[test].any(axis=0)
        assert (train == allowed).all() if split == "auto" else not (train & ~allowed).any()


def test_blocks_are_unbroken_within_each_recording_and_class(caplog):
    cases = windows(2, 100).replace(y=np.repeat([0, 1, 0, 0], 50))
    fold = Splitter(cases).folds(5, 0).fold
    assert fold.tolist() == [*np.tile(np.arange(50) // 10, 2), *np.arange(100) // 20]
    assert tsckit.evaluate(Nearest(), cases).split == "5 folds of blocks of time"
    assert "'b' lies in only one recording" in caplog.text
    with pytest.raises(DataError, match=r"resample cannot divide .* use cv"):
        accuracy(cases, "resample")


def test_a_run_goes_on_through_a_flat_stretch():
    rows = np.random.default_rng(0).normal(size=600)
    rows[200:300] = 0
    X = sliding_window_view(rows, LENGTH)[::4]
    cases = tsckit.as_batch(X, np.arange(len(X)) % 2)[0]
    assert Splitter(cases).method == "blocks"


@pytest.mark.parametrize(
    "values",
    [
        lambda random: random.integers(2, size=(200, 20)),
        lambda random: random.integers(4, size=(20_000, 12)),
        lambda random: random.integers(10, size=(30_000, 8)),
        lambda random: random.choice([-1, 1], (2000, 60)).cumsum(axis=1),
        lambda random: np.eye(40)[random.integers(40, size=300)],
        lambda random: np.pad(random.normal(size=(300, 20)), [(0, 0), (20, 20)]),
        lambda random: np.repeat(random.normal(size=(30, 40)), 5, axis=0),
        lambda random: np.full((50, 30), np.nan),
    ],
)
def test_chance_agreement_is_no_overlap(values):
    X = values(np.random.default_rng(0))
    assert Splitter(tsckit.as_batch(X, np.arange(len(X)) % 2)[0]).method == "random"


# From the first release: the confusion matrix and log loss.
EARLIER = {
    "cv": ([[13, 2, 5], [1, 0, 11], [5, 5, 19]], 1.3625029971879608),
    "cv:3,random_state=4": ([[13, 2, 5], [3, 1, 8], [3, 6, 20]], 1.2784062969433203),
    "holdout": ([[6, 0, 0], [1, 1, 2], [1, 3, 5]], 1.0880821858633447),
    "holdout:test_size=0.5,random_state=2": ([[6, 0, 4], [1, 0, 5], [1, 2, 12]], 1.218724767737447),
    "resample:3": ([[13, 1, 4], [2, 2, 8], [2, 7, 18]], 1.2230795204665836),
    "resample:3,method=python": ([[16, 0, 2], [4, 1, 7], [1, 5, 21]], 0.998083962794519),
}


@pytest.mark.parametrize("using", EARLIER)
def test_plain_data_keeps_the_scores_of_the_first_release(using):
    random = np.random.default_rng(7)
    y = random.choice(list("cab"), 61, p=[0.5, 0.3, 0.2])
    X = random.normal(size=(61, 2, 12)) + 0.5 * (y == "a")[:, None, None]
    result = tsckit.evaluate(Nearest(), (X, y), using=using)
    confusion, loss = EARLIER[using]
    assert result.confusion.tolist() == confusion
    assert result.metrics["log_loss"] == pytest.approx(loss, rel=1e-14)


@pytest.mark.parametrize("seed", range(5))
def test_whole_groups_are_as_even_as_scikit_learns(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(40), random.integers(1, 30, 40))
    y = np.where(random.random(len(groups)) < 0.7, groups % 4, 0)
    ours = Splitter(tsckit.as_batch(y[:, None], y, groups=groups)[0]).folds(5, seed)
    theirs = model_selection.StratifiedGroupKFold(5).split(y, y, groups)

    def unevenness(folds):
        return np.std([np.bincount(y[test], None, 4) / np.bincount(y) for _, test in folds])

    assert all(not set(groups[train]) & set(groups[test]) for train, test in ours)
    assert unevenness(ours) <= 1.25 * unevenness(theirs)


def test_with_fewer_groups_than_folds_each_is_left_out():
    X, y, _ = people(12)
    result = tsckit.evaluate(Nearest(), (X, y), groups=["p", "q", "r"] * 20)
    assert (result.split, result.speaks_for) == ("3 folds of whole groups", "a new group")


def test_one_group_speaks_only_for_itself(caplog):
    X, y, _ = people(12)
    result = tsckit.evaluate(Nearest(), (X, y), groups=["ann"] * 60)
    assert result.metrics == tsckit.evaluate(Nearest(), (X, y)).metrics
    assert "this one group only" in result.speaks_for
    assert "every case is of the group 'ann'" in caplog.text
    with pytest.raises(DataError, match="needs at least two groups"):
        accuracy((X, y), "cv:split=groups", groups=["ann"] * 60)


def test_a_class_in_one_group_is_never_learnt_from_that_group(caplog):
    X, y, who = people(12)
    y = np.where(who == 0, 2, y)
    assert tsckit.evaluate(Nearest(), (X, y), groups=who).per_class["2"]["recall"] == 0
    assert "'2' lies in too few groups" in caplog.text
    assert tsckit.evaluate(Nearest(), (X, y), groups=who, using="holdout").confusion[2].sum() == 0
    for using in ("cv", "holdout", "resample"):
        with pytest.raises(DataError, match="every group holds all the cases of some class"):
            accuracy((X, who), using, groups=who)


@pytest.mark.parametrize("unknown", [None, np.nan, ""])
def test_cases_of_unknown_group_stay_together(unknown, caplog):
    X, y, who = people(20)
    cases = tsckit.source((X, y), groups=[unknown if p < 4 else f"p{p}" for p in who]).read()
    assert len(set(Splitter(cases).folds(5, 0).fold[who < 4])) == 1
    assert tsckit.evaluate(Nearest(), cases).per_group["(unknown)"]["count"] == 20
    assert "20 of 100 cases have no group" in caplog.text


def test_windows_that_overlap_across_groups_are_dropped():
    cases = one_recording(300).replace(groups=np.arange(300) // 100)
    for train, test in Splitter(cases).folds(3, 0):
        assert abs(np.flatnonzero(train)[:, None] - np.flatnonzero(test)).min() == LENGTH


def test_grouping_can_be_turned_off():
    cases = windows(30, 6).replace(schema=Schema(classes=("a", "b"), group_name="none"))
    result = tsckit.evaluate(Nearest(), cases)
    assert (result.split, result.per_group) == ("5 folds of shuffled cases", {})
    assert "same groups or recordings only" in result.speaks_for


def test_windows_that_all_overlap_are_refused():
    with pytest.raises(DataError, match="overlap so much"):
        accuracy(windows(1, 8).replace(y=np.arange(8) % 2), "cv")


def test_test_data_that_is_not_independent_is_named(caplog):
    cases = of_people()
    result = tsckit.evaluate(Nearest(), cases, test=cases.take(cases.groups < 3))
    assert "3 of its 3 groups also in training" in result.split
    assert "the subject '0', '1', '2' is in both" in caplog.text
    train, test = cases.take(cases.groups >= 30), cases.take(cases.groups < 30)
    assert tsckit.evaluate(Nearest(), train, test=test).speaks_for == "a new subject"
    assert 0.3 < accuracy(train, "resample:3,first=1", test=test) < 0.7
    cases = shuffled(one_recording())
    result = tsckit.evaluate(Nearest(), cases.take(slice(600)), test=cases.take(slice(600, None)))
    assert "overlaps the training data" in result.split


def test_time_equals_scikit_learns_time_series_split():
    X, y, _ = people(21, 3)
    times = np.datetime64("2024-01-01") + np.random.default_rng(0).permutation(len(y))
    cases, order = tsckit.as_batch(X, y)[0].replace(times=times), np.argsort(times)
    theirs = model_selection.TimeSeriesSplit(5).split(X)
    for ours, rows in zip(Splitter(cases, "time").folds(5, 0), theirs, strict=True):
        assert [np.flatnonzero(m).tolist() for m in ours] == [sorted(order[r]) for r in rows]
    made = []
    assert tsckit.evaluate(Nearest(), cases, using="cv:split=time", sink=made.append).n_scored == 50
    assert made[0].ids.tolist() == sorted(order[13:])


def test_equal_times_stay_together_and_unknown_ones_are_refused():
    cases = tsckit.as_batch(*people(12)[:2])[0]
    times = np.arange(60) // 25.0
    split = Splitter(cases.replace(times=times), "time").folds(5, 0)
    assert split.fold.tolist() == (times - 1).tolist()
    with pytest.raises(DataError, match="too few of its cases lie wholly before"):
        accuracy(cases.replace(times=np.zeros(60)), "cv:split=time")
    with pytest.raises(DataError, match="25 have none"):
        accuracy(cases.replace(times=np.where(times, times, np.nan)), "cv:split=time")


def test_a_scikit_learn_splitter_gives_its_own_folds(caplog):
    X, y, who = people(30)
    splitter = model_selection.GroupKFold(3)
    theirs = model_selection.cross_val_predict(Nearest(), X, y, groups=who, cv=splitter)
    result = tsckit.evaluate(Nearest(), (X, y), groups=who, using=splitter)
    assert (result.metrics["accuracy"], result.split) == (
        np.mean(theirs == y),
        "3 folds by GroupKFold",
    )

    splitter = model_selection.StratifiedShuffleSplit(4, test_size=0.7, random_state=0)
    result = tsckit.evaluate(Nearest(), (X, y), using=splitter)
    scores = model_selection.cross_val_score(Nearest(), X, y, cv=splitter)
    assert [each["accuracy"] for each in result.resamples] == scores.tolist()

    with pytest.warns(UserWarning, match="ignored by KFold"):
        accuracy((X, y), model_selection.KFold(), groups=who)
    assert "KFold puts cases of one group on both sides" in caplog.text
    with pytest.raises(DataError, match=r"GroupKFold cannot divide .*groups"):
        accuracy((X, y), model_selection.GroupKFold())


def test_a_splitters_positions_count_unlabelled_cases():
    X, y, _ = people(4)
    made, splitter = [], model_selection.PredefinedSplit([-1] * 15 + [0] * 5)
    accuracy((X, [None, *y[1:]]), splitter, sink=made.append)
    assert made[0].ids.tolist() == [15, 16, 17, 18, 19]


def test_groups_reach_a_fit():
    class Watching(Nearest):
        def _fit(self, data):
            self.seen_ = data.groups.tolist()

    X, y, who = people(4)
    assert Watching().fit(X, y, groups=who).seen_ == who.tolist()
    assert tsckit.fit(Watching(), tsckit.source((X, y), groups=who)).seen_ == who.tolist()


def test_groups_that_would_be_ignored_are_refused():
    X, y, who = people(4)
    with pytest.raises(DataError, match=r"20 cases but groups of shape \(19,\)"):
        accuracy((X, y), "cv", groups=who[1:])
    with pytest.raises(ParameterError, match="groups= goes with arrays"):
        accuracy("people.csv", "cv", groups=who)
    with pytest.raises(ParameterError, match="waves has no parameter 'groups'"):
        accuracy("waves", "cv", groups=who)
    with pytest.raises(ParameterError, match="split=time would do nothing"):
        accuracy("waves", "holdout:split=time", test="waves")


def test_named_groups_make_cv_the_default_for_an_online_classifier():
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2
    named = tsckit.source((X, y), groups=np.arange(60) // 10)
    assert tsckit.evaluate(Majority(), named).evaluator == "cv"
    assert tsckit.evaluate(Majority(), (X, y), groups=np.arange(60) // 10).evaluator == "cv"
    assert tsckit.evaluate(Majority(), (X, y)).evaluator == "prequential"
