"""What a member is, and the grid of settings that members come from."""

import heapq
from typing import NamedTuple

import numpy as np

from tsckit.data import Array

Recipe = tuple[int, int, int, bool, int]  # the first five fields of a Member

WORD_LENGTHS = (16, 14, 12, 10, 8)
MIN_LENGTH = 4
USUAL_MIN_WINDOW = 10


class Member(NamedTuple):
    """One nearest-neighbour classifier. With the training series, this determines its bags.

    Attributes:
        channel: The channel that it reads.
        window: The length of its sliding window.
        word_length: The letters in its words.
        norm: Whether its words leave out the level of the window.
        seed: What draws its sample of the training cases.
        correct: The cases that it got right by leave-one-out; -1 if its scoring was cut short.
        scored: The cases that it was scored on.
        bag_bytes: The most memory that its bags are expected to take.
    """

    channel: int
    window: int
    word_length: int
    norm: bool
    seed: int
    correct: int
    scored: int
    bag_bytes: int

    @property
    def recipe(self) -> Recipe:
        """The arguments from which the kernels build it."""
        return self[:5]

    @property
    def accuracy(self) -> float:
        """Its leave-one-out accuracy."""
        return self.correct / self.scored


class TopK:
    """The best members so far. When it is full, a better one evicts the earliest of the worst."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._heap: list[tuple[int, int, Member]] = []
        self._turn = 0

    @property
    def needed(self) -> int:
        """The least `correct` that would get in."""
        return self._heap[0][0] + 1 if len(self._heap) == self._capacity else 0

    def offer(self, member: Member) -> None:
        """Admit a member, if it is good enough."""
        self._turn += 1
        if len(self._heap) < self._capacity:
            heapq.heappush(self._heap, (member.correct, self._turn, member))
        elif member.correct > self._heap[0][0]:
            heapq.heapreplace(self._heap, (member.correct, self._turn, member))

    def members(self) -> list[Member]:
        """Those admitted, by window, since neighbours then share a table of angles."""
        return sorted(member for _, _, member in self._heap)


def windows(length: int) -> range:
    """The window lengths to try on series of this length."""
    shortest = USUAL_MIN_WINDOW if length >= USUAL_MIN_WINDOW else max(length // 2, MIN_LENGTH)
    return range(shortest, length + 1, max(1, 4 * (length - shortest) // length))


def pool_size(length: int) -> int:
    """The number of settings for one channel: every window, word length and norm."""
    return len(windows(length)) * len(WORD_LENGTHS) * 2


def to_table(members: list[Member]) -> Array:
    """Members as rows of whole numbers, for a saved state."""
    return np.array(members, dtype=np.int64).reshape(-1, len(Member._fields))


def from_table(table: Array, channels: int, length: int, sample: int) -> list[Member]:
    """The inverse of `to_table`. Raises ValueError unless each member suits such data."""
    if table.dtype != np.int64 or table.shape[1:] != (len(Member._fields),):
        raise ValueError("its members are not a table of whole numbers")
    members = [Member(c, w, n, bool(norm), *rest) for c, w, n, norm, *rest in table.tolist()]
    grid = windows(length)
    for member in members:
        if not (
            0 <= member.channel < channels
            and member.window in grid
            and member.word_length in WORD_LENGTHS
            and member.seed >= 0
            and -1 <= member.correct <= member.scored <= sample
            and member.scored > 0
            and member.bag_bytes > 0
        ):
            raise ValueError(f"it has the impossible {member}")
    return members
