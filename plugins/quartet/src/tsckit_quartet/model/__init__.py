"""A fitted model: plain arrays, and how they predict. Nothing here needs SciPy."""
