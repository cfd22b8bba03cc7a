"""The order and spacing of a long table's rows, given each row's case and time."""

import numpy as np
from numpy.typing import NDArray

from tsckit_files.text.names import natural_order

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def in_order(case: Indices, time: Floats | None) -> bool:
    """Whether each case's rows are together and in order of time. Codes rise in such a file."""
    if (case[1:] < case[:-1]).any():
        return False
    return time is None or not ((time[1:] < time[:-1]) & (case[1:] == case[:-1])).any()


def by_case_and_time(case: Indices, time: Floats | None) -> Indices:
    """The order of the rows by case, then time."""
    order = np.arange(len(case)) if time is None else np.argsort(time)
    # With its place in the low bits, a plain sort is stable, and far quicker than `np.lexsort`.
    keys = case.take(order) << 32 | np.arange(len(case))
    keys.sort()
    return order.take(keys & 0xFFFFFFFF)


def starts_again(case: Indices, time: Floats) -> bool:
    """Whether times rise but for rare, long falls, as hours do at midnight.

    Blocks that were merely joined in the wrong order leave no such gap once they are sorted.
    """
    steps = np.diff(time)[case[1:] == case[:-1]]
    falls, rises = steps[steps < 0], steps[steps > 0]
    if not len(falls) or len(rises) < len(falls) or len(falls) + len(rises) < len(steps):
        return False
    if -falls.max() <= 3 * np.median(rises):
        return False
    order = by_case_and_time(case, time)
    gaps = np.diff(time[order])[np.diff(case[order]) == 0]
    return bool(gaps.max() > 3 * rises.max())


def sorted_codes(codes: Indices, texts: list[str]) -> tuple[Indices, list[str]]:
    """The same codes and their texts, numbered in the natural order of the texts."""
    if len(texts) == 1:
        return codes, texts
    order = natural_order(texts)
    return np.argsort(order)[codes], [texts[index] for index in order]


def take_sizes(gaps: Floats, time: Floats | None) -> Indices | None:
    """The rows between empty lines, if those divide takes. `gaps` counts them above each row."""
    if not gaps[1:].any() or not len(starts := np.flatnonzero(gaps[1:] > gaps[1:].min()) + 1):
        return None
    sizes = np.diff(starts, prepend=0, append=len(gaps))
    if time is None:
        return sizes if 4 * sizes.min() >= np.median(sizes) and sizes.min() > 2 else None
    steps = np.diff(time)
    apart = (steps[starts - 1] < 0) | (steps[starts - 1] > 3 * np.median(steps))
    return sizes if apart.all() and np.median(steps) > 0 else None


def labels_last(codes: NDArray[np.int32], case: Indices, shortest: int) -> bool:
    """Whether labels change within cases, but only after runs of so many rows."""
    if not ((codes[1:] != codes[:-1]) & (case[1:] == case[:-1])).any():
        return False
    codes, case = codes[codes >= 0], case[codes >= 0]
    same_case = case[1:] == case[:-1]
    changes = codes[1:] != codes[:-1]
    if not (within := changes & same_case).any():
        return False
    starts = np.flatnonzero(np.r_[True, changes | ~same_case])
    runs = np.diff(starts, append=len(case))[np.isin(case[starts], case[1:][within])]
    return bool(np.quantile(runs, 0.25, method="lower") >= shortest)


def positions(
    case: Indices, starts: Indices, channel: Indices, time: Floats | None
) -> tuple[Indices, Indices]:
    """The position of each sorted row in its series, and the length of each series."""
    if time is None:
        series = case * (channel.max() + 1) + channel
        order = np.argsort(series, kind="stable")
        step = np.empty_like(order)
        step[order] = np.arange(len(case)) - np.searchsorted(series[order], series[order])
    else:
        step = np.zeros(len(time), np.intp)
        np.cumsum(time[1:] != time[:-1], out=step[1:])
        step -= step[starts].repeat(np.diff(starts, append=len(case)))
    return step, np.maximum.reduceat(step, starts) + 1


@np.errstate(all="ignore")
def are_uneven(time: Floats, starts: Indices) -> NDArray[np.bool_]:
    """For each case, whether a step is twice its neighbour, or its middle row far from midway.

    The times are sorted, and each case's are all different.
    """
    last = np.append(starts[1:], len(time)) - 1
    share = (time[(starts + last) // 2] - time[starts]) / (time[last] - time[starts])
    uneven: NDArray[np.bool_] = abs(share - 0.5) > 0.05 + 1 / (last - starts)
    gaps = np.diff(time)
    gaps[starts[1:] - 1] = np.nan
    if np.fmax.reduce(gaps, initial=0) > 1.8 * np.fmin.reduce(gaps, initial=np.inf):
        jumps = np.flatnonzero(abs(np.log2(gaps[1:] / gaps[:-1])) > 0.9)
        uneven[np.searchsorted(starts, jumps, "right") - 1] = True
    return uneven
