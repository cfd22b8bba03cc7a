"""Guesses, from the head of a table, whatever the user has left unsaid."""
