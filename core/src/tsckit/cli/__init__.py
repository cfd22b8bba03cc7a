"""The `tsc` command: finds subcommands lazily, and turns every failure into one message."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from typing import Any

import click

from tsckit.discovery.registry import CORE, installed
from tsckit.errors import TsckitError
from tsckit.terminal.notices import each_notice_once
from tsckit.terminal.tables import printable

INTERRUPTED = 128 + signal.SIGINT
PIPE_CLOSED = 141


def _debug_option() -> click.Option:
    def remember(context: click.Context, _: click.Parameter, value: bool) -> None:
        context.meta["debug"] = context.meta.get("debug") or value

    text = "Show the traceback of an error."
    return click.Option(["--debug"], is_flag=True, expose_value=False, callback=remember, help=text)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(installed().of_kind("command"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if ctx.resilient_parsing and cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = installed().find("command", cmd_name).load()
        if not any(option.name == "debug" for option in command.params):
            command.params.append(_debug_option())
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the summaries without importing any command."""
        commands = installed().of_kind("command").values()
        ordered = sorted(commands, key=lambda item: item.distribution != CORE)
        with formatter.section("Commands"):
            formatter.write_dl([(item.entry.name, item.entry.summary) for item in ordered])

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        try:
            return super().make_context(*args, **kwargs)
        except KeyboardInterrupt:  # click would call it "Aborted!", with status 1
            click.echo("Interrupted.", err=True)
            sys.exit(INTERRUPTED)

    def invoke(self, ctx: click.Context) -> Any:
        with _reporting(ctx), each_notice_once():
            super().invoke(ctx)
            sys.stdout.flush()


@contextlib.contextmanager
def _reporting(context: click.Context) -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit, click.Abort):
        raise
    except (KeyboardInterrupt, Exception) as error:
        if context.meta.get("debug"):
            raise
        # An import that is interrupted may raise an error of its own in its place.
        if KeyboardInterrupt in map(type, (error, error.__cause__, error.__context__)):
            click.echo("Interrupted.", err=True)
            context.exit(INTERRUPTED)
        _drop_unwritable_output()
        if isinstance(error, BrokenPipeError):
            context.exit(PIPE_CLOSED)
        raise click.ClickException(printable(_explain(error))) from error


def _drop_unwritable_output() -> None:
    """Otherwise Python would try again at exit, and print its own complaint."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explain(error: BaseException) -> str:
    if isinstance(error, TsckitError):
        return str(error)
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"unexpected {type(error).__name__}: {error} (--debug shows where)"


def _print_notices() -> None:
    import logging

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            print(f"Note: {printable(record.getMessage())}", file=sys.stderr)

    logger = logging.getLogger("tsckit")
    logger.handlers, logger.propagate = [Notices()], False


@click.group(
    cls=_Commands,
    params=[_debug_option()],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name=CORE, message="tsckit %(version)s")
def tsc() -> None:
    """Classify time series and data streams.

    Classifiers, sources and evaluators are named by specs, NAME[:key=value,...], such as
    quartet:time_limit=30s. A bare path is a data file, and - is standard input.

    Try: tsc evaluate quartet --data cbf
    """
    _print_notices()
