"""RBOSS's pool of settings, and the order in which it is tried: random, or guided."""

import functools

import numpy as np

from tsckit.data import Floats
from tsckit_boss.kernel._kernels import random_numbers
from tsckit_boss.kernel._surrogate import observe
from tsckit_boss.members import WORD_LENGTHS, Member, Recipe, pool_size, windows

RANDOM_PICKS = 20  # before guidance starts
_PER_WINDOW = 2 * len(WORD_LENGTHS)

# The surrogate is a Gaussian process over cells: a band of windows, a word length and a norm.
_BANDS = 10
_BAND_SCALE, _LETTERS_SCALE, _NORM_SCALE = 2.0, 4.0, 1.0
_SIGNAL, _LEVEL, _ROUGHNESS = 0.1, 0.3, 0.02  # standard deviations of accuracy
_OPTIMISM = 1.0
_TEMPERATURE = 0.03
SURROGATE_BYTES = 8 * (_BANDS * _PER_WINDOW + 2) ** 2


@functools.cache
def _prior_covariance() -> Floats:
    cells = np.indices((_BANDS, len(WORD_LENGTHS), 2)).reshape(3, -1).T
    scaled = cells / [_BAND_SCALE, _LETTERS_SCALE, _NORM_SCALE]
    distances = np.square(scaled[:, None] - scaled).sum(axis=2)
    # Rounded, because the last bits of exp differ between processors.
    covariance: Floats = _SIGNAL**2 * np.exp(-distances / 2).round(9) + _LEVEL**2
    return covariance


class Candidates:
    """The untried settings of one channel, in a random order."""

    def __init__(self, channel: int, length: int, seed: int) -> None:
        self._channel, self._grid = channel, windows(length)
        self.size = self.left = pool_size(length)
        # One number for each entry serves as its place in the order and as the seed of its sample.
        self._numbers = random_numbers(seed, self.size)
        self._order = np.argsort(self._numbers)

    def take(self, count: int) -> list[Recipe]:
        """Remove the next settings."""
        entries, self._order = self._order[:count], self._order[count:]
        self.left -= len(entries)
        return [
            (
                self._channel,
                self._grid[entry // _PER_WINDOW],
                WORD_LENGTHS[entry % _PER_WINDOW // 2],
                entry % 2 == 1,
                seed,
            )
            for entry, seed in zip(entries.tolist(), self._numbers[entries].tolist(), strict=True)
        ]

    def learn(self, member: Member) -> None:
        """Take note of how a setting did."""


class GuidedCandidates(Candidates):
    """Prefers settings that a surrogate expects to be accurate, or knows little about.

    It draws in proportion to exp(upper confidence bound / temperature), and does not simply take
    the best, because an ensemble needs members that differ.
    """

    def __init__(self, channel: int, length: int, seed: int) -> None:
        super().__init__(channel, length, seed)
        # Bands are even in the root of the window: accuracy changes fastest among short ones.
        self._bands = (_BANDS * np.sqrt(np.arange(len(self._grid)) / len(self._grid))).astype(int)
        self._cells = (self._bands[:, None] * _PER_WINDOW + np.arange(_PER_WINDOW)).ravel()
        uniform = (self._numbers + 1.0) / 2.0**63
        self._noise = -_TEMPERATURE * np.log(-np.log1p(-uniform.clip(max=1 - 1e-12))).round(9)
        self._unseen: list[Member] = []
        self._posterior: tuple[Floats, Floats] | None = None

    def take(self, count: int) -> list[Recipe]:
        """Remove the most promising settings."""
        if self.size - self.left >= RANDOM_PICKS and self._unseen:
            mean, covariance = self._update()
            upper_bound = mean + _OPTIMISM * np.sqrt(covariance.diagonal())
            scores = upper_bound[self._cells[self._order]] + self._noise[self._order]
            # Stable, and quick too: the order changes little from one round to the next.
            self._order = self._order[np.argsort(-scores, kind="stable")]
        return super().take(count)

    def learn(self, member: Member) -> None:
        """Take note of how a setting did."""
        self._unseen.append(member)

    def _update(self) -> tuple[Floats, Floats]:
        if self._posterior is None:
            prior = _prior_covariance()
            self._posterior = np.full(len(prior), 0.5), prior.copy()
        members, self._unseen = self._unseen, []
        cells = [self._cells[self._entry(member)] for member in members]
        noise = _ROUGHNESS**2 + 0.1 / members[0].scored
        observe(*self._posterior, cells, [member.accuracy for member in members], noise)
        return self._posterior

    def _entry(self, member: Member) -> int:
        letters = WORD_LENGTHS.index(member.word_length)
        return self._grid.index(member.window) * _PER_WINDOW + 2 * letters + member.norm
