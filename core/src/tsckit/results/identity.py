"""What decides a result, and the keys by which results are found again."""

import hashlib
import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tsckit import rules
from tsckit.base.part import Part, nested_parts, plain_params
from tsckit.base.source import Source
from tsckit.config.params import parameters
from tsckit.errors import StateError
from tsckit.results.provenance import provenance
from tsckit.storage.container import fingerprint

KEY_LENGTH = 32


class Identity(NamedTuple):
    """A key that changes whenever a part's results could, and the record kept with them."""

    key: str
    record: dict[str, Any]


def key_of(state: Any) -> str:
    """A key for anything that can be saved."""
    return fingerprint(state)[:KEY_LENGTH]


def identify(part: Part) -> Identity:
    """A part's name, the software behind it, and all its settings, with those of nested parts."""
    record = _record(part, lambda inner: identify(inner).record)
    keyed = _record(part, _nested_key) if any(nested_parts(part)) else record
    return Identity(key_of(keyed), record)


def _record(part: Part, nested: Callable[[Part], Any]) -> dict[str, Any]:
    params = {key: _recordable(value) for key, value in plain_params(part, nested).items()}
    return {"name": part.name, **provenance(type(part)), "params": params}


def _nested_key(part: Part) -> str:
    return (_identify_source(part) if isinstance(part, Source) else identify(part)).key


def identify_data(data: Source, test: Source | None) -> Identity:
    """Files count by their content and not by their place, so that a project can be moved."""
    parts = {"train": data, "test": test or data.test_split()}
    found = {role: _identify_source(source) for role, source in parts.items() if source}
    key = key_of([identity.key for identity in found.values()])
    return Identity(key, {"fingerprint": key} | {role: it.record for role, it in found.items()})


def _identify_source(source: Source) -> Identity:
    record = identify(source).record
    if not source.replayable:
        return Identity(os.urandom(KEY_LENGTH // 2).hex(), record)  # it equals no other data
    if not source.inputs():
        source.describe()  # a source that downloads its files has none until it is opened
    inputs = source.inputs()
    places = {
        item.name
        for item in parameters(type(source)).values()
        if isinstance(value := record["params"].get(item.name), str)
        and (Path(value) in inputs or item.rule.wanted.startswith(rules.path.wanted))
    }
    keyed = _record(source, _nested_key) if any(nested_parts(source)) else record
    settings = {k: v for k, v in keyed["params"].items() if not (inputs and k in places)}
    contents = [(name, _digest(path)) for name, path in input_files(source)]
    return Identity(key_of([record | {"params": settings}, contents]), record)


def input_files(source: Source) -> list[tuple[str, Path]]:
    """Each file that a source reads, with as much of its name as can affect the data."""
    files = []
    for path in source.inputs():
        if path.is_dir():
            inside = (file for file in sorted(path.rglob("*")) if file.is_file())
            files += [(file.relative_to(path).as_posix(), file) for file in inside]
        else:
            files.append((path.suffix, path))
    return files


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _recordable(value: Any) -> Any:
    """Settings that are not plain values, such as a DataFrame, are recorded by a hash."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    try:
        fingerprint(value)
    except StateError:
        try:
            content = pickle.dumps(value)  # only hashed: nothing is ever unpickled
        except (pickle.PicklingError, AttributeError, TypeError):
            content = os.urandom(16)
        return f"<{type(value).__name__} {hashlib.sha256(content).hexdigest()[:KEY_LENGTH]}>"
    return value
