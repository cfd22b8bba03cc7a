"""What the report calls classifiers and data sets. Those that differ only in seeds are one."""

import collections
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tsckit.toolkit import fingerprint

_SEED_NAME = r"(?:\w*_)?(?:seed|random_state)"
_SEED_SETTING = re.compile(rf"([:(]|, ?)(?:{_SEED_NAME}=(?:-?\d+|none)(?:(, ?)|(?=\)|$)))+")
# A library's object is recorded as its text and a hash. Text that is cut short does not tell all.
_OBJECT = re.compile(r"(?!.*(?:\.\.\.|<lambda>))(.*\)) [0-9a-f]{16,}")
_NEXT_SETTING = re.compile(r", (?=\w+=)")


class Names(NamedTuple):
    """By key: each one's `own` name, and the name that it `shares` with its other seeds."""

    own: dict[str, str]
    shares: dict[str, str]


class Sweep(NamedTuple):
    """The classifiers or data sets of one item of a plan, by the values of its swept `names`."""

    base: str
    names: tuple[str, ...]
    members: dict[tuple[str, ...], str]

    def title(self, values: tuple[str, ...], without: str = "") -> str:
        """The settings of one member."""
        settings = zip(self.names, values, strict=True)
        return ", ".join(f"{name}={value}" for name, value in settings if name != without)

    def grid(self) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
        """Its rows and columns: the values of all names but the last, and those of the last."""
        rows = dict.fromkeys(values[:-1] for values in self.members)
        return list(rows), list(dict.fromkeys(values[-1:] for values in self.members))


def name_parts(labels: Mapping[str, str], records: Mapping[str, Any]) -> Names:
    """Name each key. `records` has the settings of those for which some cell has run."""
    families = _families(labels, records)
    shared = _told_apart({keys[0]: _family_label([labels[it] for it in keys]) for keys in families})
    return Names(_told_apart(labels), {key: shared[keys[0]] for keys in families for key in keys})


def _told_apart(labels: Mapping[str, str]) -> dict[str, str]:
    uses = collections.Counter(labels.values())
    return {key: f"{it} [{key[:6]}]" if uses[it] > 1 else it for key, it in labels.items()}


def _families(labels: Mapping[str, str], records: Mapping[str, Any]) -> list[list[str]]:
    """The keys, grouped where their settings are equal but for the seeds."""
    family: dict[str, object] = {}
    taken = set()
    for key, record in records.items():
        seeds: list[tuple[str, object]] = []
        rest = without_seeds(record, seeds)
        family[key] = fingerprint(rest) if seeds else key
        if (family[key], repr(seeds)) in taken:  # so something else differs, such as a file
            family[key] = key
        taken.add((family[key], repr(seeds)))
    # What has not run has no record, so its label must tell.
    by_label = {_unseeded(labels[key]): it for key, it in family.items()}
    members = collections.defaultdict(list)
    for key, label in labels.items():
        plain = _unseeded(label)
        guess = key if plain == label else by_label.get(plain, (plain,))
        members[family.get(key, guess)].append(key)
    return list(members.values())


def without_seeds(value: Any, seeds: list[tuple[str, object]]) -> Any:
    """A copy of a record. The seeds, at any depth, go to `seeds` instead."""
    if isinstance(value, list | tuple):
        return [without_seeds(item, seeds) for item in value]
    if isinstance(value, str) and (found := _OBJECT.fullmatch(value)):
        seeds += re.findall(rf"\b({_SEED_NAME})=(-?\d+)", found[1])
        return _unseeded(found[1])
    if not isinstance(value, dict):
        return value
    named = [key for key in value if re.fullmatch(_SEED_NAME, str(key))]
    seeds += [(key, value[key]) for key in named]
    return {key: without_seeds(item, seeds) for key, item in value.items() if key not in named}


def _unseeded(label: str) -> str:
    return _SEED_SETTING.sub(lambda found: found[1] if found[2] or found[1] == "(" else "", label)


def _family_label(labels: list[str]) -> str:
    if len(labels) == 1:
        return labels[0]
    if len(set(labels)) == 1 or any(_unseeded(label) != label for label in labels):
        return _unseeded(labels[0])
    return f"{labels[0]} and its other seeds"


def find_sweeps(labelled: Iterable[tuple[str, str | None, str]]) -> list[Sweep]:
    """The sweeps among (label, its base if known, name). A plan labels each `base, a=1, b=2`."""
    sweeps: dict[tuple[str, tuple[str, ...]], Sweep] = {}
    for label, known_base, name in labelled:
        base = _NEXT_SETTING.split(label)[0] if known_base is None else known_base
        pairs = (it.partition("=") for it in _NEXT_SETTING.split(label[len(base) :])[1:])
        if settings := {key: it for key, _, it in pairs if not re.fullmatch(_SEED_NAME, key)}:
            names = tuple(settings)
            sweep = sweeps.setdefault((base, names), Sweep(base, names, {}))
            sweep.members[tuple(settings.values())] = name
    return list(sweeps.values())


def listed(names: Sequence[str]) -> str:
    """Names in a sentence. They are quoted if some have commas of their own."""
    if len(names) > 1 and any("," in name for name in names):
        names = [f"“{name}”" for name in names]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
