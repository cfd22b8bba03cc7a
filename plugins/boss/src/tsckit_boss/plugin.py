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


@tsckit.hookimpl
def tsckit_commands() -> list[tsckit.Entry]:
    """Offer `tsc estimate` and `tsc explain`."""
    return [
        tsckit.Entry(
            "estimate",
            "Predict the memory and time of a BOSS or RBOSS fit.",
            "tsckit_boss.commands:estimate",
        ),
        tsckit.Entry(
            "explain", "Draw why BOSS or RBOSS chose a class.", "tsckit_boss.commands:explain"
        ),
    ]
