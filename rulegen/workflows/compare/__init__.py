"""Runs several learners on the same splits of one table."""
