"""Writing a matplotlib figure to a file, with users' text kept as text."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tsckit.errors import ParameterError, PluginError
from tsckit.storage.atomic import PathLike, atomic_write
from tsckit.terminal.notices import notify
from tsckit.terminal.tables import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NO_GLYPH = "Glyph "  # how matplotlib's warning starts
# Labels are text, never TeX, and stay text in an SVG. The salt makes its element ids repeat.
_STYLE = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tsckit",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def picture_format(path: PathLike) -> str:
    """`png` or `svg`, by the file's suffix. Any other is refused."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise ParameterError(f"cannot draw to {path}: the name must end in .png or .svg")
    return kind


def save_picture(path: PathLike, draw: Callable[[], "Figure"]) -> None:
    """Write the figure that `draw` makes, atomically and in tsckit's style. It needs matplotlib."""
    kind = picture_format(path)
    try:
        import matplotlib
    except ModuleNotFoundError as error:
        raise PluginError("drawing needs matplotlib: pip install matplotlib") from error
    with matplotlib.rc_context(_STYLE), atomic_write(path) as file:  # type: ignore[arg-type]
        undated = {"Date": None} if kind == "svg" else None
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", _NO_GLYPH)
            draw().savefig(file, format=kind, dpi=110, metadata=undated)
    others = [item for item in caught if not str(item.message).startswith(_NO_GLYPH)]
    for item in others:
        warnings.warn(item.message, stacklevel=2)
    if kind == "png" and len(others) < len(caught):
        notify("the font lacks some letters, which are drawn as boxes; an .svg file shows them")


def short_text(value: object, longest: int = 24) -> str:
    """A user's text as one printable line that fits in a picture."""
    text = printable(str(value)).replace("\n", " ")
    return text if len(text) <= longest else text[: longest - 3] + "..."
