"""Saito's cylinder-bell-funnel series."""

from collections.abc import Iterator

import numpy as np

from tsckit import Batch, Schema, Source, define, param, rules
from tsckit_generators.batching import batch_spans

_SCHEMA = Schema(classes=("cylinder", "bell", "funnel"), declared=3)
_SPLITS = ("train", "test")


@define
class CBF(Source):
    """Unit noise around one event of height about 6: a plateau, a rising ramp or a falling one.

    The event starts between an eighth and a quarter of the way along, and lasts between a quarter
    and three quarters of the series. The classes take turns, so they are balanced.
    """

    n: int = param(60, "The number of series, in each split.", rules.integer(1), bare=True)
    length: int = param(128, "The number of points in a series.", rules.integer(8, 10_000_000))
    seed: int = param(0, "Another seed gives other series.", rules.integer())
    split: str = param("train", "Which of two independent samples.", rules.choice(*_SPLITS))

    @property
    def n_rows(self) -> int:
        """The number of series."""
        return self.n

    def test_split(self) -> Source | None:
        """As many series again, drawn independently."""
        return self.clone().set_params(split="test") if self.split == "train" else None

    def _batches(self, size: int) -> Iterator[Batch]:
        # One generator per kind of draw, so that the series do not depend on the batch size.
        placing, noise = np.random.default_rng([self.seed, _SPLITS.index(self.split)]).spawn(2)
        eighth, steps = self.length / 8, np.arange(1, self.length + 1)
        for start, count in batch_spans(self.n, size, self.length):
            y = np.arange(start, start + count) % 3
            chances = placing.random((count, 2))
            onset = np.floor(eighth + chances[:, :1] * (eighth + 1))
            duration = np.floor(2 * eighth + chances[:, 1:] * (4 * eighth + 1))
            phase = (steps - onset) / duration
            event = np.choose(y[:, None], [1.0, phase, 1 - phase]) * (abs(phase - 0.5) <= 0.5)
            normals = noise.standard_normal((count, 1 + self.length))
            X = (6 + normals[:, :1]) * event + normals[:, 1:]
            yield Batch(X[:, None], y, _SCHEMA, start=start)
