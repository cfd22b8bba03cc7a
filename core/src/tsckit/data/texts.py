"""The values of a nominal column, for when they grow one at a time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any


class Texts(Sequence[str]):
    """Distinct texts that act as a tuple, but are searched and extended in constant time.

    Longer versions share the list and the index of the shorter. Each sees the first `_count` of
    that list, and then its own `_added`, so nothing changes under a holder of an earlier one.
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._shared = list(texts)
        self._codes = {text: code for code, text in enumerate(self._shared)}
        self._count = len(self._shared)
        self._added: tuple[str, ...] = ()

    def code(self, text: str) -> int:
        """The position of a text, or -1."""
        if (code := self._codes.get(text, self._count)) < self._count:
            return code
        return self._count + self._added.index(text) if text in self._added else -1

    def plus(self, texts: Sequence[str]) -> "Texts":
        """These texts followed by new ones. It changes nothing shared, so predictions use it."""
        longer = Texts()
        vars(longer).update(vars(self), _added=(*self._added, *texts))
        return longer

    def kept(self) -> "Texts":
        """The same texts, with the added ones indexed too."""
        if not self._added:
            return self
        if len(self._shared) > self._count:  # another version has grown from the same start
            return Texts(self)
        self._codes.update(zip(self._added, itertools.count(self._count)))
        self._shared += self._added
        kept = Texts()
        vars(kept).update(vars(self), _count=len(self), _added=())
        return kept

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """As for a tuple."""
        if not start <= (code := self.code(value)) < (len(self) if stop is None else stop):
            raise ValueError(f"{value!r} is not among the texts")
        return code

    def __len__(self) -> int:
        return self._count + len(self._added)

    def __iter__(self) -> Iterator[str]:
        return itertools.chain(itertools.islice(self._shared, self._count), self._added)

    def __getitem__(self, place: Any) -> Any:
        found = range(len(self))[place]
        if isinstance(found, range):
            return tuple(map(self.__getitem__, found))
        return self._shared[found] if found < self._count else self._added[found - self._count]

    def __eq__(self, other: object) -> bool:
        alike = isinstance(other, tuple | Texts) and len(other) == len(self)
        return alike and tuple(self) == tuple(other)  # type: ignore[arg-type]

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))


def kept(texts: Any) -> Any:
    """A column's values, ready to be extended again."""
    return texts.kept() if isinstance(texts, Texts) else texts
