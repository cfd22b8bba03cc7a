"""Finds plugins: the hook specifications, the registry of names, and install hints.

It may use `terminal` and the top-level modules. It imports neither NumPy nor any plugin's classes,
so that listing names is quick.
"""
