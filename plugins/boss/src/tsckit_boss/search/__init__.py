"""RBOSS's search for members: the settings to try, the rounds, the time limit and checkpoints.

It may use `estimating`, the training set, the members and the kernels.
"""
