"""Classify time series and data streams. Names load on first use, so that `tsc` starts quickly."""

from typing import TYPE_CHECKING

from tsckit.discovery.lazy import lazy_exports as lazy_exports

if TYPE_CHECKING:
    from tsckit.api.describe import describe as describe
    from tsckit.api.estimate_explain import (
        Estimate as Estimate,
        estimate as estimate,
        explain as explain,
    )
    from tsckit.api.evaluate import evaluate as evaluate
    from tsckit.api.fit_predict import fit as fit, predict as predict
    from tsckit.api.live import Answer as Answer, Live as Live
    from tsckit.api.result_text import ResultList as ResultList, format_results as format_results
    from tsckit.api.save_load import load as load, save as save
    from tsckit.base.classifier import Classifier as Classifier
    from tsckit.base.evaluator import Evaluator as Evaluator
    from tsckit.base.lookup import (
        classifier as classifier,
        evaluator as evaluator,
        register as register,
        source as source,
    )
    from tsckit.base.online import OnlineClassifier as OnlineClassifier
    from tsckit.base.result import Predictions as Predictions, Result as Result, Sink as Sink
    from tsckit.base.source import Source as Source
    from tsckit.checks import CheckFailure as CheckFailure, checks_for as checks_for
    from tsckit.config.params import REQUIRED as REQUIRED, define as define, param as param
    from tsckit.config.resources import (
        resolve_seed as resolve_seed,
        resolve_threads as resolve_threads,
    )
    from tsckit.data.alignment import recode as recode
    from tsckit.data.arrays import as_batch as as_batch
    from tsckit.data.batch import Batch as Batch, Schema as Schema, concatenate as concatenate
    from tsckit.data.convert import Input as Input, Shape as Shape
    from tsckit.discovery.hookspecs import Entry as Entry, hookimpl as hookimpl
    from tsckit.discovery.registry import list_plugins as list_plugins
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
    from tsckit.scaffold import new_plugin as new_plugin
    from tsckit.storage.atomic import atomic_write as atomic_write, check_outputs as check_outputs
    from tsckit.terminal.notices import notify as notify
    from tsckit.terminal.progress import progress as progress
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "api.describe": "describe",
            "api.estimate_explain": "Estimate estimate explain",
            "api.evaluate": "evaluate",
            "api.fit_predict": "fit predict",
            "api.live": "Answer Live",
            "api.result_text": "ResultList format_results",
            "api.save_load": "load save",
            "base.classifier": "Classifier",
            "base.evaluator": "Evaluator",
            "base.lookup": "classifier evaluator register source",
            "base.online": "OnlineClassifier",
            "base.result": "Predictions Result Sink",
            "base.source": "Source",
            "checks": "CheckFailure checks_for",
            "config.params": "REQUIRED define param",
            "config.resources": "resolve_seed resolve_threads",
            "data.alignment": "recode",
            "data.arrays": "as_batch",
            "data.batch": "Batch Schema concatenate",
            "data.convert": "Input Shape",
            "discovery.hookspecs": "Entry hookimpl",
            "discovery.lazy": "lazy_exports",
            "discovery.registry": "list_plugins",
            "errors": "DataError LimitError NotFittedError OutputError ParameterError "
            "PluginError StateError TsckitError",
            "scaffold": "new_plugin",
            "storage.atomic": "atomic_write check_outputs",
            "terminal.notices": "notify",
            "terminal.progress": "progress",
        },
    )
