"""The hooks of tsckit-boss."""

import tsckit

TSCKIT_API = 1


@tsckit.hookimpl
def tsckit_classifiers() -> list[tsckit.Entry]:
    """Offer BOSS and RBOSS."""
    return [
        tsckit.Entry("boss", "Bag of SFA Symbols: the full ensemble.", "tsckit_boss.boss:BOSS"),
        tsckit.Entry(
            "rboss",
            "Randomised BOSS, with time and memory limits and checkpoints.",
            "tsckit_boss.rboss:RBOSS",
        ),
    ]
