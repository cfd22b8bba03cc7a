import hashlib
import json
import struct

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra import numpy as arrays

import tsckit
from tests.toys import Nearest
from tsckit import StateError
from tsckit.storage.container import read_state, write_state

plain_arrays = arrays.arrays(
    st.sampled_from(["?", "i1", ">i4", "u8", "f4", "f8", "U3", "M8[s]"]),
    arrays.array_shapes(min_dims=0, min_side=0),
)
trees = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | plain_arrays,
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text() | st.integers() | st.just("$"), inner)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="module")
def content(folder):
    tsckit.fit("nearest:power=1", "waves:3,length=2", folder / "good.tsc")
    return (folder / "good.tsc").read_bytes()


def rewritten(content, change):
    """A file with altered JSON and a checksum to match, built from the documented layout."""
    (size,) = struct.unpack_from("<Q", content, 12)
    tree = json.loads(content[20 : 20 + size])
    change(tree["state"])
    header = json.dumps(tree).encode()
    header += b" " * (-(20 + len(header)) % 16)
    body = content[:12] + struct.pack("<Q", len(header)) + header + content[20 + size : -32]
    return body + hashlib.sha256(body).digest()


def load(folder, content):
    (folder / "other.tsc").write_bytes(content)
    return tsckit.load(folder / "other.tsc")


@given(trees)
def test_state_round_trips(folder, tree):
    write_state(folder / "tree", "test", tree, sync=False)
    restored = read_state(folder / "tree", "test")
    np.testing.assert_equal(restored, tree)
    assert type(restored) is type(tree)


def test_a_model_keeps_its_settings_labels_and_treatment(tmp_path):
    model = Nearest(power=1, log_path=tmp_path / "log").fit([np.zeros(3), np.ones(5)], [-1, 7])
    tsckit.save(model, tmp_path / "m")
    loaded = tsckit.load(tmp_path / "m")
    assert loaded.power == 1
    assert loaded.predict([np.ones(7), np.zeros(2)]).tolist() == [7, -1]
    with pytest.raises(tsckit.DataError, match="lengths from 1 to 7"):
        loaded.predict([np.ones(9)])


@given(st.data())
def test_any_cut_or_changed_byte_is_refused(folder, content, data):
    place = data.draw(st.integers(0, len(content) - 1))
    changed = bytes([content[place] ^ data.draw(st.integers(1, 255))])
    for damaged in (content[:place], content[:place] + changed + content[place + 1 :]):
        with pytest.raises(StateError, match=r"damaged|not a tsckit model|newer format"):
            load(folder, damaged)


@given(st.data())
def test_an_altered_file_with_a_right_checksum_loads_or_is_refused(folder, content, data):
    def change(node):
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if isinstance(node[key], dict | list) and node[key] and data.draw(st.booleans()):
            return change(node[key])
        node[key] = data.draw(st.sampled_from([None, -1, 2**70, "x", "|O", [], {}, 1.5]))
        return None

    try:
        model = load(folder, rewritten(content, change))
    except StateError:
        return
    assert len(model.classes_) == len(model.schema_.classes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state_version": 2}, "newer"),
        ({"name": "os:system"}, "needs the classifier 'os:system'"),
        ({"state": {"predict": 1}}, "not a learnt attribute"),
        ({"params": {"power": -1}}, "power must be"),
    ],
)
def test_a_file_cannot_choose_what_runs(folder, content, change, message):
    with pytest.raises(StateError, match=message):
        load(folder, rewritten(content, lambda state: state.update(change)))


def test_an_earlier_state_is_migrated(tmp_path):
    class First(Nearest):
        pass

    class Second(Nearest):
        state_version = 2

        @classmethod
        def migrate_state(cls, state, version):
            return state | {"from_": version}

    tsckit.save(tsckit.register("evolving", First)().fit([[0], [1]], [0, 1]), tmp_path / "m")
    tsckit.register("evolving", Second)
    assert tsckit.load(tmp_path / "m").from_ == 1


def test_what_could_not_be_restored_is_refused_and_the_old_file_kept(tmp_path):
    class Unregistered(Nearest):
        pass

    (tmp_path / "m").write_text("old")
    model = Nearest().fit([[0], [1]], [0, 1])
    model.extra_ = {"tree": object()}
    with pytest.raises(StateError, match="cannot save 'tree'"):
        tsckit.save(model, tmp_path / "m")
    with pytest.raises(StateError, match=r"tsckit\.register"):
        tsckit.fit(Unregistered(), "waves", tmp_path / "m")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
