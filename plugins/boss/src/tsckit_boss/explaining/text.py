"""Words and members as text."""

import itertools

import numpy as np

from tsckit.data import Array, Floats
from tsckit.toolkit import format_table
from tsckit_boss.members import Member


def spell(words: Array, member: Member) -> list[str]:
    """A member's words, in the letters a to d."""
    letters = words[:, None] >> np.arange(2 * member.word_length - 2, -1, -2) & 3
    texts: list[str] = (
        (letters + ord("a")).astype(np.uint32).view(f"U{member.word_length}").ravel().tolist()
    )
    return texts


def member_table(members: list[Member], weights: Floats) -> str:
    """The members, best first, each with its share of the vote."""
    rows = [["channel", "window", "letters", "norm", "accuracy", "vote"]]
    pairs = zip(members, weights / weights.sum(), strict=True)
    for member, share in sorted(pairs, key=lambda pair: -pair[0].accuracy):
        settings = map(str, (member.channel, member.window, member.word_length))
        norm = "yes" if member.norm else "no"
        rows.append([*settings, norm, f"{member.accuracy:.3f}", f"{share:.1%}"])
    return format_table(rows, left=0)


def tsml_parameters(members: list[Member], channels: int) -> str:
    """The members, as the line of parameters in a tsml results file."""
    cells: list[object] = ["numSeries", channels]
    for channel, group in itertools.groupby(sorted(members), lambda member: member.channel):
        own = list(group)
        cells += ["numclassifiers", channel, len(own)]
        for member in own:
            cells += ["windowSize", member.window, "wordLength", member.word_length]
            cells += ["alphabetSize", 4, "norm", str(member.norm).lower()]
    return ",".join(map(str, cells))
