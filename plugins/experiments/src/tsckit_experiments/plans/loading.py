"""Reads a plan, and builds every part that it names."""

import contextlib
import itertools
import math
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import tsckit
from tsckit import Classifier, Evaluator, ParameterError, Source, TsckitError, rules
from tsckit.results import resample_numbers
from tsckit.toolkit import PathLike, format_value, installed_names, suggest_name
from tsckit.units import parse_duration
from tsckit_experiments.plans.archives import archive_pairs

MOST_CELLS = 1_000_000
_SEED_STEP = 1000  # so that parts seeded 1, 2, ... never take each other's seeds in a later repeat
_ROW_SEED = re.compile(r"(\w+__)?(instance_)?seed")


class LabelledClassifier(NamedTuple):
    """A classifier, and what the report calls it."""

    label: str
    classifier: Classifier


class DataSet(NamedTuple):
    """Data, and what the report calls it. `sweep` is its base, the swept names, their values."""

    label: str
    train: Source
    test: Source | None = None
    sweep: tuple[str, str, str] | None = None


class Plan(NamedTuple):
    """A plan. Its parts must be used with `folder` as the working directory.

    `name` is empty for a dict that has none. `file` is set if the plan is named after it.
    `absent` names the optional classifiers that are not installed.
    """

    name: str
    file: Path | None
    folder: Path
    classifiers: list[LabelledClassifier]
    data_sets: list[DataSet]
    evaluator: Evaluator | None
    timeout: float | None
    absent: list[str]


def load_plan(plan: PathLike | Mapping[str, Any]) -> Plan:
    """Read a TOML file, or the same content as a dict, in which parts may also be objects."""
    if isinstance(plan, Mapping):
        return _built(plan, None, Path.cwd())
    path = Path(plan)
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ParameterError(f"{path} is not a TOML plan in UTF-8: {error}") from error
    file = path.absolute()
    with errors_about(str(path)), contextlib.chdir(file.parent):
        return _built(table, file, file.parent)


@contextlib.contextmanager
def errors_about(where: str) -> Iterator[None]:
    """Say which part of a plan an error is about."""
    try:
        yield
    except TsckitError as error:
        raise type(error)(f"{where}: {error}") from error
    except OSError as error:
        reason = f"{error.filename}: {error.strerror}" if error.filename else error
        raise tsckit.DataError(f"{where}: {reason}") from error


def _built(table: Mapping[str, Any], file: Path | None, folder: Path) -> Plan:
    _allow_only(table, "classifiers data evaluator timeout name")
    evaluator, timeout = table.get("evaluator"), table.get("timeout")
    evaluator = None if evaluator is None else tsckit.evaluator(evaluator)
    # Counted first, since building the parts of a huge plan would take minutes.
    n_cells = math.prod(sum(_each(table, key, _count)) for key in ("classifiers", "data"))
    if n_cells * len((evaluator and resample_numbers(evaluator)) or [0]) > MOST_CELLS:
        raise ParameterError(f"the plan has more than {MOST_CELLS:,} cells")
    name = _text(table, "name")
    return Plan(
        name=name or (file.stem if file else ""),
        file=None if name else file,
        folder=folder,
        classifiers=_each(table, "classifiers", _classifiers),
        data_sets=_each(table, "data", _data_sets),
        evaluator=evaluator,
        timeout=None if timeout is None else parse_duration(timeout),
        absent=[it for it in _each(table, "classifiers", _absent_label) if it],
    )


def _each(
    table: Mapping[str, Any], key: str, build: Callable[[Mapping[str, Any]], Iterator[Any]]
) -> list[Any]:
    items = table.get(key, [])
    built: list[Any] = []
    for number, item in enumerate(items if isinstance(items, list) else [items], start=1):
        with errors_about(f"item {number} of {key}"):
            built += build(item if isinstance(item, Mapping) else {"spec": item})
    if not built:
        raise ParameterError(f'the plan has no {key}: write {key} = ["...", "..."]')
    return built


def _count(item: Mapping[str, Any]) -> Iterator[int]:
    if "folder" in item:
        yield len(_archive(item))
    else:
        yield 0 if _absent(item) else math.prod(map(len, _sweep(item).values())) * _seeds(item)


def _absent(item: Mapping[str, Any]) -> str:
    """The name of an optional classifier, if it is not installed."""
    if not (item.get("optional") and isinstance(spec := item.get("spec"), str)):
        return ""
    name = spec.partition(":")[0].strip()
    return "" if name in installed_names("classifier") else name


def _absent_label(item: Mapping[str, Any]) -> Iterator[str]:
    yield _absent(item) and (_text(item, "name") or _absent(item))


def _archive(item: Mapping[str, Any]) -> dict[str, tuple[Path, Path]]:
    _allow_only(item, "folder only")
    return archive_pairs(Path(_text(item, "folder")).expanduser(), item.get("only"))


def _classifiers(item: Mapping[str, Any]) -> Iterator[LabelledClassifier]:
    _allow_only(item, "spec name sweep optional")
    spec = _required(item, "spec")
    if name := _absent(item):
        tsckit.notify(f"leaving out {name}, which is optional and not installed")
        return
    for values in _swept(item):
        classifier = tsckit.classifier(spec, **values)
        base = _text(item, "name") or (
            spec if isinstance(spec, str) else tsckit.classifier(spec).spec
        )
        if classifier.get_params(deep=False).get("random_state", 0) is None:
            classifier = tsckit.classifier(classifier, random_state=0)
        yield LabelledClassifier(", ".join([base, *_settings(values)]), classifier)


def _data_sets(item: Mapping[str, Any]) -> Iterator[DataSet]:
    if "folder" in item:
        for name, paths in _archive(item).items():
            yield DataSet(name, tsckit.source(paths[0]), tsckit.source(paths[1]))
        return
    _allow_only(item, "spec train test name sweep seeds folder")
    if "spec" in item and "train" in item:
        raise ParameterError("give either spec or train, which mean the same")
    spec = item["spec"] if "spec" in item else _required(item, "train")
    for values in _swept(item):
        train = _source(spec, values)
        # A generator's own test split follows the sweep; so must a test file read in the same way.
        test = _source(item["test"], values) if "test" in item else None
        as_written = values and isinstance(spec, str)
        base = _text(item, "name") or (spec if as_written else _title(train))
        sweep = (base, " and ".join(values), ", ".join(_settings(values))) if values else None
        label = ", ".join([base, *_settings(values)])
        if "seeds" not in item:
            yield DataSet(label, train, test, sweep)
            continue
        if not (seeds := _row_seeds(train)):
            raise ParameterError(f"{train.title} has no seed, so seeds cannot make repeats of it")
        for repeat in range(_seeds(item)):
            seed = next(iter(seeds.values())) + _SEED_STEP * repeat
            parts = _reseeded(train, repeat), test and _reseeded(test, repeat)
            yield DataSet(f"{label}, seed={seed}", *parts, sweep)


def _seeds(item: Mapping[str, Any]) -> int:
    if not (rule := rules.integer(1)).accepts(seeds := item.get("seeds", 1)):
        raise ParameterError(f"seeds must be {rule.wanted}, not {seeds!r}")
    return int(seeds)


def _row_seeds(source: Source) -> dict[str, int]:
    """The seeds of a source's rows and of its parts' rows. Those of its concept are left out."""
    params = source.get_params().items()
    return {key: it for key, it in params if _ROW_SEED.fullmatch(key) and it is not None}


def _reseeded(source: Source, repeat: int) -> Source:
    seeds = {key: seed + _SEED_STEP * repeat for key, seed in _row_seeds(source).items()}
    return tsckit.source(source, **seeds)


def _source(spec: Any, values: Mapping[str, Any]) -> Source:
    source = tsckit.source(spec, **values)
    if not source.replayable:
        raise ParameterError(f"{source.title} can be read only once, but a plan reads it again")
    return source


def _title(source: Source) -> str:
    """The archives' `GunPoint_TRAIN.ts` is GunPoint."""
    name, found, ending = Path(source.title).name.partition("_TRAIN.")
    return name if found and name and ending.isalpha() else source.title


def _sweep(item: Mapping[str, Any]) -> Mapping[str, Any]:
    sweep = item.get("sweep", {})
    if not isinstance(sweep, Mapping) or not all(
        isinstance(values, list | tuple | range) and len(values) for values in sweep.values()
    ):
        raise ParameterError("sweep must list values by parameter, as in { features = [2, 10] }")
    return sweep


def _swept(item: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each combination of the swept values; with no sweep, one that is empty."""
    sweep = _sweep(item)
    for values in itertools.product(*sweep.values()):
        # TOML has no null, so the word stands for it, as in a spec.
        yield {k: None if v == "none" else v for k, v in zip(sweep, values, strict=True)}


def _settings(values: Mapping[str, Any]) -> list[str]:
    return [f"{key}={format_value(value)}" for key, value in values.items()]


def _allow_only(table: Mapping[str, Any], keys: str) -> None:
    for key in table:
        if key not in keys.split():
            raise ParameterError(f"unknown key {key!r}; {suggest_name(key, keys.split())}")


def _required(table: Mapping[str, Any], key: str) -> Any:
    if key not in table:
        raise ParameterError(f"{key} is missing")
    return table[key]


def _text(table: Mapping[str, Any], key: str) -> str:
    value = table.get(key, "")
    if not isinstance(value, str | os.PathLike):
        raise ParameterError(f"{key} must be text, not {value!r}")
    return str(value)
