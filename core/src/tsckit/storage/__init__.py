"""Files: atomic writing, the container for saved state, checkpoints, CSV and tsml results.

It may use `data` and the layers that `data` may use. It knows nothing of classifiers.
"""
