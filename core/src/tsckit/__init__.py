"""Classify time series and data streams. Names load on first use, so that `tsc` starts quickly."""

from typing import TYPE_CHECKING

from tsckit.lazy import lazy_exports as lazy_exports

if TYPE_CHECKING:
    from tsckit.alignment import recode as recode
    from tsckit.arrays import as_batch as as_batch
    from tsckit.checks import CheckFailure as CheckFailure, checks_for as checks_for
    from tsckit.classifiers import Classifier as Classifier
    from tsckit.data import Batch as Batch, Schema as Schema, concatenate as concatenate
    from tsckit.description import describe as describe
    from tsckit.errors import (
        DataError as DataError,
        LimitError as LimitError,
        NotFittedError as NotFittedError,
        OutputError as OutputError,
        ParameterError as ParameterError,
        PluginError as PluginError,
        StateError as StateError,
        TsckitError as TsckitError,
    )
    from tsckit.evaluation import evaluate as evaluate
    from tsckit.evaluators import (
        Evaluator as Evaluator,
        Predictions as Predictions,
        Result as Result,
        Sink as Sink,
    )
    from tsckit.hookspecs import Entry as Entry, hookimpl as hookimpl
    from tsckit.intake import Input as Input, Shape as Shape
    from tsckit.lookup import (
        classifier as classifier,
        evaluator as evaluator,
        register as register,
        source as source,
    )
    from tsckit.modelling import fit as fit, predict as predict
    from tsckit.models import load as load, save as save
    from tsckit.notices import notify as notify
    from tsckit.online import OnlineClassifier as OnlineClassifier
    from tsckit.outputs import atomic_write as atomic_write, check_outputs as check_outputs
    from tsckit.params import REQUIRED as REQUIRED, define as define, param as param
    from tsckit.progress_bars import progress as progress
    from tsckit.registry import list_plugins as list_plugins
    from tsckit.resources import resolve_seed as resolve_seed, resolve_threads as resolve_threads
    from tsckit.result_text import format_results as format_results
    from tsckit.scaffold import new_plugin as new_plugin
    from tsckit.sources import Source as Source
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "alignment": "recode",
            "arrays": "as_batch",
            "checks": "CheckFailure checks_for",
            "classifiers": "Classifier",
            "data": "Batch Schema concatenate",
            "description": "describe",
            "errors": "DataError LimitError NotFittedError OutputError ParameterError "
            "PluginError StateError TsckitError",
            "evaluation": "evaluate",
            "evaluators": "Evaluator Predictions Result Sink",
            "hookspecs": "Entry hookimpl",
            "intake": "Input Shape",
            "lazy": "lazy_exports",
            "lookup": "classifier evaluator register source",
            "modelling": "fit predict",
            "models": "load save",
            "notices": "notify",
            "online": "OnlineClassifier",
            "outputs": "atomic_write check_outputs",
            "params": "REQUIRED define param",
            "progress_bars": "progress",
            "registry": "list_plugins",
            "resources": "resolve_seed resolve_threads",
            "result_text": "format_results",
            "scaffold": "new_plugin",
            "sources": "Source",
        },
    )
