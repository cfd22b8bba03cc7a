"""Packs data for workers that cannot see the user's files."""

from collections.abc import Iterator

import cloudpickle

from tsckit import Batch, LimitError, Source
from tsckit.units import format_size
from tsckit_experiments.plans.tasks import TaskGroup, sources_of
from tsckit_experiments.running.computing import require_unchanged

MOST_BYTES = 2 * 1024**3


class _PackedSource(Source):
    """The batches that another source gave."""

    def __init__(self, source: Source) -> None:
        self._title, self._drift_points = source.title, source.drift_points()
        self.split: Source | None = None
        self.kept: list[Batch] = []
        size = 0
        for batch in source.batches():
            if (size := size + batch.cases.nbytes) > MOST_BYTES:
                raise LimitError(
                    f"{source.title} is over {format_size(MOST_BYTES)} in memory, too large to "
                    "send to a cluster: run it with --jobs"
                )
            self.kept.append(batch)

    def _batches(self, size: int) -> Iterator[Batch]:
        for batch in self.kept:
            for start in range(0, len(batch), size):
                yield batch.take(slice(start, start + size))

    def test_split(self) -> Source | None:
        return self.split

    def drift_points(self) -> list[tuple[int, int]]:
        return self._drift_points

    @property
    def title(self) -> str:
        return self._title


def reads_files(group: TaskGroup) -> bool:
    """Whether the data is sent as rows. Generators are sent as settings."""
    return bool(group.stamps)


def pack_for_workers(group: TaskGroup) -> bytes:
    """The `data` for `compute`, with no need of any file."""
    data_set = group.data_set
    if reads_files(group):
        source, *tests = sources_of(data_set)
        train = _PackedSource(source)
        test = _PackedSource(tests[0].expecting(train.kept[-1].schema)) if tests else None
        require_unchanged(data_set, group.stamps)
        if data_set.test is None:
            train.split, test = test, None
        data_set = data_set._replace(train=train, test=test)
    packed: bytes = cloudpickle.dumps((data_set, []))
    return packed
