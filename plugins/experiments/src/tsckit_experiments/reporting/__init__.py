"""Reads a results folder, and writes its tables, figures, page and exports.

It may use `processes`, and knows nothing of plans or of how they were run.
"""
