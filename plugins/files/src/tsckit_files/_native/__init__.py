"""The Cython kernels, which scan rows and read and write numbers.

They may use `errors`, and nothing else of this plugin.
"""
