"""How each format writes a Batch, and what it cannot hold."""
