"""Brings whole cases that have times to one rate."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from tsckit import Batch, toolkit
from tsckit.data import series_lengths

SURELY_THE_SAME = 0.05
UNEVEN_BUT_THE_SAME = 0.5


class CaseRates:
    """The rate of the model, of `rate=`, or of the first case whose times are even."""

    def __init__(self, rate: float | str | None, like: Any) -> None:
        self._to_rate = toolkit.OneRate(rate, like)
        self.even = self._to_rate.even
        self._off = like is not None and self._to_rate.rate is None  # the model knows no rate

    def apply(
        self,
        batch: Batch,
        seconds: NDArray[np.float64],
        starts: NDArray[np.intp],
        uneven: bool = False,
    ) -> Batch:
        """The cases at that rate. Each has the `seconds` from its place in `starts` on."""
        to_rate, lengths = self._to_rate, np.diff(starts, append=len(seconds))
        spans = seconds[starts + lengths - 1] - seconds[starts]
        timed = np.flatnonzero(spans > 0)
        if self._off or not len(timed) or (uneven and to_rate.rate is None):
            return batch
        rates = (lengths[timed] - 1) / spans[timed]
        to_rate.rate = to_rate.rate or float(f"{rates[0]:.5g}")
        slack = UNEVEN_BUT_THE_SAME if uneven else SURELY_THE_SAME
        changed = {}
        for case in timed[self.even | (abs(np.log(rates / to_rate.rate)) > slack)].tolist():
            times = seconds[starts[case] : starts[case] + lengths[case]]
            changed[case] = to_rate(batch.X[case].T[: len(times)], times, batch.row_name(case))
        schema = attrs.evolve(batch.schema, rate=to_rate.rate, even=self.even)
        if not changed:
            return batch.replace(schema=schema)
        lengths = series_lengths(batch).copy()
        lengths[list(changed)] = list(map(len, changed.values()))
        X = np.full((*batch.X.shape[:2], lengths.max()), np.nan)
        X[:, :, : batch.X.shape[2]] = batch.X[:, :, : X.shape[2]]
        for case, values in changed.items():
            X[case], X[case, :, : len(values)] = np.nan, values.T
        ragged = bool(lengths.min() < lengths.max())
        return batch.replace(X=X, lengths=lengths, schema=attrs.evolve(schema, ragged=ragged))
