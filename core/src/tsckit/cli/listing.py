"""`tsc list-plugins` and `tsc describe`."""

import json

import click

import tsckit
from tsckit.discovery.registry import HOOKS, installed
from tsckit.terminal.tables import format_table, printable
from tsckit.toolkit.options import completing, json_option


@click.command()
@json_option
def list_plugins(as_json: bool) -> None:
    """Show each installed plugin, what it supplies, and why it failed to load if it did."""
    plugins = tsckit.list_plugins()
    if as_json:
        click.echo(json.dumps(plugins, indent=2))
        return
    if not plugins:
        click.echo("No plugins are installed: run `pip install .` in the tsckit checkout.")
    for plugin in plugins:
        click.echo(f"{plugin['distribution']} {plugin['version']}")
        rows = [
            (kind.ljust(10), name.ljust(11), installed().find(kind, name).entry.summary)
            for kind in HOOKS
            for name in plugin[f"{kind}s"]
        ]
        if rows:
            click.echo(format_table(rows, left=3, indent="  "))
        if plugin["error"]:
            click.echo(f"  error: {printable(plugin['error'])}")


@click.command()
@click.argument(
    "subject",
    metavar="NAME|FILE",
    shell_complete=completing("classifier", "source", "evaluator", files=True),
)
def describe(subject: str) -> None:
    """Show the parameters of a name, what was detected in a data file, or what a model holds."""
    click.echo(tsckit.describe(subject))
