"""Turns the rows of a table into Batches, as a Layout directs. It guesses nothing.

It may use `layout`, `text` and what lies below them, but not `infer`.
"""
