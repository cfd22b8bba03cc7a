"""The transformation stage: each module maps cases x channels x length to a branch's input."""

from collections.abc import Sequence
from numbers import Real

from torch import Tensor, nn


def whole_number(name: str, value: float) -> int:
    """`value` as an int, if it is a whole number of at least 1."""
    if isinstance(value, Real) and float(value) >= 1 and float(value).is_integer():
        return int(float(value))
    raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")


class Identity(nn.Identity):
    """The series as it is."""


class MovingAvg(nn.Module):
    """The mean of each run of `window` samples, or of the whole series if that is shorter."""

    def __init__(self, window: int) -> None:
        super().__init__()
        self.window = whole_number("the window of a moving average", window)

    def forward(self, series: Tensor) -> Tensor:
        """Smooths each channel, without padding."""
        runs = max(1, series.shape[-1] - self.window + 1)
        # Adds whole shifted series, which is several times faster than `avg_pool1d`.
        return series.unfold(-1, runs, 1).mean(-2)

    def extra_repr(self) -> str:
        """The settings that `print` shows."""
        return f"window={self.window}"


class Downsample(nn.Module):
    """Every `rate`-th sample, from the first."""

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.rate = whole_number("a down-sampling rate", rate)

    def forward(self, series: Tensor) -> Tensor:
        """Thins each channel, without smoothing."""
        return series[..., :: self.rate]

    def extra_repr(self) -> str:
        """The settings that `print` shows."""
        return f"rate={self.rate}"


def transform_windows(
    transform: object, series: Tensor, starts: Sequence[int], length: int
) -> tuple[Tensor, tuple[range, ...]] | None:
    """Series that hold all the transformed windows, and the indices of each window within them.

    Gives None if the transform must see each window by itself, as a user's own may.
    """
    step = 1
    if type(transform) is MovingAvg and transform.window <= length:
        series, length = transform(series), length - transform.window + 1
    elif type(transform) is Downsample:
        step = transform.rate
    elif type(transform) is not Identity:
        return None
    return series, tuple(range(start, start + length, step) for start in starts)
