"""The multi-scale convolutional network, as a torch module and as a tsckit classifier."""

from typing import TYPE_CHECKING

from tsckit import lazy_exports

if TYPE_CHECKING:
    from tsckit_mcnn.classifier import MCNNClassifier as MCNNClassifier
    from tsckit_mcnn.network import MCNN as MCNN
    from tsckit_mcnn.transforms import (
        Downsample as Downsample,
        Identity as Identity,
        MovingAvg as MovingAvg,
    )
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "classifier": "MCNNClassifier",
            "network": "MCNN",
            "transforms": "Downsample Identity MovingAvg",
        },
    )
