"""The classifier `mcnn`: scaling, slicing, training and voting around the network."""

import contextlib
import functools
import math
import re
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch

import tsckit
from tsckit import param, rules
from tsckit.data import Array, Codes, Floats
from tsckit.toolkit import module_state, quote_list, restore_module
from tsckit.units import parse_duration
from tsckit_mcnn import branches
from tsckit_mcnn._sparse import OUTPUT_BLOCK
from tsckit_mcnn.full_convolution import SPARSE_IS_FASTER
from tsckit_mcnn.hardware import find_device, has_fast_bfloat16, torch_settings
from tsckit_mcnn.network import LARGEST_SHARE, MCNN, kernel_length
from tsckit_mcnn.scaling import Scaling
from tsckit_mcnn.search import search_grid
from tsckit_mcnn.time_limit import affordable_sample, affordable_taps
from tsckit_mcnn.training import train
from tsckit_mcnn.transforms import Downsample, Identity, MovingAvg
from tsckit_mcnn.voting import vote

MOVING_AVERAGES = (3, 4, 5)
RATES = (2, 3)
MOST_TAPS = 4096
MOST_BINS = 32
LARGEST_WEIGHT = 1e15  # in a file; training stays far below it
DEFAULT_SHARE = 0.15
DEFAULT_TAPS = (8, 64)  # the cap keeps the cost linear in the length
STEPS_PER_CASE = 4
DEFAULT_STEPS = (400, 4000)
TRAINING_SHARE = 0.8  # of the time for one of the search's trials; the rest is for scoring it

_SHARE = rules.real(above=0, most=LARGEST_SHARE)
_TAPS = rules.real(least=1, most=MOST_TAPS)
_KERNEL_SIZE = rules.Rule(
    f"a share of the window up to {LARGEST_SHARE}, or a number of taps from 1 to {MOST_TAPS}",
    lambda value: _SHARE.accepts(value) or _TAPS.accepts(value),
)
_DEVICE = rules.Rule(
    "auto, cpu, cuda or cuda:N",
    lambda value: isinstance(value, str) and bool(re.fullmatch(r"auto|cpu|cuda(:\d\d?)?", value)),
    rules.text.parse,
)
_FACTORS = rules.sequence(rules.integer(1, 1_000_000))


@tsckit.define
class MCNNClassifier(tsckit.Classifier):
    """The multi-scale convolutional network of Cui, Chen and Chen (2016).

    Attributes:
        network_: The trained `MCNN`, which takes windows of scaled series.
        scaling_: How each channel is scaled.
        loss_curve_: The training loss of each step that was run.
        search_results_: The settings that `search` tried, with their scores, best first.
    """

    takes = tsckit.Input("series", multivariate=True)
    distribution = "torch"  # its version decides the results too
    quick_settings = "steps=20,filters=32,n_jobs=1"

    moving_average: tuple[int, ...] = param(
        MOVING_AVERAGES, "Widths of the moving averages, a branch each.", _FACTORS
    )
    downsample: tuple[int, ...] = param(RATES, "Down-sampling rates, a branch each.", _FACTORS)
    transformations: branches.Transformations | None = param(
        None, "All the branches, as MCNN takes them, in place of the two above.", branches.RULE
    )
    pool_factor: int = param(
        5, "Values that max pooling keeps for each filter.", rules.integer(1, MOST_BINS)
    )
    kernel_size: float | None = param(
        None,
        "Filter length. By default {} of the window, within {} to {} taps.".format(
            DEFAULT_SHARE, *DEFAULT_TAPS
        ),
        _KERNEL_SIZE,
    )
    filters: int = param(
        256, "Filters in each convolution; multiples of 32 are fastest.", rules.integer(1, 2048)
    )
    slice_ratio: float = param(
        0.9,
        "Window length as a share of the series; 1 is no slicing.",
        rules.real(above=0, most=1),
    )
    steps: int | None = param(
        None,
        "Training steps. By default {} for each case, within {} to {}.".format(
            STEPS_PER_CASE, *DEFAULT_STEPS
        ),
        rules.integer(1),
    )
    batch_size: int = param(32, "Windows in each step.", rules.integer(2, 2**16))
    search: bool = param(
        False,
        "Choose kernel_size and pool_factor from the paper's grid, on held-out training cases.",
        rules.flag,
    )
    time_limit: Any = param(None, "Shorten training to fit this time.", rules.duration)
    precision: str = param(
        "auto",
        "Arithmetic in training: auto uses bfloat16 or TF32 where the hardware has it.",
        rules.choice("auto", "float32"),
    )
    device: str = param("auto", "Where to run: auto is a CUDA GPU if there is one.", _DEVICE)
    n_jobs: int | None = param(-1, "Threads.", rules.threads)
    random_state: Any = param(0, "The seed.", rules.seed)

    def _check_input(self, schema: tsckit.Schema, shape: tsckit.Shape) -> None:
        usual = (tuple(self.moving_average), tuple(self.downsample)) == (MOVING_AVERAGES, RATES)
        if self.transformations and not usual:
            raise tsckit.ParameterError(
                f"{self.name}: transformations replaces moving_average and downsample, so give "
                "only one or the other"
            )

    def _fit(self, data: tsckit.Batch) -> None:
        limit = math.inf if self.time_limit is None else parse_duration(self.time_limit)
        deadline = time.monotonic() + limit
        seed = tsckit.resolve_seed(self.random_state)
        kernel_size, pool_factor = self.kernel_size, self.pool_factor
        device, tf32 = find_device(self.device), self.precision == "auto"
        with (
            torch_settings(
                self.n_jobs, device, kernels=self._uses_kernels(), training=True, tf32=tf32
            ),
            self._seeding_transforms(seed),
        ):
            trial = functools.partial(self._trial, data, seed)
            self.search_results_ = search_grid(trial, data, seed, deadline) if self.search else []
            if self.search_results_:
                best = self.search_results_[0]
                kernel_size, pool_factor = best["kernel_size"], int(best["pool_factor"])
            self.network_, self.scaling_, self.loss_curve_ = self._train(
                data.X, data.y, kernel_size, pool_factor, seed, deadline
            )
        if len(self.loss_curve_) == 1 != self.steps:
            tsckit.notify("mcnn: time_limit left room for one step at most, so little was learnt")

    def _uses_kernels(self) -> bool:
        """Whether our kernels would do both convolutions on this processor."""
        own = branches.of_own_classes(self.transformations or {})
        return SPARSE_IS_FASTER and self.filters % OUTPUT_BLOCK == 0 and not own

    @contextlib.contextmanager
    def _seeding_transforms(self, seed: int) -> Iterator[None]:
        """The user's own transforms draw from torch's global generator, which is then restored."""
        own = bool(branches.of_own_classes(self.transformations or {}))
        with torch.random.fork_rng(devices=[], enabled=own):
            if own:
                torch.default_generator.manual_seed(seed)
            yield

    def _predict_proba(self, data: tsckit.Batch) -> Floats:
        device = self.network_.output.weight.device
        with torch_settings(self.n_jobs, device, kernels=self._uses_kernels(), training=False):
            return vote(self.network_, self.scaling_, data.X)

    def _trial(
        self,
        data: tsckit.Batch,
        seed: int,
        kernel_size: float,
        pool_factor: int,
        kept: Array,
        held_out: Array,
        deadline: float,
    ) -> Floats:
        now = time.monotonic()
        trained_by = now + TRAINING_SHARE * (deadline - now)
        network, scaling, _ = self._train(
            data.X[kept], data.y[kept], kernel_size, pool_factor, seed, trained_by
        )
        with torch.no_grad():
            return vote(network, scaling, data.X[held_out], deadline)

    def _train(
        self,
        X: Floats,
        y: Codes,
        kernel_size: float | None,
        pool_factor: int,
        seed: int,
        deadline: float,
    ) -> tuple[MCNN, Scaling, Floats]:
        device = find_device(self.device)
        generator = torch.Generator().manual_seed(seed)
        window = max(1, round(self.slice_ratio * X.shape[2]))
        taps = min(kernel_length(kernel_size or DEFAULT_SHARE, window), MOST_TAPS)
        if kernel_size is None:
            taps = int(np.clip(taps, *DEFAULT_TAPS))
            if device.type == "cpu":
                work = self._stacked_filters() * X.shape[1] * window
                taps = affordable_taps(DEFAULT_TAPS[0], taps, work, deadline)
        network = _placed(self._network(window, taps, pool_factor, generator), device)
        sample = affordable_sample(X, deadline)
        scaling = Scaling.learn(X, sample)
        losses = train(
            network,
            scaling,
            X,
            y,
            sample=sample,
            steps=int(self.steps or np.clip(STEPS_PER_CASE * len(X), *DEFAULT_STEPS)),
            batch_size=int(self.batch_size),
            deadline=deadline,
            generator=generator,
            bfloat16=self.precision == "auto" and has_fast_bfloat16(device),
        )
        return network, scaling, np.array(losses)

    def _network(
        self, window: int, taps: int, pool_factor: int, generator: torch.Generator
    ) -> MCNN:
        return MCNN(
            (self.shape_.channels, window),
            len(self.labels_),
            pool_factor,
            taps,
            self._transformations(),
            filters=self.filters,
            batch_norm=True,
            generator=generator,
        ).float()

    def _transformations(self) -> branches.Transformations:
        usual: dict[str, dict[str, Any]] = {"identity": {"class": Identity}}
        if self.moving_average:
            usual["smooth"] = {"class": MovingAvg, "params": self.moving_average}
        if self.downsample:
            usual["thin"] = {"class": Downsample, "params": self.downsample}
        return branches.with_classes(self.transformations or usual)

    def _stacked_filters(self) -> int:
        entries = self._transformations().values()
        return self.filters * sum(len(entry.get("params", ())) or 1 for entry in entries)

    def describe(self) -> str:
        """The network's shape, and how training ended."""
        network = self.network_
        return (
            f"{len(network.branches)} branches on windows of {network.ts_shape[1]} points, "
            f"kernel size {network.kernel_size}, pool factor {network.pool_factor}, "
            f"{sum(weight.numel() for weight in network.parameters()):,} parameters\n"
            f"{len(self.loss_curve_)} training steps, last loss {self.loss_curve_[-1]:.3f}"
        )

    def plain_settings(self) -> dict[str, Any]:
        """The transforms of this package are saved by name."""
        given = self.transformations
        return {"transformations": given and branches.with_names(given)}

    def check_saveable(self) -> None:
        """Refuse transforms that a file could restore only by holding their code."""
        if own := branches.of_own_classes(self.transformations or {}):
            raise tsckit.StateError(
                f"{self.name} cannot be saved with the transformations {quote_list(own)}, since "
                "tsckit's files hold no code: only Identity, MovingAvg and Downsample can be"
            )

    def get_state(self) -> dict[str, Any]:
        """Plain arrays, which bear no trace of the device."""
        network = self.network_
        return {
            "window": network.ts_shape[1],
            "taps": network.kernel_size,
            "pool_factor": network.pool_factor,
            "weights": module_state(network),
            "scaling": np.array(self.scaling_),
            "loss_curve": self.loss_curve_,
            "search_results": self.search_results_,
        }

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Rebuild the network; on the CPU, if the device that trained it is not present."""
        sizes = state["window"], state["taps"], state["pool_factor"]
        limits = self.shape_.length, MOST_TAPS, MOST_BINS
        if not all(
            rules.integer(1, most).accepts(size) for size, most in zip(sizes, limits, strict=True)
        ):
            raise ValueError(f"its window, kernel size and pool factor cannot be {sizes}")
        weights, scaling, losses = state["weights"], state["scaling"], state["loss_curve"]
        self._check_weights(weights, *sizes[1:])
        if len(scaling) == 2:  # the first release had no `shape_spread`
            scaling = scaling[[0, 1, 1]]
        usable = np.isfinite(scaling).all() and (scaling[1:] > 0).all()
        if scaling.shape != (3, self.shape_.channels) or not usable:
            raise ValueError("its scaling does not suit its channels")
        if losses.ndim != 1 or not len(losses):
            raise ValueError("it has no record of training")
        network = restore_module(self._network(*sizes, torch.Generator()), weights)
        try:
            device = find_device(self.device)
        except tsckit.ParameterError:
            tsckit.notify(f"mcnn: device {self.device!r} is not present, so the CPU will predict")
            device = torch.device("cpu")
        self.network_, self.scaling_ = _placed(network, device), Scaling(*scaling.astype(float))
        self.loss_curve_, self.search_results_ = losses.astype(float), list(state["search_results"])

    def _check_weights(self, weights: Mapping[str, Array], taps: int, bins: int) -> None:
        """Runs before the network is built, so that a small file cannot ask for a huge one."""
        least = self._stacked_filters() * (
            self.shape_.channels * taps + self.filters * min(taps, bins)
        )
        if sum(array.size for array in weights.values()) < least + self.filters**2 * bins:
            raise ValueError("it has too few weights for its settings")
        for name, array in weights.items():
            lowest = 0 if name.endswith("running_var") else -LARGEST_WEIGHT
            if not lowest <= array.min() <= array.max() <= LARGEST_WEIGHT:
                raise ValueError(
                    f"its weights {name!r} are not from {lowest:g} to {LARGEST_WEIGHT:g}"
                )


def _placed(network: MCNN, device: torch.device) -> MCNN:
    """The network on a device, with its weights arranged as is fastest there."""
    if device.type == "cpu" and SPARSE_IS_FASTER:
        network.full_convolution.arrange_by_input()
    return network.to(device)
