"""File names made from users' text, which must not steer a path."""

import re
import unicodedata

from tsckit.toolkit import fingerprint
from tsckit_experiments.reporting.comparison_data import ComparisonData

_LONGEST = 80
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # by Windows


class FileNames:
    """Gives each text a plain name that no other has, even where case is ignored."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, text: str) -> str:
        """A name of letters, digits and `_.+=-`."""
        plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        base = re.sub(r"[^\w.+=]+", "-", plain)[:_LONGEST].strip(".+=-") or "unnamed"
        name = base = f"_{base}" if _RESERVED.match(base) else base
        copies = 1
        while name.lower() in self._taken:
            name = f"{base}-{(copies := copies + 1)}"
        self._taken.add(name.lower())
        return name


def stable_name(
    comparison: ComparisonData, kind: str, title: str, subject: tuple[object, ...]
) -> str:
    """The name of a figure's or table's file. It depends on what that shows, and on no other."""
    meaning = fingerprint([comparison.evaluator, kind, title, subject, *comparison.selection])
    words = FileNames().new(f"{title} {comparison.evaluator}".lower().replace(".", "-"))
    return f"{words}-{meaning[:8]}"
