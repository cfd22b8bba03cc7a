"""Child processes, in which a call can crash or be stopped without harming any other.

It uses only the public modules of tsckit.
"""
