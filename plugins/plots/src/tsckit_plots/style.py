"""What both kinds of picture share: colours, and the choice of channels."""

import re
from collections.abc import Sequence

import matplotlib

import tsckit
from tsckit.toolkit import quote_list, suggest_name

WIDTH = 12  # inches
INK, LINE = "#111111", "#3f4a5a"


def colour_of(position: int) -> tuple[float, ...]:
    """Ten strong colours, and then their pale versions."""
    return tuple(matplotlib.colormaps["tab20"](2 * position % 20 + position // 10 % 2))


def label_order(label: str) -> list[int | str]:
    """A key that sorts 9 before 10."""
    return [int(it) if n % 2 else it for n, it in enumerate(re.split(r"([0-9]{1,18})", label))]


def choose_channels(names: dict[int, str], wanted: Sequence[str | int], most: int) -> list[int]:
    """The positions of the wanted channels, or else of the first `most`."""
    if not names:
        raise tsckit.DataError("there is no column of numbers to draw")
    if not wanted:
        if len(names) > most:
            left_out = quote_list(list(names.values())[most:])
            tsckit.notify(f"leaving out the channel {left_out}; choose with --channel")
        return list(names)[:most]
    if len(wanted) > most:
        raise tsckit.ParameterError(f"at most {most} channels fit in this picture")
    known = {str(position): position for position in names} | {n: p for p, n in names.items()}
    for name in map(str, wanted):
        if name not in known:
            hint = suggest_name(name, names.values())
            raise tsckit.ParameterError(f"there is no channel {name!r}; {hint}")
    return [known[str(name)] for name in wanted]


def channel_names(columns: Sequence[str], count: int) -> dict[int, str]:
    """Each channel's name, by position."""
    return dict(enumerate(columns or [f"channel {position}" for position in range(count)]))
