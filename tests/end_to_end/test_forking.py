"""A forked child can use a model, whatever the parent's other threads were doing with it."""

import os
import pty
import subprocess
import sys
import threading

import pytest

SCRIPT = """
import os, pickle, signal, sys, threading, time, tsckit

spec, source = sys.argv[1:]
data = tsckit.source(source).read()
few = data.take(slice(20))
fitted = tsckit.classifier(spec).fit(data)
expected, saved = fitted.predict(few).tolist(), pickle.dumps(fitted)
model, running = fitted, True

def use(model, rows):
    with tsckit.progress("work", 2, delay=0) as bar:
        bar.update(1)
        return model.predict(rows).tolist()

def keep_busy():
    global model
    while running:
        model = pickle.loads(saved)  # a first prediction has the most to prepare
        use(model, data)

thread = threading.Thread(target=keep_busy)
thread.start()
try:
    for _ in range(8):
        time.sleep(0.013)
        if not (child := os.fork()):
            signal.alarm(30)
            os._exit(use(model, few) != expected)
        assert os.waitpid(child, 0)[1] == 0
finally:
    running = False
"""


def drain(terminal):
    try:
        while os.read(terminal, 65536):
            pass
    except OSError:  # how Linux says that the other end has closed
        pass


@pytest.mark.parametrize(
    ("spec", "source"),
    [
        ("ht", "rbf:n=100000"),
        ("arf:n_jobs=2", "rbf:n=10000"),
        ("rboss:ensemble_size=30", "cbf:n=200"),
    ],
)
def test_a_fork_while_another_thread_predicts_on_a_terminal(spec, source):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([sys.executable, "-c", SCRIPT, spec, source], stderr=theirs)
    os.close(theirs)
    reader = threading.Thread(target=drain, args=[ours])
    reader.start()
    assert process.wait() == 0
    reader.join()
    os.close(ours)
