"""The contracts that plugins implement, and building a part from a spec.

It may use `storage`, `data` and the layers that they may use.
"""
