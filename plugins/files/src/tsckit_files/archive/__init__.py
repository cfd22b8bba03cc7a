"""The `ucr` source: finds a data set of the UCR and UEA archives, or downloads it.

It may use `source`, through which it reads the files, and `limits`.
"""
