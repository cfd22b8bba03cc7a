"""Writes docs/reference.md from the commands' help and the parameters, and docs/api.md."""

import sys
from pathlib import Path

import click
from api_page import api_page

from tsckit.api.describe import default_text
from tsckit.base.lookup import BASES, load_class
from tsckit.cli import tsc
from tsckit.config.params import parameters
from tsckit.discovery.registry import installed

DOCS = Path(__file__).resolve().parent.parent / "docs"
INTRODUCTION = """\
# Command and parameter reference

`make reference` writes this page from the code. `tsc COMMAND --help` and `tsc describe NAME` print
the same.

## Specs

One grammar names everything, on the command line, in plans and in Python: `NAME[:ARG[,ARG...]]`.
An ARG is `key=value`; the first may be a bare value, for the parameter marked *bare*. Lists go in
brackets, a nested classifier or source goes in parentheses, and double quotes protect commas.
A bare path, or `-` for standard input, means `file:`. Sizes use MB = 2^20 bytes.

```text
rboss:time_limit=30s,memory_limit=500MB    mcnn:moving_average=[3,4,5]    file:"a,b.csv",label=state
river:BaggingClassifier,model=(river:HoeffdingTreeClassifier,grace_period=50),n_models=5
```

## Environment

| Variable | Effect |
| --- | --- |
| `TSCKIT_PLUGINS` | Load only these entry points, such as `boss,files,evaluators`. |
| `TSCKIT_CPU` | `baseline` or `avx2` caps the instruction set of the kernels. |
| `OMP_NUM_THREADS` | Caps what `n_jobs=-1` takes as all cores. |
| `OPENBLAS_THREAD_TIMEOUT` | `tsc` makes it 20 by default, so idle threads soon stop spinning. |
| `TSCKIT_MEMORY` | Caps the memory that a process and its workers count on, as in `8GB`. |
| `TSCKIT_JOB` | Set by `tsc run`: a child's number, from 0, among its children on that machine. |

"All cores" are those that the process may run on, within the CPU quota that it started with. The
memory that is free is the least that is left by the machine, `ulimit -v`, `TSCKIT_MEMORY` and the
memory limits of cgroups, where cached files do not count as used. Quotas and limits are read from
the process's own cgroup and each one above it (v1 or v2), so those of Docker and SLURM hold.
Parallel jobs get equal shares of the memory: the processes of `tsc run`, and the workers of a
joblib or multiprocessing pool, idle ones included. If a share is too small, run fewer jobs.

For completion in bash, add `eval "$(_TSC_COMPLETE=bash_source tsc)"` to `~/.bashrc`; for zsh, use
`zsh_source`; for fish, `_TSC_COMPLETE=fish_source tsc | source`.

## Commands

Results go to standard output; notices, errors and progress go to standard error. The exit status is
0 on success, 1 on an error, 2 on wrong usage, 130 after Ctrl-C and 141 after a closed pipe.
`python -m tsckit` is the same as `tsc`.
"""


def reference() -> str:
    """The whole page."""
    lines = [INTRODUCTION]
    root = click.Context(tsc, info_name="tsc", terminal_width=96)
    for name in tsc.list_commands(root):
        context = click.Context(tsc.get_command(root, name), root, name)
        lines += [f"### tsc {name}\n", f"```text\n{context.get_help()}\n```\n"]
    for kind in BASES:
        lines.append(f"## {kind.capitalize()}s\n")
        for name, supplied in sorted(installed().of_kind(kind).items()):
            if supplied.distribution:
                lines += [
                    f"### {name}\n",
                    f"{supplied.entry.summary} From `{supplied.distribution}`.\n",
                ]
                lines += parameter_table(load_class(kind, name))
    return "\n".join(lines)


def parameter_table(cls: type) -> list[str]:
    """The lines of one class's table."""
    rows = [
        f"| `{item.name}`{' (bare)' * item.bare} | `{default_text(item)}` "
        f"| {item.rule.wanted} | {item.help} |"
        for item in parameters(cls).values()
    ]
    return (
        ["| Parameter | Default | Values | Meaning |", "|" + " --- |" * 4, *rows, ""]
        if rows
        else []
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else DOCS
    for page, text in {"reference.md": reference(), "api.md": api_page()}.items():
        (folder / page).write_text(text, encoding="utf-8")
