"""Reads the data of a batch evaluation, and divides it."""

from typing import NamedTuple

import numpy as np

import tsckit
from tsckit import Batch, DataError, Source, rules
from tsckit.data import UNLABELLED, drop_unlabelled, with_length_range
from tsckit.toolkit import Split, Splitter, cases_overlap, cut_for, groups_of, quote_list

SPLIT = rules.choice("auto", "random", "groups", "time")
SPLIT_HELP = (
    "How cases are divided: auto keeps groups, recordings and overlapping cases on one side; "
    "random shuffles them all; groups insists on whole groups; time trains only on the past."
)
_MOST_RARE_CLASSES = 2000


class Parts(NamedTuple):
    """Training and test cases, the name of their split, and what that speaks for."""

    train: Batch
    test: Batch
    name: str
    speaks_for: str


def read_given_parts(data: Source, test: Source) -> Parts:
    """The data and its test data. The user is told if the two are not independent."""
    train = data.read()
    unseen = cut_for(test.expecting(train.schema), train.schema).read()
    for batch, source in ((train, data), (unseen, test)):
        scored = batch.y != UNLABELLED
        if not (scored if batch.weights is None else batch.weights[scored]).any():
            raise DataError(f"{source.title} has no labelled cases; `tsc predict` needs none")
    name, speaks_for = "the given test data", "new cases drawn like these"
    both = train.groups is not None and unseen.groups is not None
    if both and (ours := groups_of(train)) and (theirs := groups_of(unseen)):
        if shared := sorted(ours.known & theirs.known):
            name += f", with {len(shared)} of its {len(theirs.names)} groups also in training"
            speaks_for = f"a known {ours.kind}, not a new one"
            tsckit.notify(
                f"the {ours.kind} {quote_list(shared)} is in both the training and the test data, "
                "so the score does not speak for a new one"
            )
        elif theirs.known == set(theirs.names) and ours.known == set(ours.names):
            speaks_for = f"a new {ours.kind}"
    if cases_overlap(train, unseen):
        name, speaks_for = f"{name}, which overlaps the training data", "these recordings only"
        tsckit.notify(
            "test cases overlap training cases, value for value, so the score will flatter the "
            "model; put them in one file, and cv keeps overlapping cases on one side"
        )
    return Parts(train, unseen, name, speaks_for)


def held_out_parts(cases: Batch, splitter: Splitter, share: float, seed: int, title: str) -> Parts:
    """Hold out about that share of the cases, or refuse with the reason."""
    split = splitter.hold_out(share, seed)
    check_split(split, splitter.method, cases, title)
    ((train, test),) = split
    return Parts(cases.take(train), cases.take(test), split.name, split.speaks_for)


def splitter_of(cases: Batch, split: str) -> Splitter:
    """The Splitter of those cases. The user is told what it found."""
    splitter = Splitter(cases, split)
    for note in splitter.notes:
        tsckit.notify(note)
    return splitter


_WHY_NOT = {
    "random": "it has too few cases of each class to hold any out",
    "groups": "every group holds all the cases of some class, so no model could learn a class and "
    "be tested on it. If the groups are the classes, read the data with group=none or without "
    "group=, or use split=random",
    "blocks": "its cases overlap so much that none is left to learn from once a block of time is "
    "held out. Record for longer, or use shorter windows",
    "time": "too few of its cases lie wholly before the others",
}


def check_split(split: Split, method: str, cases: Batch, title: str) -> None:
    """Refuse a split that can teach nothing, and name the classes that some fold cannot learn."""
    if method == "random" and len(split):
        return
    size = len(cases.schema.classes)
    unlearnt, fair, all_train = np.zeros(size, bool), False, True
    for train, test in split:
        learnt, tested = (np.bincount(cases.y[rows], None, size) > 0 for rows in (train, test))
        unlearnt |= tested & ~learnt
        fair |= bool((tested & learnt).any())
        all_train &= bool(learnt.any())
    if not (fair and all_train):
        raise DataError(f"cannot divide {title}: {_WHY_NOT[method]}")
    if labels := [cases.schema.classes[code] for code in np.flatnonzero(unlearnt)]:
        why = {"groups": "lies in too few groups", "time": "has no earlier cases"}
        tsckit.notify(
            f"the class {quote_list(labels)} {why.get(method, 'lasts too short a time')}, so it is "
            "tested on a model that has not learnt it: counted wrong"
        )


def divisible(cases: Batch, title: str) -> Batch:
    """The labelled cases, marked so that a model of any part accepts the lengths of the rest."""
    cases = drop_unlabelled(cases)
    if len(cases) < 2:
        raise DataError(f"{title} has {len(cases)} labelled case(s), too few to divide")
    classes = np.count_nonzero(np.bincount(cases.y))
    if classes > max(_MOST_RARE_CLASSES, len(cases) / 2):
        raise DataError(
            f"{title} has {classes:,} classes in {len(cases):,} cases, so its label looks like an "
            f"id or a measurement; beyond {_MOST_RARE_CLASSES:,} classes, they must have two cases "
            "each on average"
        )
    return with_length_range(cases)
