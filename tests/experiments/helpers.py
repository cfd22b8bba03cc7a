import subprocess
import time
from pathlib import Path

import numpy as np

import tsckit
from tests.support import TSC, tsc
from tsckit.results import ResultsFolder, identify, identify_data, plan_cells, write_cell


def write_plan(folder, text, name="plan.toml"):
    path = Path(folder, name)
    path.write_text(text, encoding="utf-8")
    return path


def start_tsc(*arguments, **options):
    command = [*TSC, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def fits(folder):
    """The (seed, process, threads) of each fit that Moody signed in for."""
    return sorted(tuple(map(int, path.name.split("-")[1:])) for path in folder.glob("fit-*"))


def job_numbers(folder, *options, env):
    """The TSCKIT_JOB of each process, in a run that keeps two busy at once."""
    text = f"""
        classifiers = ['moody:numbered,folder="{folder}"']
        data = ["cbf:9", "cbf:12"]
        timeout = 60
    """
    tsc("run", write_plan(folder, text), "--out", folder / "out", *options, env=env)
    return sorted(path.name.split("-")[1] for path in folder.glob("job-*"))


def answers(out):
    """Everything in a results folder that does not depend on timing."""
    folder, found = ResultsFolder(out), {}
    for slot in folder.slots():
        cell = folder.cell(slot.key, verify_predictions=True)
        result = cell.result.to_json()
        del result["seconds"], result["cost_curves"]
        made = list(cell.predictions())
        cases = [
            np.concatenate([getattr(part, name) for part in made]).tolist()
            for name in ("ids", "y", "predicted", "proba")
            if getattr(made[0], name) is not None
        ]
        found[slot.classifier, slot.data, slot.resamples] = (slot.key, result, cases)
    return found


def stamps(out):
    return {path.name: path.stat().st_mtime_ns for path in Path(out, "cells").iterdir()}


def write_scores(out, scores, n_cases=1000, using="resample"):
    """A results folder with the given accuracies, by classifier, data set and resample."""
    folder, planned, X = ResultsFolder.create(out), [], np.zeros((2, 1))
    models = [identify(tsckit.classifier("ht", grace_period=1 + i)) for i in range(len(scores))]
    for number, data in enumerate(next(iter(scores.values()))):
        source = tsckit.source((X + number, ["a", "b"]))
        each = [it[data] for it in scores.values()]
        evaluator = tsckit.evaluator(using, n=len(each[0]))
        named = (data, identify_data(source, source))
        cells = plan_cells(zip(scores, models, strict=True), named, evaluator)
        for (cell, header), values in zip(cells, each, strict=True):
            resamples = [{"accuracy": float(value)} for value in values]
            metrics, n_scored = {"accuracy": np.mean(values)}, n_cases * len(values)
            result = tsckit.Result("", data, using, n_scored, metrics, resamples=resamples)
            with write_cell(folder.cell_path(cell.key), header) as writer:
                writer.finish(result)
            planned.append(cell)
    folder.write_plan("scores", planned)
    return out
