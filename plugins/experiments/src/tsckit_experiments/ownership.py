"""Files whose names tsckit chooses are replaced only if their content shows that it wrote them."""

import re
from collections.abc import Iterable
from pathlib import Path

from tsckit import OutputError

FIGURE_MARK = "Drawn by tsckit"
TABLE_MARK = "Table by tsckit"
_HEAD_BYTES = 4096
_PDF_TAIL_BYTES = 1 << 20
_MARKS = re.compile(
    b"|".join(
        [
            rb"\A\x89TSCKIT\n",  # a checkpoint
            rb"\Aevaluator,data,classifier,resample,status,.*data_fingerprint,cell,error\n",
            rb"\A.*,MILLISECONDS,(PREDICTIONS,)?Written by tsckit\.",
            rb"\A\s*<!DOCTYPE html>(?s:.*): tsckit report</title>",
            rb"\A% " + TABLE_MARK.encode(),
            FIGURE_MARK.encode(),
        ]
    )
)


def is_ours(path: Path) -> bool:
    """Whether there is a file there that tsckit wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if (head := file.read(_HEAD_BYTES)).startswith(b"%PDF"):  # it names its creator last
            file.seek(max(0, path.stat().st_size - _PDF_TAIL_BYTES))
            return f"/Creator ({FIGURE_MARK})".encode() in file.read()
        return bool(_MARKS.search(head + file.readline(100 * _HEAD_BYTES)))


def require_replaceable(paths: Iterable[Path]) -> None:
    """Refuse to go on if someone else's file is at one of these paths."""
    for path in paths:
        if path.exists() and not is_ours(path):
            raise OutputError(
                f"cannot write {path}: a file that tsckit did not write is there. Move it away"
            )
