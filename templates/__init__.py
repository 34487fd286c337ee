"""Jinja templates: layout only, no logic."""
