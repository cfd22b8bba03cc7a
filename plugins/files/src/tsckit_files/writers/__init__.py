"""A module for each format that can be written, and `exporting`, which runs them.

A writer reads its first rows back, so it may use `source` and what lies below it.
"""
