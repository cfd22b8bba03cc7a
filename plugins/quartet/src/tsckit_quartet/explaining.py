"""Which channels and stretches decided a case, found by hiding them.

Each channel is cut into stretches. The model answers many copies of the case, in each of which a
random part of the stretches is faded into the typical training case. A stretch's evidence is its
coefficient in a regression of the predicted class's probability on what was kept. Hiding many at
once also credits evidence that is repeated, which hiding one at a time would miss.
"""

import numpy as np

from tsckit import progress
from tsckit.data import Array, Floats
from tsckit.toolkit import CancelToken, WorkerPool
from tsckit_quartet.model.ensemble import Ensemble, case_blocks
from tsckit_quartet.model.scaler import stretched

_MOST_STRETCHES, _MOST_PER_CHANNEL, _SHORTEST_STRETCH = 512, 24, 4
_COPIES_PER_STRETCH, _FEWEST_COPIES, _MOST_COPIES = 8, 768, 4096
_LEAST_KEPT, _MOST_KEPT = 0.2, 0.9
_NEGLIGIBLE = 0.01  # a change in probability that is never drawn at full strength


def evidence_for(model: Ensemble, series: Array, predicted: int, threads: int) -> Floats:
    """Channels x length, from -1 to 1, for one scaled case."""
    channels, length = series.shape
    stretches = min(_MOST_PER_CHANNEL, _MOST_STRETCHES // channels, length // _SHORTEST_STRETCH)
    shape = (channels, max(1, stretches))
    copies = min(max(_COPIES_PER_STRETCH * shape[0] * shape[1], _FEWEST_COPIES), _MOST_COPIES)
    random = np.random.default_rng(0)
    rates = random.uniform(_LEAST_KEPT, _MOST_KEPT, (copies, 1, 1))
    kept = random.random((copies, *shape), np.float32) < rates

    def answer(scratch: tuple[Array, CancelToken], block: slice) -> Floats:
        visible = stretched(kept[block].astype(np.float32), length)
        faded = np.ascontiguousarray(visible * series + (1 - visible) * model.typical, np.float32)
        return model.probabilities(faded, *scratch)[:, predicted]

    blocks = case_blocks(copies, series.shape, threads)
    with (
        WorkerPool(threads, lambda token: (model.new_table(), token)) as pool,
        progress("Explaining", len(blocks)) as bar,
    ):
        answers = np.concatenate(pool.run(answer, blocks, bar.update))
    terms = np.column_stack([kept.reshape(copies, -1), np.ones(copies)])
    effects = np.linalg.lstsq(terms, answers, rcond=None)[0][:-1].reshape(shape)
    return stretched(effects / max(abs(effects).max(), _NEGLIGIBLE), length)
