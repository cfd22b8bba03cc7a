"""Made-up recordings of pumps, as raw rows or cut into windows."""

import copy
from collections.abc import Iterator

import numpy as np

from tsckit import Batch, Schema, Source, define, param, rules
from tsckit.toolkit import Cutter, Rows

_SCHEMA = Schema(
    columns=("vibration", "pressure", "current"),
    classes=("ok", "worn", "dry"),
    declared=3,
    instants=True,
)
_RATE = 50
_RUN = 20 * _RATE  # the rows for which a state lasts


@define
class Pump(Source):
    """Vibration, pressure and current at 50 Hz, from pumps that change state every 20 seconds.

    A `worn` bearing adds a harmonic to the vibration, and a `dry` pump's pressure surges. Each pump
    has a speed and levels of its own. Without `window`, the rows come raw, with the pump as id.
    """

    n: int = param(6, "The number of pumps, each with one recording.", rules.integer(1), bare=True)
    rows: int = param(6000, "The number of rows in a recording.", rules.integer(1))
    seed: int = param(0, "Another seed gives other pumps.", rules.integer())
    window: int | str | None = param(None, "The rows in a window, or its duration.", rules.span)
    step: int | str | None = param(None, "From one window to the next; a window.", rules.span)
    rate: float | str | None = param(None, "Brings the windows to this rate.", rules.rate)

    def expecting(self, schema: Schema) -> Source:
        """These pumps, cut as that model's training data was."""
        suited = copy.copy(self)
        vars(suited)["like"] = schema if schema.window else None
        return suited

    def _batches(self, size: int) -> Iterator[Batch]:
        like = vars(self).get("like")
        if like or self.window or self.step or self.rate:
            cutter = Cutter(self.window, self.step, self.rate, like=like)
            yield from cutter.cut(self._blocks(), size)
            return
        for rows in self._blocks():
            assert rows.y is not None
            ids = np.full(len(rows.y), rows.recording, dtype=object)
            block = Batch(rows.values, rows.y, rows.schema, ids, times=rows.times)
            yield from (block.take(slice(row, row + size)) for row in range(0, len(block), size))

    def _blocks(self) -> Iterator[Rows]:
        for pump in range(self.n):
            random = np.random.default_rng([self.seed, pump])
            speed, levels = random.uniform(3.5, 4.5), random.normal([0, 4, 10], [0, 0.3, 0.5])
            for run, start in enumerate(range(0, self.rows, _RUN)):
                times = np.arange(start, min(start + _RUN, self.rows)) / _RATE
                state, turn = (pump + run) % 3, 2 * np.pi * speed * times
                vibration = np.sin(turn) + 0.7 * (state == 1) * np.sin(3 * turn)
                pressure = 0.2 * np.sin(turn) + 0.6 * (state == 2) * np.sin(turn / 3)
                signals = np.stack([vibration, pressure, 0.3 * np.cos(turn)], axis=1)
                yield Rows(
                    levels + signals + random.normal(0, 0.25, signals.shape),
                    _SCHEMA,
                    np.full(len(times), state, dtype=np.int32),
                    recording=f"pump{pump + 1}",
                    times=times,
                    last=start + _RUN >= self.rows,
                )
