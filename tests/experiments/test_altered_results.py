"""Results files with valid checksums and wrong content give a StateError or are computed again."""

import contextlib
import random
import struct

import numpy as np
import pytest

import tsckit
from tests.mutation import ROUNDS, mutated
from tsckit.results import ResultsFolder
from tsckit.storage.container import parse_state, read_state, state_blocks, write_state
from tsckit_experiments import compare, export_tsml, report, run
from tsckit_experiments.reporting import page

PLANS = [
    {"classifiers": ["nb", "ht"], "data": ["cbf:n=9,length=8"], "evaluator": "resample:2"},
    {"classifiers": ["nb"], "data": [{"spec": "rbf:300", "sweep": {"features": [2]}}]},
]


def alter(path, chance):
    if path.suffix == ".plan":
        write_state(path, "plan", mutated(read_state(path, "plan"), chance), sync=False)
        return
    rest, frames = path.read_bytes(), []
    while rest:
        end = 8 + struct.unpack_from("<Q", rest)[0]
        frames.append(rest[8:end])
        rest = rest[end:]
    at, kind = chance.choice([(0, "predictions"), (-1, "result"), (-1, "result")])
    state = mutated(parse_state(np.frombuffer(frames[at], np.uint8), path, kind), chance)
    frames[at] = b"".join(map(bytes, state_blocks(kind, state)))
    path.write_bytes(b"".join(struct.pack("<Q", len(frame)) + frame for frame in frames))


def read_as_documented(out):
    folder = ResultsFolder(out)
    for slot in folder.slots():
        if (cell := folder.cell(slot.key)) and cell.result:
            assert isinstance(cell.result.metrics["accuracy"], float)
            for made in cell.predictions():
                assert (made.y != made.predicted).shape == made.ids.shape
    for comparison in compare(out):
        comparison.table()


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("altered")
    for plan in PLANS:
        run(plan, out, jobs=1)
    return out


def test_no_reader_raises_a_raw_error(out, monkeypatch):
    # Figures are chosen but not drawn, which would take a second each time.
    monkeypatch.setattr(page.FigureRenderer, "_save", lambda *_: b"")
    paths = sorted(out.glob("cells/*")) + sorted(out.glob("plans/*.plan"))
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        content = (path := chance.choice(paths)).read_bytes()
        alter(path, chance)
        for read in (read_as_documented, report, lambda out: export_tsml(out, out / "tsml")):
            with contextlib.suppress(tsckit.StateError):
                read(out)
        path.write_bytes(content)


def test_running_the_plans_again_mends_them(out):
    chance = random.Random(0)
    for path in sorted(out.glob("cells/*")) + sorted(out.glob("plans/*.plan")):
        alter(path, chance)
    summaries = [run(plan, out, jobs=1) for plan in PLANS]
    assert sum(it.n_computed for it in summaries) > 0
    assert not any(it.failures for it in summaries)
    read_as_documented(out)
    report(out, confusion=1)
