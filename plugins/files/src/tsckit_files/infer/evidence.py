"""What the values of columns show. Each takes numbers or codes, with NaN for an empty cell."""

import numpy as np

from tsckit_files.infer.sample import Floats
from tsckit_files.text.times import DAY

ROUND_MINUTES = (1, 2, 5, 10, 15, 20, 30)


def count(*columns: Floats) -> int:
    """How many different values, or pairs of them, the filled rows have."""
    pairs = columns[0] if len(columns) == 1 else columns[0] + 1j * np.nan_to_num(columns[1])
    return len(np.unique(pairs[~np.isnan(sum(columns))]))


def steps(values: Floats, case: Floats | None = None) -> Floats:
    """The steps from row to row within each case, signed so that most of them rise."""
    if case is None:
        found = np.diff(values[np.isfinite(values)])
    else:
        order = np.argsort(case, kind="stable")
        found = np.diff(np.nan_to_num(values[order]))[np.diff(case[order]) == 0]
    return -found if (found < 0).sum() > (found > 0).sum() else found


def rises(moves: Floats, falls: float = 0.0, ties: float = 0.1) -> bool:
    """Whether steps go one way, but for the given shares of falls and of ties."""
    up, down = int((moves > 0).sum()), int((moves < 0).sum())
    return up > 0 and down <= falls * (up + down) and up + down >= (1 - ties) * len(moves)


def is_regular(moves: Floats, spread: float = 0.6) -> bool:
    """Whether nearly all steps are near the usual one, as a clock's are and sorted values' not."""
    usual = np.median(moves) if len(moves) else 0
    return bool(usual > 0 and (abs(moves - usual) <= spread * usual).mean() >= 0.85)


def are_spreadsheet_days(times: Floats) -> bool:
    """Whether times count the days to a date in this century, at a step that people would choose.

    Seconds since midnight look the same at some rates, but 128Hz would be a step of 675 seconds.
    """
    if not 36_526 <= times.min() <= times.max() < 73_051:
        return False
    endless = abs(times - times.round(6)) > 1e-9  # as 1/24 is, and a clock's hundredths are not
    seconds = (times * DAY).round()
    if not endless.any() or (abs(times * DAY - seconds) >= 1e-3).any():
        return False
    step = int(np.gcd.reduce(np.diff(seconds).astype(np.int64)))
    return step < 60 or step / 60 in ROUND_MINUTES or step % 3600 == 0


def never_repeats(values: Floats) -> bool:
    """Whether whole numbers lie too close together to be all different by chance."""
    return count(values) == len(values) and len(values) ** 2 > 20 * float(np.ptp(values) + 1)


def is_constant_per(case: Floats, values: Floats) -> bool:
    """Whether no case has two values."""
    return count(case, values) == count(case[~np.isnan(values)])
