"""The two stratified resamplers behind published benchmark results."""

from collections.abc import Callable

import numpy as np

from tsckit import Batch, Schema
from tsckit.data import Array
from tsckit.toolkit import Stratified


class JavaRandom:
    """The sequence of `java.util.Random`, as far as shuffling needs it."""

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ 0x5DEECE66D) % 2**48

    def below(self, bound: int) -> int:
        """`nextInt(bound)`."""
        while True:
            self._state = (self._state * 0x5DEECE66D + 11) % 2**48
            bits = self._state >> 17
            if bound & (bound - 1) == 0:
                return (bound * bits) >> 31
            if bits - bits % bound + bound - 1 < 2**31:
                return bits % bound

    def shuffle(self, items: list[int]) -> None:
        """`Collections.shuffle`."""
        for last in range(len(items) - 1, 0, -1):
            other = self.below(last + 1)
            items[last], items[other] = items[other], items[last]


def resample_rows(cases: Batch, n_train: int, number: int, method: str) -> tuple[Array, Array]:
    """The training and test positions of a resample. Resample 0 trains on the first `n_train`."""
    if number == 0:
        return np.arange(n_train), np.arange(n_train, len(cases))
    classes = cases.schema.classes
    shuffle: Callable[[list[int]], None]
    if method == "java":
        order, shuffle = _header_order(cases.schema), JavaRandom(number).shuffle
    else:
        order, shuffle = sorted(classes), np.random.RandomState(number).shuffle
    shuffled: list[int] = []
    for code in map(classes.index, order):
        rows = np.flatnonzero(cases.y == code).tolist()
        shuffle(rows)
        shuffled += rows
    rows_in_order = np.array(shuffled)
    counts = np.bincount(cases.y[:n_train], minlength=len(classes))
    trains = Stratified(cases.y, rows_in_order).first(counts)[rows_in_order]
    return rows_in_order[trains], rows_in_order[~trains]


def _header_order(schema: Schema) -> list[str]:
    """Declared classes; a file with no header gets the ascending order that headers use."""
    others = schema.classes[schema.declared :]
    try:
        ordered = sorted(others, key=float)
    except ValueError:
        ordered = sorted(others)
    return [*schema.classes[: schema.declared], *ordered]
