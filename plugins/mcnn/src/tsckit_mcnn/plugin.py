"""The hooks of tsckit-mcnn."""

import tsckit

TSCKIT_API = 1


@tsckit.hookimpl
def tsckit_classifiers() -> list[tsckit.Entry]:
    """Offer the classifier, without importing torch."""
    summary = "Multi-scale convolutional network for series (PyTorch)."
    return [tsckit.Entry("mcnn", summary, "tsckit_mcnn.classifier:MCNNClassifier")]
