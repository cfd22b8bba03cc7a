"""Reads text whose syntax is known: lines, cells, names, numbers and times.

It may use `_native`, `errors` and `limits`.
"""
