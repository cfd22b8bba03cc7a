"""Computes the cells of a plan that are still to do, on this machine or on a Dask cluster.

It may use `plans` and `processes`.
"""
