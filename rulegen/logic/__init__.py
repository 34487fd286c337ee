"""Reasoning about rules without data."""
