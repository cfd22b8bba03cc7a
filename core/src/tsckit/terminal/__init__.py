"""What the user sees: notices, progress bars and text tables.

It may use `errors`, `units`, `specs` and `rules`.
"""
