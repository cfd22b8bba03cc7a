"""The hooks of tsckit-quartet."""

import tsckit

TSCKIT_API = 1

_CLASSIFIERS = [
    ("quartet", "Quartet", "Start here for series: kernels, shapelets, words and quantiles vote."),
    ("minirocket", "MiniRocket", "MiniRocket: fixed convolution kernels and a ridge head."),
    ("multirocket", "MultiRocket", "MultiRocket: MiniRocket with differences and more pooling."),
    ("hydra", "Hydra", "Hydra: competing random kernels and a ridge head."),
    ("mrhydra", "MultiRocketHydra", "MultiRocket and Hydra under one ridge head."),
    ("quant", "QUANT", "QUANT: quantiles of intervals and extremely randomised trees."),
]


@tsckit.hookimpl
def tsckit_classifiers() -> list[tsckit.Entry]:
    """Offer Quartet and the five published classifiers."""
    return [
        tsckit.Entry(name, summary, f"tsckit_quartet.classifiers:{attribute}")
        for name, attribute, summary in _CLASSIFIERS
    ]
