"""From the rows of recordings to windows: cutting, clocks, rates, and the health of channels.

It may use `data` and the layers that `data` may use.
"""
