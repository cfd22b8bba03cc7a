"""Describes a name, a data source or a model in words."""

import collections
import os
import textwrap
from typing import Any

import numpy as np

from tsckit.api.save_load import load
from tsckit.base import lookup
from tsckit.base.classifier import Classifier
from tsckit.base.online import OnlineClassifier
from tsckit.base.source import Source
from tsckit.config.params import REQUIRED, Parameter, parameters
from tsckit.data.batch import Schema
from tsckit.discovery.registry import NAME, installed
from tsckit.errors import quote_list
from tsckit.specs import format_value
from tsckit.storage.container import is_state_file
from tsckit.terminal.tables import format_table, printable

_MOST_CLASSES_SHOWN = 20


def describe(subject: Any) -> str:
    """The parameters of a name, what was understood of some data, or what a model holds."""
    if isinstance(subject, str):
        name = subject.partition(":")[0]
        registered = any(name in installed().of_kind(kind) for kind in lookup.BASES)
        if registered or (NAME.fullmatch(name) and not os.path.lexists(subject)):
            kind = lookup.kind_of_name(name)
            if kind != "source" or name == subject:
                return _describe_name(kind, name)
    if isinstance(subject, str | os.PathLike) and is_state_file(subject):
        subject = load(subject)
    if isinstance(subject, Classifier):
        return _describe_model(subject)
    return _describe_data(lookup.source(subject))


def default_text(parameter: Parameter) -> str:
    """A parameter's default, as a spec would write it."""
    return "required" if parameter.default is REQUIRED else format_value(parameter.default)


def _describe_name(kind: str, name: str) -> str:
    cls = lookup.load_class(kind, name)
    supplied = installed().find(kind, name)
    what = "online classifier" if issubclass(cls, OnlineClassifier) else kind
    lines = [
        f"{name}: {supplied.entry.summary}",
        f"{what} from {supplied.distribution or 'this program'}",
    ]
    for item in parameters(cls).values():
        bare = ", may stand first without its key" * item.bare
        lines += ["", f"  {item.name} = {default_text(item)}  ({item.rule.wanted}{bare})"]
        lines += textwrap.wrap(item.help, 96, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines)


def _describe_model(model: Classifier) -> str:
    model.require_fitted()
    shape = model.shape_
    if model.takes.kind == "table":
        takes = f"rows of {shape.length} features"
    else:
        span = "lengths {} to {}".format(*shape.accepted) if shape.accepted else "any length"
        length = (
            f"{span}, resampled to {shape.length}" if shape.ragged else f"length {shape.length}"
        )
        takes = f"series of {shape.channels} channel(s) and {length}"
    facts = {"classifier": model.spec, "input": takes, **_column_facts(model.schema_)}
    facts |= _window_facts(model.schema_)
    facts["classes"] = quote_list(model.classes_.tolist(), _MOST_CLASSES_SHOWN)
    return f"{format_table(list(facts.items()), left=2)}\n\n{printable(model.describe())}".rstrip()


def _describe_data(source: Source) -> str:
    counts: collections.Counter[int] = collections.Counter()
    lengths: set[int] = set()
    missing, last = 0, None
    for last in source.batches():
        codes, totals = np.unique(last.y, return_counts=True)
        counts.update(dict(zip(codes.tolist(), totals.tolist(), strict=True)))
        missing += int(np.isnan(last.X).sum())
        if last.lengths is None:
            lengths.add(last.X.shape[-1])
        else:
            lengths.update((int(last.lengths.min()), int(last.lengths.max())))
            missing -= int((last.X.shape[-1] - last.lengths).sum()) * last.X.shape[1]
    facts = {"data": source.title, **source.describe(), "cases": f"{counts.total():,}"}
    if last is not None:
        span = " to ".join(map(str, sorted({min(lengths), max(lengths)})))
        series = f"{last.X.shape[1]} channel(s), length {span}"
        facts["shape"] = series if last.X.ndim == 3 else f"{span} values per row"
        facts |= _column_facts(last.schema) | _window_facts(last.schema)
        facts["missing values"] = f"{missing:,}"
        facts["classes"] = _class_counts(last.schema, counts)
    return format_table(list(facts.items()), left=2)


def _column_facts(schema: Schema) -> dict[str, str]:
    facts = {"columns": quote_list(schema.columns, 12)} if schema.columns else {}
    if schema.nominal:
        names = [schema.columns[column] if schema.columns else column for column in schema.nominal]
        facts["nominal columns"] = quote_list(names, 12)
    return facts


def _window_facts(schema: Schema) -> dict[str, str]:
    facts = {"windows": f"{schema.window:,} rows, every {schema.step:,}"} if schema.window else {}
    return facts | ({"rate": f"{schema.rate:.4g}Hz"} if schema.rate else {})


def _class_counts(schema: Schema, counts: collections.Counter[int]) -> str:
    named = sorted((text, counts[code]) for code, text in enumerate(schema.classes))
    parts = [f"{text!r} ({count:,})" for text, count in named[:_MOST_CLASSES_SHOWN]]
    if len(named) > _MOST_CLASSES_SHOWN:
        parts.append(f"{len(named) - _MOST_CLASSES_SHOWN} more")
    if counts[-1]:
        parts.append(f"unlabelled ({counts[-1]:,})")
    return ", ".join(parts)
