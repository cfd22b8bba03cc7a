"""BOSS written for plainness, straight from its definition, for the kernels to be held against."""

from collections import Counter
from itertools import groupby

import numpy as np

TIE = 1e-9  # features closer than this to a breakpoint equal it


def features(windows, word_length, norm):
    windows = np.atleast_2d(windows)
    size = windows.shape[1]
    k = np.arange(word_length // 2) + norm
    centred = windows - windows[:, :1]
    spectrum = centred @ np.exp(-2j * np.pi * np.outer(np.arange(size), k) / size)
    spectrum.imag[:, 2 * k % size == 0] = 0
    spectrum.real[:, k % size == 0] += size * windows[:, :1]
    sigma = centred.std(axis=1, keepdims=True)
    return spectrum.view(float) / (np.where(sigma > 0, sigma, 1) * np.sqrt(size))


def breakpoints(series, window, word_length, norm):
    length = series.shape[1]
    starts = [min(start, length - window) for start in range(0, length, window)]
    pooled = np.vstack([features(series[:, s : s + window], word_length, norm) for s in starts])
    ranked = np.sort(np.floor(100 * (pooled + TIE) + 0.5) / 100, axis=0)
    return ranked[[len(ranked) // 4, len(ranked) // 2, 3 * len(ranked) // 4]].T


def words(one_series, window, norm, limits):
    windows = np.lib.stride_tricks.sliding_window_view(one_series, window)
    letters = (features(windows, len(limits), norm)[:, :, None] > limits + TIE).sum(axis=2)
    return letters @ 4 ** np.arange(len(limits))[::-1]


def bag(word_sequence):
    return Counter(int(word) for word, _ in groupby(word_sequence))


def distance(query, other):
    return sum((count - other[word]) ** 2 for word, count in query.items())


class Member:
    def __init__(self, series, labels, window, word_length, norm):
        self.labels, self.window, self.norm = np.asarray(labels), window, norm
        self.limits = breakpoints(series, window, word_length, norm)
        self.bags = [self.bag_of(one) for one in series]

    def bag_of(self, one_series):
        return bag(words(one_series, self.window, self.norm, self.limits))

    def distances(self, query):
        return np.array([distance(query, other) for other in self.bags], dtype=float)

    def predict(self, series):
        return self.labels[[self.distances(self.bag_of(one)).argmin() for one in series]]

    def neighbours(self):
        table = np.array([self.distances(query) for query in self.bags])
        np.fill_diagonal(table, np.inf)
        return table.argmin(axis=1)

    def correct(self):
        return int((self.labels[self.neighbours()] == self.labels).sum())


def boss(series, labels, windows):
    """The members of the full ensemble, by (window, word length, norm)."""
    best = {}
    for norm in (True, False):
        for window in windows:
            tried = {n: Member(series, labels, window, n, norm) for n in (8, 10, 12, 14, 16)}
            word_length = max(tried, key=lambda n: tried[n].correct())
            best[window, word_length, norm] = tried[word_length]
    top = max(member.correct() for member in best.values())
    return {key: member for key, member in best.items() if member.correct() >= 0.92 * top}
