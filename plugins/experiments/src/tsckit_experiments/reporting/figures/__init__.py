"""The report's figures, one module each. Only child processes import them.

They may use `style` and matplotlib, and nothing else of this plugin.
"""
