"""Random tables with known roles are read as they were written, or refused; never otherwise."""

import csv
import io

import numpy as np
import pytest

import tsckit
from tests.files.tables import decoded

pandas = pytest.importorskip("pandas")

# For each role: its usual names, and then names that say nothing or mislead.
NAMES = {
    "label": (["label", "Class", "TARGET"], ["state", "Zustand", "défaut", "y"]),
    "id": (["id", "ID", "pump_id", "Case"], ["serial", "Gerät", "unit", "номер"]),
    "time": (["time", "Timestamp", "Time (s)"], ["millis", "tick", "Zeit", "k", "t"]),
    "value": (
        ["speed", "load", "flow", "Druck", "température", "x"],
        ["i_d", "T", "signal", "no", "index", "step", "frame", "series", "date", "sample"],
    ),
}


def random_table(random, ordinary):
    """The columns by name, and the features, values and labels that they stand for."""

    def names(role, count=1):
        usual, odd = NAMES[role]
        return random.choice(usual if ordinary else usual + odd, count, replace=False).tolist()

    (label,), (case,), (time,) = names("label"), names("id"), names("time")
    layout = random.choice(["stream", "wide", "long"])
    cases, length = int(random.choice([12, 39, 41, 300, 1300])), 1
    features = [name for name in names("value", random.integers(2, 5)) if name != time.upper()]
    if layout == "wide":
        form = random.choice(["t{}", "{}", "step_{}"])
        features = [form.format(step) for step in range(1, random.integers(5, 30))]
    elif layout == "long":
        cases, length = [(2, 9), (4, 12), (30, 10), (4, 1100), (1100, 3)][random.integers(5)]
    X = random.normal(20, 9, (cases, len(features), length)).round(2)
    classes = [["ok", "worn"], ["0", "1"], ["arrêt", "NA"]][random.integers(3)]
    labels = np.resize(classes, cases)
    labels = np.sort(labels) if random.random() < 0.5 else labels
    row, step = np.divmod(np.arange(cases * length), length)
    if layout == "long" and random.random() < 0.3:
        step, row = np.divmod(np.arange(cases * length), cases)
    columns = {name: X[row, n, step] for n, name in enumerate(features)}
    ids = 100 + random.integers(1, 9, cases).cumsum()
    details = {}
    if layout == "long" or random.random() < 0.6:
        details[case] = (ids if random.random() < 0.5 else np.char.add("p", ids.astype(str)))[row]
    if layout == "long" or (layout == "stream" and random.random() < 0.5):
        details[time] = (step if layout == "long" else row) * random.choice([1, 20, 0.25])
    if label in NAMES["label"][0]:
        details[label] = labels[row]
    order = list(features)
    for name in details:
        places = [0, len(order)] if layout == "wide" else range(len(order) + 1)
        order.insert(random.choice(places), name)
    columns |= details | {label: labels[row]}
    columns = {name: columns[name] for name in dict.fromkeys([*order, label])}
    return columns, (tuple(features), X if layout == "long" else X[:, :, 0], labels.tolist())


def saved(random, columns, path):
    form = str(random.choice([",", ",", ";", "\t", "pandas", "frame", "parquet"]))
    frame = pandas.DataFrame(columns)
    if form == "frame":
        return frame
    if form == "parquet":
        frame.to_parquet(path, row_group_size=500)
    elif form == "pandas":
        frame.to_csv(path)
    else:
        quoting = [csv.QUOTE_MINIMAL, csv.QUOTE_ALL][random.integers(2)]
        text = io.StringIO()
        text.write("Pump report\n\n" * random.integers(2))
        frame.to_csv(text, sep=form, decimal=".,"[int(form == ";")], index=False, quoting=quoting)
        path.write_text(text.getvalue(), random.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return path


@pytest.mark.parametrize("ordinary", [True, False])
@pytest.mark.parametrize("seed", range(100))
def test_a_table_is_read_as_written_or_refused(tmp_path, seed, ordinary):
    random = np.random.default_rng([seed, ordinary])
    columns, (features, X, labels) = random_table(random, ordinary)
    try:
        batch = tsckit.source(saved(random, columns, tmp_path / "table")).read()
    except tsckit.DataError as error:
        if ordinary or "Add " not in str(error):
            raise
        return
    assert batch.schema.columns == features
    assert decoded(batch) == X.tolist()
    assert batch.labels.tolist() == labels
