"""The compiled loops: `_kernels` for features, scores and trees, and `_blas` for solving.

They trust their arguments, which the layers above have checked. They use no other layer.
"""
