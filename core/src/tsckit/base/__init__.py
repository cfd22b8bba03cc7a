"""The contracts that plugins implement, and building a part from a spec.

It may use `storage`, `windows`, `data` and the layers that they may use.
"""
