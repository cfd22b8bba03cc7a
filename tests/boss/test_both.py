"""What holds for BOSS and RBOSS alike."""

import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tsckit
from tests.boss import reference
from tests.boss.cases import archive, waves
from tsckit.storage.container import read_state, write_state
from tsckit_boss import BOSS, RBOSS

pytestmark = pytest.mark.parametrize("kind", [BOSS, RBOSS])
TRAIN, TEST = waves(), waves(seed=1)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X,
        lambda X: X + 1e9,
        lambda X: X * 1e-9,
        lambda X: X * 1e200,
        lambda X: np.pad(X, [(0, 0), (0, 0), (0, 70)]),
        lambda X: np.asfortranarray(X[:, 0], dtype=np.float32),
    ],
    ids=["plain", "offset", "tiny", "huge", "zero-padded", "float32"],
)
def test_it_learns_whatever_the_units(kind, change):
    assert kind().fit(change(TRAIN[0]), TRAIN[1]).score(change(TEST[0]), TEST[1]) > 0.9


@pytest.mark.parametrize(("offset", "factor"), [(1e9, 1), (0, 1e-9)])
def test_gunpoint_in_awkward_units(kind, shared_data, offset, factor):
    (X, y), (test, truth) = (archive(shared_data, "GunPoint", s) for s in ("TRAIN", "TEST"))
    assert kind().fit(X * factor + offset, y).score(test * factor + offset, truth) > 0.97


def test_flat_series_are_told_apart_by_their_level(kind):
    y = np.arange(12) % 2
    X = np.repeat(1.0 + y[:, None], 30, axis=1) * np.where(np.arange(12) < 2, 1.01, 1)[:, None]
    assert kind().fit(X, y).predict(X[2:]).tolist() == y[2:].tolist()


def test_four_training_series(kind):
    model = kind().fit(*waves(4, classes=2, noise=0.1))
    assert model.score(*waves(20, seed=1, classes=2, noise=0.1)) > 0.9


@pytest.mark.parametrize("cases", [1, 5])
def test_one_class(kind, cases):
    model = kind().fit(TRAIN[0][:cases], ["only"] * cases)
    assert model.predict_proba(TEST[0]).tolist() == [[1.0]] * 30


def test_labels_come_back_as_given(kind):
    names = np.array(["01A", "-1", "1"])
    assert kind().fit(TRAIN[0], names[TRAIN[1]]).score(TEST[0], names[TEST[1]]) > 0.9


def test_the_telling_channel_is_heard_among_several(kind):
    (X, y), (test, truth) = waves(channels=3), waves(seed=1, channels=3)
    X[:, :2], test[:, :2] = np.random.default_rng(0).normal(size=(2, 30, 2, 60))
    model = kind().fit(X, y)
    assert {member.channel for member in model.members_} == {0, 1, 2}
    assert model.score(test, truth) > 0.8


def test_unequal_lengths_and_gaps(kind, caplog):
    def damaged(X):
        X = np.where(np.arange(60) == 20, np.nan, X)
        return [case[0, : 55 + i % 6] for i, case in enumerate(X)]

    assert kind().fit(damaged(TRAIN[0]), TRAIN[1]).score(damaged(TEST[0]), TEST[1]) > 0.9
    assert "resampled" in caplog.text
    assert "interpolation" in caplog.text


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros((4, 3)), "length 3 .* too short"),
        (np.zeros((4, 65_001)), "too long"),
        (np.full((4, 20), np.inf), "infinite"),
    ],
)
def test_unusable_series_are_refused(kind, X, message):
    with pytest.raises(tsckit.DataError, match=message):
        kind().fit(X, [0, 1, 0, 1])


@pytest.mark.parametrize("length", range(4, 12))
def test_short_series(kind, length):
    X, y = np.random.default_rng(0).normal(size=(20, length)), np.arange(20) % 2
    model = kind().fit(X, y)
    for number, member in enumerate(model.members_):
        rows = list(model.bags(number))
        assert member.correct == reference.Member(X[rows], y[rows], *member[1:4]).correct()


def test_another_length_is_refused_with_both(kind):
    with pytest.raises(tsckit.DataError, match=r"50.*60"):
        kind().fit(*TRAIN).predict(TEST[0][:, :, :50])


def test_threads_and_processors_change_nothing(kind, monkeypatch):
    X, y = waves(100, 120, noise=2)
    results = []
    for n_jobs, cpu in [(1, "best"), (2, "avx2"), (5, "baseline")]:
        monkeypatch.setenv("TSCKIT_CPU", cpu)
        model = kind(n_jobs=n_jobs).fit(X, y)
        proba = model.predict_proba(X[::-1] + X)
        results.append((model.members_, proba.tolist(), model.train_estimate().tolist()))
    assert results[0] == results[1] == results[2]


def test_a_prediction_does_not_depend_on_its_company(kind):
    model, X = kind().fit(*waves(noise=2)), waves(70, seed=2, noise=2)[0]
    X[::3, :, 20:45] = 0
    X[1::7] *= 1e12
    alone = np.vstack([model.predict_proba(case[None]) for case in X])
    assert model.predict_proba(X).tolist() == alone.tolist()


def test_threads_may_share_a_model_from_its_first_prediction(kind):
    expected, model = kind().fit(*TRAIN).predict_proba(TEST[0]), kind().fit(*TRAIN)
    with ThreadPoolExecutor(4) as pool:
        assert all((got == expected).all() for got in pool.map(model.predict_proba, [TEST[0]] * 8))


def test_saved_and_pickled_models_agree_and_do_not_share_the_input(kind, tmp_path):
    X, y = waves(noise=2)
    model = kind().fit(X, y)
    expected = kind().fit(X, y).predict_proba(TEST[0])
    X[:] = 0
    tsckit.save(model, tmp_path / "model")
    for other in (model, tsckit.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert other.predict_proba(TEST[0]).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("key", "alter"),
    [
        ("series", lambda series: series[:, :, :-1]),
        ("series", lambda series: series * np.nan),
        ("labels", lambda labels: labels + 1),
        ("labels", lambda labels: labels[1:]),
        ("sample", lambda sample: 31),
        ("members", lambda table: table + np.eye(8, dtype=int)[0]),
        ("members", lambda table: table + np.eye(8, dtype=int)[1] * 60),
        ("members", lambda table: table + np.eye(8, dtype=int)[2]),
        ("members", lambda table: table[:0]),
        ("weights", lambda weights: -weights),
        ("kept", lambda kept: kept + 1),
    ],
)
def test_an_altered_model_is_refused(kind, tmp_path, key, alter):
    path = tmp_path / "model"
    tsckit.save(kind().fit(*TRAIN), path)
    saved = read_state(path, "model")
    saved["state"][key] = alter(saved["state"][key])
    write_state(path, "model", saved)
    with pytest.raises(tsckit.StateError, match="not hold a valid model"):
        tsckit.load(path)


def test_words_and_bags_can_be_read(kind):
    X, y = TRAIN
    model = kind().fit(X, y)
    member, bags = model.members_[1], model.bags(1)
    limits = reference.breakpoints(X[list(bags), 0], member.window, member.word_length, member.norm)
    for case, bag in bags.items():
        words = model.words(1, X, case)
        numbers = [int(word.translate(str.maketrans("abcd", "0123")), 4) for word in words]
        assert numbers == reference.words(X[case, 0], member.window, member.norm, limits).tolist()
        text = dict(zip(numbers, words, strict=True))
        assert bag == {text[word]: count for word, count in reference.bag(numbers).items()}


def test_the_train_estimate_is_a_tsml_results_file(kind, tmp_path):
    X, y = waves(noise=2)
    model = kind(train_estimate_path=tmp_path / "train.csv").fit(X, y)
    head, settings, summary, *rows = (tmp_path / "train.csv").read_text().splitlines()
    cells = [row.split(",") for row in rows]
    assert head.split(",")[1:3] == [model.name, "TRAIN"]
    assert settings.count("windowSize") == len(model.members_)
    assert [int(row[0]) for row in cells] == y.tolist()
    assert [[float(p) for p in row[3:6]] for row in cells] == model.train_estimate().tolist()
    assert float(summary.split(",")[0]) == np.mean([row[0] == row[1] for row in cells])


def test_ctrl_c_stops_every_thread_and_leaves_no_model(kind):
    X = np.random.default_rng(0).normal(size=(100_000, 16))  # a minute's work
    model, threads = kind(n_jobs=2), threading.active_count()
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    started = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, np.arange(len(X)) % 2)
    timer.join()
    assert time.process_time() - started < 3
    assert threading.active_count() == threads
    with pytest.raises(tsckit.NotFittedError):
        model.predict(X[:1])


@pytest.mark.parametrize("classes", [2, 5])
def test_stopping_a_decided_vote_changes_no_prediction(kind, classes):
    model = kind().fit(*waves(30, 60, classes=classes, noise=2))
    X, _ = waves(1500, 60, seed=1, classes=classes, noise=2)
    assert model.predict(X).tolist() == model.predict_proba(X).argmax(axis=1).tolist()


def test_cases_of_one_group_do_not_vouch_for_each_other(kind, tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(240) // 6
    X = rng.normal(size=(40, 50))[groups] + 0.05 * rng.normal(size=(240, 50))
    y = groups % 2  # which the series say nothing about
    assert (kind().fit(X, y).train_estimate().argmax(axis=1) == y).mean() > 0.95
    model = kind().fit(X, y, groups=groups)
    assert max(member.accuracy for member in model.members_) < 0.8
    assert (model.train_estimate().argmax(axis=1) == y).mean() < 0.8
    tsckit.save(model, tmp_path / "model")
    loaded = tsckit.load(tmp_path / "model")
    assert loaded.train_estimate().tolist() == model.train_estimate().tolist()


def test_a_class_in_one_group_is_still_learnt(kind):
    X, y = waves()
    assert kind().fit(X, y, groups=y).score(*waves(seed=1)) > 0.9


@pytest.mark.parametrize("offset", [1e9, 1e12])
def test_a_large_offset_does_no_harm(kind, offset):
    (X, y), (test, truth) = waves(noise=1), waves(90, seed=1, noise=1)
    assert kind().fit(X + offset, y).score(test + offset, truth) > 0.9


@pytest.mark.parametrize("wrong", [1.5, "0", None, 10_000])
def test_a_wrong_case_or_member_is_refused(kind, wrong):
    X, y = waves(6, 20)
    model = kind().fit(X, y)
    with pytest.raises(tsckit.ParameterError, match="there is no case"):
        model.explain(X, wrong)
    with pytest.raises(tsckit.ParameterError, match="there is no member"):
        model.bags(wrong)


def test_windows_that_overlap_do_not_vouch_for_each_other(kind):
    starts, values = np.arange(0, 2000, 5), np.random.default_rng(0).normal(size=2040)
    X, y = values[starts[:, None] + np.arange(40)], (starts // 100 % 2).astype(np.int32)
    assert max(member.accuracy for member in kind().fit(X, y).members_) > 0.85
    windows = tsckit.Batch(X[:, None], y, tsckit.Schema(classes=("a", "b")), first_rows=starts)
    assert max(member.accuracy for member in kind().fit(windows).members_) < 0.7
