"""What decides a result, and the keys by which results are found again."""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from tsckit import rules
from tsckit.base.part import Part, nested_parts, plain_params
from tsckit.base.source import Source
from tsckit.config.params import parameters
from tsckit.errors import StateError
from tsckit.results.packages import file_digest, files_under
from tsckit.results.provenance import code_digest, provenance
from tsckit.storage.container import fingerprint
from tsckit.terminal.reprs import repr_of

KEY_LENGTH = 32


class Identity(NamedTuple):
    """A key that changes whenever a part's results could, and the record kept with them."""

    key: str
    record: dict[str, Any]

    def __repr__(self) -> str:
        return repr_of(self, "key")


def key_of(state: Any) -> str:
    """A key for anything that can be saved."""
    return fingerprint(state)[:KEY_LENGTH]


def identify(part: Part) -> Identity:
    """A part's name, the software behind it, and all its settings, with those of nested parts."""
    record = _record(part, lambda inner: identify(inner).record)
    keyed = _record(part, _nested_key) if any(nested_parts(part)) else record
    read = [] if isinstance(part, Source) else _paths_to_read(part).values()
    return Identity(key_of([keyed, _contents(read)]), record)


def _record(part: Part, nested: Callable[[Part], Any]) -> dict[str, Any]:
    params = {key: _recordable(value) for key, value in plain_params(part, nested).items()}
    return {"name": part.name, **provenance(type(part)), "params": params}


def _nested_key(part: Part) -> str:
    return (_identify_source(part) if isinstance(part, Source) else identify(part)).key


def identify_data(data: Source, test: Source | None) -> Identity:
    """Files count by name and content, not by their place, so that a project can be moved."""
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
    named = {k for k, v in record["params"].items() if isinstance(v, str) and Path(v) in inputs}
    paths = _paths_to_read(source)
    places = named | paths.keys() if inputs else set()
    keyed = _record(source, _nested_key) if any(nested_parts(source)) else record
    settings = {k: v for k, v in keyed["params"].items() if k not in places}
    contents = _contents(inputs or paths.values())
    return Identity(key_of([record | {"params": settings}, contents]), record)


def _paths_to_read(part: Part) -> dict[str, Path]:
    return {
        item.name: Path(value)
        for item in parameters(type(part)).values()
        if item.rule.wanted.startswith(rules.path.wanted)
        and not item.rule.writes
        and isinstance(value := getattr(part, item.name), str | os.PathLike)
    }


def input_files(source: Source) -> list[tuple[str, Path]]:
    """Each file that a source reads, named from the input on, as any name can affect the data."""
    return _named_files(source.inputs())


def _named_files(inputs: Iterable[Path]) -> list[tuple[str, Path]]:
    return [
        (Path(path.absolute().name, file.relative_to(path)).as_posix(), file)
        for path in inputs
        for file in files_under(path)
    ]


def _contents(inputs: Iterable[Path]) -> list[tuple[str, str]]:
    return [(name, file_digest(path)) for name, path in _named_files(inputs)]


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
        if callable(value) or isinstance(value, list | tuple | dict):  # a pickle only names code
            content += code_digest(value, [])[0].encode()
        return f"<{type(value).__name__} {hashlib.sha256(content).hexdigest()[:KEY_LENGTH]}>"
    return value
