"""The conformance checks, on whichever of the project's backends are installed."""

import pytest

import tsckit

QUICK = {"resample": "resample:3", "join": "join:before=(sea),after=(sea),position=99,n=999"}
NEED_AN_ARGUMENT = {"aeon", "river", "sklearn", "file", "ucr", "windows"}
SUPPLIED = [
    name
    for plugin in tsckit.list_plugins()
    for kind in ("classifiers", "sources", "evaluators")
    for name in plugin[kind]
]
CHECKS = tsckit.checks_for(
    *(QUICK.get(name, name) for name in SUPPLIED if name not in NEED_AN_ARGUMENT)
)


def test_every_installed_plugin_loads():
    assert SUPPLIED
    assert [plugin for plugin in tsckit.list_plugins() if plugin["error"]] == []


@pytest.mark.parametrize("check", CHECKS, ids=str)
def test_conformance(check):
    if reason := check():
        pytest.skip(reason)


@pytest.mark.skipif("file" not in SUPPLIED, reason="tsckit-files is not installed")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.csv",
            "id,size,colour,label\n"
            + "".join(f"r{i},{i / 7},c{i // 9},k{i // 11}\n" for i in range(40)),
        ),
        ("a.ts", "@classLabel true a b\n@data\n" + "1,2,?,4:4,3,2,1:a\n5,6:7,8:b\n" * 20),
        (
            "a.arff",
            "@relation r\n@attribute x real\n@attribute c {p,q}\n@data\n" + "1,q\n?,p\n" * 20,
        ),
        ("a_TRAIN.tsv", "2\t0.5\t1.5\t3\n1\t2.5\t3.5\tNaN\n" * 20),
    ],
    ids=["csv", "ts", "arff", "ucr"],
)
def test_conformance_of_files(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    for check in tsckit.checks_for(tsckit.source(tmp_path / name)):
        check()
