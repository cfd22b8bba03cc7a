"""Finds out on a few cases whether what a classifier learns can be saved."""

import os
import tempfile
from pathlib import Path

import numpy as np

from tsckit.api.save_load import model_to_state
from tsckit.base.classifier import Classifier
from tsckit.base.part import quick_params
from tsckit.data.batch import Batch
from tsckit.errors import StateError
from tsckit.storage.container import fingerprint
from tsckit.terminal.notices import without_notices

_CLASSES, _CASES_EACH = 4, 5


def try_saving(model: Classifier, cases: Batch) -> None:
    """Raise StateError if a copy that has learnt a few of the cases cannot be saved."""
    codes = np.unique(cases.y[cases.y >= 0])[:_CLASSES]
    rows = sorted(row for code in codes for row in np.flatnonzero(cases.y == code)[:_CASES_EACH])
    if not 0 < len(rows) < len(cases):
        return
    with tempfile.TemporaryDirectory() as folder:
        if (trial := _fitted_copy(model, cases.take(np.array(rows)), Path(folder))) is None:
            return
        try:
            fingerprint(model_to_state(trial))
        except StateError as error:
            raise StateError(
                f"{model.name} was not trained, since a trial on {len(rows)} cases could not be "
                f"saved: {error}. Write a get_state that gives only those, and a set_state"
            ) from error


def _fitted_copy(model: Classifier, cases: Batch, folder: Path) -> Classifier | None:
    """A quick fit that leaves no file and gives no notice."""
    outputs = model.outputs()
    moved = {
        key: str(folder / f"{key}{Path(value).suffix}")
        for key, value in model.get_params().items()
        if isinstance(value, str | os.PathLike) and Path(value) in outputs
    }
    try:
        with without_notices():
            return model.clone().set_params(**quick_params(model), **moved).fit(cases)
    except Exception:  # so few cases may not be enough for it; the real fit reports a real fault
        return None
