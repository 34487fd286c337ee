"""Chooses the type of each column of a table to learn from."""
