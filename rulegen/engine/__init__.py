"""Runs a rule list on typed columns."""
