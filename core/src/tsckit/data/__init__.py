"""Cases and their meaning: Batch and Schema, labels, conversion, joining and splitting.

It may use `config`, `discovery`, `terminal` and the top-level modules. The names below are public;
the modules inside are not.
"""

from tsckit.data.batch import (
    UNLABELLED,
    Array,
    Batch,
    Codes,
    Floats,
    Schema,
    concatenate,
    drop_unlabelled,
    series_lengths,
)
from tsckit.data.joining import join
from tsckit.data.labels import is_missing, label_text
from tsckit.data.overlapping import Overlapping
from tsckit.data.series import with_length_range

__all__ = [
    "UNLABELLED",
    "Array",
    "Batch",
    "Codes",
    "Floats",
    "Overlapping",
    "Schema",
    "concatenate",
    "drop_unlabelled",
    "is_missing",
    "join",
    "label_text",
    "series_lengths",
    "with_length_range",
]
