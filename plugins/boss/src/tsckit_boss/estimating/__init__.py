"""What a fit will cost in memory and time, and the largest fit that a limit allows.

It may use the training set, the members and the kernels.
"""
