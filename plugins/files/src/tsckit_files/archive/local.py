"""Finds the files of a data set on this computer."""

from pathlib import Path

SUFFIXES = (".ts", ".tsv", ".arff", ".txt", "")  # in order of preference


def find_halves(folder: Path, name: str) -> dict[str, Path]:
    """The training and test files of a data set, if a folder has both in one format."""
    for suffix in (suffix + packed for suffix in SUFFIXES for packed in ("", ".gz")):
        files = {half: folder / f"{name}_{half.upper()}{suffix}" for half in ("train", "test")}
        if all(path.is_file() for path in files.values()):
            return files
    return {}


def cache_folder() -> Path:
    """Where downloaded data sets are kept."""
    import platformdirs

    return platformdirs.user_cache_path("tsckit") / "ucr"
