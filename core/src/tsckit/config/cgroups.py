"""The limits that Linux control groups put on this process, as Docker and SLURM set them.

A group's limit binds every group below it, so each is read, from the process's own to the root.
The files are those of the kernel's `cgroup-v2.rst`, `cgroup-v1/memory.rst` and `sched-bwc.rst`.
"""

import functools
import math
from pathlib import Path

PROCESS = Path("/proc/self")

# For v2 and v1: the files of limits, the file of usage, and the prefix that makes a count in
# `memory.stat` cover the groups below. A group over `memory.high` is throttled almost to a halt.
_MEMORY_FILES = (
    (("memory.max", "memory.high"), "memory.current", ""),
    (("memory.limit_in_bytes",), "memory.usage_in_bytes", "total_"),
)
_RECLAIMABLE = ("active_file", "inactive_file", "slab_reclaimable")


@functools.cache  # every prediction asks
def cpu_quota(process: Path = PROCESS) -> float:
    """The cores that the tightest quota comes to, rounded up, or infinity."""
    cores = [math.inf]
    for group in _groups("cpu", process):
        quota = _words(group, "cpu.max") or _words(group, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(quota) == 2 and quota[0].isdecimal():  # no quota is "max" in v2, and -1 in v1
            cores.append(math.ceil(int(quota[0]) / int(quota[1])))
    return min(cores)


def memory_left(process: Path = PROCESS) -> float:
    """The bytes left under the tightest limit, or infinity. Cached files do not count as used."""
    left = [math.inf]
    for group in _groups("memory", process):
        for limit_files, usage_file, prefix in _MEMORY_FILES:
            if limits := [int(word) for word in _words(group, *limit_files) if word.isdecimal()]:
                words = _words(group, "memory.stat")
                counts = dict(zip(words[::2], words[1::2], strict=False))
                reclaimable = sum(int(counts.get(prefix + name, 0)) for name in _RECLAIMABLE)
                used = sum(map(int, _words(group, usage_file))) - reclaimable
                left.append(min(limits) - max(0, used))
    return min(left)


def _groups(controller: str, process: Path) -> list[Path]:
    """The folders of the process's group and of those above it, as far up as is mounted."""
    own: dict[str, Path] = {}
    for line in _text(process / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        own |= dict.fromkeys(controllers.split(","), Path(path))  # v2 lists no controller
    groups = []
    for line in _text(process / "mountinfo").splitlines():
        _, _, _, root, folder, *_, kind, _, options = line.split(" ")
        in_v1 = kind == "cgroup" and controller in options.split(",")
        group = own.get(controller if in_v1 else "") if in_v1 or kind == "cgroup2" else None
        # A container may have only its own part of the tree mounted.
        if group and group.is_relative_to(root) and ".." not in group.parts:
            below = group.relative_to(root)
            groups += [folder / part for part in (below, *below.parents)]
    return groups


def _words(group: Path, *names: str) -> list[str]:
    return [word for name in names for word in _text(group / name).split()]


def _text(path: Path) -> str:
    """Nothing if the file is missing, as on macOS or where a controller is off."""
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:
        return ""
