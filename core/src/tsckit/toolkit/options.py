"""Options that several commands share, plugins' commands among them."""

from collections.abc import Callable

import click
from click.shell_completion import CompletionItem

from tsckit.discovery.registry import installed

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]


def completing(*kinds: str, files: bool = False) -> Completer:
    """Shell completion of registered names and, if none fits, of paths."""

    def complete(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
        names = [
            CompletionItem(name, help=item.entry.summary)
            for kind in kinds
            for name, item in installed().of_kind(kind).items()
            if name.startswith(typed) and (typed or not files)
        ]
        return names or [CompletionItem(typed, type="file")] * files

    return complete


data_option = click.option(
    "--data",
    required=True,
    metavar="SOURCE",
    shell_complete=completing("source", files=True),
    help="A file or folder, - for standard input, or a spec such as rbf:n=10000.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
data_option.__doc__ = "Give a command the option `--data SOURCE`, as its parameter `data`."
json_option.__doc__ = "Give a command the flag `--json`, as its parameter `as_json`."
