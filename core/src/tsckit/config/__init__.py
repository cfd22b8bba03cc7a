"""Settings: how a parameter is declared, and what threads, free memory and seeds come to.

It may use `discovery`, `terminal` and the top-level modules.
"""
