"""Each family of features in plain NumPy and double precision, for one case at a time."""

import itertools

import numpy as np

TRIPLES = list(itertools.combinations(range(9), 3))


def convolve(x, weights, dilation):
    padded = np.pad(x, 4 * dilation)
    return sum(w * padded[tap * dilation :][: len(x)] for tap, w in enumerate(weights))


def rocket_responses(x, kernel, dilation):
    return convolve(x, [2 if tap in TRIPLES[kernel] else -1 for tap in range(9)], dilation)


def pooled(responses, bias):
    high = responses > bias
    if not high.any():
        return [0, 0, 0, -1]
    longest = max(len(list(run)) for is_high, run in itertools.groupby(high) if is_high)
    return [high.mean(), longest, (responses - bias)[high].mean(), np.flatnonzero(high).mean()]


def rocket(transform, case):
    features, biases = [], iter(transform.biases)
    for pair, channels in enumerate(transform.channels):
        level, kernel = divmod(pair, 84)
        dilation = transform.dilations[level]
        responses = rocket_responses(case[channels[channels >= 0]].sum(axis=0), kernel, dilation)
        if (level + kernel) % 2:
            responses = responses[4 * dilation : -4 * dilation]
        for bias in itertools.islice(biases, transform.bias_counts[level]):
            features += pooled(responses, bias)[: 4 if transform.four_features else 1]
    return features


def hydra(transform, case):
    features = []
    groups = zip(transform.dilations, transform.channels, transform.weights, strict=True)
    for dilation, channels, outer in groups:
        kernels = np.insert(outer, 4, -outer.sum(axis=0, dtype=float), axis=0).T
        z = np.array([convolve(case[channels].sum(axis=0), k, dilation) for k in kernels])
        wins = (z * (z == z.max(axis=0))).sum(axis=1)
        losses = ((z == z.min(axis=0)) & (np.ptp(z, axis=0) > 0)).sum(axis=1)
        features += np.sqrt(np.column_stack([wins, losses]).clip(0)).ravel().tolist()
    return features


def windows_of(x, points, dilation):
    """... x windows x points."""
    span = (points - 1) * dilation + 1
    return np.lib.stride_tricks.sliding_window_view(x, span, axis=-1)[..., ::dilation]


def z_normalised(windows):
    variance = windows.var(axis=-1, keepdims=True)
    centred = windows - windows.mean(axis=-1, keepdims=True)
    return np.where(variance > 1e-8, centred / np.sqrt(variance + 1e-300), 0)


def shapelet_distances(transform, group, shapelet, case):
    windows = windows_of(case[transform.channels[group]], 11, transform.dilations[group])
    if transform.normalises[group]:
        windows = z_normalised(windows)
    return ((windows - transform.points[group, :, None, :, shapelet]) ** 2).sum(axis=(0, 2))


def shapelets(transform, case):
    features = []
    for (group, shapelet), threshold in np.ndenumerate(transform.thresholds):
        distances = shapelet_distances(transform, group, shapelet, case)
        features += [np.sqrt(distances.min()), distances.argmin(), (distances < threshold).sum()]
    return features


def letters(transform, table, case):
    channel, points, dilation = transform.windows[table]
    windows = windows_of(case[channel], points, dilation)
    terms = (
        windows / windows.std(axis=1, keepdims=True).clip(1e-5) @ transform.filters[table, :points]
    )
    return terms > transform.medians[table]


def words(transform, case):
    tables = range(len(transform.windows))
    spelt = [letters(transform, table, case) @ 2 ** np.arange(8) for table in tables]
    return np.sqrt([np.bincount(table, minlength=256) for table in spelt]).ravel()


def four_views(x):
    smoothed = np.convolve(np.pad(np.diff(x), 2, "edge"), np.ones(5) / 5, "valid")
    return [x, smoothed, np.diff(x, 2), np.append(x.sum(), abs(np.fft.rfft(x))[1:])]


def intervals(length):
    for parts in (k for k in (1, 2, 4, 8, 16, 32) if k <= length):
        cuts = np.arange(parts + 1) * length // parts
        yield from itertools.pairwise(cuts)
        if parts > 1 and np.quantile(np.diff(cuts), 0.5, method="lower") > 1:
            yield from itertools.pairwise(cuts[:-1] + int(np.ceil(length / (2 * parts))))


def quantiles(case):
    features = []
    for view in itertools.chain(*map(four_views, case)):
        for start, stop in intervals(len(view)):
            count = 1 + (stop - start - 1) // 4
            found = np.quantile(view[start:stop], np.linspace(0, 1, count) if count > 1 else [0.5])
            found[1::2] -= view[start:stop].mean()
            features += found.tolist()
    return features


def scaled_features(features, is_sparse):
    """Cases x features, as a head takes them."""
    centred = features - features.mean(axis=0)
    if not is_sparse:
        spread = features.std(axis=0)
        return centred / np.where(spread > 1e-6 * abs(features.mean(axis=0)), spread, np.inf)
    spread = features.std(axis=0, ddof=1)
    divisor = np.where(spread > 1e-9, spread + (features == 0).mean(axis=0) ** 4 + 1e-8, np.inf)
    return np.where(features == 0, 0, centred / divisor)


def ridge(Z, y, weights, penalty, classes):
    """A function from features to scores."""
    Y = np.where(y[:, None] == np.arange(classes), 1.0, -1.0)
    z_mean, y_mean = np.average(Z, 0, weights), np.average(Y, 0, weights)
    weighted = (Z - z_mean).T * weights
    W = np.linalg.solve(weighted @ (Z - z_mean) + penalty * np.eye(Z.shape[1]), weighted @ Y)
    return lambda features: (features - z_mean) @ W + y_mean
