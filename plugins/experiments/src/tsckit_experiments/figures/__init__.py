"""The report's figures, one module each. Only child processes import them."""
