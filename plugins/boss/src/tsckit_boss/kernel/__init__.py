"""The compiled code: words, bags and nearest neighbours, and the surrogate of RBOSS's search.

It uses nothing else of this plugin.
"""
