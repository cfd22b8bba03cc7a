"""Finds the data sets in a folder laid out as the UCR and UEA archives are."""

from pathlib import Path

from tsckit import DataError, ParameterError
from tsckit.toolkit import suggest_name

# The archives hold each data set in several formats. The first that is there is used.
_FORMATS = (".ts", ".tsv", ".arff", ".csv", ".txt", "")


def archive_pairs(folder: Path, only: object = None) -> dict[str, tuple[Path, Path]]:
    """The training and test files by name, from NAME/NAME_TRAIN.* or NAME_TRAIN.*."""
    homes = {path.name: path for path in folder.iterdir() if path.is_dir()}
    loose = (path.stem for path in folder.glob("*_TRAIN*") if not path.name.startswith("."))
    homes |= {stem.removesuffix("_TRAIN"): folder for stem in loose}
    found = {name: files for name, home in homes.items() if (files := _training_files(home, name))}
    if not found:
        raise DataError(f"{folder} has no NAME_TRAIN file, nor any NAME/NAME_TRAIN file")
    names = sorted(found, key=str.casefold) if only is None else only
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ParameterError(f"only must be a list of names, not {only!r}")
    for name in names:
        if name not in found:
            raise DataError(f"{folder} has no data set {name!r}; {suggest_name(name, found)}")
    return {name: _pair(name, found[name]) for name in names}


def _training_files(home: Path, name: str) -> list[Path]:
    return [path for suffix in _FORMATS if (path := home / f"{name}_TRAIN{suffix}").is_file()]


def _pair(name: str, training_files: list[Path]) -> tuple[Path, Path]:
    for train in training_files:
        test = train.with_name(f"{name}_TEST{train.name.removeprefix(f'{name}_TRAIN')}")
        if test.is_file():
            return train, test
    raise DataError(f"{training_files[0]} has no {name}_TEST file beside it")
