"""A classifier or a source as another part's parameter."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import tsckit
from tests.toys import Majority, Nearest, Waves
from tsckit import param, rules
from tsckit.results import identify, identify_data
from tsckit.storage.container import read_state, write_state


@tsckit.define
class Committee(tsckit.Classifier):
    """The mean vote of a chair and some members."""

    takes = tsckit.Input("series", multivariate=True)
    chair: tsckit.Classifier = param("nearest", "The first.", rules.classifier, bare=True)
    members: tuple = param((), "The others.", rules.sequence(rules.classifier))
    extra: tsckit.Source | None = param(None, "More training data.", rules.source)

    def _fit(self, data):
        self.fitted_ = {"all": [part.clone().fit(data) for part in (self.chair, *self.members)]}

    def _predict_proba(self, data):
        votes = [model.classify(data, self.schema_.classes)[1] for model in self.fitted_["all"]]
        return np.mean(votes, axis=0)


@tsckit.define
class Twice(tsckit.Source):
    """Another source's rows, twice."""

    inner: tsckit.Source = param(tsckit.REQUIRED, "What to repeat.", rules.source, bare=True)

    def _batches(self, size):
        for _ in range(2):
            yield from self.inner.batches(size)


@tsckit.define
class Numbers(tsckit.Source):
    """A file of numbers."""

    path: str = param(tsckit.REQUIRED, "The file.", rules.path, bare=True)

    def _batches(self, size):
        yield tsckit.as_batch(np.loadtxt(self.path), [0, 1])[0]

    def inputs(self):
        return [Path(self.path)]


for _part in (Committee, Twice, Numbers):
    tsckit.register(_part.__name__.lower(), _part)

DEEP = "committee:(committee:(nearest:random_state=3)),members=[(majority),(nearest:power=3)]"


@pytest.mark.parametrize(
    "spec",
    [
        "committee",
        DEEP,
        'committee:(nearest:log_path="a),b.txt"),extra=(twice:(waves:9,seed=2))',
        "committee:(nearest:log_path=run (2).txt)",
    ],
)
def test_a_nested_spec_prints_as_it_was_written(spec):
    assert tsckit.classifier(spec).spec == spec


def test_a_spec_and_an_object_mean_the_same():
    given = Nearest(power=1)
    ways = [
        Committee(chair=given),
        Committee(chair="nearest:power=1"),
        tsckit.classifier("committee", chair="nearest:power=1"),
        tsckit.classifier("committee:chair=nearest:power=1"),
        tsckit.classifier("committee", chair__power=1),
        Committee().set_params(chair="nearest", chair__power=1),
    ]
    assert {model.spec for model in ways} == {"committee:(nearest:power=1)"}
    assert ways[0].chair is given
    assert repr(ways[1]) == "Committee(chair=Nearest(power=1))"


def test_keywords_leave_a_given_object_alone():
    given = Nearest()
    assert tsckit.classifier("committee", chair=given, chair__power=1).chair.power == 1
    assert given.power == 2


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("committee:(naerest)", "did you mean 'nearest'"),
        ("committee:(nearest:power=-1)", "power must be a number above 0"),
        ("committee:(waves)", "there is no classifier 'waves'"),
        ("committee:(nearest:power=1", "unbalanced parenthesis"),
        ("committee:members=(nearest)", "members must be a list in brackets"),
        ("committee:" + "(committee:" * 5000 + ")" * 5000, "unbalanced parenthesis"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_nested_spec_names_its_fault(spec, message):
    with pytest.raises(tsckit.ParameterError, match=message):
        tsckit.classifier(spec)


def test_deep_parameters_are_read_and_set_by_path():
    model = tsckit.classifier(DEEP)
    params = model.get_params()
    assert (params["chair__chair__random_state"], params["members__1__power"]) == (3, 3)
    assert set(model.get_params(deep=False)) == {"chair", "members", "extra"}
    assert model.set_params(members__1__power=4).members[1].power == 4
    for key in ("chair__powr", "members__2__power", "chiar__power"):
        with pytest.raises(tsckit.ParameterError, match="has no parameter"):
            model.set_params(**{key: 1})


def test_a_clone_shares_no_part_and_no_output():
    chair = Nearest().fit(Waves().read()).set_params(log_path="a.txt")
    copy = Committee(chair=chair, members=[Nearest(log_path="b.txt")]).clone("fold1")
    assert not hasattr(copy.chair, "classes_")
    assert [path.name for path in copy.outputs()] == ["a.fold1.txt", "b.fold1.txt"]
    assert chair.log_path == "a.txt"


def test_fitted_parts_are_saved_within_their_holder(tmp_path):
    model = tsckit.fit(DEEP + ",extra=(waves:7)", "waves:noise=2", tmp_path / "m.tsc")
    cases = tsckit.source("waves:noise=2,seed=5").read()
    for loaded in (tsckit.load(tmp_path / "m.tsc"), pickle.loads(pickle.dumps(model))):
        assert loaded.spec == model.spec
        assert isinstance(loaded.fitted_["all"][1], Majority)
        assert (loaded.predict_proba(cases) == model.predict_proba(cases)).all()


def test_a_nested_part_that_cannot_be_saved_is_refused_before_training(tmp_path):
    class Nameless(Nearest):
        def _fit(self, data):
            raise AssertionError("it trained")

    with pytest.raises(tsckit.StateError, match="cannot save Nameless"):
        tsckit.fit(Committee(members=[Nameless()]), "waves", tmp_path / "m.tsc")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [("name", "gone", "needs the classifier 'gone'"), ("labels", np.zeros(9), "valid model")],
)
def test_a_nested_model_is_checked_on_loading(tmp_path, key, value, message):
    tsckit.fit("committee", "waves", path := tmp_path / "m.tsc")
    saved = read_state(path, "model")
    saved["state"]["fitted_"]["all"][0][key] = value
    write_state(path, "model", saved)
    with pytest.raises(tsckit.StateError, match=message):
        tsckit.load(path)


def test_nested_settings_count_in_an_identity():
    specs = ["committee", "committee:(nearest:power=1)", "committee:(majority)", DEEP]
    keys = [identify(tsckit.classifier(spec)).key for spec in [*specs, "committee:(nearest)"]]
    assert len(set(keys)) == 4
    assert keys[0] == keys[-1]


def test_nested_files_count_by_content_and_are_never_replaced(tmp_path):
    def keys(name, text):
        (tmp_path / name).write_text(text)
        source = Twice(inner=Numbers(path=tmp_path / name))
        return identify_data(source, None).key, identify(Committee(extra=source)).key

    (tmp_path / "moved").mkdir()
    first, moved = keys("a.txt", "1 2\n3 4\n"), keys("moved/a.txt", "1 2\n3 4\n")
    assert first == moved
    assert not set(first) & set(keys("a.txt", "1 2\n3 5\n"))
    path = tmp_path / "a.txt"
    with pytest.raises(tsckit.OutputError, match="also an input"):
        tsckit.fit("nearest", f"twice:(numbers:{path})", path)
    with pytest.raises(tsckit.OutputError, match="also an input"):
        tsckit.fit(f"committee:extra=(numbers:{path})", "waves", path)


@pytest.mark.parametrize("check", tsckit.checks_for("committee:members=[(nearest)]"), ids=str)
def test_conformance(check):
    check()
