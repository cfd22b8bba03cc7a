"""Series are stretched only as far as training gave ground for."""

import numpy as np
import pytest

import tsckit
from tests.toys import Nearest
from tsckit import DataError
from tsckit.storage.container import read_state, write_state


def fitted(lengths):
    return Nearest().fit([np.arange(n, dtype=float) for n in lengths], range(len(lengths)))


def table(width, trailing):
    """A row for each count of missing values at its end."""
    X = np.tile(np.arange(width, dtype=float), (len(trailing), 1))
    X[np.arange(width) >= width - np.array(trailing)[:, None]] = np.nan
    return X


@pytest.mark.parametrize(
    ("trained", "least", "most"),
    [([396, 399], 377, 418), ([100, 120, 130], 70, 160), ([7, 26], 1, 45), ([40, 40], 40, 40)],
)
def test_the_range_is_widened_by_itself_or_by_a_twentieth(trained, least, most):
    model = fitted(trained)
    assert len(model.predict([np.ones(least), np.ones(most)])) == 2
    for length in {least - 1, most + 1} - {0}:
        with pytest.raises(DataError, match=rf"row 1 .* length {length}, but .* {most}"):
            model.predict([np.ones(most), np.ones(length)])


@pytest.mark.parametrize(("width", "missing"), [(10, 1), (40, 1), (200, 9)])
def test_a_few_missing_last_values_are_gaps_and_not_a_shorter_series(width, missing, caplog):
    whole, gappy = table(width, [0, 0, 0]), table(width, [0, missing, 0])
    for train in (whole, gappy):
        model = Nearest().fit(train, [1, 2, 3])
        held = np.minimum(np.arange(width), width - missing - 1)
        assert model.prepare(gappy[1:2]).X.tolist() == [[held.tolist()]]
        with pytest.raises(DataError, match=f"trained on series of length {width}"):
            model.predict(np.ones((1, width + 1)))
        with pytest.raises(DataError, match=f"length {width // 2}, but"):
            model.predict(table(width, [width // 2]))
    assert "resampled" not in caplog.text


def test_a_table_whose_rows_mostly_end_early_is_ragged():
    model = Nearest().fit(table(400, [0, 1, 2, 3]), [1, 2, 3, 4])
    assert len(model.predict(np.ones((1, 410)))) == 1


def test_a_model_of_the_first_release_still_answers_but_warns(tmp_path, caplog):
    tsckit.save(fitted([396, 399]), path := tmp_path / "m.tsc")
    saved = read_state(path, "model")
    del saved["shape"]["accepted"], saved["schema"]["labels"], saved["schema"]["length_range"]
    write_state(path, "model", saved)
    assert len(tsckit.load(path).predict([np.ones(500)])) == 1
    assert "fit this model again" not in caplog.text
    tsckit.load(path).predict([np.ones(800)])
    assert "fit this model again" in caplog.text
