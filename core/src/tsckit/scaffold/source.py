"""Noisy sine waves, slow and fast."""

from collections.abc import Iterator

import numpy as np

import tsckit
from tsckit import rules


@tsckit.define
class Example(tsckit.Source):
    """Generates labelled series."""

    n: int = tsckit.param(100, "The number of series.", rules.integer(1), bare=True)
    length: int = tsckit.param(64, "The length of each.", rules.integer(1))
    seed: int = tsckit.param(0, "Seeds the noise.", rules.integer(0))

    def _batches(self, size: int) -> Iterator[tsckit.Batch]:
        random = np.random.default_rng(self.seed)  # made here, so that each pass starts afresh
        schema = tsckit.Schema(classes=("slow", "fast"), declared=2)
        angles = np.linspace(0, 4 * np.pi, self.length)
        for start in range(0, self.n, size):
            y = np.arange(start, min(start + size, self.n)) % 2
            waves = np.sin(np.outer(1 + y, angles))
            yield tsckit.Batch(waves + random.normal(0, 0.3, waves.shape), y, schema)
