"""Finds which of a file's arrays are the data, the labels, the groups and the times."""

import re
from collections.abc import Mapping
from typing import Any

import attrs
from numpy.typing import NDArray

from tsckit import DataError
from tsckit.toolkit import quote_list
from tsckit_files.infer.groups import is_group_name
from tsckit_files.infer.recordings import MOST_CHANNELS
from tsckit_files.settings import AUTO, Settings, as_list
from tsckit_files.text.names import key

LABELS = re.compile(r"(y|labels?|class(es)?|targets?)(train|test|val)?|(train|test|val)(y|labels?)")
TIMES = re.compile(r"t|times?|timestamps?")
RATES = re.compile(r"fs|sr|rate|sampl(e|ing)(rate|freq(uency)?)")


@attrs.frozen
class ArrayRoles:
    """The names of the arrays that have each role. Several arrays of data are channels."""

    data: list[str]
    label: str | None = None
    group: str | None = None
    time: str | None = None
    rate: str | None = None


def array_roles(arrays: Mapping[str, NDArray[Any]], settings: Settings, owner: str) -> ArrayRoles:
    """The data is the one array of numbers that has no other role."""

    def require(wanted: object, option: str) -> str:
        """The end of a name will do, since the files of a folder may number their arrays."""
        found = [n for n in arrays if n == wanted] or [n for n in arrays if n.endswith(str(wanted))]
        if len(found) != 1:
            raise DataError(
                f"{owner} has no array {wanted!r} for {option}=, only {quote_list(arrays)}"
            )
        return found[0]

    listed = settings.array or settings.trained.get("arrays", ())
    data = [require(n, "array") for n in as_list(listed)]
    vectors = [n for n, a in arrays.items() if 1 < a.size == max(a.shape) and n not in data]
    vectors = vectors if len(arrays) > 1 else []

    def role(option: str, wanted: object, usual: list[str]) -> str | None:
        if wanted != AUTO:
            return None if wanted is None else require(wanted, option)
        part = re.search("train|test|val", key(data[0])) if data else None
        usual = [n for n in usual if part is None or part[0] in key(n)] if usual[1:] else usual
        if usual[1:] and data:
            raise DataError(f"{owner}: {quote_list(usual)} could be the {option}. Add {option}=")
        return usual[0] if usual else None

    # A signal may be called y, but its values are not whole.
    labels = [n for n in vectors if LABELS.fullmatch(key(n)) and _may_be_classes(arrays[n])]
    groups = [n for n in vectors if is_group_name(n.rstrip("s")) or key(n) in ("group", "groups")]
    times = [n for n in vectors if TIMES.fullmatch(key(n))]
    label = role("label", settings.label, labels)
    by_path = settings.group in ("file", "folder")
    group = None if by_path else role("group", settings.group, groups)
    time = role("time", settings.time, times)
    taken = {*labels, *groups, *times, label, group, time}
    if not data:
        data = [
            n for n, a in arrays.items() if a.size > 1 and a.dtype.kind in "biuf" and n not in taken
        ]
        if not data:
            raise DataError(f"{owner} holds no array of numbers")
        if len(data) > 1:
            raise DataError(
                f"{owner}: each of {quote_list(data)} could be the data. Add array={data[0]}, "
                "or list an array for each channel in brackets"
            )
    numbers = (n for n, a in arrays.items() if a.size == 1 and a.dtype.kind in "iuf")
    rate = next((n for n in numbers if RATES.fullmatch(key(n))), None)
    return ArrayRoles(data, label, group, time, rate)


def time_first(values: NDArray[Any], settings: Settings, owner: str) -> NDArray[Any]:
    """One recording as rows x channels: it is longer than it is wide."""
    if settings.layout == "long":
        return values
    if min(values.shape) > MOST_CHANNELS and settings.window:
        raise DataError(
            f"{owner} has the shape {values.shape}. Add layout=wide to cut the series in each "
            "row, or layout=long if its columns are channels"
        )
    return values.T if values.shape[0] < values.shape[1] else values


def _may_be_classes(values: NDArray[Any]) -> bool:
    return values.dtype.kind != "f" or not (values % 1 > 0).any()
