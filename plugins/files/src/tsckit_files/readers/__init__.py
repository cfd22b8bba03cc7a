"""A module for each format, and `formats`, which opens a file with the right one.

A reader takes the head of its input to `infer`, and the Layout that comes back to `tables`.
It may use those two, `settings` and what lies below them.
"""
