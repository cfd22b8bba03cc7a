"""The transformation stage: each module maps cases x channels x length to a branch's input."""

from numbers import Real

from torch import Tensor, nn
from torch.nn import functional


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
        return functional.avg_pool1d(series, min(self.window, series.shape[-1]), stride=1)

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
