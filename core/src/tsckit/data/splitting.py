"""Dividing cases so that each class gets its share, and what belongs together stays together."""

from collections.abc import Iterator

import attrs
import numpy as np

from tsckit.data.batch import Array, Batch, Codes
from tsckit.data.grouping import NO_GROUPS, UNKNOWN_GROUP, Groups, GroupShares, groups_of
from tsckit.data.placement import Windows, find_windows
from tsckit.errors import DataError, ParameterError, quote_list
from tsckit.terminal.reprs import repr_of

SPLITS = ("auto", "random", "groups", "time")


class Stratified:
    """Labelled cases in a random order, from which folds, held-out parts and samples are drawn.

    Args:
        y: The class code of each case; none may be -1.
        order: A seed, or the positions of all the cases in an order of the caller's own.

    Which code a class has plays no part in any choice.
    """

    def __init__(self, y: Codes, order: int | Array) -> None:
        if not isinstance(order, np.ndarray):
            order = np.random.default_rng(order).permutation(len(y))
        self._y, self._order, self._sizes = y, order, np.bincount(y)
        by_class = order[np.argsort(y[order], kind="stable")]
        # For each case, how many of its own class come before it in the order.
        self._ranks = np.empty(len(y), dtype=np.intp)
        self._ranks[by_class] = np.arange(len(y)) - _starts(self._sizes)[y[by_class]]

    def folds(self, count: int) -> Array:
        """Each case's fold. Fold sizes differ by at most one, overall and within each class."""
        first_rows = np.full(len(self._sizes), len(self._y))
        np.minimum.at(first_rows, self._y, np.arange(len(self._y)))
        appearance = np.argsort(first_rows)
        starts = np.empty_like(self._sizes)
        starts[appearance] = _starts(self._sizes[appearance])
        fold: Array = (starts[self._y] + self._ranks) % count
        return fold

    def first(self, counts: Array) -> Array:
        """A mask of the first `counts[c]` cases of each class `c`."""
        chosen: Array = self._ranks < counts[self._y]
        return chosen

    def hold_out(self, share: float, *, round_up: bool = False) -> Array:
        """A mask of that share of each class, which always leaves one of its cases out."""
        wanted = np.ceil(self._sizes * share) if round_up else np.floor(self._sizes * share + 0.5)
        return self.first(np.minimum(wanted, self._sizes - 1))

    def sample(self, size: int, *, balanced: bool = False) -> Array:
        """The positions of `size` cases: one of each class, and then the classes in proportion.

        With `balanced` the classes go on taking turns instead, which favours the rare ones.
        """
        turns = self._ranks if balanced else self._ranks / self._sizes[self._y]
        return self._order[np.argsort(turns[self._order], kind="stable")[:size]]

    def blocks(self, count: int) -> Array:
        """Each case's fold, where a fold has one unbroken stretch of each class."""
        sizes = self._sizes[self._y]
        # A class too small for every fold starts where the one before it ended.
        dealt = (_starts(self._sizes)[self._y] + self._ranks) % count
        return np.where(sizes < count, dealt, self._ranks * count // sizes)


@attrs.frozen(eq=False, repr=False)
class Split:
    """Iterating gives a mask of the training cases, and one of the test cases, for each fold.

    Attributes:
        name: What was done, such as "5 folds of whole recordings".
        speaks_for: The data on which a score from it can be expected to hold.
        fold: For each case, the fold that tests it, or -1.
    """

    name: str
    speaks_for: str
    fold: Array
    _windows: Windows | None = None
    _past_only: bool = False

    def __repr__(self) -> str:
        return repr_of(self, "name fold")

    def __len__(self) -> int:
        return int(self.fold.max()) + 1

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        for number in range(len(self)):
            test = self.fold == number
            train = ~(self._windows.touching(test) if self._windows else test)
            yield (train & (self.fold < number) if self._past_only else train), test


class Splitter:
    """Divides labelled cases so that none is tested by a model that learnt from its near copy.

    Args:
        cases: None may be unlabelled.
        split: `auto` goes by the cases' groups and overlaps. `random` ignores them, `groups`
            insists on whole groups or recordings, and `time` trains only on the past.

    Attributes:
        method: What was chosen: `random`, `groups`, `blocks` or `time`.
        made_of: The same in words, such as "whole recordings".
        speaks_for: The data on which a score can be expected to hold.
        notes: What a user should be told about the choice.
    """

    def __init__(self, cases: Batch, split: str = "auto") -> None:
        if split not in SPLITS:
            raise ParameterError(f"split must be one of {quote_list(SPLITS)}, not {split!r}")
        self._cases, self.method = cases, "random"
        self.notes: list[str] = []
        ignored = split == "random" or (split == "auto" and cases.schema.group_name == NO_GROUPS)
        self._windows = None if ignored else find_windows(cases)
        self.made_of, self.speaks_for = "shuffled cases", "new cases drawn like these"
        if ignored and (cases.groups is not None or cases.first_rows is not None):
            self.speaks_for = "more cases from these same groups or recordings only"
        if self._windows and not self._windows.stated:
            self.notes.append(
                "the cases overlap, value for value, so none is tested on a model that learnt "
                "from part of it; split=random turns this off"
            )
        if split == "time":
            self.method, self.speaks_for = "time", "what comes next in the same data"
        elif not ignored:
            self._choose(insist=split == "groups")

    def folds(self, count: int, seed: int) -> Split:
        """Up to `count` folds. Each case is tested once, but for the earliest under `time`."""
        if self.method == "time":
            size = len(self._cases) // (count + 1) or 1
            fold = np.maximum(-1, count - 1 - (len(self._cases) - 1 - self._time_ranks()) // size)
        elif self.method == "groups":
            fold = self._shares.folds(count, seed)
        elif self.method == "blocks":
            fold = self._stretches().blocks(count)
        else:
            fold = Stratified(self._cases.y, seed).folds(count)
        if self.method == "time":  # equal times may have emptied a block, even the first
            fold = np.unique(fold, return_inverse=True)[1] - 1
        folds = int(fold.max()) + 1
        return self._split(f"{folds} fold{'s' * (folds != 1)} of {self.made_of}", fold)

    def hold_out(self, share: float, seed: int, *, round_up: bool = False) -> Split:
        """One fold with about that share of the cases, or no fold if none can be spared.

        But for `time`, every class keeps a training case. `round_up` is as in `Stratified`.
        """
        y = self._cases.y
        if self.method == "time":
            test = self._time_ranks() >= max(1, min(len(y) - 1, round(len(y) * (1 - share))))
        elif self.method == "groups":
            test = self._shares.hold_out(share, seed)
        elif self.method == "blocks":
            test = self._stretches(latest_first=True).hold_out(share, round_up=round_up)
        else:
            test = Stratified(y, seed).hold_out(share, round_up=round_up)
        if self._windows and self.method != "time":
            learnt = np.bincount(y, ~self._windows.touching(test)) > 0
            test &= ~self._windows.touching(~learnt[y])
        return self._split(f"{test.mean():.0%} held out as {self.made_of}", test - np.intp(1))

    def _split(self, name: str, fold: Array) -> Split:
        return Split(name, self.speaks_for, fold, self._windows, self.method == "time")

    def _choose(self, *, insist: bool) -> None:
        groups = groups_of(self._cases) if self._cases.groups is not None else None
        if groups and len(groups.names) > 1:
            self._keep_groups(groups)
        elif self._windows:
            self._keep_windows(self._windows, insist=insist)
        if insist and self.method != "groups":
            raise DataError(
                "split=groups needs at least two groups or recordings: name a column with "
                "group=, or pass groups= with arrays"
            )
        if groups and len(groups.names) == 1 and groups.known:
            self.speaks_for += f", from this one {groups.kind} only"
            self.notes.append(
                f"every case is of the {groups.kind} {groups.names[0]!r}, so the score cannot "
                "speak for another"
            )

    def _keep_groups(self, groups: Groups) -> None:
        self.method, self._shares = "groups", GroupShares(groups.codes, self._cases.y)
        self.made_of = "whole groups" + f" by {groups.kind}" * (groups.kind != "group")
        self.speaks_for = f"a new {groups.kind}"
        if UNKNOWN_GROUP in groups.names:
            unknown = np.count_nonzero(groups.codes == groups.names.index(UNKNOWN_GROUP))
            self.notes.append(
                f"{unknown:,} of {len(groups.codes):,} cases have no {groups.kind}; "
                "they are kept together, as one group"
            )

    def _keep_windows(self, windows: Windows, *, insist: bool) -> None:
        kind = "recording" if windows.stated else "run"
        shares = GroupShares(windows.recordings, self._cases.y)
        confined = [self._cases.schema.classes[code] for code in np.flatnonzero(shares.spread == 1)]
        if len(shares) > 1 and (insist or not confined):
            self.method, self._shares = "groups", shares
            self.made_of = f"whole {kind}s" + " of overlapping cases" * (not windows.stated)
            self.speaks_for = "a new recording" if windows.stated else "a new stretch of data"
            return
        if windows.stated and self._keep_takes(windows, insist=insist):
            return
        self.method, self.made_of = "blocks", "blocks of time"
        self.speaks_for = f"more of the same {kind}{'s' * (len(shares) > 1)}, not a new one"
        if len(shares) > 1:
            self.notes.append(
                f"the class {quote_list(confined)} lies in only one {kind}, so blocks of time "
                f"are tested, not whole {kind}s"
            )

    def _keep_takes(self, windows: Windows, *, insist: bool) -> bool:
        """Hold out whole takes, if each class is in several and none has most of the windows."""
        if (takes := self._cases.takes) is None:
            return False
        codes = np.unique(windows.recordings * (takes.max() + 1) + takes, return_inverse=True)[1]
        shares = GroupShares(codes, self._cases.y)
        even = 1 not in shares.spread and np.bincount(codes).max() <= 0.75 * len(codes)
        if len(shares) < 2 or not (even or insist):
            return False
        self.method, self._shares, self.made_of = "groups", shares, "whole takes"
        self.speaks_for = "a new take in the same recordings"
        return True

    def _stretches(self, *, latest_first: bool = False) -> Stratified:
        """The windows of each recording and class, in order."""
        assert self._windows
        y, starts = self._cases.y.astype(np.intp), self._windows.starts
        strata = np.unique(y * len(y) + self._windows.recordings, return_inverse=True)[1]
        order = np.argsort(-starts if latest_first else starts, kind="stable")
        return Stratified(strata.astype(np.int32), order)

    def _time_ranks(self) -> Array:
        """How many cases are earlier than each one."""
        times, windows = self._cases.times, self._windows
        if times is not None and windows and windows.stated:
            order = np.lexsort((windows.starts, windows.recordings))
            back = times[order[1:]] < times[order[:-1]]
            if (back & (np.diff(windows.recordings[order]) == 0)).any():  # a clock started again
                times = None
        if times is not None:
            self.made_of = "later times"
            times = times.astype(float) if times.dtype == object else times
            if times.dtype.kind in "fmM" and (unknown := np.isnan(times).sum()):
                raise DataError(f"split=time needs every case's time, but {unknown:,} have none")
        elif windows and windows.stated:
            self.made_of = "later windows of each recording"
            ends = np.zeros(windows.recordings.max() + 1, np.int64)
            np.maximum.at(ends, windows.recordings, windows.starts + windows.length)
            times = windows.starts / ends[windows.recordings]
        else:
            self.made_of, times = "later rows", np.arange(len(self._cases))
        return np.sort(times).searchsorted(times)


def _starts(sizes: Array) -> Array:
    starts: Array = np.cumsum(sizes) - sizes
    return starts
