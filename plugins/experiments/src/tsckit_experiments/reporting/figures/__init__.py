"""The report's figures, one module each. They load only when one is drawn.

They may use `style` and matplotlib, and nothing else of this plugin.
"""
