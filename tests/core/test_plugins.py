"""Plugins as real distributions on the path of a real `tsc`."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support import TSC, tsc, tsc_error

HOOK = "import tsckit\n@tsckit.hookimpl\ndef {hook}():\n    return {entries}\n"
TOYS = HOOK.format(
    hook="tsckit_classifiers", entries="[tsckit.Entry('near', 'N.', 'tests.toys:Nearest')]"
)
TOYS += HOOK.format(
    hook="tsckit_stream_sources", entries="[tsckit.Entry('sines', 'S.', 'tests.toys:Waves')]"
)


@pytest.fixture
def install(tmp_path, monkeypatch, pytestconfig):
    """Lays out a distribution as pip would, and hides every plugin not installed this way."""
    names = []
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(pytestconfig.rootpath)]))
    monkeypatch.chdir(tmp_path)

    def lay_out(name, code):
        (tmp_path / f"{name}.py").write_text(code)
        info = tmp_path / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[tsckit]\n{name} = {name}\n")
        names.append(name)
        monkeypatch.setenv("TSCKIT_PLUGINS", ",".join(names))

    lay_out("good", TOYS)
    return lay_out


def test_the_listing_says_who_supplies_what(install):
    assert json.loads(tsc("list-plugins", "--json")) == [
        {
            "distribution": "good",
            "version": "1.0",
            "classifiers": ["near"],
            "sources": ["sines"],
            "evaluators": [],
            "commands": [],
            "adapters": [],
            "error": None,
        }
    ]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("import not_there", "No module named 'not_there'"),
        ("raise SystemExit(3)", "SystemExit"),
        ("x = (", "SyntaxError"),
        ("def tsckit_classifiers(): ...", "@tsckit.hookimpl"),
        (HOOK.format(hook="tsckit_clasifiers", entries="[]"), "did you mean 'tsckit_classifiers'"),
        (HOOK.format(hook="tsckit_classifiers", entries="1 / 0"), "ZeroDivisionError"),
        (HOOK.format(hook="tsckit_classifiers", entries="['x']"), "list of tsckit.Entry"),
        (TOYS, "'near' clashes with good"),
        (
            HOOK.format(hook="tsckit_commands", entries="[tsckit.Entry('fit', '', 'a:b')]"),
            "clashes with tsckit-core",
        ),
        (TOYS + "TSCKIT_API = 99", "built for plugin API 99"),
    ],
    ids=range(10),
)
def test_a_broken_plugin_is_listed_and_stops_nothing_else(install, code, reason):
    install("rotten", code)
    errors = {
        item["distribution"]: item["error"] for item in json.loads(tsc("list-plugins", "--json"))
    }
    assert errors["good"] is None
    assert reason in errors["rotten"]
    tsc("fit", "near", "--data", "sines", "-o", "m.tsc")


@pytest.mark.parametrize(("given", "used"), [(None, "20"), ("26", "26")])
def test_blas_threads_are_told_to_rest_before_numpy_loads(install, monkeypatch, given, used):
    monkeypatch.delenv("OPENBLAS_THREAD_TIMEOUT", raising=False)
    if given:
        monkeypatch.setenv("OPENBLAS_THREAD_TIMEOUT", given)
    program = (
        "import os, sys\n"
        "def hook(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'numpy':\n"
        "        print(os.environ['OPENBLAS_THREAD_TIMEOUT'])\n"
        "sys.addaudithook(hook)\n"
        "from tsckit.__main__ import main; main()"
    )
    command = [sys.executable, "-c", program, "describe", "sines"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[0] == used


def test_listing_imports_no_backend(install):
    install(
        "lazy",
        HOOK.format(hook="tsckit_commands", entries="[tsckit.Entry('go', 'Goes.', 'gone:go')]"),
    )
    for arguments in (["list-plugins"], ["--help"]):
        command = [sys.executable, "-X", "importtime", "-m", "tsckit", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "Goes." in done.stdout
        assert "numpy" not in done.stderr
    assert "lazy could not load 'go'" in tsc_error("go")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("describe mcnn", 'pip install ".[mcnn]"'),
        ("fit boss --data sines -o m", "pip install ./plugins/boss"),
        ("fit near --data a.csv -o m", "pip install ./plugins/files"),
        ("run plan.toml", "pip install ./plugins/experiments"),
        ("fit near --data sinse -o m", "did you mean 'sines'"),
        ("predikt", "did you mean 'predict'"),
        ("predict absent.tsc --data sines", "absent.tsc: No such file"),
        ("predict good.py --data sines", "good.py is not a tsckit model"),
    ],
)
def test_a_mistake_is_one_message(install, arguments, message):
    error = tsc_error(*arguments.split())
    assert message in error
    assert error.count("\n") == 1


def test_debug_shows_the_traceback_wherever_it_stands(install):
    for arguments in (["--debug", "describe", "zzz"], ["describe", "zzz", "--debug"]):
        assert (
            "Traceback" in subprocess.run([*TSC, *arguments], capture_output=True, text=True).stderr
        )


def test_fit_describe_predict(install):
    tsc("fit", "near:power=1", "--data", "sines", "-o", "m.tsc")
    assert "near:power=1" in tsc("describe", "m.tsc")
    assert (
        tsc("predict", "m.tsc", "--data", "sines:3,seed=1")
        == "id,prediction\n0,slow\n1,mid\n2,fast\n"
    )
    assert "also an input" in tsc_error("predict", "m.tsc", "--data", "sines", "-o", "m.tsc")


def test_a_closed_pipe_ends_quietly(install):
    tsc("fit", "near", "--data", "sines", "-o", "m.tsc")
    command = [*TSC, "predict", "m.tsc", "--data", "sines:1e9"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(60)) == (b"", 141)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_leaves_its_output_as_it_was(install, tmp_path, stop):
    tsc("fit", "near", "--data", "sines", "-o", "m.tsc")
    (tmp_path / "out.csv").write_text("old")
    command = [*TSC, "predict", "m.tsc", "--data", "sines:1e9", "-o", "out.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not is_being_written(tmp_path):
            time.sleep(0.02)
        process.send_signal(stop)
        assert (process.stderr.read(), process.wait(60)) == (b"Interrupted.\n", 130)
    assert (tmp_path / "out.csv").read_text() == "old"
    assert not list(tmp_path.glob(".*.tmp"))


def is_being_written(folder):
    with contextlib.suppress(FileNotFoundError):
        return any(path.stat().st_size for path in folder.glob(".*.tmp"))


def test_names_are_completed_in_the_shell(install, monkeypatch):
    for words, expected in (
        ("tsc fit ne", "plain,near"),
        ("tsc fit near --data si", "plain,sines"),
        ("tsc pre", "plain,predict"),
    ):
        monkeypatch.setenv("_TSC_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        assert tsc().split() == [expected]
