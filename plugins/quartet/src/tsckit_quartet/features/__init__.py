"""Turns series into features. Each family has a Recipe, which draws a Transform from a sample."""
