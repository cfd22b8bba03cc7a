"""Reads a plan, checks it, and lists the cells that it asks for.

It uses only the public modules of tsckit.
"""
