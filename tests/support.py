"""Runs the real `tsc` command in a process of its own."""

import subprocess
import sys

TSC = [sys.executable, "-m", "tsckit"]


def run_tsc(*arguments, **options):
    command = [*TSC, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def tsc(*arguments, **options):
    """The standard output of a command that must succeed."""
    done = run_tsc(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tsc_error(*arguments, **options):
    """The message of a command that must fail cleanly."""
    done = run_tsc(*arguments, **options)
    assert done.returncode != 0, done.stdout
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr
